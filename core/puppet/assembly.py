"""The figure and everything loose, as one table of points.

Bodies are numbered with the figure first, then the props, then the skis. Angles are the figure's
links, then one for each loose body. Points are discs, and then two for each prop's frame.
"""

import numpy as np

from ..maths.vectors import Floats
from .linkage import LONGEST_STEP, linkage_of
from .plane import Points, Segments
from .props import Prop, collapse_delays
from .setup import PuppetSetup


class Assembly:
    def __init__(self, setup: PuppetSetup, with_skis: bool) -> None:
        figure, props = setup.figure, setup.props
        self.linkage = linkage = linkage_of(figure, with_skis)
        self.links = links = len(linkage.coupling)
        self.props = len(props)
        masses, inertias = [each.mass for each in props], [each.inertia for each in props]
        # For each loose body: its discs' arms, their radii, its spring and its friction.
        loose: list[tuple[Points, Floats | float, float, float]] = [
            (each.discs, each.rounding, each.spring, each.friction) for each in props
        ]
        if not with_skis:
            skis = figure.links[-1]
            arms = np.array([each.centre - skis.centre for each in skis.discs])
            mobility = np.sum(1 / skis.mass + np.abs(arms) ** 2 / skis.inertia)
            radii = np.array([each.radius for each in skis.discs])
            # A loose ski is seldom flat on its base.
            friction = (figure.sole_friction + figure.body_friction) / 2
            loose.append((arms, radii, 1 / (mobility * LONGEST_STEP**2), friction))
            masses, inertias = [*masses, skis.mass], [*inertias, skis.inertia]
        self.bodies = bodies = 1 + len(loose)
        self.inverse_masses = np.array([(not figure.hangs) / linkage.mass, *(1 / np.array(masses))])
        self.inverse_inertias = 1 / np.array(inertias)  # (loose bodies,)

        self.own = own = len(linkage.discs)  # the figure's discs come first
        counts = [own, *(len(each[0]) for each in loose)]
        self.body_of = np.repeat(np.arange(bodies), counts)  # (discs,)
        self.discs = len(self.body_of)
        self.radii = np.concatenate([linkage.radii, *(e[1] + np.zeros(len(e[0])) for e in loose)])
        self.springs = np.append(linkage.springs, np.repeat([e[2] for e in loose], counts[1:]))
        frictions = np.where(linkage.soles, figure.sole_friction, figure.body_friction)
        self.frictions = np.append(frictions, np.repeat([each[3] for each in loose], counts[1:]))

        carriers = np.append(self.body_of, np.repeat(1 + np.arange(len(props)), 2))
        reaches = np.concatenate([*(each[0] for each in loose), np.tile([0, 1], len(props))])
        # `[places, exp(i * angles)] @ arms` are the points.
        self.arms = np.zeros((2 * bodies + links - 1, len(carriers)), dtype=complex)
        self.arms[carriers, np.arange(len(carriers))] = 1.0
        self.arms[bodies : bodies + links, :own] = linkage.discs.T
        self.arms[bodies + links - 1 + carriers[own:], np.arange(own, len(carriers))] = reaches
        self.levers = np.ascontiguousarray(self.arms.conj().T)
        self._tabulate_props(props)

    def _tabulate_props(self, props: tuple[Prop, ...]) -> None:
        width = max([len(each.corners) for each in props], default=1)
        padded = [
            np.pad([each.corners, each.sides], ((0, 0), (0, width - len(each.corners))), "edge")
            for each in props
        ]
        corners, sides = np.array(padded, dtype=complex).reshape(-1, 2, width).swapaxes(0, 1)
        self.sides = Segments.along(corners, sides)  # (props, corners)
        self.sizes = np.abs(corners).max(axis=1, initial=0.0)
        self.prop_springs = np.array([each.spring for each in props])
        self.prop_frictions = np.array([each.friction for each in props])
        self.strengths = np.array([each.strength for each in props])
        self.delays = collapse_delays(props)
