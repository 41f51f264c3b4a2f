"""What each prop of a take is near, on each frame: the ground, other props, and the figure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..audit.audit import skin_depth
from ..audit.subjects import allowed_depth
from ..geometry.scenery import Scenery
from ..maths.chunks import slices
from ..maths.vectors import Array, Bools, Floats, Ints, norm
from .overlaps import PairDepths, PosedPieces, PosedSkin
from .plane import Points
from .playback import Playback
from .posed_props import PosedProp, PropMesh

IN_PLANE = 0.7  # of a normal; a wall beside the plane is nothing to be lifted out of
NOT_BACK = -0.1  # the cosine between two directions, of which neither undoes the other
_PRESSED = 0.03  # of its height: the furthest that a prop is likely to push the figure down
_DEEPEST = 1.0  # metres under a face, to which a centre is followed
_FURTHEST = 0.12  # of its height: the most that lifts are likely to bring two bodies nearer
_AT_ONCE = 1200  # moments, times the props and a few for the figure


@dataclass(frozen=True, eq=False)
class PosedMoments:
    """The props come first, as one piece each. Then come the figure's pieces, and the skis'."""

    moments: Ints
    pieces: PosedPieces
    exits: Points  # (moments, pieces) the way out for a centre that is under ground, or zero
    burials: Floats  # (moments, pieces) metres


class PropPairs:
    def __init__(
        self, playback: Playback, times: Floats, meshes: Sequence[PropMesh], scenery: Scenery,
        grounds: int,
    ) -> None:  # fmt: skip
        """The first `grounds` colliders are no props."""
        self.playback, self.times, self.count = playback, times, len(meshes)
        self._scenery, self._grounds = scenery, grounds
        self.props = [PosedProp(each, playback, times, scenery) for each in meshes]
        self.has_moved = np.column_stack([each.has_moved for each in self.props])
        self._allowed = np.array([allowed_depth(each.thickness) for each in self.props])

    def posed(
        self, chosen: Ints, skins: Sequence[PosedSkin], lifts: Points
    ) -> Iterator[PosedMoments]:
        """`skins` are the figure's and any skis', and `lifts` are (times, props + 2) metres."""
        plane = self.playback.plane
        for some in slices(len(chosen), _AT_ONCE // (self.count + 8)) if len(chosen) else ():
            moments = chosen[some]
            shifts = plane.directions(lifts[moments].T)
            posed = [*(each.skin(moments) for each in self.props), *(e.at(moments) for e in skins)]
            posed = [each.moved(shift) for each, shift in zip(posed, shifts, strict=False)]
            pieces = PosedPieces(posed, [each.sides(moments) for each in self.props], plane)

            entries = np.array([each.entries[moments] for each in self.props])
            centres = np.array([each.centres[moments] for each in self.props]) + shifts[:-2]
            burials, was_under = np.zeros(entries.shape[:2]), norm(entries) > 0
            hits = self._scenery.cast(centres[was_under], entries[was_under], _DEEPEST)
            burials[was_under] = np.where(hits.found, hits.times, 0.0)
            exits = entries @ (plane.frame[1] + 1j * plane.frame[2]) * (burials > 0)
            yield PosedMoments(
                moments, pieces, _padded(exits.T, pieces), _padded(burials.T, pieces)
            )

    def near(self, posed: PosedMoments, margins: Floats, to_lift: bool) -> tuple[PairDepths, Bools]:
        """Returns what may meet if each moves by its moment's margin, and which are under ground.

        A prop that has not moved is where the animator wants it. The figure is out of the ground
        already, and is paired with that only `to_lift` it.
        """
        pieces, count = posed.pieces, self.count
        may_sink = _padded(self.has_moved[posed.moments], pieces)
        firsts, seconds = np.triu_indices(count, 1, len(pieces.skin_of))
        wanted = may_sink[:, firsts] | may_sink[:, seconds] | (seconds >= count)
        height = self.playback.figure.height
        mutual = pieces.between(
            firsts, seconds, wanted, np.minimum(2 * margins, _FURTHEST * height)
        )
        may_sink[mutual.moments[mutual.others >= count], count:] = to_lift and margins.any()
        reaches = margins[:, None] + posed.burials
        reaches[:, count:] = np.minimum(reaches[:, count:], _PRESSED * height)
        ground = pieces.in_ground(self._scenery, self._grounds, may_sink, reaches, not to_lift)

        # From under a face, the only way out is back.
        along = (ground.ways * posed.exits[ground.moments, ground.pieces, None].conj()).real
        is_under = np.abs(along[:, -1]) > IN_PLANE
        is_out = (along > IN_PLANE) | ((along > NOT_BACK) & (ground.depths <= 0))
        ground.depths[is_under[:, None] & ~is_out] = np.inf
        return PairDepths.join([mutual, ground]), np.pad(is_under, (len(mutual), 0))

    def allowed_in(self, pairs: PairDepths) -> Floats:
        """Returns the metres by which each pair may overlap."""
        own, other = (self._allowed.take(e, mode="clip") for e in (pairs.pieces, pairs.others))
        rigid = np.where(pairs.others < 0, own, np.minimum(own, other))
        return np.where(self.has_skin(pairs), skin_depth(self.playback.figure.height), rigid)

    def has_skin(self, pairs: PairDepths) -> Bools:
        return np.maximum(pairs.pieces, pairs.others) >= self.count


def _padded(of_props: Array, pieces: PosedPieces) -> Array:
    return np.pad(of_props, ((0, 0), (0, len(pieces.skin_of) - of_props.shape[1])))
