"""What planting could not make right, which is never baked in silence."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...geometry.scenery import Scenery
from ...maths.vectors import Bools, Floats, dot, floats, norm, unit
from ...model.miss import FAULT, Miss, Shortfall
from ..setup import FlockSetup
from .legs import PlantedFoot
from .posing import PosedRig

_DEEPEST = 0.02  # metres, as for any skin
_FURTHEST_DRAG = 0.01  # metres, for a leg of up to a metre, and as much for each metre of a longer
_FURTHEST_STRAY = 0.65  # of its leg, beyond which it does the splits
_INSIDE = "has a foot {distance} inside '{name}' on frame {amount:g}"
_SHIN = "has a shin {distance} inside '{name}' on frame {amount:g}"
_ALONG_SHIN = np.array([0.0, 0.35, 0.7])  # from the knee
_CLEAR_SHIN = "Keep it further off, give it lower steps, or press New Take"
_DRAGGED = "has a planted foot dragged {distance} on frame {amount:g}"
_HELD = "has a planted foot held {distance} from where its clip has it on frame {amount:g}"
_GIVE_ROOM = "Keep it further off with Stays In or Avoid, press New Take, or turn Plant Feet off"
_MATCH_SPEED = (
    "Give its state the speed of its clip, keep it off such steep ground, or turn Plant Feet off"
)


def foot_faults(
    setup: FlockSetup, member: int, feet: Sequence[PlantedFoot], ticks: Floats, frame: Floats,
    length: float,
) -> Iterator[Miss]:  # fmt: skip
    """Yields the worst of each kind. The feet are at `ticks`, and turned upright by `frame`."""
    shown = ticks * setup.tick <= (np.inf if setup.end is None else setup.end + 1e-6)
    dragged = np.max([each.dragged for each in feet], axis=0) * shown
    strays = np.max([each.strays for each in feet], axis=0) * shown
    for wording, values, allowed in (
        (_DRAGGED, dragged, _FURTHEST_DRAG * max(length, 1.0)),
        (_HELD, strays, _FURTHEST_STRAY * length),
    ):
        if values.max() > allowed:
            when = setup.frame_of(round(ticks[values.argmax()]))
            yield Miss(member, FAULT, Shortfall(wording, values.max(), amount=when), _MATCH_SPEED)
            break
    if not setup.colliders:
        return
    points = np.concatenate([_extremes(each)[shown] for each in feet], axis=1) @ frame
    hips = np.stack([each.hips[shown] for each in feet], axis=1) @ frame
    if found := _deepest(setup, hips, points, ticks[shown], length, _INSIDE):
        yield Miss(member, FAULT, found, _GIVE_ROOM)


def shin_note(
    setup: FlockSetup, member: int, rig: PosedRig, ticks: Floats, frame: Floats, length: float
) -> list[str]:
    """Returns a sentence if the bone of a shin goes into the set, which planting does not prevent."""
    if not setup.colliders:
        return []
    shown = ticks * setup.tick <= (np.inf if setup.end is None else setup.end + 1e-6)
    joints = [
        [rig.heads[e][shown] for e in (leg.thigh, leg.shin, leg.foot)] for leg in rig.tables.legs
    ]
    hips, knees, ankles = floats(joints).transpose(1, 2, 0, 3) @ frame
    points = knees[:, :, None] + _ALONG_SHIN[:, None] * (ankles - knees)[:, :, None]
    found = _deepest(setup, hips, points.reshape(len(hips), -1, 3), ticks[shown], length, _SHIN)
    return [f"'{setup.characters[member].name}' {found}. {_CLEAR_SHIN}."] if found else []


def _deepest(
    setup: FlockSetup, hips: Floats, points: Floats, ticks: Floats, length: float, wording: str
) -> Shortfall | None:
    """`hips` are (ticks, legs, 3), and (ticks, points, 3) are as many for each leg in turn."""
    hips = np.repeat(hips, points.shape[1] // hips.shape[1], axis=1)
    moments = np.repeat(ticks, points.shape[1])
    points, hips = points.reshape(-1, 3), hips.reshape(-1, 3)
    inside = np.flatnonzero(_is_across(setup.scenery, hips, points, moments * setup.tick))
    nearest = setup.scenery.nearest(points[inside], length, moments[inside] * setup.tick)
    depths = np.where(nearest.found, nearest.times, 0.0)
    if depths.max(initial=0.0) <= _DEEPEST:
        return None
    worst = depths.argmax()
    name = setup.colliders[setup.scenery.collider_of[nearest.triangles[worst]]].name
    when = setup.frame_of(round(moments[inside[worst]]))
    return Shortfall(wording, depths[worst], amount=when, name=name)


def _extremes(foot: PlantedFoot) -> Floats:
    """Returns (samples, 2, 3): the deepest point of the sole, and the one furthest out."""
    outwards = (foot.soles - foot.hips[:, None])[..., :2]
    chosen = np.column_stack([foot.depths.argmax(axis=1), dot(outwards, outwards).argmax(axis=1)])
    return np.take_along_axis(foot.soles, chosen[..., None], axis=1)


def _is_across(scenery: Scenery, hips: Floats, points: Floats, times: Floats) -> Bools:
    """Returns whether one surface, and no second, lies between each hip and a point of its foot."""
    lengths, directions = norm(points - hips) - _DEEPEST, unit(points - hips)
    hits = scenery.cast(hips, directions, lengths.clip(0), times)
    rows = np.flatnonzero(hits.found)
    back = scenery.cast(points[rows], -directions[rows], lengths[rows] + _DEEPEST, times[rows])
    across = np.zeros(len(points), dtype=bool)
    across[rows] = np.abs(back.times + hits.times[rows] - lengths[rows] - _DEEPEST) < 1e-3
    return across
