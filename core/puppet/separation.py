"""Lifts props out of the ground, each other and the figure, and the figure off what it lies on.

Contact is soft, and is between discs and outlines of a few corners, so the true shapes overlap. They
are shifted in the plane, along the normals, and are never turned.
"""

from collections.abc import Sequence

import numpy as np

from ..maths.vectors import Bools, Floats, Ints
from ..work import Work
from .overlaps import PosedSkin
from .plane import Points
from .projection import GROUND, PROP, SKIN, MovableBodies, Separators, parting_shifts
from .prop_pairs import IN_PLANE, NOT_BACK, PosedMoments, PropPairs

_LEFT_IN = 0.15  # of the depth that is allowed between rigid things; keys may be out by some more
_JUMP = 2.5  # times what a lift may change in a frame
_TRIES = 3
_ROW = 3.0  # times the sum of the depths: what a row of bodies needs, if each moves the next
# These three are in heights of the figure.
_FASTEST = 1.2  # a second, at which a lift grows or fades
_LEAST_STEP = 0.03  # by which it may in one frame, however short that is
_THROUGH = (
    0.16  # a prop that is this far into anything has gone between discs, or started under ground
)


class Separation:
    """Bodies are numbered with the props first, then the figure, its loose skis and the ground."""

    def __init__(
        self, props: PropPairs, skins: Sequence[PosedSkin], held: Bools, give: float
    ) -> None:
        """`skins` are the figure's and any skis', which are left `give` metres in a prop. `held`
        says when the skis are on."""
        self._props, self._skins, self._give = props, skins, give
        playback, times, count = props.playback, props.times, props.count
        figure, self._height = playback.figure, playback.figure.height
        # (times, props + 2) the body of each prop, of the figure's skin and of its skis
        self._bodies = np.tile(np.arange(count + 2), (len(times), 1))
        self._bodies[held, -1] = count
        self._is_free = np.pad(props.has_moved, ((0, 0), (0, 3)))
        self._is_free[:, count:-1] = not figure.hangs
        masses = [*(each.mass for each in props.props), figure.mass, figure.links[-1].mass, 1.0]
        self._masses = np.where(self._is_free, masses, np.inf)
        links = [figure.trunk, len(figure.links) - 1]
        own = playback.carried(links, [figure.links[each].centre for each in links], times)
        centres = [playback.plane.flatten(each.centres) for each in props.props]
        self._heights = np.column_stack([*centres, own, 0 * times]).imag / self._height
        self._lifts: Points = np.zeros(self._is_free.shape, dtype=complex)
        self._touches_skin = np.zeros(props.has_moved.shape, dtype=bool)
        # For each body, the softest kind of thing that it is still kept out of
        self._softest = np.full(count + 3, SKIN)

    def lifts(self, most: float) -> Work[Points]:
        """Returns (times, props + 2) metres for the props, the figure and its skis.

        A prop that goes through a limb would be kept on one side, and then jump to the other. It is
        left in it instead, for the audit to name.
        """
        steps = self._height * _FASTEST * np.diff(self._props.times)
        step = steps.max(initial=_LEAST_STEP * self._height)
        for tries in range(1, _TRIES + 1):
            self._lifts[:], softest = 0.0, self._softest.copy()
            yield from self._part(np.arange(len(self._lifts)), most)
            if (self._softest == softest).all() or tries == _TRIES:
                eased = _eased(self._lifts, self._is_free, steps)
                changed, self._lifts = np.flatnonzero((eased != self._lifts).any(axis=1)), eased
                yield from self._part(changed, step)
                np.maximum.at(self._softest, self._jumping(_JUMP * step), PROP)
            if (self._softest == softest).all():
                break
        return self._by_skin

    def leave_in_skin(self, prop: int) -> bool:
        """Stops keeping a prop out of the skin. Returns whether it was until now."""
        was_kept_out = bool(self._softest[prop] == SKIN)
        self._softest[prop] += was_kept_out
        return was_kept_out

    @property
    def _by_skin(self) -> Points:
        return np.take_along_axis(self._lifts, self._bodies, axis=1)

    def _jumping(self, most: float) -> Ints:
        """Returns the props that jump, or make the figure jump, while they touch it."""
        jumps = (np.abs(np.diff(self._lifts, axis=0)) > most) & self._is_free[:-1]
        count, touches = self._props.count, self._touches_skin[1:] | self._touches_skin[:-1]
        return np.flatnonzero(((jumps[:, :count] | jumps[:, count, None]) & touches).any(axis=0))

    def _part(self, chosen: Ints, most: float) -> Work[None]:
        for posed in self._props.posed(chosen, self._skins, self._by_skin):
            moments, width = posed.moments, self._lifts.shape[1]
            touching = self._separators(posed, np.zeros(len(moments)))
            depths, deepest = touching.needs.min(axis=1), np.zeros(len(moments) * width)
            np.maximum.at(deepest, touching.bodies[:, 0], depths)
            rows, props = np.divmod(touching.bodies[:, 0], width)
            is_in_skin = (touching.kinds == SKIN) & (depths > 0)
            self._touches_skin[moments[rows[is_in_skin]], props[is_in_skin]] = True
            is_through = depths > _THROUGH * self._height
            np.maximum.at(self._softest, props[is_through], touching.kinds[is_through] + 1)
            limits = np.minimum(_ROW * deepest.reshape(-1, width).sum(axis=1), most)
            yield 0.0
            if limits.any():
                masses, heights = self._masses[moments].ravel(), self._heights[moments].ravel()
                bodies = MovableBodies(masses, heights, limits.repeat(width))
                shifts = yield from parting_shifts(bodies, self._separators(posed, limits))
                self._lifts[moments] += shifts.reshape(-1, width)

    def _separators(self, posed: PosedMoments, margins: Floats) -> Separators:
        props = self._props
        pairs = props.near(posed, margins, to_lift=True)[0]
        rows, in_ground = posed.moments[pairs.moments], pairs.others < 0
        skins = posed.pieces.skin_of[np.array([pairs.pieces, np.maximum(pairs.others, 0)])]
        bodies = self._bodies[rows, skins]
        bodies[1, in_ground] = props.count + 2
        gives = np.where(props.has_skin(pairs), self._give, _LEFT_IN * props.allowed_in(pairs))
        # The figure is only kept from going further into the ground.
        best = np.arange(len(pairs)), pairs.depths.argmin(axis=1)
        gives = np.where(pairs.pieces < props.count, gives, np.maximum(gives, pairs.depths[best]))
        needs, is_usable = pairs.depths - gives[:, None], np.abs(pairs.ways) > IN_PLANE
        is_beside = (~is_usable & (needs <= 0)).any(axis=1) | (in_ground & ~is_usable[:, -1])
        # Nothing is pushed on through the ground, to where it would seem to be clear.
        is_back = (pairs.ways * pairs.ways[best][:, None].conj()).real < NOT_BACK
        needs[~is_usable | (is_back & in_ground[:, None])] = np.inf

        kinds = np.select([in_ground, pairs.others < props.count], [GROUND, PROP], SKIN)
        can_part = ~is_beside & self._is_free[rows, bodies].any(axis=0)
        can_part &= kinds >= self._softest[bodies].max(axis=0)
        can_part &= needs.min(axis=1) > -2 * margins[pairs.moments]
        ends = pairs.moments * self._lifts.shape[1] + bodies
        return Separators(ends.T, pairs.ways, needs, kinds).where(can_part)


def _eased(lifts: Points, is_free: Bools, steps: Floats) -> Points:
    """Returns (times, bodies) lifts with each large one begun sooner and ended later."""
    lifts, forwards = lifts.copy(), [(row, row + 1) for row in range(len(steps))]
    for known, row in forwards + [(later, row) for row, later in reversed(forwards)]:
        change, most = lifts[row] - lifts[known], steps[min(known, row)]
        if (is_sudden := np.abs(change) > most).any():
            is_sudden &= is_free[row] & (np.abs(lifts[row]) < np.abs(lifts[known]))
            lifts[row, is_sudden] = (lifts[known] + most * np.exp(1j * np.angle(change)))[is_sudden]
    return lifts
