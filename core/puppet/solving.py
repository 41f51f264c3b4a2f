"""From a setup to a take: the run, its accidents, and whatever change the goals need."""

from dataclasses import replace

import numpy as np

from ..maths.vectors import Floats
from ..model.digest import digest
from ..model.plausibility import plausibility_of
from ..model.stored_names import AccidentKind
from ..model.take import Take
from ..model.variations import Variations, address, draw
from ..work import Work, portion
from .judging import misses
from .linkage import TICK
from .recording import Recording, record
from .runs import Run
from .search import Search, changed, knots_of
from .setup import PuppetSetup
from .spray import grains

_WOBBLE_STRIDE = 2  # knots from one wobble to the next


def solve(setup: PuppetSetup, previous: Take | None = None) -> Work[Take]:
    knots = knots_of(setup)
    wobbles, wobble = _wobble(setup, knots)
    run = changed(setup.run, knots, wobble)
    origin = digest((run.rows, knots))
    change = np.zeros_like(wobble)
    recording = yield from portion(record(setup, run), 0.0, 0.05 if setup.goals else 1.0)
    if misses(recording.trace):
        if previous is not None and str(previous.details.get("origin")) == origin:
            change = previous.details["change"]
        if change.any():
            recording = yield from portion(record(setup, changed(run, knots, change)), 0.05, 0.1)
    if misses(recording.trace):
        change = yield from portion(Search(setup, run).find(change), 0.1, 0.95)
        recording = yield from portion(record(setup, changed(run, knots, change)), 0.95, 1.0)
    take = _finished(recording, changed(run, knots, change))
    return replace(
        take,
        variations=wobbles,
        plausibility=plausibility_of(wobbles),
        details={**take.details, "origin": np.array(origin), "change": change},
    )


def _finished(recording: Recording, run: Run) -> Take:
    """The take of a whole run, with its spray and its misses."""
    take, setup = recording.take(run), recording.setup
    spray = grains(setup, np.concatenate(recording.knocks)).astype(np.float32)
    return replace(
        take,
        misses=misses(recording.trace),
        notes=setup.notes,
        details={
            **take.details,
            "grains": spray,
            "gravity": np.array(setup.gravity),
            "story": np.array(_story(recording)),
        },
    )


def as_performed(recording: Recording, run: Run) -> Take:
    """Nothing is changed to meet its goals."""
    take, advice = _finished(recording, run), "Solve changes the run to meet that"
    return replace(take, misses=tuple(replace(each, advice=advice) for each in take.misses))


def is_as_performed(take: Take) -> bool:
    return "change" not in take.details


def _wobble(setup: PuppetSetup, knots: Floats) -> tuple[Variations, Floats]:
    """A puppet's accidents: nobody makes the same gesture twice. The first pose has none."""
    if not setup.wobble:
        return Variations(), np.zeros((len(knots), 2))
    times = knots[::_WOBBLE_STRIDE]
    addresses = address(setup.stream, AccidentKind.CONTROL_WOBBLE, 0, np.arange(len(times) - 1))
    values = draw(addresses)
    offsets = setup.wobble * np.pad(values[:, :2], ((1, 0), (0, 0)))
    return Variations(addresses, values), Run(times, offsets).at(knots)


def _story(recording: Recording) -> str:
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
