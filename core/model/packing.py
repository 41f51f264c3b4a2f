"""Joins the like arrays of a take's members, since an archive is slow with thousands of entries.

`7.times`, `8.times` and so on become one entry, `#.times/0`, which holds them all flat. Beside it,
`#.times/0/shapes` has a row for each: the member, and then its shape. The number after the slash tells
apart arrays of one name that differ in type or in their count of axes.
"""

import math
import re

import numpy as np

from ..maths.vectors import Array

_NUMBERED = re.compile(r"(details\.|)(0|[1-9]\d*)(\..*)")


def packed(arrays: dict[str, Array]) -> dict[str, Array]:
    entries: dict[str, Array] = {}
    groups: dict[tuple[str, str, int], dict[int, Array]] = {}
    for key, value in arrays.items():
        if match := _NUMBERED.fullmatch(key):
            array = np.asarray(value)
            group = (f"{match[1]}#{match[3]}", array.dtype.str, array.ndim)
            groups.setdefault(group, {})[int(match[2])] = array
        else:
            entries[key] = value
    for number, ((name, _, _), members) in enumerate(groups.items()):
        entries[f"{name}/{number}"] = np.concatenate([each.ravel() for each in members.values()])
        entries[f"{name}/{number}/shapes"] = np.array([(m, *a.shape) for m, a in members.items()])
    return entries


def unpacked(entries: dict[str, Array]) -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    for key, array in entries.items():
        if not key.startswith(("#.", "details.#.")):
            arrays[key] = array
        elif not key.endswith("/shapes"):
            name, start = key.rpartition("/")[0], 0
            for member, *shape in entries[f"{key}/shapes"].tolist():
                end = start + math.prod(shape)
                arrays[name.replace("#", str(member), 1)] = array[start:end].reshape(shape)
                start = end
    return arrays
