"""What does not touch a body does not change it, and what does is never missed."""

from dataclasses import replace

import numpy as np
import pytest
from plausible.core.bodies.air import Air
from plausible.core.bodies.goals.objective import Objective
from plausible.core.bodies.simulate import simulate, simulation
from plausible.core.bodies.solve import plain_take
from plausible.core.bodies.takes import build_take
from plausible.core.geometry import shapes
from plausible.core.model.motion import Motion
from plausible.core.model.surface import Surface
from plausible.core.model.variations import Variations, Worlds
from plausible.core.work import finish
from support import props
from support.dice import DICE, PLASTIC, TABLE, on_table, prop, thrown
from support.sets import collider, staircase


def with_others(setup, others):
    others = [replace(e, identity=200 + n, stream=200 + n) for n, e in enumerate(others)]
    return replace(setup, bodies=(*setup.bodies, *others))


def test_a_ball_moves_the_same_with_24_others_far_away_and_in_any_batch():
    alone = staircase()
    far = [props.ball(n, 0.02, (3 + 0.1 * (n % 6), 3 + 0.1 * (n // 6), 0.1)) for n in range(24)]
    together = simulate(with_others(alone, far), Worlds.random(3))
    assert together.positions[:, 0] == pytest.approx(
        simulate(alone, Worlds.random(3)).positions[:, 0], abs=1e-9
    )
    assert simulate(together.setup, together.variations(2)).positions[0] == pytest.approx(
        together.positions[2], abs=1e-9
    )


def test_dice_that_knock_together_are_not_changed_by_a_pile_far_away():
    pair = on_table(thrown(), thrown(number=1, y=0.02), end=0.6)
    pile = [
        replace(e, position=(1 + e.position[0], *e.position[1:])) for e in props.coins(2).bodies
    ]
    worlds = Worlds.random(4)
    alone, together = simulate(pair, worlds), simulate(with_others(pair, pile), worlds)
    assert len(np.concatenate(alone.recorder.meetings))
    assert together.positions[:, :2] == pytest.approx(alone.positions, abs=1e-7)


def test_a_ball_keeps_its_own_path_until_it_topples_a_tower_that_stood_still():
    ball = replace(
        props.ball(20, 0.04, (-1.5, 0, 0.3), (3, 0, 1), 2.0, PLASTIC), air=Air(0.05, gust=1.0)
    )
    tower = props.tower(3)
    run = simulate(replace(tower, bodies=(*tower.bodies, ball), end=1.0))
    hit = run.impacts.times[run.impacts.ids < 3].min()
    before, alone = np.linspace(0, hit - 0.02, 50), simulate(on_table(ball, end=1.0))
    assert run.motion(0, 3).positions_at(before) == pytest.approx(
        alone.motion(0).positions_at(before)
    )
    assert np.ptp(props.corners_at(run, 2, before), axis=0).max() == 0
    assert np.linalg.norm(run.positions[0, 2] - tower.bodies[2].position) > 0.1
    assert props.deepest_overlap(run.only(tower, np.arange(3)), np.linspace(0, 1, 300)) < 0.001
    assert len(np.unique(run.variations(0).addresses)) == len(run.variations(0))


def test_a_box_falls_when_the_one_under_it_is_handed_back():
    tower = props.tower(2)
    taken = replace(
        tower.bodies[0], handover=Motion.through([0.5, 1], np.array([[0, 0, 0.05]] * 2))
    )
    run = simulate(replace(tower, bodies=(taken, tower.bodies[1])))
    assert run.motion(0, 1).positions_at([0.5, 2])[:, 2] == pytest.approx([0.15, 0.05], abs=5e-4)


def test_a_die_that_is_released_later_lands_on_one_that_sleeps():
    late = prop(DICE[6], (0.001, 0, 0.03), number=1, release=0.5)
    run = simulate(on_table(prop(DICE[6], (0, 0, 0.008)), late, variability=0.0))
    assert run.positions[0, :, 2] == pytest.approx([0.008, 0.024], abs=2e-4)


def test_balls_settle_in_a_heap():
    box = collider(shapes.box((0.07, 0.07, 3), (-0.07, -0.07, 0)), Surface(0.6, 1.0), identity=999)
    places = np.indices((2, 2, 2)).reshape(3, -1).T * 0.07 + np.array([-0.035, -0.035, 0.05])
    balls = [props.ball(n, 0.03, place) for n, place in enumerate(places)]
    run = simulate(on_table(*balls, colliders=(box,)))
    ends = run.positions[0]
    assert np.isfinite(run.rest_times).all()
    assert (np.linalg.norm(ends[:, None] - ends, axis=-1) + np.eye(8)).min() > 0.0597
    assert ends[:, 2].min() > 0.0297
    assert np.abs(ends[:, :2]).max() < 0.0403


@pytest.mark.parametrize(
    "body", [props.ball(0, 0.008, (0, 0, 0.008)), prop(DICE[6], (0, 0, 0.008))]
)
def test_a_body_that_is_crushed_is_named_and_the_run_ends(body):
    times = np.linspace(0, 0.5, 13)
    press = collider(
        shapes.box((-1, -1, 0.02), (1, 1, 0.1)), Surface(0.3), "Press", 98,
        motion=Motion.through(times, np.outer(times, (0, 0, -0.03))),
    )  # fmt: skip
    take = plain_take(on_table(body, colliders=(TABLE, press), end=0.5), Variations())
    assert len(take.misses) == 1
    assert "early" not in take.misses[0].problem
    assert len(take.motions[0].times) < 1000


@pytest.mark.parametrize("setup", [staircase(), on_table(thrown())])
def test_a_run_that_is_cut_short_is_a_miss(setup):
    run = finish(simulation(setup, Variations().world(), most_steps=4))
    (miss,) = finish(build_take(run, 0, Objective(setup))).misses
    assert "too many impacts to follow" in miss.problem
