import pytest


def test_a_dragged_duck_stops_where_it_was_dropped(blender):
    assert blender.drive("direct_a_duck")["end"] == pytest.approx([0, -1, 0], abs=0.03)
