"""On steps and at edges: the least move or tilt that puts ground under all of a hopper's feet."""

import numpy as np

from ..geometry.convex import spread_directions
from ..geometry.scenery import Scenery
from ..maths.vectors import Bools, Floats, cross, dot, floats, norm, reject, unit
from .setup import HopSetup

STEEPEST = np.cos(np.radians(42))  # of a slope that it can stand on
_SHIFTS = np.vstack([
    np.zeros(2),
    np.outer(np.outer((0.2, 0.4, 0.6, 0.8, 1.0), (1, -1)), (0, 1)),
    np.outer(np.outer((0.35, 0.7, 1.0), (1, -1)), (1, 0)),
    0.7 * floats([(1, 1), (1, -1), (-1, 1), (-1, -1)]),
])  # fmt: skip
_TOUCH = 0.6  # of what the audit allows
_FIRM = 0.1  # of its soles' narrower side: how far inside what bears it its weight should be
_SLIGHT = 0.125  # radians: a level stance that costs less than this tilt is taken at once
_AROUND = spread_directions(24)
_REFITS = 2  # its feet move as it tilts
# Costs, where moving by its footprint is 1.
_TILT, _HANGING = 8.0, 10.0  # for a radian, and for a foot
_DROP = 2.0  # for another step, as far down as it looks
_TOPPLING, _IN_THE_SET = 100.0, 200.0


def reach_of(setup: HopSetup) -> float:
    """Returns the metres above and below its soles within which a step may bear a foot."""
    return min(setup.figure.footprint, 0.6 * setup.figure.height)


def sound_stance(
    setup: HopSetup, scenery: Scenery, spot: Floats, frame: Floats, time: float, leeway: float
) -> tuple[Floats, Floats]:
    """Returns a spot and its frame as they are if it stands well there, or else the best nearby.

    Seen from above, its centre moves by no more than the `leeway`.
    """
    up, soles, standing = setup.up, setup.soles, setup.figure.standing

    def gaps_at(spots: Floats, frames: Floats) -> Floats:
        return soles.gaps(scenery, spots, frames, np.full(len(spots), time), up, reach_of(setup))[0]

    own = _faults(setup, gaps_at(spot[None], frame[None]), frame[None], frame)[0]
    if not own:
        return spot, frame
    ahead = unit(reject(frame[:, 1], up))
    shifts = leeway * _SHIFTS[: None if leeway else 1] @ floats([cross(ahead, up), ahead])
    centres = spot + standing * frame[:, 2] + shifts
    best = own, spot, frame

    def consider(normals: Floats) -> tuple[Floats, Floats]:
        nonlocal best
        frames = frames_on(normals + 0 * centres, ahead + 0 * centres, up)
        spots = centres - standing * frames[..., 2]
        gaps = gaps_at(spots, frames)
        drops = np.nan_to_num(gaps.min(axis=1), posinf=0.0)
        costs = _faults(setup, gaps - drops[:, None], frames, frame)
        costs += norm(shifts) / setup.figure.footprint + _TILT * norm(frames[..., 2] - up)
        costs += _DROP * np.abs(drops) / reach_of(setup)
        spots = spots - drops[:, None] * up
        if len(rows := np.flatnonzero(costs < best[0])):
            costs[rows] += _IN_THE_SET * _are_cramped(
                setup, scenery, spots[rows], frames[rows], time
            )
        if costs[row := int(costs.argmin())] < best[0]:
            best = costs[row], spots[row], frames[row]
        return frames, gaps

    frames, gaps = consider(up)
    if best[0] < _TILT * _SLIGHT:
        return best[1:]
    if len(soles.feet) > 1:
        for _ in range(_REFITS):
            frames, gaps = consider(_normals_through_feet(setup, frames, gaps))
    if norm(frame[:, 2] - up) > 1e-3:
        consider(frame[:, 2])
    return best[1:]


def frames_on(normals: Floats, headings: Floats, up: Floats) -> Floats:
    """Returns frames on slopes with these normals, which from above look along the headings."""
    ahead = unit(headings - up * (dot(headings, normals) / dot(normals, up))[:, None])
    return np.stack([cross(ahead, normals), ahead, normals], axis=-1)


def _faults(setup: HopSetup, gaps: Floats, frames: Floats, slope: Floats) -> Floats:
    """Returns the cost of what is wrong with some stances. `slope` is the ground's own frame."""
    soles = setup.soles
    touches = gaps < _TOUCH * soles.tolerance
    margin = _FIRM * np.ptp(soles.points, axis=0).min()
    is_firm = (soles.overhangs(touches, soles.middle) <= -margin) | touches.all(axis=1)
    # It leans with a slope, but what tilts itself across steps must not fall over backwards.
    ups = setup.up @ frames
    plumbs = soles.middle - setup.figure.standing * ups[:, :2] / ups[:, 2:]
    is_tilted = norm(frames[..., 2] - slope[:, 2]) > 1e-3
    is_firm &= ~is_tilted | touches.all(axis=1) | (soles.overhangs(touches, plumbs) <= 0)
    is_sunk = gaps.min(axis=1) < -_TOUCH * soles.tolerance
    return floats(_TOPPLING * (~is_firm | is_sunk) + _HANGING * soles.hanging(touches).sum(axis=1))


def _are_cramped(
    setup: HopSetup, scenery: Scenery, spots: Floats, frames: Floats, time: float
) -> Bools:
    """Whether its nose, its tail or its side would be in the set, on each spot."""
    outline = setup.figure.outline
    arms = outline[np.unique((_AROUND @ outline.T).argmax(axis=1))] @ frames.swapaxes(1, 2)
    centres = (spots + setup.figure.standing * frames[..., 2]).repeat(arms.shape[1], axis=0)
    arms = arms.reshape(-1, 3)
    lengths = np.maximum(norm(arms) - setup.soles.tolerance, 0.0)
    return (
        scenery.cast(centres, unit(arms), lengths, time).found.reshape(len(spots), -1).sum(axis=1)
        > 0
    )


def _normals_through_feet(setup: HopSetup, frames: Floats, gaps: Floats) -> Floats:
    """Returns the normals of the planes that best fit the highest ground under each foot."""
    soles, up = setup.soles, setup.up
    nearest = np.where(soles.feet, gaps[:, None], np.inf).argmin(axis=-1)
    drops = np.take_along_axis(gaps, nearest, axis=1)
    found = np.isfinite(drops)[..., None]
    places = soles.points[nearest] @ frames[..., :2].swapaxes(1, 2)
    places = np.where(found, places - np.nan_to_num(drops, posinf=0.0)[..., None] * up, 0.0)
    middles = places.sum(axis=1, keepdims=True) / np.maximum(found.sum(axis=1, keepdims=True), 1)
    arms = (places - middles) * found
    level = reject(arms, up)
    # The small term leaves it level about a line of feet.
    squares = level.swapaxes(1, 2) @ level + (0.02 * setup.figure.size) ** 2 * np.eye(3)
    slopes = np.linalg.solve(squares, level.swapaxes(1, 2) @ (arms @ up)[..., None])[..., 0]
    normals = unit(up - slopes)
    return np.where((normals @ up > STEEPEST)[:, None], normals, up)
