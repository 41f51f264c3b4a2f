"""The Jacobian of every step of a take, by finite differences, from one batched step."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...maths.rows import Rows
from ...maths.vectors import Floats, Ints, Keys
from ...model.stored_names import AIM_KINDS, AccidentKind
from ...model.variations import Variations, Worlds, is_of_kind
from ..accidents import AT_RELEASE, PARTNERED
from ..recorder import Impacts, Pieces, UsedVariations
from ..sampler import AccidentSampler
from ..setup import BodySetup
from ..spheres.release import release
from ..spheres.stepper import SphereStepper
from .nodes import STATE_SIZE, Nodes

# The columns of a step's output: its piece of the path, and then the state after it.
START, DURATION, PATH, SPIN, TWIST = 0, 1, slice(2, 11), slice(11, 14), slice(14, 17)
AFTER = slice(17, 17 + STATE_SIZE)
OUTPUT_SIZE = AFTER.stop

_NUDGE = 1e-6
_JUMP = 5e-3  # a nudge that changes any output by more has changed the kind of step
_IN_AIR = (AccidentKind.GUST, AccidentKind.HANG_TIME)


@dataclass(frozen=True, eq=False)
class Steps(Rows):
    """A row for each node that was stepped."""

    outputs: Floats  # (steps, OUTPUT_SIZE)
    by_state: Floats  # (steps, OUTPUT_SIZE, STATE_SIZE)
    by_accidents: Floats  # (steps, OUTPUT_SIZE, 3 x variations)
    support_triangles: Ints


@dataclass(frozen=True, eq=False)
class SteppedNodes:
    """The ids of its impacts and uses are rows of its nodes."""

    before: Nodes
    after: Nodes
    steps: Steps
    impacts: Impacts
    uses: UsedVariations

    def then(self, other: "SteppedNodes") -> "SteppedNodes":
        other.impacts.ids[:] += len(self.before)
        other.uses.ids[:] += len(self.before)
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return SteppedNodes(*[own.join([own, theirs]) for own, theirs in pairs])


class NodeStepper:
    """Steps nodes under one set of variations.

    A step has at most one accident of each kind, so one nudged row serves all of that kind.
    """

    def __init__(self, setup: BodySetup, variations: Variations) -> None:
        self.setup, self.variations = setup, variations

    def release(self) -> tuple[Nodes, Floats, UsedVariations]:
        """Returns the first node, its (STATE_SIZE, 3 x variations) slopes, and its accidents."""
        nudges = self._nudges((*AT_RELEASE, *(AIM_KINDS if self.setup.aimed else ())))
        sampler = AccidentSampler(self.setup, self._worlds(nudges))
        nodes = Nodes.of(release(sampler), sampler.bounce_counts)
        changes = (nodes.states[1:] - nodes.states[0]).T / _NUDGE
        uses = UsedVariations.join(sampler.recorder.uses)
        slopes = changes @ nudges.reshape(len(nudges), 3 * len(self.variations))
        return nodes[np.zeros(1, dtype=np.int64)], slopes, uses.where(uses.ids == 0)

    def step(self, nodes: Nodes) -> SteppedNodes:
        nudges, count = self._in_flight, len(nodes)
        width = 1 + len(nudges) + STATE_SIZE  # as it is, each accident, each part of its state
        owners, variants = np.divmod(np.arange(count * width), width)
        rows = nodes[owners]
        rows.states.reshape(count, width, -1)[:, -STATE_SIZE:] += _NUDGE * np.eye(STATE_SIZE)
        worlds = self._worlds(nudges)[variants * (variants <= len(nudges))]
        sampler, spheres = AccidentSampler(self.setup, worlds), rows.spheres(self.setup)
        sampler.bounce_counts[:] = rows.bounces
        stepper = SphereStepper(sampler)
        stepper.advance(spheres, *stepper.plan(spheres))

        recorder, plain = sampler.recorder, np.arange(count) * width
        pieces, after = recorder.pieces[0], Nodes.of(spheres, sampler.bounce_counts)
        outputs = _outputs(pieces, after).reshape(count, width, -1)
        changes = outputs[:, 1:] - outputs[:, :1]
        changes *= (np.abs(changes).max(axis=2) < _JUMP)[..., None] / _NUDGE
        slopes = changes.transpose(0, 2, 1)
        impacts, uses = Impacts.join(recorder.impacts), UsedVariations.join(recorder.uses)
        impacts, uses = impacts.where(impacts.ids % width == 0), uses.where(uses.ids % width == 0)
        impacts.ids[:] //= width
        uses.ids[:] //= width
        columns = self._used(uses.ids, uses.addresses, count)[:, None, :, None] * nudges
        by_accidents = slopes[..., : len(nudges)] @ columns.reshape(count, len(nudges), -1)
        steps = Steps(
            outputs[:, 0], slopes[..., -STATE_SIZE:], by_accidents, pieces.support_triangles[plain]
        )
        return SteppedNodes(nodes, after[plain], steps, impacts, uses)

    @cached_property
    def _in_flight(self) -> Floats:
        return self._nudges((*PARTNERED, *(_IN_AIR if self.setup.feels_air[0] else ())))

    def _nudges(self, kinds: tuple[AccidentKind, ...]) -> Floats:
        """Returns (nudges, variations, 3) signs: one nudge for each lane of each kind."""
        lanes = [(kind, lane) for kind in kinds for lane in range(kind.dimensions)]
        values = self.variations.values
        nudges = np.zeros((len(lanes), *values.shape))
        for nudge, (kind, lane) in zip(nudges, lanes, strict=True):
            nudge[:, lane] = is_of_kind(self.variations.addresses, kind)
        return nudges * -np.copysign(1.0, values)  # inwards, so as to stay within bounds

    def _worlds(self, nudges: Floats) -> Worlds:
        values = self.variations.values
        nudged = np.concatenate([values[None], values + _NUDGE * nudges])
        return Worlds.around(self.variations.addresses, nudged).holding(self.setup.kept)

    def _used(self, steps: Ints, addresses: Keys, count: int) -> Floats:
        """Returns a (steps, variations) mask of the accidents that each step had."""
        used = np.zeros((count, len(self.variations)))
        rows, slots = (addresses[:, None] == self.variations.addresses).nonzero()
        used[steps[rows], slots] = 1.0
        return used


def _outputs(pieces: Pieces, after: Nodes) -> Floats:
    paths = pieces.paths.reshape(-1, 9)
    return np.column_stack(
        [pieces.times, pieces.durations, paths, pieces.spins, pieces.twists, after.states]
    )
