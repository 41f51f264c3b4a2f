"""Stunts that are solved from a held pose, judged by their joints and their paths."""

import numpy as np
import pytest
from plausible.core.goals.goal import Goal
from plausible.core.goals.kinds import GoalKind
from plausible.core.puppet.linkage import TICK
from plausible.core.puppet.records import PoseRecord
from plausible.core.puppet.runs import Run
from plausible.core.puppet.terrain import Terrain
from support.puppets import LANDED_BACKFLIP, Measured, on_kicker, puppet, take_of

pytestmark = pytest.mark.slow


def hips_and_knees(take):
    """In degrees from the rest pose."""
    torso, _, thighs, shanks = np.degrees(PoseRecord.of(take).angles.T[:4])
    return thighs - torso, thighs - shanks


def test_a_flip_tucks_opens_and_gives_on_bent_knees():
    take = take_of(on_kicker(4.4, goals=LANDED_BACKFLIP))
    assert not (take.misses or take.notes)
    down = np.flatnonzero(PoseRecord.of(take).supports)
    off, landing = down[np.diff(down).argmax() :][:2]
    (hips, knees), measured = hips_and_knees(take), Measured(take)
    assert (hips[off:landing] > 95).mean() > 0.25
    assert np.ptp(measured.momentum[off + 2 : landing - 2]) < 0.02 * measured.momentum[off + 2]
    assert 10 < knees[landing] < knees[landing : landing + 50].max() - 10


def test_a_diver_springs_even_from_a_pose_that_would_topple():
    board, pool = Terrain.through(np.array([-2, 0.25])), (-2, 9, -2.0)
    dive = Goal(GoalKind.DIVE, angle=0.4)
    take = take_of(
        puppet("diver", board, Run.holding(0.05, 0.7), 3.2, pools=(pool,), goals=(dive,))
    )
    assert not (take.misses or take.notes)
    off, heights = np.flatnonzero(PoseRecord.of(take).supports)[-1], Measured(take).centre.imag
    knees = hips_and_knees(take)[1]
    assert heights[off:].max() > heights[off] + 0.2
    assert knees[:off].max() > 50
    assert abs(knees[(heights < -1.2).argmax()]) < 20


def test_a_jump_from_a_stand_lands_in_time_to_be_seen_to_stay_up():
    take = take_of(puppet("diver", duration=2.4, goals=(Goal(GoalKind.LAND),)))
    assert not take.misses
    down = np.flatnonzero(PoseRecord.of(take).supports)
    assert down[np.diff(down).argmax() + 1] * TICK < 1.61
    assert abs(np.diff(Measured(take).centre[-2:])[0]) < 0.41 * TICK
