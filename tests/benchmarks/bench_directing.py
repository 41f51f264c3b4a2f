"""The cone tree, and several goals at once beside re-running Blender's rigid body."""

import time

import bpy
import numpy as np
from plausible.core.bodies.cones.tree import ConeTreeSampler
from plausible.core.bodies.simulate import simulate
from plausible.core.bodies.solve import solve_bodies
from plausible.core.goals.goal import Goal
from plausible.core.goals.kinds import GoalKind
from plausible.core.model.motion import Motion
from plausible.core.model.variations import Worlds
from plausible.core.work import finish
from plausible.plausible_addon.host.session import session
from plausible.plausible_addon.systems.bodies import guides
from support.bullet import make_rigid, reruns
from support.figures import Figure, example_without_goals, setup_of, timed
from support.sets import with_body

TOLERANCE = 0.01
TIMES = (0.8, 1.5)


def worst_branch(setup):
    survey = ConeTreeSampler(setup)
    tree = finish(survey.explore(guides.WORLDS))
    routes = np.concatenate(
        [survey.routes(simulate(setup, Worlds.random(5000, 100 + n)))[0] for n in range(20)]
    )
    return max(
        abs(cone.probability - (routes[:, : len(cone.route)] == cone.route).all(axis=1).mean())
        for cone in tree.walk()
    )


def our_solves(setup):
    """Two pins on frames and a resting place, all read off another take."""
    others = simulate(setup, Worlds.random(200, 2))
    for seed, world in enumerate(np.flatnonzero(others.rest_times[:, 0] < setup.end)[:100]):
        motion = others.motion(world)
        pins = [
            Goal(GoalKind.PASS, Motion.still(motion.positions_at(t)), TOLERANCE, t) for t in TIMES
        ]
        goals = (*pins, Goal.rest(motion.positions[-1], TOLERANCE))
        seconds, take = timed(finish, solve_bodies(with_body(setup, stream=seed, goals=goals)))
        yield np.inf if take.misses else seconds


def their_solves(ball):
    """Its own takes give the goals, and 5 s of other starts try to meet each."""
    for each in bpy.context.scene.objects:
        if each.plausible.role == "COLLIDER":
            make_rigid(each, "PASSIVE", "MESH")
    make_rigid(ball, "ACTIVE", "SPHERE")
    ball.location.x = -1.2  # it cannot be given a velocity, so it is dropped on a step's edge
    frames = [*(round(24 * t) for t in TIMES), -1]
    paths, tried, deadline = reruns(ball, 0.02), [], time.perf_counter() + 5
    while time.perf_counter() < deadline:
        tried.append(next(paths)[frames])
    wanted = np.array([next(paths)[frames] for _ in range(100)])
    errors = np.linalg.norm(wanted[:, None] - tried, axis=-1).max(axis=-1).min(axis=1)
    return len(tried), (errors < TOLERANCE).sum()


def measure():
    ball = example_without_goals("staircase")["Ball"]
    setup = setup_of(ball)
    take = finish(solve_bodies(setup))
    ball.plausible.body.show_region = ball.plausible.body.show_tree = True
    yield Figure(
        "The reachable region appears",
        timed(next, (_ for _ in guides.update_guides([ball], setup, take) if session.guides))[0],
        "s",
        at_most=0.5,
    )
    yield Figure(
        "Worst branch beside 100,000 worlds", 100 * worst_branch(setup), "points", at_most=2
    )
    seconds = np.array(list(our_solves(setup)))
    yield Figure("Three goals met in 5 s", (seconds < 5).sum(), f"of {len(seconds)}", at_least=90)
    yield Figure("Three goals, median", np.median(seconds), "s")
    runs, met = their_solves(ball)
    yield Figure("Blender's rigid body, runs in 5 s", runs)
    yield Figure("Blender's rigid body, three goals met in 5 s", met, "of 100")
