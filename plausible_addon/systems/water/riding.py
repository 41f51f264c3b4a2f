"""Bakes the bobbing of whatever floats, and of whatever stands on that.

Each follows a helper through a last Child Of, on top of its own keys or its own bake.
`ledger.without_bobbing` switches those off, so no setup ever reads the waves.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ....core.maths import rotations
from ....core.maths.key_fitting import Curves
from ....core.maths.vectors import Array
from ....core.water.simulate import Recording
from ...baking.fcurves import write_curves
from ...baking.meshes import FrameRange, new_player, table
from ...scene import reading
from ...scene.shot import Shot
from ...storage.ledger import Ledger, made_objects


def plan_rides(
    shot: Shot, recording: Recording, reel: FrameRange
) -> list[Callable[[Ledger], None]]:
    writes: list[Callable[[Ledger], None]] = []
    for obj in shot.objects:
        ride, bobs = recording.ride(shot.identity(obj)), recording.bobs(shot.identity(obj))
        if ride is not None and obj.library is None:
            writes.append(partial(_write_ride, shot, obj, _keys(shot, recording, ride), reel))
        if bobs is not None:
            writes.append(partial(_write_bobs, shot, obj, recording, bobs, reel))
    return writes


def _keys(shot: Shot, recording: Recording, ride: Array) -> tuple[Array, dict[str, Curves]]:
    """The anchor in the world, and the helper's channels."""
    axes = recording.to_world[:3, :3].T
    anchor = reading.transformed(ride[-1, 1:4], recording.to_world) / shot.unit
    frames = shot.clock.frames(ride[:-1, 0]).round(5)
    return anchor, {
        "delta_location": Curves(frames, ride[:-1, 1:4] @ axes / shot.unit),
        "rotation_quaternion": Curves(frames, rotations.from_turn(ride[:-1, 4:] @ axes)),
    }


def _write_ride(
    shot: Shot, obj: Object, keys: tuple[Array, dict[str, Curves]], reel: FrameRange, book: Ledger
) -> None:
    anchor, channels = keys
    helper = book.made(bpy.data.objects.new(f"{obj.name} Ride", None))
    helper.location, helper.rotation_mode = anchor, "QUATERNION"
    helper.empty_display_size, helper.hide_select = 0.02 / shot.unit, True
    shot.scene.collection.objects.link(helper)
    book.new_action(helper.name, helper)
    for path, curves in channels.items():
        write_curves(helper, path, curves, "Object Transforms", stretch=reel.stretch)
    follow: Any = obj.constraints.new("CHILD_OF")
    follow.name, follow.target = "Plausible Water", helper
    follow.inverse_matrix, follow.set_inverse_pending = Matrix.Translation(-helper.location), False
    book.added(follow, "constraints", obj)


def _write_bobs(
    shot: Shot, leaf: Object, recording: Recording, bobs: Array, reel: FrameRange, book: Ledger
) -> None:
    """A second modifier, on the object that plays the swarm, moves its instances."""
    player = next((each for each in made_objects(leaf) if each.modifiers), None)
    if player is None:
        return
    nodes = new_player(book, player, f"{player.name} Ride")
    swarm, axes = nodes.geometry_in(), recording.to_world[:3, :3].T.astype(np.float32)
    rows = bobs.reshape(-1, 3).astype(np.float32)
    columns = {"position": rows[:, 1:] @ axes[:2], "lift": rows[:, 0] / shot.unit}
    stored = table(book, nodes, f"{player.name} Ride", columns)
    played = nodes.player(stored, reel.elapsed(nodes), bobs.shape[1])
    tilt = played("position", "FLOAT_VECTOR")
    turn = nodes.add("FunctionNodeAxisAngleToRotation", tilt, nodes.vector("LENGTH", tilt))[0]
    origins = nodes.add("GeometryNodeInputPosition")[0]
    swarm = nodes.add("GeometryNodeRotateInstances", swarm, None, turn, origins, False)[0]
    lift = nodes.vector("SCALE", tuple(axes[2]), played("lift", "FLOAT"))
    swarm = nodes.add("GeometryNodeTranslateInstances", swarm, None, lift, False)[0]
    nodes.add("NodeGroupOutput", swarm)
