"""CSV files: rows as people really save them, and tables that are safe in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import FormatError
from .text import explaining, read_text

# No two parts of these patterns can match the same characters, so they take linear time.
_NUMBER = re.compile(
    r"([+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?)(?:\s*(?:°|º|deg(?:ree)?s?))?", re.IGNORECASE
)
_STARTS_WITH_NUMBER = re.compile(r'[\s"]*[-+.,\N{MINUS SIGN}]?\d')
_COMMENT = re.compile(r"\s*(?:sep=|#(?!N/A|[A-Z/0]+[!?]))")  # but not a spreadsheet's #DIV/0!
_WORD = re.compile(r"[^\W\d_]+")

_FORMULA = ("=", "+", "-", "@", "#", "'", "\t", "\r", "\n")
_MONTHS = "january february march april may june july august september october november december"
# The words that a spreadsheet reads, beside digits, as part of a number, a date or a time.
_NUMBER_WORDS = {
    *(month[:length] for month in _MONTHS.split() for length in (3, 4, None)),
    *("e", "a", "p", "am", "pm", "t", "z"),
}


class Row(NamedTuple):
    line: int  # counted from 1
    cells: list[str]  # stripped, and without the empty ones at the end


def read_rows(path: Path) -> list[Row]:
    """Returns a file's rows, without blank lines and comments."""
    lines = {
        number: line
        for number, line in enumerate(read_text(path).split("\n"), start=1)
        if line.strip(' \t;,"\N{NO-BREAK SPACE}') and not _COMMENT.match(line)
    }
    delimiter = _delimiter(list(lines.values()))
    ended = (f"{line}\n" for line in lines.values())
    reader, numbers = csv.reader(ended, delimiter=delimiter, skipinitialspace=True), list(lines)
    rows = []
    while reader.line_num < len(numbers):
        number = numbers[reader.line_num]
        where = f"Line {number} of '{path.name}'"
        try:
            cells = next(reader)
        except csv.Error as error:
            raise FormatError(f"{where} cannot be read: {error}. Correct it.") from error
        if reader.line_num == len(numbers) and cells[-1].endswith("\n"):
            raise FormatError(f"{where} opens a quotation mark and never closes it. Correct it.")
        while cells and not cells[-1].strip():
            cells.pop()
        rows.append(Row(number, [each.strip() for each in cells]))
    return rows


def number_in(cell: str) -> float | None:
    """The value of a cell, which may have a decimal comma and a sign for degrees."""
    match = _NUMBER.fullmatch(cell.replace("\N{MINUS SIGN}", "-"))
    return float(match[1].replace(",", ".")) if match else None


def _delimiter(lines: list[str]) -> str:
    """A comma between digits is a decimal one, unless a heading above it has a comma too."""
    data = [line for line in lines if _STARTS_WITH_NUMBER.match(line)] or lines[-1:]
    above = lines[: lines.index(data[0])][-1:] if data else []
    for each in ";\t":
        if 2 * sum(each in line.strip() for line in above + data) > len(data):  # not just in a note
            return each
    headed = any(len([cell for cell in line.split(",") if cell.strip()]) == 2 for line in above)
    single = all(number_in(line.strip()) is not None for line in data[:3])
    return ";" if single and not (headed and all("," in line for line in data)) else ","


def write_table(path: Path, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Text that a spreadsheet would take for anything else gets an apostrophe in front."""
    buffer = io.StringIO()
    cells = ([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(buffer).writerows([headings, *cells])
    with explaining(f"'{path}' cannot be written", "Choose another place"):
        path.write_text(buffer.getvalue(), encoding="utf-8-sig", newline="")


def _as_text(cell: str) -> str:
    """Names such as "=A", "007", "Mar-1" and "TRUE" would become formulas, numbers and so on."""
    is_formula = cell.lstrip().startswith(_FORMULA) or cell.startswith(_FORMULA)
    is_number = any(map(str.isdigit, cell)) and {*_WORD.findall(cell.lower())} <= _NUMBER_WORDS
    is_boolean = cell.strip().lower() in ("true", "false")
    return f"'{cell}" if is_formula or is_number or is_boolean else cell
