"""Two things that the edit asks of a finished motion: a clean hand-back, and contacts on frames."""

from collections.abc import Sequence

import numpy as np

from ..maths import rotations
from ..maths.vectors import Floats, ease
from ..model.motion import Motion

_MOST_RATE = 1.5  # by which retiming may speed a stretch up or slow it down


def handed_back(motion: Motion, handover: Motion) -> Motion:
    """Returns the motion, followed by the animator's own, which eases out any difference.

    The solver has brought the body to their position, so that is a turn and a millimetre or two.
    """
    if not handover.moves:
        return motion
    times = np.linspace(motion.end, handover.end, 4 * len(handover.times))
    last, theirs = motion.sample(motion.end), handover.sample(times)
    difference = rotations.multiply(rotations.inverse(theirs.orientations[0]), last.orientations)
    turn = rotations.to_turn(difference)
    left = 1 - ease(np.linspace(0, 1, len(times)))[:, None]
    positions = theirs.positions + left * (last.positions - theirs.positions[0])
    orientations = rotations.multiply(theirs.orientations, rotations.from_turn(left * turn))
    return motion.then(Motion.through(times, positions, orientations))


def frame_warp(
    impacts: Floats, speeds: Floats, pinned: Sequence[float], frames: Floats
) -> tuple[Floats, Floats]:
    """Returns old and new times that put impacts on their nearest frames, the hardest first.

    One is left where it falls if moving it would crowd a harder one, or a pinned moment.
    """
    times = impacts[np.argsort(-speeds, kind="stable")]
    nearest = frames[((frames[1:] + frames[:-1]) / 2).searchsorted(times)]
    old, new = np.unique(pinned).tolist(), np.unique(pinned).tolist()
    settled = 0
    while len(times):
        if settled == len(old):
            old.append(times[0])
            new.append(nearest[0])
        before, after = old[settled] - times, new[settled] - nearest
        rates = after / np.where(before == 0, np.inf, before)
        has_room = (rates > 1 / _MOST_RATE) & (rates < _MOST_RATE)
        times, nearest, settled = times[has_room], nearest[has_room], settled + 1
    return np.unique(old), np.unique(new)
