"""Moves props out of the ground, each other and the figure, and audits what is left.

Contact is soft, and is between discs and outlines of a few corners, so the true shapes overlap. Each
moment is mended by itself, by shifts in the plane along the normals. Nothing is turned.
"""

from collections.abc import Sequence

import numpy as np

from ..audit.audit import skin_depth
from ..audit.subjects import Fault, FaultKind, allowed_depth
from ..geometry.scenery import Scenery
from ..maths.chunks import slices
from ..maths.vectors import Bools, Floats, Ints, least_of_each, norm
from ..work import Work
from .overlaps import PairDepths, PosedPieces, PosedSkin
from .plane import Points
from .playback import Playback
from .posed_props import PosedProp, PropMesh

_LEFT_IN = 0.15  # of the depth that is allowed between rigid things; keys may be out by some more
_SLACK = 0.0003  # metres beyond that, which are not worth another round
_NEAR = 0.012  # metres: more than loosely fitted keys can be out by
_IN_PLANE = 0.7  # of a normal; a wall beside the plane is nothing to be lifted out of
_BY_MASS = 12  # rounds in which the lighter gives way; after those, the upper does
_WITH_SKIN, _ROUNDS = 120, 160  # what is crushed ends in the skin, rather than in the ground
_AT_ONCE = 64  # moments


