from dataclasses import replace

import numpy as np
import pytest
from plausible.core.bodies.drag import BodyDrag
from plausible.core.bodies.simulate import simulate
from plausible.core.bodies.solve import solve_bodies
from plausible.core.geometry import shapes
from plausible.core.goals.goal import Goal
from plausible.core.work import finish
from support.sets import CUP_PLACE, ball_on, staircase, with_body


def end_of(take):
    return take.motions[0].positions[-1]


@pytest.mark.parametrize("seed", range(5))
def test_it_reaches_where_another_take_ended(seed):
    mark = simulate(staircase(seed + 100)).positions[0, 0]
    setup = staircase(seed, [Goal.rest(mark, 0.001)])
    take = finish(solve_bodies(setup))
    assert not take.misses
    assert np.linalg.norm(end_of(take) - mark) <= 0.001
    assert np.linalg.norm(take.variations.values, axis=1).max() <= 1 + 1e-12
    assert simulate(setup, take.variations).positions[0, 0] == pytest.approx(
        end_of(take), abs=1e-12
    )


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_its_way_into_a_cup(seed):
    take = finish(solve_bodies(staircase(seed, [Goal.rest(CUP_PLACE, 0.025)])))
    assert not take.misses
    assert end_of(take)[2] == pytest.approx(0.024, abs=1e-4)


def test_a_small_move_is_a_small_change():
    first = finish(solve_bodies(staircase(1)))
    goal = Goal.rest(end_of(first) + np.array([0.02, 0.01, 0]), 0.001)
    second = finish(solve_bodies(staircase(1, [goal]), first.variations))
    assert not second.misses
    assert np.abs(second.variations.values[:8] - first.variations.values[:8]).max() < 0.05


def test_a_drag_keeps_up_and_stops_at_the_boundary():
    setup = ball_on(
        shapes.ground(40), (0, 0, 1), restitution=0.6, rolling_friction=0.2, max_tilt=0.05
    )
    take = finish(solve_bodies(setup))
    start = end_of(take)
    drag = BodyDrag(with_body(setup, goals=(Goal.rest(start),)), take)
    for step in range(1, 11):
        place = start * (1 - step / 10) + np.array([0, 0, 0.002 * step])
        take = drag.move(with_body(setup, goals=(Goal.rest(place),)))
    assert np.linalg.norm(end_of(take) - place) < 0.002

    take = drag.move(with_body(setup, goals=(Goal.rest((5, 0, 0)),)))
    for _ in range(15):
        take = drag.improve() or take
    assert 0.2 < end_of(take)[0] < 1.5
    assert take.details["0.budgets"][:3] == pytest.approx(1, abs=0.1)
    assert "from the mark" in take.misses[0].problem


def test_a_miss_names_the_knob():
    setup = replace(staircase(0, [Goal.rest((2, 1, 0))]), variability=0.0)
    assert "Raise Variability" in finish(solve_bodies(setup)).misses[0].advice


def test_a_ball_that_leaves_the_set_never_comes_to_rest():
    setup = ball_on(shapes.ground(1), (2, 0, 1), body={"goals": (Goal.rest((0, 0, 0)),)})
    assert finish(solve_bodies(setup)).misses[0].problem == "never comes to rest"


def test_the_same_setup_gives_the_same_take():
    setup = staircase(2, [Goal.rest((1.5, 0.4, 0))])
    assert finish(solve_bodies(setup)).to_bytes() == finish(solve_bodies(setup)).to_bytes()
