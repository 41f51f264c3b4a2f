import bpy
import numpy as np
import pytest
from plausible.core.characters.records import CharacterRecord, state_at
from plausible.core.geometry import shapes
from plausible.core.work import finish
from plausible.plausible_addon import verbs
from plausible.plausible_addon.building.stage import Stage
from plausible.plausible_addon.host.session import session
from plausible.plausible_addon.scene.shot import Shot
from plausible.plausible_addon.storage.store import stored_take
from plausible.plausible_addon.systems.characters.courtyard import TERRACE, build_courtyard
from plausible.plausible_addon.systems.characters.system import SYSTEM
from plausible.plausible_addon.systems.characters.walker import build_walker
from plausible.plausible_addon.verbs.jobs import job_of
from support.blender import add_mesh
from support.characters import played
from support.courtyards import deepest_in_walls, imported_walker
from support.paths import FIXTURES
from support.rigs import import_rig, skin_points

pytestmark = pytest.mark.slow


@pytest.fixture
def stage(scene):
    scene.frame_end = 250
    return Stage.at_cursor(scene, "Yard")


@pytest.fixture
def walker(stage):
    stage.select(rig := build_walker(stage))
    return rig


def route_of(obj):
    stored = stored_take(bpy.context.scene, obj)
    return stored.take.motions[stored.member].positions


def add_curve(points, kind="POLY", closed=False, holes=()):
    data = bpy.data.curves.new("Curve", "CURVE")
    data.dimensions = "3D"
    for own in (points, *holes):
        spline = data.splines.new(kind)
        spline.points.add(len(own) - 1)
        spline.points.foreach_set("co", np.array([(x, y, 0, 1) for x, y in own], float).ravel())
        spline.use_cyclic_u, spline.use_endpoint_u = closed, True
    bpy.context.scene.collection.objects.link(curve := bpy.data.objects.new("Curve", data))
    return curve


@pytest.mark.parametrize("name", ["soldier", "robot", "fox"])
def test_an_imported_flock_starts_near_and_its_hero_takes_the_steps(scene, stage, name):
    walls, hero = build_courtyard(stage)[1:5], imported_walker(name, (-2, -3, 0))
    bpy.ops.plausible.add_flock(count=3)
    stage.goal(hero, "REST", (0.5, 7, TERRACE), frame=240, tolerance=0.02)
    bpy.ops.plausible.bake()
    flock = [each for each in scene.objects if each.plausible.role == "CHARACTER"]
    assert max(np.linalg.norm(route_of(each)[0] - (-2, -3, 0)) for each in flock) < 7
    assert played(lambda: hero.matrix_world.translation, [240])[0] == pytest.approx(
        (0.5, 7, TERRACE), abs=0.02
    )
    climbs = np.diff(route_of(hero)[:, 2]) * 24
    assert name != "soldier" or climbs.max() < 0.8  # with its usual stride it would be 0.96 m/s
    assert deepest_in_walls(flock, walls, range(1, 251, 10)) == 0


def test_the_robots_clips_are_understood_and_the_dead_stay_down(scene):
    scene.frame_end = 150
    robot = bpy.context.view_layer.objects.active = import_rig("robot")
    bpy.ops.plausible.build_chain()
    own = robot.plausible.character
    plays = {each.name.split("_")[0]: each for each in own.states if each.plays != "IGNORE"}
    assert [plays[e].plays for e in ("Idle", "Running", "Wave", "Death")] == [
        "LOOP", "LOOP", "ONCE", "FINAL",
    ]  # fmt: skip
    assert own.first == plays["Idle"].name
    bpy.ops.plausible.add_goal(kind="STATE")
    robot.plausible.goals[0].state, robot.plausible.goals[0].frame = plays["Death"].name, 100
    bpy.ops.plausible.bake()
    standing, lying = skin_points(robot, 1), skin_points(robot, 150)
    assert np.ptp(standing[:, 0]) < 3.2  # its arms hang, although Idle does not key them
    assert np.ptp(lying[:, 2]) < 0.75 * np.ptp(standing[:, 2])
    assert skin_points(robot, 126) == pytest.approx(lying, abs=1e-3)
    assert not any("dead end" in each for each in stored_take(scene, robot).take.notes)


def test_a_t_pose_is_no_state_until_the_animator_makes_it_one(scene):
    soldier = bpy.context.view_layer.objects.active = import_rig("soldier")
    bpy.ops.plausible.build_chain()
    own = soldier.plausible.character
    (pose,) = (each for each in own.states if each.plays == "IGNORE")
    assert pose.name.startswith("TPose")
    assert not any(pose.name in (each.source, each.target) for each in own.transitions)
    bpy.ops.plausible.add_goal(kind="STATE")
    soldier.plausible.goals[0].state, soldier.plausible.goals[0].frame = pose.name, 60
    with pytest.raises(RuntimeError, match="ignores its state 'TPose"):
        bpy.ops.plausible.solve()
    pose.plays = "LOOP"
    bpy.ops.plausible.solve()
    assert state_at(stored_take(scene, soldier).take, 0, 59 / 24) == pose.name


