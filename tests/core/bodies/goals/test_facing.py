from dataclasses import replace

import numpy as np
import pytest
from plausible.core.bodies.goals.objective import Objective
from plausible.core.bodies.shapes.hull import Hull
from plausible.core.bodies.simulate import simulate
from plausible.core.bodies.solve import solve_bodies
from plausible.core.errors import SetupError
from plausible.core.geometry import shapes
from plausible.core.goals.goal import Goal
from plausible.core.goals.kinds import GoalKind
from plausible.core.maths import rotations
from plausible.core.model.motion import Motion
from plausible.core.model.variations import Worlds
from plausible.core.work import finish
from support.dice import DICE, TABLE, on_table, prop, thrown
from support.sets import collider

X_UP = Goal(GoalKind.FACE_UP, axis=(1, 0, 0))


def last_axes(take, member=0):
    return rotations.to_matrix(take.motions[member].orientations[-1])


def test_face_place_and_heading_hold_together_and_the_starting_pose_is_kept():
    heading = Goal(GoalKind.HEADING, Motion.still((0, 50, 0)), axis=(0, 1, 0), angle=0.3)
    die = thrown(goals=(X_UP, Goal.rest((0.2, 0.03, 0.008), 0.02, time=1.0), heading))
    take = finish(solve_bodies(on_table(die)))
    assert not take.misses
    assert last_axes(take)[2, 0] > 0.998
    assert last_axes(take)[1, 1] > np.cos(0.31)
    assert np.linalg.norm(take.motions[0].positions_at(1.0) - (0.2, 0.03, 0.008)) < 0.0201
    assert take.motions[0].orientation == pytest.approx(die.orientation)


@pytest.mark.parametrize("face", [0, 7, 13])
def test_a_free_pose_gives_any_face_on_the_same_path(face):
    axis = DICE[20].resting_normals[face]
    setup = on_table(
        thrown(DICE[20], free_pose=True, goals=(Goal(GoalKind.FACE_UP, axis=tuple(axis)),)),
        variability=0.0,
    )
    take = finish(solve_bodies(setup))
    assert (last_axes(take) @ axis)[2] > 0.998
    assert take.motions[0].positions[-1] == pytest.approx(simulate(setup).positions[0, 0])


@pytest.mark.parametrize("sides", [6, 12, 20])
def test_a_cocked_or_moving_die_beside_a_wall_never_counts(sides):
    kerb = collider(
        shapes.join(
            [shapes.box((0.14, -1, 0), (1, 1, 0.3)), shapes.box((0.125, -1, 0), (0.14, 1, 0.003))]
        )
    )
    goal = Goal(GoalKind.FACE_UP, axis=tuple(DICE[sides].resting_normals[0]))
    setup = on_table(
        thrown(DICE[sides], free_pose=True, goals=(goal,)), colliders=(TABLE, kerb), end=0.75
    )
    run = simulate(setup, Worlds.random(150))
    level = (run.frames[:, 0, 2] @ DICE[sides].resting_normals.T).max(axis=1) > np.cos(
        np.radians(3)
    )
    resting = np.isfinite(run.rest_times[:, 0])
    assert (resting & ~level).any() or sides > 6
    assert (~resting).any()
    assert (Objective(setup).score(run).met == (level & resting)).all()


@pytest.mark.slow
def test_of_several_dice_those_that_miss_are_named():
    marks = [(0.2, 0.0, 0.008), (0.2, 0.3, 0.008), (-2.5, 0.6, 0.008)]
    dice = [
        thrown(number=n, y=0.3 * n, goals=(X_UP, Goal.rest(mark, 0.01)))
        for n, mark in enumerate(marks)
    ]
    take = finish(solve_bodies(on_table(*dice)))
    assert {miss.member for miss in take.misses} == {2}
    assert min(last_axes(take, each)[2, 0] for each in (0, 1)) > 0.998


def test_a_face_that_it_cannot_rest_on_is_named():
    cone = finish(Hull.of("Cone", *shapes.lathe([(0, 0), (0.02, 0), (0, 0.05)], 8)))[0]
    upside_down = replace(X_UP, axis=(0, 0, -1), label="Face Up")
    with pytest.raises(SetupError, match="'Prop 0' cannot rest with that direction up"):
        finish(solve_bodies(on_table(prop(cone, (0, 0, 0.1), goals=(upside_down,)))))


def test_a_goal_among_very_many_dice_is_reported_as_a_miss():
    others = tuple(range(2, 65))
    waiting = prop(DICE[6], (0, -0.1, 0.008), goals=(Goal.rest((2, 2, 0)),), passes=others)
    dice = [thrown(number=n - 1, y=0.05 * n, passes=others) for n in others]
    (miss,) = finish(solve_bodies(on_table(waiting, *dice, end=0.02))).misses
    assert miss.member == 0
