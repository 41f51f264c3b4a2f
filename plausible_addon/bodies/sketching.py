"""A body's path, its bounces and their cones."""

import numpy as np

from ...core.take import Take
from ...core.vectors import norm, unit
from ..ui.sketch import Sketch, budget_colours


def sketch_body(sketch: Sketch, take: Take, member: int) -> None:
    motion, radius = take.motions[member], float(take.details[f"{member}.radius"])
    sketch.path(motion)
    events = motion.events
    if not (sketch.detailed and len(events)):
        return
    colours = budget_colours(take.details[f"{member}.budgets"])
    sketch.rings(
        events.points + 0.05 * radius * events.normals, events.normals, 0.7 * radius, colours
    )
    angles = take.details[f"{member}.cones"]
    leaving = motion.velocities_at(events.times + 1e-6)
    flights = np.diff(np.append(events.times, motion.end))
    lengths = norm(leaving) * np.minimum(0.3 * flights, 0.12)
    shown = (angles > 1e-3) & (lengths > radius)
    apexes = motion.positions_at(events.times[shown])
    sketch.cones(apexes, unit(leaving[shown]), angles[shown], lengths[shown], colours[shown])
