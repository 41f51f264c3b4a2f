from dataclasses import replace

import numpy as np
import pytest
from plausible.core.bodies.pool import furniture
from plausible.core.bodies.pool.problem import Limits, ShotProblem
from plausible.core.bodies.pool.shots import confirm, plan_shots, ranked
from plausible.core.bodies.setup import BodySetup
from plausible.core.bodies.simulate import simulate
from plausible.core.errors import SetupError
from plausible.core.geometry import shapes
from plausible.core.goals.goal import Goal
from plausible.core.model.surface import Surface
from plausible.core.work import finish
from support.pool import R, ball, in_pocket, on_table, random_problem
from support.sets import collider


def shots_of(problem):
    return ranked(finish(confirm(problem, plan_shots(problem))))


def replayed(problem, shot):
    bodies = list(problem.setup.bodies)
    bodies[problem.cue] = replace(
        bodies[problem.cue], velocity=tuple(shot.velocity), spin=tuple(shot.spin)
    )
    return simulate(problem.setup.with_bodies(bodies), shot.take().variations)


def pot(*others, tilt=0.0, **limits):
    balls = [ball(n, place) for n, place in enumerate([(-0.4, -0.1), (0.5, 0.2), *others])]
    return ShotProblem(
        on_table(balls, tilt), 0, 1, in_pocket(0), Limits(**{"cushions": 2, **limits})
    )


def test_a_table_has_six_cushions_and_six_pockets():
    table = pot().table
    assert sorted(table.cushions.lengths.round(1)) == [0.8] * 6
    mouths = np.array([each.mouth for each in table.pockets])
    assert np.abs(mouths[:, None] - furniture.pocket_centres()).min(axis=0).max() < 0.03


def test_every_shot_sinks_the_ball_in_a_plain_forward_run_and_the_direct_one_is_first():
    problem = pot(tilt=5.0)
    shots = shots_of(problem)
    assert len(shots) > 5
    assert (shots[0].cushions, ranked(shots, 1.0)[0].cushions) == (0, 2)
    for shot in shots:
        run = replayed(problem, shot)
        assert np.linalg.norm(run.positions[0, 1] - problem.goal.place(0.0)) < 0.06
        assert np.linalg.norm(run.variations(0).values, axis=1).max() <= 1


def test_tilt_opens_up_shots_for_one_ball():
    counts = [
        sum(len(plan_shots(random_problem(seed, 1, tilt))) for seed in range(12)) for tilt in (0, 5)
    ]
    assert counts[1] >= 10 * max(counts[0], 1)
    problem = random_problem(0, 1, 5)
    for shot in shots_of(problem):
        run = replayed(problem, shot)
        offsets, times = run.closest_approach(0, problem.goal.place)
        heading = run.states_at(0, times)[1][0]
        assert np.linalg.norm(offsets) <= R
        assert heading @ problem.goal.travel / np.linalg.norm(heading) > np.cos(np.radians(1))


def test_another_ball_casts_a_shadow_and_can_be_played_through():
    blocked = pot((0.2, 0.085))
    assert min(each.cushions for each in shots_of(blocked)) > 0
    through = [
        each
        for each in shots_of(pot((0.2, 0.085), combinations=True, speed=7.0))
        if not each.cushions
    ]
    assert [each.route for each in through] == [(6 + 2, 6 + 1)]


def test_limits_prune_grazing_and_hard_shots():
    everything, gentle = plan_shots(pot()), plan_shots(pot(speed=1.3))
    assert 0 < len(gentle) < len(everything) > len(plan_shots(pot(cut=np.radians(30))))
    assert np.abs(gentle.aims).max() <= 1.3


def minigolf(tilt=5.0):
    """An L of plain boards, with the hole round the corner."""
    outline = np.array([(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (0, 1), (0, 0)])
    walls = np.array([[(x, y, z) for z in (0, 0.1)] for x, y in outline], dtype=float).reshape(
        -1, 3
    )
    rim, well = [(9, 0), (0.054, 0)], [(0.054, 0), (0.054, -0.1), (0, -0.1)]
    green, cup = (
        (v + np.array([2.5, 2.5, 0]), t) for v, t in (shapes.lathe(rim), shapes.lathe(well))
    )
    boards = (walls, shapes.lattice(len(outline), 2))
    colliders = (
        collider(green, Surface(0.3, 1.5, 0.0, 0.05), "Green", 11),
        collider(boards, Surface(0.8, 0.3), "Boards", 12),
        collider(cup, Surface(0.1, 0.5, 0.0, 0.3), "Cup", 13),
    )
    return BodySetup((ball(0, (0.4, 0.5)),), colliders, 12.0, variability=tilt)


@pytest.mark.parametrize(
    "goal", [Goal.rest((2.5, 2.5, R - 0.1), 0.05), Goal.rest((2.4, 2.0, R), 0.01)]
)
def test_a_minigolf_hole_is_played_round_the_corner(goal):
    problem = ShotProblem(minigolf(), 0, 0, goal, Limits(speed=6.0))
    shots = shots_of(problem)
    assert len(shots) >= 2
    assert min(each.cushions for each in shots) >= 1
    assert (
        np.linalg.norm(replayed(problem, shots[0]).positions[0, 0] - goal.place(0.0))
        <= goal.tolerance
    )


@pytest.mark.parametrize(
    ("mesh", "message"),
    [
        (shapes.ground(4), "'Set' has no walls"),
        (shapes.ground(4, 1, lambda x, y: 0.02 * x), "'Set' is not flat and level"),
        (
            shapes.ground(
                2, 40, lambda x, y: -0.006 * (x > 0.3) + 0.3 * (np.maximum(abs(x), abs(y)) > 0.97)
            ),
            "not flat",
        ),
    ],
)
def test_a_table_that_cannot_be_read_says_why(mesh, message):
    setup = BodySetup((ball(0, (0, 0)),), (collider(mesh),), 5.0)
    with pytest.raises(SetupError, match=message):
        plan_shots(ShotProblem(setup, 0, 0, Goal.rest((0.2, 0, R))))


def test_the_build_of_a_ball_that_only_stands_by_changes_no_plan():
    def chances(inertia_factor):
        bystander = ball(0, (-0.9, 0.4), inertia_factor=inertia_factor)
        setup = on_table([bystander, ball(1, (-0.4, -0.1)), ball(2, (0.5, 0.2))], tilt=5.0)
        return plan_shots(ShotProblem(setup, 1, 2, in_pocket(0))).chances

    assert chances(2 / 3).tolist() == chances(2 / 5).tolist()
