import bpy
import numpy as np
import plausible
import pytest
from bpy import ops
from plausible.core.geometry import shapes
from plausible.core.water.records import WaterRecord
from plausible.plausible_addon import verbs
from plausible.plausible_addon.scene.timing import read_clock
from support.blender import add_ball, add_mesh, key, link, reopen, take_of
from support.ponds import add_pad, add_pond, add_stone, instances, surface


@pytest.fixture(autouse=True)
def short(scene):
    scene.frame_end = 20


def blocks():
    kinds = ("objects", "meshes", "node_groups", "actions", "shape_keys", "materials")
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}


def test_a_role_on_a_plain_plane_is_all_that_it_needs(scene):
    ops.mesh.primitive_plane_add(size=2)
    pond = bpy.context.object
    pond.plausible.role = "WATER"
    add_ball(radius=0.1, location=(0, 0, 0.3), velocity=(0, 0, 0))
    ops.plausible.bake()
    calm, stirred = surface(pond, 2), surface(pond, 12)
    assert len(calm) > 128**2
    assert (np.abs(calm[:, :2]).max(), np.abs(calm[:, 2]).max()) == pytest.approx((1, 0), abs=1e-5)
    assert np.ptp(stirred[:, 2]) > 0.03
    assert len(pond.data.vertices) == 4
    assert verbs.check(scene) == []


@pytest.mark.parametrize("form", ["NODES", "SHAPE_KEYS"])
def test_the_bake_is_the_take_without_the_addon_and_clear_leaves_nothing(scene, form, tmp_path):
    pond, _, _ = add_pond(), add_stone(), add_pad()
    pond.plausible.water.form, pond.plausible.water.rain = form, True
    before = blocks()
    ops.plausible.bake()
    scene.frame_set(9)
    ops.plausible.bake()
    heights = np.array(list(WaterRecord.of(take_of(pond)).surfaces())).reshape(-1, 34, 34)
    plausible.unregister()
    try:
        reopen(tmp_path / "pond.blend")
        for frame in (20, 4, 11.25, 0.5):
            first, share = int(frame), frame % 1
            wanted = heights[first] * (1 - share) + heights[first + 1] * share
            found = surface(bpy.data.objects["Pond"], frame)[:, 2].reshape(34, 34)
            assert found[1:-1, 1:-1] == pytest.approx(wanted[1:-1, 1:-1], abs=1e-5)
        ops.wm.save_mainfile()
    finally:
        plausible.register()
    ops.wm.revert_mainfile()
    assert verbs.check(bpy.context.scene) == []
    ops.plausible.clear()
    assert blocks() == before
    assert len(surface(bpy.data.objects["Pond"], 9)) == 4
    assert not bpy.data.objects["Pad"].constraints


def test_spray_is_where_the_take_has_it_between_frames_too(scene):
    pond, _ = add_pond(location=(3, 0, 0)), add_stone(3)
    pond.plausible.water.rain = True
    key(scene.plausible, "time_scale", {1: 1.0, 20: 0.5})
    ops.plausible.bake()
    drops, counts = WaterRecord.of(take_of(pond)).drops, set()
    for frame in (5, 9.4, 19):
        seconds = read_clock(scene).seconds([int(frame), int(frame) + 1])
        ages = np.interp(frame % 1, (0, 1), seconds) - drops.births
        wanted = drops.positions_after(ages)[(ages > 1e-6) & (ages < drops.lives)] + (3, 0, 0)
        found = instances(bpy.data.objects["Pond Spray"], frame)
        counts.add(len(found))
        found = found[np.abs(found[:, :3, :3]).max(axis=(1, 2)) > 0, :3, 3]
        assert len(wanted) > 10
        assert len(found) == pytest.approx(len(wanted), abs=60)  # some are born on the frame
        assert np.linalg.norm(wanted[:, None] - found, axis=-1).min(axis=1).max() < 1e-4
    assert len(counts) == 1


def test_shape_keys_come_back_from_gltf(scene, tmp_path):
    scene.frame_end = 10
    pond, stone = add_pond(resolution=24), add_stone()
    pond.plausible.water.form = "SHAPE_KEYS"
    ops.plausible.bake()
    wanted = [surface(bpy.data.objects[name], 6)[:, 2] for name in ("Pond", "Pond Spray")]
    bpy.data.objects.remove(stone)
    ops.export_scene.gltf(filepath=str(tmp_path / "pond.glb"), export_animation_mode="SCENE")
    ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    ops.import_scene.gltf(filepath=str(tmp_path / "pond.glb"))
    for name, heights in zip(("Pond", "Pond Spray"), wanted, strict=True):
        obj = bpy.data.objects[name]
        for track in obj.data.shape_keys.animation_data.nla_tracks:
            track.mute = False
        found = surface(obj, 6)[:, 2]
        assert np.ptp(heights) > 0.005
        assert (found.min(), found.max()) == pytest.approx((heights.min(), heights.max()), abs=1e-4)


