"""Retargets the figure's motion to the bones of any armature."""

from collections.abc import Iterable
from copy import copy
from itertools import pairwise

import numpy as np

from ....core.maths import key_fitting, rotations
from ....core.maths.vectors import Floats, Ints, cross, floats, norm, reject, tangents, unit
from ....core.puppet.figure import Bone
from ....core.puppet.grounding import Lifts
from ....core.puppet.plane import Points
from ....core.puppet.playback import Playback
from ....core.work import Work, at
from ...baking.bones import BoneKeys
from ...building.rigging import RestingBone
from ...scene.shot import Shot
from ...scene.transforms import Decomposed
from .rigs import LEG

_SPACING = 1 / 8  # frames between the samples that keys are fitted to
_LENGTH, _ANGLE = 0.0005, 0.001  # the fit's tolerances; errors add up along a limb

# By bone: its own (frames, 4) turns, and its (frames, 3) locations unless its parent carries it.
Channels = dict[str, tuple[Floats, Floats | None]]


def sampled_frames(shot: Shot, playback: Playback) -> Floats:
    first, last = shot.clock.frames(playback.times[[0, -1]]).round(4).tolist()
    first, last = min(max(first, shot.first_frame - 1), last - 1), min(last, shot.last_frame + 1)
    return key_fitting.sampling_frames(first, last, np.zeros(0), _SPACING)[0]


