"""Bakes the bobbing of whatever floats, and of whatever stands on that.

Each follows a helper through a last Child Of, on top of its own keys or its own bake.
`ledger.without_bobbing` switches those off, so no setup ever reads the waves.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ....core.maths import rotations
from ....core.maths.key_fitting import Curves
from ....core.maths.vectors import Array, Floats
from ....core.water.records import WaterRecord
from ...baking.fcurves import write_curves
from ...baking.meshes import FrameRange, new_node_modifier, table_geometry
from ...scene import reading
from ...scene.shot import Shot
from ...storage.ledger import Ledger, Purpose, mark_as_bobbing

_HelperKeys = tuple[Floats, dict[str, Curves]]  # its place in the world, and its channels


def plan_bobbing(
    shot: Shot, record: WaterRecord, frames: FrameRange
) -> Iterator[Callable[[Ledger], None]]:
    for obj in shot.objects:
        identity = str(shot.identity(obj))
        if identity in record.offsets and obj.library is None:
            keys = _helper_keys(shot, record.to_world, record.offsets[identity])
            yield partial(_write_helper, shot, obj, keys, frames)
        if identity in record.bobs:
            yield partial(_write_bobs, shot, obj, record.to_world, record.bobs[identity], frames)


def _helper_keys(shot: Shot, to_world: Floats, offsets: Array) -> _HelperKeys:
    axes, frames = to_world[:3, :3].T, shot.clock.frames(offsets[:-1, 0]).round(5)
    return reading.transformed(offsets[-1, 1:4], to_world) / shot.unit, {
        "delta_location": Curves(frames, offsets[:-1, 1:4] @ axes / shot.unit),
        "rotation_quaternion": Curves(frames, rotations.from_turn(offsets[:-1, 4:] @ axes)),
    }


def _write_helper(
    shot: Shot, obj: Object, keys: _HelperKeys, frames: FrameRange, ledger: Ledger
) -> None:
    anchor, channels = keys
    helper = ledger.new_object(Purpose.RIDE, f"{obj.name} Ride")
    helper.location, helper.rotation_mode = anchor, "QUATERNION"
    helper.empty_display_size, helper.hide_select = 0.02 / shot.unit, True
    ledger.new_action(helper.name, helper)
    for path, curves in channels.items():
        write_curves(helper, path, curves, "Object Transforms", stretch=frames.stretch)
    follow = ledger.new_constraint(obj, "CHILD_OF", "Plausible Water", helper)
    mark_as_bobbing(follow)
    follow.inverse_matrix, follow.set_inverse_pending = Matrix.Translation(-helper.location), False


def _write_bobs(
    shot: Shot, leaf: Object, to_world: Floats, bobs: Array, frames: FrameRange, ledger: Ledger
) -> None:
    """Adds a second modifier to the object that plays a swarm, to move its instances."""
    player = ledger.made_for(leaf, Purpose.SWARM)
    if player is None:
        return
    nodes = new_node_modifier(ledger, player, f"{player.name} Ride")
    swarm, axes = nodes.geometry_in(), to_world[:3, :3].T.astype(np.float32)
    rows = bobs.reshape(-1, 3).astype(np.float32)
    columns = {"position": rows[:, 1:] @ axes[:2], "lift": rows[:, 0] / shot.unit}
    stored = table_geometry(ledger, nodes, f"{player.name} Ride", columns)
    played = nodes.frame_reader(stored, frames.elapsed(nodes), bobs.shape[1])
    tilt = played("position", "FLOAT_VECTOR")
    turn = nodes.add("FunctionNodeAxisAngleToRotation", tilt, nodes.vector("LENGTH", tilt))[0]
    origins = nodes.add("GeometryNodeInputPosition")[0]
    swarm = nodes.add("GeometryNodeRotateInstances", swarm, None, turn, origins, False)[0]
    lift = nodes.vector("SCALE", tuple(axes[2]), played("lift", "FLOAT"))
    swarm = nodes.add("GeometryNodeTranslateInstances", swarm, None, lift, False)[0]
    nodes.add("NodeGroupOutput", swarm)
