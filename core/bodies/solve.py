"""Solves bodies: chooses their engines, steers them to their goals, and audits the take."""

from dataclasses import replace

from ..audit.subjects import Fault
from ..geometry.parts import prepare
from ..goals.conflicts import conflicting_goals
from ..model.plausibility import plausibility_of
from ..model.take import Take
from ..model.variations import Variations
from ..search.workers import IN_PLACE, Workers
from ..work import Work, at, finish, portion
from .aiming.search import find_throws, is_out_of_range
from .aiming.styles import ThrowStyle
from .arranging.solve import solve_arranged
from .audit import audited
from .directing.heights import beyond_energy, height_advice, height_notes, meet_heights
from .directing.releasing import meet_timings, missed_timings
from .directing.strokes import meet_strokes
from .engine import EngineFactory
from .engine_choice import escalated, natural_run
from .goals.conflicts import body_contradictions
from .goals.objective import Objective
from .goals.region import lingering
from .goals.resting import is_in_mid_air
from .immersion.hopeless import ruled_out
from .records import CureRecord, ThrowRecord
from .rollouts import Rollouts
from .setup import BodySetup
from .simulate import simulate, simulation
from .steering import Steering
from .takes import MID_AIR, build_take

_ESCALATIONS = 3


def solve_bodies(setup: BodySetup, start: Variations | None = None) -> Work[Take]:
    """Returns the take nearest to `start` that meets the goals, or else the nearest miss.

    Whatever finds the variations, a plain forward run of them all is what gets baked.
    """
    if setup.is_arranged:
        return (yield from solve_arranged(setup))
    yield from prepare(setup.colliders)
    return (yield from solve_from((yield from simulation(setup, (start or Variations()).world()))))


def solve_props(
    setup: BodySetup, start: Variations | None, factory: EngineFactory | None,
    workers: Workers = IN_PLACE,
) -> Work[Take]:  # fmt: skip
    """As `solve_bodies`, but each island is given the engine that suits it.

    Where the audit finds a fault, that island is solved again by a more careful engine.
    """
    yield from prepare(setup.colliders)
    run = yield from at(natural_run(setup, start or Variations(), factory), 0.0)
    take, faults = yield from _solve_and_audit(run, workers)
    for _ in range(_ESCALATIONS):
        if not faults or factory is None or setup.engine == "EXACT":
            break
        careful = escalated(run.setup, take, faults, factory)
        run = yield from at(simulation(careful, take.variations.world()), 0.0)
        earlier, (take, faults) = faults, (yield from _solve_and_audit(run, workers))
        if _is_stubborn(faults, earlier):
            break
    return take


def _is_stubborn(faults: list[Fault], earlier: list[Fault]) -> bool:
    """Whether more care has not helped with some fault, such as a crush, so that yet more will not."""
    return bool(faults) and (
        faults[0].recurs(earlier[0])
        or any(
            new.recurs(old) and new.distance > old.distance / 2 for new in faults for old in earlier
        )
    )


def solve_in_style(
    setup: BodySetup, take: Take, members: list[int], style: ThrowStyle, workers: Workers
) -> Work[Take | None]:
    """Returns a take in which some aimed bodies are thrown another way. It may miss, or be of
    another style after all. The bodies must have their engines."""
    if all((own := ThrowRecord.find(take, each)) and own.style == style for each in members):
        return take
    run, objective = (yield from simulation(setup, take.variations.world())), Objective(setup)
    before, run = run, (yield from find_throws(run, objective, workers, style, members))
    if run is before:  # such as a bank shot, where there is no wall
        return None
    is_chaotic = setup.is_exact and setup.tumbles.any()
    if is_chaotic and not objective.score(run).met[0] and not is_out_of_range(run, objective):
        run = yield from Steering(run, workers, briefly=True).steer(objective)
    return (yield from audited(setup, (yield from build_take(run, 0, objective))))[0]


def solve_from(run: Rollouts) -> Work[Take]:
    """Returns the take nearest to a run of one world. Its bodies keep their engines."""
    return (yield from _solve_and_audit(run, IN_PLACE))[0]


