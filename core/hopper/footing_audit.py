"""Checks that a hopper's finished take has ground under its feet wherever it stands."""

from dataclasses import dataclass, replace

import numpy as np

from ..audit.subjects import Fault, FaultKind
from ..geometry.ground import ground_below
from ..maths import rotations
from ..maths.rows import Rows
from ..maths.vectors import Bools, Floats, Ints
from ..model.miss import length_text
from ..model.records import FootfallRecord
from ..model.take import Take
from .footholds import Ground
from .records import HopRecord, soles_of
from .stances import reach_of


@dataclass(frozen=True, eq=False)
class Stays(Rows):
    times: Floats  # (stays,) seconds at which each begins
    is_start: Bools  # whether it is where the animator put it
    gaps: Floats  # (stays, points) metres from each point of its soles down to the ground
    colliders: Ints  # (stays,) what is nearest under them


def first_overhang(ground: Ground, stays: Stays) -> Fault | None:
    """Returns the first landing at which its weight is beyond all the ground that it touches."""
    for row in np.flatnonzero(_would_topple(ground, stays) & ~stays.is_start):
        return Fault(FaultKind.OVERHANGS, 0, stays.times[row], collider=int(stays.colliders[row]))
    return None


def with_footing_notes(ground: Ground, take: Take, stays: Stays) -> Take:
    """Adds what could be, or is the animator's own doing, but looks wrong."""
    setup, notes = ground.setup, []
    hanging = setup.soles.hanging(stays.gaps < setup.soles.tolerance).sum(axis=1) > 0
    for row in np.flatnonzero(hanging | _would_topple(ground, stays))[:1]:
        name = ground.scenery.colliders[stays.colliders[row]].name
        what = "a foot" if hanging[row] else "most of its weight"
        cure = "Move it" if stays.is_start[row] else "Move its marks, or raise their Tolerance"
        frame = _frame_of(ground, stays.times[row])
        notes.append(f"'{setup.name}' has {what} on air beside '{name}' on frame {frame}. {cure}.")
    if hover := _highest_hover(ground, take):
        notes.append(
            f"'{setup.name}' hovers {length_text(hover[1])} above the ground on frame "
            f"{_frame_of(ground, hover[0])}, since its own animation reaches lower at other times. "
            "Add Legs, or keep its feet level in that animation."
        )
    return replace(take, notes=(*take.notes, *notes)) if notes else take


def _frame_of(ground: Ground, time: float) -> int:
    return int(np.ceil(ground.setup.clock.frame(time) - 1e-3))


def _would_topple(ground: Ground, stays: Stays) -> Bools:
    soles = ground.setup.soles
    touches = stays.gaps < soles.tolerance
    return (soles.overhangs(touches, soles.middle) > 0.5 * soles.tolerance) & ~touches.all(axis=1)


def stays_of(ground: Ground, take: Take) -> Stays:
    """Returns where it stands. It leaves out a stay in which it floats, and a start in the air."""
    setup, motion, landings = ground.setup, take.motions[0], FootfallRecord.of(take).landings
    times = motion.events.times[landings]
    times = times[times <= setup.end]
    starts_down = not (len(landings) and landings[0])
    times = np.append([motion.start] * starts_down, times)
    poses = soles_of(take).sample(times)
    frames = rotations.to_matrix(poses.orientations) @ HopRecord.of(take).axes
    gaps, colliders = setup.soles.gaps(
        ground.scenery, poses.positions, frames, times, setup.up, reach_of(setup)
    )
    nearest = colliders[np.arange(len(times)), gaps.argmin(axis=1)]
    if (nearest < 0).any():  # only its middle is over anything
        middles = ground_below(ground.scenery, motion.positions_at(times), setup.up, times=times)
        nearest = np.where(nearest < 0, middles.colliders, nearest)
    stays = Stays(times, np.arange(len(times)) < starts_down, gaps, nearest)
    return stays[np.flatnonzero(~ground.is_afloat(poses.positions) & (nearest >= 0))]


def _highest_hover(ground: Ground, take: Take) -> tuple[float, float] | None:
    """Returns when, and by how much, the animator's own poses hold it highest off the ground."""
    setup, skin, events = ground.setup, ground.setup.surface, take.motions[0].events
    if len(skin.times) == 1 or setup.figure.legs is not None:
        return None
    top = setup.axes[:, 2]
    heights = (skin.points @ (top @ skin.scale)).min(axis=1) - top @ setup.pivot
    heights += setup.figure.standing
    flying = np.append(FootfallRecord.of(take).landings, False)[
        events.times.searchsorted(skin.times)
    ]
    row = int(np.where(flying | (skin.times > setup.end), 0.0, heights).argmax())
    is_hovering = heights[row] > setup.soles.tolerance and not flying[row]
    return (float(skin.times[row]), float(heights[row])) if is_hovering else None
