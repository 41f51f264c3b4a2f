"""The meshes that a faller shows: its own or, in a swarm, those of a collection."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Object

from ....core.errors import require
from ....core.falling.sheet import Outline
from ....core.maths.vectors import Floats
from ...host.props import settings_of
from ...scene.shot import Shot


@dataclass(frozen=True, eq=False)
class LeafSource:
    """A mesh, and how it is laid in the faller's place: along its axes, and at its radius."""

    obj: Object
    outline: Outline  # its own
    size: float  # its own radius over the faller's
    scale: Floats  # (3,)
    turn: Floats  # (3, 3)
    shift: Floats  # (3,) Blender units from the faller's centre to its origin

    def placed(self, vertices: Floats) -> Floats:
        """Returns its own vertices in the faller's frame, in Blender units from the centre."""
        return vertices * self.scale @ self.turn.T + self.shift


def release_frame(shot: Shot, obj: Object) -> int:
    """Returns the frame of its first release or, if it is arranged, of its first landing."""
    own = settings_of(obj).faller
    if own.use_release_frame:
        return own.release_frame
    if own.arranged:
        return shot.last_frame - own.spread_frames * (own.emitter is not None)
    return shot.first_frame


def outline_of(shot: Shot, obj: Object, frame: int) -> Outline:
    return shot.remember(
        ("outline", obj, frame),
        lambda: Outline.of(obj.name, shot.shape(obj, frame), shot.mesh(obj).triangles),
    )


def source_objects(obj: Object) -> list[Any]:
    own = settings_of(obj).faller
    if own.emitter is None or own.meshes is None:
        return [obj]
    found = [each for each in own.meshes.all_objects if each.type == "MESH" and each != own.emitter]
    require(
        found,
        f"The collection '{own.meshes.name}' has no mesh for '{obj.name}' to swarm as. Put some "
        "in it, or empty Meshes.",
    )
    return found


def read_sources(shot: Shot, obj: Object) -> list[LeafSource]:
    frame, sources = release_frame(shot, obj), []
    whole = outline_of(shot, obj, frame)
    for each in source_objects(obj):
        own = outline_of(shot, each, frame)
        size, turn = own.radius / whole.radius, whole.axes @ own.axes.T
        scale, shift = shot.source(each, [frame]).scales[0], -turn @ own.centre / shot.unit
        sources.append(LeafSource(each, own, size, scale / size, turn, shift / size))
    return sources


def sheet_points(shot: Shot, obj: Object) -> Floats:
    """Returns the corners of all that it shows: in metres along its own axes, at its radius."""
    frame, found = release_frame(shot, obj), []
    for each in source_objects(obj):
        own = outline_of(shot, each, frame)
        corners = shot.shape(each, frame)[np.unique(shot.mesh(each).triangles)]
        size = own.radius / outline_of(shot, obj, frame).radius
        found.append((corners - own.centre) @ own.axes / size)
    return np.concatenate(found)


def envelope(outline: Outline, sources: list[LeafSource]) -> Outline:
    """Returns the faller's outline with extremes that hold all of some meshes, at its radius."""
    points = np.concatenate([each.outline.points / each.size for each in sources])
    return replace(outline, points=Outline.extremes(points))
