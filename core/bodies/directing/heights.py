"""Meets a Bounce Height goal by changing as late a part of the take as will do."""

from dataclasses import replace

import numpy as np

from ...goals.goal import Goal
from ...goals.kinds import GoalKind
from ...maths.vectors import dot, floats, norm
from ...model.miss import length_text
from ...model.stored_names import AccidentKind
from ...model.variations import Variations, is_of_kind
from ...search.workers import Workers
from ...work import Work
from ..goals.height import ONE_BOUNCE
from ..goals.objective import BodyGoal, Objective
from ..islands import Island
from ..reach import FEW
from ..rollouts import Rollouts
from ..setup import BodySetup
from ..simulate import simulation
from ..steering import Steering
from .apexes import bounces_of, earlier_change_note
from .holding import accidents_before, holding

_OVERRUN = 0.5  # of the time until the next bounce, which a higher arc may put off
_NO_BOUNCE = "No bounce was found that gives that height"


def held_setups(run: Rollouts, body: int, number: int) -> list[BodySetup]:
    """Returns setups in which a run may change from that bounce on, from the one before it, and
    from its first."""
    firsts = bounces_of(run.motion(0, body))[0]
    numbers = [each for each in {number, number - 1, 1} if 0 < each <= len(firsts)]
    seconds = firsts[np.array(sorted(numbers, reverse=True), dtype=np.int64) - 1] - ONE_BOUNCE / 2
    held = {len(each): each for each in (accidents_before(run, second) for second in seconds)}
    return [holding(run.setup, each) for each in held.values() if len(each)]


def until_after(run: Rollouts, body: int, number: int) -> BodySetup:
    """Returns a run's setup, cut short well after one bounce's arc."""
    firsts, release = bounces_of(run.motion(0, body))[0], run.setup.bodies[body].release
    following = firsts[number] if number < len(firsts) else run.setup.end
    return run.setup.until(following + _OVERRUN * (following - release))


def beyond_energy(setup: BodySetup, body: int, goal: Goal) -> float:
    """Returns the metres by which a height is above all that a body's energy could lift it to, or 0."""
    own, pull = setup.bodies[body], float(norm(floats(setup.gravity)))
    is_driven = own.aim or own.held or own.air.hang or own.air.gust or any(own.air.wind)
    is_pushed = setup.scenery.moves or setup.fields or setup.joints or setup.meets[body].any()
    is_kicked = any(each.kick for each in (own.surface, *setup.scenery.surfaces))
    if goal.kind != GoalKind.HEIGHT or is_driven or is_pushed or is_kicked or not pull:
        return 0.0
    speed = norm(floats(own.velocity)) + setup.variability * own.velocity_spread
    rim = own.radius * (norm(floats(own.spin)) + setup.variability * own.spin_spread)
    climb = dot(goal.place(setup.end) - setup.seated_positions[body], setup.up)
    return max(float(climb - goal.tolerance - (speed**2 + rim**2) / (2 * pull)), 0.0)


def missed_heights(run: Rollouts, objective: Objective) -> list[BodyGoal]:
    """Returns each body's earliest Bounce Height goal that a run's first world misses."""
    if not any(goal.kind == GoalKind.HEIGHT for _, goal in objective.goals):
        return []
    missed = [objective.goals[each] for each in objective.missed(run)]
    heights = [each for each in missed if each[1].kind == GoalKind.HEIGHT]
    return list(dict(sorted(heights, key=lambda each: -each[1].count)).items())


def with_same_bounces(run: Rollouts, body: int, spread: float) -> Variations:
    """Returns the variations that repeat a run when a body has a wider Bounce Spread."""
    setup, uses = run.setup, run.uses_in(0)
    # A bounce has the wider spread of its two surfaces.
    surfaces = (setup.bodies[body].surface, *setup.scenery.surfaces)
    share = min(max(each.restitution_spread for each in surfaces) / spread, 1.0)
    own = is_of_kind(uses.addresses, AccidentKind.RESTITUTION) & (uses.ids == body)
    return run.variations(0).overlaid(Variations(uses.addresses[own], share * uses.values[own]))


def meet_heights(
    run: Rollouts, objective: Objective, workers: Workers, tries: int | None = None
) -> Work[Rollouts]:
    """Returns a run in which the heights that need no other release are met.

    With `tries` of 1, nothing may change before each one's own bounce.
    """
    for body, goal in missed_heights(run, objective):
        labels, variations = run.islands(0), run.variations(0)
        island = Island.of(run.setup, np.flatnonzero(labels == labels[body]).tolist())
        if len(island.members) > FEW or island.setup.figures.any():
            continue
        start = yield from simulation(island.setup, variations.world())
        own, goals = island.members.index(body), island.objective(objective.goals).goals
        for setup in held_setups(start, own, goal.count)[:tries]:
            found = yield from _meet(replace(start, setup=setup), (own, goal), goals, workers)
            if found is not None:
                changed = variations.overlaid(found.variations(0))
                run = yield from simulation(run.setup, changed.world())
                break
    return run


def _meet(
    start: Rollouts, height: BodyGoal, goals: list[BodyGoal], workers: Workers
) -> Work[Rollouts | None]:
    """The height comes first, on a short run, which soon shows whether the rest is worth a search."""
    (body, goal), setup = height, start.setup
    short, found = until_after(start, body, goal.count), start
    for objective in (Objective(short, [height]), Objective(setup, goals)):
        variations = start.variations(0).overlaid(found.variations(0))
        found = yield from simulation(objective.setup, variations.world())
        if len(found.uses) > len(setup.kept) and not workers.is_stopping:
            steering = Steering(found, workers, briefly=True, is_shown=False)
            found = yield from steering.in_order(objective, found)
        if not objective.score(found).met[0]:
            return None
    return found


def height_notes(before: Rollouts, after: Rollouts, objective: Objective) -> list[str]:
    """Returns a sentence for each height that was met only by changing what comes before it."""
    return [
        line
        for body, goal in missed_heights(before, objective)
        if Objective(after.setup, [(body, goal)]).score(after).met[0]
        for line in earlier_change_note(
            after.setup.bodies[body].name, before.motion(0, body), after.motion(0, body), goal.count
        )
    ]


def height_advice(run: Rollouts, objective: Objective) -> dict[int, str]:
    """Returns, by index, the advice for each height that is missed after a bounce that it does have."""
    setup, advice = run.setup, dict[int, str]()
    for body, goal in missed_heights(run, objective):
        motion, own = run.motion(0, body), setup.bodies[body]
        if own.aim or own.kept or len(bounces_of(motion)[0]) < goal.count:
            continue
        index = objective.goals.index((body, goal))
        if objective.measure(run)[index].residuals[0, 0] > 0:
            advice[index] = f"{_NO_BOUNCE}. Lower Bounce, release it lower, or raise the mark"
        elif beyond := beyond_energy(setup, body, goal):
            advice[index] = (
                f"No bounce can give that height, which is {length_text(beyond)} above what even a "
                "perfect one would reach. Release it higher, throw it harder, or lower the mark"
            )
        else:
            advice[index] = f"{_NO_BOUNCE}. Raise Bounce, release it higher, or lower the mark"
    return advice
