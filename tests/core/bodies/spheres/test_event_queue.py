from dataclasses import replace

import numpy as np
import pytest
from plausible.core.bodies.drag import BodyDrag
from plausible.core.bodies.setup import BodySetup
from plausible.core.bodies.simulate import simulate
from plausible.core.bodies.solve import solve_bodies
from plausible.core.errors import SetupError
from plausible.core.geometry import shapes
from plausible.core.goals.goal import Goal
from plausible.core.model.surface import Surface
from plausible.core.model.variations import Worlds
from plausible.core.work import finish
from support.pool import R, ball, on_table, rack
from support.sets import collider, energies, staircase

IDEAL = Surface(1.0, 0.0, rolling_friction=0.0)
CLOTH = collider(shapes.ground(40), Surface(0.5, 0.2 / 1e-4, rolling_friction=0.0), identity=99)


def deepest_overlap(run, times):
    count, worlds = len(run.setup.bodies), np.arange(len(run))
    moments = np.tile(np.asarray(times)[:, None], len(run))
    places = np.stack([run.trace(body, worlds, moments) for body in range(count)])
    first, second = np.triu_indices(count, 1)
    radii = run.setup.column("radius")
    return (
        (radii[first] + radii[second])[:, None, None]
        - np.linalg.norm(places[first] - places[second], axis=-1)
    ).max()


