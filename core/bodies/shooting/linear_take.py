"""A take as a linear function of its accidents: the chain of its steps' Jacobians."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...geometry.sweep import advanced
from ...maths.vectors import Bools, Floats, Ints, dot, norm
from ...model.variations import Variations, bounded, dimensions_of
from ..recorder import Impacts, Pieces, Recorder, UsedVariations
from ..rollouts import Rollouts
from ..setup import BodySetup
from ..spheres.stepper import AT_END, STILL
from . import jacobians, nodes
from .jacobians import AFTER, DURATION, PATH, START, TWIST, NodeStepper, SteppedNodes
from .nodes import PLACE, TIME, VELOCITY, Nodes

NUDGE = 1e-6  # of a variation's bound, between the worlds of `nudged`
_SAME_EVENT = 1e-3  # seconds
_HORIZON = 0.02  # seconds for which a defect of velocity counts as one of place
_BELIEVABLE = 5.0  # radii by which closing the defects may move a node
_PACE = 0.5  # m/s; a node that comes later has moved this fast
_LINKED = 0.6  # radii of defect up to which a node is on the same path


@dataclass(frozen=True)
class Effort:
    """What may be spent where the events of a take have changed."""

    most_new: int  # steps, one after another
    distrust: float  # metres of defect for each metre that a ball coasts unchecked to a node


@dataclass(frozen=True, eq=False)
class Breach:
    """The contact sequence has changed, so that the nodes are of no more use."""

    time: float | None  # of the first node whose step led where no other is, if any did


@dataclass(frozen=True, eq=False)
class LinearTake:
    """Steps in a row, each of which ends nearly where the next starts. The gaps are its defects."""

    setup: BodySetup
    variations: Variations  # those that it was stepped with
    stepped: SteppedNodes  # in order
    outputs: Floats  # (steps, OUTPUT_SIZE), with the defects closed to first order
    slopes: Floats  # (steps, OUTPUT_SIZE, 3 x variations)
    late: Bools  # (steps,) those that start after the one before has ended
    defect: float  # metres by which closing the defects has moved any node

    def predict(self, change: Floats) -> Rollouts:
        """Returns the run that it expects of a (variations, 3) change of its accidents."""
        return self._rollouts(change[None], self._outputs_after(change)[None])

    @cached_property
    def free(self) -> Bools:
        """A (variations, 3) mask of the lanes that have an effect, and may change."""
        lanes = np.arange(3) < dimensions_of(self.variations.addresses)[:, None]
        return lanes & self.slopes[:, AFTER].any(axis=(0, 1)).reshape(-1, 3)

    @cached_property
    def nudged(self) -> Rollouts:
        """The take itself, and then a world for each `free` lane."""
        rows, lanes = self.free.nonzero()
        changes = np.zeros((1 + len(rows), *self.free.shape))
        changes[1 + np.arange(len(rows)), rows, lanes] = NUDGE
        slopes = self.slopes.transpose(2, 0, 1)[self.free.ravel()]
        outputs = np.concatenate([self.outputs[None], self.outputs + NUDGE * slopes])
        return self._rollouts(changes, outputs)

    @cached_property
    def place_slopes(self) -> Floats:
        """The (steps, 3, free lanes) slopes of where each step ends."""
        return self.slopes[:, AFTER][:, PLACE][..., self.free.ravel()]

    @property
    def end_times(self) -> Floats:
        return self.outputs[:, AFTER][:, TIME]

    def move_by(self, change: Floats) -> float:
        """Returns the metres by which a change should move any node, at the most."""
        return _furthest(self._outputs_after(change) - self.outputs)

    def changed(self, change: Floats) -> tuple[Variations, Nodes]:
        """Returns the variations after a change, and its guess at all nodes but the first."""
        outputs, after = self._outputs_after(change), self.stepped.after
        guessed = replace(after, states=outputs[:, AFTER])[np.arange(len(after) - 1)]
        if self.late.any():  # the gap before each is stepped too
            paths = outputs[:, PATH]
            own = np.column_stack([outputs[:, START], paths[:, :6], outputs[:, jacobians.SPIN]])
            both = Nodes.join([guessed, replace(self.stepped.before, states=own).where(self.late)])
            guessed = both[np.argsort(both.states[:, TIME], kind="stable")]
        known = Variations(self.variations.addresses, bounded(self.variations.values + change))
        uses = self.stepped.uses
        _, firsts = np.unique(uses.addresses, return_index=True)
        return Variations(uses.addresses[firsts], uses.values[firsts]).overlaid(known), guessed

    def _rollouts(self, changes: Floats, outputs: Floats) -> Rollouts:
        count, worlds = len(self.outputs), np.arange(len(changes))
        ends = np.minimum(outputs[..., START] + outputs[..., DURATION], self.setup.ends[0])
        ends = np.maximum.accumulate(ends, axis=1)
        ends[:, -1] = self.setup.ends[0]
        starts = np.column_stack([outputs[:, 0, START], ends[:, :-1]])
        flat, ids = outputs.reshape(-1, outputs.shape[2]), np.repeat(worlds, count)
        paths = advanced(flat[:, PATH].reshape(-1, 3, 3).copy(), starts.ravel() - flat[:, START])
        supports = np.tile(self.stepped.steps.support_triangles, len(worlds))
        recorder, durations = Recorder(), (ends - starts).ravel()
        spins, twists = flat[:, jacobians.SPIN], flat[:, TWIST]
        recorder.pieces = [Pieces(ids, starts.ravel(), durations, paths, spins, twists, supports)]
        recorder.impacts = [self._impacts(outputs, ends)]
        recorder.uses = [self._uses(changes)]
        rests = starts[:, self._moving_steps] if self._moving_steps < count else np.inf + 0 * worlds
        last = outputs[:, -1:, AFTER]
        places, velocities = last[..., PLACE], last[..., VELOCITY]
        return Rollouts(self.setup, recorder, places, velocities, rests[:, None], worlds < 0)

    def _outputs_after(self, change: Floats) -> Floats:
        # Not a matrix product: one this large wakes BLAS's threads, which then wait for the workers.
        return self.outputs + np.einsum("sov,v->so", self.slopes, change.ravel())

    @cached_property
    def _moving_steps(self) -> int:
        rates = self.stepped.steps.outputs[:, PATH][:, 3:]
        return int(np.flatnonzero(dot(rates, rates) >= STILL).max(initial=-1)) + 1

    def _impacts(self, outputs: Floats, ends: Floats) -> Impacts:
        own = self.stepped.impacts
        worlds, rows = np.divmod(np.arange(len(outputs) * len(own)), max(len(own), 1))
        own = own[rows]
        centres = outputs[worlds, own.ids, AFTER][:, PLACE]
        points = centres - self.setup.bodies[0].radius * own.normals
        return replace(own, ids=worlds, times=ends[worlds, own.ids], points=points)

    def _uses(self, changes: Floats) -> UsedVariations:
        own = self.stepped.uses
        own = own[np.sort(np.unique(own.addresses, return_index=True)[1])]
        matches = (own.addresses[:, None] == self.variations.addresses).astype(np.float64)
        values = (own.values + matches @ changes).reshape(-1, 3)
        ids, times, addresses = np.broadcast_arrays(
            np.arange(len(changes))[:, None], own.times, own.addresses
        )
        return UsedVariations(ids.ravel(), times.ravel(), addresses.ravel(), values)


def linearise(
    setup: BodySetup, variations: Variations, guessed: Nodes, effort: Effort
) -> LinearTake | Breach:
    """Steps the release and some guessed nodes, and chains those steps that follow each other.

    Where none follows, it steps on from there.
    """
    stepper = NodeStepper(setup, variations)
    first, first_slopes, uses = stepper.release()
    stepped = stepper.step(Nodes.join([first, guessed]))
    order, limit, first_breach = [0], len(stepped.before) + effort.most_new, Breach(None)
    linked = _LINKED * setup.bodies[0].radius
    follows = _follows_at_once(stepped, linked)
    while stepped.after.states[order[-1], TIME] < setup.ends[0] - AT_END:
        last = order[-1]
        is_usual = last < len(follows) and follows[last] and last + 1 not in order
        following = last + 1 if is_usual else _successor(stepped, order, linked, effort)
        if following is None:
            if first_breach.time is None:
                first_breach = Breach(float(stepped.before.states[last, TIME]))
            if (following := len(stepped.before)) >= limit:
                return first_breach
            stepped = stepped.then(stepper.step(stepped.after[np.array([last])]))
        order.append(following)
    stepped = _in_order(stepped, np.array(order), uses)
    take = _chained(setup, variations, stepped, first_slopes)
    return take if take.defect < _BELIEVABLE * setup.bodies[0].radius else first_breach


def _defects(ends: Floats, starts: Floats, outputs: Floats) -> Floats:
    """Returns how far some states are from nodes, once they have coasted to the nodes' times."""
    waits, pulls = (starts - ends)[..., :1], outputs[..., PATH][..., 6:]
    waits = waits * (np.abs(waits) > _SAME_EVENT)
    defects = ends - starts
    defects[..., :1] += waits
    defects[..., PLACE] += waits * (ends[..., VELOCITY] + 0.5 * waits * pulls)
    defects[..., VELOCITY] += waits * pulls
    defects[..., nodes.SPIN] += waits * outputs[..., TWIST]
    return defects


