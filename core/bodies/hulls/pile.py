"""What keeps a heap of bodies from sinking into itself."""

import numpy as np

from ...vectors import Bools, Floats, dot
from ..setup import BodySetup
from .contacts import SET
from .state import CALM_STEPS, SUNK, Rigids, Shapes
from .touching import Touches

_LIFTS = 6  # rounds of parting in each step


def freeze(
    setup: BodySetup, shapes: Shapes, rigids: Rigids, velocities: Floats, touches: Touches
) -> tuple[Bools, Touches]:
    """A pile settles from the bottom up: what sleeps on nothing that moves acts as the set does."""
    frozen = np.append(rigids.calm == CALM_STEPS, True)
    bodies, ends = rigids.bodies[touches.rows], np.stack([touches.rows, touches.others])
    close = touches.gaps < shapes.skins[bodies]
    rising = dot(touches.normals, setup.up) * np.array([[1], [-1]]) > 0.3
    hard = (
        dot(touches.relative(velocities, True), touches.normals)
        < -4 * setup.settling_speeds[bodies]
    )
    carried = touches.carries.any(axis=1)
    frozen[ends[close & (hard | carried | (rising & ~frozen[ends[::-1]]))]] = False
    frozen[-1] = True
    return frozen[:-1], touches[np.flatnonzero(~frozen[ends].all(axis=0))]


def parting_shifts(shapes: Shapes, rigids: Rigids, touches: Touches, frozen: Bools) -> Floats:
    """Shifts that part whatever has sunk beyond its skin, as the bottom of a pile does."""
    depths = -touches.gaps - SUNK * shapes.skins[rigids.bodies[touches.rows]]
    lifts, rows = np.zeros((len(rigids) + 1, 3)), (depths > 0).nonzero()[0]
    if len(rows):
        first, second, normals = touches.rows[rows], touches.others[rows], touches.normals[rows]
        depths = depths[rows] + shapes.skins[rigids.bodies[first]] / 2
        ends = np.concatenate([first, second]) % len(lifts)
        crowding = np.bincount(ends, minlength=len(lifts))[:, None] ** 0.7 + 1e-9
        for _ in range(_LIFTS):
            left = np.maximum(depths - dot(lifts[first] - lifts[second], normals), 0.0)
            pushes = (left * np.where(second == SET, 1.0, 0.5))[:, None] * normals
            pushes = np.concatenate([pushes, -pushes])
            lifts += (
                np.column_stack([np.bincount(ends, each, len(lifts)) for each in pushes.T])
                / crowding
            )
            lifts[np.append(frozen, True)] = 0.0
    return lifts[:-1]
