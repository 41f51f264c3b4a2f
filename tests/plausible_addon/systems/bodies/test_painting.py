import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector
from plausible.core.geometry import shapes
from plausible.plausible_addon import verbs
from plausible.plausible_addon.building.stage import Stage
from plausible.plausible_addon.storage.store import stored_take
from support.blender import add_ball, add_floor, add_goal, add_mesh, positions, take_of
from support.pours import add_image, add_poured, camera_above, select, shown_copies

RED, BLUE = (1.0, 0.0, 0.0), (0.0, 0.0, 1.0)


@pytest.fixture(autouse=True)
def floor(scene):
    scene.frame_end = 12
    add_image("Halves", [[RED, BLUE]])
    return add_floor()


def crossing_balls():
    """Each ends on the other's side. They share a mesh and a material with something else."""
    balls = [add_ball("Ball", 0.1, (-x, x, 0.1), (5 * x, 0, 0)) for x in (-0.3, 0.3)]
    balls[0].data.materials.append(Stage.material("Gloss", (0.1, 0.8, 0.1), 0.123))
    other = add_mesh("Other", shapes.sphere(0.1), (0, 0, 2.5))
    balls[1].data = other.data = balls[0].data
    select(*balls)
    return balls, other


def paint(**options):
    bpy.ops.plausible.paint_by_ending(**{"image": "Halves"} | options)


def rendered_at(scene, points, folder):
    """The colours that Cycles gives some points on the last frame, under an even white sky."""
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = (1, 1, 1)
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 4, False
    scene.render.resolution_x = scene.render.resolution_y = 64
    scene.render.filepath = str(folder / "frame.png")
    scene.frame_set(scene.frame_end)
    bpy.ops.render.render(write_still=True)
    pixels = np.reshape(bpy.data.images.load(scene.render.filepath).pixels, (64, 64, 4))
    places = [world_to_camera_view(scene, scene.camera, Vector(each)) for each in points]
    return np.array([pixels[int(64 * each.y), int(64 * each.x), :3] for each in places])


@pytest.mark.parametrize(
    "lens", [{"shift_x": 0.1}, {"type": "ORTHO", "ortho_scale": 4, "shift_y": 0.1}]
)
@pytest.mark.parametrize("is_baked", [False, True])
def test_a_body_gets_the_colour_that_the_last_camera_sees_it_on(scene, lens, is_baked):
    balls, _ = crossing_balls()
    across, up = np.meshgrid(*[(np.arange(200) + 0.5) / 200] * 2)
    add_image("Ramp", np.dstack([across, up[::-1], 0 * up]), is_float=True)
    camera = camera_above(3, **lens)
    camera.rotation_euler, camera.scale = (0.1, 0, 0.5), (2, 2, 2)
    scene.timeline_markers.new("A", frame=1).camera = camera_above(9)
    scene.timeline_markers.new("B", frame=8).camera = camera
    if is_baked:
        bpy.ops.plausible.bake()
    paint(image="Ramp")
    assert scene.frame_current == 1
    colours = [each.color[:2] for each in balls]
    bpy.ops.plausible.bake()
    for ball, colour in zip(balls, colours, strict=True):
        seen = world_to_camera_view(scene, camera, Vector(positions(ball, [12])[0]))
        assert colour == pytest.approx(seen[:2], abs=0.004)


def test_bytes_are_decoded_and_transparency_shows_the_own_colour(scene):
    (left, right), _ = crossing_balls()
    camera_above()
    add_image("Logo", [[(0.4, 0.4, 0.4, 1), (1, 0, 0, 0)]])
    paint(image="Logo")
    assert left.color[:3] == pytest.approx([0.133] * 3, abs=0.002)
    assert right.color[:3] == pytest.approx((0.1, 0.8, 0.1))


def test_paint_renders_follows_a_new_bake_and_comes_off(scene, tmp_path):
    balls, other = crossing_balls()
    camera_above()
    bpy.ops.plausible.bake()
    paint()
    counts = [len(each.node_tree.nodes) for each in bpy.data.materials]
    paint()
    assert sorted(len(each.node_tree.nodes) for each in bpy.data.materials) == sorted(counts)
    assert other.active_material.name == "Gloss"
    assert balls[0].active_material.diffuse_color[:3] == RED  # which Workbench shows
    assert balls[0].active_material.roughness == pytest.approx(0.123)
    ends = [positions(each, [12])[0] for each in balls]
    assert rendered_at(scene, ends, tmp_path).argmax(axis=1).tolist() == [0, 2]
    balls[0].plausible.body.velocity = (0, 0, 0)
    bpy.ops.plausible.bake()
    assert balls[0].color[:3] == BLUE
    balls[0].plausible.body.velocity, scene.camera = (-1.5, 0, 0), None
    bpy.ops.plausible.bake()
    assert verbs.check(scene) == ["The paint of 'Ball' is stale. Paint it again."]
    bpy.ops.plausible.remove_paint()
    assert bpy.data.materials.keys() == ["Gloss"]
    assert [(e.color[:3], e.material_slots[0].link) for e in balls] == [((1, 1, 1), "DATA")] * 2


