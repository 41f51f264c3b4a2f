"""Goals on how a hull lies at rest: which way is up, and which way it points."""

import numpy as np

from ...errors import require
from ...goals.goal import Goal
from ...goals.kinds import GoalKind
from ...goals.measures import Measure
from ...maths import rotations
from ...maths.vectors import Floats, dot, reject, unit
from ...model.miss import Shortfall
from ..rollouts import Rollouts
from ..setup import BodySetup
from .paths import RolloutMeasure
from .resting import deadline_of

TURNING = (GoalKind.FACE_UP, GoalKind.HEADING, GoalKind.POSE)  # goals on how it is turned
COCKED = np.radians(3)  # any further from level, and a die does not count
_OTHER_FACE = 0.5  # radians from level
_WRONG_FACE = 4.0  # radii that it weighs: about as far as slopes can shift a tumble
_WEIGHT = 0.012  # metres that a radian weighs


def face_up(setup: BodySetup, index: int, goal: Goal) -> RolloutMeasure:
    body = setup.bodies[index]
    measure = facing(setup, index, goal)
    require(
        (body.shape.resting_normals @ -goal.direction).max() > np.cos(COCKED),
        f"'{body.name}' cannot rest with that direction up: no face opposite it is steady. "
        f"Pick another face for {goal.label}, or move its centre of mass.",
    )
    return measure


def facing(setup: BodySetup, index: int, goal: Goal) -> RolloutMeasure:
    body = setup.bodies[index]
    require(
        not body.shape.is_sphere,
        f"'{body.name}' is a sphere, which has no faces for {goal.label}. Set its Shape to Hull.",
    )
    deadline = deadline_of(setup, index, goal)
    allowed = COCKED if goal.kind == GoalKind.FACE_UP else goal.angle

    def measure(run: Rollouts) -> Measure:
        assert run.frames is not None
        angles = _angles(run, index, goal, run.frames[:, index] @ starting_turns(run, index))
        lateness = np.clip(run.rest_times[:, index] - deadline, 0.0, 1.0)

        def shortfall(world: int) -> Shortfall:
            if lateness[world] > 0:
                return Shortfall("is still moving")
            if goal.kind == GoalKind.HEADING:
                return Shortfall("points {angle} off", angle=angles[world])
            wording = "lies cocked" if angles[world] < _OTHER_FACE else "shows another face"
            return Shortfall(wording, angle=angles[world])

        errors = _WEIGHT * angles
        if goal.kind == GoalKind.FACE_UP:
            # A wrong face is as wrong as any other, and a slight lean is no nearer than level.
            errors = _WRONG_FACE * body.radius * np.minimum(angles, 1.0) * (angles > allowed)
        misses = _WEIGHT * np.maximum(angles - allowed, 0.0) + lateness
        return Measure(np.column_stack([errors, 0.1 * lateness]), misses, shortfall)

    return measure


def starting_turns(run: Rollouts, index: int) -> Floats:
    """Returns the (worlds, 3, 3) symmetry that best suits the goals of a body with a free pose."""
    body = run.setup.bodies[index]
    goals = [each for each in body.goals if each.kind in TURNING]
    if body.free_pose and goals and body.shape.is_sphere:  # any turn at all is a symmetry
        assert goals[-1].target is not None
        time = deadline_of(run.setup, index, goals[-1])
        ghost = rotations.to_matrix(goals[-1].target.sample(time).orientations)
        return rolled_frames(run, index, time).swapaxes(1, 2) @ ghost
    if not (body.free_pose and goals and run.frames is not None):
        return np.tile(np.eye(3), (len(run), 1, 1))
    frames = run.frames[:, index] @ body.shape.symmetries[:, None]
    errors = [
        _angles(run, index, each, frames) * (4 if each.kind == GoalKind.FACE_UP else 1)
        for each in goals
    ]
    return body.shape.symmetries[np.sum(errors, axis=0).round(6).argmin(axis=0)]


def rolled_frames(run: Rollouts, index: int, time: float) -> Floats:
    """Returns a ball's (worlds, 3, 3) axes at a time. The exact engine follows only its spin."""
    turned = [run.motion(each, index).sample(time).orientations for each in range(len(run))]
    return rotations.to_matrix(np.array(turned))


def _angles(run: Rollouts, index: int, goal: Goal, frames: Floats) -> Floats:
    """Returns the radians by which each of (..., worlds, 3, 3) rotations misses the goal."""
    if goal.kind == GoalKind.POSE:
        assert goal.target is not None
        time = run.setup.end if goal.time is None else goal.time
        ghost = rotations.to_matrix(goal.target.sample(time).orientations)
        return np.arccos(np.clip(((frames * ghost).sum(axis=(-2, -1)) - 1) / 2, -1.0, 1.0))
    own, wanted, up = frames @ goal.direction, run.setup.up, run.setup.up
    if goal.kind == GoalKind.HEADING:
        # Measured from the mark's bearing, so that an axis that stands upright is far off.
        wanted = unit(reject(goal.place(run.setup.end) - run.positions[:, index], up))
    return np.arccos(np.clip(dot(own, wanted), -1.0, 1.0))