def _solve_and_audit(run: Rollouts, workers: Workers) -> Work[tuple[Take, list[Fault]]]:
    whole = Objective(run.setup)
    missed = whole.missed(run) if run.setup.waters else []
    hopeless = {i: why for i, why in ruled_out(run, whole.goals).items() if i in missed}
    sought = [index for index in range(len(whole.goals)) if index not in hopeless]
    objective = Objective(run.setup, [whole.goals[e] for e in sought]) if hopeless else whole
    contradicted = body_contradictions(run.setup, objective.goals)
    conflicts = {index: [goal] for index, goal in contradicted.items()}
    floating = [i for i, each in enumerate(objective.goals) if is_in_mid_air(run.setup, *each)]
    is_hopeless = bool(conflicts or floating)
    is_hopeless |= any(beyond_energy(run.setup, *each) for each in objective.goals)
    aimed = 0.4 * bool(run.setup.aimed)  # of the progress
    first_run, was_met = run, objective.score(run).met[0]
    if not (was_met or is_hopeless):
        run = yield from at(meet_strokes(run, objective, workers), 0.0)
        run = yield from at(meet_heights(run, objective, workers), 0.0)
        run = yield from at(meet_timings(run, objective), 0.0)
    run = yield from portion(find_throws(run, objective, workers), 0.0, aimed)
    is_too_far = is_out_of_range(run, objective)
    is_hopeless |= is_too_far
    if len(run.uses) and not (is_too_far or objective.score(run).met[0]):
        run = yield from portion(Steering(run, workers, is_hopeless).steer(objective), aimed, 0.9)
    missed = objective.missed(run)
    mistimed = missed_timings(first_run, objective) if missed and not workers.is_stopping else []
    if mistimed and mistimed == objective.missed(first_run):
        # A bounce that is only nearer to its frame is not worth the path that the animator had.
        run, missed = first_run, mistimed
    if not (was_met or missed or workers.is_stopping):
        run = yield from at(_settled_inside(run, objective, workers), 0.9)
    if missed and len(run.uses) and not (is_hopeless or workers.is_stopping):
        measures = objective.measure(run)
        worst = max(missed, key=lambda index: measures[index].misses[0])
        first = objective.goals[worst]
        own = [entry for entry in objective.goals if entry[0] == first[0]]
        diagnosis = conflicting_goals(own, own.index(first), Steering(run, workers, True).can_meet)
        conflicts[worst] = yield from portion(diagnosis, 0.9, 1.0)
    advice = (
        height_advice(run, objective)
        | {
            index: f"It conflicts with {' and '.join(each.label for each in goals)}: ease or remove one"
            for index, goals in conflicts.items()
            if goals
        }
        | dict.fromkeys(floating, MID_AIR)
    )
    advice = {sought[index]: each for index, each in advice.items()} | hopeless
    take = yield from build_take(run, 0, whole, advice | ruled_out(run, whole.goals))
    take = replace(take, notes=(*take.notes, *height_notes(first_run, run, objective)))
    return (yield from at(audited(run.setup, take), 1.0))


def _settled_inside(run: Rollouts, objective: Objective, workers: Workers) -> Work[Rollouts]:
    """Looks briefly for a run that meets the goals too, and is not inside only at the last moment."""
    if not (more := lingering(run.setup, objective.goals)):
        return run
    strict = Objective(run.setup, [*objective.goals, *more])
    if strict.score(run).met[0]:
        return run
    if run.setup.aimed:
        other = yield from find_throws(run, strict, workers)
    else:
        other = yield from Steering(run, workers, briefly=True).steer(strict)
    was_rigged, is_rigged = (plausibility_of(e.variations(0)).looks_rigged for e in (run, other))
    return other if strict.score(other).met[0] and is_rigged <= was_rigged else run


def confirm(setup: BodySetup, shown: Take, before: Take) -> Work[Take]:
    """Returns the audited forward run of a drag's take, with no search.

    What other bodies missed before the drag they still miss, and the advice for that stands.
    """
    run = yield from simulation(setup, shown.variations.world())
    take, _ = yield from audited(setup, (yield from build_take(run, 0, Objective(setup))))
    advice = {(each.member, each.goal): each.advice for each in before.misses}
    misses = [replace(e, advice=advice.get((e.member, e.goal), e.advice)) for e in take.misses]
    cure = CureRecord.find(before) if misses else None
    details = {**take.details, **(cure.details() if cure else {})}
    return replace(take, misses=tuple(misses), details=details)


def plain_take(setup: BodySetup, variations: Variations) -> Take:
    """Returns the take that some variations give, whether or not it meets the goals."""
    take = finish(build_take(simulate(setup, variations), 0, Objective(setup)))
    return finish(audited(setup, take))[0]
