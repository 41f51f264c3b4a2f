from dataclasses import replace

import numpy as np
import pytest
from plausible.core.falling.leaf import LeafDrag, solve_leaf
from plausible.core.falling.motion_graph import neighbours
from plausible.core.falling.sheet import Prototype
from plausible.core.falling.swarm import solve_swarm
from plausible.core.falling.timeline import STEP
from plausible.core.falling.wind import Eddies, Wind
from plausible.core.geometry import shapes
from plausible.core.geometry.collider import Collider
from plausible.core.goals.goal import Goal
from plausible.core.goals.kinds import GoalKind
from plausible.core.maths import rotations
from plausible.core.maths.vectors import ease
from plausible.core.model.motion import Motion
from plausible.core.work import finish
from support.leaves import flown, leaves
from support.sets import collider

pytestmark = pytest.mark.slow

FLOOR = (collider(shapes.ground(100)),)
GUSTY = Wind(gust=0.4)


def tips(setup, flights):
    return flights.positions[:, :, None] + rotations.rotate(
        flights.orientations[:, :, None], setup.outline.points
    )


@pytest.mark.parametrize("diameter", [0.03, 0.06, 0.1])
def test_paper_disks_descend_as_measured_and_no_two_move_alike(diameter):
    flights = flown(leaves(200, diameter=diameter))
    descents = (flights.positions[:, 48, 2] - flights.positions[:, 384, 2]) / 7
    assert 0.66 < np.percentile(descents, 10) < np.percentile(descents, 90) < 0.91
    assert 0.62 < descents.min() < descents.max() < 0.91
    apart = np.abs(flights.positions[:, None, ::16] - flights.positions[:, ::16]).max(axis=(2, 3))
    assert (apart + np.eye(200)).min() > 0.05


def test_prototypes_follow_their_probabilities_in_one_direction():
    sequences = flown(leaves(3000, diameter=0.1), 4.5).prototypes
    assert np.diff(sequences, axis=1).min() >= 0
    before, after = np.array([0.10, 0.38, 0.10, 0, 0, 0]), np.array([0, 0, 0.10, 0.17, 0.11, 0.14])
    assert np.bincount(sequences[:, 0], minlength=6) / 3000 == pytest.approx(
        before / before.sum(), abs=0.03
    )
    assert np.bincount(sequences[:, -1], minlength=6) / 3000 == pytest.approx(
        after / after.sum(), abs=0.03
    )
    assert neighbours(Prototype.SPIRAL, True)[1].tolist() == [0, 0, 0, 0, 0, 1]


def test_splices_are_continuous_and_it_starts_from_rest_as_it_lay():
    flights = flown(leaves(100, diameter=0.1))
    velocities = np.diff(flights.positions, axis=1) / STEP
    assert np.abs(velocities[:, 0]).max() < 0.35
    assert np.linalg.norm(np.diff(velocities, axis=1), axis=-1).max() < 1.5
    assert (
        rotations.angle_between(flights.orientations[:, 1:], flights.orientations[:, :-1]).max()
        < 1.0
    )
    axes = rotations.from_matrix(leaves(diameter=0.1).outline.axes)
    assert rotations.angle_between(flights.orientations[:, 0], axes).max() < 1e-6


@pytest.mark.parametrize(
    "main", [Prototype.FLUTTER, Prototype.TUMBLE, Prototype.HELIX, Prototype.SPIRAL]
)
def test_it_glides_along_its_plane(main):
    flights = flown(leaves(20, main=main))
    velocities = np.diff(flights.positions, axis=1)[:, 48:]
    normals = rotations.rotate(flights.orientations[:, 49:], np.array([0.0, 0, 1]))
    speeds = np.linalg.norm(velocities, axis=-1)
    assert (np.abs((velocities * normals).sum(axis=-1)) / speeds)[
        speeds > np.median(speeds)
    ].mean() < 0.5
    drift = np.linalg.norm(flights.positions[:, 96, :2] - flights.positions[:, 48, :2], axis=1)
    assert ((drift > 0.55) == (main == Prototype.TUMBLE)).all()


def test_a_helix_draws_a_rose_of_eight_petals():
    plan = flown(leaves(main=Prototype.HELIX, variability=0.0)).positions[0, 48:, :2] @ (1, 1j)
    plan -= (plan.real.max() + plan.real.min()) / 2 + 1j * (plan.imag.max() + plan.imag.min()) / 2
    far = plan[np.abs(plan) > 0.93 * np.abs(plan).max()]
    assert len(np.unique(np.round(np.angle(far / far[0]) / (np.pi / 4)) % 8)) == 8


