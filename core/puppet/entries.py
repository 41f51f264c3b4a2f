"""Checked values from a table of a figure or stunt file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import FormatError
from ..files.text import check_format, read_toml

FORMAT = 1


@dataclass(frozen=True)
class Entries:
    values: dict[str, Any]
    where: str  # for messages

    @staticmethod
    def read(path: Path) -> "Entries":
        values = read_toml(path)
        check_format(path, values.get("format", FORMAT), FORMAT)
        return Entries(values, f"'{path.name}'")

    def check(self, condition: object, fault: str) -> None:
        if not condition:
            raise FormatError(f"In {self.where}, {fault}. Correct the file, or choose another.")

    def number(self, key: str, low: float, high: float, default: float | None = None) -> float:
        value: Any = self.values.get(key, default)
        self.check(
            _are_numbers([value], 1, low, high), f"'{key}' must be a number {_span(low, high)}"
        )
        return float(value)

    def numbers(self, key: str, count: int, low: float, high: float) -> list[float]:
        values = self.values.get(key, ())
        self.check(
            _are_numbers(values, count, low, high),
            f"'{key}' must be {count} numbers {_span(low, high)}",
        )
        return [float(each) for each in values]

    def rows(self, key: str, width: int, most: int, low: float, high: float) -> list[list[float]]:
        rows = self.values.get(key, [])
        self.check(
            isinstance(rows, list) and len(rows) <= most,
            f"'{key}' must be a list of at most {most:,} rows",
        )
        for number, row in enumerate(rows, 1):
            self.check(
                _are_numbers(row, width, low, high),
                f"row {number} of '{key}' must be {width} numbers {_span(low, high)}",
            )
        return [[float(each) for each in row] for row in rows]

    def text(self, key: str, default: str | None = None) -> str:
        value: Any = self.values.get(key, default)
        self.check(isinstance(value, str), f"'{key}' must be text in quotes")
        return value.strip()

    def choice(self, key: str, options: Sequence[str]) -> str:
        self.check(self.text(key) in options, f"'{key}' must be one of {', '.join(options)}")
        return self.text(key)

    def switch(self, key: str) -> bool:
        value = self.values.get(key, False)
        self.check(isinstance(value, bool), f"'{key}' must be true or false")
        return value

    def tables(self, key: str, most: int) -> list["Entries"]:
        tables = self.values.get(key, ())
        self.check(
            isinstance(tables, list)
            and 0 < len(tables) <= most
            and all(isinstance(each, dict) for each in tables),
            f"there must be from 1 to {most} [[{key}]]",
        )
        return [
            Entries(each, f"number {number} of the {key} of {self.where}")
            for number, each in enumerate(tables, 1)
        ]


def _are_numbers(values: Any, count: int, low: float, high: float) -> bool:
    return (
        isinstance(values, list)
        and len(values) == count
        and all(type(each) in (int, float) and low <= each <= high for each in values)
    )


def _span(low: float, high: float) -> str:
    return f"from {low:g} to {high:g}" if high < 1e9 else f"of at least {low:g}"
