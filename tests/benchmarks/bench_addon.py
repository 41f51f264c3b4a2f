"""What the add-on costs: to enable, in a scene that does not use it, and to stop with Esc."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import bpy
import numpy as np
import plausible
from plausible.plausible_addon import verbs
from plausible.plausible_addon.verbs.examples import build_example, examples
from support.blender import link
from support.figures import Figure, empty_scene, timed
from support.heavy import SHOTS

ENABLE = """
import os, time, bpy, plausible
start = time.perf_counter()
plausible.register()
print(time.perf_counter() - start, flush=True)
os._exit(0)
"""


def enabling():
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
        first, *later = (
            1000 * float(subprocess.check_output([sys.executable, "-c", ENABLE], env=environment))
            for _ in range(6)
        )
    yield Figure("Enabling it, median", np.median(later), "ms", at_most=200)
    yield Figure("The first time, when Python compiles it", first, "ms")


def idling():
    def edit():
        for _ in range(500):
            moved.location.x += 0.01
            bpy.context.view_layer.update()

    empty_scene()
    moved = [link("Thing") for _ in range(200)][-1]
    enabled = min(timed(edit)[0] for _ in range(5))
    plausible.unregister()
    disabled = min(timed(edit)[0] for _ in range(5))
    plausible.register()
    return Figure(
        "Added to each edit of a scene that does not use it", 2000 * (enabled - disabled), "us"
    )


def longest_steps(build):
    """Esc is heard between steps. The last one commits the bake, and is never interrupted."""
    build(scene := empty_scene())
    bpy.context.view_layer.update()
    work = verbs.bake(scene, scene.objects)
    times = [time.perf_counter(), *(time.perf_counter() for _ in work)]
    return np.diff(times).max(), time.perf_counter() - times[-1]


def measure():
    yield from enabling()
    yield idling()
    steps = {name: longest_steps(partial(build_example, name=name)) for name in examples()}
    waits, writes = np.array(list(steps.values())).T
    names = list(steps)
    yield Figure(f"Longest wait for Esc: {names[waits.argmax()]}", waits.max(), "s", at_most=0.5)
    yield Figure(f"Longest last step: {names[writes.argmax()]}", writes.max(), "s", at_most=0.5)
    for build in SHOTS:
        wait, write = longest_steps(build)
        yield Figure(f"{build.__doc__} Wait for Esc", wait, "s", at_most=0.5)
        yield Figure(f"{build.__doc__} Last step", write, "s", at_most=0.5)
