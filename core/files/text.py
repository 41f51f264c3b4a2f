"""Text files as people really save them. Reading one never runs code."""

import json
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..errors import FormatError

_MOST_MB = 20
_TOO_LONG = "'{}' holds a number that is far too long. Correct it."
# Undoes what mail and word processors do to spaces, quotes and minus signs.
_AS_TYPED = str.maketrans("\u00a0\u201c\u201d\u2212", ' ""-')


@contextmanager
def explaining(failure: str, cure: str) -> Iterator[None]:
    """Turns the system's refusal into a sentence."""
    try:
        yield
    except OSError as error:
        raise FormatError(f"{failure}: {error.strerror}. {cure}.") from error


def read_text(path: Path) -> str:
    """Returns a UTF-8 file, with plain line ends."""
    with explaining(f"'{path.name}' cannot be read", "Check its path"):
        if path.stat().st_size > _MOST_MB * 10**6:
            raise FormatError(f"'{path.name}' is over {_MOST_MB} MB. Choose the right file.")
        try:
            return path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise FormatError(
                f"'{path.name}' is not UTF-8 text. Save it as UTF-8, "
                "which a spreadsheet calls CSV UTF-8."
            ) from error


def read_toml(path: Path) -> dict[str, Any]:
    """Returns a file's table, with keys in lower case and underscores for spaces and hyphens."""
    text = read_text(path)
    try:
        with suppress(tomllib.TOMLDecodeError):
            return _tidy(path, tomllib.loads(text))
        return _tidy(path, tomllib.loads(text.translate(_AS_TYPED)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise FormatError(f"'{path.name}' is not valid TOML: {error}. Correct it.") from error
    except ValueError as error:  # Python refuses to read thousands of digits
        raise FormatError(_TOO_LONG.format(path.name)) from error


def check_format(path: Path, version: object, newest: int) -> None:
    digits = str(version).strip()
    if not digits.isdecimal():
        raise FormatError(f"In '{path.name}', 'format' must be a whole number, such as {newest}.")
    if float(digits) > newest:
        raise FormatError(f"'{path.name}' comes from a newer Plausible. Update the add-on.")


def write_text(path: Path, text: str) -> None:
    """A write that fails leaves the old file as it was."""
    draft = path.with_name(f"{path.name}.part")
    with explaining(f"'{path.name}' cannot be written", "Choose another name or folder"):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)


def toml_text(table: dict[str, Any], heading: str = "") -> str:
    """Returns the TOML of plain values, tables and lists of tables. Keys must need no quotes."""
    lines, tables = [], []
    for key, value in table.items():
        name = f"{heading}.{key}".lstrip(".")
        if isinstance(value, dict):
            tables.append(f"\n[{name}]\n{toml_text(value, name)}")
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            tables += [f"\n[[{name}]]\n{toml_text(each, name)}" for each in value]
        else:
            text = json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
            lines.append(f"{key} = {text}\n")
    return "".join(lines + tables)


def _tidy(path: Path, value: Any) -> Any:
    if isinstance(value, list):
        return [_tidy(path, item) for item in value]
    if isinstance(value, int) and value.bit_length() > 64:
        raise FormatError(_TOO_LONG.format(path.name))
    if not isinstance(value, dict):
        return value
    table = {}
    for key, item in value.items():
        name = "_".join(key.lower().replace("-", " ").split())
        if name in table:
            raise FormatError(f"'{path.name}' sets '{name}' twice. Remove one of them.")
        table[name] = _tidy(path, item)
    return table
