from dataclasses import replace

import numpy as np
import pytest
from plausible.core.bodies.cones.construction import NextCone
from plausible.core.bodies.cones.tree import ConeTreeSampler
from plausible.core.bodies.setup import Body, BodySetup
from plausible.core.bodies.simulate import simulate
from plausible.core.bodies.solve import plain_take
from plausible.core.geometry import shapes
from plausible.core.model.variations import Variations, Worlds
from plausible.core.work import finish
from support.sets import ball_on, collider, staircase, with_body


def test_branch_probabilities_are_those_of_random_worlds():
    survey = ConeTreeSampler(staircase())
    reach = finish(survey.explore(2000))
    routes, _ = survey.routes(simulate(staircase(), Worlds.random(4000, 9)))
    cones = list(reach.walk())
    assert len(cones) > 15
    for cone in cones:
        share = (routes[:, : len(cone.route)] == cone.route).all(axis=1).mean()
        assert cone.probability == pytest.approx(share, abs=0.04)
        assert 0.02 <= cone.probability >= sum(each.probability for each in cone.branches) - 1e-9


def test_an_obstacle_takes_half_of_a_cone_and_leaves_its_shadow():
    setup = ball_on(
        shapes.ground(40),
        (0, 0, 1),
        (2, 0, 0),
        restitution=0.3,
        rolling_friction=0.5,
        body={"velocity_spread": 0.3},
    )
    wall = collider(shapes.box((0.5, 0.02, 0), (0.6, 2, 2)), name="Wall", identity=2)
    reach = finish(
        ConeTreeSampler(replace(setup, colliders=(*setup.colliders, wall))).explore(1000)
    )
    stopped = sum(cone.probability for cone in reach.cones if cone.obstacle == "Wall")
    passed = next(cone for cone in reach.cones if cone.obstacle == "Set")
    assert (stopped, passed.probability) == pytest.approx((0.5, 0.5), abs=0.04)
    assert passed.outline[-1, :, 1].mean() < -0.02
    x, y, _ = reach.region.corners.mean(axis=1).T
    assert reach.region.probabilities.sum() == pytest.approx(1)
    assert reach.region.probabilities[(x > 0.7) & (y > 0.15)].sum() < 0.01


def test_a_take_is_built_bounce_by_bounce_and_outlives_its_seed():
    setup, landings = staircase(), []
    take = plain_take(setup, Variations())
    for _ in range(3):
        cone = NextCone.of(setup, take)
        landings.append(cone.spread()[1][7])
        chosen = setup.addresses.name(0, cone.towards(landings[-1]))
        setup = with_body(setup, kept=(*setup.bodies[0].kept, *chosen))
        take = plain_take(setup, take.variations)
    other = plain_take(with_body(setup, stream=77), Variations())
    for motion in (take.motions[0], other.motions[0]):
        assert motion.positions_at(motion.events.times[:3]) == pytest.approx(
            np.array(landings), abs=0.002
        )
    assert np.linalg.norm(take.motions[0].positions[-1] - other.motions[0].positions[-1]) > 0.01


def test_a_cone_ends_on_another_ball_with_no_set_at_all():
    balls = tuple(
        Body(name, 0.02, (0.1 * side, 0, 1), (-side, 0, 0), identity=2 + side)
        for name, side in (("Left", -1), ("Right", 1))
    )
    (cone,) = finish(ConeTreeSampler(BodySetup(balls, (), 0.3)).explore(10)).cones
    assert cone.obstacle == "Right"