class Retargeting:
    """Everything here is in the armature's own space."""

    def __init__(
        self, shot: Shot, playback: Playback, bones: dict[str, RestingBone], placement: Decomposed,
        axes: tuple[Floats, Floats],
    ) -> None:  # fmt: skip
        """`placement` is the rig's, in metres, on each sampled frame; `axes` are its forward and up."""
        frames = sampled_frames(shot, playback)
        self.keys = BoneKeys(shot, frames, np.array([0, len(frames) - 1]))
        self.playback, self.seconds, self.bones = playback, shot.clock.seconds(frames), bones
        self.metres = metres = float(np.abs(placement.scales).max()) * shot.unit
        to_world = rotations.to_matrix(placement.orientations) * np.sign(placement.scales)[:, None]
        origin, forward, up = playback.plane.frame
        self.origin = np.einsum("fi,fij->fj", origin - placement.positions, to_world) / metres
        # Columns forward, left and up: of the plane on each frame, and of the rig at rest.
        self.plane, self.rest = _basis(forward @ to_world, up @ to_world), _basis(*axes)
        self.angles = playback.at(self.seconds)[1]

    def on_rows(self, rows: Ints) -> "Retargeting":
        """Returns it for only some of its frames, whose `channels` are then quicker to find."""
        some = copy(self)
        some.seconds, some.angles = self.seconds[rows], self.angles[rows]
        if len(self.plane) > 1:
            some.origin, some.plane = self.origin[rows], self.plane[rows]
        return some

    def fit(self, parts: dict[Bone, str], lifts: Lifts) -> Work[BoneKeys]:
        """Returns keys for each bone's turn and, unless its parent carries it, for its location."""
        channels = self.channels(parts, lifts)
        for index, (name, (turns, places)) in enumerate(channels.items()):
            done, mode = index / len(channels), self.bones[name].rotation_mode
            yield from at(self.keys.fit_rotation(name, mode, turns, _ANGLE), done)
            if places is not None:
                yield from at(self.keys.fit(name, "location", places, _LENGTH / self.metres), done)
        return self.keys

    def channels(self, parts: dict[Bone, str], lifts: Lifts | None = None) -> Channels:
        played = {name: bone for bone, name in parts.items()}
        body = [name for name, bone in played.items() if not bone.is_gear]
        torso = next(bone for bone in self.playback.figure.bones if bone.name == "torso")
        lines = [[each, *self.bones[each].ancestors] for each in body]
        shared = [name for line in lines[:1] for name in line if all(name in e for e in lines)]
        if shared:  # a pelvis, say, which must not be left behind
            played.setdefault(shared[0], torso)
        hips = [name for name in body if played[name].head == torso.head]
        hips = [name for name in hips if played[name].aside] or hips
        hip = floats([self.bones[name].matrix[:3, 3] for name in hips] or [(0, 0, 0)]).mean(axis=0)

        named = {bone.name: (bone, name) for bone, name in parts.items()}
        raised = np.zeros((2, 3)) if lifts is None else self._own(lifts.at(self.seconds))
        shift = self._planting(named, torso, hip) + raised[0]
        # A foot may hang from the root, as an IK target does.
        shins = {
            name: named[bone.parent][1] for bone, name in parts.items()
            if bone.name.startswith("foot") and bone.parent in named
            and named[bone.parent][1] not in self.bones[name].ancestors
        }  # fmt: skip
        poses: dict[str, Floats] = {}
        channels: Channels = {}

        def carried_by(leader: str | None, rest: Floats) -> Floats:
            if leader is None:
                return np.tile(rest, (len(self.seconds), 1, 1))
            return poses[leader] @ np.linalg.solve(self.bones[leader].matrix, rest)

        def order(name: str) -> tuple[bool, int]:
            line = [name, *self.bones[name].ancestors]
            return any(each in shins for each in line), len(line)

        for name in sorted(played, key=order):
            bone, rest = played[name], self.bones[name].matrix
            leader = next((each for each in self.bones[name].ancestors if each in played), None)
            carried = carried_by(leader, rest)
            pose = poses[name] = carried.copy()
            pose[:, :3, :3] = self._turn(bone) @ self._alignment(bone, rest[:3, 1]) @ rest[:3, :3]
            is_detached = shins.get(name) in poses
            if bone.is_gear:
                pose[:, :3, 3] = self._head(bone) + raised[1]
            elif is_detached:
                pose[:, :3, 3] = carried_by(shins[name], rest)[:, :3, 3]
            elif leader is None:
                pose[:, :3, 3] = self._head(torso) + self._turn(torso) @ (rest[:3, 3] - hip) + shift
            back = carried[:, :3, :3].swapaxes(1, 2)
            places = (back @ (pose - carried)[:, :3, 3:])[..., 0]
            is_placed = bone.is_gear or is_detached or leader is None
            channels[name] = (
                rotations.from_matrix(back @ pose[:, :3, :3]),
                places if is_placed else None,
            )
        return channels

    def hold_at_rest(self, names: Iterable[str]) -> Work[None]:
        """Keys some other bones without any turn or shift."""
        turns = np.tile(rotations.IDENTITY, (len(self.seconds), 1))
        for name in names:
            yield from self.keys.fit_rotation(name, self.bones[name].rotation_mode, turns, _ANGLE)
            yield from self.keys.fit(name, "location", 0 * turns[:, 1:], _LENGTH)

    def _planting(self, parts: dict[str, tuple[Bone, str]], torso: Bone, hip: Floats) -> Floats:
        """Returns the shift that puts the rig's ankles on the figure's, whatever its proportions."""
        if not set(LEG) <= set(parts):
            return np.zeros(3)
        rests = [self.bones[parts[each][1]].matrix for each in LEG]
        ankle = self._head(torso) + self._turn(torso) @ (rests[0][:3, 3] - hip)
        for part, (rest, below) in zip(LEG, pairwise(rests), strict=False):
            turn = self._turn(parts[part][0]) @ self._alignment(parts[part][0], rest[:3, 1])
            ankle = ankle + turn @ (below - rest)[:3, 3]
        return reject(self._head(parts[LEG[-1]][0]) - ankle, self.plane[..., 1])

    def _own(self, flat: Points) -> Floats:
        """Returns (..., frames) vectors of the plane, in metres, as (..., frames, 3)."""
        forward, up = self.plane[..., 0], self.plane[..., 2]
        return (flat.real[..., None] * forward + flat.imag[..., None] * up) / self.metres

    def _turn(self, bone: Bone) -> Floats:
        pitch = rotations.from_turn(self.angles[:, bone.link, None] * (0.0, -1.0, 0.0))
        return self.plane @ rotations.to_matrix(pitch) @ self.rest.T

    def _head(self, bone: Bone) -> Floats:
        flat = self.playback.carried(bone.link, bone.head, self.seconds)
        local = np.column_stack([flat.real, 0 * flat.real + bone.aside, flat.imag]) / self.metres
        return self.origin + (self.plane @ local[..., None])[..., 0]

    def _alignment(self, bone: Bone, along: Floats) -> Floats:
        """Returns the turn of a limb from a T or an A pose to the figure's rest pose."""
        if not bone.aside or bone.is_gear or bone.name.startswith("foot"):
            return np.eye(3)
        flat = bone.tail - bone.head
        wanted = unit(self.rest @ (flat.real, 0.0, flat.imag))
        axis = cross(along, wanted)
        angle = np.arctan2(norm(axis), along @ wanted)
        axis = unit(axis) if norm(axis) > 1e-6 else tangents(wanted)[0]
        return rotations.to_matrix(rotations.from_turn(angle * axis))


def _basis(forward: Floats, up: Floats) -> Floats:
    return np.stack([forward, cross(up, forward), up], axis=-1)
