"""What a body collides as."""

import hashlib
from collections import OrderedDict
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from bpy.types import Object

from ....core.bodies.immersion.wet_shape import WetShape
from ....core.bodies.shapes.fitting import FitOptions, fit_shape
from ....core.bodies.shapes.hull import Hull
from ....core.bodies.shapes.parts import Part
from ....core.bodies.shapes.sphere import HOLLOW, SOLID
from ....core.errors import PlausibleError, require
from ....core.geometry.convex import thickness
from ....core.geometry.shapes import Mesh
from ....core.maths.vectors import Floats, Ints, Vector, cross, dot, floats, norm, unit, vector
from ....core.model.digest import digest
from ....core.work import Work
from ...host.props import settings_of
from ...scene.assemblies import assembled
from ...scene.cache import store_result
from ...scene.colliders import deforms
from ...scene.reading import MeshData, play, read_mesh
from ...scene.shot import Shot
from .rigidity import parts_of, require_carried_shapers

_ROUND = 0.88  # the least that a round mesh's inner radius is of its outer
_ROUND_AREA = 0.7  # the share of its area that must lie that far out
_ROUND_THICKNESS = 0.8  # the least `thickness` of a round mesh
_SCALE_DIGITS = 5
_MOST_CACHED = 20_000  # shapes; twice the bodies that a take can hold


class CollisionShape(NamedTuple):
    """The fields of `Body` that its mesh decides."""

    radius: float  # metres
    pivot: Vector  # the centre of mass, in metres from the object's origin
    inertia_factor: float = SOLID
    hull: Hull | None = None
    free_pose: bool = False
    parts: tuple[Part, ...] = ()
    insists_on_parts: bool = False
    fitted_from: str = ""


class _ShapeCache:
    """Shapes by the exact content of their meshes, since finding one is too slow for every edit."""

    def __init__(self) -> None:
        self.shapes: OrderedDict[Any, CollisionShape] = OrderedDict()

    def add(self, key: Any, finding: Work[CollisionShape]) -> Work[None]:
        yield from store_result(self.shapes, key, finding)
        if len(self.shapes) > _MOST_CACHED:
            self.shapes.popitem(last=False)


_cache = _ShapeCache()
_wet_shapes: WeakKeyDictionary[Hull, WetShape] = WeakKeyDictionary()


def read_shape(shot: Shot, obj: Object, frame: int) -> CollisionShape:
    """Copies of one mesh, at one scale and with the same settings, share one shape."""
    (vertices, triangles), content = _shared_mesh(shot, obj, frame)
    stretch = shot.source(obj, [frame]).stretches[0]
    stretch = _without_noise(stretch) if shot.rules else stretch
    options = _read_options(shot, obj, stretch)
    key = (content, stretch.tobytes(), shot.unit, shot.rules, options)
    if key not in _cache.shapes:
        mesh = (vertices @ stretch.T * shot.unit, triangles)
        # Scaled, a vertex may round either way; and Blenders order a bevel's faces differently.
        inputs = (vertices, len(triangles), stretch, shot.unit, options)
        source = digest(inputs) if shot.rules else ""
        shot.work_through(_cache.add(key, _find_shape(obj.name, mesh, options, source)))
    _cache.shapes.move_to_end(key)
    shape = _cache.shapes[key]
    has_sides = shape.hull or any(each.kind == "POSE" for each in settings_of(obj).goals)
    return (
        shape._replace(free_pose=True) if has_sides and settings_of(obj).body.free_pose else shape
    )


def read_wet_shape(shot: Shot, obj: Object, frame: int) -> WetShape:
    """Returns its mesh as water meets it. That is the same for each copy of one shape."""
    shape = shot.remember(("shape", obj, shot.rules), partial(read_shape, shot, obj, frame))
    assert shape.hull is not None
    if shape.hull not in _wet_shapes:
        vertices, triangles = body_mesh(shot, obj, frame)
        _wet_shapes[shape.hull] = WetShape.of((vertices - shape.pivot) / shape.radius, triangles)
    return _wet_shapes[shape.hull]


def is_sphere(shot: Shot, obj: Object) -> bool:
    """Whether it collides as one. This is quick, since no other shape is fitted."""
    if (kind := settings_of(obj).body.shape) != "AUTO":
        return kind == "SPHERE"
    try:
        vertices, triangles = body_mesh(shot, obj, shot.first_frame)
    except PlausibleError:  # Solve will say what is wrong with it
        return False
    return bool(np.isfinite(vertices).all()) and _is_round(
        vertices - _sphere_around(vertices, triangles)[0], triangles
    )


def body_mesh(shot: Shot, obj: Object, frame: int) -> Mesh:
    """Returns a body with its parts, in metres from its origin: scaled, but not turned."""
    (vertices, triangles), _ = _shared_mesh(shot, obj, frame)
    stretch = _without_noise(shot.source(obj, [frame]).stretches[0])
    return vertices @ stretch.T * shot.unit, triangles


def _shared_mesh(shot: Shot, obj: Object, frame: int) -> tuple[Mesh, bytes]:
    is_assembly = bool(shot.rules) and obj in shot.assemblies
    source = obj.data if not is_assembly and _shows_its_data(obj) else obj
    read = partial(_read_mesh, shot, obj, is_assembly, frame)
    return shot.remember(("body mesh", source, shot.rules), read)


