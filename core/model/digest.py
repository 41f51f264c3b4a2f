"""A fingerprint of plain data, to tell whether a setup has changed."""

import dataclasses
import hashlib
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any

import numpy as np

from ..maths.vectors import Array
from .stored_names import stored_fields

# Marks a dataclass field, such as a name, that has no bearing on the motion.
COSMETIC = {"cosmetic": True}


def digest(value: object) -> str:
    """Returns a hash of plain data, the same under any numpy. A `signature` stands for its owner."""
    hasher = hashlib.sha1(usedforsecurity=False)
    _feed(value, hasher.update)
    return hasher.hexdigest()


def _feed(value: object, update: Callable[[bytes], None]) -> None:
    if isinstance(value, float | np.floating):
        update(_float_bytes(float(value)))
    elif isinstance(value, np.ndarray):
        update(_array_bytes(value))
    elif isinstance(value, tuple | list):
        update(b"(%d" % len(value))
        for item in value:
            _feed(item, update)
    elif value is None or isinstance(value, str | int | np.integer | np.bool_):
        update(f"{value};".encode())
    elif signature := getattr(value, "signature", None):
        update(signature.encode())
    elif dataclasses.is_dataclass(value):
        _feed(sorted(compared_fields(value).items()), update)
    elif isinstance(value, Mapping):
        _feed(sorted(value.items(), key=lambda item: item[0]), update)
    else:
        raise TypeError(f"A {type(value).__name__} is not plain data")


def _array_bytes(array: Array) -> bytes:
    if array.dtype.kind == "f":
        # Single precision is all that Blender holds, and it hides the last bits of a sum.
        array = np.round(array, 7).astype(np.float32) + np.float32(0)
    return str(array.shape).encode() + array.tobytes()


@lru_cache(maxsize=4096)
def _float_bytes(value: float) -> bytes:
    return _array_bytes(np.array(value))


def compared_fields(value: Any) -> dict[str, object]:
    """Returns the fields of a dataclass that bear on the motion, by their stored names.

    Fields at their defaults are left out, so that a new setting leaves stored takes fresh.
    """
    kind: Any = type(value)
    defaults, fields = _defaults(kind), {}
    for attribute, name, always_hashed in stored_fields(kind):
        item = getattr(value, attribute)
        if always_hashed or attribute not in defaults or not _same(item, defaults[attribute]):
            fields[name] = item
    return fields


@cache
def _defaults(kind: type) -> dict[str, object]:
    defaults = {}
    for field in dataclasses.fields(kind):
        if field.default_factory is not dataclasses.MISSING:
            defaults[field.name] = field.default_factory()
        elif field.default is not dataclasses.MISSING:
            defaults[field.name] = field.default
    return defaults


def _same(item: object, default: object) -> bool:
    if isinstance(default, int | float | str | None):
        return isinstance(item, int | float | str | None) and item == default
    return digest(item) == digest(default)
