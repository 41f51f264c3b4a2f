import math

import pytest


@pytest.fixture(scope="module")
def shot(blender):
    return blender.drive("toss_and_wreck")


def test_a_ring_is_dragged_onto_a_peg(shot):
    print(shot["tosses"])  # metres from the peg and up, and seconds after letting go
    x, y, height = shot["ring"]
    assert math.hypot(x, y) < 0.06 - 0.012
    assert 0.009 < height < 0.15  # on the floor, or hooked on the tip


def test_a_ball_brings_down_a_wall_that_stood_still(shot):
    assert shot["before the hit"] < 1e-6
    assert shot["fallen"] >= 8