@pytest.mark.parametrize("form", ["NODES", "SHAPE_KEYS"])
def test_a_fine_mesh_keeps_its_own_vertices(form):
    ops.mesh.primitive_grid_add(x_subdivisions=40, y_subdivisions=40, size=2)
    pond = bpy.context.object
    pond.plausible.role, calm = "WATER", surface(pond, 1)
    pond.plausible.water.form = form
    add_stone()
    ops.plausible.bake()
    assert WaterRecord.of(take_of(pond)).basin.grid.shape == (42, 42)
    assert surface(pond, 8)[:, :2] == pytest.approx(calm[:, :2])
    assert np.ptp(surface(pond, 8)[:, 2]) > 0.03


def test_the_grid_has_the_planes_uvs_and_a_material_given_later():
    pond = add_pond()
    pond.plausible.water.sides = True
    ops.plausible.bake()
    ops.plausible.add_water_material()
    mesh = pond.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    assert {mesh.materials[each.material_index].name for each in mesh.polygons} == {"Water"}
    for loop in list(mesh.loops)[::97]:
        place = np.array(mesh.vertices[loop.vertex_index].co[:2])
        assert mesh.uv_layers[0].uv[loop.index].vector[:] == pytest.approx(
            (place + 1) / 2, abs=1e-5
        )
    assert surface(pond, 5)[:, 2].min() == pytest.approx(-0.3, abs=0.002)


def sorted_heights(points):
    return points[np.lexsort(points[:, :2].round(3).T), 2]