def test_wind_carries_it_and_eddies_scatter_it():
    still = flown(leaves(30)).positions
    blown = flown(leaves(30, wind=Wind(velocities=np.array([[2.0, 0, 0]])))).positions
    assert (blown - still)[:, 288] - (blown - still)[:, 96] == pytest.approx(
        np.tile((8, 0, 0), (30, 1)), abs=1e-6
    )
    stirred = flown(leaves(30, wind=Wind(eddies=(Eddies(1.0, 1.0),)))).positions
    assert (stirred - still)[:, -1].std(axis=0).min() > 0.2


def test_200_leaves_ease_flat_on_a_slope_with_no_point_under_it():
    slope = np.tan(np.radians(20))
    setup = leaves(
        200, 2.0, colliders=(collider(shapes.ground(60, 20, lambda x, y: slope * x)),), wind=GUSTY
    )
    flights = flown(setup)
    points, normal = tips(setup, flights), np.array([-slope, 0, 1]) / np.hypot(slope, 1)
    assert (points @ normal).min() > -1e-6
    assert (points[:, -1] @ normal).max() < 0.001
    last = (flights.rests / STEP).round().astype(int)
    steps = np.linalg.norm(np.diff(points, axis=1), axis=-1).max(axis=2)[np.arange(200), last - 1]
    assert steps.max() < 0.004


def test_it_glances_off_a_wall_and_lands_at_its_foot():
    wall = collider(shapes.box((0.8, -50, 0), (1.0, 50, 9)), identity=2)
    setup = leaves(
        100, 2.5, colliders=(*FLOOR, wall), wind=Wind(velocities=np.array([[1.0, 0, 0]]))
    )
    flights = flown(setup)
    assert np.isfinite(flights.rests).all()
    assert tips(setup, flights)[..., 0].max() < 0.805
    assert flights.positions[:, -1, 2].max() < 0.002


def test_it_rides_on_what_it_lands_on():
    times = np.linspace(5, 8, 40)
    tray = replace(
        FLOOR[0], motion=Motion.through(times, ease(times / 3 - 5 / 3)[:, None] * (1, 0, 0.5))
    )
    motion = finish(solve_leaf(leaves(height=1.0, colliders=(tray,)))).motions[0]
    offsets = motion.positions_at([4.0, 8.0]) - tray.motion.positions_at([4.0, 8.0])
    assert offsets[0] == pytest.approx(offsets[1], abs=1e-6)
    assert offsets[0, 2] < 0.002


@pytest.mark.parametrize("seed", range(4))
def test_it_passes_one_mark_on_its_frame_and_stops_on_another_on_time(seed):
    pin = Goal(GoalKind.PASS, Motion.still((0.15, 0.1, 1.6)), 0.01, 2.0)
    rest = replace(Goal.rest((0.3, -0.1, 0), 0.01, 4.2), stop_on_time=True, slack=0.02)
    take = finish(solve_leaf(leaves(colliders=FLOOR, wind=GUSTY, goals=(pin, rest), stream=seed)))
    motion = take.motions[0]
    assert not take.misses
    assert np.linalg.norm(motion.positions_at(2.0) - (0.15, 0.1, 1.6)) < 0.012
    assert np.linalg.norm(motion.positions_at(4.22) - (0.3, -0.1, 0)) < 0.0101
    assert np.linalg.norm(motion.positions_at(4.0) - motion.positions[-1]) > 0.001
    assert np.linalg.norm(take.variations.values, axis=1).max() <= 1 + 1e-9


def test_a_drag_keeps_up_and_a_far_mark_is_a_miss():
    setup = leaves(colliders=FLOOR, wind=GUSTY)
    take = finish(solve_leaf(setup))
    drag, start = LeafDrag(setup, take), take.motions[0].positions[-1]
    for step in range(1, 12):
        mark = start + np.array([0.02 * min(step, 8), 0, 0])
        take = drag.move(replace(setup, goals=(Goal.rest(mark, 0.005),)))
    assert np.linalg.norm(take.motions[0].positions[-1] - mark) < 0.005
    assert (
        "Gusts"
        in finish(solve_leaf(replace(setup, goals=(Goal.rest((30, 0, 0)),)))).misses[0].advice
    )


def test_one_arranged_leaf_beyond_the_set_is_a_note_whichever_is_last():
    floor = (Collider("Floor", *shapes.ground(4)),)
    setup = leaves(251, 0.0, end=1.0, fall_height=0.3, colliders=floor, frames=np.arange(24) / 24)
    setup.releases.places[-1, 0] = 50.0
    assert finish(solve_swarm(setup)).notes[0].startswith("1 of its leaves cannot reach")
