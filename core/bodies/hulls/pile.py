"""What keeps a heap of bodies from sinking into itself."""

import numpy as np

from ...maths.vectors import Bools, Floats, dot
from ..setup import BodySetup
from .contact_solver import ContactConstraints
from .narrow_phase import SET
from .state import CALM_STEPS, SUNK, PaddedShapes, RigidStates

_LIFTS = 6  # rounds of parting in each step


def freeze(
    setup: BodySetup,
    shapes: PaddedShapes,
    rigids: RigidStates,
    velocities: Floats,
    touches: ContactConstraints,
) -> tuple[Bools, ContactConstraints]:
    """A pile settles from the bottom up: what sleeps on nothing that moves acts as the set does."""
    frozen = np.append(rigids.calm == CALM_STEPS, True)
    bodies, ends = rigids.bodies[touches.rows], np.stack([touches.rows, touches.others])
    close = touches.gaps < shapes.skins[bodies]
    rising = dot(touches.normals, setup.up) * np.array([[1], [-1]]) > 0.3
    parting = dot(touches.relative(velocities, mutual=True), touches.normals)
    hard = parting < -4 * setup.settling_speeds[bodies]
    carried = touches.carries.any(axis=1)
    frozen[ends[close & (hard | carried | (rising & ~frozen[ends[::-1]]))]] = False
    frozen[-1] = True
    return frozen[:-1], touches[np.flatnonzero(~frozen[ends].all(axis=0))]


def parting_shifts(
    shapes: PaddedShapes, rigids: RigidStates, touches: ContactConstraints, frozen: Bools
) -> Floats:
    """Shifts that part whatever has sunk beyond its skin, as the bottom of a pile does."""
    depths = -touches.gaps - SUNK * shapes.skins[rigids.bodies[touches.rows]]
    lifts, rows = np.zeros((len(rigids) + 1, 3)), (depths > 0).nonzero()[0]
    if len(rows):
        first = touches.rows[rows]
        second = touches.others[rows]
        normals = touches.normals[rows]
        depths = depths[rows] + shapes.skins[rigids.bodies[first]] / 2
        ends = np.concatenate([first, second]) % len(lifts)
        crowding = np.bincount(ends, minlength=len(lifts))[:, None] ** 0.7 + 1e-9
        for _ in range(_LIFTS):
            left = np.maximum(depths - dot(lifts[first] - lifts[second], normals), 0.0)
            pushes = (left * np.where(second == SET, 1.0, 0.5))[:, None] * normals
            pushes = np.concatenate([pushes, -pushes])
            totals = np.column_stack([np.bincount(ends, each, len(lifts)) for each in pushes.T])
            lifts += totals / crowding
            lifts[np.append(frozen, True)] = 0.0
    return lifts[:-1]