@pytest.mark.parametrize("change", ["units", "fps", "start", "scale", "parent", "far"])
def test_the_same_water_however_the_scene_is_made(scene, change):
    pond, stone = add_pond(), add_stone(0.3, frames=6)
    pond.plausible.water.spray = 0
    ops.plausible.bake()
    wanted, frame, unit, shift = sorted_heights(surface(pond, 13)), 13, 1.0, np.zeros(3)
    bpy.data.objects.remove(stone)
    if change == "units":
        scene.unit_settings.scale_length = unit = 0.01
        pond.scale, pond.plausible.water.depth = (100, 100, 100), 30
    elif change == "fps":
        scene.render.fps, scene.frame_end, frame = 60, 40, 31
    elif change == "start":
        scene.frame_end, scene.frame_start, frame = 1020, 1001, 1013
    elif change == "scale":
        for vertex in pond.data.vertices:
            vertex.co = (vertex.co.x / 2 + 1, vertex.co.y * 4, 0.1)
        pond.scale, pond.location = (-2, 0.25, 3), (2, 0, -0.3)
    elif change == "parent":
        pond.parent = link("Parent")
        pond.parent.scale, pond.parent.rotation_euler.x = (0.01, 0.01, 0.01), np.pi / 2
        pond.scale, pond.rotation_euler.x = (100, 100, 100), -np.pi / 2
    else:
        pond.location = shift = np.array([5000.0, 0, 0])
    add_stone(0.3 + shift[0], 0, 1 / unit, scene.frame_start, scene.render.fps // 4)
    ops.plausible.bake()
    found = sorted_heights(surface(pond, frame) * unit - shift)
    assert np.abs(found - wanted).max() < 0.05 * np.ptp(wanted)


@pytest.mark.parametrize("kind", ["mesh", "empty"])
def test_rain_follows_its_cloud_and_its_keys(scene, kind):
    pond = add_pond()
    cloud = add_mesh("Cloud", shapes.sphere(0.1, 8)) if kind == "mesh" else link("Cloud")
    cloud.empty_display_size, pond.plausible.water.rain_from = 0.1, cloud
    key(cloud, "location", {1: (-0.8, 0, 0.5), 25: (0.8, 0, 0.5)})
    key(pond.plausible.water, "rain_rate", {0: 0, 7: 240, 13: 0}, "CONSTANT")
    ops.plausible.bake()
    drops = WaterRecord.of(take_of(pond)).drops
    drops = drops[np.flatnonzero(drops.pulls == 0)]
    assert len(drops) == pytest.approx(60, abs=1)
    assert 0.25 <= drops.births.min() < drops.births.max() <= 0.5
    assert np.abs(drops.starts[:, 0] - (1.6 * drops.births - 0.8)).max() < 0.101
    assert np.ptp(surface(pond, 16)[:, 2]) > 0.001
    assert verbs.check(scene) == []


def test_a_mesh_that_changes_shape_stirs_it(scene):
    pond, hand = add_pond(), add_mesh("Hand", shapes.sphere(0.12, 12), (0, 0, 0.2))
    hand.shape_key_add()
    reach = hand.shape_key_add()
    for point in reach.data:
        point.co.z -= 0.3
    key(reach, "value", {1: 0.0, 5: 1.0})
    ops.plausible.bake()
    assert np.ptp(surface(pond, 8)[:, 2]) > 0.02
    assert verbs.check(scene) == []


def test_only_what_is_near_makes_it_stale_and_a_lock_holds(scene):
    pond, _ = add_pond(), add_stone()
    rock, far = (add_mesh("Rock", shapes.sphere(0.2, 8), (x, 0, 0), "COLLIDER") for x in (0.6, 9))
    ops.plausible.bake()
    waves, far.location.y = surface(pond, 15), 1
    assert verbs.check(scene) == []
    rock.location.y = 0.3
    assert "'Pond' is stale" in verbs.check(scene)[0]
    pond.plausible.locked = True
    ops.plausible.bake()
    assert (surface(pond, 15) == waves).all()


def test_a_duplicate_and_odd_names_bake_and_clear(scene):
    pond, _, pad = add_pond(), add_stone(), add_pad()
    pond.name, pad.name = 'P"o[n]d', "葉 'a'"
    ops.plausible.bake()
    twin = pond.copy()
    scene.collection.objects.link(twin)
    twin.location.x = 5
    ops.plausible.bake()
    assert np.ptp(surface(twin, 9)[:, 2]) == 0 < np.ptp(surface(pond, 9)[:, 2])
    assert len(pad.constraints) == 1
    (spray,) = (each for each in scene.objects if "Spray" in each.name)
    assert len(instances(spray, 9))
    other = pad.copy()
    scene.collection.objects.link(other)
    bpy.data.objects.remove(pad)
    ops.plausible.clear()
    assert (len(bpy.data.objects), len(other.constraints)) == (4, 0)


def make_huge(pond):
    bpy.context.scene.frame_end, pond.plausible.water.resolution = 10_000, 512


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda pond: setattr(pond.rotation_euler, "x", 0.2), "'Pond' is not flat and level"),
        (lambda pond: pond.data.clear_geometry(), "'Pond' has no faces"),
        (lambda _: link("Empty", role="WATER"), "'Empty' is not a mesh"),
        (make_huge, r"[\d,]+ MB.* Resolution to \d+"),
        (lambda p: setattr(p.plausible.water, "rain_from", link("Low")), "'Low' is not above"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(spoil, message):
    spoil(add_pond())
    before = blocks()
    with pytest.raises(RuntimeError, match=message):
        ops.plausible.bake()
    assert blocks() == before


@pytest.mark.parametrize("name", ["puddle", "pond"])
def test_an_example_bakes(scene, name):
    ops.plausible.add_example(name=name)
    water = bpy.data.objects["Water"]
    scene.plausible.seed, scene.frame_end, water.plausible.water.resolution = 3, 24, 64
    ops.plausible.bake()
    assert verbs.check(scene) == []
    assert np.ptp(surface(water, 24)[:, 2]) > 0.001


def test_a_take_that_was_locked_first_is_baked_under_the_animators_modifiers():
    pond, stone = add_pond(), add_stone()
    pond.modifiers.new("Smooth", "SUBSURF")
    ops.plausible.solve()
    pond.plausible.locked = True
    bpy.data.objects.remove(stone)
    ops.plausible.bake()
    found = surface(pond, 9)
    assert len(found) == 67**2
    assert np.ptp(found[:, 2]) > 0.02


@pytest.mark.parametrize("form", ["NODES", "SHAPE_KEYS"])
def test_an_overridden_pond_keeps_its_bake(scene, form, tmp_path):
    ops.mesh.primitive_plane_add()
    bpy.data.libraries.write(str(tmp_path / "set.blend"), {bpy.context.object})
    bpy.data.batch_remove([bpy.context.object, *bpy.data.meshes])
    with bpy.data.libraries.load(str(tmp_path / "set.blend"), link=True) as (_, wanted):
        wanted.objects = ["Plane"]
    scene.collection.objects.link(wanted.objects[0])
    pond = wanted.objects[0].override_create(remap_local_usages=True)
    pond.plausible.role = "WATER"
    pond.plausible.water.resolution, pond.plausible.water.form = 24, form
    add_stone()
    ops.plausible.bake()
    waves = surface(pond, 9)
    pond = reopen(tmp_path / "shot.blend").objects["Plane"]
    assert surface(pond, 9) == pytest.approx(waves)
    assert np.ptp(waves[:, 2]) > 0.02
    ops.plausible.clear()
    assert len(surface(pond, 9)) == 4
