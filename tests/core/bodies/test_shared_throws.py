"""Bodies that start touching or joined share one throw."""

from dataclasses import replace

import numpy as np
import pytest
from plausible.core.bodies.joints import Joint
from plausible.core.bodies.sampler import AccidentSampler
from plausible.core.bodies.setup import Body, BodySetup
from plausible.core.bodies.shapes.hull import Hull
from plausible.core.bodies.spheres.release import release
from plausible.core.geometry import shapes
from plausible.core.geometry.collider import Collider
from plausible.core.model.variations import Variations
from plausible.core.work import finish

CUBE = finish(Hull.of("Cube", *shapes.box([-0.05] * 3, [0.05] * 3)))[0]
FLOOR = Collider("Floor", *shapes.ground(10), identity=999)


def scene_of(places, hull=CUBE, joints=(), colliders=(FLOOR,), **values):
    values = {"velocity_spread": 0.1, "spin_spread": 1.0, **values}
    radius = hull.radius if hull else 0.05
    bodies = [
        Body(str(index), radius, tuple(place), hull=hull, identity=index, stream=index, **values)
        for index, place in enumerate(places, 1)
    ]
    return BodySetup(tuple(bodies), colliders, 1.0, joints=joints)


def thrown(setup):
    """The velocities and spins at release."""
    finish(setup.prepare())
    start = release(AccidentSampler(setup, Variations().world()))
    return start.paths[:, 1], start.spins


def test_touching_bodies_share_a_throw_and_the_rest_keep_their_own():
    setup = scene_of([(0, 0, 1), (0.1, 0.03, 1), (0.2, 0, 1.05), (0.32, 0, 1)])
    velocities, spins = thrown(setup)
    assert velocities[0].any()
    assert (velocities[:3] == velocities[0]).all()
    assert not spins[:3].any()
    alone = thrown(BodySetup(setup.bodies[3:], setup.colliders, 1.0))
    assert (np.hstack(alone) == np.hstack([velocities, spins])[3]).all()
    assert (thrown(setup.with_bodies(setup.bodies[2:3]))[0] == velocities[2]).all()


@pytest.mark.parametrize("change", [{"velocity": (1, 0, 0)}, {"release": 0.5}, {"passes": (1,)}])
def test_a_body_that_goes_its_own_way_is_no_part_of_a_cluster(change):
    setup = scene_of([(0, 0, 1), (0.1, 0, 1)])
    setup = replace(setup, bodies=(setup.bodies[0], replace(setup.bodies[1], **change)))
    assert setup.shared_throws.clusters.tolist() == [0, 1]


def test_joined_bodies_spin_as_one():
    setup = scene_of(
        [(0, 0, 1), (1, 0, 1)], joints=(Joint("J", 1, 2, (0.5, 0, 1)),), spin=(0, 0, 3)
    )
    velocities, spins = thrown(setup)
    assert (spins[0] == spins[1]).all()
    assert 0 < np.linalg.norm(spins[0] - (0, 0, 3)) <= 1
    assert velocities[1] - velocities[0] == pytest.approx(np.cross(spins[0], (1, 0, 0)))
    assert np.linalg.norm(velocities.mean(axis=0)) <= 0.1


def test_what_stands_or_hangs_on_the_set_has_no_spread():
    wall = Collider("Wall", *shapes.box((0.04, -1, -1), (1, 1, 1)), identity=998)
    stack = scene_of([(0, 0, 0.05 + 0.1 * each) for each in range(5)])
    hung = scene_of([(0, 0, 1)], None, (Joint("J", 0, 1, (0, 0, 2)),))
    beside = scene_of([(-0.01, 0, 0.055)], colliders=(FLOOR, wall))
    for setup in (stack, hung, beside):
        assert not np.any(thrown(setup))


def test_racked_balls_keep_their_own_throws():
    velocities = thrown(scene_of([(0.1 * each, 0, 0.05) for each in range(3)], None))[0]
    assert len(np.unique(velocities[:, 0])) == 3


def test_a_wall_of_thousands_is_one_cluster():
    places = np.indices((50, 1, 60)).reshape(3, -1).T * 0.1 + 0.05
    setup = scene_of(places)
    vars(setup)["seated_positions"] = places
    assert not setup.shared_throws.clusters.any()
    assert not setup.shared_throws.velocity_spreads.any()
