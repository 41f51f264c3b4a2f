"""Hoppers against the set and each other."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from plausible.core.geometry import shapes
from plausible.core.geometry.collider import Collider
from plausible.core.hopper.audit import reviewed
from plausible.core.hopper.figure import HopFigure
from plausible.core.hopper.records import squash_at
from plausible.core.hopper.setup import SettledHopper
from plausible.core.hopper.solving import solve_hops
from plausible.core.maths.vectors import norm
from plausible.core.model.miss import FAULT
from plausible.core.work import finish
from support.hoppers import BALL, FACING_X, FLOOR, RADIUS, block, hopper, take_for

TIMES = np.arange(0, 12, 0.002)
SLAB = HopFigure(shapes.box((-0.1, -0.1, -0.02), (0.1, 0.1, 0.02))[0])


def together(setups):
    return [
        finish(solve_hops(replace(each, neighbours=(*setups[:n], *setups[n + 1 :]), rank=n)))
        for n, each in enumerate(setups)
    ]


def least_gap(takes):
    paths = [each.motions[0].positions_at(TIMES) for each in takes]
    return min(norm(a - b).min() for a, b in combinations(paths, 2)) - 2 * RADIUS


def crossing(angle, **options):
    start = np.array([np.cos(angle), np.sin(angle), 0])
    return hopper([-start], centre=tuple(start + (0, 0, RADIUS)), variability=0, **options)  # noqa: RUF005


def test_only_one_of_two_that_would_meet_changes_and_a_bystander_does_not():
    setups = [crossing(1.0), crossing(-1.0), hopper([(2, 1.5, 0)], centre=(0, 1.5, RADIUS))]
    alone, takes = [finish(solve_hops(each)) for each in setups], together(setups)
    assert least_gap(alone) < 0 < least_gap(takes)
    assert not any(each.misses for each in takes)
    same = [a.to_bytes() == b.to_bytes() for a, b in zip(alone, takes, strict=True)]
    assert same == [True, False, True]


def test_four_swap_places_through_one_spot():
    takes = together([crossing(each * np.pi / 2) for each in range(4)])
    assert least_gap(takes) > 0
    assert not any(each.misses for each in takes)


def test_the_first_goes_round_one_that_only_sits_there():
    first = hopper([(2, 0, 0)], variability=0)
    place = finish(solve_hops(first)).motions[0].events.points[3]
    takes = together([first, hopper([place], centre=(*place[:2], RADIUS))])
    assert least_gap(takes) > 0
    assert not any(each.misses for each in takes)


def test_two_without_marks_do_not_meet_head_on():
    other = hopper(centre=(1.7, 0, RADIUS), frame=FACING_X * (-1, -1, 1), variability=0)
    setups = [hopper(variability=0), other]
    assert (
        least_gap([finish(solve_hops(each)) for each in setups]) < 0 < least_gap(together(setups))
    )


def test_it_gives_way_to_a_locked_take():
    locked = replace(crossing(-1.0), name="Locked")
    settled = SettledHopper("Locked", finish(solve_hops(locked)), locked.surface)
    assert least_gap([settled.take, finish(solve_hops(crossing(1.0, settled=(settled,))))]) > 0


def test_two_on_one_mark_are_both_told():
    setups = [
        hopper([(1, 0, 0)]),
        replace(hopper([(1, 0, 0)], centre=(2, 0, RADIUS)), name="Other"),
    ]
    for take, name in zip(together(setups), ("Other", "Hopper"), strict=True):
        (miss,) = take.misses
        assert miss.goal == FAULT
        assert f"into '{name}' on frame" in miss.problem


def test_a_mark_with_no_room_is_a_fault_that_names_the_wall_and_the_frame():
    take = take_for([(1, 0, 0)], [FLOOR, block((1.03, -1, 0), (1.2, 1, 0.04))])
    (miss,) = take.misses
    assert (miss.goal, miss.shortfall.name) == (FAULT, "Block")
    assert miss.shortfall.amount == pytest.approx(24 * take.motions[0].events.times[-1], abs=2)


def test_a_review_finds_a_pane_that_it_goes_through_between_frames():
    tiny = HopFigure(BALL.outline / 20)
    setup = hopper([(1, 0, 0)], figure=tiny, gait=replace(hopper().gait, hop=80))
    take = finish(solve_hops(setup))
    assert finish(reviewed(setup, take)) is take
    middle = take.motions[0].positions_at(np.array([16, 17]) / 24)[:, 0].mean()
    pane = block((middle, -1, 0), (middle + 1e-4, 1, 2))
    (miss,) = finish(reviewed(replace(setup, colliders=(FLOOR, pane)), take)).misses
    assert miss.problem == "passes through 'Block' on frame 17"


@pytest.mark.parametrize(
    "seed", [11, *(pytest.param(e, marks=pytest.mark.slow) for e in range(20, 24))]
)
def test_a_wide_one_sinks_into_no_block_or_hill(seed):
    chance, blocks = np.random.default_rng(seed), []
    for _ in range(7):
        middle = np.array([chance.uniform(0.45, 2.05), chance.uniform(-0.6, 0.6), 0])
        halves = chance.uniform(0.03, 0.15, 3)
        blocks.append((middle - halves, middle + halves * (1, 1, 2)))

    def height(x, y):
        return 0.04 * np.sin(2.5 * x) * np.sin(3 * y)

    hills = Collider("Hills", *shapes.ground(8, 60, height))
    take = take_for([(2.5, 0, 0)], [hills, *(block(*e) for e in blocks)], SLAB, stream=seed, end=20)
    assert FAULT not in [each.goal for each in take.misses]  # the blocks may be too much for it
    times = np.arange(480) / 24
    poses = take.motions[0].sample(times[:, None])
    corners = poses.to_world(SLAB.outline * squash_at(take, times)[:, None]).reshape(-1, 3)
    depths = [np.minimum(corners - low, high - corners).min(axis=1).max() for low, high in blocks]
    assert max(*depths, (height(*corners.T[:2]) - corners[:, 2]).max()) < 0.009
