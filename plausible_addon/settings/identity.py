"""Each object's own number, from which its random stream comes."""

import zlib
from collections.abc import Iterable
from typing import Any

from ..host.props import settings_of


def name_number(name: str) -> int:
    return zlib.crc32(name.encode()) % (2**31 - 1) + 1


def distinct_identities(objects: Iterable[Any]) -> dict[Any, int]:
    """A duplicate starts with its original's number. The earlier object in the list keeps it."""
    identities: dict[Any, int] = {}
    taken = {0}
    for obj in objects:
        number, name = settings_of(obj).identity, obj.name
        while number in taken:
            number, name = name_number(name), name + "+"
        identities[obj] = number
        taken.add(number)
    return identities
