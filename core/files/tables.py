"""CSV files: angles as people really save them, and tables that are safe in a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ..errors import FormatError
from ..maths.vectors import Floats
from ..model.surface import MAX_TILT
from .text import explaining, read_text

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_UNIT = re.compile(r"\s*(°|º|deg(ree)?s?)$", re.IGNORECASE)
_HEADING = re.compile(r"angle|tilt|deg|°|rad|winkel", re.IGNORECASE)
_RADIANS = re.compile(r"\brad(ian)?s?\b|_rad", re.IGNORECASE)
_NUMBER_OR_DATE = re.compile(r"[\d\s.,:/eE%-]*\d[\d\s.,:/eE%-]*")
_FORMULA = ("=", "+", "-", "@", "\t", "\r", "\n")


def read_angles(path: Path) -> Floats:
    """Returns tilts in radians, from a column of degrees, or of radians if its heading says so.

    Title rows may come first. Among several columns, it is the one headed as an angle, or the last.
    """
    rows = _rows(path)
    start = next((index for index, (_, cells) in enumerate(rows) if _is_data(cells)), None)
    if start is None:
        raise FormatError(f"'{path.name}' holds no numbers. List one angle on each line.")
    headings, first = rows[start - 1][1] if start else [], rows[start][1]
    named = [index for index, each in enumerate(headings) if _HEADING.search(each)]
    numeric = [index for index, each in enumerate(first) if _number(each) is not None]
    column = named[0] if named and len(headings) == len(first) else numeric[-1]
    radians = bool(named and _RADIANS.search(headings[named[0]]))
    angles = []
    for line, cells in rows[start:]:
        cell = cells[column] if column < len(cells) else ""
        where, value = f"Line {line} of '{path.name}'", _number(cell)
        if value is None:
            cause = f"'{cell[:30]}' is not a number" if cell else "the angle is missing"
            raise FormatError(f"{where}: {cause}. Correct or remove it.")
        angles.append(abs(value if radians else math.radians(value)))
        if angles[-1] > MAX_TILT * (1 + 1e-6):
            raise FormatError(
                f"{where}: {cell} is over {math.degrees(MAX_TILT):.0f} degrees. "
                "List how far the surface tilts, not the angle of the bounce."
            )
    return np.array(angles)


def _rows(path: Path) -> list[tuple[int, list[str]]]:
    """Returns line numbers and cells, without blank lines and comments."""
    lines = [
        (number, line)
        for number, line in enumerate(read_text(path).split("\n"), start=1)
        if line.strip(' \t;,"') and not line.lstrip().lower().startswith(("#", "sep="))
    ]
    delimiter, rows = _delimiter([line for _, line in lines]), []
    for number, line in lines:
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise FormatError(f"Line {number} of '{path.name}' cannot be read: {error}.") from error
        rows.append((number, [each.strip() for each in cells]))
    return rows


def _delimiter(lines: list[str]) -> str:
    """A comma between digits is a decimal one, unless a heading above it has a comma too."""
    data = [line for line in lines if re.match(r'[\s"]*[-+.,]?\d', line)] or lines[-1:]
    for each in ";\t":
        if any(each in line.strip() for line in data):
            return each
    above = lines[: lines.index(data[0])][-1:] if data else []
    headed = any(len([cell for cell in line.split(",") if cell.strip()]) == 2 for line in above)
    single = all(_number(line.strip()) is not None for line in data[:3])
    return ";" if single and not (headed and all("," in line for line in data)) else ","


def _number(cell: str) -> float | None:
    text = _UNIT.sub("", cell).replace("\N{MINUS SIGN}", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def _is_data(cells: list[str]) -> bool:
    return any(_number(each) is not None for each in cells) and not any(
        _HEADING.search(each) and _number(each) is None for each in cells
    )


def write_table(path: Path, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    buffer = io.StringIO()
    cells = ([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(buffer).writerows([headings, *cells])
    with explaining(f"'{path}' cannot be written", "Choose another place"):
        path.write_text(buffer.getvalue(), encoding="utf-8-sig", newline="")


def _as_text(cell: str) -> str:
    """Names such as "007" or "1-2" would become numbers and dates."""
    is_formula = cell.lstrip().startswith(_FORMULA) or cell.startswith(_FORMULA)
    return f"'{cell}" if is_formula or _NUMBER_OR_DATE.fullmatch(cell) else cell
