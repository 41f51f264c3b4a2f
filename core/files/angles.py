"""Measured tilts, from a CSV as people really save it. What is ambiguous is refused."""

import math
import re
from pathlib import Path

import numpy as np

from ..errors import FormatError
from ..maths.vectors import Floats
from ..model.surface import MAX_TILT
from .tables import Row, number_in, read_rows

_NAMES = {"angle", "angles", "tilt", "tilts", "winkel"}
_DEGREE = math.pi / 180
_UNITS = {  # in radians
    **dict.fromkeys(("°", "º", "deg", "degs", "degree", "degrees", "grad"), _DEGREE),
    **dict.fromkeys(("rad", "rads", "radian", "radians"), 1.0),
    **dict.fromkeys(("mrad", "mrads", "milliradian", "milliradians"), 1e-3),
    **dict.fromkeys(("urad", "μrad", "microradian", "microradians"), 1e-6),
    **dict.fromkeys(("arcmin", "arcminute", "arcminutes"), _DEGREE / 60),
    **dict.fromkeys(("arcsec", "arcsecond", "arcseconds"), _DEGREE / 3600),
}
_OTHER_UNITS = {"%", "percent", "pct", "gon", "mm", "cm", "m"}
_WORD = re.compile(r"[°º%]|[^\W\d_º]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
# A cell that was meant as a value: a mistyped number, or what a program writes for none.
_BAD_VALUE = re.compile(
    r"\W{0,3}[oOlI]?\W?\d\S*( \S{1,4})?|\w+\.? \d+[.,]\d+|-?(nan|inf)|n/?a|null|[-?]+|#.*", re.I
)


def read_angles(path: Path) -> Floats:
    """Returns tilts in radians, from a column of degrees, or of the unit in its heading.

    Titles may come first. Among several columns of numbers, just one must be headed as an angle.
    """
    heading, rows = _split(read_rows(path))
    if not rows:
        raise FormatError(f"'{path.name}' holds no numbers. List one angle on each line.")
    column = _column(path, heading, rows)
    unit = _unit(path, heading[column] if column < len(heading) else " ".join(heading))
    return np.array([_angle(path, row, column, unit) for row in rows])


def _words(cell: str) -> set[str]:
    return set(_WORD.findall(_CAMEL_HUMP.sub(" ", cell).casefold()))


def _numeric(cells: list[str]) -> list[int]:
    return [index for index, each in enumerate(cells) if number_in(each) is not None]


def _headed(cells: list[str]) -> list[int]:
    """The columns that are named as angles, or failing that, those with a unit of angle."""
    words = [_words(each) for each in cells]
    named = [index for index, each in enumerate(words) if each & _NAMES]
    return named or [index for index, each in enumerate(words) if each & _UNITS.keys()]


def _split(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Returns the heading's cells, if there is one, and the rows of values."""
    heading = start = None
    for index, (_, cells) in enumerate(rows):
        numeric = _numeric(cells)
        if not numeric and _headed(cells):
            heading = index
        elif numeric and heading is not None:
            break
        elif numeric and len(numeric) == len(cells):  # so it is no title such as "Year, 2024"
            start = index if start is None else start
            break
        elif numeric and start is None:
            start = index
    else:
        heading = None  # no numbers follow it
    if heading is not None:
        return rows[heading].cells, rows[heading + 1 :]
    if start is None:
        return [], []
    while start and any(map(_BAD_VALUE.fullmatch, rows[start - 1].cells)):
        start -= 1
    return rows[start - 1].cells if start else [], rows[start:]


def _column(path: Path, heading: list[str], rows: list[Row]) -> int:
    headed = _headed(heading)
    numeric = sorted({index for row in rows for index in _numeric(row.cells)})
    if len(rows) == 1 and len(numeric) > max(len(heading), 1):
        raise FormatError(f"'{path.name}' has its numbers in one row. List one angle on each line.")
    if len(headed) > 1 and len(numeric) > 1:
        names = " and ".join(f"'{heading[each][:30]}'" for each in headed[:2])
        raise FormatError(f"In '{path.name}', both {names} may be the tilts. Remove one of them.")
    if len(headed) == 1 and len(heading) > 1:
        for line, cells in rows:
            if max(_numeric(cells), default=0) >= len(heading):
                raise FormatError(
                    f"Line {line} of '{path.name}' has more numbers than there are headings. "
                    "Head every column, and write decimals with a point."
                )
        return headed[0]
    if len(numeric) > 1:
        raise FormatError(
            f"'{path.name}' has {len(numeric)} columns of numbers. "
            "Give each a heading, and call the right one 'tilt'."
        )
    return numeric[0]


def _unit(path: Path, heading: str) -> float:
    words = _words(heading)
    units = {_UNITS[each] for each in words & _UNITS.keys()}
    is_unknown = words & _OTHER_UNITS or (words & _NAMES and {*heading} & {*"(["})
    if len(units) > 1 or (is_unknown and not units):
        raise FormatError(
            f"In '{path.name}', the unit of '{heading[:30]}' is unclear. "
            "Head the column 'tilt (deg)', 'tilt (rad)' or 'tilt (mrad)'."
        )
    return units.pop() if units else _DEGREE


def _angle(path: Path, row: Row, column: int, unit: float) -> float:
    cell = row.cells[column] if column < len(row.cells) else ""
    where, value = f"Line {row.line} of '{path.name}'", number_in(cell)
    if value is None:
        cause = f"'{cell[:30]}' is not a number" if cell else "the angle is missing"
        raise FormatError(f"{where}: {cause}. Correct or remove it.")
    angle = abs(value) * (_DEGREE if _words(cell) & _UNITS.keys() else unit)
    if angle > MAX_TILT * (1 + 1e-6):
        raise FormatError(
            f"{where}: {cell[:30]} is over {math.degrees(MAX_TILT):.0f} degrees. "
            "List how far the surface tilts, not the angle of the bounce."
        )
    return angle
