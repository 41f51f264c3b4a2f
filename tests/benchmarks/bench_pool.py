"""Pool: the paper's table of solutions, the search's speed and completeness, and breaks.

To time pooltool beside it, set $POOLTOOL to the Python of an environment that has the package
`pooltool-billiards`.
"""

import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
from plausible.core.bodies.goals.objective import Objective
from plausible.core.bodies.pool.shots import confirm, plan_shots, played_routes, ranked
from plausible.core.bodies.sampler import Launches
from plausible.core.bodies.setup import BodySetup
from plausible.core.bodies.simulate import simulate, simulation
from plausible.core.bodies.solve import solve_bodies
from plausible.core.geometry import shapes
from plausible.core.model.surface import Surface
from plausible.core.model.variations import Worlds
from plausible.core.work import finish
from support.engines import automatic
from support.figures import Figure, timed
from support.pool import R, ball, in_pocket, on_table, rack, random_problem
from support.sets import collider

PAPER = {(1, 0): 0.26, (1, 5): 3.22, (1, 10): 5.82, (2, 0): 9.08, (2, 5): 13.51, (2, 10): 18.75}
# From the middle of the table: the cue ball's velocity, without spin, and where another ball is.
SIMPLE_SHOTS = {
    "a roll": ((0.55, 0.1), None),
    "a cut": ((0.5, 0.0), (0.2, R)),
    "one cushion": ((0.35, 0.6), None),
}


def solutions():
    for (balls, tilt), papers in PAPER.items():
        counts = np.zeros(6)
        for seed in range(200):
            stops = plan_shots(random_problem(seed, balls, tilt)).stops
            counts += np.bincount(((stops >= 0) & (stops < 6)).sum(axis=1), minlength=6) / 200
        by_cushions = " / ".join(f"{each:.2f}" for each in counts)
        yield Figure(
            f"{balls} ball(s), {tilt} degrees", counts.sum(), f"({by_cushions}; the paper {papers})"
        )


def confirmation():
    rows = []
    for seed in range(20):
        problem = random_problem(seed, 1 + seed % 2, 5)
        searching, plans = timed(plan_shots, problem)
        confirming, shots = timed(lambda: ranked(finish(confirm(problem, plans))))  # noqa: B023
        rows.append((searching, searching + confirming, len(plans), len(shots)))
    one, two = np.array(rows[::2]), np.array(rows[1::2])
    yield Figure(
        "All shots of two balls, up to five cushions, median",
        1000 * np.median(two[:, 0]),
        "ms",
        at_most=100,
    )
    yield Figure("Those confirmed and ranked, median", np.median(two[:, 1]), "s", at_most=1)
    for name, each in (("one ball", one), ("two balls", two)):
        yield Figure(
            f"Survive confirmation, {name}",
            100 * each[:, 3].sum() / each[:, 2].sum(),
            "%",
            at_least=95,
        )


def completeness(balls, count=20_000):
    """Rolling strokes in every direction, at random speeds and with random tilts."""
    seen = missed = 0
    for seed in range(4):
        problem, random = random_problem(seed, balls, 5), np.random.default_rng(seed)
        problem = replace(problem, limits=replace(problem.limits, cut=np.radians(87)))
        angles, speeds = (
            np.linspace(0, 2 * np.pi, count),
            random.uniform(0.5, problem.limits.speed, count),
        )
        velocities = speeds[:, None] * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        launches = Launches(0, velocities, np.cross((0, 0, 1), velocities) / R)
        run = finish(simulation(problem.setup, Worlds.random(count, seed), 80, launches))
        met = Objective(problem.setup, [(problem.ball, problem.goal)]).score(run).met
        routes = {
            route for route, good in zip(played_routes(problem, run), met, strict=True) if good
        }
        clean = {
            r
            for r in routes
            if r is not None and sum(s >= 6 for s in r) == balls - 1 and len(r) < 5 + balls
        }
        found = {tuple(each[each >= 0].tolist()) for each in plan_shots(problem).stops}
        seen, missed = seen + len(clean), missed + len(clean - found)
    return Figure(
        f"Sequences that sampling finds and the search misses, {balls} ball(s)",
        missed,
        f"of {seen}",
        at_most=0,
    )


def breaks():
    simulate(rack())
    yield Figure(
        "A break to rest, median",
        np.median([timed(simulate, rack(seed=n))[0] for n in range(15)]),
        "s",
        at_most=0.3,
    )
    yield Figure(
        "Breaks a second in batches",
        2000 / timed(simulate, rack(), Worlds.random(2000))[0],
        at_least=200,
    )
    seconds = []
    for seed in range(10):
        setup = rack(seed=seed)
        setup = setup.with_bodies(
            [*setup.bodies[:9], replace(setup.bodies[9], goals=(in_pocket(0),))]
        )
        elapsed, take = timed(finish, solve_bodies(setup))
        seconds.append(np.inf if take.misses else elapsed)
    yield Figure("The nine in a chosen corner, slowest of 10", max(seconds), "s", at_most=10)


def beside_pooltool():
    script = Path(__file__).parent / "peers/pooltool_break.py"
    starts = rack().seated_positions[:, :2].tolist()
    question = json.dumps(
        {"rack": starts, "stroke": rack().bodies[0].velocity[:2], "shots": SIMPLE_SHOTS}
    )
    output = subprocess.run(
        [os.environ["POOLTOOL"], script, question], capture_output=True, text=True, check=True
    )
    answer = json.loads(output.stdout.splitlines()[-1])
    yield Figure("pooltool, a break to rest, median", answer["seconds"], "s")
    for name, (velocity, other) in SIMPLE_SHOTS.items():
        balls = [ball(0, (0, 0), (*velocity, 0)), *([ball(1, other)] if other else [])]
        ends = simulate(on_table(balls)).positions[0, :, :2]
        yield Figure(
            f"From pooltool's resting places, {name}",
            1000 * np.linalg.norm(ends - answer[name], axis=1).max(),
            "mm",
        )


def dropped_in_a_box(count, run):
    box = collider(
        shapes.box((-0.2, -0.2, 0), (0.2, 0.2, 3)), Surface(0.6, 1.0, 0.0, 0.05), identity=999
    )
    box = replace(box, triangles=box.triangles[:, ::-1])
    places = np.indices((4, 5, 5)).reshape(3, -1).T[:count, ::-1] * 0.07 + np.array(
        [-0.14, -0.14, 0.2]
    )
    places += np.random.default_rng(0).uniform(-0.005, 0.005, places.shape)
    balls = [replace(ball(n, place), position=tuple(place)) for n, place in enumerate(places)]
    return timed(run, BodySetup(tuple(balls), (box,), 4.0, variability=4.0))[0]


def measure():
    yield from solutions()
    yield from confirmation()
    yield from (completeness(balls) for balls in (1, 2))
    yield from breaks()
    if "POOLTOOL" in os.environ:
        yield from beside_pooltool()
    for name, run in (("the exact engine", simulate), ("Automatic", automatic)):
        few, many = dropped_in_a_box(10, run), dropped_in_a_box(100, run)
        yield Figure(f"100 balls dropped in a box, on {name}", many, "s")
        yield Figure("That, over the time for 10", many / few, "times", at_most=20)