class Separation:
    """Bodies are numbered with the props first, then the figure, its loose skis and the ground."""

    def __init__(
        self, playback: Playback, times: Floats, meshes: Sequence[PropMesh], held: Bools,
        scenery: Scenery, grounds: int,
    ) -> None:  # fmt: skip
        """`held` says when its skis are on. The first `grounds` colliders are no props."""
        self._times, self._scenery, self._grounds = times, scenery, grounds
        self._plane, figure, count = playback.plane, playback.figure, len(meshes)
        self._props = props = [PosedProp(each, playback, times, scenery) for each in meshes]
        self._count, self._skin_depth = count, skin_depth(figure.height)
        self._allowed = np.array([allowed_depth(each.thickness) for each in props])
        self._masses = np.array([*(e.mass for e in meshes), figure.mass, figure.links[-1].mass, 1])
        # (moments, skins) the body of each prop, of the figure's skin and of its skis
        self._bodies = np.tile(np.arange(count + 2), (len(times), 1))
        self._bodies[held, -1] = count
        self._is_free = np.zeros((len(times), count + 3), dtype=bool)
        self._is_free[:, :count] = np.array([each.has_moved for each in props]).T
        self._is_free[:, count : count + 2] = not figure.hangs
        self._lifts: Points = np.zeros(self._is_free.shape, dtype=complex)
        self.close_calls = np.zeros((len(times), count), dtype=bool)  # as the audit finds them

    @property
    def lifts(self) -> Points:
        """The (moments, props + 2) metres for the props, the figure and its skis."""
        return np.take_along_axis(self._lifts, self._bodies, axis=1)

    def lift(self, skins: Sequence[PosedSkin], give: float, most: float) -> Work[None]:
        """`skins` are the figure's and any skis'. They are left `give` metres in, at the most."""
        for some in slices(len(self._times), _AT_ONCE):
            moments = np.arange(some.start, some.stop)
            pieces = self._pieces(moments, skins)
            pairs = self._pairs(moments, pieces, np.zeros(len(moments)), with_figure=False)[0]
            ends, needs = self._needs(moments, pieces, pairs, give)
            deepest = np.zeros(self._lifts.size)
            np.maximum.at(deepest, ends[0], np.nan_to_num(needs.min(axis=1), posinf=0.0))
            # So little is looked at as a row of bodies, each of which moves the next, could need.
            limits = np.minimum(3 * deepest.reshape(self._lifts.shape)[moments].sum(axis=1), most)
            yield some.start / len(self._times)
            if limits.any():
                pairs = self._pairs(moments, pieces, limits, with_figure=True)[0]
                ends, needs = self._needs(moments, pieces, pairs, give)
                yield from self._push(pairs, ends, needs, limits)

    def audit(self, skins: Sequence[PosedSkin]) -> Work[Fault | None]:
        """Returns the deepest fault of a prop. A partner beyond the props is the figure."""
        faults = []
        for some in slices(len(self._times), _AT_ONCE):
            moments = np.arange(some.start, some.stop)
            pieces = self._pieces(moments, skins)
            pairs, is_under = self._pairs(moments, pieces, np.full(len(moments), _NEAR), False)
            depths, allowed = pairs.depths.min(axis=1), self._allowed_in(pairs)
            for props in (pairs.pieces, pairs.others):
                is_close = (depths > -_NEAR) & (props >= 0) & (props < self._count)
                self.close_calls[moments[pairs.moments[is_close]], props[is_close]] = True
            rows = np.flatnonzero((depths > allowed) & ~is_under)
            depths[rows] = pieces.true_depths(pairs[rows], allowed[rows])
            if (depths > allowed).any():
                row = np.where(depths > allowed, depths, 0.0).argmax()
                other, time = int(pairs.others[row]), self._times[moments[pairs.moments[row]]]
                into = (-1 - other, None) if other < 0 else (None, min(other, self._count))
                prop = int(pairs.pieces[row])
                faults.append(Fault(FaultKind.SINKS_IN, prop, time, depths[row], *into))
            yield some.stop / len(self._times)
        return max(faults, key=lambda each: each.distance, default=None)

    def _pieces(self, moments: Ints, skins: Sequence[PosedSkin]) -> PosedPieces:
        """Each prop is one piece, so its number is that of its piece."""
        posed = [*(each.skin(moments) for each in self._props), *(e.at(moments) for e in skins)]
        shifts = self._plane.directions(self.lifts[moments].T)
        posed = [each.moved(shift) for each, shift in zip(posed, shifts, strict=False)]
        return PosedPieces(posed, [each.sides(moments) for each in self._props], self._plane)

    def _pairs(
        self, moments: Ints, pieces: PosedPieces, limits: Floats, with_figure: bool
    ) -> tuple[PairDepths, Bools]:
        """Returns what could meet if each moved by its moment's limit, and which are under ground.

        The figure is out of the ground already, and meets it only `with_figure`.
        """
        count, total = self._count, len(pieces.skin_of)
        has_moved = np.pad(self._is_free[moments, :count], ((0, 0), (0, total - count)))
        firsts, seconds = np.triu_indices(count, 1, total)
        wanted = has_moved[:, firsts] | has_moved[:, seconds] | (seconds >= count)
        mutual = pieces.between(firsts, seconds, wanted, 2 * limits)
        if with_figure:
            has_moved[mutual.moments[mutual.others >= count], count:] = True
        entries, burials = self._burials(moments)
        margins = limits[:, None] + np.pad(burials, ((0, 0), (0, total - count)))
        ground = pieces.in_ground(self._scenery, self._grounds, has_moved, margins)

        # From under a face, the only way out is back.
        outs = np.pad(entries, ((0, 0), (0, total - count)))[ground.moments, ground.pieces]
        along = (ground.ways * outs[:, None].conj()).real
        is_under = np.abs(along[:, -1]) > _IN_PLANE
        is_out = (along > _IN_PLANE) | ((along > -0.1) & (ground.depths <= 0))
        ground.depths[is_under[:, None] & ~is_out] = np.inf
        return PairDepths.join([mutual, ground]), np.pad(is_under, (len(mutual), 0))

    def _burials(self, moments: Ints) -> tuple[Points, Floats]:
        """Returns the (moments, props) ways out for centres that are under ground, and how far."""
        entries = np.stack([each.entries[moments] for each in self._props], axis=1)
        centres = np.stack([each.centres[moments] for each in self._props], axis=1)
        centres += self._plane.directions(self._lifts[moments, : self._count])
        burials, is_under = np.zeros(entries.shape[:2]), norm(entries) > 0
        hits = self._scenery.cast(centres[is_under], entries[is_under], 1.0)
        burials[is_under] = np.where(hits.found, hits.times, 0.0)
        return entries @ (self._plane.frame[1] + 1j * self._plane.frame[2]) * (burials > 0), burials

    def _allowed_in(self, pairs: PairDepths) -> Floats:
        own, other = (self._allowed.take(e, mode="clip") for e in (pairs.pieces, pairs.others))
        rigid = np.where(pairs.others < 0, own, np.minimum(own, other))
        return np.where(self._is_skin(pairs), self._skin_depth, rigid)

    def _is_skin(self, pairs: PairDepths) -> Bools:
        return np.maximum(pairs.pieces, pairs.others) >= self._count

    def _needs(
        self, moments: Ints, pieces: PosedPieces, pairs: PairDepths, give: float
    ) -> tuple[Ints, Floats]:
        """Returns (2, pairs) flat indices of the lifts, and how far each direction has to go."""
        rows, in_ground = moments[pairs.moments], pairs.others < 0
        bodies = self._bodies[rows, pieces.skin_of[[pairs.pieces, np.maximum(pairs.others, 0)]]]
        bodies[1, in_ground] = self._count + 2
        gives = np.where(self._is_skin(pairs), give, _LEFT_IN * self._allowed_in(pairs))
        least = pairs.depths.min(axis=1)
        gives = np.where(pairs.pieces >= self._count, np.maximum(gives, least), gives)
        needs, is_usable = pairs.depths - gives[:, None], np.abs(pairs.ways) > _IN_PLANE
        is_beside = (~is_usable & (needs <= 0)).any(axis=1) | (in_ground & ~is_usable[:, -1])
        # Nothing is pushed on through the ground, to where it would seem to be clear.
        best = np.take_along_axis(pairs.ways, pairs.depths.argmin(axis=1)[:, None], axis=1)
        is_usable &= ~in_ground[:, None] | ((pairs.ways * best.conj()).real > -0.1)
        needs[~is_usable] = np.inf
        needs[is_beside] = -np.inf
        return rows * self._lifts.shape[1] + bodies, needs

    def _push(self, pairs: PairDepths, ends: Ints, needs: Floats, limits: Floats) -> Work[None]:
        """In each round, each body gives way in its deepest overlap."""
        lifts, is_free = self._lifts.reshape(-1), self._is_free.take(ends)
        masses = self._masses[ends % self._lifts.shape[1]]
        spare = -needs.min(axis=1)
        is_live = is_free.any(axis=0) & (spare < 2 * limits[pairs.moments]) & (spare > -np.inf)
        is_skin, signs = self._is_skin(pairs) & (pairs.others >= 0), np.array([[1.0], [-1.0]])
        depths, normals = np.zeros(len(pairs)), np.zeros(len(pairs), dtype=complex)
        has_moved = np.ones(len(lifts), dtype=bool)
        for number in range(_ROUNDS):
            rows = np.flatnonzero(is_live & has_moved[ends].any(axis=0))
            apart, ways = lifts[ends[0, rows]] - lifts[ends[1, rows]], pairs.ways[rows]
            left = needs[rows] - (apart[:, None] * ways.conj()).real
            best = np.arange(len(rows)), left.argmin(axis=1)
            depths[rows], normals[rows] = left[best], 1 / ways[best].conj()
            rows = np.flatnonzero((depths > _SLACK) & ~(is_skin & (number >= _WITH_SKIN)))
            if not len(rows):
                break
            uppers = np.clip(0.5 + signs * normals[rows].imag, 0.02, 1.0)
            weights = is_free[:, rows] * (1 / masses[:, rows] if number < _BY_MASS else uppers)
            pushes = (signs * weights / weights.sum(axis=0) * (depths * normals)[rows]).ravel()
            moved, owners = np.unique(ends[:, rows].ravel(), return_inverse=True)
            chosen = least_of_each(owners, -np.abs(pushes), len(moved))
            wanted = lifts[moved] + pushes[chosen]
            most = limits[pairs.moments[rows[chosen % len(rows)]]]
            lifts[moved] = wanted * np.minimum(most / (np.abs(wanted) + 1e-30), 1.0)
            has_moved[:] = False
            has_moved[moved[pushes[chosen] != 0]] = True
            yield 0.0
