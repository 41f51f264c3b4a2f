"""How large a character is."""

from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object

from ....core.characters import footprints
from ....core.geometry import shapes
from ....core.maths.vectors import Floats, floats
from ....core.work import Work
from ...host.versions import assigned_fcurves
from ...scene import reading
from ...scene.shot import Shot
from .assets import linear_of, read_assets
from .clip_library import ClipLibrary
from .feet.sampling import RigSampler
from .rest_skin import RestSkin, read_skin
from .settings import chain_of

_POINTS, _POSES = 2000, 8  # of each mesh and of each clip, at most
_PERSONAL_SPACE = 0.4  # of its length


class Dimensions(NamedTuple):
    """In metres, as in `Character`. No pose on the scene's frame changes them, nor any bake."""

    size: float
    radius: float
    footprints: Floats | None = None
    sole: float | None = None
    dips: Floats | None = None


def dimensions_of(shot: Shot, obj: Object) -> Dimensions:
    own, assets = chain_of(obj), read_assets(shot, obj)
    axes = np.array([shot.up, assets.forward, np.cross(shot.up, assets.forward)])
    matrix = axes @ linear_of(shot, obj)
    if not shot.rules:
        corners = _rest_points(shot, obj) @ matrix.T
        extents = np.ptp(corners, axis=0) if np.any(corners) else np.ones(3)
        height, across = np.maximum([extents[0], extents[1:].max()], 0.3 * extents.max())
        return Dimensions(float(height), 0.45 * float(across) * own.spacing)
    plays = np.array([each.plays in ("LOOP", "ONCE") and not each.airborne for each in own.states])
    gaits = next(e for e in (plays & (assets.speeds != 0), plays, ~plays) if e.any())
    stands = plays & (assets.speeds == 0) if (assets.speeds[plays] == 0).any() else gaits
    scale = float(np.abs(matrix).max())
    key = (
        "footprints",
        assets.library,
        f"{scale:.3g}",
        *(matrix / scale).round(3).ravel(),
        *stands,
    )

    def measure() -> footprints.Extents:
        clouds = [each @ matrix.T for each in _clouds(shot, obj)]
        return footprints.measure(clouds, stands, _height_of_soles(assets.library, matrix[0]))

    heights, sizes, sole, dips = shot.remember(key, measure)
    narrowest = sizes[gaits][sizes[gaits, 0].argmin()]
    length = float(narrowest @ (2, 1, 1))
    radius = max(float(narrowest[0]), _PERSONAL_SPACE * length) * own.spacing
    if own.use_width:
        sizes = sizes * own.width * shot.unit / (2 * narrowest[0])
    return Dimensions(
        max(float(np.median(heights[gaits])), 0.3 * length), radius, sizes, sole, dips
    )


def _height_of_soles(library: ClipLibrary, up: Floats) -> float | None:
    """Returns the metres over its origin at which its feet step, if they do in any clip."""
    tracks = library.study.tracks if library.study else []
    return next((e.floor * float(e.up @ up) for e in tracks if e.is_stepping), None)


def _clouds(shot: Shot, obj: Any) -> list[Floats]:
    """Returns points around each state, in its own frame. Importers only guess at bones' tails."""
    library, leader = read_assets(shot, obj).library, chain_of(obj).id_data
    if obj.type == "ARMATURE":
        model = leader if leader.data == obj.data else obj
        key = ("clouds", model.session_uid, library.signature)
        if clouds := shot.remember_study(key, _posed_clouds(model, library)):
            return clouds
    points = _rest_points(shot, obj)
    if not np.any(points):  # an Empty, or a drawing
        points = shapes.box((-0.3, -0.3, 0), (0.3, 0.3, 1))[0]
    return [points] * len(library.clips)


def _posed_clouds(rig: Any, library: ClipLibrary) -> Work[list[Floats]]:
    """Returns points of its skin through each clip, or none if it has no skin."""
    points, weights = read_skin(rig, lambda own: np.arange(0, len(own), len(own) // _POINTS + 1))
    if not (is_moved := weights.any(axis=1)).any():
        return []
    skin, moments = (
        RestSkin.of(rig, points[is_moved], weights[is_moved]),
        np.linspace(0, 1, _POSES + 1),
    )
    poses = [e.poses[(moments * (len(e.poses) - 1)).round().astype(int)] for e in library.clips]
    found = yield from RigSampler(rig, library.skeleton.columns).evaluate(np.concatenate(poses))
    return [skin.posed(each).reshape(-1, 3) for each in np.split(found.posed, len(poses))]


def _rest_points(shot: Shot, obj: Any) -> Floats:
    """Returns the corners of it and of its children, in its own frame."""
    children = shot.remember("children", lambda: _children(shot))
    parts = [_corners(shot, obj)] + [
        reading.transformed(_corners(shot, each), floats(each.matrix_parent_inverse @ each.matrix_basis))
        for each in children.get(obj, ())
    ]  # fmt: skip
    return np.concatenate(parts)


def _children(shot: Shot) -> dict[Object, list[Object]]:
    """Returns each object's rigid children, since `Object.children` searches the whole file."""
    children: dict[Object, list[Object]] = {}
    for each in shot.scene.objects:
        if each.parent and each.parent_type == "OBJECT":
            paths = [curve.data_path for curve in assigned_fcurves(each)]
            if not any(path.startswith(("location", "rotation", "scale")) for path in paths):
                children.setdefault(each.parent, []).append(each)
    return children


def _corners(shot: Shot, obj: Any) -> Floats:
    def read() -> Floats:
        if obj.type == "ARMATURE":
            bones, ends = obj.data.bones, ("head_local", "tail_local")
            return np.concatenate([reading.read_array(bones, e, np.float32, 3) for e in ends])
        points = reading.read_vertices(obj.data)
        return shapes.box(points.min(axis=0), points.max(axis=0))[0] if len(points) else points

    if obj.type not in ("ARMATURE", "MESH"):
        return np.zeros((0, 3))
    return shot.remember(("corners", obj.data), read)
