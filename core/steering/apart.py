"""Bodies are solved apart for as long as they do not touch. Each search is then a small one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..bodies.run import Run
from ..bodies.setup import BodySetup
from ..bodies.simulate import simulation
from ..geometry.parts import prepare
from ..goals import GoalKind
from ..motion import Motion
from ..variations import Variations
from ..vectors import Floats, components, norm
from ..work import Work
from .aims import Aims, Wish
from .measure import Aim, Measure


@dataclass(frozen=True, eq=False)
class Party:
    """Some of a setup's bodies, as a setup of their own."""

    members: list[int]
    setup: BodySetup

    @staticmethod
    def of(setup: BodySetup, members: Sequence[int]) -> "Party":
        whole = len(members) == len(setup.bodies)
        own = setup if whole else setup.with_bodies([setup.bodies[each] for each in members])
        return Party(list(members), own)

    def aims(self, wishes: list[Wish], rules: Sequence[Aim] = ()) -> Aims:
        own = [(self.members.index(body), goal) for body, goal in wishes if body in self.members]
        return Aims(self.setup, own, rules)


def parties(run: Run, wishes: list[Wish]) -> Work[list[Party]]:
    """Who has to be solved with whom, judging by a run's first world.

    A body that only moves when hit needs everybody. Bodies that each have goals of their own are
    easier to steer clear of each other than through each other.
    """
    setup, count = run.setup, len(run.setup.bodies)
    if count == 1:
        return [Party.of(setup, [0])]
    directed = np.isin(np.arange(count), [body for body, _ in wishes])
    for body in np.flatnonzero(directed):
        if (yield from waits(setup, body)):
            return [Party.of(setup, range(count))]
    cliques = run.cliques(0)
    loose = np.array([not directed[cliques == each].all() for each in cliques])
    links = [(body, cliques[body]) for body in np.flatnonzero(loose)] + [
        (body, other)
        for body, goal in wishes
        for other, each in enumerate(setup.bodies)
        if goal.collider and each.identity == goal.collider
    ]
    labels = components(count, np.array(links, dtype=np.int64).reshape(-1, 2))
    return [Party.of(setup, np.flatnonzero(labels == each).tolist()) for each in np.unique(labels)]


def waits(setup: BodySetup, index: int) -> Work[bool]:
    """Whether a body moves only if another hits it."""
    yield from prepare(setup.colliders)
    body = setup.bodies[index]
    if len(setup.bodies) == 1 or any(body.velocity) or any(body.spin):
        return False
    alone = yield from simulation(setup.with_bodies([body]), Variations().world())
    return float(norm(alone.positions[0, 0] - body.position)) < body.radius


def keep_clear(
    whole: BodySetup, party: Party, settled: dict[int, Motion], wishes: list[Wish]
) -> list[Aim]:
    """Rules that keep a party off the others' paths, and off the marks that they have yet to reach."""
    marks = {body: goal for body, goal in wishes if goal.kind == GoalKind.REST}
    rules = []
    for index, member in enumerate(party.members):
        for other in np.flatnonzero(whole.meets[member]).tolist():
            if other in party.members or not (other in settled or other in marks):
                continue
            a, b = whole.bodies[member], whole.bodies[other]
            spacings = [
                a.radius + b.radius,
                0.95 * float(norm(np.subtract(a.position, b.position))),
            ]
            if member in marks and other in marks:
                between = marks[member].place(whole.end) - marks[other].place(whole.end)
                spacings.append(0.8 * float(norm(between)))
            path = settled.get(other) or Motion.still(marks[other].place(whole.end))
            rules.append(_clear_of(index, path, min(spacings)))
    return rules


def _clear_of(index: int, path: Motion, spacing: float) -> Aim:
    def measure(run: Run) -> Measure:
        distances: Floats = norm(run.closest_approach(index, path.positions_at)[0])
        overlaps = np.maximum(spacing - distances, 0.0)
        return Measure(overlaps[:, None], overlaps, lambda world: "touches another body")

    return measure
