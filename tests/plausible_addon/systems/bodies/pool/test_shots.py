import bpy
import numpy as np
import pytest
from bpy import ops
from plausible.core.bodies.pool import furniture
from plausible.plausible_addon import verbs
from plausible.plausible_addon.storage.store import shelved
from support.blender import add_ball, add_floor, add_goal, add_mesh, motion_of, positions

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("unit", [1.0, 0.01])
def test_a_ball_and_a_pocket_are_chosen_and_any_listed_shot_bakes(scene, unit):
    scene.unit_settings.scale_length, scene.frame_end = unit, 200
    scene.cursor.location = np.array([3, 1, 0]) / unit
    ops.plausible.add_pool_table()
    cue, ball = scene.objects["Cue Ball"], scene.objects["Ball 1"]
    bpy.data.batch_remove([scene.objects[f"Ball {number}"] for number in range(2, 8)])
    pool = cue.plausible.pool
    pool.ball, pool.count, pool.speed = ball, 4, 4 / unit
    ops.plausible.choose_pocket(location=np.array([4, 0.4, 0]) / unit)
    ops.plausible.find_shots()
    assert len(shelved(scene, cue)) == 4
    strokes = set()
    for index in (0, 3):
        ops.plausible.pick_take(index=index)
        ops.plausible.bake()
        x, y, z = positions(ball, [200])[0] * unit - (3, 1, furniture.HEIGHT)
        assert abs(complex(x, y) - furniture.pocket_centres()[5]) < 0.04
        assert z < -0.05
        assert verbs.check(scene) == []
        strokes.add(cue.plausible.body.velocity[:])
    assert len(strokes) == 2


def test_a_racked_ball_says_to_move_it_out(scene):
    ops.plausible.add_pool_table()
    scene.objects["Cue Ball"].plausible.pool.ball = scene.objects["Ball 9"]
    ops.plausible.choose_pocket(location=(1, 0.5, 0))
    with pytest.raises(RuntimeError, match="Move it out of the rack"):
        ops.plausible.find_shots()


def test_the_rail_shots_need_tilt(scene):
    ops.plausible.add_example(name="pool_rails")
    assert len(scene.plausible.shelf) > 2
    scene.plausible.variability = 0
    with pytest.raises(RuntimeError, match="No shot takes 'Cue Ball'"):
        ops.plausible.find_shots()


def test_a_floor_without_walls_says_so_and_falls_back_on_sampling(scene, capfd):
    add_floor()
    ball = bpy.context.view_layer.objects.active = add_ball(
        location=(0, 0, 0.05), velocity=(1.5, 0, 0)
    )
    ball.plausible.body.velocity_spread = 0.4
    add_goal(ball, "REST", (0.6, 0.05, 0.05))
    ops.plausible.find_shots()
    assert "'Floor' has no walls" in "".join(capfd.readouterr())
    assert motion_of(ball).positions[-1] == pytest.approx((0.6, 0.05, 0.05), abs=0.01)


def test_the_nine_drops_off_the_break(scene):
    ops.plausible.add_example(name="pool_break")
    ops.plausible.bake()
    x, y, z = positions(scene.objects["Ball 9"], [240])[0]
    assert abs(complex(x, y) - furniture.pocket_centres()[0]) < 0.04
    assert z < furniture.HEIGHT - 0.05


@pytest.mark.parametrize("has_tray", [False, True])
def test_a_pocket_that_holds_nothing_is_fallen_through(scene, has_tray):
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    rim, hole = corners * 0.6, corners * 0.06 + (0.5, 0.5, 0)
    sides = [(i, (i + 1) % 4, 4 + (i + 1) % 4, 4 + i) for i in range(4)]
    for outer, inner in ((rim, hole), (np.add(rim, (0, 0, 0.05)), rim)):
        add_mesh("Table", (np.concatenate([outer, inner]), sides), role="COLLIDER")
    if has_tray:
        add_floor().location.z = -0.07
    cue = bpy.context.view_layer.objects.active = add_ball("Cue", 0.028, (0, 0, 0.028), (0, 0, 0))
    cue.plausible.pool.cushions = 0
    ops.plausible.choose_pocket(location=(0.5, 0.5, 0))
    ops.plausible.choose_pocket(location=(0.5, 0.5, 0))
    ops.plausible.find_shots()
    assert [each.kind for each in cue.plausible.goals] == ["PASS"]
    assert motion_of(cue).positions[-1, 2] < -0.03
