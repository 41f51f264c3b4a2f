"""What this system adds to the `plausible` command."""

from pathlib import Path
from typing import Any

from ....core.falling import database
from ....core.files.text import explaining
from ...verbs.system import AddCommand


def add_commands(command: AddCommand) -> None:
    command(_trajectories).add_argument(
        "-o", "--output", type=Path, default=Path(database.PATH.name), help="the .npz to write"
    )


def _trajectories(options: Any) -> int:
    """Rebuild the database of falling paths from the force model."""
    with explaining(f"'{options.output}' cannot be written", "Choose another place"):
        count = database.build(options.output)
    print(f"Wrote {count} segments to {options.output}")
    return 0
