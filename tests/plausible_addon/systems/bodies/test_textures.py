import bpy
import numpy as np
import pytest
from bpy import ops
from plausible.core.bodies.simulate import simulate
from plausible.core.model.variations import Worlds
from plausible.plausible_addon.host.versions import use_nodes
from plausible.plausible_addon.scene.shot import Shot
from plausible.plausible_addon.systems.bodies.reading import read_setup
from support.blender import add_ball

RAMP = np.tile((np.arange(64) + 0.5) / 64, (64, 1))  # from 0 to 1 along U, which is along X


@pytest.fixture
def floor(scene):
    """2 m across, perfect and without friction."""
    ops.mesh.primitive_plane_add()
    floor, scene.frame_end = bpy.context.object, 12
    floor.plausible.role = "COLLIDER"
    for each in (floor, add_ball(velocity=(0, 0, 0))):
        surface = each.plausible.surface
        surface.restitution, surface.friction, surface.max_tilt = 1, 0, 0
    return floor


def rebounds(x, count=1):
    """The share of its speed that a ball dropped at x has after the bounce, and the normal's lean."""
    ball = bpy.data.objects["Ball"]
    ball.location.x = x
    run = simulate(read_setup(Shot(bpy.context.scene), [ball]), Worlds.random(count))
    leaving = run.states_at(0, run.impacts.times[0] + 1e-7)[1] / run.impacts.speeds[0]
    halfway = leaving + np.array([0, 0, 1])
    return np.linalg.norm(leaving, axis=1), halfway[:, :2] / halfway[:, 2:]


def image_of(*channels):
    image = bpy.data.images.new("Map", 64, 64, float_buffer=True, is_data=True)
    image.pixels = np.dstack([*channels * (3 // len(channels)), 0 * RAMP + 1]).ravel()
    return image


def paint(floor, settings, source):
    settings.source, settings.attribute = source, "Ramp"
    shades = [(each.co.x + 1) / 2 for each in floor.data.vertices]
    if source == "VERTEX_GROUP":
        group = floor.vertex_groups.new(name="Ramp")
        for index, shade in enumerate(shades):
            group.add([index], shade, "REPLACE")
    elif source == "COLOR":
        layer = floor.data.color_attributes.new("Ramp", "FLOAT_COLOR", "POINT")
        layer.data.foreach_set("color", np.repeat(shades, 4))
    elif source == "IMAGE":
        settings.image = image_of(RAMP)
    else:
        settings.texture = bpy.data.textures.new("Ramp", "BLEND")


@pytest.mark.parametrize("source", ["VERTEX_GROUP", "COLOR", "IMAGE", "TEXTURE"])
def test_restitution_follows_a_map(floor, source):
    paint(floor, floor.plausible.surface.restitution_map, source)
    assert [rebounds(x)[0][0] for x in (-0.5, 0.6)] == pytest.approx([0.25, 0.8], abs=0.01)


def test_tilt_and_friction_follow_maps(floor):
    surface, ball = floor.plausible.surface, bpy.data.objects["Ball"]
    surface.max_tilt = 0.1
    paint(floor, surface.tilt_map, "IMAGE")
    widest = [np.linalg.norm(rebounds(x, 400)[1], axis=1).max() for x in (-0.5, 0.6)]
    assert widest == pytest.approx([0.025, 0.08], rel=0.04)

    surface.max_tilt, surface.friction, ball.plausible.surface.friction = 0, 0.02, 1
    paint(floor, surface.friction_map, "COLOR")
    ball.plausible.body.spin = (200, 0, 0)
    assert [-rebounds(x)[1][0, 1] for x in (-0.5, 0.6)] == pytest.approx([0.005, 0.016], rel=0.02)


def bump(floor, kind, socket, image):
    floor.data.materials.append(bpy.data.materials.new("Bumpy"))
    tree = use_nodes(floor.active_material)
    texture, node = tree.nodes.new("ShaderNodeTexImage"), tree.nodes.new(kind)
    texture.image, floor.plausible.surface.use_bump = image, True
    tree.links.new(texture.outputs[0], node.inputs[socket])
    tree.links.new(node.outputs[0], tree.nodes["Principled BSDF"].inputs["Normal"])
    return node


def test_a_bump_image_turns_the_normal_and_widens_it_on_the_crease(floor):
    node = bump(floor, "ShaderNodeBump", "Height", image_of(np.minimum(RAMP, 0.5)))
    node.inputs["Distance"].default_value = 0.2
    slope, flat, crease = (rebounds(x, 50)[1] for x in (-0.5, 0.5, 0.0))
    assert slope == pytest.approx(np.tile((-0.1, 0), (50, 1)), abs=1e-4)
    assert flat == pytest.approx(0 * flat, abs=1e-4)
    assert crease[:, 1].std() > 0.005


def test_a_normal_image_turns_the_normal(floor):
    bump(
        floor,
        "ShaderNodeNormalMap",
        "Color",
        image_of(0 * RAMP + 0.5, 0 * RAMP + 0.55, 0 * RAMP + 1),
    )
    assert rebounds(0.3)[1][0] == pytest.approx((0, 0.1), abs=1e-4)


def test_tilts_are_uniform_or_measured(floor, tmp_path):
    def tilts():
        return np.degrees(np.arctan(np.linalg.norm(rebounds(0, 2000)[1], axis=1)))

    surface = floor.plausible.surface
    surface.max_tilt, surface.distribution = np.radians(6), "UNIFORM"
    assert np.median(tilts()) == pytest.approx(6 / np.sqrt(2), rel=0.03)
    (tmp_path / "oak.csv").write_text("Angle\n" + "1,0\n" * 80 + "5,0\n" * 20)
    ops.plausible.load_tilts(filepath=str(tmp_path / "oak.csv"))
    assert np.percentile(tilts(), [10, 70, 90]) == pytest.approx([1, 1, 5], abs=0.02)


@pytest.mark.parametrize("source", ["VERTEX_GROUP", "COLOR", "IMAGE", "TEXTURE"])
def test_a_map_without_its_source_names_the_collider(floor, source):
    floor.plausible.surface.tilt_map.source = source
    with pytest.raises(RuntimeError, match=r"'Plane' has no .*Pick one"):
        ops.plausible.solve()


@pytest.mark.parametrize("how", ["saved", "reloaded"])
def test_a_repainted_image_gives_its_new_pixels(floor, how, tmp_path):
    path = str(tmp_path / "map.png")
    image_of(0 * RAMP + 1).save(filepath=path)
    own = floor.plausible.surface.restitution_map
    own.source, own.image = "IMAGE", bpy.data.images.load(path)
    assert rebounds(0)[0][0] == pytest.approx(1)
    painted = own.image if how == "saved" else bpy.data.images.load(path)
    painted.pixels = np.full(64 * 64 * 4, 0.6)
    painted.save()
    if how == "reloaded":
        own.image.reload()
    assert rebounds(0)[0][0] == pytest.approx(0.6, abs=0.01)
