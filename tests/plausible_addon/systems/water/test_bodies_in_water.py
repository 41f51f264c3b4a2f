from contextlib import suppress

import bpy
import numpy as np
import pytest
from plausible.core.geometry import shapes
from plausible.core.model.motion import Motion
from plausible.core.model.records import ImmersionRecord
from plausible.core.water.records import WaterRecord
from plausible.core.water.setup import Floater, Jumper
from plausible.plausible_addon.scene.impacts import impacts_of
from plausible.plausible_addon.scene.shot import Shot
from support.blender import add_ball, add_floor, add_goal, add_mesh, positions, take_of
from support.floating import ball_draught, block
from support.ponds import add_pond, pond_setup, record, thing


def ball_of(mass, radius=0.1, location=(0, 0, 0.5), velocity=(0, 0, 0)):
    ball = add_ball(radius=radius, location=location, velocity=velocity)
    ball.plausible.mass = mass
    return ball


def surface_at(pond, places):
    """Returns its heights under a place on each frame."""
    water = WaterRecord.of(take_of(pond))
    columns, weights = water.basin.surface_stencils(places - water.to_world[:3, 3])
    surfaces = list(water.surfaces())[1:]
    return np.array([e[c] @ w for e, c, w in zip(surfaces, columns, weights, strict=False)])


@pytest.mark.parametrize("has_bed", [True, False])
def test_a_rock_slows_and_stays_on_the_bed(scene, has_bed):
    scene.frame_end, add_pond().plausible.water.depth = 40, 0.5
    if has_bed:
        add_floor().location.z = -0.5
    rock = ball_of(5.0, 0.077, (0, 0, 1))
    bpy.ops.plausible.bake()
    heights = positions(rock, np.arange(1, 40, 0.25))[:, 2] + 0.5 - 0.077
    assert heights[np.argmax(heights < 0.02) :].max() < 0.03
    assert abs(heights[-1]) < 0.001


def test_floats_adds_no_plunge_to_a_body_that_water_bears(scene):
    scene.frame_end, ball = 72, ball_of(1.0)
    add_pond()
    ball.plausible.floats = True
    bpy.ops.plausible.bake()
    assert 0.1 - positions(ball, [72])[0, 2] == pytest.approx(ball_draught(0.1, 1.0), abs=0.004)


def test_a_current_leaves_a_light_ball_at_the_shore(scene):
    scene.frame_end, add_pond(1.0).plausible.water.current = 48, (0.5, 0, 0)
    ball = ball_of(0.0027, 0.02, (0, 0, 0.02))
    bpy.ops.plausible.bake()
    assert positions(ball, [48])[0] == pytest.approx((0.48, 0, 0.013), abs=0.002)


def test_a_wind_field_drives_a_boat(scene):
    scene.frame_end = 48
    add_pond()
    boat = add_mesh("Boat", block(0.3, 0.14, 0.08), (0, 0, 0.016), "BODY")
    bpy.ops.object.effector_add(type="WIND", rotation=(0, np.pi / 2, 0))
    bpy.context.object.field.strength = 10
    bpy.ops.plausible.bake()
    assert positions(boat, [48])[0, 0] > 0.1


@pytest.mark.parametrize("use_drag", [True, False])
def test_a_following_wind_field_adds_to_the_current(scene, use_drag):
    scene.frame_end, add_pond(4.0).plausible.water.current = 24, (1, 0, 0)
    ball = ball_of(0.005, 0.03, (-1, 0, 0.022), (1, 0, 0))
    ball.plausible.body.air.use_drag = use_drag
    bpy.ops.object.effector_add(type="WIND", rotation=(0, np.pi / 2, 0))
    bpy.context.object.field.strength = 2
    bpy.ops.plausible.solve()
    assert 1.01 < take_of(ball).motions[0].velocities_at(0.9)[0] < 1.25


def test_a_cork_lies_on_the_waves_that_a_turned_pond_shows(scene):
    scene.frame_end, pond = 36, add_pond(3.0, 64, (0.3, 0.2, 0))
    own = pond.plausible.water
    own.wave_height, own.wave_length, own.wave_heading, own.current = 0.06, 1.5, 1.0, (0.1, 0, 0)
    pond.rotation_euler.z = 0.5
    cork = ball_of(0.0168, 0.02, (0, 0, 0))
    bpy.ops.plausible.bake()
    path = positions(cork, range(1, 37))
    water = WaterRecord.of(take_of(pond))
    turned = (path - water.to_world[:3, 3]) @ water.to_world[:3, :3] + water.to_world[:3, 3]
    assert np.ptp(path[18:, 2]) > 0.02
    assert np.abs(path[:, 2] - surface_at(pond, turned))[18:].max() < 0.005


