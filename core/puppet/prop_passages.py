"""Finds props that go right through a limb or a ski, which a small one can between two discs."""

from collections.abc import Iterator

import numpy as np

from ..audit.audit import skin_depth
from ..audit.subjects import Fault, FaultKind
from ..maths.vectors import Floats
from .plane import Points
from .prop_pairs import PropPairs

_HELD_BACK = 0.15  # seconds for which lifts may keep it on the side that it came from


def passages(props: PropPairs, lifts: Points) -> Iterator[Fault]:
    """Yields where a centre crosses the axis of a capsule from one frame to the next.

    A chord may cut a corner, and a soft contact may cross and come back. So the run and the lifted
    frames must both have it. `lifts` are (times, props + 2) metres, with the figure's and its skis'.
    """
    playback, times = props.playback, props.times
    figure, plane = playback.figure, playback.plane
    bones = [each for each in figure.bones if not each.is_gear or each.link == figure.skis]
    parts = [(bone, each) for bone in bones for each in bone.capsules if each.start != each.end]
    if not parts:
        return
    links, ends = [bone.link for bone, _ in parts], np.array([(e.start, e.end) for _, e in parts])
    on_ticks, on_frames = (
        np.array([playback.carried(links, each, seconds) for each in ends.T])
        for seconds in (playback.times, times)
    )
    on_frames += lifts[:, [-1 if bone.is_gear else -2 for bone, _ in parts]]
    asides = np.array([bone.aside for bone, _ in parts])
    halves = np.array([max(e.radii) * e.width for _, e in parts]) - skin_depth(figure.height)
    for number, prop in enumerate(props.props):
        rightmost, leftmost = prop.asides
        is_in_line = (rightmost < asides + halves) & (asides - halves < leftmost)
        framed = _crossings(plane.flatten(prop.centres) + lifts[:, number], on_frames) * is_in_line
        simulated = _crossings(prop.path, on_ticks) if framed.any() else framed
        for row, part in np.argwhere(framed):
            first = playback.row_at(times[row] - _HELD_BACK)
            last = playback.row_at(times[row + 1] + _HELD_BACK)
            if simulated[first:last, part].sum() * framed[row, part] > 0:
                yield Fault(FaultKind.PASSES_THROUGH, number, times[row + 1], partner=props.count)


def _crossings(path: Points, ends: Points) -> Floats:
    """Returns (steps, segments) the side to which a path crosses (2, moments, segments), or zero."""
    own = (path[:, None] - ends[0]) / (ends[1] - ends[0])
    sides = np.diff(1.0 * (own.imag > 0), axis=0)
    shares = own.imag[:-1] / np.where(sides, own.imag[:-1] - own.imag[1:], 1.0)
    along = own.real[:-1] + shares * np.diff(own.real, axis=0)
    return sides * (np.abs(along - 0.5) <= 0.5)
