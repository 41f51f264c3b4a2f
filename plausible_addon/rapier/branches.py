"""The worlds of a batch, as a tree: they share one Rapier world until their accidents differ."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ...core.maths.vectors import Array, Floats, Ints
from .world import World


@dataclass(eq=False)
class Branch:
    world: World
    members: list[int]  # the batch's worlds that it stands for; the first is its leader
    touching: set[tuple[int, int]] = field(default_factory=set)  # watched bodies and their partners
    meetings: list[tuple[int, int]] = field(default_factory=list)  # bodies that have met

    def drain_meetings(self) -> None:
        """A snapshot leaves out the events that are waiting, so this comes before each fork."""
        count = len(self.world.bodies)  # their colliders come first
        for event in self.world.events.drain_collision_events():
            first, second = event.collider1.index, event.collider2.index
            if event.started and max(first, second) < count:
                self.meetings.append((first, second))


class BranchTree:
    """A row is world x bodies + body."""

    def __init__(self, root: World, worlds: int) -> None:
        self._count = len(root.bodies)
        self.branches = [Branch(root, list(range(worlds)))]
        self.leaders: Ints = np.zeros(worlds, dtype=np.int64)  # of each world
        self._by_leader = {0: self.branches[0]}

    def branch_of(self, world: int) -> Branch:
        return self._by_leader[self.leaders[world]]

    def follow(self, values: Array) -> None:
        """Gives the rows of every world those of its branch's leader."""
        if len(self.branches) < len(self.leaders):
            by_world = values.reshape(len(self.leaders), -1)
            by_world[:] = by_world[self.leaders]

    def with_followers(self, rows: Ints) -> tuple[Ints, Ints]:
        """Returns leaders' rows and the same rows of their followers, and which given row each is."""
        if len(self.branches) == len(self.leaders):
            return rows, np.arange(len(rows))
        sources, worlds = (rows[:, None] // self._count == self.leaders).nonzero()
        return worlds * self._count + rows[sources] % self._count, sources

    def split(self, rows: Ints, values: Floats) -> Iterator[tuple[World, int, Floats]]:
        """Forks each branch whose worlds are given different values for some of their rows.

        Then yields each value once, with the Rapier world and the body that it is for.
        """
        worlds, bodies = np.divmod(rows, self._count)
        given: dict[int, list[int]] = {}
        for row, world in enumerate(worlds.tolist()):
            given.setdefault(world, []).append(row)
        for branch in dict.fromkeys(map(self.branch_of, given)):
            alike: dict[bytes, list[int]] = {}
            for world in branch.members:
                own = given.get(world, []) if len(branch.members) > 1 else []
                alike.setdefault(bodies[own].tobytes() + values[own].tobytes(), []).append(world)
            branch.members, *others = alike.values()
            for twin in [*(self._fork(branch, each) for each in others), branch]:
                for row in given.get(twin.members[0], ()):
                    yield twin.world, int(bodies[row]), values[row]

    def _fork(self, branch: Branch, members: list[int]) -> Branch:
        branch.drain_meetings()
        twin = Branch(branch.world.fork(), members, set(branch.touching), list(branch.meetings))
        self.branches.append(twin)
        self.leaders[members], self._by_leader[members[0]] = members[0], twin
        return twin
