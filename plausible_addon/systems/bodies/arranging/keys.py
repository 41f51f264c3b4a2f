"""Keeps a piece out of the render while it waits for its release."""

import math
from functools import partial

import numpy as np
from bpy.types import Object

from .....core.bodies.records import TossRecord
from .....core.maths.key_fitting import Curves
from .....core.model.take import Take
from ....baking.fcurves import write_curves
from ....host.props import settings_of
from ....scene.shot import Shot
from ....scene.timing import key_frames_per_frame
from ....storage.ledger import Ledger
from ....verbs.system import Write


def first_seen(shot: Shot, obj: Object, take: Take, member: int) -> int | None:
    """The frame on which a piece appears, or None if it is there all along."""
    record = TossRecord.find(take, member)
    if record is None or not settings_of(obj).body.arrival.is_unseen:
        return None
    return math.ceil(shot.clock.frame(record.release) - 1e-6)


def plan_appearances(shot: Shot, members: list[Object], take: Take) -> list[Write]:
    frames = {obj: first_seen(shot, obj, take, index) for index, obj in enumerate(members)}
    return [partial(_key, shot, obj, frame) for obj, frame in frames.items() if frame is not None]


def _key(shot: Shot, obj: Object, frame: int) -> None:
    ledger, curve = Ledger(obj), Curves(np.array([frame - 1.0, frame]), np.array([[1.0], [0.0]]))
    ledger.keep("hide_render")
    write_curves(obj, "hide_render", curve, stepped=True, stretch=key_frames_per_frame(shot.scene))
