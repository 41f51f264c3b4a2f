"""From an object, and the set in line with it, to a `PuppetSetup`."""

from typing import Any

import numpy as np
from bpy.types import Object

from ....core.errors import require
from ....core.geometry.collider import Collider
from ....core.maths import rotations
from ....core.maths.vectors import Floats, cross, floats, norm, reject, unit
from ....core.model.miss import length_text
from ....core.puppet.figure import LARGEST, SMALLEST, PuppetFigure
from ....core.puppet.plane import MotionPlane
from ....core.puppet.props import Prop
from ....core.puppet.setup import PuppetSetup
from ....core.puppet.terrain import Terrain, outline_of, slice_of
from ...host.props import settings_of
from ...scene import reading
from ...scene.shot import Shot
from ...settings.axes import AXES
from ...settings.roles import is_driven
from ...storage import ledger
from .curves import read_run, release_frame
from .library import figure_of
from .rigs import faces_along, leg_ratio
from .snow import is_snow, snow_of

_HALF_WIDTH = 0.3  # metres to each side of the plane, within which a prop is in the way
_DENSITY = 50.0  # kg for each cubic metre of a prop's bounds, if it has no mass: an empty crate


def read_setup(shot: Shot, obj: Object) -> PuppetSetup:
    own = settings_of(obj).puppet
    frame, plane = release_frame(shot.scene, obj), read_plane(shot, obj)
    start = shot.clock.second(frame)
    figure = _fitted_figure(shot, obj)
    terrain, snow, notes = _terrain(shot, obj, plane, has_skis=figure.skis is not None)
    if obj.type == "ARMATURE" and frame > shot.first_frame:
        notes += (f"'{obj.name}' jumps to the puppet's pose on frame {frame}. Match it, or cut.",)
    if obj.type == "ARMATURE" and not faces_along(obj, cross(*own_axes(shot, obj)[::-1])):
        fault = "does not face along its Heading, so its knees bend the wrong way"
        notes += (f"'{obj.name}' {fault} from frame {frame}. Choose another Heading.",)
    seeds = (shot.setting(obj, "seed"), shot.settings.seed)
    exact = seeds == (own.exact_seed, own.exact_scene_seed)
    return PuppetSetup(
        obj.name, figure, terrain, read_run(shot.scene, obj), notes=notes,
        start=start, duration=shot.clock.second(shot.last_frame + 1) - start,
        plane=plane, speed=round(own.speed * shot.unit, 4),
        gravity=round(float(norm(floats(shot.gravity))), 5),
        strength=own.strength, binding=own.binding, substeps=own.substeps, spray=own.spray,
        props=tuple(prop for _, prop in read_props(shot, obj, plane)), pools=_pools(shot, obj, plane),
        wobble=0.0 if exact else own.wobble * shot.variability,
        goals=shot.goals(obj), stream=shot.stream(obj),
        speed_range=own.speed_range, snow=snow if shot.rules else None,
    )  # fmt: skip


def _fitted_figure(shot: Shot, obj: Object) -> PuppetFigure:
    """Returns its figure. An armature's own legs give the size, so that its feet meet the ground."""
    settings, figure = settings_of(obj), figure_of(obj)
    size = settings.puppet.size
    if ratio := leg_ratio(obj, figure):
        scales = shot.source(obj, [release_frame(shot.scene, obj)]).scales
        size = round(ratio * float(np.abs(scales).max()) * shot.unit, 3)
        require(
            SMALLEST <= size <= LARGEST,
            f"'{obj.name}' would be {length_text(size * figure.height)} tall. Scale it to between "
            f"{SMALLEST * figure.height:.1f} and {LARGEST * figure.height:.1f} m.",
        )
    return figure.fitted(size, settings.mass if settings.is_property_set("mass") else None)


def own_axes(shot: Shot, obj: Object) -> tuple[Floats, Floats]:
    """Returns which of its own axes are forward and up."""
    source = shot.source(obj, [release_frame(shot.scene, obj)])
    heights = shot.up @ rotations.to_matrix(source.orientations[0]) * np.sign(source.scales[0])
    upright = int(np.abs(heights).argmax())
    name = settings_of(obj).puppet.forward
    if name == "AUTO" and obj.type == "ARMATURE":
        name = "POS_Z" if upright == 1 else "NEG_Y"  # an imported rig often has Y up
    elif name == "AUTO":
        name = "POS_Y" if upright == 0 else "POS_X"
    fault = f"The Heading of '{obj.name}' points up or down. Choose another axis."
    require(not AXES[name][upright], fault)
    return AXES[name], np.eye(3)[upright] * np.sign(heights[upright])


def read_plane(shot: Shot, obj: Object) -> MotionPlane:
    source = shot.source(obj, [release_frame(shot.scene, obj)])
    heading = own_axes(shot, obj)[0] * np.sign(source.scales[0])
    forward = reject(rotations.rotate(source.orientations[0], heading), shot.up)
    # Without single precision's noise, a rig turned by a right angle heads along the axis.
    return MotionPlane.of(source.positions[0], unit(np.round(unit(forward), 6)), shot.up)


