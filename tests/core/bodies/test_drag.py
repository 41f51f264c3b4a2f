import numpy as np
import pytest
from plausible.core import Goal, Surface, finish, simulate, solve_bodies
from plausible.core.bodies.cones import tree as trees
from plausible.core.bodies.cones.tree import ConeTreeSampler
from plausible.core.bodies.drag import BodyDrag
from support.dice import face_up, on_table, thrown
from support.sets import staircase, with_body


def end_of(take):
    return take.motions[0].positions[-1]


def aimed(setup, place, *others):
    return with_body(setup, goals=(Goal.rest(place, 0.005), *others))


def dragged(setup, tree, *others):
    take = finish(solve_bodies(with_body(setup, goals=others)))
    return BodyDrag(aimed(setup, end_of(take), *others), take, tree=tree), end_of(take)


@pytest.fixture(scope="module")
def treads():
    """A dull ball that can rest on any tread."""
    setup = with_body(
        staircase(), surface=Surface(0.5, 0.8, 0, 0.25, 0.1, 0.1), velocity_spread=0.7
    )
    tree = ConeTreeSampler(setup)
    finish(tree.grow(1000, 2000))
    return setup, tree


def test_the_tree_carries_a_drag_from_tread_to_tread(treads):
    setup, tree = treads
    drag, _ = dragged(setup, tree)
    for x, z in ((-0.95, 0.70), (-0.68, 0.53), (-0.4, 0.36), (-0.12, 0.19), (0.3, 0.02)):
        seen = drag.move(aimed(setup, (x, 0.05, z)))
        for _ in range(4):
            seen = drag.improve() or seen
        assert end_of(seen) == pytest.approx((x, 0.05, z), abs=0.005)


def test_letting_go_keeps_the_path_that_is_shown_and_it_is_true(treads):
    setup, tree = treads
    drag, _ = dragged(setup, tree)
    for y in np.linspace(0, 0.1, 10):
        seen = drag.move(aimed(setup, (0.3, y, 0.02)))
    kept, times = finish(drag.settle()), np.linspace(0, 4, 200)
    path = kept.motions[0].positions_at(times)
    assert path == pytest.approx(seen.motions[0].positions_at(times), abs=0.005)
    assert path == pytest.approx(simulate(setup, kept.variations).motion(0).positions_at(times))


def test_a_trembling_cursor_does_not_make_the_path_flicker(treads):
    setup, tree = treads
    drag, _ = dragged(setup, tree)
    places = [(0.3, 0.002 * (step % 2), 0.02) for step in range(20)]
    takes, times = [drag.move(aimed(setup, each)) for each in places], np.linspace(0, 4, 200)
    paths = [each.motions[0].positions_at(times) for each in takes[4:]]
    assert np.abs(np.diff(paths, axis=0)).max() < 0.01


def test_a_grown_tree_knows_what_is_out_of_reach(treads):
    setup, tree = treads
    drag, start = dragged(setup, tree)
    drag.move(aimed(setup, start))
    assert not drag.is_hopeless
    assert drag.move(aimed(setup, (0, 5, 0.02))).misses
    assert drag.is_hopeless


def test_a_die_moves_among_the_endings_that_show_its_face():
    setup, face = on_table(thrown(), end=2.0), Goal("FACE_UP", axis=(1, 0, 0))
    tree = ConeTreeSampler(setup)
    finish(tree.grow(800, 800))
    drag, _ = dragged(setup, tree, face)
    middle = np.median(tree.bundles[0].run.positions[:, 0], axis=0)
    for offset in ((0, 0, 0), (0.02, 0, 0), (0, -0.02, 0)):
        take = drag.move(aimed(setup, middle + offset, face))
        for _ in range(2000):
            if np.linalg.norm(end_of(take) - middle - offset) < 0.012:
                break
            take = drag.improve() or take
        run = simulate(setup, take.variations)
        assert face_up(run.frames[0, 0]) == 0
        assert run.positions[0, 0] == pytest.approx(middle + offset, abs=0.015)


def test_a_full_tree_keeps_no_more_takes_but_goes_on_counting(monkeypatch):
    monkeypatch.setattr(trees, "_MOST_BYTES", 1_000_000)
    tree = ConeTreeSampler(staircase())
    finish(tree.grow(50, 400))
    assert 0 < tree.kept_bytes <= 1_050_000
    assert tree.worlds == 400 > 50 * len(tree.bundles)
