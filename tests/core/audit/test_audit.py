"""The audit on paths that are drawn by hand, so that the right answer is known."""

from dataclasses import replace

import numpy as np
import pytest
from plausible.core.audit.audit import audit, shortfall_of
from plausible.core.audit.subjects import ConvexPiece, FaultKind, Subject, allowed_depth
from plausible.core.geometry import shapes
from plausible.core.geometry.scenery import Scenery
from plausible.core.maths import rotations
from plausible.core.model.clock import Clock
from plausible.core.model.motion import Events, Motion
from plausible.core.work import finish
from support.sets import collider

TIMES = np.arange(25) / 24
FLOOR = collider(shapes.ground(4), name="Floor")


def box(places, size=(0.1, 0.1, 0.1), turn=(0, 0, 0), name="Box", times=TIMES, **options):
    """It goes through its places at even intervals of one second."""
    places = np.array(places, dtype=float).reshape(-1, 3)
    knots = np.linspace(0, 1, len(places))
    path = np.column_stack([np.interp(times, knots, each) for each in places.T])
    turns = np.tile(rotations.from_turn(np.array(turn, dtype=float)), (len(times), 1))
    piece = ConvexPiece.around(shapes.box(-np.array(size) / 2, np.array(size) / 2)[0])
    motion = Motion.through(times, path, turns, Events(times))
    return Subject(name, motion, (piece,), allowed_depth(min(size)), **options)


def report(*subjects, colliders=(FLOOR,), **options):
    return finish(audit(subjects, Scenery(colliders), TIMES, **options))


def kinds(*subjects, **options):
    return [each.kind for each in report(*subjects, **options).faults]


@pytest.mark.parametrize("cells", [1, 300])
@pytest.mark.parametrize(("thickness", "allowed"), [(0.1, 0.001), (0.001, 0.00025)])
def test_a_fault_is_deeper_than_a_millimetre_or_a_quarter_of_the_thickness(
    thickness, allowed, cells
):
    floor = (collider(shapes.ground(1, cells)),)
    for depth, expected in ((0.9 * allowed, []), (1.1 * allowed, [FaultKind.SINKS_IN])):
        lying = box([(0, 0, 0.3), (0.013, 0, thickness / 2 - depth)], (0.1, 0.1, thickness))
        assert kinds(lying, colliders=floor) == expected


def test_a_fault_names_the_object_the_depth_and_the_frame():
    subject = box([(0, 0, 0.3), (0, 0, 0.045), (0, 0, 0.3)])
    (fault,) = report(subject).faults
    sentence = shortfall_of(fault, [subject], Scenery([FLOOR]), Clock.of(24, 1001))
    assert str(sentence) == "sinks 5.0 mm into 'Floor' on frame 1013"


def test_leaning_on_an_edge_or_on_a_wall_is_no_fault():
    table = (collider(shapes.box((-1, -1, -1), (0, 1, 0))),)
    tipping = box([(0.05 * np.sin(0.6), 0, 0.05 * np.cos(0.6))], turn=(0, 0.6, 0))
    assert kinds(tipping, box([(0.05, 0.5, 0.2), (0.05, 0.5, -0.5)]), colliders=table) == []


def test_passing_through_between_two_frames_is_seen():
    assert kinds(box([(0, 0, 5.2), (0, 0, -4.8)])) == [FaultKind.PASSES_THROUGH]
    bullet = box([(-5.2, 0, 1), (4.8, 0, 1)], (0.01, 0.01, 0.01))
    (fault,) = report(box([(0, 0, 1)], (0.004, 0.3, 0.3)), bullet).faults
    assert (fault.kind, fault.subject, fault.partner) == (FaultKind.PASSES_THROUGH, 1, 0)


