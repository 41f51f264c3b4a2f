import pytest


@pytest.fixture(scope="module")
def shot(blender):
    return blender.drive("lay_out_the_end")


def test_a_text_is_solved_after_the_dialog_and_lands_where_it_was(shot):
    assert shot["solved"] == [True, True]
    assert shot["off its place"] < 0.001


def test_moving_a_ghost_solves_again(shot):
    assert shot["misses"] == 0
    assert shot["posed"] == pytest.approx(shot["ghost"], abs=0.01)
