import numpy as np
import pytest
from plausible.core.bodies.simulate import simulate
from plausible.core.geometry import shapes
from plausible.core.model.variations import Worlds
from support.sets import G, ball_on, cup, energies, uneven_ground

FLOOR = shapes.ground(40)
ROLLING = {"spin": (0, 50, 0)}  # at 1 m/s


def bowl(sides=32):
    angles = np.linspace(0, 1.4, 12)
    return shapes.lathe(0.3 * np.column_stack([np.sin(angles), 1 - np.cos(angles)]), sides)


def test_a_struck_ball_slides_then_rolls_at_five_sevenths():
    motion = simulate(ball_on(FLOOR, (0, 0.3, 0.02), (2, 0, 0), friction=0.2)).motion(0)
    time = 2 * 2 / (7 * 0.2 * G)
    assert motion.positions_at(time)[0] == pytest.approx(12 * 4 / (49 * 0.2 * G))
    assert motion.velocities_at(time + 1)[0] == pytest.approx(2 * 5 / 7, rel=1e-6)


@pytest.mark.parametrize("cells", [1, 200])
def test_it_stops_at_the_analytic_distance_with_no_bump_on_seams(cells):
    setup = ball_on(
        shapes.ground(8, cells), (0, 0.01, 0.02), (1, 0, 0), body=ROLLING, rolling_friction=0.05
    )
    run = simulate(setup)
    assert run.positions[0, 0] == pytest.approx([1 / (2 * 0.05 * G), 0.01, 0.02])
    assert run.rest_times[0, 0] == pytest.approx(1 / (0.05 * G))
    assert len(run.impacts) == 0
    assert np.ptp(run.motion(0).positions_at(np.linspace(0, 4, 500))[:, 2]) < 1e-12


def test_it_rolls_over_the_join_of_two_slabs():
    slabs = shapes.join(
        [shapes.box((-1, -1, -1), (0.5, 1, 0)), shapes.box((0.5, -1, -1), (9, 1, 0))]
    )
    run = simulate(ball_on(slabs, (0, 0, 0.02), (1, 0, 0), body=ROLLING))
    assert run.positions[0, 0] == pytest.approx([4, 0, 0.02], abs=1e-6)


@pytest.mark.parametrize(("friction", "share"), [(0.8, 5 / 7), (0.0, 1.0)])
def test_it_goes_down_a_slope(friction, share):
    slope = np.radians(20)
    ramp = shapes.ground(40, 1, lambda x, y: -np.tan(slope) * x)
    start = 0.02 * np.array([np.sin(slope), 0, np.cos(slope)])
    run = simulate(ball_on(ramp, start, end=2.0, friction=friction))
    distance = np.linalg.norm(run.positions[0, 0] - start)
    assert distance == pytest.approx(0.5 * share * G * np.sin(slope) * 4)
    assert run.motion(0).turns.sum(axis=0)[1] == pytest.approx(distance / 0.02 * (friction > 0))


def test_it_rolls_down_a_groove_on_the_smaller_radius():
    groove = shapes.ground(8, 2, lambda x, y: np.abs(y) - 0.1 * x)
    run = simulate(ball_on(groove, (0, 0, 0.0283), end=2.0))
    slope = np.arctan(0.1)
    lever_squared = 1 - 1 / 2.01
    wanted = 0.5 * G * np.sin(slope) / (1 + 0.4 / lever_squared) * 4 * np.cos(slope)
    assert run.positions[0, 0, :2] == pytest.approx([wanted, 0], abs=2e-3)


def test_it_rolls_off_a_table_without_cutting_the_edge():
    table = shapes.box((-1, -1, -1), (0, 1, 0))
    setup = ball_on(table, (-0.05, 0, 0.02), (0.1, 0, 0), 1.0, body={"spin": (0, 5, 0)})
    path = simulate(setup).motion(0).positions_at(np.linspace(0, 1, 4000))
    assert path[-1, 2] < -0.3
    assert setup.scenery.nearest(path, 0.03).times.min() > 0.0198


@pytest.mark.parametrize(
    ("mesh", "start"),
    [
        (bowl(), (0.15, 0.02, 0.2)),
        (shapes.lathe([(0, 0), (0.3, 0.3)], 32), (0.1, 0.02, 0.25)),
        (shapes.ground(8, 2, lambda x, y: np.abs(y)), (0, 0.1, 0.3)),
        (shapes.box((-0.15, -0.15, 0), (0.15, 0.15, 1)), (0, 0, 0.3)),
        (uneven_ground(20_000), (0, 0, 0.3)),
    ],
    ids=["bowl", "cone", "groove", "box", "ground"],
)
def test_it_settles_on_the_surface(mesh, start):
    setup = ball_on(
        mesh, start, (0.1, 0.3, 0), 12.0, restitution=0.6, rolling_friction=0.08, max_tilt=0.1
    )
    run = simulate(setup, Worlds.random(12))
    assert np.isfinite(run.rest_times).all()
    assert setup.scenery.nearest(run.positions[:, 0], 0.03).times == pytest.approx(0.02, abs=3e-4)
    energy, worlds = energies(run)
    assert np.diff(energy)[np.diff(worlds) == 0].max() < G * 4e-4
    path = run.motion(0).positions_at(np.linspace(0, run.rest_times[0, 0], 3000))
    assert setup.scenery.nearest(path, 0.02).times.min() > 0.0195


def test_without_friction_it_swings_in_a_bowl_until_the_end():
    run = simulate(ball_on(bowl(), (0.1, 0, 0.06), end=1.5, friction=0.0, restitution=0.2))
    assert np.isinf(run.rest_times).all()
    assert run.motion(0).end == pytest.approx(1.5)


def test_it_enters_a_thin_cup_by_the_mouth_and_rests_on_its_bottom():
    setup = ball_on(
        cup(np.zeros(3)), (-0.02, 0, 0.2), (0.3, 0.05, 0), restitution=0.4, rolling_friction=0.1
    )
    end = simulate(setup).positions[0, 0]
    assert end[2] == pytest.approx(0.024, abs=1e-5)
    assert np.hypot(*end[:2]) < 0.024
