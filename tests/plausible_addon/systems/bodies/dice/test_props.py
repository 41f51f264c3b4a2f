import bpy
import numpy as np
import pytest
from bpy import ops
from plausible.core.geometry import shapes
from plausible.plausible_addon import verbs
from plausible.plausible_addon.systems.bodies.dice.numbers import directions_of, number_along
from plausible.plausible_addon.systems.bodies.dice.objects import KINDS
from plausible.plausible_addon.ui.overlay import sketch_of
from support.blender import (
    add_floor,
    add_goal,
    add_mesh,
    bake_errors,
    matrices,
    motion_of,
    positions,
    take_of,
)


def shown(obj, frame=72):
    return number_along(obj, matrices(obj, [frame])[0, 2, :3])


def added(kind):
    add_floor().plausible.surface.restitution = 0.5
    ops.plausible.add_prop(kind=kind)
    return bpy.context.object


@pytest.mark.parametrize("kind", KINDS)
def test_every_prop_ends_as_asked_and_its_mesh_is_untouched(kind):
    obj = added(kind)
    vertices, count = [each.co[:] for each in obj.data.vertices], len(directions_of(obj))
    if count:
        ops.plausible.pick_face(number=count)
    else:
        add_goal(obj, "FACE_UP")
    ops.plausible.bake()
    assert shown(obj) == count
    assert count or matrices(obj, [72])[0, 2, 2] > 0.998
    assert take_of(obj).notes == ()
    assert [each.co[:] for each in obj.data.vertices] == vertices


@pytest.mark.slow
def test_a_coin_shows_the_side_that_is_reported_for_50_seeds(scene):
    coin, scene.frame_end = added("COIN"), 40
    coin.plausible.body.spin, coin.plausible.body.free_pose = (0, 40, 0), False
    for seed in range(50):
        scene.plausible.seed = seed
        coin.plausible.body.free_pose = seed >= 6
        ops.plausible.pick_face(number=1 + seed % 2)
        ops.plausible.bake()
        assert shown(coin, 40) == 1 + seed % 2


def test_no_corner_is_seen_to_sink_at_a_twentieth_of_the_speed(scene):
    die = added("D6")
    die.location.z, scene.plausible.time_scale, scene.frame_end = 0.05, 0.05, 220
    ops.plausible.bake()
    corners = np.column_stack([shapes.box((-0.008,) * 3, (0.008,) * 3)[0], np.ones(8)])
    frames = np.arange(1, 220, 0.5)
    assert (matrices(die, frames)[:, 2] @ corners.T).min() > -0.0003
    assert bake_errors(die, frames)[0] < 8e-5


def test_its_origin_and_scale_do_not_matter_and_its_own_centre_of_mass_does(scene):
    add_floor()
    scene.plausible.variability = 0
    vertices, triangles = shapes.box((-0.05, -0.03, -0.1), (0.05, 0.03, 0.1))
    box = add_mesh("Box", (vertices / (2, 1, 4) + 1, triangles), (-2, -1, -3.7), "BODY")
    box.scale = (2, 1, 4)
    ops.plausible.bake()
    assert motion_of(box).positions[-1] == pytest.approx((0, 0, 0.1), abs=0.002)
    assert positions(box, [72])[0] == pytest.approx((-2, -1, -3.9), abs=0.06)
    box.plausible.body.use_centre, box.plausible.body.centre = True, (1, 1, 1 - 0.08 / 4)
    ops.plausible.solve()
    assert motion_of(box).positions[-1, 2] == pytest.approx(0.02, abs=0.002)


def test_a_concave_mesh_says_that_its_hull_is_used_and_shows_it():
    add_floor()
    ops.mesh.primitive_monkey_add(size=0.2, location=(0, 0, 0.3))
    monkey = bpy.context.object
    monkey.plausible.role, monkey.plausible.body.shape = "BODY", "HULL"
    ops.plausible.solve()
    take = take_of(monkey)
    assert "'Suzanne' is concave" in take.notes[0]
    assert len(sketch_of(monkey, take, [0], False).line_arrays[0]) > 800 + 4 * 60


@pytest.mark.slow
def test_seven_becomes_snake_eyes_on_the_marks(scene):
    ops.plausible.add_example(name="snake_eyes")
    dice = [each for each in scene.objects if each.plausible.role == "BODY"]
    ops.plausible.bake()
    assert sum(shown(each, 1) for each in dice) == 7
    for each in dice:
        assert shown(each) == 1
        assert (
            np.linalg.norm(positions(each, [72])[0] - each.plausible.goals[1].target.location)
            < 0.0051
        )


@pytest.mark.slow
def test_six_dice_end_in_a_row_after_real_bounces(scene):
    ops.plausible.add_example(name="dice_row")
    ops.plausible.bake()
    dice = sorted((each for each in scene.objects if each.plausible.role == "BODY"), key=shown)
    ends = np.array([positions(each, [72])[0] for each in dice])
    assert [shown(each) for each in dice] == [1, 2, 3, 4, 5, 6]
    assert np.abs(ends - [(0.04 * (n - 2.5), 0, 0.008) for n in range(6)]).max() < 0.0051
    assert min(len(motion_of(each).events) for each in dice) > 2
    assert verbs.check(scene) == []


def baked_example(scene, name):
    ops.plausible.add_example(name=name)
    ops.plausible.bake()
    assert verbs.check(scene) == []
    return [each for each in scene.objects if each.plausible.role == "BODY"]


def assert_rests_on_its_mark(obj, tolerance):
    before, last = matrices(obj, [71, 72])
    assert last == pytest.approx(before, abs=1e-5)
    mark = obj.plausible.goals[1].target.location
    assert np.linalg.norm(last[:2, 3] - mark[:2]) < tolerance + 1e-4


@pytest.mark.slow
def test_coin_toss_turns_over_and_lands_heads(scene):
    (coin,) = baked_example(scene, "coin_toss")
    heads_up = matrices(coin, range(1, 73))[:, 2, 2]
    assert heads_up.min() < -0.5
    assert heads_up[-1] > 0.999
    assert_rests_on_its_mark(coin, 0.005)


@pytest.mark.slow
def test_dice_set_ends_with_each_die_on_its_highest_number(scene):
    dice = baked_example(scene, "dice_set")
    numbers = sorted((each.plausible.die.sides, shown(each)) for each in dice)
    assert numbers == [(sides, sides) for sides in (4, 6, 8, 10, 12, 20)]
    for die in dice:
        assert_rests_on_its_mark(die, 0.008)
