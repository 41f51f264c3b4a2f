"""Where a pond lies: its own space, and its flat mesh in that space."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Object

from ....core.errors import require
from ....core.maths import rotations
from ....core.maths.vectors import Floats, Ints, cross, norm, reject, unit
from ....core.water.setup import FEWEST_COLUMNS, MOST_COLUMNS
from ...host.props import settings_of
from ...scene import reading
from ...scene.shot import Shot
from ...storage import ledger

_USUAL_COLUMNS = 128
_FINE = 24  # a mesh with so many edges along it is worth keeping
_LEVEL = 2e-3  # the most that it may slope


@dataclass(frozen=True, eq=False)
class PondSpace:
    mesh: Any  # the animator's own
    to_world: Floats  # (4, 4) from the pond's space, in metres
    to_object: Floats  # (4, 4) from the pond's space to the object's own
    vertices: Floats  # (vertices, 2)
    triangles: Ints
    across: int  # columns along its longer side
    keeps_mesh: bool  # whether its own vertices show the waves


def read_space(shot: Shot, obj: Object) -> PondSpace:
    require(obj.type == "MESH", f"'{obj.name}' is not a mesh. Make the water from a flat mesh.")
    require(obj.mode != "EDIT", f"'{obj.name}' is in Edit Mode. Leave that first.")
    mesh, own = ledger.source_data(obj), settings_of(obj).water
    require(len(mesh.polygons), f"'{obj.name}' has no faces. Fill its outline with one.")
    source, placed = shot.source(obj, [shot.first_frame]), np.eye(4)
    turn = rotations.to_matrix(source.orientations[0])
    placed[:3, :3], placed[:3, 3] = turn @ source.stretches[0] * shot.unit, source.positions[0]

    # The columns line up with the object's own axes, so that a turned plane has straight shores.
    east = unit(reject(turn.T[int(abs(turn[:, 0] @ shot.up) > 0.8)], shot.up))
    axes = np.array([east, cross(shot.up, east), shot.up])
    local = reading.read_vertices(mesh)
    require(np.isfinite(local).all(), f"'{obj.name}' has vertices that are not numbers. Repair it.")
    triangles = reading.read_triangles(mesh)
    offsets = local @ (axes @ placed[:3, :3]).T
    corners = offsets[triangles]
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    length = float((high - low)[:2].max())
    require(
        high[2] - low[2] < _LEVEL * length,
        f"'{obj.name}' is not flat and level. Make the water from a flat mesh that lies across "
        "gravity; its Depth gives it a body.",
    )
    to_world = np.eye(4)
    to_world[:3, :3], to_world[:3, 3] = axes.T, placed[:3, 3] + (low + high) / 2 @ axes

    sides = np.sort(norm(corners - np.roll(corners, 1, axis=1)), axis=1)[:, 1]
    is_fine = sides.max() * _FINE < 2 * length and np.median(sides) * _FINE < length
    own_columns = round(length / max(float(np.median(sides)), length / MOST_COLUMNS))
    across = own.resolution or (own_columns if is_fine else _USUAL_COLUMNS)
    to_object, vertices = np.linalg.inv(placed) @ to_world, (offsets - (low + high) / 2)[:, :2]
    keeps_mesh = bool(is_fine and not own.resolution and not own.sides)
    across = max(across, FEWEST_COLUMNS)
    return PondSpace(mesh, to_world, to_object, vertices, triangles, across, keeps_mesh)
