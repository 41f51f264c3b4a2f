"""1,000 seeded scenes of props, judged by the audit and by a check of the evaluated meshes.

Set $SEEDS to a range such as 0:100 to run only some.
"""

import os

import bpy
import numpy as np
from support.figures import Figure, empty_scene, timed
from support.mesh_check import worst_overlap
from support.random_props import LAST_FRAME, random_scene

STALLED = 60.0  # seconds


def outcome(seed):
    """Returns the seconds that it took, the worst share of the allowed depth, and any refusal."""
    empty_scene()
    bodies, colliders = random_scene(seed)
    try:
        seconds, _ = timed(bpy.ops.plausible.bake)
    except RuntimeError as error:
        print(f"Seed {seed} is refused: {str(error).strip()}", flush=True)
        return np.nan, np.nan, True
    share, sentence = worst_overlap(bodies, colliders, range(1, LAST_FRAME + 1))
    if share >= 1 or seconds > STALLED:
        print(f"Seed {seed} took {seconds:.1f} s, and {sentence}", flush=True)
    return seconds, share, False


def measure():
    seeds = range(*map(int, os.environ.get("SEEDS", "0:1000").split(":")))
    seconds, shares, refusals = np.array([outcome(each) for each in seeds]).T
    yield Figure("Scenes", len(seeds))
    yield Figure("Baked, but deeper in something than is allowed", (shares >= 1).sum(), at_most=0)
    yield Figure("Refused", refusals.sum(), at_most=0)
    yield Figure(f"Over {STALLED:g} s", (seconds > STALLED).sum(), at_most=0)
    yield Figure("The worst depth, as a share of what is allowed", np.nanmax(shares))
    yield Figure("Solved and baked, median", np.nanmedian(seconds), "s")
    yield Figure("The slowest", np.nanmax(seconds), "s")
