"""A Markov chain of poses, and a walk along it. Time is counted in ticks, which are whole."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..errors import require
from ..maths.vectors import Bools, Floats, Ints
from ..model.digest import COSMETIC, compared_fields, digest

MOST_STATES = 1000


def reachable(edges: Bools, first: int) -> Bools:
    """Returns which states a walk from one can get to, along (sources, targets) edges."""
    found = newest = np.arange(len(edges)) == first
    while newest.any():
        newest = edges[newest].any(axis=0) & ~found
        found = found | newest
    return found


@dataclass(frozen=True)
class ChainState:
    name: str
    ticks: int = 1
    speed: float = 0.0  # m/s, forwards
    airborne: bool = False


@dataclass(frozen=True)
class Transition:
    source: str
    target: str
    weight: float = 1.0
    blend: float = 0.0  # ticks at the start of the target through which the source fades out


@dataclass(frozen=True, eq=False)
class Chain:
    """States, and the transitions between them, whose tables are (sources, targets).

    Its arrays have one more state, `held`, in which a walk stays once it meets a dead end.
    """

    owner: str = field(metadata=COSMETIC)
    states: tuple[ChainState, ...]
    transitions: tuple[Transition, ...]

    def __post_init__(self) -> None:
        owner = f"'{self.owner}'"
        require(self.states, f"{owner} has no states. Press Build From Actions, or add some.")
        require(self.held <= MOST_STATES, f"{owner} has over {MOST_STATES:,} states. Remove some.")
        names = Counter(self.names)
        name, count = names.most_common(1)[0]
        require(count == 1, f"{owner} has {count} states named '{name}'. Rename them.")
        for each in self.transitions:
            label = f"The transition of {owner} from '{each.source}' to '{each.target}'"
            for end in (each.source, each.target):
                require(end in names, f"{label} names no state '{end}'. Pick one, or remove it.")
            require(
                math.isfinite(each.weight) and each.weight >= 0,
                f"{label} has the weight {each.weight:g}, which must not be negative. "
                "Set it to 0 or more.",
            )

    @cached_property
    def signature(self) -> str:
        return digest(compared_fields(self))

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.states]

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    @property
    def held(self) -> int:
        return len(self.states)

    @cached_property
    def durations(self) -> Ints:
        return np.array([*(each.ticks for each in self.states), 24])

    @cached_property
    def speeds(self) -> Floats:
        return np.array([*(each.speed for each in self.states), 0.0])

    @cached_property
    def airborne(self) -> Bools:
        return np.array([*(each.airborne for each in self.states), False])

    @cached_property
    def probabilities(self) -> Floats:
        weights = np.zeros((self.held + 1, self.held + 1))
        np.add.at(weights, self._ends, [each.weight for each in self.transitions])
        weights[~weights.any(axis=1), self.held] = 1.0
        return weights / weights.sum(axis=1, keepdims=True)

    @cached_property
    def edges(self) -> Bools:
        return self.probabilities > 0

    @cached_property
    def blends(self) -> Floats:
        """The ticks of each transition, cut so as to leave its target a tick of its own."""
        blends = np.zeros((self.held + 1, self.held + 1))
        blends[self._ends] = [each.blend for each in self.transitions]
        return np.clip(blends, 0, self.durations - 1)

    def dead_ends(self, first: int) -> list[str]:
        """Returns the names of those that a walk can get to."""
        ends = reachable(self.edges, first) & self.edges[:, self.held]
        return [self.states[each].name for each in np.flatnonzero(ends[:-1])]

    @cached_property
    def _ends(self) -> tuple[Ints, Ints]:
        pairs = [(self.numbers[e.source], self.numbers[e.target]) for e in self.transitions]
        sources, targets = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        return sources, targets


@dataclass(frozen=True, eq=False)
class Walk:
    """A path along a chain, as one visit to a state after another."""

    states: Ints  # (visits,)
    starts: Ints  # (visits,) ticks; the first may be before 0
    blends: Floats  # (visits,) ticks through which each fades in

    def mix(self, ticks: Floats) -> tuple[Ints, Floats]:
        """Returns the visit at each moment, and how far it has faded in over the one before."""
        visits = np.maximum(self.starts.searchsorted(ticks + 1e-6, "right") - 1, 0)
        blends = self.blends[visits]
        shares = np.clip((ticks - self.starts[visits]) / np.maximum(blends, 1e-9), 0.0, 1.0)
        return visits, np.where(blends > 0, shares, 1.0)

    def states_at(self, ticks: Floats, held: int) -> Ints:
        """Returns the states that are shown. A dead end that is `held` counts as that state."""
        states = self.states[self.states != held]
        return states[np.minimum(self.mix(ticks)[0], len(states) - 1)]

    def blended(self, values: Floats, ticks: Floats) -> Floats:
        """Returns, at each moment, a value that each state has."""
        visits, shares = self.mix(ticks)
        before = values[self.states[np.maximum(visits - 1, 0)]]
        return before + shares * (values[self.states[visits]] - before)
