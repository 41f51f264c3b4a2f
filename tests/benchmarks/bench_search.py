"""Solving from cold, on the default workers; two workers beside one; and giving up."""

import time
from contextlib import suppress

import bpy
import numpy as np
from plausible.core.bodies.simulate import simulate
from plausible.core.bodies.solve import solve_props
from plausible.core.goals.goal import Goal
from plausible.core.model.variations import Worlds
from plausible.core.work import finish
from plausible.plausible_addon import verbs
from plausible.plausible_addon.host.session import session
from plausible.plausible_addon.host.slicing import advance
from plausible.plausible_addon.host.workers import farm
from plausible.plausible_addon.rapier import engine_factory
from plausible.plausible_addon.ui.base_operators import SLICE
from plausible.plausible_addon.workers.pool import PooledWorkers, ProcessPool
from support.blender import add_goal
from support.figures import Figure, empty_scene, example_without_goals, row_of, setup_of, timed
from support.sets import with_body


def solved(setup, workers=None):
    seconds, take = timed(
        finish, solve_props(setup, None, engine_factory(), workers or farm.for_scripts())
    )
    return (np.inf if take.misses else seconds), take


def cold_solves():
    """To within 1 mm of where other takes of the staircase end."""
    setup = setup_of(example_without_goals("staircase")["Ball"])
    others = simulate(setup, Worlds.random(200, 1))
    marks = others.positions[others.rest_times[:, 0] < setup.end, 0][:100]
    setups = [with_body(setup, stream=n, goals=(Goal.rest(e, 0.001),)) for n, e in enumerate(marks)]
    seconds = np.array([solved(each)[0] for each in setups])
    yield Figure("Cold solves in 0.3 s", (seconds < 0.3).sum(), f"of {len(seconds)}", at_least=95)
    for rank in (50, 95):
        yield Figure(f"Cold solve, {rank}th percentile", np.percentile(seconds, rank), "s")


def seeded(objects, seed):
    bpy.context.scene.plausible.seed = seed
    return setup_of(*objects)


def dice(count, limit):
    objects = row_of(count)
    seconds = sorted(solved(seeded(objects, seed))[0] for seed in range(10))
    yield Figure(f"Face and place, {count} dice, median", np.median(seconds), "s")
    yield Figure(f"Face and place, {count} dice, ninth of 10 seeds", seconds[8], "s", at_most=limit)


def scaling():
    """A die that must show its face exactly on its mark, so that it searches until it gives up."""
    seconds, takes = [], []
    for count in (1, 2):
        pool = ProcessPool(count)
        workers = PooledWorkers(pool, 0.02)
        solved(setup_of(*row_of(1)), workers)  # starts them
        objects = row_of(1)
        objects[0].plausible.goals[-1].tolerance = 0.0
        runs = [timed(solved, seeded(objects, seed), workers) for seed in range(3)]
        seconds.append(sum(each[0] for each in runs))
        takes.append([each[1][1].to_bytes() for each in runs])
        pool.close()
    assert takes[0] == takes[1]
    yield Figure("Three long searches on one worker", seconds[0], "s")
    yield Figure(
        "Two workers against one; the takes are identical",
        seconds[0] / seconds[1],
        "times",
        at_least=1.7,
    )


def hopeless(name, obj, place):
    """Solve, with the search for a cure."""
    goals = obj.plausible.goals
    goal = goals[-1] if len(goals) else add_goal(obj, "REST", place)
    goal.target.location = place
    yield Figure(
        f"A hopeless goal is reported, {name}", timed(bpy.ops.plausible.solve)[0], "s", at_most=5
    )


def stalls():
    """The longest slice of a search, as a window runs it, from before any worker has started."""
    for name in (
        "staircase",
        "dice_row",
        "ring_toss",
        "leaf_in_hand",
        "flock",
        "frog",
        "pond",
        "backflip",
    ):
        scene, longest = empty_scene(), 0.0
        bpy.ops.plausible.add_example(name=name)
        work, session.busy = verbs.new_take(scene, scene.objects), 1
        while work.gi_frame is not None:
            start = time.perf_counter()
            with suppress(StopIteration):
                advance(work, SLICE)
            longest = max(longest, time.perf_counter() - start)
            time.sleep(0.005)
        session.busy = 0
        yield Figure(f"Longest stall, {name}", 1000 * longest, "ms", at_most=50)


def measure():
    yield from stalls()
    yield from cold_solves()
    for count, limit in ((1, 1), (2, 2), (6, 8)):
        yield from dice(count, limit)
    yield from scaling()
    yield from hopeless("a ball, in mid-air", example_without_goals("staircase")["Ball"], (1, 0, 3))
    yield from hopeless(
        "a ball, behind the stairs", example_without_goals("staircase")["Ball"], (-6, 3, 0)
    )
    yield from hopeless("a ring, 3 m off", example_without_goals("ring_toss")["Ring"], (0, 3, 0.01))
    yield from hopeless("a die, in mid-air", row_of(1)[0], (0, 0, 1))
    yield from hopeless("a die, 1 m off", row_of(1)[0], (1, 0, 0.008))
