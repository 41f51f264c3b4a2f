from dataclasses import replace

import numpy as np
import pytest
from plausible.core.bodies.simulate import simulate
from plausible.core.errors import SetupError
from plausible.core.geometry import shapes
from plausible.core.maths import rotations
from plausible.core.model.variations import Variations, Worlds
from support.sets import (
    G,
    ball_on,
    collider,
    energies,
    energy_gained,
    staircase,
    uneven_ground,
    with_body,
)

FLOOR = shapes.ground(400)


def leaving(run):
    """Velocity and spin just after the first bounce, in every world."""
    pieces = run.pieces
    rows = [np.flatnonzero((pieces.ids == w) & (pieces.times > 0))[0] for w in range(len(run))]
    return pieces.paths[rows, 1], pieces.spins[rows]


def test_impact_times_are_exact():
    times = simulate(ball_on(FLOOR, (0, 0, 1.02), restitution=0.5)).impacts.times
    fall = np.sqrt(2 / G)
    assert times[:3] == pytest.approx([fall, 2 * fall, 2.5 * fall], abs=1e-12)


def test_a_perfect_ball_keeps_its_apex_for_100_bounces():
    motion = simulate(ball_on(FLOOR, (0, 0, 1.02), end=92, restitution=1.0)).motion(0)
    assert len(motion.events) > 100
    assert motion.positions_at(motion.events.times[99:101].mean())[2] == pytest.approx(
        1.02, rel=1e-9
    )


@pytest.mark.parametrize("mesh", [FLOOR, uneven_ground(5000), shapes.box((-1, -1, 0), (1, 1, 2))])
def test_tilt_never_adds_energy_or_sends_it_inside(mesh):
    setup = ball_on(
        mesh, (0, 0, 0.6), (1.5, 0.3, 0), end=2.5,
        restitution=1.0, max_tilt=0.6, restitution_spread=0.3, tangential_restitution=0.9,
    )  # fmt: skip
    run = simulate(setup, Worlds.random(60))
    assert energy_gained(*energies(run)) < 1e-9
    points = np.concatenate(
        [run.motion(w).positions_at(np.linspace(0, 2.5, 300)) for w in range(20)]
    )
    assert setup.scenery.nearest(points, 0.02).times.min() > 0.0195


@pytest.mark.parametrize("side", [1, -1])
def test_a_bullet_bounces_off_a_sheet_from_either_side(side):
    setup = ball_on(shapes.ground(2), (0.1, 0.2, side), (0, 0, -200 * side), 0.02, 0.005)
    assert simulate(setup).positions[0, 0, 2] * side > 1


def test_it_meets_an_edge_and_a_corner_where_geometry_says():
    block = shapes.box((-1, -1, -1), (0, 0, 0))
    for offset in ([0.012, -0.5], [0.009, 0.008]):
        impacts = simulate(ball_on(block, (*offset, 0.5))).impacts
        out = np.maximum(offset, 0)
        height = np.sqrt(0.02**2 - out @ out)
        assert impacts.times[0] == pytest.approx(np.sqrt(2 * (0.5 - height) / G), abs=1e-10)
        assert impacts.normals[0] == pytest.approx(np.append(out, height) / 0.02, abs=1e-8)


@pytest.mark.parametrize("factor", [2 / 5, 2 / 3])
@pytest.mark.parametrize(("tangential", "friction"), [(0, 2.0), (1, 2.0), (0.6, 0.05)])
def test_spin_follows_the_closed_form(factor, tangential, friction):
    setup = ball_on(
        FLOOR, (0, 0, 0.52), (2, 0, 0), body={"spin": (0, -40, 0), "inertia_factor": factor},
        restitution=0.9, tangential_restitution=tangential, friction=friction,
    )  # fmt: skip
    (velocity,), (spin,) = leaving(simulate(setup))
    slip, approach = 2 + 0.02 * 40, np.sqrt(G)
    loss = min(factor * (1 + tangential) * slip / (1 + factor), friction * 1.9 * approach)
    assert velocity == pytest.approx([2 - loss, 0, 0.9 * approach])
    assert spin[1] == pytest.approx(-40 + loss / factor / 0.02)


def test_the_normal_turns_no_further_than_max_tilt_times_variability():
    setup = ball_on(
        FLOOR, (0, 0, 1), end=0.6, restitution=1.0, friction=0.0, max_tilt=np.radians(4)
    )
    velocities, _ = leaving(simulate(replace(setup, variability=2.0), Worlds.random(1500)))
    turns = np.degrees(np.arccos(velocities[:, 2] / np.linalg.norm(velocities, axis=1)))
    assert 15.5 < turns.max() <= 16 + 1e-6


