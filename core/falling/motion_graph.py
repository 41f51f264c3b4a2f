"""The motion graph: every segment of the six prototypes, and which may follow which."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..files.text import read_toml
from ..maths.vectors import Floats, Ints, norm
from .database import PATH, SAMPLES
from .sheet import Prototype

# For each prototype: the chords that a segment drops by, and the descent as a share of U0.
_DROPS = np.array([4.0, 2.4, 4.0, 1.6, 2.2, 4.5])
_DESCENTS = np.array([1.12, 1.02, 1.05, 0.98, 1.02, 1.0])
_TUMBLE_GLIDE = 0.7  # the model glides so flat that a tumbling leaf might never come down a hill
_BRANCHES = 3  # of the search tree, at each turning point
_ROSE, _SPIRAL = 2.2, 1.3  # radii, in chords


@dataclass(frozen=True, eq=False)
class MotionGraph:
    """Lengths are in chords, and times in chords over U0."""

    prototypes: Ints  # (segments,)
    durations: Floats  # (segments,)
    # (segments, SAMPLES, 6): forward, left and up from its start; then pitch, bank and yaw
    tracks: Floats
    # (prototypes, segments, branches): what may come next if that prototype must, best fit first
    branches: Ints


@cache
def motion_graph() -> MotionGraph:
    prototypes, tracks = _planar()
    kinematic = _kinematic()
    prototypes = np.append(prototypes, [kind for kind, _ in kinematic])
    tracks = np.concatenate([tracks, [track for _, track in kinematic]])
    durations = -tracks[:, -1, 2] / _DESCENTS[prototypes]

    def states(at: int, step: int) -> Floats:
        rates = step * (tracks[:, at + step] - tracks[:, at]) * (SAMPLES - 1) / durations[:, None]
        travel = (rates[:, 0] + 1j * rates[:, 1]) * np.exp(-1j * tracks[:, at, 5])
        pitch = np.exp(2j * tracks[:, at, 3])  # half a turn leaves a sheet as it was
        bank, pitch_rate, yaw_rate = 2 * tracks[:, at, 4], rates[:, 3], 4 * rates[:, 5]  # weighted
        lanes = [travel.real, rates[:, 2], pitch.real, pitch.imag, bank, pitch_rate, yaw_rate]
        return np.column_stack(lanes)

    gaps = norm(states(-1, -1)[:, None] - states(0, 1))
    rolls = np.sign(tracks[:, -1, 3] - tracks[:, 0, 3]) * (prototypes == Prototype.TUMBLE)
    gaps += 100 * (rolls[:, None] * rolls < 0)  # a tumble keeps its sense
    gaps = gaps + 1e3 * (prototypes != np.arange(len(Prototype))[:, None, None])
    branches = np.argsort(gaps, axis=2, kind="stable")[..., :_BRANCHES]
    fits = np.take_along_axis(gaps, branches, 2)
    # A branch that fits far worse than the best would turn the fall round in mid-air.
    branches = np.where(fits < fits[..., :1] + 0.7, branches, branches[..., :1])
    return MotionGraph(prototypes, durations, tracks, branches)


def _planar() -> tuple[Ints, Floats]:
    """Returns the prototypes and tracks of the database's segments, each both ways."""
    with np.load(PATH) as archive:
        prototypes, segments = archive["prototypes"], archive["segments"].astype(float)
    totals, counts = np.bincount(prototypes, -segments[:, -1, 2]), np.bincount(prototypes)
    drops = totals[prototypes] / counts[prototypes]
    tracks = np.zeros((len(segments), SAMPLES, 6))
    tracks[..., [0, 2]] = segments[..., 1:3] * (_DROPS[prototypes] / drops)[:, None, None]
    tracks[prototypes == Prototype.TUMBLE, :, 0] *= _TUMBLE_GLIDE
    tracks[..., 3] = segments[..., 3]
    return np.tile(prototypes, 2), np.concatenate([tracks, tracks * (-1, 1, 1, -1, 1, 1)])


def _kinematic() -> list[tuple[Prototype, Floats]]:
    """Returns the segments that the force model lacks: it is planar, and never falls steadily."""
    share, flat, found = np.linspace(0, 1, SAMPLES), np.zeros(SAMPLES), []
    swing = np.cos(np.pi * share)

    def add(kind: Prototype, plan: np.ndarray, fall: Floats, *angles: Floats) -> None:
        plan = plan - plan[0]
        found.append((kind, np.column_stack([plan.real, plan.imag, -_DROPS[kind] * fall, *angles])))

    for side in (1, -1):
        add(Prototype.STEADY, 0.06 * side * swing + 0j, share, 0.06 * side * swing, flat, flat)
        for hand in (1, -1):
            # One swing of the rose r = R cos(4 phi), from the tip of a petal through the middle.
            yaw = hand * np.pi / 4 * share
            fall = 0.25 * share + 0.75 * (1 - swing) / 2 + 0.45 * np.sin(np.pi * share) ** 2
            rose = side * _ROSE * swing * np.exp(1j * yaw)
            add(Prototype.HELIX, rose, fall, 0.8 * side * swing, flat, yaw)
        yaw = side * np.pi * share
        circle = -1j * side * _SPIRAL * np.exp(1j * yaw)
        add(Prototype.SPIRAL, circle, share, flat - 0.45, flat - 0.45 * side, yaw)
    return found


@cache
def neighbours(main: Prototype, in_gas: bool) -> tuple[Floats, Floats]:
    """Returns each prototype's probability before the main one, and after. Itself means none."""
    data = read_toml(PATH.with_name("motion_groups.toml"))
    names, order = [each.name.lower() for each in Prototype], np.arange(len(Prototype))
    groups = (each for each in data["groups"] if each["main"] == names[main])
    members = next(each for each in groups if each.get("in_gas", in_gas) == in_gas)["prototypes"]
    allowed = np.array([data["probabilities"][name] * (name in members) for name in names])
    before, after = allowed * (order <= main), allowed * (order >= main)
    return before / before.sum(), after / after.sum()
