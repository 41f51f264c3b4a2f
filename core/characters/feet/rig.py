"""The few bones that planting needs, as tables that are sampled once from the evaluated rig.

Lengths are in the rig's own units, and a bone is given by its number in `RigTables.parents`.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...maths.vectors import Floats, Vector, unit
from ..playback import ClipTable

OWNER = "<owner>"


@dataclass(frozen=True)
class LegBones:
    thigh: int
    shin: int
    foot: int
    carrier: int | None  # what takes the foot with it apart from the shin: an IK control, or itself
    length: float  # from the hip to the ankle, when it is straight


@dataclass(frozen=True)
class HeadBones:
    neck: int | None
    head: int


@dataclass(frozen=True, eq=False)
class Control:
    """A bone that the layer keys, so that a bone of the tables gets where it is wanted."""

    name: str
    bone: int
    turns: bool
    to_location: Floats | None  # (3, 3) from a move in its parent's frame, if the layer moves it


@dataclass(frozen=True)
class SkinProbes:
    """Points that stand for the skin apart from the feet."""

    bones: tuple[str, ...]  # the name of the deforming bone that moves each most
    carriers: tuple[int, ...]  # the bone of the tables that each goes with
    axes: (
        int  # the first points are so many threes: both ends and the middle of a line in the flesh
    )


class RigSamples(NamedTuple):
    """What a clip's table holds. Each array starts with an axis of samples."""

    turns: Floats  # (bones, 4) each in its parent's frame
    offsets: Floats  # (bones, 3) likewise
    control_turns: Floats  # (controls, 4) their own channels
    control_locations: Floats  # (controls, 3)
    soles: Floats  # (legs, points, 3) of the skin, in the frame of each foot
    contacts: (
        Floats  # (legs,) 1 while it is down, and in a blend the share of the clips that say so
    )
    skin: Floats  # (3, probes) each in the frame of its carrier
    dips: Floats  # (probes,) the furthest that each gets under its floor in the whole clip

    def table(self) -> Floats:
        return np.concatenate([each.reshape(len(each), each[0].size) for each in self], axis=1)


@dataclass(frozen=True, eq=False)
class RigTables:
    signature: str  # stands for the tables, whose last digits differ between Blenders
    parents: tuple[int, ...]  # each comes before its children; -1 for none
    controls: tuple[Control, ...]
    legs: tuple[LegBones, ...]
    hips: int | None  # carries the body; None if there are no legs
    head: HeadBones | None
    rest_turns: Floats  # (bones, 4) in the rig's frame
    floor: float  # the height that its clips stand at, over its origin
    clips: tuple[ClipTable, ...]  # of `RigSamples`, for each state
    shapes: tuple[tuple[int, ...], ...]  # of one of those
    probes: SkinProbes | None = None

    def samples(self, table: Floats) -> RigSamples:
        """Returns rows of the clips' tables, which may be blends, by what they hold."""
        ends = np.cumsum([np.prod(each, dtype=np.int64) for each in self.shapes])
        parts = zip(np.split(table, ends[:-1], axis=1), self.shapes, strict=True)
        own = RigSamples(*(part.reshape(len(table), *shape) for part, shape in parts))
        return own._replace(turns=unit(own.turns), control_turns=unit(own.control_turns))


@dataclass(frozen=True, eq=False)
class Gaze:
    """What a character looks at."""

    targets: Floats  # (ticks, 3) metres, or one for all
    weights: Floats  # (ticks,) from 0 to 1, or one for all
    fellow: int | None = None  # the stream of a character in the same take, in place of the targets


@dataclass(frozen=True, eq=False)
class Footwork:
    """What is done to one rig over its clips. Without tables, nothing is."""

    tables: RigTables | None = None
    scale: float = 1.0  # metres in each of its units; negative if it is mirrored
    turn: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0)  # from its own frame to the world, as it starts
    phases: tuple[int, ...] = ()  # the tick of its action at which each state starts
    substeps: int = 1  # poses in each tick, which slow motion needs more of
    gaze: Gaze | None = None
    facing: Vector = (0.0, -1.0, 0.0)  # in its own frame
    notes: tuple[str, ...] = ()  # with `OWNER` for its name, so that renaming it changes nothing
