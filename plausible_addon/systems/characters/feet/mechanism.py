"""Reduces an evaluated rig to the few bones and controls that the layer needs, as tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .....core.characters.feet.rig import Control, HeadBones, LegBones, RigSamples
from .....core.maths import rotations
from .....core.maths.vectors import Array, Floats, floats, norm, unit
from . import limbs
from .limbs import Limb
from .sampling import BoneMatrices

_SAME = 0.01  # between the axes of two bones, when one follows the other
_NO_CONTROL = "no bone of its own moves the leg '{}'. Aim its IK at a bone of the rig"
_NO_HIPS = "no free bone carries all its thighs. Parent them to one"


class Mechanism:
    """The rig's hierarchy, but for what constraints do in its place."""

    def __init__(self, rig: Any, clips: Sequence[BoneMatrices]) -> None:
        self._rig, self._clips = rig, clips
        self._carried: dict[Any, Any] = {}  # bones, and what they go with in place of their parents
        self._keyed: dict[Any, tuple[Any, bool, bool]] = {}  # controls: bone, turns and moves
        self._solved: set[Any] = set()  # keyed bones that IK goes on to pose
        self._bones: list[Any] = []
        self.parents: list[int] = []
        self.legs: list[LegBones] = []
        self.hips: int | None = None
        self.head: HeadBones | None = None

    def add_legs(self, legs: Sequence[Limb]) -> str:
        """Returns why they cannot be planted, as a phrase and its cure, if they cannot."""
        if (hips := limbs.find_hips(legs)) is None:
            return _NO_HIPS
        drives = [
            self._drive(leg, [e for other in legs if other != leg for e in other]) for leg in legs
        ]
        for leg, (by_fk, carrier) in zip(legs, drives, strict=True):
            if carrier is None and not (by_fk and leg.shin in leg.foot.parent_recursive):
                return _NO_CONTROL.format(leg.thigh.name)
        self.hips, self._keyed[hips] = self._number(hips), (hips, len(legs) > 2, True)
        for leg, (by_fk, carrier) in zip(legs, drives, strict=True):
            is_loose = leg.shin not in leg.foot.parent_recursive
            # Blender's IK starts from the bones' own pose, and may not get there from far off.
            is_solved = any(each.type == "IK" for each in leg.shin.constraints)
            for bone in leg[: 3 if by_fk and not is_loose else 2] if by_fk or is_solved else ():
                self._keyed[limbs.fk_control(bone)] = bone, True, False
                self._solved |= {bone} if is_solved else set()
            for toe in leg.foot.children_recursive if by_fk else ():
                if (twin := limbs.fk_control(toe)) != toe:
                    self._keyed[twin] = toe, True, False
                    self._number(toe)
            if carrier is not None:
                self._keyed[carrier] = carrier, True, True
                if not (by_fk or is_loose):
                    self._carried[leg.foot] = carrier
            numbers = [self._number(each) for each in leg]
            own = None if carrier is None else self._number(carrier)
            self.legs.append(LegBones(numbers[0], numbers[1], numbers[2], own, leg.length))
        return ""

    def add_head(self, neck: Any, head: Any) -> None:
        if neck is not None and not limbs.turns_with(head, neck):
            self._carried[head] = neck.parent
        for each in filter(None, (neck, head)):
            self._keyed[each] = each, True, False
        self.head = HeadBones(neck and self._number(neck), self._number(head))

    @property
    def names(self) -> list[str]:
        return [each.name for each in self._bones]

    @property
    def rest_turns(self) -> Floats:
        return _rigid(floats([each.bone.matrix_local for each in self._bones]))[0]

    def controls(self) -> tuple[Control, ...]:
        return tuple(
            Control(e.name, self._number(bone), turns, self._to_location(e) if moves else None)
            for e, (bone, turns, moves) in self._keyed.items()
        )

    def samples(
        self, clip: BoneMatrices, soles: Floats, contacts: Floats,
        skin: Floats, carriers: list[int], dips: Floats,
    ) -> RigSamples:  # fmt: skip
        """`soles` are (samples, legs, points, 3) in the rig's frame, and `skin` has no axis of legs."""
        turns, heads = _rigid(clip.posed[:, self._rows(self._bones)])
        above = np.insert(turns, len(self._bones), rotations.IDENTITY, axis=1)[:, self.parents]
        origins = np.insert(heads, len(self._bones), 0.0, axis=1)[:, self.parents]
        undone, feet = rotations.inverse(above), [each.foot for each in self.legs]
        control_turns, locations = _rigid(clip.bases[:, self._rows(list(self._keyed))])
        local, rests = rotations.multiply(undone, turns), self.rest_turns
        for index, (control, (bone, *_)) in enumerate(self._keyed.items()):
            if control != bone or bone in self._solved:  # IK leaves its channels behind
                row = self._number(bone)
                at_rest = rotations.multiply(
                    rotations.inverse(rests[row]), rests[self.parents[row]]
                )
                control_turns[:, index] = rotations.multiply(at_rest[None], local[:, row])
        carried = rotations.rotate(rotations.inverse(turns[:, carriers]), skin - heads[:, carriers])
        return RigSamples(
            rotations.continuous(local),
            self._unstretched(rotations.rotate(undone, heads - origins), clip),
            rotations.continuous(control_turns), locations,
            (soles - heads[:, feet, None]) @ rotations.to_matrix(turns[:, feet]), contacts,
            carried.swapaxes(1, 2), dips,
        )  # fmt: skip

    def _unstretched(self, offsets: Floats, clip: BoneMatrices) -> Floats:
        """Gives bones the lengths of their FK controls, since IK stretches them a little."""
        twins = {bone: control for control, (bone, *_) in self._keyed.items() if control != bone}
        for bone in (each for each in twins if each.parent in twins):
            ends = floats(clip.posed[..., :3, 3][:, self._rows([twins[bone], twins[bone.parent]])])
            row = self._number(bone)
            offsets[:, row] = unit(offsets[:, row]) * norm(ends[:, 0] - ends[:, 1])[:, None]
        return offsets

    def _drive(self, leg: Limb, others: Sequence[Any]) -> tuple[bool, Any]:
        """Returns whether it is keyed by FK, and the bone that carries its foot if one does.

        A leg that any clip poses by FK is keyed by FK throughout.
        """
        others = [*others, leg.thigh]
        if (found := limbs.ik_solver(leg)) is None:
            is_loose = leg.shin not in leg.foot.parent_recursive
            return True, limbs.foot_carrier(leg, leg.foot, others) if is_loose else None
        owner, solver = found
        joint = leg.shin if limbs.is_at(owner, leg.shin, leg.length) else leg.foot
        twin = limbs.fk_control(joint)
        by_fk = twin != joint and not self._always_follows(joint, owner)
        if by_fk:
            return True, None
        target = self._rig.pose.bones.get(solver.subtarget) if solver.target == self._rig else None
        return False, target and limbs.foot_carrier(leg, target, others)

    def _always_follows(self, bone: Any, other: Any) -> bool:
        pairs = (_rigid(each.posed[:, self._rows([bone, other])])[0] for each in self._clips)
        return all(rotations.angle_between(e[:, 0], e[:, 1]).max() < _SAME for e in pairs)

    def _number(self, bone: Any) -> int:
        if bone is None:
            return -1
        if bone not in self._bones:
            self.parents.append(self._number(self._carried.get(bone, bone.parent)))
            self._bones.append(bone)
        return self._bones.index(bone)

    def _rows(self, bones: Sequence[Any]) -> list[int]:
        return [self._rig.pose.bones.find(each.name) for each in bones]

    def _to_location(self, bone: Any) -> Floats:
        posed, bases = (floats(each[0]) for each in self._clips[0])
        row = self._rows([bone])[0]
        above = posed[self._rows([bone.parent])[0]] if bone.parent else np.eye(4)
        axes = posed[row] @ np.linalg.pinv(bases[row]) if bone.bone.use_local_location else above
        return np.linalg.pinv(axes[:3, :3]) @ rotations.to_matrix(_rigid(above)[0])


def _rigid(matrices: Array) -> tuple[Floats, Floats]:
    """Returns the orientations and the places of (..., 4, 4) matrices."""
    axes = floats(matrices[..., :3, :3])
    axes = axes / (norm(axes.swapaxes(-1, -2))[..., None, :] + 1e-300)
    return rotations.from_matrix(axes), floats(matrices[..., :3, 3])
