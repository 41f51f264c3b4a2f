import numpy as np
import pytest
from plausible.core.geometry import shapes
from plausible.core.geometry.bvh import BoundingVolumeTree
from plausible.core.geometry.placing import resting_place
from plausible.core.geometry.scenery import Scenery
from plausible.core.work import finish
from support.sets import collider, cup, uneven_ground

UP = np.array([0.0, 0.0, 1.0])


@pytest.mark.parametrize("count", [1, 16, 17, 33, 700, 5000])
def test_the_tree_finds_what_brute_force_finds(count):
    random = np.random.default_rng(count)
    lows, query_lows = random.random((count, 3)), random.random((40, 3))
    highs, query_highs = lows + random.random((count, 3)) ** 8, query_lows + 0.1
    wanted = ((lows <= query_highs[:, None]) & (highs >= query_lows[:, None])).all(axis=2)
    found = np.zeros_like(wanted)
    found[finish(BoundingVolumeTree.of(lows, highs)).overlaps(query_lows, query_highs)] = True
    assert (found == wanted).all()


def test_rays_land_on_every_vertex_of_uneven_ground():
    vertices, triangles = uneven_ground(2000)
    hits = Scenery([collider((vertices, triangles))]).cast(vertices + UP, -UP, 10.0)
    assert hits.times == pytest.approx(1.0)


def test_a_ray_at_the_inside_of_a_cup_marks_its_bottom():
    scenery = Scenery([collider(cup(np.zeros(3))), collider(shapes.ground(4), identity=2)])
    origin, wall = np.array([-0.5, 0, 1.0]), np.array([0.05, 0, 0.08])
    direction = (wall - origin) / np.linalg.norm(wall - origin)
    place = resting_place(scenery, origin, direction, 0.02, UP, 0.0)
    assert place[2] == pytest.approx(0.024, abs=2e-4)
    assert abs(place[0]) < 0.024
