"""An image that fills the camera's frame on the shot's last frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Scene

from .....core.errors import require
from .....core.maths.colours import from_srgb
from .....core.maths.vectors import Bools, Floats, floats, unit
from .....core.work import Work
from ....scene import reading
from ....scene.cameras import cameras_on


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Floats  # (rows, columns, 4) as the image holds them, from the bottom up
    is_encoded: bool  # whether they are sRGB, rather than linear
    is_premultiplied: bool
    camera: Floats  # its (4, 4) world matrix
    frame: Floats  # (2, 2) lower left and upper right corners: one unit away, if in perspective
    is_orthographic: bool
    notes: list[str]

    def colours_at(self, points: Floats, beneath: Floats) -> tuple[Floats, Bools]:
        """Returns the linear colours at (points, 3), and which are outside the frame.

        Those get the colour of the nearest edge. `beneath` shows where the image is transparent.
        """
        seen = (points - self.camera[:3, 3]) @ unit(self.camera[:3, :3].T).T
        depths = -seen[:, 2:]
        places = seen[:, :2] / (1.0 if self.is_orthographic else np.maximum(depths, 1e-9))
        shares = (places - self.frame[0]) / (self.frame[1] - self.frame[0])
        is_outside = ((shares < 0) | (shares > 1) | (depths <= 0)).any(axis=1)
        sizes = floats(self.pixels.shape[1::-1])
        columns, rows = np.clip(shares * sizes, 0, sizes - 1).astype(np.int64).T
        colours, alphas = np.split(floats(self.pixels[rows, columns]), [3], axis=1)
        colours = from_srgb(colours) if self.is_encoded else np.maximum(colours, 0.0)
        own = colours if self.is_premultiplied else colours * alphas
        return own + (1 - alphas) * beneath, is_outside


def read_picture(scene: Scene, image: Any) -> Work[Picture]:
    (camera,) = cameras_on(scene, floats([scene.frame_end]))
    require(
        camera is not None and camera.type == "CAMERA",
        f"The scene '{scene.name}' has no camera to frame the picture. Give it one.",
    )
    require(
        camera.data.type in ("PERSP", "ORTHO"),
        f"'{camera.name}' is panoramic, so it frames no flat picture. Make it Perspective.",
    )
    require(all(image.size), f"The image '{image.name}' is missing. Reload or replace it.")

    def framing(depsgraph: Any) -> tuple[Floats, Floats]:
        lens = camera.evaluated_get(depsgraph).data
        return reading.world_matrix(camera, depsgraph), floats(lens.view_frame(scene=scene))

    ((matrix, corners),) = yield from reading.play(scene, [camera], [scene.frame_end], framing)
    is_orthographic = camera.data.type == "ORTHO"
    corners = corners[:, :2] / (1.0 if is_orthographic else -corners[:, 2:])
    frame = np.array([corners.min(axis=0), corners.max(axis=0)])
    # Blender turns an image of floats to linear colours as it loads it, and leaves bytes as they are.
    space = image.colorspace_settings
    is_encoded = not (image.is_float or space.is_data or space.name.startswith("Linear"))
    is_unknown = is_encoded and space.name != "sRGB"
    notes = [f"The image '{image.name}' is read as sRGB, not as {space.name}."] * is_unknown
    is_premultiplied = image.is_float and image.alpha_mode != "CHANNEL_PACKED"
    return Picture(
        _pixels(image), is_encoded, is_premultiplied, matrix, frame, is_orthographic, notes
    )


def _pixels(image: Any) -> Any:
    values: Any = np.empty(len(image.pixels), dtype=np.float32)
    image.pixels.foreach_get(values)
    values = values.reshape(image.size[1], image.size[0], -1)
    if values.shape[2] < 4:
        values = np.dstack([values * np.ones(3, np.float32), np.ones_like(values[..., :1])])
    if image.alpha_mode in ("NONE", "CHANNEL_PACKED"):
        values[..., 3] = 1.0
    return values
