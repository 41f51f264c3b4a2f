"""Text files as people really save them. Reading one never runs code."""

import codecs
import tomllib
from pathlib import Path
from typing import Any

from .errors import FormatError

LARGEST_FILE = 20_000_000  # bytes


def read_text(path: Path) -> str:
    """With or without a byte order mark, in UTF-8, UTF-16 or Windows-1252, with any line ends."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise FormatError(
                f"'{path.name}' is over {LARGEST_FILE // 10**6} MB. Choose the right file."
            )
        data = path.read_bytes()
    except OSError as error:
        raise FormatError(
            f"'{path.name}' cannot be read: {error.strerror}. Check its path."
        ) from error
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
    """Keys come back in lower case, with underscores for spaces and hyphens."""
    try:
        return _tidy(tomllib.loads(read_text(path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise FormatError(f"'{path.name}' is not valid TOML: {error}.") from error


def _tidy(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            "_".join(key.lower().replace("-", " ").split()): _tidy(item)
            for key, item in value.items()
        }
    return [_tidy(item) for item in value] if isinstance(value, list) else value
