"""Viterbi beside hmmlearn's, and a large flock. Set HMMLEARN to a Python that has that package."""

import os
import subprocess
from pathlib import Path

import bpy
import numpy as np
from plausible.core.characters.chain import Chain, ChainState, Transition
from plausible.core.characters.trellis import StateConstraint, Trellis
from plausible.core.model.variations import combine
from plausible.core.work import finish
from plausible.plausible_addon.verbs.dragging import start_dragging
from support.figures import Figure, empty_scene, timed


def viterbi():
    weights = np.random.default_rng(0).random((200, 200))
    ways = [Transition(str(a), str(b), each) for (a, b), each in np.ndenumerate(weights)]
    chain = Chain("Dense", tuple(ChainState(str(each)) for each in range(200)), tuple(ways))
    cues = [StateConstraint(9999, 9999, np.arange(201) == 7)]

    def solve(best):
        return finish(Trellis(chain, 10_000, cues, best=best).walks(0, combine(0)))

    for best, name in ((True, "Viterbi"), (False, "An exact sample")):
        seconds = np.median([timed(solve, best)[0] for _ in range(3)])
        yield Figure(
            f"{name}, 200 states over 10,000 steps", seconds, "s", at_most=0.5 if best else None
        )
    if python := os.environ.get("HMMLEARN"):
        script = Path(__file__).parent / "peers/hmmlearn_viterbi.py"
        yield Figure("hmmlearn's Viterbi", float(subprocess.check_output([python, script])), "s")


def flock():
    scene = empty_scene()
    bpy.ops.plausible.add_example(name="flock")
    scene.frame_end = 1000
    bpy.context.object.plausible.character.region.empty_display_size = 10
    bpy.ops.plausible.add_flock(count=80)
    seconds = timed(bpy.ops.plausible.bake)[0]
    return Figure("100 ducks over 1,000 frames, solved and baked", seconds, "s", at_most=5)


def dragging():
    scene = empty_scene()
    bpy.ops.plausible.add_example(name="duck")
    drag = finish(start_dragging(scene, bpy.context.object))
    start = drag.handle
    times = [timed(drag.move, start + np.array([0.01, 0.005, 0]) * step)[0] for step in range(40)]
    return Figure("Drag update, 95th percentile", 1000 * np.percentile(times, 95), "ms")


def measure():
    yield from viterbi()
    yield flock()
    yield dragging()
