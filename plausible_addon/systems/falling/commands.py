"""What this system adds to the `plausible` command."""

from pathlib import Path
from typing import Any

from ....core.falling import database
from ...verbs.system import AddCommand


def add_commands(command: AddCommand) -> None:
    command(_trajectories).add_argument(
        "-o", "--output", type=Path, default=database.PATH, help="the .npz to write"
    )


def _trajectories(options: Any) -> int:
    """Rebuild the database of falling paths from the force model."""
    print(f"Wrote {database.build(options.output)} segments to {options.output}")
    return 0
