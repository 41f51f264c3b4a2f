"""Corners, posts and rims that come between a sheet's spokes."""

import numpy as np
import pytest
from plausible.core.audit.rims import rim_crossings
from plausible.core.audit.sheets import SheetSubjects, sheet_faults
from plausible.core.audit.subjects import FaultKind
from plausible.core.falling.sheet import Outline
from plausible.core.geometry import shapes
from plausible.core.geometry.collider import Collider
from plausible.core.geometry.scenery import Scenery
from plausible.core.maths import rotations
from plausible.core.maths.vectors import UP
from plausible.core.model.motion import Motion
from plausible.core.work import finish

PAGE = Outline.of("Page", shapes.ground(1)[0] * (0.21, 0.297, 1), shapes.ground(1)[1])


def level_page(path, **options):
    """One whose centre is at each of some places in turn."""
    times, positions = np.arange(len(path)) / 24, np.array(path, float)[:, None]
    turns = np.tile(rotations.IDENTITY, (len(path), 1, 1))
    return SheetSubjects(
        times, positions, turns, PAGE.points, np.ones(1), np.zeros(1), 0.001, **options
    )


def faults(path, *colliders, **options):
    return finish(sheet_faults(level_page(path, **options), Scenery(colliders), UP))


@pytest.mark.parametrize("depth", [0.0004, 0.002, 0.03])
@pytest.mark.parametrize("moves", [False, True])
def test_a_spike_and_a_post_between_the_spokes_are_found_with_their_depths(depth, moves):
    vertices, triangles = shapes.lathe([(0.02, -0.2), (0, depth)], 6)
    spike = vertices + np.array([0.06, 0, 0]), triangles
    post = shapes.box((0.105 - depth, -0.005, -1), (0.2, 0.005, 1))
    motion = Motion.through([0, 1], np.array([(0, 0, 0), (0, 1e-3, 0)])) if moves else None
    for mesh in (spike, post):
        found = faults([(0, 0, 0.1), (0, 0, 0)], Collider("Prop", *mesh, motion=motion))
        assert len(found) == (depth > 0.001)
        for each in found:
            assert each.kind == FaultKind.SINKS_IN
            assert depth - 1e-4 <= each.distance <= 1.25 * (depth + 0.0005)


def test_seams_and_the_edges_of_tiles_in_a_floor_are_no_fault():
    tiles = [shapes.box((x, -1, -0.1), (x + 0.05, 1, 0)) for x in np.arange(-1, 1, 0.05)]
    slide = [(x, 0, 0) for x in np.linspace(-0.5, 0.5, 30)]
    assert not faults(slide, Collider("Tiles", *shapes.join(tiles)))
    assert not faults(slide, Collider("Grid", *shapes.ground(2, 40)))


def test_a_tip_that_goes_in_at_a_seam_is_found():
    wall = np.array([(0.101, y, z) for y in (-1, -0.1435, 0.1435, 1) for z in (-100, 100)])
    (fault,) = faults([(-0.1, 0, 0), (0, 0, 0)], Collider("Wall", wall, shapes.lattice(4, 2)))
    assert 0.004 <= fault.distance <= 0.005


def test_a_step_may_outrun_its_neighbours_only_by_the_surge():
    for stride, count in ((0.12, 0), (0.13, 1)):  # 3 m/s is 0.125 m a frame
        path = [(stride * (frame > 3), 0, 0) for frame in range(8)]
        assert len(faults(path, surge=3.0)) == count


def test_an_outline_holds_a_round_rim():
    vertices, triangles = shapes.lathe([(0, 0), (0.15, 0)], 96)
    outline = Outline.of("Plate", vertices, triangles)
    points = (vertices - outline.centre) @ outline.axes
    ways = np.random.default_rng(0).normal(size=(500, 3))
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    held = outline.holding(points).points
    assert ((points @ ways.T).max(axis=0) - (held @ ways.T).max(axis=0)).max() < 0.0004


def deepest_crossing(path, mesh, motion=None):
    prop = Collider("Prop", *mesh, motion=motion)
    assert not faults(path, prop)
    return finish(rim_crossings(level_page(path), Scenery([prop]), UP)).depths.max(initial=0.0)


@pytest.mark.parametrize("aside", [0.02, 0.1, 0.14, 0.16])
@pytest.mark.parametrize("moves", [False, True])
def test_a_post_that_a_page_is_clear_of_before_and_after_is_found(aside, moves):
    """It crosses the spoke to a corner as far along as it is towards the page's side."""
    post = shapes.box((0, aside, -1), (0.002, aside + 0.002, 1))
    ends = np.array([(-0.3, 0, 0), (0.3, 0, 0)])
    motion = Motion.through([0, 1 / 24], -ends) if moves else None
    share = 1 - aside / (0.297 / 2)
    expected = share * np.hypot(0.21, 0.297) / 2 * (share > 0.2)
    assert deepest_crossing(ends * (not moves), post, motion) == pytest.approx(expected)


def test_a_wire_that_a_page_falls_through_is_found_but_not_one_that_it_slides_along():
    wire = shapes.box((0.05, -1, -0.001), (0.051, 1, 0))
    expected = (1 - 0.05 / 0.105) * np.hypot(0.21, 0.297) / 2
    assert deepest_crossing([(0, 0, 0.05), (0, 0, -0.05)], wire) == pytest.approx(expected)
    assert deepest_crossing([(0, 0, 3e-4), (0, 0.2, 3e-4)], wire) == 0
