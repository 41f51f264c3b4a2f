"""A run, which is a control curve, and the small file that holds one as a stunt."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..files.text import toml_text, write_text
from ..maths.vectors import Floats, floats, resampled
from .toml_table import FORMAT, TomlTable

LONGEST_RUN = 120.0  # seconds
CHANNELS = ("crouch", "lean")
LOWEST, HIGHEST = np.array([0.0, -1.0]), np.array([1.0, 1.0])
_DECIMALS = 3  # few enough to come back unchanged from an F-curve's single precision


@dataclass(frozen=True, eq=False)
class Run:
    """Straight lines between keys, and held beyond them."""

    times: Floats  # (keys,) seconds from the start, increasing
    values: Floats  # (keys, 2): crouch from 0 to 1, and lean from -1, which is backwards, to 1

    @staticmethod
    def of(times: ArrayLike, values: ArrayLike) -> "Run":
        """Returns the run rounded, within range, and without keys in the middle of a hold."""
        seconds, once = np.unique(np.round(floats(times), _DECIMALS), return_index=True)
        controls = allowed(floats(values)[once])
        changes = (controls[1:] != controls[:-1]).any(axis=1)
        kept = np.append(True, changes) | np.append(changes, False)
        return Run(seconds[kept], controls[kept])

    @staticmethod
    def holding(crouch: float, lean: float) -> "Run":
        return Run.of([0.0], [(crouch, lean)])

    def at(self, times: ArrayLike) -> Floats:
        return resampled(self.values, self.times, times)

    @property
    def rows(self) -> Floats:
        return np.column_stack([self.times, self.values])

    @staticmethod
    def from_rows(rows: Floats) -> "Run":
        return Run.of(rows[:, 0], rows[:, 1:])


def allowed(controls: Floats) -> Floats:
    return floats(np.round(np.clip(controls, LOWEST, HIGHEST), _DECIMALS) + 0.0)


@dataclass(frozen=True, eq=False)
class Stunt:
    run: Run
    figure: str = ""  # the one that it was performed with
    speed: float | None = None  # m/s at the start
    description: str = ""


def read_stunt(path: Path) -> Stunt:
    table = TomlTable.read(path)
    table.check_spelling("description", "figure", "speed")
    rows = floats(table.rows("keys", 3, 20_000, -LONGEST_RUN, LONGEST_RUN)).reshape(-1, 3)
    table.check(len(rows), "there are no keys, so it is not a stunt")
    table.check((np.diff(rows[:, 0]) > 0).all(), "the times of the keys must increase")
    in_range = ((rows[:, 1:] >= LOWEST) & (rows[:, 1:] <= HIGHEST)).all()
    table.check(in_range, "a crouch must be from 0 to 1, and a lean from -1 to 1")
    figure = table.text("figure", "").upper()
    speed = table.number("speed", -40, 40) if "speed" in table.values else None
    return Stunt(Run.from_rows(rows), figure, speed, table.text("description", ""))


def write_stunt(path: Path, stunt: Stunt) -> None:
    heading = {"format": FORMAT, "description": stunt.description, "figure": stunt.figure}
    heading["speed"] = None if stunt.speed is None else round(stunt.speed, 4)
    text = toml_text({key: value for key, value in heading.items() if value not in ("", None)})
    keys = "".join(f"  {row},\n" for row in stunt.run.rows.tolist())
    write_text(path, f"{text}\n# seconds, crouch, lean\nkeys = [\n{keys}]\n")