@pytest.mark.parametrize("form", ["INSTANCES", "OBJECTS"])
def test_poured_copies_are_painted_on_every_bake(scene, tmp_path, form):
    obj = add_poured(count=10, frames=4)
    obj.plausible.body.pour.bake_as, obj.plausible.surface.restitution = form, 0.1
    camera_above(1.0)
    select(obj)
    paint()
    for _ in range(2):
        bpy.ops.plausible.new_take()
        bpy.ops.plausible.bake()
        matrices, materials = shown_copies(12)
        places = matrices[:, :3, 3]
        assert [e.diffuse_color[:3] for e in materials] == [
            BLUE if x > 0 else RED for x in places[:, 0]
        ]
    ends = places[[places[:, 0].argmin(), places[:, 0].argmax()]]
    assert rendered_at(scene, ends, tmp_path).argmax(axis=1).tolist() == [0, 2]
    cherry, ink = Stage.material("Cherry", (0.6, 0, 0.1)), Stage.material("Ink", (0, 0.1, 0.4))
    paint(palette="Cherry, Ink")
    matrices, materials = shown_copies(12)
    assert materials == [ink if x > 0 else cherry for x in matrices[:, 0, 3]]
    bpy.ops.plausible.clear()
    assert (len(bpy.data.node_groups), len(bpy.data.materials), len(bpy.data.meshes)) == (0, 2, 2)
    assert not obj.material_slots


def test_what_is_missing_gets_a_sentence(scene):
    (ball, _), _ = crossing_balls()
    with pytest.raises(RuntimeError, match="has no camera"):
        paint()
    camera_above(lens=400)
    with pytest.raises(RuntimeError, match="There is no image 'Logo'"):
        paint(image="Logo")
    assert not scene.plausible.takes
    paint()  # both end outside the frame
    assert ball.color[:3] == RED


def falling_cubes():
    cubes, turns = [], np.random.default_rng(0).uniform(0, 3, (8, 3))
    for index, turn in enumerate(turns):
        place = (0.09 * (index % 2) - 0.045, 0, 0.1 + 0.12 * (index // 2))
        cube = add_mesh("Cube", shapes.box([-0.025] * 3, [0.025] * 3), place, "BODY")
        cube.rotation_euler, cube.plausible.seed = turn, index
        cubes.append(cube)
    select(*cubes)
    return cubes


def test_pieces_trade_starts_to_show_a_picture_and_stay_fresh(scene):
    cubes = falling_cubes()
    camera_above()
    bpy.ops.plausible.bake()
    ends = np.array([positions(each, [12])[0] for each in cubes])
    for cube, x in zip(cubes, ends[::-1, 0], strict=True):
        cube.color[:3] = BLUE if x > 0 else RED
    bpy.ops.plausible.trade_starts(image="Halves")
    assert verbs.check(scene) == []
    traded = np.array([positions(each, [12])[0] for each in cubes])
    assert np.abs(traded - ends).max() > 0.05
    assert [each.color[:3] for each in cubes] == [BLUE if x > 0 else RED for x in traded[:, 0]]
    bpy.ops.plausible.clear()
    scene.plausible.takes.clear()
    bpy.ops.plausible.bake()  # a forward run from nothing but the scene
    assert np.array([positions(e, [12])[0] for e in cubes]) == pytest.approx(traded, abs=1e-4)


def test_pieces_trade_starts_to_end_on_their_own_marks(scene):
    scene.frame_end = 40
    balls = [add_ball("Ball", 0.05, (0, y, 0.05), (0.3 + y, 0, 0)) for y in (0, 0.3, 0.6)]
    bpy.ops.plausible.solve()
    marks = [take_of(e).motions[stored_take(scene, e).member].positions[-1] for e in balls]
    for ball, mark in zip(balls, np.roll(marks, 1, axis=0), strict=True):
        add_goal(ball, "REST", mark * (1, 1, 0), tolerance=0.02)
    select(*balls)
    bpy.ops.plausible.trade_starts(to_marks=True)
    bpy.ops.plausible.bake()
    ends = np.array([positions(each, [40])[0] for each in balls])
    assert ends == pytest.approx(np.roll(marks, 1, axis=0), abs=0.02)
    for ball in balls:
        ball.plausible.mass += ball.location.y
    with pytest.raises(RuntimeError, match="has nothing to trade starts with"):
        bpy.ops.plausible.trade_starts(to_marks=True)
