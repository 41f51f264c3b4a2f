"""Goals for knock-downs, containers, heights and order, judged in the evaluated scene."""

import bpy
import numpy as np
import pytest
from plausible.core.geometry import shapes
from plausible.plausible_addon.rapier.engine import RapierEngine
from support.blender import (
    add_ball,
    add_floor,
    add_goal,
    add_mesh,
    link,
    matrices,
    positions,
    take_of,
)
from support.prop_scenes import add_slab, copies, cubes_in_a_bin, with_preset

ENGINES = ["EXACT", "RAPIER"]
pytestmark = [pytest.mark.usefixtures("no_cures"), pytest.mark.slow]


def select(*objects):
    for each in bpy.context.scene.objects:
        each.select_set(each in objects)
    bpy.context.view_layer.objects.active = objects[0]


def misses_of(obj):
    bpy.ops.plausible.solve()
    return [(each.problem, each.advice) for each in take_of(obj).misses]


def skittles(scene, places, spread=1.2):
    """A ball rolls along X, and can be steered a little to either side."""
    scene.frame_end = 16
    add_slab("Floor", (-2, -2, -0.1), (4, 2, 0))
    block = with_preset(
        add_mesh("Skittle", shapes.box((-0.01, -0.03, 0), (0.01, 0.03, 0.2))), "box"
    )
    ball = add_ball(radius=0.06, location=(-0.4, 0, 0.06), velocity=(3, 0, 0))
    ball.plausible.body.velocity_spread = spread
    return ball, copies(block, [(x, y, 0) for x, y in places])


def tilt(obj, frame):
    return np.degrees(np.arccos(np.clip(matrices(obj, [frame])[0, 2, 2], -1, 1)))


@pytest.mark.parametrize(("engine", "left"), [("RAPIER", 1), ("EXACT", 1)])
def test_one_skittle_topples_and_the_other_stays(scene, engine, left):
    scene.plausible.engine = engine
    others = [(0, 1), (0, -1)] if engine == "RAPIER" else []  # enough for the search of a crowd
    _, blocks = skittles(scene, [(0, 0.08), (0, -0.08), *others])
    add_goal(blocks[left], "STAY")
    add_goal(blocks[1 - left], "TOPPLE")
    bpy.ops.plausible.bake()
    first, last = positions(blocks[left], [1, scene.frame_end])
    assert np.linalg.norm(last - first) < 0.01
    assert tilt(blocks[left], scene.frame_end) < 10
    assert tilt(blocks[1 - left], scene.frame_end) > 45


def test_knock_downs_that_are_missed_say_how(scene):
    scene.plausible.engine, scene.plausible.variability = "RAPIER", 0
    ball, (hit, far) = skittles(scene, [(0, 0), (0, 1.5)], spread=0)
    add_goal(hit, "STAY")
    add_goal(far, "TOPPLE")
    assert {each for each, _ in misses_of(ball)} == {"is knocked over", "stays standing"}


def test_a_ball_cannot_topple():
    add_floor()
    add_goal(add_ball(), "TOPPLE")
    with pytest.raises(RuntimeError, match="'Ball' is a sphere, which cannot topple"):
        bpy.ops.plausible.solve()


def region_at(place, half=0.05):
    return add_mesh("Region", shapes.box((-half,) * 3, (half,) * 3), place)


@pytest.mark.parametrize(
    "rival",
    [
        lambda obj: add_goal(obj, "TOPPLE"),
        lambda obj: add_goal(obj, "REST", (1, 0, 0)),
        lambda obj: add_goal(obj, "POSE", (1, 0, 0)),
        lambda obj: add_goal(obj, "FACE_UP", axis=(1, 0, 0)),
        lambda obj: add_goal(obj, "INSIDE", target=region_at((1, 0, 0))),
    ],
)
def test_what_contradicts_stay_is_named(scene, rival):
    scene.plausible.engine = "RAPIER"
    ball, (block,) = skittles(scene, [(0, 1.5)])
    add_goal(block, "STAY")
    rival(block)
    ((_, advice),) = misses_of(ball)
    assert "conflicts with Stay" in advice


