"""Each engine is the other's test: Rapier does with a ball what the exact engine does."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from plausible.core import Air, Goal, Motion, Surface, SurfaceMap, Texture, Worlds, finish, simulate
from plausible.core.bodies.solve import solve_from
from plausible.core.geometry import shapes
from plausible.plausible_addon.rapier.engine import RapierEngine
from support import solids
from support.blender import add_floor, add_mesh, matrices, motion_of, take_of
from support.dice import on_table, thrown
from support.engines import on_rapier
from support.prop_scenes import add_slab, with_preset
from support.sets import ball_on, collider, with_body

pytestmark = pytest.mark.slow

FLOOR = shapes.ground(20)


def both(setup):
    return simulate(setup), simulate(on_rapier(setup))


def gap(exact, stepped, until):
    times = np.linspace(0, until, 200)
    offsets = exact.motion(0).positions_at(times) - stepped.motion(0).positions_at(times)
    return np.linalg.norm(offsets, axis=1).max()


def test_the_same_bounces_are_dealt_the_same_accidents():
    setup = ball_on(FLOOR, (0, 0, 0.6), (0.5, 0, 0), 1.2, max_tilt=0.1, restitution_spread=0.1)
    exact, stepped = both(with_body(setup, velocity_spread=0.2))
    assert len(exact.variations(0)) > 4
    assert np.array_equal(exact.variations(0).addresses, stepped.variations(0).addresses)
    assert gap(exact, stepped, 1.2) < 0.015
    assert gap(exact, simulate(replace(setup, variability=0)), 1.2) > 0.1


def test_a_superball_reverses_its_spin():
    setup = ball_on(FLOOR, (0, 0, 0.5), (1, 0, 0), 0.8, friction=2, tangential_restitution=0.8)
    assert gap(*both(with_body(setup, spin=(0, -120, 0))), 0.8) < 0.01


@pytest.mark.parametrize("restitution", [0.5, 1.0])
def test_no_bounce_adds_energy_and_none_dips_into_the_floor(restitution):
    setup = ball_on(FLOOR, (0, 0, 1), end=3, restitution=restitution, max_tilt=0.3)
    run = simulate(on_rapier(setup), Worlds.random(6))
    for world in range(6):
        motion, times = run.motion(world), np.linspace(0, 3, 3000)
        assert 0.0195 < motion.positions_at(times)[:, 2].min() < 0.025
        flights = (motion.events.times[1:] + motion.events.times[:-1])[:4] / 2
        speeds = np.linalg.norm(motion.velocities_at(flights), axis=1)
        assert (speeds**2 / 2 + 9.81 * motion.positions_at(flights)[:, 2]).max() < 9.81 * 1.002


def test_rolling_friction_stops_it_at_the_analytic_distance():
    setup = ball_on(FLOOR, (0, 0, 0.02), (1, 0, 0), rolling_friction=0.05)
    run = simulate(on_rapier(with_body(setup, spin=(0, 50, 0))))
    assert run.positions[0, 0, 0] == pytest.approx(1 / (2 * 0.05 * 9.81), rel=0.03)
    assert run.rest_times[0, 0] == pytest.approx(1 / (0.05 * 9.81), rel=0.05)


def test_the_air_slows_it_and_gusts_carry_it():
    setup = ball_on(FLOOR, (0, 0, 9), (8, 0, 0), 1.2)
    exact, stepped = both(with_body(setup, air=Air(0.1, (0, 3, 0), 2.0)))
    assert gap(exact, stepped, 1.2) < 0.02 < 1 < gap(exact, simulate(setup), 1.2)


def test_a_friction_map_and_a_bumper_count():
    ice = Texture(friction=SurfaceMap(np.zeros((2, 3))))
    setup = ball_on(FLOOR, (0, 0, 0.02), (1, 0, 0), 1.0)
    icy = replace(setup, colliders=(collider(FLOOR, textures=(ice,)),))
    assert simulate(on_rapier(icy)).velocities[0, 0, 0] == pytest.approx(1, abs=0.01)
    assert simulate(on_rapier(setup)).velocities[0, 0, 0] == pytest.approx(5 / 7, abs=0.01)
    assert gap(*both(ball_on(FLOOR, (0, 0, 0.3), end=0.8, kick=1.0)), 0.8) < 0.015


@pytest.mark.parametrize("speed", [1, 10])
def test_a_keyed_plane_hits_it_at_any_speed(speed):
    vertices, triangles = shapes.ground(0.4)
    path = Motion.through([0, 1], np.array([(-0.103, 0, 1), (speed - 0.103, 0, 1)]))
    paddle = collider((vertices[:, ::-1], triangles), motion=path)
    setup = replace(ball_on(FLOOR, (0, 0, 1), end=0.3), colliders=(paddle,), gravity=(0, 0, 0))
    assert simulate(on_rapier(setup)).velocities[0, 0, 0] == pytest.approx(1.8 * speed, rel=0.01)


def test_it_leaves_its_carrier_passes_what_it_ignores_and_is_handed_back():
    shelf = (shapes.ground(2)[0] + (0, 0, 0.3), shapes.ground(2)[1])
    hand = collider(shapes.box((-0.03, -0.03, 0.55), (0.03, 0.03, 0.61)), identity=3)
    setup = ball_on(FLOOR, (0, 0, 0.6), (0.3, 0, 0), 2.0)
    setup = replace(setup, colliders=(*setup.colliders, collider(shelf, identity=2), hand))
    back = Motion.through([0.71], np.zeros((1, 3)))
    exact, stepped = both(
        with_body(setup, release=0.101, ignores=(1,), carriers=(2,), handover=back)
    )
    assert (stepped.motion(0).start, stepped.motion(0).end) == pytest.approx((0.101, 0.71))
    assert gap(exact, stepped, 0.71) < 0.01


def test_a_world_is_the_same_alone_as_where_it_forked_from_others():
    setup = on_rapier(on_table(thrown(velocity_spread=0, spin_spread=0), end=0.8))
    batch = simulate(setup, Worlds.random(5))
    assert len(np.unique(batch.positions.round(6), axis=0)) == 5
    for world in (0, 3):
        alone = simulate(setup, batch.variations(world))
        assert np.array_equal(alone.positions[0], batch.positions[world])
        assert np.array_equal(alone.motion(0).positions, batch.motion(world).positions)


def test_a_touch_counts_however_gentle_it_is():
    wall = collider(shapes.box((0.1, -1, 0), (0.2, 1, 1)), identity=2)
    setup = ball_on(FLOOR, (0, 0, 0.02), (0.07, 0, 0), 2.5)
    setup = replace(setup, colliders=(*setup.colliders, wall))
    goals = (Goal("TOUCH", collider=2), Goal("NEVER_TOUCH", collider=2))
    take = finish(solve_from(simulate(on_rapier(with_body(setup, goals=goals)))))
    assert [each.goal for each in take.misses] == [1]


def test_a_goal_is_met_by_the_same_search():
    surface = Surface(0.5, 0.7, 0, 0.2, 0.07)
    setup = ball_on(FLOOR, (0, 0, 0.3), (0.8, 0, 0), 1.5, body={"velocity_spread": 0.2})
    setup = on_rapier(with_body(setup, surface=surface))
    mark = simulate(setup).positions[0, 0] + (0.04, 0.04, 0)
    take = finish(solve_from(simulate(with_body(setup, goals=(Goal.rest(mark, 0.005),)))))
    assert not take.misses
    assert np.linalg.norm(take.motions[0].positions[-1] - mark) < 0.005


def test_a_keyed_collider_far_from_the_start_still_counts():
    path = Motion.through([0, 1], np.array([(3, 0, 0), (3, 0.1, 0)]))
    wall = collider(shapes.box((0, -1, 0), (0.1, 1, 2)), identity=2, motion=path)
    setup = ball_on(FLOOR, (0, 0, 1), (8, 0, 0), 0.44)
    exact, stepped = both(replace(setup, colliders=(*setup.colliders, wall)))
    assert stepped.velocities[0, 0, 0] == pytest.approx(exact.velocities[0, 0, 0], rel=0.01)
    assert stepped.velocities[0, 0, 0] < 0


def test_a_cylinder_twirls_for_as_long_as_it_slides(scene):
    scene.plausible.engine, scene.plausible.variability, scene.frame_end = "RAPIER", 0, 36
    add_floor()
    mug = add_mesh("Mug", solids.cylinder(0.045, 0.03), (0, 0, 0.015), "BODY")
    mug.plausible.body.velocity, mug.plausible.body.spin = (3, 0, 0), (0, 0, 4)
    bpy.ops.plausible.bake()
    poses = matrices(mug, range(1, 37))
    turn = np.unwrap(np.arctan2(poses[:, 1, 0], poses[:, 0, 0]))[-1]
    # On its rim, its spin falls in step with its speed.
    assert turn == pytest.approx(4 / 3 * poses[-1, 0, 3], rel=0.2)


def test_a_take_that_stores_no_way_of_friction_replays_with_the_old_one():
    engine = RapierEngine.tuned_for(on_table(thrown()))
    assert RapierEngine.from_settings(engine.settings) == engine
    older = RapierEngine.from_settings(engine.settings[:8])
    assert older.tuning == replace(engine.tuning, twirls=False)


@pytest.mark.parametrize("spin", [-10, 5])
def test_a_hollow_mug_is_not_tripped_as_it_twirls(scene, spin):
    scene.plausible.variability, scene.frame_end = 0, 24
    add_slab("Bar", (-0.5, -0.3, -0.1), (4.5, 0.3, 0))
    mug = with_preset(add_mesh("Mug", solids.mug()), "glass")
    mug.plausible.body.velocity, mug.plausible.body.spin = (3.4, 0, 0), (0, 0, spin)
    bpy.ops.plausible.solve()
    assert not len(motion_of(mug).events.times)


def test_a_hollow_mug_slides_over_the_seam_of_a_floor(scene):
    scene.plausible.variability, scene.frame_end = 0, 8
    add_floor().plausible.surface.friction = 0.5
    wall = [(0, 0), (0.044, 0), (0.044, 0.095), (0.04, 0.095), (0.04, 0.005), (0, 0.005)]
    mug = add_mesh("Mug", shapes.lathe(wall, 32), role="BODY")
    mug.plausible.body.velocity, mug.plausible.surface.friction = (0.8, 0, 0), 0.2
    bpy.ops.plausible.solve()
    travel = motion_of(mug).positions_at([0.25])[0, 0]
    assert travel == pytest.approx(0.8 * 0.25 - 0.1 * 9.81 * 0.25**2 / 2, rel=0.03)


def test_a_flat_box_does_not_sink_over_a_sharp_rim(scene):
    scene.plausible.engine, scene.frame_end = "RAPIER", 10
    profile = [(0, 0), (0.15, 0), (0.24, 0.12), (0.23, 0.12), (0.145, 0.01), (0, 0.01)]
    add_mesh("Bowl", shapes.lathe(profile), role="COLLIDER")
    halves, place = np.array([0.02, 0.011, 0.0055]), (-0.04995137, -0.23389374, 0.3)
    box = add_mesh("Box", shapes.box(-halves, halves), place, "BODY")
    box.rotation_euler = (5.88304806, 3.44734001, 5.9000082)
    box.modifiers.new("Bevel", "BEVEL").width = 0.002
    bpy.ops.plausible.solve()
    assert not take_of(box).misses
