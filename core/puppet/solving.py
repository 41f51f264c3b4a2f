"""From a setup to a take: the run, its accidents, and whatever change the goals need."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..maths.vectors import Floats
from ..model.digest import digest
from ..model.plausibility import plausibility_of
from ..model.stored_names import AccidentKind
from ..model.take import Take
from ..model.variations import Variations, address, draw
from ..search.attempts import Attempts
from ..search.workers import IN_PLACE, Workers
from ..work import Work, portion
from .evolution_strategy import changed, find_change, knots_of
from .linkage import TICK
from .objective import misses
from .recording import RunRecording, record
from .records import ControlChangeRecord, OutcomeRecord
from .runs import Run
from .setup import PuppetSetup
from .spray import grains

_WOBBLE_STRIDE = 2  # knots from one wobble to the next
_SEARCH_ADVICE = "Change its Speed or the jump, perform a run that comes nearer, or press New Take"


def solve(
    setup: PuppetSetup, previous: Take | None = None, workers: Workers = IN_PLACE
) -> Work[Take]:
    knots = knots_of(setup)
    wobbles, wobble = _wobble(setup, knots)
    run = changed(setup.run, knots, wobble)
    origin, change = digest((run.rows, knots)), np.zeros_like(wobble)
    recording = yield from portion(record(setup, run), 0.0, 0.05 if setup.goals else 1.0)
    earlier = None if previous is None else ControlChangeRecord.find(previous)
    if misses(recording.trace) and earlier and earlier.origin == origin and earlier.change.any():
        change = earlier.change
        recording = yield from portion(record(setup, changed(run, knots, change)), 0.05, 0.1)
    if misses(recording.trace):
        attempts = Attempts(workers, partial(_preview, setup, run, knots))
        change = yield from portion(find_change(setup, run, change, attempts), 0.1, 0.95)
        recording = yield from portion(record(setup, changed(run, knots, change)), 0.95, 1.0)
    take = finished_take(recording, changed(run, knots, change), _SEARCH_ADVICE)
    details = {**take.details, **ControlChangeRecord(origin, change).details()}
    return replace(take, variations=wobbles, plausibility=plausibility_of(wobbles), details=details)


def _preview(setup: PuppetSetup, run: Run, knots: Floats, change: Floats) -> Work[Take]:
    run = changed(run, knots, change)
    return finished_take((yield from record(setup, run)), run, _SEARCH_ADVICE)


def finished_take(recording: RunRecording, run: Run, advice: str) -> Take:
    """Returns the take of a whole run, with its spray and its misses."""
    take, setup = recording.take(run), recording.setup
    spray = grains(setup, np.concatenate(recording.impacts)).astype(np.float32)
    details = {**take.details, **OutcomeRecord(spray, setup.gravity, _summary(recording)).details()}
    return replace(take, misses=misses(recording.trace, advice), notes=setup.notes, details=details)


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
