"""Sheets among corners, posts and spikes, judged on the baked meshes against the exact solids."""

import pytest
from support.clutter import baked_depths, drop_among


@pytest.mark.parametrize(
    ("name", "seed", "bends", "count", "fps"),
    [
        ("table", 2, False, 10, 24),
        ("spikes", 12, False, 1, 30),
        pytest.param("yard", 3, True, 10, 24, marks=pytest.mark.exhaustive),
        ("table", 1, True, 1, 24),
    ],
)
def test_pages_cut_nothing(name, seed, bends, count, fps):
    solids, baked, misses = drop_among(name, seed, True, bends, count, fps)
    assert not misses
    assert baked_depths(solids, baked).max() < 0.001