def test_a_floating_body_meets_its_goal_in_the_bake(scene):
    scene.frame_end, ball = 30, ball_of(1.0, velocity=(0.5, 0, 0))
    add_pond()
    ball.plausible.floats, ball.plausible.body.velocity_spread = True, 0.5
    add_goal(ball, "PASS", (0.3, 0.1, 0.04), frame=30, tolerance=0.02)
    bpy.ops.plausible.bake()
    assert np.linalg.norm(positions(ball, [30])[0] - (0.3, 0.1, 0.04)) < 0.02
    assert not ball.constraints


@pytest.mark.parametrize(
    ("side", "floats", "words"),
    [(2.0, False, "lighter than air"), (0.02, False, "any metal"), (0.08, True, "under 0.51 kg")],
)
def test_a_body_with_no_sensible_density_gets_a_sentence(scene, side, floats, words):
    scene.frame_end = 16
    add_pond(6.0)
    cube = add_mesh("Cube", block(side, side, side), (0, 0, side), "BODY")
    cube.plausible.floats = floats
    bpy.ops.plausible.solve()
    assert any(words in each and "'Cube'" in each for each in take_of(cube).notes)


def test_a_presets_mass_on_another_size_gets_the_right_one(scene):
    scene.frame_end, rock = 8, add_mesh("Rock", block(0.5, 0.4, 0.2), (0, 0, 0.2), "BODY")
    rock.select_set(True)
    bpy.context.view_layer.objects.active = rock
    bpy.ops.plausible.apply_preset(name="brick")
    add_pond(3.0, 8)
    bpy.ops.plausible.solve()
    assert any("floats in 'Pond'. Set its Mass to 76 kg" in each for each in take_of(rock).notes)


def test_a_body_that_is_left_behind_by_moving_water_misses(scene):
    scene.frame_end, pond, cork = 12, add_pond(0.3, 8), ball_of(0.01, 0.02, (0, 0, 0.03))
    cork.plausible.floats = True
    for frame, x in ((1, 0), (12, 0.01)):
        pond.location.x = x
        pond.keyframe_insert("location", frame=frame)
    with suppress(RuntimeError):
        bpy.ops.plausible.solve()
    (miss,) = take_of(cork).misses
    assert "Collider with Floats on" in miss.advice


@pytest.mark.parametrize(("height", "engine"), [(0.0, "AUTO"), (0.06, "AUTO"), (0.06, "RAPIER")])
def test_a_ball_on_a_collider_that_floats_is_told_of(scene, height, engine):
    scene.plausible.engine = engine
    scene.frame_end, own = 12, add_pond(3.0, 8).plausible.water
    own.wave_height, own.wave_length = height, 2.0
    add_mesh("Raft", block(1, 1, 0.2), (0, 0, 0), "COLLIDER").plausible.floats = True
    ball = ball_of(0.4, location=(0, 0, 0.2))
    with suppress(RuntimeError):
        bpy.ops.plausible.solve()
    said = [each.advice for each in take_of(ball).misses] if height else take_of(ball).notes
    assert any("Make 'Raft' a Body" in each for each in said)


def test_a_splash_is_an_impact_and_what_sinks_is_still_on_the_set(scene):
    scene.frame_end, add_pond(2.0, 8).plausible.water.depth = 24, 20.0
    add_floor().location = (100, 0, 0)
    rock = ball_of(8.0, location=(0, 0, 0.6))
    bpy.ops.plausible.solve()
    (splash,) = impacts_of(Shot(scene), [rock], 0.1)
    assert (splash.hits, splash.z) == ("Pond", pytest.approx(0, abs=1e-6))
    assert splash.seconds == pytest.approx(np.sqrt(1 / 9.81), abs=0.01)
    assert splash.speed == pytest.approx(np.sqrt(9.81), rel=0.03)
    assert not take_of(rock).notes


def test_speed_leaves_the_draught_as_it_is(scene):
    scene.frame_end, ball = 48, ball_of(1.0, location=(0, 0, 0.1))
    add_pond(2.0, 8)
    ball.plausible.body.speed = 2
    bpy.ops.plausible.solve()
    height = take_of(ball).motions[0].positions[-1, 2]
    assert 0.1 - height == pytest.approx(ball_draught(0.1, 1.0), abs=0.002)


