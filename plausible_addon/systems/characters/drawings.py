"""States that are drawings: objects that are swapped, or frames of a Grease Pencil object."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object

from ....core.errors import require
from ....core.maths import rotations
from ....core.maths.key_fitting import Curves
from ....core.maths.vectors import Floats, Ints, seen_from_above
from ....core.model.motion import Motion
from ...baking.fcurves import write_curves
from ...baking.layers import take_over
from ...host.versions import time_offset_modifier
from ...storage.ledger import Ledger
from .settings import SIDES

_SPECK = 1e-5
_PENCILS = ("GPENCIL", "GREASEPENCIL")


class Drawing(NamedTuple):
    obj: Object
    frame: int | None  # for Grease Pencil


# For each state, what it shows on each of `SIDES`. None for a state that is no drawing.
DrawingTable = list[list[Drawing | None]]


def read_drawings(obj: Object, states: Sequence[Any]) -> DrawingTable:
    return [[_drawing(obj, state, side[0]) for side in SIDES] for state in states]


def _drawing(obj: Object, state: Any, side: str) -> Drawing | None:
    if state.kind not in ("OBJECT", "FRAME"):
        return None
    view = next((each for each in state.views if each.side == side), state)
    shown, label = view.drawing or state.drawing, f"The state '{state.name}' of '{obj.name}'"
    if state.kind == "OBJECT":
        require(shown, f"{label} has no object to show. Pick one.")
    shown = shown or obj
    require(
        state.kind == "OBJECT" or shown.type in _PENCILS,
        f"{label} shows a frame, but '{shown.name}' is not Grease Pencil. Pick an object that is.",
    )
    require(shown.library is None, f"{label} shows '{shown.name}', which is linked. Make it local.")
    return Drawing(shown, view.frame if state.kind == "FRAME" else None)


def shown_objects(drawings: DrawingTable) -> list[Object]:
    return list(dict.fromkeys(each.obj for row in drawings for each in row if each))


def has_views(drawings: DrawingTable) -> bool:
    return any(len(set(row)) > 1 for row in drawings)


def sides_seen(motion: Motion, forward: Floats, camera: Motion, up: Floats, times: Floats) -> Ints:
    """Returns indices into `SIDES`. `forward` is in the world, as the motion starts."""
    poses = motion.sample(times)
    turns = rotations.multiply(poses.orientations, rotations.inverse(motion.orientation))
    facing = seen_from_above(rotations.rotate(turns, forward), up)
    towards = seen_from_above(camera.positions_at(times) - poses.positions, up)
    return np.round(np.angle(towards / facing) / (np.pi / 2)).astype(np.int64) % 4


def write_drawings(
    ledger: Ledger,
    drawings: DrawingTable,
    frames: Floats,
    views: tuple[Ints, Ints],
    for_export: bool,
) -> None:
    """Keys what is shown, given the states and the sides that are seen on some key frames."""
    shown = [drawings[state][side] for state, side in zip(*views, strict=True)]
    every = [each for row in drawings for each in row if each is not None]
    for obj in shown_objects(drawings):
        take_over(ledger, obj)
        hidden = np.array([each is None or each.obj != obj for each in shown])
        if for_export and obj != ledger.obj:
            paths = [_shrinker(ledger, obj).path_from_id("influence")]
        else:
            # To hide the character itself in the viewport would hide its panel too.
            paths = ["hide_render"] + ["hide_viewport"] * (obj != ledger.obj)
            for path in paths:
                ledger.keep(path, obj)
        for path in paths:
            write_curves(obj, path, _changes(frames, hidden), stepped=True)
        if any(each.obj == obj and each.frame is not None for each in every):
            modifier = ledger.new_modifier(obj, *time_offset_modifier(obj))
            modifier.mode, modifier.use_keep_loop = "FIX", False
            numbers = np.array([(each and each.frame) or 0 for each in shown])
            path = modifier.path_from_id("offset")
            write_curves(obj, path, _changes(frames, numbers), stepped=True)


def _shrinker(ledger: Ledger, obj: Object) -> Any:
    """Adds a constraint that scales it to a speck, since glTF and FBX carry no visibility."""
    limit = ledger.new_constraint(obj, "LIMIT_SCALE", "Plausible")
    for axis in "xyz":
        setattr(limit, f"use_max_{axis}", True)
        setattr(limit, f"max_{axis}", _SPECK)
    return limit


def _changes(frames: Floats, values: Any) -> Curves:
    kept = np.append(True, values[1:] != values[:-1])
    return Curves(frames[kept], values[kept, None].astype(np.float64))
