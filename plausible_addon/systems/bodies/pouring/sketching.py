"""A pour in the overlay: a few of its paths, and a cross where each copy ends."""

import numpy as np

from .....core.bodies.records import BodyRecord
from .....core.maths.vectors import floats
from .....core.model.take import Take
from ....verbs.sketch import PATH, Sketch

_MOST_PATHS = 12


def sketch_pour(sketch: Sketch, take: Take, members: list[int]) -> None:
    for member in members[:: -(-len(members) // _MOST_PATHS)]:
        sketch.path(take.motions[member], (*PATH[:3], 0.5))
    ends = floats([take.motions[each].positions[-1] for each in members])
    # Each is small enough to be hidden inside its copy, once that is baked.
    arms = 0.9 * min(BodyRecord.of(take, each).radius for each in members[:64]) * np.eye(3)
    sketch.lines(ends[:, None, None] + np.stack([-arms, arms], axis=1), PATH)
