"""Water and spin against closed forms and measurements, on both engines."""

from dataclasses import replace

import numpy as np
import pytest
from plausible.core.bodies.air import Air, drag_of_sphere
from plausible.core.bodies.setup import Body, BodySetup
from plausible.core.bodies.simulate import simulate
from plausible.core.geometry import shapes
from plausible.core.geometry.wind_waves import WindWaves
from support.engines import on_rapier
from support.floating import ball_draught, block, in_pond, prop

pytestmark = pytest.mark.slow


@pytest.fixture(params=["exact", "rapier"])
def run(request):
    return lambda setup: simulate(on_rapier(setup) if request.param == "rapier" else setup)


@pytest.mark.parametrize(("radius", "mass"), [(0.02, 0.0027), (0.2, 0.1)])
def test_a_light_ball_comes_to_rest_at_its_draught(run, radius, mass):
    found = run(in_pond([Body("Ball", radius, (0, 0, 0.6), mass=mass)], 3.0))
    draught = radius - found.positions[0, 0, 2]
    assert draught == pytest.approx(ball_draught(radius, mass), rel=0.03)
    assert np.isfinite(found.rest_times).all()


def test_a_ball_sinks_at_its_terminal_speed(run):
    radius, density = 0.02, 2600
    ball = Body("Ball", radius, (0, 0, -0.1), mass=density * 4 / 3 * np.pi * radius**3)
    terminal = np.sqrt(8 / 3 * radius * 9.81 * (density / 1000 - 1) / 0.47)
    assert -run(in_pond([ball], 1.2, depth=5)).velocities[0, 0, 2] == pytest.approx(terminal, 0.01)


def test_a_bubble_starts_to_rise_at_twice_gravity(run):
    """Its added mass is half of what it displaces."""
    found = run(in_pond([Body("Bubble", 0.3, (0, 0, -1), mass=0.01)], 0.025, depth=3))
    assert found.velocities[0, 0, 2] / 0.025 == pytest.approx(2 * 9.81, rel=0.03)


def test_a_plank_that_is_put_on_its_edge_falls_flat(run):
    plank = prop(block(0.6, 0.15, 0.01), 0.45, (0, 0, 0), (1.55, 0, 0))
    found = run(in_pond([plank], 3.0))
    assert abs(found.frames[0, 0, 2, 2]) > np.cos(0.01)
    assert found.positions[0, 0, 2] == pytest.approx(0, abs=2e-4)


def test_a_bowl_of_one_sheet_floats_by_its_hollow_until_it_is_too_heavy(run):
    angles = np.linspace(0, np.pi / 2, 13)
    bowl = shapes.lathe(0.1 * np.column_stack([np.sin(angles), -np.cos(angles)]), 48)
    light = prop(bowl, 0.5, (0, 0, 0.01))
    heavy = replace(light, mass=2.4, position=(1, 0, 0.01))
    centres = run(in_pond([light, heavy], 2.0, depth=5)).positions[0, :, 2]
    assert 0.0625 - centres[0] == pytest.approx(ball_draught(0.1, 0.5), rel=0.03)
    assert centres[1] < -0.3


def test_a_raft_sinks_by_the_weight_of_the_ball_that_lands_on_it(run):
    raft = prop(block(0.5, 0.5, 0.05), 0.5, (0, 0, 0.023), identity=1)
    ball = Body("Ball", 0.05, (0, 0, 0.12), mass=2.0, identity=2)
    heights = run(in_pond([raft, ball], 2.5)).positions[0, :, 2]
    assert heights == pytest.approx([0.015, 0.09], abs=6e-4)


def test_a_cork_goes_with_the_current_and_rides_the_waves(run):
    waves = WindWaves(0.06, 1.5, 0.4, 1.0)
    cork = Body("Cork", 0.02, (0, 0, 0), velocity=(0, 0.2, 0), mass=2000 / 3 * np.pi * 0.02**3)
    setup, times = in_pond([cork], 3.0, current=(0, 0.2, 0), waves=waves), np.linspace(1.5, 3, 40)
    path = run(setup).motion(0).positions_at(times)
    surface = waves.heights(setup.waters[0].in_stream(path, times)[:, :2], times)
    assert np.ptp(surface) > 0.02
    assert np.abs(path[:, 2] - surface).max() < 0.002
    assert path[-1, 1] == pytest.approx(0.6, abs=0.06)


@pytest.mark.parametrize("ratio", [0.15, 0.25, 0.4])
def test_spin_lifts_a_baseball_as_was_measured(run, ratio):
    """Sawicki, Hubbard and Stronge fit the measurements with 0.09 + 0.6 S, for S over 0.1."""
    radius, mass, speed, seconds = 0.0366, 0.145, 30.0, 0.2
    unit = drag_of_sphere(radius, mass, 1.0)
    ball = Body(
        "Ball", radius, (0, 0, 0), (speed, 0, 0), (0, 0, ratio * speed / radius), mass=mass,
        air=Air(lift=unit),
    )  # fmt: skip
    x, y, _ = run(BodySetup((ball,), (), seconds, gravity=(0, 0, 0))).velocities[0, 0]
    assert np.hypot(x, y) == pytest.approx(speed, rel=1e-3)
    coefficient = np.arctan2(y, x) / (unit * speed * seconds)
    assert coefficient == pytest.approx(0.09 + 0.6 * ratio, rel=0.12)