def test_a_path_that_goes_round_a_corner_between_two_frames_is_no_fault():
    wall = (collider(shapes.box((-0.01, -1, 0), (0.01, 1, 1))),)
    times = np.array([0, 0.5, 0.52, 13 / 24, 1])
    places = np.array([(-1, 0, 0.9), (-0.1, 0, 0.9), (0, 0, 1.3), (0.1, 0, 0.9), (1, 0, 0.9)])
    hopping = replace(box([(0, 0, 0)]), motion=Motion.through(times, places, events=Events(times)))
    assert kinds(hopping, colliders=wall) == []


def test_a_moving_collider_may_not_sweep_through_what_lies_still():
    vertices, triangles = shapes.ground(1)
    path = Motion.through([0, 1], np.array([(-5.2, 0, 1), (4.8, 0, 1)]))
    paddle = (collider((vertices[:, ::-1], triangles), motion=path),)
    assert kinds(box([(0, 0, 1)]), colliders=paddle) == [FaultKind.PASSES_THROUGH]


def test_aligned_cubes_that_merge_are_seen_unless_they_may():
    low, high = box([(0, 0, 0.05)]), box([(0, 0, 0.15), (0, 0, 0.14)])
    assert kinds(low, high) == [FaultKind.SINKS_IN]
    assert kinds(low, high, exempt=np.array([(1, 0)])) == []
    assert kinds(low, box([(0, 0, 0.15), (0.05, 0, 0.15)])) == []


def test_a_slight_overlap_that_the_animator_laid_out_is_theirs():
    assert kinds(box([(0, 0, 0.05)]), box([(0, 0, 0.147)])) == []
    assert kinds(box([(0, 0, 0.05)]), box([(0, 0, 0.12)])) == [FaultKind.SINKS_IN]


def test_what_is_ignored_carried_or_handed_back_is_excused():
    leaving = [(0, 0, 0), (0, 0, 0.5), (0, 0, 0.5)]
    assert kinds(box(leaving, ignores=(0,))) == kinds(box(leaving, carriers=(0,))) == []
    returning = [(0, 0, 0), (0, 0, 0.5), (0, 0, 0)]
    assert kinds(box(returning, carriers=(0,))) == [FaultKind.SINKS_IN]
    assert kinds(box(returning, carriers=(0,), end=0.6)) == []


def test_a_jump_is_seen():
    times = np.array([0, 0.5, 0.5001, 1])
    places = np.array([(0, 0, 1), (0.1, 0, 1), (0.105, 0, 1), (0.205, 0, 1)])
    velocities, still = np.tile((0.2, 0, 0), (3, 1)), np.zeros((3, 3))
    jumping = Motion(times, places, velocities, rotations.IDENTITY, still, still)
    (fault,) = report(replace(box([(0, 0, 0)]), motion=jumping)).faults
    assert (fault.kind, round(fault.distance, 3)) == (FaultKind.JUMPS, 0.005)


def test_a_soft_contact_is_lifted_along_its_normal_and_what_lies_still_stays():
    low = box([(0, 0, 0.05)], most_lift=0.01)
    high = box([(0, 0, 0.5), (0.02, 0, 0.146), (0, 0, 0.5)], most_lift=0.01)
    found = report(low, high)
    assert found.faults == [] and found.motions[0] is low.motion
    lifts = found.motions[1].positions_at(TIMES) - high.motion.positions_at(TIMES)
    assert lifts[12] == pytest.approx((0, 0, 0.0038), abs=1e-6)
    assert not np.delete(lifts, 12, axis=0).round(9).any()
    assert found.close_calls[1].tolist() == [0.5]


def test_nothing_is_lifted_far_nor_where_a_goal_judges_it():
    dipping = [(0, 0, 0.5), (0, 0, 0.046), (0, 0, 0.5)]
    assert kinds(box(dipping, most_lift=0.003)) == [FaultKind.SINKS_IN]
    assert kinds(box(dipping, most_lift=0.01, pinned=(0.5,))) == [FaultKind.SINKS_IN]