def _shows_its_data(obj: Any) -> bool:
    """Whether it looks like any other such object that has the same mesh."""
    return obj.type == "MESH" and not (obj.modifiers or obj.is_instancer or obj.data.shape_keys)


def _read_mesh(shot: Shot, obj: Object, is_assembly: bool, frame: int) -> tuple[Mesh, bytes]:
    if shot.rules:
        require_carried_shapers(shot, obj)
    if shot.rules and any(deforms(shot, each) for each in parts_of(shot, obj)):
        mesh = _mesh_on(shot, parts_of(shot, obj), frame)
    else:
        mesh = shot.assembly(obj) if is_assembly else shot.mesh(obj)
    require(
        len(mesh.triangles), f"'{obj.name}' has no faces. Give it a mesh, or set its role to None."
    )
    content = b"%d " % len(mesh.vertices) + mesh.vertices.tobytes() + mesh.triangles.tobytes()
    return (mesh.vertices, mesh.triangles), hashlib.sha1(content, usedforsecurity=False).digest()


def _mesh_on(shot: Shot, parts: list[Object], frame: int) -> MeshData:
    """Returns a body and its parts as they are on one frame, wherever the playhead is."""
    playing = play(shot.scene, parts, [frame], lambda now: [read_mesh(e, now) for e in parts])
    (meshes,) = shot.remember_playback(("body mesh", parts[0].session_uid, frame), playing)
    return assembled(parts[0], parts[1:], dict(zip(parts, meshes, strict=True)).__getitem__)


def _without_noise(stretch: Floats) -> Floats:
    """Rounds off what a turn adds to a scale in single precision."""
    grains = 10 ** (np.floor(np.log10(1.001 * np.abs(stretch).max(axis=0))) + 1 - _SCALE_DIGITS)
    grains = np.maximum(grains[:, None], grains)
    return np.round(stretch / grains) * grains + 0.0


def _read_options(shot: Shot, obj: Object, stretch: Floats) -> FitOptions:
    settings = settings_of(obj)
    own = settings.body
    return FitOptions(
        kind=own.shape,
        hull_faces=own.hull_faces,
        keeps_facets=own.free_pose or any(each.kind == "FACE_UP" for each in settings.goals),
        hollow=own.hollow,
        centre=vector(stretch @ floats(own.centre) * shot.unit) if own.use_centre else None,
        moments=vector(floats(own.inertia) / settings.mass) if own.use_inertia else None,
    )


def _find_shape(name: str, mesh: Mesh, options: FitOptions, source: str) -> Work[CollisionShape]:
    """Under the rules of 0.1.0 there is no `source`, and only the shape Mesh has parts."""
    (vertices, triangles), kind, parts = mesh, options.kind, tuple[Part, ...]()
    require(np.isfinite(vertices).all(), f"'{name}' has a vertex that is not a number. Delete it.")
    pivot, radius = _sphere_around(vertices, triangles)
    if kind == "SPHERE" or (kind == "AUTO" and _is_round(vertices - pivot, triangles)):
        factor = HOLLOW if options.hollow else SOLID
        return CollisionShape(radius, vector(pivot), factor)
    if source or kind == "MESH":
        fitted = yield from fit_shape(name, vertices, triangles, options)
        hull, pivot, parts = fitted.hull, fitted.centre, fitted.parts
    else:
        hull, pivot = yield from Hull.of(
            name, vertices, triangles, options.hull_faces, options.centre, options.moments
        )
    pivot = _snapped(pivot, hull.radius)
    return CollisionShape(
        hull.radius, vector(pivot), hull=hull, parts=parts,
        insists_on_parts=kind == "MESH" and hull.concave, fitted_from=source,
    )  # fmt: skip


def _snapped(centre: Floats, radius: float) -> Floats:
    """Puts a centre on the object's axes where only rounding keeps it off them."""
    return np.where(np.abs(centre) < 1e-5 * radius, 0.0, centre)


def _sphere_around(vertices: Floats, triangles: Ints) -> tuple[Floats, float]:
    """The sphere that fits the vertices if they lie on one, or else that about their box's middle."""
    points = vertices[np.unique(triangles)]
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    offsets = points - centre
    rows = np.column_stack([2 * offsets, np.ones(len(points))])
    shift = np.linalg.lstsq(rows, norm(offsets) ** 2, rcond=None)[0][:3]
    if np.ptp(norm(offsets - shift)) < 0.5 * np.ptp(norm(offsets)):
        centre += shift
    radius = float(norm(points - centre).max())
    return _snapped(centre, radius), radius


def _is_round(offsets: Floats, triangles: Ints) -> bool:
    """Judges by the faces' planes, since a cube's corners and a coin's rim also lie on a sphere."""
    corners = offsets[triangles]
    sides = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals, areas = unit(sides), norm(sides)
    near = np.abs(dot(normals, corners[:, 0])) > _ROUND * norm(corners).max()
    return bool(areas @ near > _ROUND_AREA * areas.sum() and thickness(offsets) > _ROUND_THICKNESS)
