"""Bakes that 0.1.0 made have no fingerprints, and are protected all the same."""

import bpy
import pytest
from plausible.plausible_addon import verbs
from plausible.plausible_addon.host.versions import fcurves_of
from plausible.plausible_addon.storage import ledger
from support import bakes
from support.bakes import bake, clear, keys_of
from support.paths import FIXTURES

TAKES = FIXTURES / "0.1.0/takes.blend"


@pytest.fixture
def unsealed():
    """Opens the file as 0.1.0 did, so that what follows was done before the upgrade."""
    ledger.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(TAKES))
    ledger.register()
    return bpy.data.objects


@pytest.mark.parametrize(
    "path", [TAKES, *sorted(FIXTURES.glob("0.1.0-scenes/[bfk]*.blend"))], ids=lambda each: each.stem
)
def test_clear_leaves_nothing_of_an_untouched_bake(path):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    made = {each.session_uid for each in bakes.marked()}
    assert clear() == []
    assert not made & {each.session_uid for each in bakes.blocks()}


def test_what_was_done_before_the_upgrade_is_kept(unsealed):
    edited, renamed = (unsealed[each].animation_data.action for each in ("BODY", "HOPPER"))
    fcurves_of(edited)[2].keyframe_points[1].co.y += 0.01
    renamed.name = "Good one"
    unsealed["FALLER"].keyframe_insert("color")
    unsealed["WATER"].modifiers[0].name = "Waves"
    rig, hat = unsealed["PUPPET Figure"], bpy.data.objects.new("Hat", None)
    hat.parent, before = rig, [keys_of(each) for each in (edited, renamed)]
    notes = bake()
    assert [keys_of(each) for each in (edited, renamed)] == before
    assert {each.name for each in bpy.data.actions if each.use_fake_user} == {
        edited.name, "Good one",
    }  # fmt: skip
    assert sum("kept as the action" in each for each in notes) == 2
    assert (hat.parent, unsealed["WATER"].modifiers.keys()) == (rig, ["Waves"])
    assert verbs.check(bpy.context.scene) == []
    clear()
    assert {path for path, _ in keys_of(unsealed["FALLER"].animation_data.action)} == {"color"}
    assert not (bakes.marked() or unsealed["WATER"].modifiers)


def test_an_edit_or_a_scale_after_opening_is_seen():
    bpy.ops.wm.open_mainfile(filepath=str(TAKES))
    body, leaf = bpy.data.objects["BODY"], bpy.data.objects["FALLER"]
    fcurves_of(body.animation_data.action)[0].keyframe_points[0].co.y += 1e-4
    leaf.scale *= 2
    assert bakes.condition(body).is_edited
    assert not ledger.fits_placement(leaf)
    assert "The edited keys of 'BODY'" in verbs.clear(bpy.context.scene, [body])[0]


def test_keys_whose_take_is_gone_are_kept_in_doubt(unsealed):
    bpy.context.scene.plausible.takes.clear()
    assert "may have been edited" in verbs.clear(bpy.context.scene, [unsealed["BODY"]])[0]
