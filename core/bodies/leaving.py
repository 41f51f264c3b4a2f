"""Bodies that go over the edge of the set, or miss it, and fall for the rest of the shot."""

import numpy as np

from ..model.motion import Motion
from ..model.notes import ADD_A_FLOOR
from .rollouts import Rollouts
from .setup import BodySetup

_NO_SET = 4.0  # radii that a body falls before it counts as gone, where there is nothing to hit


def departures(run: Rollouts, world: int, motions: list[Motion]) -> dict[int, float]:
    """Returns, by body, the second of its last touch, or else at which it passes the set by."""
    setup, found = run.setup, {}
    if not any(setup.gravity):
        return {}
    bottom = setup.scenery.extent(setup.up)[0] if setup.colliders else None
    falling = run.velocities[world] @ setup.up < -setup.settling_speeds
    falling[np.ravel(setup.jointed_pairs).astype(np.int64)] = False
    for index in np.flatnonzero(falling).tolist():
        body, motion = setup.bodies[index], motions[index]
        heights = motion.positions @ setup.up
        level = heights[0] - _NO_SET * body.radius if bottom is None else bottom
        if body.handover or body.segment or heights[-1] > level - 2 * body.radius:
            continue
        own = run.pieces.where(run.pieces.ids == world * len(motions) + index)
        touches = np.append(
            motion.events.times, (own.times + own.durations)[own.support_triangles >= 0]
        )
        if len(touches):
            found[index] = float(touches.max())
        else:
            times = motion.outline(2000)
            found[index] = float(times[(motion.positions_at(times) @ setup.up < level).argmax()])
    return found


def leaving_notes(setup: BodySetup, left: dict[int, float]) -> list[str]:
    if not setup.colliders:  # which has a note of its own
        return []
    firsts: dict[str, list[float]] = {}
    for index, time in left.items():
        firsts.setdefault(setup.bodies[index].name, []).append(time)
    notes = []
    for name, times in firsts.items():
        who = f"'{name}' falls" if len(times) == 1 else f"{len(times)} copies of '{name}' fall"
        frame = setup.clock.frame(min(times))
        notes.append(f"{who} off the set on frame {frame:.0f}. {ADD_A_FLOOR}.")
    return notes
