"""A body's path, its bounces and their cones, and all the other ways that it could go."""

import numpy as np

from ....core.bodies.cones.construction import NextCone
from ....core.bodies.cones.tree import ConeTree, RestRegion
from ....core.bodies.records import BodyRecord
from ....core.maths.vectors import norm, unit
from ....core.model.take import Take
from ...verbs.sketch import CHOICE, Sketch, budget_colours

_CHOICE = (*CHOICE[:3], 0.9)
_TREE = (0.75, 0.85, 1.0)
_LIKELY = np.array([(0.15, 0.25, 0.9, 0.15), (0.1, 0.8, 0.65, 0.5), (1.0, 0.92, 0.2, 0.8)])


def sketch_body(sketch: Sketch, take: Take, member: int) -> None:
    motion, record = take.motions[member], BodyRecord.of(take, member)
    radius = record.radius
    sketch.path(motion)
    if record.hull_edges is not None:
        ends = motion.sample(np.array([motion.start, motion.end])[:, None, None])
        sketch.lines(ends.to_world(record.hull_edges), _CHOICE)
    events = motion.events
    if not (sketch.detailed and len(events)):
        return
    colours = budget_colours(record.budgets)
    just_above = events.points + 0.05 * radius * events.normals
    sketch.rings(just_above, events.normals, 0.7 * radius, colours)
    angles = record.cone_angles
    leaving = motion.velocities_at(events.times + 1e-6)
    flights = np.diff(np.append(events.times, motion.end))
    lengths = norm(leaving) * np.minimum(0.3 * flights, 0.12)
    shown = (angles > 1e-3) & (lengths > radius)
    apexes = motion.positions_at(events.times[shown])
    sketch.cones(apexes, unit(leaving[shown]), angles[shown], lengths[shown], colours[shown])


def sketch_next_cone(sketch: Sketch, cone: NextCone) -> None:
    outline, landings = cone.spread()
    sketch.tube(outline, (*_CHOICE[:3], 0.15))
    radius = cone.setup.bodies[cone.body].radius
    sketch.rings(landings, np.tile(cone.setup.up, (len(landings), 1)), 0.15 * radius, _CHOICE)


def sketch_tree(sketch: Sketch, tree: ConeTree) -> None:
    for cone in tree.walk():
        sketch.tube(cone.outline, (*_TREE, 0.015 + 0.09 * cone.probability))


def sketch_region(sketch: Sketch, region: RestRegion) -> None:
    """Shades the region from blue, where resting is just possible, to yellow."""
    if len(region.probabilities):
        shades = np.sqrt(region.probabilities / np.percentile(region.probabilities, 97))
        colours = np.column_stack([np.interp(shades, (0, 0.55, 1), each) for each in _LIKELY.T])
        sketch.quads(region.corners, colours)