def test_a_drifter_that_cannot_be_on_time_is_told_when_it_passes(scene):
    scene.frame_end, add_pond(3.0, 8).plausible.water.current = 13, (1, 0, 0)
    ball = ball_of(0.0168, 0.02, (0, 0, 0), (1, 0, 0))
    add_goal(ball, "PASS", (0.125, 0, 0), frame=13, tolerance=0.02)
    with suppress(RuntimeError):
        bpy.ops.plausible.solve()
    (miss,) = take_of(ball).misses
    assert "at 1 m/s, and comes nearest on frame 4," in miss.advice
    assert "Current" in miss.advice


@pytest.mark.parametrize(("mass", "is_dry"), [(10.0, True), (200.0, False)])
def test_the_surface_stays_out_of_a_bowl_until_it_sinks(scene, mass, is_dry):
    scene.frame_end, pond = 14, add_pond(2.0, 32)
    pond.plausible.water.depth = 1.0
    profile = [(0, 0), (0.2, 0), (0.3, 0.2), (0.28, 0.2), (0.19, 0.02), (0, 0.02)]
    bowl = add_mesh("Bowl", shapes.lathe(profile, 12), (0, 0, -0.06), "BODY")
    bowl.plausible.mass, bowl.plausible.body.shape = mass, "HULL"
    bpy.ops.plausible.bake()
    bottoms = positions(bowl, range(1, 15))
    is_under = surface_at(pond, bottoms) < bottoms[:, 2]
    assert is_under.all() if is_dry else not is_under[-1]


def test_a_puddle_has_no_kerb(scene):
    scene.frame_end = 24
    add_floor().plausible.surface.rolling_friction = 0.02
    add_pond(0.5, location=(0, 0, 0.004))
    ball = ball_of(0.4, location=(-0.6, 0, 0.1), velocity=(3, 0, 0))
    bpy.ops.plausible.bake()
    path = positions(ball, range(1, 25))
    assert path[-1, 0] > 0.5
    assert np.ptp(path[:, 2]) < 0.003


@pytest.mark.slow
def test_a_stone_skips_five_times_rings_the_pond_and_sinks_at_its_mark(scene):
    bpy.ops.plausible.add_example(name="skipping")
    bpy.ops.plausible.bake()
    stone, pond = scene.objects["Stone"], scene.objects["Water"]
    take, water = take_of(stone), WaterRecord.of(take_of(pond))
    times, surfaces = ImmersionRecord.of(take).skip_times, list(water.surfaces())
    assert len(times) == 5
    assert [e.hits for e in impacts_of(Shot(scene), [stone], 0.1)].count("Water") >= 6
    for time in times:
        place = take.motions[0].positions_at(time)
        near = water.basin.grid.gaussian_stencils(place[None], 0.1)[0]
        assert np.abs(surfaces[water.times.searchsorted(time) + 1][near]).max() > 0.002
    end = positions(stone, [scene.frame_end])[0]
    assert np.linalg.norm(end[:2] - stone.plausible.goals[1].target.location[:2]) < 0.2
    assert end[2] < -0.15


@pytest.mark.slow
def test_a_free_kick_goes_round_the_wall_and_a_paper_boat_arrives(scene):
    for name in ("free_kick", "paper_boat"):
        bpy.ops.plausible.add_example(name=name)
        obj = bpy.context.view_layer.objects.active
        bpy.ops.plausible.solve()
        assert not take_of(obj).misses
        if name == "free_kick":
            assert take_of(obj).motions[0].positions[:, 0].max() > 0.3
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def test_a_pad_dips_until_it_displaces_the_hopper_on_it():
    pad = Floater(thing(shapes.lathe([(0, 0.004), (0.2, 0.004), (0.2, -0.002)], 32)), 1)
    still, none = Motion.still((0, 0, 0.05)), np.zeros(0, dtype=bool)
    frog = Jumper(2, still, np.zeros((0, 6)), none, 0.05, mass=1.0)
    offsets = record(pond_setup(2.0, floaters=(pad,), jumpers=(frog,)))[0].offsets
    for each in ("1", "2"):
        assert offsets[each][-2, 3] == pytest.approx(-1.0 / (1000 * np.pi * 0.2**2), rel=0.02)
