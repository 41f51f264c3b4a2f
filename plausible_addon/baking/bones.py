"""Bakes bones. The keys are each bone's own, so they hold under whatever carries the armature."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ...core.maths.key_fitting import Curves
from ...core.maths.rotation_modes import angles_between, to_channels
from ...core.maths.vectors import Floats, Ints, floats, norm
from ...core.work import Work
from ..host.evaluation import depsgraph_of
from ..scene.shot import Shot
from ..scene.timing import key_frames_per_frame
from ..storage.ledger import SWITCH, Ledger, Purpose, rotation_path
from .fcurves import write_curves
from .layers import push_down, take_over
from .transform import FOLLOW, drive_influence, fit_keys


class BoneKeys:
    """Keys that are fitted to samples at `frames`, a channel at a time, and written later."""

    def __init__(self, shot: Shot, frames: Floats, corners: Ints) -> None:
        self._shot, self._frames, self._corners = shot, frames, corners
        self._curves: dict[tuple[str, str], Curves] = {}  # by bone and property
        self._stretch = key_frames_per_frame(shot.scene)

    def fit_rotation(
        self, bone: str, mode: str, turns: Floats, tolerance: float, start: Floats | None = None
    ) -> Work[None]:
        """Fits (frames, 4) turns within so many radians. `start` is as for `to_channels`."""
        channels, apart = to_channels(turns, mode, start), partial(angles_between, mode=mode)
        return self.fit(bone, rotation_path(mode), channels, tolerance, apart)

    def fit(
        self, bone: str, path: str, values: Floats, tolerance: float,
        apart: Callable[[Floats, Floats], Floats] = lambda a, b: norm(a - b),
    ) -> Work[None]:  # fmt: skip
        def error(fitted: Floats, rows: Ints) -> Floats:
            return apart(fitted, values[rows]) / tolerance

        fitting = fit_keys(self._shot, self._frames, values, self._corners, error)
        self._curves[bone, path] = yield from fitting

    def write_as_action(self, ledger: Ledger, rig: Any) -> None:
        """Gives the rig an action, under which the animator's own plays on."""
        data = rig.animation_data
        is_animated = data and (data.action or data.nla_tracks[:])
        for bone, path in self._curves:
            ledger.keep(rig.pose.bones[bone].path_from_id(path), rig)
        take_over(ledger, rig)
        self._write(rig)
        if is_animated and self._frames[0] > self._shot.first_frame:
            # As a strip, the bake leaves the frames before it to the animator.
            push_down(ledger, rig, "HOLD_FORWARD")
            rig.animation_data.action = None

    def write_after_transform(self, rig: Any, name: str) -> None:
        """Adds them to the action of the rig's own bake, if it has one and they are unconstrained.

        Otherwise the bones follow a keyed copy of the rig, so the animator's keys stay theirs.
        """
        ledger = Ledger(rig)
        bones = [rig.pose.bones[each] for each in dict.fromkeys(bone for bone, _ in self._curves)]
        if ledger.has_action(rig) and not any(each.constraints for each in bones):
            for bone in bones:
                for path in ("location", rotation_path(bone.rotation_mode), "scale"):
                    ledger.keep(bone.path_from_id(path))
                bone.location, bone.scale = (0, 0, 0), (1, 1, 1)
        else:
            rig = _follow_copy(ledger, self._shot, name, bones)
            switch = Curves(self._frames[0] - floats([1, 0]), floats([[0], [1]]))
            write_curves(rig, f'["{SWITCH}"]', switch, stepped=True, stretch=self._stretch)
        self._write(rig)

    def _write(self, rig: Any) -> None:
        for (bone, channel), curves in self._curves.items():
            path = rig.pose.bones[bone].path_from_id(channel)
            write_curves(rig, path, curves, bone, stretch=self._stretch)


def _follow_copy(ledger: Ledger, shot: Shot, name: str, bones: Sequence[Any]) -> Any:
    copy = ledger.new_object(Purpose.POSE, name, ledger.obj.data)
    copy[SWITCH] = 0.0
    depsgraph_of(shot.scene)  # which gives it a pose
    copy.hide_viewport = copy.hide_render = True
    ledger.new_action(name, copy)
    for bone in bones:
        copy.pose.bones[bone.name].rotation_mode = bone.rotation_mode
        # Blender solves IK after every other constraint, so it would win.
        for each in bone.constraints:
            if each.type == "IK":
                ledger.keep(each.path_from_id("enabled"))
                each.enabled = False
        follow = ledger.new_constraint(bone, "COPY_TRANSFORMS", FOLLOW, copy)
        follow.subtarget = bone.name
        follow.owner_space = follow.target_space = "LOCAL"
        drive_influence(ledger, follow, copy)
    return copy
