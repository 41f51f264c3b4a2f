import pytest


@pytest.fixture(scope="module")
def shot(blender):
    return blender.drive("aim_a_putt")


def test_the_end_of_a_putt_follows_the_mouse(shot):
    assert shot["misses"] == 0
    assert shot["lag"] < 8


def test_the_arrow_sets_the_velocity_and_keeps_a_putt_level(shot):
    assert shot["change"] == pytest.approx([0, -0.8, 0], abs=0.05)
