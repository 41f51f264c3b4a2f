import pytest


@pytest.fixture(scope="module")
def shot(blender):
    return blender.drive("perform_a_run")


def test_the_mouse_crouches_and_leans_the_skier(shot):
    assert shot["poses"][0] == pytest.approx([0.1, 0], abs=0.01)
    assert max(shot["poses"]) == pytest.approx([0.9, 0.5], abs=0.01)
    assert shot["poses"][-1] == pytest.approx([0.2, -0.5], abs=0.01)


def test_it_pauses_takes_over_and_cancels(shot):
    assert shot["paused"][0] == shot["paused"][1]
    assert shot["taken over"] == pytest.approx(29 / 24, abs=0.05)
    assert shot["frame"] == 30


def test_the_bake_is_the_run_that_was_performed(shot):
    assert shot["replayed"]
    assert shot["error"] < 0.002  # along the slope
    assert -0.002 < shot["lift"] < 0.03  # out of the snow


def test_a_run_that_misses_its_goals_is_kept_as_performed(shot):
    assert shot["advice"].startswith("Solve changes the run")


def test_the_baked_figure_is_out_of_the_way_meanwhile(shot):
    assert shot["skin shown"] == [False, True]


def test_the_pad_is_clear_of_the_sidebar_which_a_narrow_pane_puts_away(shot):
    assert min(shot["room"][:-1]) > 10
    assert (shot["room"][-1], shot["sidebar"]) == (None, True)


def test_the_end_of_the_run_follows_its_handle(shot):
    assert shot["dragged"] == pytest.approx([1.2, 0], abs=0.16)