def _furthest(shifts: Floats) -> float:
    after = shifts[:, AFTER]
    return float(max(norm(after[:, PLACE]).max(), _PACE * np.abs(after[:, TIME]).max()))


def _size(defects: Floats) -> Floats:
    return norm(defects[..., PLACE]) + _HORIZON * norm(defects[..., VELOCITY])


def _follows_at_once(stepped: SteppedNodes, linked: float) -> list[bool]:
    """Returns whether each step but the last ends on the event at which the next starts."""
    defects = stepped.after.states[:-1] - stepped.before.states[1:]
    return ((np.abs(defects[:, TIME]) < _SAME_EVENT) & (_size(defects) < linked)).tolist()


def _successor(
    stepped: SteppedNodes, order: list[int], linked: float, effort: Effort
) -> int | None:
    end, starts = stepped.after.states[order[-1]], stepped.before.states
    unchecked = np.abs(starts[:, TIME] - end[TIME]) * norm(starts[:, VELOCITY])
    sizes = _size(_defects(end, starts, stepped.steps.outputs)) + effort.distrust * unchecked
    sizes[stepped.after.states[:, TIME] <= end[TIME]] = np.inf
    sizes[order] = np.inf
    return int(sizes.argmin()) if sizes.min() < linked else None


def _in_order(stepped: SteppedNodes, order: Ints, at_release: UsedVariations) -> SteppedNodes:
    places = np.full(len(stepped.before), -1)
    places[order] = np.arange(len(order))
    impacts = replace(stepped.impacts, ids=places[stepped.impacts.ids])
    uses = UsedVariations.join([at_release, replace(stepped.uses, ids=places[stepped.uses.ids])])
    rows = [np.argsort(e.ids, kind="stable")[(e.ids < 0).sum() :] for e in (impacts, uses)]
    before, after = stepped.before[order], stepped.after[order]
    after.bounces[:] = np.cumsum(after.bounces - before.bounces, axis=0)
    before.bounces[1:] = after.bounces[:-1]
    return SteppedNodes(before, after, stepped.steps[order], impacts[rows[0]], uses[rows[1]])


def _chained(
    setup: BodySetup, variations: Variations, stepped: SteppedNodes, slopes: Floats
) -> LinearTake:
    """The chain rule. The defects go along as one more column, whose weight is 1."""
    steps, starts, ends = stepped.steps, stepped.before.states[1:], stepped.after.states[:-1]
    defects, waits = _defects(ends, starts, steps.outputs[1:]), (starts - ends)[:, TIME]
    columns = np.concatenate([steps.by_accidents, np.zeros((*steps.outputs.shape, 1))], axis=2)
    state = np.column_stack([slopes, np.zeros(len(slopes))])
    for index, own in enumerate(columns):
        own += steps.by_state[index] @ state
        if index < len(defects):
            state = own[AFTER].copy()
            state[:, -1] += defects[index]
    closing = columns[..., -1]
    return LinearTake(
        setup, variations, stepped, steps.outputs + closing, columns[..., :-1].copy(),
        late=np.append(False, (waits > _SAME_EVENT) & starts[:, VELOCITY].any(axis=1)),
        defect=_furthest(closing),
    )  # fmt: skip