def read_props(shot: Shot, obj: Object, plane: MotionPlane) -> list[tuple[Object, Prop]]:
    """Returns the props in its way, in an order that does not depend on names."""
    found, frame = [], release_frame(shot.scene, obj)
    for each in _loose(shot, obj):
        settings = settings_of(each)
        require(
            not is_driven(each),
            f"'{each.name}' is a prop of '{obj.name}', but has a role of its own. Set that to None.",
        )
        shape, points = shot.shape(each, frame), prop_vertices(shot, each, frame)
        aside = plane.aside(points)
        if aside.min() < _HALF_WIDTH and aside.max() > -_HALF_WIDTH:
            weighed = settings.is_property_set("mass")
            mass = settings.mass if weighed else max(_DENSITY * np.ptp(shape, axis=0).prod(), 0.1)
            friction, strength = settings.surface.friction, settings.puppet.breaks_at
            prop = Prop.around(each.name, plane.flatten(points), mass, friction, strength)
            found.append((each, prop))
    return sorted(found, key=lambda pair: (round(pair[1].centre.real, 3), pair[1].centre.imag))


def prop_vertices(shot: Shot, prop: Object, frame: float) -> Floats:
    source = shot.source(prop, [frame])
    return source.positions[0] + rotations.rotate(source.orientations[0], shot.shape(prop, frame))


def _loose(shot: Shot, obj: Object) -> list[Object]:
    chosen = settings_of(obj).puppet.loose
    return [
        each
        for each in (chosen.all_objects if chosen else ())
        if each != obj
        and shot.scene in each.users_scene
        and obj not in reading.transform_sources(each)
        and not ledger.is_ours(each)
        and len(shot.mesh(each).triangles)
    ]


def read_ground(shot: Shot, obj: Object, plane: MotionPlane) -> tuple[Collider, ...]:
    """Returns what its terrain is a slice of. A curve is drawn out to either side."""
    if _rides_a_curve(shot, obj):
        curve = settings_of(obj).puppet.terrain
        return (_along(shot, curve, plane).as_collider(curve.name, plane),)
    return tuple(e for e in shot.as_colliders(_solid(shot, obj)) if not (e.motion or e.is_patch))


def _rides_a_curve(shot: Shot, obj: Object) -> bool:
    chosen = settings_of(obj).puppet.terrain
    return _is_there(shot, chosen) and not len(shot.mesh(chosen).triangles)


def _solid(shot: Shot, obj: Object) -> list[Object]:
    own = settings_of(obj).puppet
    solid = [own.terrain] if _is_there(shot, own.terrain) else shot.collider_objects(obj)
    apart = {*_loose(shot, obj), *shot.ponds(obj), own.water}
    return [e for e in solid if e not in apart and obj not in reading.transform_sources(e)]


def _terrain(
    shot: Shot, obj: Object, plane: MotionPlane, has_skis: bool
) -> tuple[Terrain, Terrain | None, tuple[str, ...]]:
    """Returns the terrain, its snow as the setup has that, and notes on what had to be left out."""
    own = settings_of(obj).puppet
    if _rides_a_curve(shot, obj):
        snow = None if is_snow(own.terrain, has_skis) else Terrain.join([])
        return _along(shot, own.terrain, plane), snow, ()
    solid = _solid(shot, obj)
    colliders = shot.as_colliders(solid)
    moving = dict.fromkeys(each.name for each in colliders if each.motion or each.is_patch)
    notes = tuple(
        f"'{obj.name}' ignores the collider '{each}', since that moves." for each in moving
    )
    slices = [(each.name, slice_of(each, plane)) for each in colliders if each.name not in moving]
    cut = {name for name, own in slices if len(own.starts)}
    in_line = [each for each in solid if each.name in cut]
    return Terrain.join([own for _, own in slices]), snow_of(shot, in_line, plane, has_skis), notes


def _along(shot: Shot, curve: Object, plane: MotionPlane) -> Terrain:
    """Returns a curve as it looks from the side."""
    mesh: Any
    with reading.evaluated_mesh(shot.scene, curve) as mesh:
        require(
            mesh is not None and len(mesh.edges),
            f"'{curve.name}' has no line to ride on. Choose a curve as the Terrain.",
        )
        vertices = reading.read_vertices(mesh)
        edges = reading.read_array(mesh.edges, "vertices", np.int32, 2)
    points = reading.transformed(vertices, shot.matrices(curve)[1][0]) * shot.unit
    return outline_of(plane.flatten(points)[edges], settings_of(curve).surface.friction)


def _pools(shot: Shot, obj: Object, plane: MotionPlane) -> tuple[tuple[float, float, float], ...]:
    water = settings_of(obj).puppet.water
    surfaces = dict.fromkeys([*shot.ponds(obj), *([water] if _is_there(shot, water) else [])])
    lines = [slice_of(each, plane) for each in shot.as_colliders(surfaces)]
    ends = [np.append(each.starts, each.ends) for each in lines if len(each.starts)]
    return tuple((each.real.min(), each.real.max(), each.imag.max()) for each in ends)


def _is_there(shot: Shot, obj: Object | None) -> bool:
    """A pointer to a deleted object stays set."""
    return obj is not None and shot.scene in obj.users_scene
