from dataclasses import replace

import numpy as np
import pytest
from plausible.core.bodies.simulate import simulate
from plausible.core.bodies.solve import solve_bodies
from plausible.core.goals.goal import Goal
from plausible.core.goals.kinds import GoalKind
from plausible.core.model.motion import SEEN_BOUNCE, Motion
from plausible.core.work import finish
from support.sets import staircase, with_body

pytestmark = pytest.mark.slow

STAIRS, FLOOR, CUP = 1, 2, 3


def marked(kind, place, tolerance=0.005, time=None, label="its goal"):
    return Goal(GoalKind(kind), Motion.still(place), tolerance, time, label=label)


def solved(*goals, **body):
    return finish(solve_bodies(with_body(staircase(goals=goals), **body)))


def distance(take, place):
    motion = take.motions[0]
    return np.linalg.norm(motion.positions_at(motion.outline(40_000)) - place, axis=1).min()


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_three_goals_read_off_another_take_hold_at_once(seed):
    other = simulate(staircase(seed)).motion(0)
    early, late, end = other.positions_at([0.7, 1.3, 9])
    take = solved(marked("PASS", early, time=0.7), marked("PASS", late), Goal.rest(end))
    assert not take.misses
    assert np.linalg.norm(take.motions[0].positions_at(0.7) - early) <= 0.005
    assert distance(take, late) <= 0.005
    assert np.linalg.norm(take.motions[0].positions[-1] - end) <= 0.01


@pytest.mark.parametrize("time", [None, 1.0])
def test_it_keeps_away_from_where_it_would_have_gone(time):
    place = simulate(staircase()).motion(0).positions_at(1.0)
    take = solved(marked("AVOID", place, 0.15, time))
    assert not take.misses
    found = (
        distance(take, place)
        if time is None
        else np.linalg.norm(take.motions[0].positions_at(1.0) - place)
    )
    assert found >= 0.15


def test_it_touches_one_thing_on_time_and_never_another():
    natural = solved()
    time = natural.motions[0].events.times[natural.details["0.partners"] == FLOOR][0] - 0.07
    take = solved(
        Goal(GoalKind.TOUCH, time=time, collider=FLOOR, slack=0.01),
        Goal(GoalKind.NEVER_TOUCH, collider=CUP),
    )
    partners = take.details["0.partners"]
    assert not take.misses
    assert np.abs(take.motions[0].events.times[partners == FLOOR] - time).min() <= 0.01
    assert CUP not in partners
    assert CUP in solved(Goal(GoalKind.TOUCH, collider=CUP)).details["0.partners"]


@pytest.mark.parametrize("count", [2, 3, 4])
def test_bounces_are_counted_until_it_reaches_something(count):
    take = solved(Goal(GoalKind.BOUNCES, count=count, collider=FLOOR))
    seen = take.details["0.partners"][take.motions[0].events.speeds >= SEEN_BOUNCE]
    assert seen[: count + 1].tolist() == [STAIRS] * count + [FLOOR]


def test_it_stops_by_a_frame_or_on_it():
    run = simulate(staircase(4))
    stop, place = run.rest_times[0, 0], run.positions[0, 0]
    for on_time in (False, True):
        goal = replace(Goal.rest(place, 0.02, stop), stop_on_time=on_time)
        take = solved(goal)
        found = simulate(staircase(), take.variations).rest_times[0, 0]
        assert not take.misses
        assert abs(found - stop) <= goal.slack if on_time else found <= stop


def test_goals_that_contradict_each_other_are_named():
    take = solved(
        Goal(GoalKind.TOUCH, collider=STAIRS, label="Touch 'Stairs'"),
        Goal(GoalKind.NEVER_TOUCH, collider=STAIRS, label="Never Touch 'Stairs'"),
    )
    assert [miss.advice.split(":")[0] for miss in take.misses] == [
        "It conflicts with Touch 'Stairs'"
    ]


def test_goals_that_are_each_within_reach_but_not_together_are_named():
    take = solved(
        Goal.rest((1.2, 0.6, 0.02)),
        marked("AVOID", (9, 9, 9)),
        replace(Goal.rest((1.2, -0.6, 0.02)), label="Left"),
    )
    assert (
        "conflicts with Left" in take.misses[0].advice
        or "conflicts with Rest at its mark" in take.misses[0].advice
    )


def test_the_release_may_shift_only_within_its_window():
    place = simulate(staircase()).motion(0).positions_at(0.2)
    fixed = {"velocity_spread": 0.0, "release_window": 0.1}
    take = solved(marked("PASS", place * (1, 0, 1), 0.02, 0.28), **fixed)
    assert not take.misses
    assert 0.04 < take.motions[0].start <= 0.1
    assert solved(marked("PASS", place, 0.02, 0.45), **fixed).misses
