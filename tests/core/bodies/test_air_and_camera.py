from dataclasses import replace

import numpy as np
import pytest
from plausible.core.bodies.air import Air
from plausible.core.bodies.simulate import simulate
from plausible.core.bodies.solve import plain_take
from plausible.core.bodies.takes import ONLY_VISUAL
from plausible.core.bodies.viewpoint import Viewpoint
from plausible.core.geometry import shapes
from plausible.core.geometry.scenery import Scenery
from plausible.core.maths import rotations
from plausible.core.model.motion import Motion
from plausible.core.model.variations import Variations, Worlds
from support.sets import G, ball_on, collider, energies

FLOOR = shapes.ground(400)
# At (0, -3, 0.3), looking along +Y.
CAMERA = Motion.still((0, -3, 0.3), rotations.from_turn(np.array([np.pi / 2, 0, 0])))


def falling(air, height=200.0, velocity=(0, 0, 0), end=4.0):
    return ball_on(FLOOR, (0, 0, height), velocity, end, body={"air": air})


def test_drag_follows_the_closed_form():
    drag, times = 0.1, np.linspace(0, 4, 9)
    fallen = np.log(np.cosh(np.sqrt(G * drag) * times)) / drag
    found = simulate(falling(Air(drag))).motion(0).positions_at(times)[:, 2]
    assert 200 - found == pytest.approx(fallen, rel=1e-3)


def test_gusts_stay_within_their_bound_about_the_wind():
    run = simulate(falling(Air(2.0, (3, 0, 0), gust=1.0)), Worlds.random(200))
    gusts = np.linalg.norm(run.velocities[:, 0, :2] - (3, 0), axis=1)
    assert 0.8 < gusts.max() < 1.01


def test_hang_time_lengthens_the_arc_but_gives_no_speed():
    setup = falling(Air(hang=0.3), 0.02, (0, 0, 10))
    take = plain_take(setup, Variations())
    assert take.motions[0].events.times[0] > 20 / G + 0.005
    assert take.motions[0].events.speeds[0] == pytest.approx(10, rel=2e-3)
    assert take.notes == (ONLY_VISUAL,)
    textbook = plain_take(replace(setup, variability=0.0), Variations())
    assert (textbook.motions[0].events.times[0], textbook.notes) == (pytest.approx(20 / G), ())


@pytest.mark.parametrize(
    ("place", "velocity", "leeway"),
    [
        ((0, 0, 0.1), (1, 0, -1), 1),
        ((5, 0, 0.1), (1, 0, -1), 3),  # out of frame
        ((0, -6, 0.1), (1, 0, -1), 3),  # behind the camera
        ((0.7, 0, 0.1), (1, 0, -1), 3),  # hidden
        ((0, 60, 0.1), (1, 0, -1), 3),  # far
        ((0, 0, 0.1), (20, 0, -1), 3),  # fast
        ((0, 0, 0.3), (0, 2, 0), 3),  # along the line of sight
    ],
)
def test_leeway_is_given_where_the_camera_cannot_judge(place, velocity, leeway):
    screen = Scenery([collider(shapes.box((0.3, -1, 0), (0.9, -0.9, 1)))])
    found = Viewpoint(CAMERA, (0.4, 0.3), 3.0).leeways(
        screen, np.array([place], float), np.array([velocity], float), np.array([0.03]), np.zeros(1)
    )
    assert found == pytest.approx(leeway)


@pytest.mark.parametrize(("x", "widest"), [(0, 1), (9, 3)])
def test_only_a_take_that_uses_the_leeway_says_so(x, widest):
    setup = ball_on(FLOOR, (x, 0, 0.5), end=0.5, max_tilt=0.03, friction=0.0, restitution=1.0)
    setup = replace(setup, viewpoint=Viewpoint(CAMERA, (0.4, 0.3), 3.0))
    run = simulate(setup, Worlds.random(300))
    sideways = np.linalg.norm(run.velocities[:, 0, :2], axis=1) / np.sqrt(2 * G * 0.48)
    assert sideways.max() == pytest.approx(np.sin(0.06 * widest), rel=0.05)
    assert bool(plain_take(setup, run.variations(sideways.argmax())).notes) == (widest > 1)


def test_only_a_bumper_adds_energy():
    for kick in (0.0, 1.0):
        run = simulate(ball_on(FLOOR, (0, 0, 0.5), end=0.5, restitution=1.0, kick=kick))
        speed = np.sqrt(2 * G * 0.48)
        assert np.diff(energies(run)[0]).sum() == pytest.approx(
            ((speed + kick) ** 2 - speed**2) / 2
        )
