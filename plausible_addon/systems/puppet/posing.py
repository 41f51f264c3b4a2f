"""Keys the bones of any armature so that it does what the figure did."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ....core.maths import key_fitting, rotations
from ....core.maths.key_fitting import Curves
from ....core.maths.rotation_modes import from_channels, to_channels
from ....core.maths.vectors import Floats, cross, floats, norm, tangents, unit
from ....core.puppet.figure import Bone
from ....core.puppet.playback import Playback
from ....core.work import Work, at, one_by_one
from ...baking.fcurves import write_curves
from ...baking.layers import push_down, take_over
from ...baking.transform import fit_keys, rotation_path
from ...building.rigging import RestingBone
from ...scene.shot import Shot
from ...scene.timing import key_frames_per_frame
from ...scene.transforms import Decomposed
from ...storage.ledger import Ledger

_SPACING = 1 / 8  # frames between the samples that keys are fitted to
_LENGTH, _ANGLE = 0.0005, 0.001  # the fit's tolerances; errors add up along a limb


def sampled_frames(shot: Shot, playback: Playback) -> Floats:
    first, last = shot.clock.frames(playback.times[[0, -1]]).round(4).tolist()
    first = min(max(first, shot.first_frame - 1), last - 1)
    return key_fitting.sampling_frames(
        first, min(last, shot.last_frame + 1), np.zeros(0), _SPACING
    )[0]


def plan_bone_keys(
    shot: Shot,
    playback: Playback,
    rest: dict[str, RestingBone],
    parts: dict[Bone, str],
    placement: Decomposed,
    axes: tuple[Floats, Floats],
) -> Work[Callable[[Ledger, Any], None]]:
    """Returns what writes them to a rig.

    `placement` is that rig's, in metres, on each sampled frame; `axes` are its forward and up.
    """
    frames, metres = (
        sampled_frames(shot, playback),
        float(np.abs(placement.scales).max()) * shot.unit,
    )
    wanted = _Retarget(playback, shot.clock.seconds(frames), rest, placement, axes, metres)
    keys: list[tuple[str, str, Curves]] = []
    bases = yield from at(wanted.bases(parts), 0.0)
    for index, (name, (turns, shifts)) in enumerate(bases.items()):
        fitting = _fit(shot, frames, turns, rest[name].rotation_mode, shifts, metres)
        keys += [(name, *each) for each in (yield from at(fitting, index / len(bases))).items()]

    def write(book: Ledger, rig: Any) -> None:
        theirs = rig.animation_data and (
            rig.animation_data.action or rig.animation_data.nla_tracks[:]
        )
        paths = [rig.pose.bones[name].path_from_id(channel) for name, channel, _ in keys]
        for path in paths:
            book.keep(path, rig)
        take_over(book, rig)
        for path, (name, _, curves) in zip(paths, keys, strict=True):
            write_curves(rig, path, curves, name, stretch=key_frames_per_frame(shot.scene))
        if theirs and frames[0] > shot.first_frame:
            # As a strip, the bake leaves the frames before it to the animator.
            push_down(book, rig, "HOLD_FORWARD")
            rig.animation_data.action = None

    return write


def _fit(
    shot: Shot, frames: Floats, turns: Floats, mode: str, shifts: Floats | None, metres: float
) -> Work[dict[str, Curves]]:
    channels: dict[str, tuple[Floats, key_fitting.Error]] = {
        rotation_path(mode): (
            to_channels(turns, mode),
            lambda fitted, rows: (
                rotations.angle_between(from_channels(fitted, mode), turns[rows]) / _ANGLE
            ),
        )
    }
    if shifts is not None:
        channels["location"] = (
            shifts,
            lambda fitted, rows: norm(fitted - shifts[rows]) * metres / _LENGTH,
        )
    ends = np.array([0, len(frames) - 1])
    fits = [fit_keys(shot, frames, values, ends, error) for values, error in channels.values()]
    return dict(zip(channels, (yield from one_by_one(fits)), strict=True))


class _Retarget:
    """Everything here is in the armature's own space."""

    def __init__(
        self,
        playback: Playback,
        seconds: Floats,
        bones: dict[str, RestingBone],
        placement: Decomposed,
        axes: tuple[Floats, Floats],
        metres: float,
    ) -> None:
        self.playback, self.seconds, self.bones, self.metres = playback, seconds, bones, metres
        to_world = rotations.to_matrix(placement.orientations) * np.sign(placement.scales)[:, None]
        origin, forward, up = playback.plane.frame
        self.origin = np.einsum("fi,fij->fj", origin - placement.positions, to_world) / metres
        # Columns forward, left and up: of the plane on each frame, and of the rig at rest.
        self.plane, self.rest = _basis(forward @ to_world, up @ to_world), _basis(*axes)
        self.angles = playback.at(seconds)[1]

    def bases(self, parts: dict[Bone, str]) -> Work[dict[str, tuple[Floats, Floats | None]]]:
        """For each bone to key, its own turn and, unless its parent carries it, its own shift."""
        played = {name: bone for bone, name in parts.items()}
        body = [name for name, bone in played.items() if not bone.is_gear]
        torso = next(bone for bone in self.playback.figure.bones if bone.name == "torso")
        lines = [[each, *self.bones[each].ancestors] for each in body]
        shared = [
            name for line in lines[:1] for name in line if all(name in each for each in lines)
        ]
        if shared:  # a pelvis, say, which must not be left behind
            played.setdefault(shared[0], torso)
        hips = [name for name in body if played[name].head == torso.head]
        hips = [name for name in hips if played[name].aside] or hips
        hip = floats([self.bones[name].matrix[:3, 3] for name in hips] or [(0, 0, 0)]).mean(axis=0)

        poses: dict[str, Floats] = {}
        bases: dict[str, tuple[Floats, Floats | None]] = {}
        for name in sorted(played, key=lambda each: len(self.bones[each].ancestors)):
            yield len(bases) / len(played)
            bone, rest = played[name], self.bones[name].matrix
            leader = next((each for each in self.bones[name].ancestors if each in played), None)
            carried = np.tile(rest, (len(self.seconds), 1, 1))
            if leader is not None:
                carried = poses[leader] @ np.linalg.inv(self.bones[leader].matrix) @ rest
            pose = poses[name] = carried.copy()
            pose[:, :3, :3] = self._turn(bone) @ self._alignment(bone, rest[:3, 1]) @ rest[:3, :3]
            if bone.is_gear:
                pose[:, :3, 3] = self._head(bone)
            elif leader is None:
                pose[:, :3, 3] = self._head(torso) + self._turn(torso) @ (rest[:3, 3] - hip)
            basis = np.linalg.inv(carried) @ pose
            placed = bone.is_gear or leader is None
            bases[name] = (
                rotations.from_matrix(basis[:, :3, :3]),
                basis[:, :3, 3] if placed else None,
            )
        return bases

    def _turn(self, bone: Bone) -> Floats:
        pitch = rotations.from_turn(self.angles[:, bone.link, None] * (0.0, -1.0, 0.0))
        return self.plane @ rotations.to_matrix(pitch) @ self.rest.T

    def _head(self, bone: Bone) -> Floats:
        flat = self.playback.carried(bone.link, bone.head, self.seconds)
        local = np.column_stack([flat.real, 0 * flat.real + bone.aside, flat.imag]) / self.metres
        return self.origin + (self.plane @ local[..., None])[..., 0]

    def _alignment(self, bone: Bone, along: Floats) -> Floats:
        """Brings a limb from a T or an A pose to the figure's rest pose. The rest are left alone."""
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