@pytest.mark.parametrize(("engine", "unit"), [("EXACT", 1.0), ("EXACT", 0.5), ("RAPIER", 1.0)])
def test_it_ends_inside_a_turned_and_scaled_mesh(scene, engine, unit):
    scene.plausible.engine, scene.unit_settings.scale_length, scene.frame_end = engine, unit, 16
    add_floor()
    ball = add_ball()
    ball.plausible.body.velocity_spread = 0.3
    bpy.ops.plausible.bake()
    region = region_at(positions(ball, [16])[0] + (0, 0.08, 0))
    region.scale, region.rotation_euler.z = (-2, 0.6, 3), 0.4
    add_goal(ball, "INSIDE", target=region)
    bpy.ops.plausible.bake()
    own = np.linalg.inv(matrices(region, [16])[0]) @ matrices(ball, [16])[0]
    assert np.abs(own[:3, 3]).max() < 0.05


def test_a_region_needs_a_volume():
    floor = add_floor()
    goal = add_goal(add_ball(), "INSIDE")
    for goal.target in (floor, link("Empty")):
        with pytest.raises(RuntimeError, match="which has no volume"):
            bpy.ops.plausible.solve()


@pytest.mark.parametrize("engine", ENGINES)
def test_it_tops_out_at_a_height_after_a_bounce(scene, engine):
    scene.plausible.engine, scene.frame_end = engine, 24
    add_floor()
    ball = with_preset(add_ball(location=(0, 0, 0.2)), "superball")
    ball.plausible.body.velocity_spread = 1.0

    def second_top():
        heights = positions(ball, np.arange(1, 24, 0.25))[:, 2]
        is_top = (heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:])
        return heights[1:-1][is_top & (np.minimum.accumulate(heights)[1:-1] < 0.07)][1]

    bpy.ops.plausible.bake()
    wanted = second_top() + 0.015
    add_goal(ball, "HEIGHT", (5, 5, wanted), count=2, tolerance=0.004)
    bpy.ops.plausible.bake()
    assert second_top() == pytest.approx(wanted, abs=0.005)


def test_a_height_after_a_bounce_that_never_comes_is_missed(scene):
    scene.plausible.variability = 0
    add_floor()
    add_goal(ball := add_ball(), "HEIGHT", (0, 0, 0.3), count=90)
    assert "has no bounce 90" in misses_of(ball)[0][0]


def between_walls(scene, engine):
    """A ball that is sent at either wall comes back to the other."""
    scene.plausible.engine, scene.frame_end = engine, 18
    scene.use_gravity = False
    walls = [add_slab(f"Wall {x}", (x - 0.05, -3, -3), (x + 0.05, 3, 3)) for x in (-0.2, 0.2)]
    ball = with_preset(add_ball(location=(0, 0, 0), velocity=(0.05, 0, 0)), "superball")
    ball.plausible.body.velocity_spread = 1.5
    return ball, walls


@pytest.mark.parametrize("engine", ENGINES)
def test_touches_happen_in_order_and_can_be_reordered(scene, engine):
    ball, walls = between_walls(scene, engine)
    add_goal(ball, "TOUCH", target=walls[0])
    add_goal(ball, "TOUCH", target=walls[1], after_previous=True)
    for first in (-1, 1):
        bpy.ops.plausible.bake()
        across = positions(ball, np.arange(1, 18, 0.1))[:, 0] * first
        assert 0 < np.argmax(across > 0.093) < np.argmax(across < -0.093)
        bpy.ops.plausible.move_goal(index=1)


def test_marks_are_passed_in_order(scene):
    ball, _ = between_walls(scene, "EXACT")
    add_goal(ball, "PASS", (0.07, 0.1, 0), tolerance=0.02)
    add_goal(ball, "PASS", (-0.07, 0.3, 0), tolerance=0.02, after_previous=True)
    assert misses_of(ball) == []
    ball.plausible.body.velocity_spread = 0  # it can no longer go far and then come back
    ball.plausible.body.velocity, ball.plausible.goals[0].tolerance = (0, 1, 0), 0.08
    ball.plausible.goals[1].tolerance, scene.plausible.variability = 0.08, 0
    bpy.ops.plausible.move_goal(index=1)
    assert misses_of(ball)[0][0].startswith("passes it before Pass Through")


