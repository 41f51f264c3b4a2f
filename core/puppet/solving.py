"""From a setup to a take: the run, its accidents, and whatever change the goals need."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..goals.goal import Goal
from ..maths.vectors import Floats
from ..model.digest import digest
from ..model.plausibility import plausibility_of
from ..model.stored_names import AccidentKind
from ..model.take import Take
from ..model.variations import Variations, address, draw
from ..search.attempts import Attempts
from ..search.workers import IN_PLACE, Workers
from ..work import Work, portion
from .evolution_strategy import SLIGHT, changed, knots_of
from .form import FAIR_FORM, is_stunt, named_faults
from .grounding import GIVE
from .linkage import TICK
from .objective import misses
from .plans import Plan, speed_limits
from .playback import Playback
from .recording import RunRecording, record
from .records import ControlChangeRecord, OutcomeRecord
from .runs import Run
from .search import find_plan
from .setup import PuppetSetup
from .spray import grains

_WOBBLE_STRIDE = 2  # knots from one wobble to the next
_FORM_ADVICE = "Change its Speed, the jump or its goals, or press New Take"
_SEARCH_ADVICE = "Change its Speed or the jump, perform a run that comes nearer, or press New Take"


def solve(
    setup: PuppetSetup, previous: Take | None = None, workers: Workers = IN_PLACE
) -> Work[Take]:
    knots = knots_of(setup)
    wobbled = partial(changed, knots=knots, change=_wobble(setup, knots)[1])
    plan, earlier = Plan(wobbled(setup.run), setup.speed), _earlier_plan(setup, previous)
    take = yield from portion(take_of_plan(setup, plan), 0.0, 0.05 if setup.goals else 1.0)
    # A pose that is merely held can topple into water head first, but that is no dive.
    is_held = len(setup.run.times) == 1
    is_unsolved = bool(take.misses) or (is_held and is_stunt(setup))
    if is_unsolved and earlier is not None:
        plan, is_held = earlier, False
        take = yield from portion(take_of_plan(setup, plan), 0.05, 0.1)
        is_unsolved = bool(take.misses)
    if is_unsolved:
        attempts = Attempts(workers, partial(take_of_plan, setup))
        plan = yield from portion(find_plan(setup, plan, is_held, wobbled, attempts), 0.1, 0.95)
        take = yield from portion(take_of_plan(setup, plan), 0.95, 1.0)
    return take


def take_of_plan(setup: PuppetSetup, plan: Plan) -> Work[Take]:
    return take_of_recording(setup, plan, (yield from record_plan(setup, plan)))


def record_plan(setup: PuppetSetup, plan: Plan) -> Work[RunRecording]:
    return record(replace(setup, speed=plan.speed), plan.run)


def take_of_recording(setup: PuppetSetup, plan: Plan, recording: RunRecording) -> Take:
    """Returns a plan's take, judged by the setup's goals, with how it differs from the setup's run."""
    knots = knots_of(setup)
    wobbles, wobble = _wobble(setup, knots)
    own = changed(setup.run, knots, wobble)
    take = finished_take(recording, plan.run, setup.goals, _SEARCH_ADVICE)
    change = ControlChangeRecord(
        _origin(setup), plan.run.at(knots) - own.at(knots),
        None if plan.speed == setup.speed else plan.speed,
    )  # fmt: skip
    is_restyled = np.mean(change.change**2) >= SLIGHT**2 and not take.misses
    return replace(
        take, variations=wobbles, plausibility=plausibility_of(wobbles),
        notes=take.notes + (_form_notes(recording) if is_restyled else ()),
        details={**take.details, **change.details()},
    )  # fmt: skip


def plan_of(setup: PuppetSetup, take: Take) -> Plan:
    """Returns what a take was run with, at a speed that the setup allows."""
    playback, (slowest, fastest) = Playback(take), np.round(speed_limits(setup), 4)
    speed = playback.speed(setup.speed)
    return Plan(playback.run, speed if slowest <= speed <= fastest else setup.speed)


def _earlier_plan(setup: PuppetSetup, previous: Take | None) -> Plan | None:
    """Returns what an earlier search made of the same run."""
    change = None if previous is None else ControlChangeRecord.find(previous)
    if previous is None or change is None or not change.is_any or change.origin != _origin(setup):
        return None
    return plan_of(setup, previous)


def _origin(setup: PuppetSetup) -> str:
    knots = knots_of(setup)
    return digest((changed(setup.run, knots, _wobble(setup, knots)[1]).rows, knots))


def _form_notes(recording: RunRecording) -> tuple[str, ...]:
    faults = named_faults(recording.trace)
    plain = [words for words, fault in faults.items() if fault[0] > FAIR_FORM]
    return (f"It meets its goals, but {' and '.join(plain)}. {_FORM_ADVICE}.",) if plain else ()


def finished_take(recording: RunRecording, run: Run, goals: Sequence[Goal], advice: str) -> Take:
    """Returns the take of a whole run, with its spray and its misses."""
    take, setup = recording.take(run), recording.setup
    spray = grains(setup, np.concatenate(recording.impacts)).astype(np.float32)
    outcome = OutcomeRecord(spray, setup.gravity, _summary(recording), GIVE)
    details = {**take.details, **outcome.details()}
    missed = misses(recording.trace, goals, advice)
    return replace(take, misses=missed, notes=setup.notes, details=details)


def _wobble(setup: PuppetSetup, knots: Floats) -> tuple[Variations, Floats]:
    """Returns its accidents, and the (knots, 2) change that they make. The first pose has none."""
    if not setup.wobble:
        return Variations(), np.zeros((len(knots), 2))
    times = knots[::_WOBBLE_STRIDE]
    addresses = address(setup.stream, AccidentKind.CONTROL_WOBBLE, 0, np.arange(len(times) - 1))
    values = draw(addresses)
    offsets = setup.wobble * np.pad(values[:, :2], ((1, 0), (0, 0)))
    return Variations(addresses, values), Run(times, offsets).at(knots)


def _summary(recording: RunRecording) -> str:
    trace, lines = recording.trace, []
    if trace.jump.airtime[0] > 0.3:
        turns = trace.jump.attitudes[0].mean() / (2 * np.pi)
        # In half turns, since it lands leaning.
        flips, name = round(2 * abs(turns)) / 2, "backflip" if turns > 0 else "front flip"
        way = f", {flips:g} {name}{'s' * (flips > 1)}" if flips else ""
        lines.append(f"{trace.jump.airtime[0]:.1f} s in the air{way}.")
    if np.isfinite(trace.falls[0]) and not trace.wet[: int(trace.falls[0])].any():
        lines.append(f"It falls after {trace.falls[0] * TICK:.1f} s.")
    return " ".join(lines)