def test_a_state_that_plays_once_never_follows_itself_and_a_final_one_waits(scene, walker):
    states, scene.frame_end = walker.plausible.character.states, 600
    walker.plausible.character.plant_feet = False
    states["Stand"].plays, states["Jog"].plays = "ONCE", "FINAL"
    bpy.ops.plausible.solve()
    visits = CharacterRecord.of(stored_take(scene, walker).take).states
    assert set(visits) == {0, 1}
    assert (visits[1:] + visits[:-1]).min() > 0


def test_a_closed_curve_with_a_hole_is_a_region(walker):
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    own = walker.plausible.character
    own.region = add_curve(4 * square + (2, 0), closed=True, holes=[np.add(square, (2, 0))])
    own.plant_feet = False
    bpy.ops.plausible.add_flock(count=5)
    bpy.ops.plausible.solve()
    flock = [each for each in bpy.data.objects if each.type == "ARMATURE"]
    reach = np.abs(np.concatenate([route_of(each) for each in flock]) - (2, 0, 0)).max(axis=1)
    assert 1 < reach.min() < reach.max() < 4
    own.region.data.splines[0].use_cyclic_u = False
    with pytest.raises(RuntimeError, match=r"has no area from above\. Lay it flat, and close it"):
        bpy.ops.plausible.solve()


def test_a_flock_that_does_not_fit_is_refused_whole(scene, walker):
    add_mesh("Floor", shapes.ground(4), role="COLLIDER")
    bpy.context.view_layer.objects.active, before = walker, len(scene.objects)
    with pytest.raises(RuntimeError, match=r"has room for only \d+ more"):
        bpy.ops.plausible.add_flock(count=50)
    assert len(scene.objects) == before


def test_characters_of_two_kinds_keep_clear_of_each_other(scene, stage, walker):
    bpy.ops.plausible.solve()
    other = build_walker(stage)
    other.plausible.character.states["Jog"].name = "Trot"
    other.location, other.rotation_euler.z = (0, -5, 0), np.pi
    for each in (walker, other):
        each.plausible.character.first, each.plausible.character.wander = "Walk", 0
    bpy.ops.plausible.bake()
    assert np.linalg.norm(route_of(walker) - route_of(other), axis=1).min() > 0.7
    assert verbs.check(scene) == []


def test_a_stroke_becomes_a_curve_that_it_walks_to_the_end(scene, walker):
    xs = np.linspace(0, 1, 60)
    points = np.column_stack([1.5 * np.sin(2 * np.pi * xs) * xs, -7 * xs, 0 * xs])
    for shift in (0.3, 0.0):  # the second takes the place of the first
        stroke = [{"name": "", "location": np.add(each, (shift, 0, 0))} for each in points]
        bpy.ops.plausible.draw_route(points=stroke)
    assert [each.kind for each in walker.plausible.goals] == ["FOLLOW", "REST"]
    assert sum(each.type == "CURVE" for each in scene.objects) == 1
    bpy.ops.plausible.bake()
    walked = played(lambda: walker.matrix_world.translation, range(1, 251, 2))
    assert np.linalg.norm(points[15:, None] - walked, axis=-1).min(axis=1).max() < 0.3
    assert np.linalg.norm(walked[-1] - points[-1]) < 0.18


def test_a_curve_that_cannot_be_followed_is_named(scene, walker):
    with pytest.raises(RuntimeError, match="shorter than 'Walker' is tall"):
        bpy.ops.plausible.draw_route(points=[{"name": "", "location": (0, 0, 0)}])
    bpy.ops.plausible.add_goal(kind="FOLLOW")
    with pytest.raises(RuntimeError, match=r"has no curve\. Pick one, or press Draw Route"):
        bpy.ops.plausible.solve()
    curve = walker.plausible.goals[0].target = add_curve(
        [(0, 0), (0, -3), (3, -3), (3, 0)], "NURBS"
    )
    bpy.ops.plausible.bake()
    curve.data.bevel_depth = 0.05
    with pytest.raises(RuntimeError, match="Turn the Bevel, Extrude and Fill of 'Curve' off"):
        bpy.ops.plausible.solve()


def test_the_walkable_ground_is_drawn_on_request(scene, stage, walker):
    build_courtyard(stage)
    walker.location, walker.plausible.character.show_walkable = (-2, -3, 0), True
    job = finish(job_of(Shot(scene), walker))
    finish(SYSTEM.update_guides(job.members, job.setup, None))
    corners = session.guides[walker.session_uid, "walkable"][1].triangle_arrays[0].reshape(-1, 6, 3)

    def heights_over(place):
        is_over = (
            (corners.min(axis=1) <= (*place, 9)) & (corners.max(axis=1) >= (*place, -9))
        ).all(1)
        return corners[is_over, 0, 2].round(1).tolist()

    assert [heights_over(e) for e in ((-2, -3), (0, 7), (4, -2), (3.2, 1.2))] == [
        [0],
        [0.9],
        [],
        [],
    ]


def test_an_old_bake_that_goes_through_a_wall_is_named():
    bpy.ops.wm.open_mainfile(filepath=str(FIXTURES / "0.1.0-scenes/flock_by_a_wall.blend"))
    assert any(
        "into 'Wall' on frame" in e for e in SYSTEM.after_keys(bpy.context.scene, bpy.data.objects)
    )


def test_a_skin_that_would_stay_behind_is_named(walker):
    walker.children[0].parent = None
    with pytest.raises(RuntimeError, match="would stay behind when 'Walker' moves"):
        bpy.ops.plausible.solve()