def test_frames_that_are_out_of_order_are_named(scene):
    ball, walls = between_walls(scene, "EXACT")
    add_goal(ball, "TOUCH", target=walls[0], frame=16)
    add_goal(ball, "TOUCH", target=walls[1], frame=10, after_previous=True)
    assert all("conflicts with Touch" in advice for _, advice in misses_of(ball))
    assert take_of(ball).misses


def test_one_click_gives_a_selection_a_goal(scene):
    ball, blocks = skittles(scene, [(0, 0), (0, 0.5), (0, 1)])
    blocks[2].plausible.locked = True
    select(*blocks, scene.objects["Floor"])
    bpy.ops.plausible.add_goal(kind="STAY")
    assert [len(each.plausible.goals) for each in blocks] == [1, 0, 0]
    for kind in ("STAY", "INSIDE", "POSE"):
        bpy.ops.plausible.add_goal(kind=kind, to_selected=True)
    first, second, locked = (each.plausible.goals for each in blocks)
    assert (
        [each.kind for each in first]
        == [each.kind for each in second]
        == ["STAY", "INSIDE", "POSE"]
    )
    assert not (locked or scene.objects["Floor"].plausible.goals)
    assert first[1].target == second[1].target
    assert second[2].target.location[:] == pytest.approx((0, 0.5, 0), abs=1e-4)

    first[0].tolerance = 0.25
    add_goal(blocks[0], "TOUCH", target=ball, frame=9)
    select(*blocks, ball)
    for index in (0, 3, 3):
        bpy.ops.plausible.copy_goal(index=index)
    assert (len(second), second[0].tolerance, second[3].target, second[3].frame) == (
        4,
        0.25,
        ball,
        9,
    )
    assert [each.kind for each in ball.plausible.goals] == ["STAY"]


def test_a_goal_that_fails_for_one_of_a_selection_changes_nothing(scene):
    ball, faceless = add_ball(), link("Faceless", role="BODY")
    select(ball, faceless)
    with pytest.raises(RuntimeError, match="'Faceless' has no faces"):
        bpy.ops.plausible.add_goal(kind="POSE", to_selected=True)
    assert (len(scene.objects), len(bpy.data.meshes)) == (2, 1)
    assert not (ball.plausible.goals or faceless.plausible.goals)


@pytest.fixture
def simulated(monkeypatch):
    """The bodies and the worlds of each of Rapier's batches."""
    batches, simulate = [], RapierEngine.simulate

    def noting(self, setup, worlds):
        batches.append((len(setup.bodies), len(worlds)))
        return simulate(self, setup, worlds)

    monkeypatch.setattr(RapierEngine, "simulate", noting)
    return batches


def test_one_cube_of_a_pile_ends_inside_a_region_or_soon_misses(scene, simulated):
    scene.frame_end = 14
    cubes, _ = cubes_in_a_bin(27, 3)
    cube = cubes[22]
    cube.plausible.body.velocity_spread = 0.4
    bpy.ops.plausible.bake()
    edge = positions(cube, [14])[0, 0]
    side = -np.sign(edge)
    region = region_at((edge + side * 1.04, 0, 0), 1.0)
    add_goal(cube, "INSIDE", target=region)
    bpy.ops.plausible.bake()
    assert side * (positions(cube, [14])[0, 0] - edge) > 0.04
    region.location.x, simulated[:] = 4, []
    assert "outside it" in misses_of(cube)[0][0]
    assert sum(worlds for _, worlds in simulated) < 20


def test_a_far_pile_is_not_part_of_a_search(scene, simulated):
    ball, blocks = skittles(scene, [(0, 0.08), (0, -0.08)])
    scene.plausible.engine = "RAPIER"
    cubes, walls = cubes_in_a_bin(27, 3)
    for each in (*cubes, *walls):
        each.location.y += 12
    add_goal(blocks[0], "STAY")
    add_goal(blocks[1], "TOPPLE")
    assert misses_of(ball) == []
    assert max(worlds for _, worlds in simulated) > 1
    assert sum(worlds for bodies, worlds in simulated if bodies > 3) <= 2
