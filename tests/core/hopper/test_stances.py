"""A hopper has ground under its feet on steps and at edges, or its take says that it has not."""

from dataclasses import replace

import numpy as np
import pytest
from plausible.core.geometry import shapes
from plausible.core.goals.goal import Goal
from plausible.core.hopper.figure import HopFigure
from plausible.core.hopper.posing import PosedHops
from plausible.core.hopper.setup import Gait
from plausible.core.hopper.skin import Skin
from plausible.core.model.miss import FAULT
from support.hoppers import FLOOR, block, take_for

# A stool that is 20 cm long.
ALLOWED = 0.04 * 0.2
_LEGS = [
    shapes.box((x - 0.005, y - 0.005, -0.05), (x + 0.005, y + 0.005, 0.02))[0]
    for x in (-0.03, 0.03) for y in (-0.08, 0.08)
]  # fmt: skip
_PARTS = [*_LEGS, shapes.box((-0.04, -0.1, 0.02), (0.04, 0.1, 0.05))[0]]
SKIN = Skin.of_parts(np.zeros(1), [each[None] for each in _PARTS], np.eye(3))
STOOL = HopFigure(np.concatenate(_PARTS), squash=0.1, lean=0.2)
LEDGE = block((0.4, -1, 0), (1.0, 1, 0.1))


def hop(marks, colliders, **options):
    return take_for(marks, [FLOOR, *colliders], STOOL, **{"skin": SKIN, "end": 6.0, **options})


def highest_foot(take, height_at):
    """Of any leg's lowest corner above the ground, halfway through any stay."""
    times = np.append(take.motions[0].events.times[1:], 6.0).reshape(-1, 2).mean(axis=1)
    points = PosedHops(take, SKIN).points(times)
    return (points[..., 2] - height_at(points[..., 0]))[:, SKIN.pieces[:4]].min(axis=-1).max()


@pytest.mark.parametrize("tread", [0.11, 0.15, 0.22])
@pytest.mark.parametrize("stream", range(2))
def test_every_foot_is_on_a_tread_however_short(tread, stream):
    edges = np.arange(0.3, 1.6, tread)
    steps = [block((x, -1, 0.03 * n), (4, 1, 0.03 * (n + 1))) for n, x in enumerate(edges)]
    take = hop([(2.0, 0, 0.03 * len(edges))], steps, stream=stream)
    assert not (take.misses or take.notes)
    assert highest_foot(take, lambda x: 0.03 * edges.searchsorted(x)) < ALLOWED


def test_it_keeps_back_from_an_edge_within_the_tolerance_or_says_so():
    take = hop([Goal.rest((0.97, 0, 0.1), 0.08)], [LEDGE])
    assert not (take.misses or take.notes)
    assert highest_foot(take, lambda x: 0.1 * ((x > 0.4) & (x < 1.0))) < ALLOWED

    take = hop([Goal.rest((0.97, 0, 0.1), 0.002)], [LEDGE])
    landing = np.ceil(24 * take.motions[0].events.times[-1])
    (miss,) = take.misses
    assert miss.goal == FAULT
    assert miss.problem == f"stands on air beside 'Block' on frame {landing:.0f}, and would topple"


def test_a_hop_without_marks_does_not_end_over_an_edge():
    gait = Gait(count=1)
    end = hop([], [], gait=gait).motions[0].positions[-1, 0]
    take = hop([], [block((-1, -1, 0), (end + 0.04, 1, 0.1))], gait=gait, centre=(0, 0, 0.15))
    assert not (take.misses or take.notes)
    assert highest_foot(take, lambda x: 0.1 * (x < end + 0.04)) < ALLOWED


def test_a_start_with_feet_on_air_is_left_alone_and_named():
    take = hop([(0.3, 0, 0.1)], [block((-0.04, -1, 0), (1, 1, 0.1))], centre=(0, 0, 0.15))
    assert not take.misses
    assert take.notes == ("'Hopper' has a foot on air beside 'Block' on frame 0. Move it.",)


def test_an_animation_that_leaves_it_hovering_is_named():
    points = SKIN.points + np.array([0, -0.02, 0])[:, None, None] * (0, 0, 1)
    skin = replace(SKIN, times=np.array([0.0, 3, 6]), points=points)
    figure = replace(STOOL, outline=points.reshape(-1, 3))
    (note,) = take_for([(0.3, 0, 0)], figure=figure, skin=skin).notes
    assert note.startswith("'Hopper' hovers 2.0 cm above the ground on frame 0,")
