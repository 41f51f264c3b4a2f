"""Small pictures in panels, from arrays of pixels."""

from collections.abc import Callable, Hashable
from typing import Any

import bpy.utils.previews
import numpy as np

from ...core.maths.vectors import Floats

_MOST = 16
_collections: list[Any] = []


def picture(layout: Any, key: Hashable, paint: Callable[[], Floats], rows: float = 9.0) -> None:
    """Draws the (size, size, 4) pixels, from the bottom left, that `paint` gives once for each key."""
    previews, name = _collections[0], str(hash(key))
    if name not in previews:
        if len(previews) >= _MOST:
            previews.clear()
        pixels, preview = paint(), previews.new(name)
        preview.image_size = pixels.shape[1::-1]
        preview.image_pixels_float.foreach_set(pixels.astype(np.float32).ravel())
    layout.template_icon(previews[name].icon_id, scale=rows)


def register() -> None:
    _collections.append(bpy.utils.previews.new())


def unregister() -> None:
    bpy.utils.previews.remove(_collections.pop())
