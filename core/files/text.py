"""Text files as people really save them. Reading one never runs code."""

import codecs
import json
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..errors import FormatError

_MOST_MB = 20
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
    """Returns a file in UTF-8, UTF-16 or Windows-1252, with plain line ends."""
    with explaining(f"'{path.name}' cannot be read", "Check its path"):
        if path.stat().st_size > _MOST_MB * 10**6:
            raise FormatError(f"'{path.name}' is over {_MOST_MB} MB. Choose the right file.")
        data = path.read_bytes()
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if wide else ("utf-8-sig", "cp1252"):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise FormatError(f"'{path.name}' is not a text file. Save it as UTF-8.")


def read_toml(path: Path) -> dict[str, Any]:
    """Returns a file's table, with keys in lower case and underscores for spaces and hyphens."""
    text = read_text(path)
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        return _tidy(tomllib.loads(text))
    try:
        return _tidy(tomllib.loads(text.translate(_AS_TYPED)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise FormatError(f"'{path.name}' is not valid TOML: {error}.") from error


def check_format(path: Path, version: object, newest: int) -> None:
    if not str(version).strip().isdecimal():
        raise FormatError(f"In '{path.name}', 'format' must be a whole number, such as {newest}.")
    if int(str(version)) > newest:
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


def _tidy(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            "_".join(key.lower().replace("-", " ").split()): _tidy(item)
            for key, item in value.items()
        }
    return [_tidy(item) for item in value] if isinstance(value, list) else value