def total_energies(run, world):
    """After each moment at which any body changes course."""
    count = len(run.setup.bodies)
    times = np.unique(run.pieces.times[run.pieces.ids // count == world].round(9))
    total = 0.0
    for body in range(count):
        pieces, worlds = run.pieces_of(body)
        values, _ = energies(run, body)
        own = np.sort(pieces.times[worlds == world])
        total += values[np.sort(worlds) == world][own.round(9).searchsorted(times, "right") - 1]
    return total


@pytest.mark.parametrize("cut", [10, 30, 55])
def test_a_stunned_ball_leaves_at_right_angles_and_a_rolling_one_bends(cut):
    angle, slick = np.radians(cut), replace(IDEAL, friction=1e-4)
    other = ball(1, (2 * R * np.cos(angle) + 1e-6, 2 * R * np.sin(angle)), surface=slick)
    for roll, expected in (
        (0, np.pi / 2 - angle),
        (1, np.arctan(np.sin(angle) * np.cos(angle) / (np.sin(angle) ** 2 + 0.4))),
    ):
        cue = ball(0, (0, 0), (1, 0, 0), surface=slick, spin=(0, roll / R, 0))
        ends = simulate(BodySetup((cue, other), (CLOTH,), 2.0)).velocities[0]
        assert np.arctan2(ends[:, 1], ends[:, 0]) == pytest.approx([-expected, angle], abs=1e-3)
        assert np.linalg.norm(ends[1]) == pytest.approx(5 / 7 * np.cos(angle), rel=1e-3)


def test_a_row_of_five_passes_the_blow_to_the_last():
    row = [ball(n, (2 * R * n, 0), surface=IDEAL) for n in range(1, 6)]
    run = simulate(BodySetup((ball(0, (-0.2, 0), (1, 0, 0), surface=IDEAL), *row), (CLOTH,), 1.0))
    assert run.velocities[0, :, 0] == pytest.approx([0, 0, 0, 0, 0, 1], abs=1e-4)
    assert deepest_overlap(run, np.linspace(0, 1, 400)) < 1e-6


@pytest.mark.slow
def test_a_touching_rack_of_fifteen_never_overlaps_in_500_breaks():
    run = simulate(rack(15, end=0.6), Worlds.random(500))
    assert not run.cut_short.any()
    assert (
        deepest_overlap(
            run, np.concatenate([np.linspace(0.11, 0.14, 40), np.linspace(0.14, 0.6, 60)])
        )
        < 2e-5
    )
    assert run.positions[..., 2].max() < R + 0.02


def test_a_break_loses_energy_and_comes_to_rest_on_the_table_or_in_it():
    run = simulate(rack(), Worlds.random(12))
    assert np.isfinite(run.rest_times).all()
    assert (np.abs(run.positions) < (1.1, 0.62, 0.11)).all()
    for world in range(12):
        total = total_energies(run, world)
        assert total.max() <= total[0] + 1e-9
    again = simulate(rack(), run.variations(5))
    assert again.positions[0] == pytest.approx(run.positions[5], abs=1e-6)


def test_a_cushion_sends_a_rolling_ball_back_rolling_and_english_bends_it():
    def rebound(side_spin):
        cue = ball(0, (0.9, 0), (2, 0, 0), spin=(0, 2 / R, side_spin))
        return simulate(on_table([cue], end=0.3)).velocities[0, 0]

    assert rebound(0) == pytest.approx((-0.85 * 2 + 0.028, 0, 0), abs=0.002)
    assert rebound(40)[1] < -0.1


def test_momentum_is_kept_between_unequal_balls_in_flight():
    heavy = replace(ball(0, (0, 0.01), (1, 0, 0), spin=(3, 9, 20)), mass=2.0, position=(0, 0.01, 5))
    light = replace(ball(1, (0.2, 0)), position=(0.2, 0, 5.01))
    run = simulate(BodySetup((heavy, light), (CLOTH,), 0.5, (0, 0, 0), 8.0), Worlds.random(20))
    assert np.array([2.0, 0.17]) @ run.velocities == pytest.approx(
        np.tile((2, 0, 0), (20, 1)), abs=1e-9
    )
    assert run.velocities[:, 1, 0].min() > 1.5


def test_one_that_nothing_touches_moves_as_it_would_alone():
    alone = staircase()
    far = replace(alone.bodies[0], position=(3, 3, 1), identity=7, stream=7)
    together = simulate(replace(alone, bodies=(far, *alone.bodies)))
    assert together.positions[0, 1] == pytest.approx(simulate(alone).positions[0, 0], abs=1e-9)


def test_balls_settle_on_each_other_in_a_tube():
    tube = collider(
        shapes.lathe([(0, 0), (1.5 * R, 0), (1.5 * R, 1)], 12), Surface(0.4, 1.0), identity=99
    )
    balls = [
        replace(ball(n, (0, 0)), position=(0.01 * (-1) ** n, 0.002 * n, 0.05 + 0.08 * n))
        for n in range(3)
    ]
    run = simulate(BodySetup(tuple(balls), (tube,), 3.0))
    assert np.isfinite(run.rest_times).all()
    assert np.diff(run.positions[0, :, 2]) == pytest.approx(np.sqrt(3) * R, rel=0.08)
    assert deepest_overlap(run, np.linspace(0, 3, 300)) < 0.001


def test_overlapping_balls_are_named():
    with pytest.raises(SetupError, match="'Ball 0' and 'Ball 1' start inside each other"):
        simulate(on_table([ball(0, (0, 0)), ball(1, (R, 0))]))


def test_a_ball_that_only_moves_when_hit_is_solved_and_dragged():
    def aimed(place):
        cue = ball(0, (-0.5, 0), (0.6, 0, 0), velocity_spread=0.02)
        return on_table(
            [cue, ball(1, (-0.3, 0.02), goals=(Goal.rest((*place, R), 0.002),))], tilt=4
        )

    take = finish(solve_bodies(aimed((0.1, 0.17))))
    assert take.motions[1].positions[-1] == pytest.approx((0.1, 0.17, R), abs=0.002)
    drag = BodyDrag(aimed((0.1, 0.17)), take, 1)
    moved = [drag.move(aimed((0.1, 0.17 - 0.01 * min(step, 5)))) for step in range(9)][-1]
    assert moved.motions[1].positions[-1] == pytest.approx((0.1, 0.12, R), abs=0.002)
