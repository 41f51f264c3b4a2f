"""Everything that changes as a batch of worlds runs. The first axis is the world."""

from dataclasses import dataclass, fields

import numpy as np

from ..maths.vectors import Bools, Floats, Ints
from .assembly import Assembly
from .contact import Memory
from .plane import Points
from .setup import PuppetSetup


@dataclass(eq=False)
class State:
    places: Points  # (worlds, bodies)
    velocities: Points  # half a step earlier
    angles: Floats  # (worlds, angles)
    rates: Floats  # half a step earlier
    earlier_rates: Floats  # (worlds, links), a step before those
    momenta: Floats  # (worlds, links); they sum to the figure's angular momentum
    calm: Floats  # (worlds, bodies) seconds for which each has been at rest
    held: Floats  # (worlds, props) seconds until each is let go
    load: Points  # (worlds,) on the bindings, smoothed: shear is real, and twist imaginary
    fallen: Bools  # (worlds,)
    on_ground: Memory  # (worlds, discs)
    on_props: Memory  # (worlds, discs, props)

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, worlds: Ints) -> "State":
        """A copy."""
        return State(*(getattr(self, each.name)[worlds] for each in fields(self)))


def starting_state(setup: PuppetSetup, parts: Assembly, controls: Floats) -> State:
    """For (worlds, 2) first controls."""
    worlds = len(controls)
    distinct, which = np.unique(controls, axis=0, return_inverse=True)
    stances = zip(*(setup.stance(each) for each in distinct), strict=True)
    centres, speeds, angles, rates = (np.array(each)[which.ravel()] for each in stances)
    loose = ((0, 0), (0, parts.props))
    resting = np.tile(np.array([each.centre for each in setup.props], dtype=complex), (worlds, 1))
    return State(
        places=np.column_stack([centres, resting]),
        velocities=np.pad(speeds[:, None] + 0j, loose),
        angles=np.pad(angles, loose),
        rates=np.pad(rates, loose),
        earlier_rates=rates,
        momenta=(parts.linkage.inertia(angles) @ rates[..., None])[..., 0],
        calm=np.pad(np.zeros((worlds, 1)), loose, constant_values=np.inf),
        held=np.tile(np.where(parts.strengths > 0, np.inf, -np.inf), (worlds, 1)),
        load=np.zeros(worlds, dtype=complex),
        fallen=np.zeros(worlds, dtype=bool),
        on_ground=Memory.blank(worlds, parts.discs),
        on_props=Memory.blank(worlds, parts.discs, parts.props),
    )


def without_skis(state: State, bound: Assembly, free: Assembly) -> State:
    """The same instant with the skis as a loose body. Every part keeps its velocity."""
    old, new, boot = bound.linkage, free.linkage, bound.linkage.turning[-1]
    angles, rates = state.angles[:, : bound.links], state.rates[:, : bound.links]
    ways = np.exp(1j * angles)
    shifts = np.column_stack([old.pivots[0] - new.pivots[0], old.centres[-1]])

    def split(bodies: Points, turning: Points) -> Points:
        figure, skis = (bodies[:, :1] + turning @ shifts).T
        return np.column_stack([figure, bodies[:, 1:], skis])

    # The skis' discs were the figure's last, and become the last of all.
    order = np.r_[: free.own, bound.own : bound.discs, free.own : bound.own]
    on_ground, on_props = (
        Memory(each.lifts[:, order].copy(), each.grips[:, order].copy())
        for each in (state.on_ground, state.on_props)
    )
    return State(
        places=split(state.places, ways),
        velocities=split(state.velocities, 1j * rates * ways),
        angles=np.column_stack([state.angles, angles[:, boot]]),
        rates=np.column_stack([state.rates, rates[:, boot]]),
        earlier_rates=state.earlier_rates,
        momenta=(new.inertia(angles) @ rates[..., None])[..., 0],
        calm=np.pad(state.calm, ((0, 0), (0, 1))),
        held=state.held,
        load=0 * state.load,
        fallen=np.ones(len(state), dtype=bool),
        on_ground=on_ground,
        on_props=on_props,
    )
