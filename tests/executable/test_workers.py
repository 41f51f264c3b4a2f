import pytest


@pytest.fixture(scope="module")
def shot(blender):
    return blender.drive("search_on_workers")


def test_escape_changes_nothing(shot):
    assert shot["takes after Esc"] == 0


def test_the_best_so_far_is_kept_although_every_worker_was_killed(shot):
    shown, kept = shot["shown and kept"]
    assert shot["pressed"]
    assert kept < max(2 * shown, 0.02)


def test_the_cure_that_is_named_works(shot):
    assert "Raise Velocity Spread to" in shot["advice"]
    assert shot["misses after the cure"] == 0


def test_the_ring_is_under_the_cursor(shot):
    assert shot["ring from the cursor"] < 0.005


def test_no_worker_outlives_a_load_or_the_addon(shot):
    assert (shot["after a load"], shot["after disabling"]) == (0, 0)
