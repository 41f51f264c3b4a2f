"""A fingerprint of plain data, to tell whether a setup has changed."""

import dataclasses
import hashlib
from collections.abc import Iterator, Mapping
from functools import lru_cache

import numpy as np

# Marks a dataclass field, such as a name, that has no bearing on the motion.
COSMETIC = {"cosmetic": True}


def digest(value: object) -> str:
    """Equal for equal data, whatever the numpy. A value's own `signature` stands in for it."""
    hasher = hashlib.sha1(usedforsecurity=False)
    for chunk in _chunks(value):
        hasher.update(chunk)
    return hasher.hexdigest()


def _chunks(value: object) -> Iterator[bytes]:
    if isinstance(value, float | np.floating):
        yield _float_chunk(float(value))
    elif isinstance(value, np.ndarray):
        if value.dtype.kind == "f":
            # Single precision is all that Blender holds, and it hides the last bits of a sum.
            value = np.round(value, 7).astype(np.float32) + np.float32(0)
        yield str(value.shape).encode() + value.tobytes()
    elif signature := getattr(value, "signature", None):
        yield signature.encode()
    elif dataclasses.is_dataclass(value):
        yield from _chunks(compared_fields(value))
    elif isinstance(value, Mapping):
        yield from _chunks(sorted(value.items(), key=lambda item: item[0]))
    elif isinstance(value, tuple | list):
        yield b"(%d" % len(value)
        for item in value:
            yield from _chunks(item)
    elif value is None or isinstance(value, str | int | np.integer | np.bool_):
        yield f"{value};".encode()
    else:
        raise TypeError(f"A {type(value).__name__} is not plain data")


@lru_cache(maxsize=4096)
def _float_chunk(value: float) -> bytes:
    return next(_chunks(np.array(value)))


def compared_fields(value: object) -> dict[str, object]:
    """The fields of a dataclass that bear on the motion.

    Fields at their defaults are left out, so that a new setting leaves stored takes fresh.
    """
    assert dataclasses.is_dataclass(value)
    fields = {}
    for field in dataclasses.fields(value):
        item = getattr(value, field.name)
        at_default = isinstance(item, int | float | str | None) and item == field.default
        if not (at_default or field.metadata.get("cosmetic")):
            fields[field.name] = item
    return fields
