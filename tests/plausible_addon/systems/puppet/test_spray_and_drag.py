import bpy
import numpy as np
import pytest
from plausible.core.geometry import shapes
from plausible.core.puppet.records import OutcomeRecord
from plausible.core.work import finish
from plausible.plausible_addon import verbs
from plausible.plausible_addon.verbs.dragging import start_dragging
from plausible.plausible_addon.verbs.registry import system_of
from support.blender import add_mesh, take_of

pytestmark = pytest.mark.slow

ops = bpy.ops.plausible


def on_a_slope(scene, figure="SKIER", presets=()):
    hill = add_mesh("Hill", shapes.ground(40, 20, lambda x, y: -0.2 * x), role="COLLIDER")
    bpy.context.view_layer.objects.active = hill
    hill.select_set(True)
    for each in presets:
        ops.apply_preset(name=each)
    scene.frame_end = 12
    ops.add_puppet(figure=figure)
    bpy.context.object.plausible.puppet.speed = 6
    return hill, bpy.context.object


def sprayed(rig):
    """How far along the hill each grain starts."""
    ops.solve()
    return OutcomeRecord.of(take_of(rig)).grains[:, 3]


@pytest.mark.parametrize(
    ("figure", "presets", "sprays"),
    [
        ("SKIER", [], True),
        ("SKIER", ["snow", "concrete"], False),
        ("DIVER", [], False),
        ("DIVER", ["snow"], True),
    ],
)
def test_only_snow_sprays(scene, figure, presets, sprays):
    assert bool(len(sprayed(on_a_slope(scene, figure, presets)[1]))) == sprays


def test_a_road_across_the_piste_is_dry(scene):
    hill, rig = on_a_slope(scene)
    for name in ("Piste", "Road"):
        hill.data.materials.append(bpy.data.materials.new(name))
    road = hill.data.materials[1].plausible
    road.use_surface, road.surface.cover = True, "DRY"
    for face in hill.data.polygons:
        face.material_index = face.center.x > 2
    assert 1.5 < sprayed(rig).max() < 2.2


def test_a_take_from_when_all_ground_sprayed_stays_until_something_changes(scene, monkeypatch):
    _, rig = on_a_slope(scene, presets=["concrete"])
    with monkeypatch.context() as older:
        older.setattr(type(system_of(rig)), "rules", 0)
        ops.bake()
    assert verbs.check(scene) == []
    assert len(sprayed(rig))
    rig.plausible.puppet.speed = 7
    ops.bake()
    assert not len(sprayed(rig))


def hips_at_the_end(scene, rig):
    ops.bake()
    assert verbs.check(scene) == []
    scene.frame_set(scene.frame_end)
    return np.array(rig.matrix_world @ rig.pose.bones["torso"].head)


def test_the_end_is_dragged_along_the_slope_by_a_script(scene):
    _, rig = on_a_slope(scene)
    before, centre = hips_at_the_end(scene, rig), take_of(rig).motions[0].positions_at(11 / 24)
    for along in (0.6, -0.6):
        ops.drag(location=(centre[0] + along, 3, 0))
        moved = hips_at_the_end(scene, rig) - before
        wanted = centre + np.array([along, 0, -0.2 * along])
        assert np.linalg.norm(take_of(rig).motions[0].positions_at(11 / 24) - wanted) < 0.151
        assert moved[0] / along > 0.5
    assert (len(rig.plausible.goals), rig.plausible.puppet.speed) == (1, 6)
    ops.edit_run()
    assert rig.plausible.puppet.speed < 5.5
    assert hips_at_the_end(scene, rig) == pytest.approx(before + moved, abs=1e-3)


def test_a_drag_too_far_stops_short_on_its_feet_and_says_so(scene):
    _, rig = on_a_slope(scene)
    dragging = finish(start_dragging(scene, rig))
    start = dragging.handle
    dragging.move(start + np.array([9, 0, 0]))
    (warning,) = finish(dragging.drop(dragging.target, stop_short=True))
    assert "goes no further" in warning
    assert 0.6 < hips_at_the_end(scene, rig)[0] - start[0] < 2
    assert "falls" not in OutcomeRecord.of(take_of(rig)).summary
