import pytest


@pytest.fixture(scope="module")
def shot(blender):
    return blender.drive("pick_by_click")


def test_a_clicked_face_comes_up(shot):
    assert (shot["axis"], shot["die misses"]) == (pytest.approx([0, -1, 0], abs=1e-5), 0)


def test_a_clicked_pocket_gets_a_list_of_shots(shot):
    assert shot["pocket"][:2] == pytest.approx([1.0, -0.51], abs=0.02)
    assert shot["shots"] == [10, 0]
