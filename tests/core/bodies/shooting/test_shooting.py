from dataclasses import replace

import numpy as np
import pytest
from plausible.core import Air, Goal, Motion, Worlds, finish, simulate
from plausible.core.bodies.goals.objective import Objective
from plausible.core.bodies.shooting.cold import CAREFUL, shoot
from plausible.core.bodies.shooting.linear_take import NUDGE
from plausible.core.bodies.shooting.solver import MultipleShooting
from plausible.core.geometry import shapes
from support.sets import WOOD, ball_on, collider, staircase, uneven_ground, with_body

LIVELY = {"restitution": 0.6, "rolling_friction": 0.2, "max_tilt": 0.08, "restitution_spread": 0.1}


def tossed(mesh=None, **body):
    body = {"velocity_spread": 0.2, "spin_spread": 3.0, **body}
    return ball_on(mesh or shapes.ground(40), (0, 0, 0.6), (0.7, 0.1, 0), body=body, **LIVELY)


def onto_a_lift():
    rising = Motion.through([0.0, 0.6], np.array([[0, 0, 0.0], [0.1, 0, 0.15]]))
    lift = collider(shapes.box((-0.2, -0.3, 0), (0.4, 0.3, 0.05)), WOOD, "Lift", 2, motion=rising)
    return replace(tossed(), colliders=(*tossed().colliders, lift))


SHOTS = {
    "stairs": staircase,
    "facets": lambda: tossed(uneven_ground(5000)),
    "a putt": lambda: with_body(tossed(), position=(0, 0, 0.02)),
    "a moving collider": onto_a_lift,
    "gusts": lambda: tossed(air=Air(drag=0.2, gust=1.0)),
    "a late release": lambda: tossed(release=0.2, release_window=0.1),
}


@pytest.mark.parametrize("name", SHOTS)
def test_the_chained_jacobians_are_those_of_whole_replays(name):
    setup = SHOTS[name]()
    run = simulate(setup)
    take, variations = MultipleShooting.start(run, 0, CAREFUL).take, run.variations(0)
    rows, lanes = take.free.nonzero()
    values = np.repeat(variations.values[None], len(rows), axis=0)
    values[np.arange(len(rows)), rows, lanes] += NUDGE
    replayed = (
        simulate(setup, Worlds.around(variations.addresses, values)).positions - run.positions
    )
    chained = take.nudged.positions[1:] - take.nudged.positions[0]
    assert np.abs(replayed).max() > 0.05 * NUDGE
    assert chained == pytest.approx(replayed, abs=2e-3 * np.abs(replayed).max())


@pytest.mark.parametrize("name", ["stairs", "a putt", "a moving collider", "gusts"])
def test_it_moves_the_end_and_a_forward_run_agrees(name):
    setup = SHOTS[name]()
    run = simulate(setup)
    mark = run.positions[0, 0] + (0.01, -0.015, 0)
    found = finish(shoot(run, 0, Objective(with_body(setup, goals=(Goal.rest(mark, 1e-4),))).score))
    assert simulate(setup, found.variations).positions[0, 0] == pytest.approx(mark, abs=1e-4)


def test_a_pin_holds_while_the_end_moves_and_what_is_kept_stays():
    setup = tossed()
    run = simulate(setup)
    throw = setup.addresses.name(0, run.variations(0))[:1]
    pin, mark = run.motion(0).positions_at(0.55), run.positions[0, 0] + (0.01, 0.01, 0)
    goals = (Goal("PASS", Motion.still(pin), 1e-4, 0.55), Goal.rest(mark, 1e-4))
    setup = with_body(setup, goals=goals, kept=tuple(throw))
    found = finish(shoot(simulate(setup), 0, Objective(setup).score))
    motion = simulate(setup, found.variations).motion(0)
    assert motion.positions_at([0.55, 9]) == pytest.approx(np.array([pin, mark]), abs=1e-4)
    assert setup.addresses.name(0, found.variations)[:1] == throw
