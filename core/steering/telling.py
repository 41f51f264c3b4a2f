"""From one world of a run to a take."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from .. import rotations
from ..bodies.editing import frame_warp, handed_back
from ..bodies.run import Run
from ..goals import GoalKind, Miss
from ..motion import Motion
from ..plausibility import judge
from ..take import Take
from ..variations import Variations
from ..vectors import Array, Ints, norm
from ..work import Work
from .aims import HANDOVER, Aims
from .facing import starting_turns

ONLY_VISUAL = (
    "Only visually plausible: it does what real physics would not, where that is hard to see."
)


def tell(run: Run, world: int, aims: Aims, advice: Mapping[int, str] | None = None) -> Work[Take]:
    """`advice` replaces the usual for some of the aims' wishes, by index."""
    setup, uses, cliques = run.setup, run.uses_in(world), run.cliques(world)
    bodies, variations = setup.bodies, Variations(uses.addresses, uses.values)
    details: dict[str, Array] = {"times": uses.times}
    motions, sizes, identities = [], norm(variations.values), np.array(setup.addresses.identities)
    for index, body in enumerate(bodies):
        impacts = run.impacts[(run.impacts.ids == world * len(bodies) + index).nonzero()[0]]
        used = (impacts.addresses[:, None] == variations.addresses) @ sizes
        details |= {
            f"{index}.radius": np.array(body.inner_radius),
            f"{index}.cones": impacts.cones,
            f"{index}.budgets": used,
            f"{index}.partners": identities[impacts.partners],
            f"{index}.clique": cliques[index : index + 1],
        }
        motions.append(run.motion(world, index))
        yield 1.0
    if setup.frames is not None:
        motions = yield from _on_frames(run, world, aims, motions, cliques)
    notes = []
    for index, body in enumerate(bodies):
        if body.hull is not None and body.free_pose:
            turn = rotations.from_matrix(starting_turns(run, index)[world])
            motions[index] = replace(
                motions[index], orientation=rotations.multiply(motions[index].orientation, turn)
            )
        if body.hull is not None and body.hull.concave:
            notes.append(
                f"'{body.name}' is concave, so it collides as its hull, which is drawn round it."
            )
            details[f"{index}.hull"] = body.hull.solid.vertices[body.hull.solid.edges]
        if body.handover is not None:
            motions[index] = handed_back(motions[index], body.handover)
            details[f"{index}.handed_back"] = np.array([body.handover.start])
    excused = (np.concatenate(run.recorder.unphysical) // len(bodies) == world).any()
    return Take(
        motions=tuple(motions),
        variations=variations,
        plausibility=judge(variations),
        misses=tuple(_misses(run, world, aims, advice or {})),
        notes=(*notes, ONLY_VISUAL) if excused else tuple(notes),
        pivots=tuple(body.pivot for body in bodies),
        details=details,
    )


def _misses(run: Run, world: int, aims: Aims, advice: Mapping[int, str]) -> Iterator[Miss]:
    for index, measure in enumerate(aims.measure(run)):
        if measure.misses[world] > 0:
            owner, goal = aims.wishes[index]
            assert goal.number is not None
            problem, usual = measure.explain(world), _advice(run, world, owner)
            if goal.number == HANDOVER:
                distance = problem.removeprefix("passes ").removesuffix(" from the mark")
                problem = f"is {distance} from where your animation takes it back"
                usual = "Move your animation to the end of the path, or raise Variability"
            yield Miss(owner, goal.number, problem, advice.get(index, usual))


def _on_frames(
    run: Run, world: int, aims: Aims, motions: list[Motion], cliques: Ints
) -> Work[list[Motion]]:
    """Bodies that touch are retimed together. Goals and moving colliders keep their times."""
    setup, retimed = run.setup, list(motions)
    assert setup.frames is not None
    moving = np.append(setup.scenery.moving[setup.scenery.collider_of], False)
    for label in np.unique(cliques):
        members = np.flatnonzero(cliques == label)
        ids = world * len(motions) + members
        impacts = run.impacts[np.isin(run.impacts.ids, ids).nonzero()[0]]
        riding = np.isin(run.pieces.ids, ids) & moving[run.pieces.beds]
        pinned = [
            *(time for each in members for time in (motions[each].start, motions[each].end)),
            *(g.time for body, g in aims.wishes if body in members and g.time is not None),
            *impacts.times[moving[impacts.triangles]],
            *run.pieces.times[riding],
        ]
        warp = frame_warp(impacts.times, impacts.speeds, pinned, setup.frames)
        for each in members:
            retimed[each] = motions[each].retimed(*warp)
            yield 1.0
    return retimed


def _advice(run: Run, world: int, body: int) -> str:
    setup, own = run.setup, world * len(run.setup.bodies) + body
    if not (run.impacts.ids == own).any() and run.pieces.beds[run.pieces.ids == own].max() < 0:
        if not (setup.bodies[body].velocity_spread and setup.variability):
            return "It meets no collider: put one in its way, or give it a Velocity Spread"
        return "Raise Velocity Spread, change the Velocity, or put a collider in its way"
    resting = any(
        goal.kind in (GoalKind.REST, GoalKind.FACE_UP) for goal in setup.bodies[body].goals
    )
    if resting and np.isinf(run.rest_times[world, body]):
        return "Keep it on the set, lengthen the shot, or lower Bounce and raise Rolling Friction"
    if not setup.variability:
        return "Raise Variability above 0"
    if not len(run.uses_in(world)):
        return "Nothing can vary: raise Max Tilt or Velocity Spread"
    if len(setup.kept):
        return "Free the part that is kept, or raise Variability"
    return "Raise Variability, Max Tilt or Velocity Spread, or move the mark"
