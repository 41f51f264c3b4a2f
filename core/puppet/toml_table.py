"""Checked values from a table of a figure or stunt file."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ..errors import FormatError
from ..files.text import check_format, read_toml

FORMAT = 1
_ALIKE = 0.75  # the similarity from which a key is taken for a slip of the pen


@dataclass(frozen=True)
class TomlTable:
    values: dict[str, Any]
    where: str  # for messages

    @staticmethod
    def read(path: Path) -> "TomlTable":
        values = read_toml(path)
        check_format(path, values.get("format", FORMAT), FORMAT)
        return TomlTable(values, f"'{path.name}'")

    def check(self, condition: object, fault: str) -> None:
        if not condition:
            raise FormatError(f"In {self.where}, {fault}. Correct the file, or choose another.")

    def check_spelling(self, *optional: str) -> None:
        """Other keys may be the user's own notes, but a misspelt one would be ignored in silence."""
        absent = [each for each in optional if each not in self.values]
        for key in (each for each in self.values if each not in optional):
            for meant in get_close_matches(key, absent, 1, _ALIKE):
                self.check(False, f"'{key}' is not known, and is probably '{meant}'")

    def number(self, key: str, low: float, high: float, default: float | None = None) -> float:
        fault = f"'{key}' must be a number"
        return self._numbers([self.values.get(key, default)], 1, low, high, fault)[0]

    def numbers(self, key: str, count: int, low: float, high: float) -> list[float]:
        fault = f"'{key}' must be {count} numbers"
        return self._numbers(self.values.get(key), count, low, high, fault)

    def rows(self, key: str, width: int, most: int, low: float, high: float) -> list[list[float]]:
        rows = self.values.get(key, [])
        fits = isinstance(rows, list) and len(rows) <= most
        self.check(fits, f"'{key}' must be a list of at most {most:,} rows")
        return [
            self._numbers(row, width, low, high, f"row {number} of '{key}' must be {width} numbers")
            for number, row in enumerate(rows, 1)
        ]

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

    def tables(self, key: str, most: int) -> list["TomlTable"]:
        tables = self.values.get(key, ())
        fits = isinstance(tables, list) and 0 < len(tables) <= most
        fault = f"there must be from 1 to {most} [[{key}]]"
        self.check(fits and all(isinstance(each, dict) for each in tables), fault)
        return [
            TomlTable(each, f"number {number} of the {key} of {self.where}")
            for number, each in enumerate(tables, 1)
        ]

    def _numbers(self, values: Any, count: int, low: float, high: float, fault: str) -> list[float]:
        fits = isinstance(values, list) and len(values) == count
        fits = fits and all(type(each) in (int, float) and low <= each <= high for each in values)
        span = f"from {low:g} to {high:g}" if high < 1e9 else f"of at least {low:g}"
        self.check(fits, f"{fault} {span}")
        return [float(each) for each in values]
