import bpy
import numpy as np
import pytest
from bpy import ops
from plausible.core.water.records import WaterRecord
from plausible.plausible_addon import verbs
from support.blender import add_goal, key, link, matrices, motion_of, take_of
from support.frogs import add_frog, foot_drift, mark_on, stays
from support.ponds import add_pad, add_pond, add_stone

pytestmark = pytest.mark.slow


@pytest.fixture
def cast(scene):
    scene.frame_end = 44
    pond, frog = add_pond(1.6, 40), add_frog((0, 0.35, 0.004))
    pads = [add_pad(location=(0, y, 0)) for y in (0.35, -0.35)]
    mark_on(frog, pads[1])
    return pond, frog, pads


def worst_drift(frog, pads):
    return max(foot_drift(frog, *each) for each in zip(stays(frog), pads, strict=True))


def test_feet_stay_on_pads_that_drift_and_bob_and_the_flight_is_a_parabola(scene, cast):
    _, frog, pads = cast
    key(pads[1], "location", {1: (0, -0.35, 0), 44: (0.1, -0.4, 0)})
    add_stone(0.4, 0)
    ops.plausible.bake()
    assert np.ptp(matrices(pads[1], range(25, 44))[:, 2, 3]) > 0.004
    assert worst_drift(frog, pads) < 0.001
    seconds = np.linspace(*motion_of(frog).events.times, 15)
    heights = (matrices(frog, 1 + 24 * seconds) @ (*take_of(frog).pivot(0), 1))[:, 2]
    fit, error = np.polyfit(seconds, heights, 2, full=True)[:2]
    assert (2 * fit[0], np.sqrt(error[0] / 15)) == (
        pytest.approx(-9.81, abs=0.05),
        pytest.approx(0, abs=5e-4),
    )
    assert verbs.check(scene) == []


def test_a_landing_splashes_more_than_a_take_off(cast):
    pond, frog, _ = cast
    pond.plausible.water.resolution = 96
    ops.plausible.solve()
    births, landing = WaterRecord.of(take_of(pond)).drops.births, motion_of(frog).events.times[1]
    assert 0 < 2 * (births < landing).sum() < (births > landing).sum()


@pytest.mark.parametrize("has_parent", [False, True])
def test_either_is_baked_again_or_cleared_without_the_other(scene, cast, has_parent):
    pond, frog, pads = cast
    frog.parent = link("Root") if has_parent else None
    before = set(bpy.data.objects), set(bpy.data.actions)
    ops.plausible.bake()
    for obj in (frog, pond):
        verbs.clear(scene, [obj])
        assert verbs.check(scene) == [f"'{obj.name}' is not baked. Bake it."]
        for each in scene.objects:
            each.select_set(each == obj)
        ops.plausible.bake(selected_only=True)
        assert verbs.check(scene) == []
        assert worst_drift(frog, pads) < 0.001
    for obj in (frog, pond) if has_parent else (pond, frog):
        verbs.clear(scene, [obj])
    assert (set(bpy.data.objects), set(bpy.data.actions)) == before
    assert not any(each.constraints for each in scene.objects)


def test_its_last_mark_may_be_in_the_water(scene, cast):
    pond, frog, _ = cast
    frog.plausible.goals.clear()
    bpy.context.view_layer.objects.active = frog
    ops.plausible.drag(location=(0.3, -0.1, 0))
    ops.plausible.bake()
    end = motion_of(frog).positions[-1]
    assert end == pytest.approx((0.3, -0.1, 0), abs=0.015)
    drops = WaterRecord.of(take_of(pond)).drops
    assert (np.linalg.norm(drops.starts - end, axis=1) < 0.2).sum() > 10
    add_goal(frog, "REST", (0, 0.35, 0.05))
    with pytest.raises(RuntimeError, match="Only its last mark can be in open water"):
        ops.plausible.bake()


def test_waves_too_faint_to_see_say_what_would_raise_them(cast):
    pond, frog, _ = cast
    ops.plausible.solve()
    assert not take_of(pond).notes
    frog.plausible.mass = 0.001
    ops.plausible.solve()
    assert "Raise the hopper's Mass" in take_of(pond).notes[0]
