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
    """Which states a walk from one can get to, along (sources, targets) edges."""
    found = newest = np.arange(len(edges)) == first
    while newest.any():
        newest = edges[newest].any(axis=0) & ~found
        found = found | newest
    return found


@dataclass(frozen=True)
class State:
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
    """Its arrays have one more state, `held`, in which a walk stays once it meets a dead end."""

    owner: str = field(metadata=COSMETIC)
    states: tuple[State, ...]
    transitions: tuple[Transition, ...]

    def __post_init__(self) -> None:
        require(
            self.states, f"'{self.owner}' has no states. Press Build From Actions, or add some."
        )
        require(
            len(self.states) <= MOST_STATES,
            f"'{self.owner}' has over {MOST_STATES:,} states. Remove some.",
        )
        name, count = Counter(self.names).most_common(1)[0]
        require(count == 1, f"'{self.owner}' has {count} states named '{name}'. Rename them.")
        for each in self.transitions:
            label = f"The transition of '{self.owner}' from '{each.source}' to '{each.target}'"
            for end in (each.source, each.target):
                require(
                    end in self.numbers, f"{label} names no state '{end}'. Pick one, or remove it."
                )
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
        """(sources, targets)."""
        weights = np.zeros((self.held + 1, self.held + 1))
        np.add.at(weights, self._ends, [each.weight for each in self.transitions])
        weights[~weights.any(axis=1), self.held] = 1.0
        return weights / weights.sum(axis=1, keepdims=True)

    @cached_property
    def edges(self) -> Bools:
        """(sources, targets): which can follow which."""
        return self.probabilities > 0

    @cached_property
    def blends(self) -> Floats:
        """(sources, targets). Each leaves its target a tick of its own."""
        blends = np.zeros((self.held + 1, self.held + 1))
        blends[self._ends] = [each.blend for each in self.transitions]
        return np.clip(blends, 0, self.durations - 1)

    def reachable(self, first: int) -> Bools:
        return reachable(self.edges, first)

    def dead_ends(self, first: int) -> list[str]:
        """Those that a walk can get to."""
        ends = self.reachable(first) & self.edges[:, self.held]
        return [self.states[each].name for each in np.flatnonzero(ends[:-1])]

    @cached_property
    def _ends(self) -> tuple[Ints, Ints]:
        pairs = [(self.numbers[e.source], self.numbers[e.target]) for e in self.transitions]
        sources, targets = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        return sources, targets


@dataclass(frozen=True, eq=False)
class Walk:
    """One visit after another."""

    states: Ints  # (visits,)
    starts: Ints  # the first may be before tick 0
    blends: Floats  # into each

    def mix(self, ticks: Floats) -> tuple[Ints, Floats]:
        """At each moment, the visit that is on, and how far it has faded in over the one before."""
        visits = np.maximum(self.starts.searchsorted(ticks + 1e-6, "right") - 1, 0)
        blends = self.blends[visits]
        shares = np.clip((ticks - self.starts[visits]) / np.maximum(blends, 1e-9), 0.0, 1.0)
        return visits, np.where(blends > 0, shares, 1.0)

    def blended(self, values: Floats, ticks: Floats) -> Floats:
        """A value that each state has, at each moment."""
        visits, shares = self.mix(ticks)
        before = values[self.states[np.maximum(visits - 1, 0)]]
        return before + shares * (values[self.states[visits]] - before)
