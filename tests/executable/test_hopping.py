import pytest


def test_a_frogs_last_mark_is_dragged_to_another_pad(blender):
    shot = blender.drive("drag_a_frog")
    assert shot["end"] == pytest.approx([0.75, 0.6, 0.057], abs=0.02)
    assert (shot["misses"], shot["follows"]) == (0, "Small Pad.001")
