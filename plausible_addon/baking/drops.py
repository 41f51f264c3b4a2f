"""Bakes spray, rain or snow to an object of its own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.errors import require
from ...core.geometry import shapes
from ...core.maths.vectors import Floats, dot, norm, unit
from ...core.model.drops import Drops, Slots
from ..scene.marks import home_of
from ..scene.shot import Shot
from ..storage.ledger import Ledger, Purpose
from .meshes import (
    MOST_MEGABYTES,
    FrameRange,
    new_mesh,
    new_node_modifier,
    table_geometry,
    write_shape_keys,
)
from .nodes import Nodes

_OCTAHEDRON = np.concatenate([np.eye(3), -np.eye(3)])
_FACES = np.array(
    [(0, 1, 2), (1, 3, 2), (3, 4, 2), (4, 0, 2), (1, 0, 5), (3, 1, 5), (4, 3, 5), (0, 4, 5)]
)


@dataclass(frozen=True, eq=False)
class Spray:
    drops: Drops
    times: Floats  # (frames,) the seconds of the frames to store
    to_world: Floats  # (4, 4) from the drops' space, in metres
    material: Callable[[Ledger], Any]  # called as it is written
    streak: float = 0.0  # a drop gets longer by so many of its widths for each m/s
    shrinkage: float = 0.0  # the share of its size that it loses late in its life


def plan_spray(shot: Shot, obj: Object, spray: Spray, as_nodes: bool) -> Callable[[Ledger], None]:
    """Returns what writes a spray: as nodes, or as the far larger shape keys that exporters need."""
    drops, times, frames = spray.drops, spray.times, FrameRange.of(shot, spray.times)
    if not len(drops):
        return partial(_write_no_spray, spray)
    slots = Slots.of(drops, times)
    megabytes = slots.count * frames.count * _OCTAHEDRON.size * 4 / 1e6
    require(
        as_nodes or megabytes <= MOST_MEGABYTES,
        f"The spray of '{obj.name}' would take {megabytes:,.0f} MB as shape keys, and the most is "
        f"{MOST_MEGABYTES:,} MB. Lower its Spray, and any rain.",
    )

    def write(ledger: Ledger) -> None:
        name = f"{obj.name} Spray"
        if as_nodes:  # its mesh is one drop, so that its materials are the drops'
            vertices, faces = shapes.welded(shapes.sphere(1.0, 8))
        else:
            vertices = np.zeros((slots.count * len(_OCTAHEDRON), 3))
            faces = _FACES + len(_OCTAHEDRON) * np.arange(slots.count)[:, None, None]
        mesh = new_mesh(ledger, name, vertices, faces.reshape(-1, 3))
        ledger.dress(Purpose.SPRAY, mesh, spray.material(ledger))
        carrier = ledger.new_object(Purpose.SPRAY, name, mesh, home_of(shot.scene, obj))
        from_metres = np.diag([1 / shot.unit] * 3 + [1])
        carrier.matrix_world = Matrix((from_metres @ spray.to_world).tolist())
        if as_nodes:
            nodes = new_node_modifier(ledger, carrier, name, is_first=True)
            columns = vars(drops) | {"second": times, "first": slots.firsts}
            stored = table_geometry(ledger, nodes, name, columns)
            _build_nodes(nodes, stored, slots.count, frames, spray)
        else:
            write_shape_keys(ledger, carrier, frames, _shapes(spray, slots))

    return write


def _write_no_spray(spray: Spray, ledger: Ledger) -> None:
    """Empties the last bake's spray, so that what the animator gave it is there for the next take."""
    if ledger.can_reuse(Purpose.SPRAY):
        name = f"{ledger.obj.name} Spray"
        mesh = new_mesh(ledger, name, np.zeros((0, 3)), _FACES[:0])
        ledger.dress(Purpose.SPRAY, mesh, spray.material(ledger))
        ledger.new_object(Purpose.SPRAY, name, mesh)


def _build_nodes(nodes: Nodes, stored: Any, count: int, frames: FrameRange, spray: Spray) -> None:
    """Each drop is stored once, and flies its own parabola."""
    shape = nodes.geometry_in()
    elapsed = frames.elapsed(nodes)
    frame = nodes.math("FLOOR", elapsed)
    seconds = [nodes.stored(stored, "second", e) for e in (frame, nodes.math("ADD", frame, 1))]
    first = nodes.stored(stored, "first", frame)
    behind = nodes.math("SUBTRACT", nodes.add("GeometryNodeInputIndex")[0], first)
    row = nodes.math("ADD", first, nodes.math("FLOORED_MODULO", behind, count))
    birth, life, pull, radius = (
        nodes.stored(stored, name, row) for name in ("births", "lives", "pulls", "radii")
    )
    start, launch = (nodes.stored(stored, e, row, "FLOAT_VECTOR") for e in ("starts", "velocities"))

    since = nodes.math("SUBTRACT", nodes.mix(elapsed, seconds), birth)
    age = nodes.add("ShaderNodeClamp", since, 0.0, life)[0]
    is_flying = nodes.math("COMPARE", since, age, 0.0)
    gained = nodes.vector("SCALE", (0, 0, -1), nodes.math("MULTIPLY", pull, age))
    mean = nodes.vector("MULTIPLY_ADD", gained, (0.5, 0.5, 0.5), launch)
    place = nodes.vector("MULTIPLY_ADD", mean, age, start)
    velocity = nodes.vector("ADD", launch, gained)
    speed = nodes.vector("LENGTH", velocity)
    stretched = nodes.vector("MULTIPLY_ADD", (0, 0, spray.streak), speed, (1, 1, 1))
    lateness = nodes.math("POWER", nodes.math("DIVIDE", age, life), 4.0)
    shrunk = nodes.math("MULTIPLY_ADD", lateness, -spray.shrinkage, 1.0)
    radius = nodes.math("MULTIPLY", radius, shrunk)
    scale = nodes.vector("SCALE", stretched, nodes.math("MULTIPLY", radius, is_flying))
    turn = nodes.add("FunctionNodeAlignRotationToVector", None, 1.0, velocity, axis="Z")[0]

    nodes.output_instances(nodes.add("GeometryNodePoints", count, place)[0], shape, turn, scale)


def _shapes(spray: Spray, slots: Slots) -> Iterator[Floats]:
    drops = spray.drops
    for frame, time in enumerate(spray.times.tolist()):
        rows = slots.shown(frame)
        shown = drops[np.minimum(rows, len(drops) - 1)]
        ages = np.clip(time - shown.births, 0.0, shown.lives)
        radii = shown.radii * (ages == time - shown.births) * (rows < len(drops))
        radii *= 1 - spray.shrinkage * (ages / np.maximum(shown.lives, 1e-9)) ** 4
        velocities = shown.velocities_after(ages)[:, None]
        along = dot(unit(velocities), _OCTAHEDRON) * spray.streak * norm(velocities)
        corners = _OCTAHEDRON + along[..., None] * unit(velocities)
        yield (shown.positions_after(ages)[:, None] + radii[:, None, None] * corners).reshape(-1, 3)