@pytest.mark.parametrize("backscatter", [True, False])
def test_only_some_surfaces_send_a_ball_back_where_it_came_from(backscatter):
    setup = ball_on(
        FLOOR, (0, 0, 1), (0.3, 0, 0), 0.6, friction=0.0, max_tilt=0.3, backscatter=backscatter
    )
    velocities, _ = leaving(simulate(setup, Worlds.random(400)))
    assert (velocities[:, 0] < 0).any() == backscatter


def test_variability_zero_is_the_textbook_whatever_the_seed():
    run = simulate(replace(staircase(), variability=0.0), Worlds.random(5))
    assert np.ptp(run.positions, axis=0).max() == 0
    assert len(run.variations(0)) == 0


def test_a_world_does_not_depend_on_its_batch_and_replays_from_its_variations():
    setup = staircase()
    few, many = (simulate(setup, Worlds.random(count, 3)) for count in (4, 90))
    assert many.positions[:4] == pytest.approx(few.positions, abs=1e-7)
    assert simulate(setup, many.variations(57)).positions[0] == pytest.approx(
        many.positions[57], abs=1e-7
    )


def test_another_collider_reshuffles_nothing():
    setup = staircase(seed=5)
    far = collider(shapes.box((50, 50, 0), (51, 51, 1)), identity=9)
    wider = replace(setup, colliders=(far, *setup.colliders))
    assert simulate(wider, Variations()).positions == pytest.approx(
        simulate(setup).positions, abs=1e-7
    )


def test_a_dirty_mesh_acts_as_the_clean_one():
    vertices, triangles = shapes.staircase(5, 0.17, 0.28, 1.6)
    dirty = np.concatenate(
        [triangles[::2, ::-1], triangles[1::2], triangles[:4], [[0, 0, 1], [2, 2, 2]]]
    )
    loose = (vertices[dirty].reshape(-1, 3), np.arange(dirty.size).reshape(-1, 3))
    clean = staircase()
    stairs = replace(clean.colliders[0], vertices=loose[0], triangles=loose[1])
    messy = replace(clean, colliders=(stairs, *clean.colliders[1:]))
    found, wanted = (simulate(each, Worlds.random(30)).positions for each in (messy, clean))
    assert found == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize("height", [0.02, 0.015])
def test_a_ball_on_or_a_little_in_the_floor_is_eased_out(height):
    run = simulate(ball_on(FLOOR, (0, 0, height)))
    assert run.motion(0).positions_at(np.linspace(0, 4, 50)) == pytest.approx(
        np.tile([0, 0, 0.02], (50, 1))
    )


def test_a_buried_ball_is_refused_by_both_names():
    with pytest.raises(SetupError, match="'Ball' starts buried in 'Set'"):
        simulate(ball_on(FLOOR, (0, 0, 0.003)))
    with pytest.raises(SetupError, match="'Ball' starts buried in 'Set'"):
        simulate(ball_on(shapes.box((-1, -1, -1), (1, 1, 0)), (0, 0, -0.05)))


def test_a_ball_that_leaves_the_set_falls_to_the_end():
    run = simulate(ball_on(uneven_ground(2000), (5, 0, 1), end=10))
    assert run.positions[0, 0, 2] == pytest.approx(1 - G * 50)
    assert np.isinf(run.rest_times).all()


def test_the_same_motion_far_from_the_origin_and_under_tilted_gravity():
    setup = replace(staircase(), variability=0.0)
    turn = rotations.to_matrix(rotations.from_turn(np.array([0.4, -0.7, 0.2])))
    far = np.array([5000.0, -3000.0, 100.0])
    ball = setup.bodies[0]
    moved = replace(
        with_body(
            setup, position=tuple(turn @ ball.position + far), velocity=tuple(turn @ ball.velocity)
        ),
        colliders=tuple(replace(c, vertices=c.vertices @ turn.T + far) for c in setup.colliders),
        gravity=tuple(turn @ setup.gravity),
    )
    wanted = turn @ simulate(setup).positions[0, 0] + far
    assert simulate(moved).positions[0, 0] == pytest.approx(wanted, abs=1e-6)


def test_without_gravity_it_drifts_between_walls():
    setup = ball_on(shapes.box((-1, -1, -1), (1, 1, 1)), (0, 0, 0), (0.98, 0, 0), restitution=1.0)
    run = simulate(replace(setup, gravity=(0, 0, 0)))
    assert run.impacts.times == pytest.approx([1, 3])
