"""Blender is read-only inside an operator's poll, just as a render can leave it for good."""

import bpy
import pytest
from plausible.plausible_addon.storage.ledger.entries import Kind, is_baked, own_entry
from plausible.plausible_addon.verbs import live
from support.blender import add_floor, take_of
from support.paths import FIXTURES
from support.roles import add_model, cast


def while_read_only(function):
    refusals = []

    class TEST_OT_read_only(bpy.types.Operator):
        bl_idname, bl_label = "test.read_only", "Read Only"

        @classmethod
        def poll(cls, context):
            function()
            with pytest.raises(AttributeError, match="not allowed") as refusal:
                context.scene.frame_end += 1
            refusals.append(refusal)
            return True

    bpy.utils.register_class(TEST_OT_read_only)
    bpy.ops.test.read_only.poll()
    bpy.utils.unregister_class(TEST_OT_read_only)
    assert refusals


def test_an_edit_is_solved():
    add_floor(12)
    body = cast(add_model("BODY", "Ball"), "BODY")
    bpy.ops.plausible.solve()
    before = take_of(body)
    body.plausible.surface.restitution *= 0.5

    def refresh():
        while live._tick() is not None:
            pass

    while_read_only(refresh)
    assert take_of(body) is not before


def test_an_old_bake_is_sealed_as_its_file_opens():
    handlers = bpy.app.handlers.load_post
    (seal,) = (each for each in handlers if each.__module__.endswith("sealing"))
    handlers.remove(seal)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(FIXTURES / "0.1.0/takes.blend"))
    finally:
        handlers.append(seal)
    body = bpy.data.objects["BODY"]
    assert is_baked(body)
    assert own_entry(body, Kind.PLACEMENT) is None
    while_read_only(seal)
    assert own_entry(body, Kind.PLACEMENT) is not None
