"""The bones of one character through a take, in the world: forward and inverse kinematics."""

import numpy as np

from ...maths import rotations
from ...maths.vectors import Floats, cross, dot, norm, unit
from ...model.motion import Poses
from .rig import LegBones, RigSamples, RigTables, SkinProbes

_STRAIGHT = 0.02  # sine of the bend below which a knee's usual hinge says which way it goes
_KNEE_TWIST = 0.6  # the share of a foot's turn about the vertical that its knee follows


def arcs_between(starts: Floats, ends: Floats) -> Floats:
    """Returns the shortest rotations from some directions to others."""
    starts, ends = unit(starts), unit(ends)
    halves = [1 + dot(starts, ends)[..., None] + 1e-12, cross(starts, ends)]
    return unit(np.concatenate(halves, axis=-1))


class PosedRig:
    """Each list has an array for each bone, by sample. The last is the rig itself, as bone -1."""

    def __init__(self, tables: RigTables, samples: RigSamples, rig: Poses, scale: float) -> None:
        self.tables, self.samples, self.scale = tables, samples, scale
        self._turns = list(samples.turns.swapaxes(0, 1))  # in the parent's frame, as changed
        self._offsets = list(samples.offsets.swapaxes(0, 1) * scale)
        self.heads = [rig.positions] * (len(tables.parents) + 1)
        self.orientations = [rig.orientations] * (len(tables.parents) + 1)
        for bone in range(len(tables.parents)):
            self._update(bone)
        # A foot that is no child of its shin keeps the place on it that its clips give it.
        self._ankles = {e: self._frame(e.shin).to_local(self.heads[e.foot]) for e in tables.legs}

    def soles(self, leg: int) -> Floats:
        """Returns (samples, points, 3) offsets from its ankle."""
        turns = rotations.to_matrix(self.orientations[self.tables.legs[leg].foot])
        return self.samples.soles[:, leg] @ turns.swapaxes(1, 2) * self.scale

    def skin(self, probes: SkinProbes, frame: Floats) -> Floats:
        """Returns the (samples, 3, probes) places of its skin, with the turn by `frame` undone."""
        local = self.samples.skin
        points = np.empty(local.shape)
        for bone in set(probes.carriers):
            own = np.flatnonzero(np.equal(probes.carriers, bone))
            axes = frame.T @ rotations.to_matrix(self.orientations[bone]) * self.scale
            points[..., own] = axes @ local.take(own, 2) + (self.heads[bone] @ frame)[..., None]
        return points

    def place(self, bone: int, head: Floats | None = None, turn: Floats | None = None) -> None:
        """Gives a bone a place or an orientation in the world. Those below it go with it."""
        parent = self.tables.parents[bone]
        undone = rotations.inverse(self.orientations[parent])
        if head is not None:
            self._offsets[bone] = rotations.rotate(undone, head - self.heads[parent])
        if turn is not None:
            self._turns[bone] = rotations.multiply(undone, turn)
        changed = {bone}
        for each, above in enumerate(self.tables.parents):
            if each == bone or above in changed:
                changed.add(each)
                self._update(each)

    def turn_by(self, bone: int, turn: Floats) -> None:
        self.place(bone, turn=rotations.multiply(turn, self.orientations[bone]))

    def reach(self, leg: LegBones, foot: Poses, sideways: Floats) -> None:
        """Bends and swings a leg so that its foot gets to a pose."""
        hip, knee = self.heads[leg.thigh], self.heads[leg.shin]
        ankle = self._frame(leg.shin).to_world(self._ankles[leg])
        upper, lower, wanted = knee - hip, ankle - knee, foot.positions - hip
        hinge = self._hinge(leg, cross(unit(upper), unit(lower)), sideways)
        # |upper + lower turned by t| = |wanted| has the form a cos t + b sin t = c.
        axial = dot(upper, hinge) * dot(lower, hinge)
        a, b = dot(upper, lower) - axial, dot(upper, cross(hinge, lower))
        c = (dot(wanted, wanted) - dot(upper, upper) - dot(lower, lower)) / 2 - axial
        angles = np.arctan2(b, a) + np.arccos(np.clip(c / (np.hypot(a, b) + 1e-300), -1.0, 1.0))
        bend = rotations.from_turn(hinge * angles[:, None])
        twists = rotations.turn_between(self.orientations[leg.foot], foot.orientations)[:, 2]
        carried = None if leg.carrier is None else self._carried(leg.carrier, leg.foot, foot)
        self.turn_by(leg.shin, bend)
        self.turn_by(leg.thigh, arcs_between(upper + rotations.rotate(bend, lower), wanted))
        self.turn_by(leg.thigh, rotations.from_turn(unit(-wanted) * _KNEE_TWIST * twists[:, None]))
        if leg.carrier is not None and carried is not None:
            self.place(leg.carrier, carried.positions, carried.orientations)
        self.place(leg.foot, turn=foot.orientations)

    def channels(self) -> tuple[Floats, Floats]:
        """Returns (samples, controls, 4 and 3): the rotation and the location of each control."""
        turns, locations = self.samples.control_turns.copy(), self.samples.control_locations.copy()
        for index, control in enumerate(self.tables.controls):
            bone = control.bone
            before = rotations.inverse(self.samples.turns[:, bone])
            change = rotations.multiply(before, self._turns[bone])
            turns[:, index] = rotations.multiply(turns[:, index], change)
            if control.to_location is not None:
                move = self._offsets[bone] / self.scale - self.samples.offsets[:, bone]
                locations[:, index] += move @ control.to_location.T
        return rotations.continuous(turns), locations

    def _frame(self, bone: int) -> Poses:
        return Poses(self.heads[bone], self.orientations[bone])

    def _carried(self, carrier: int, foot: int, wanted: Poses) -> Poses:
        """Returns where a bone must be for the foot, which goes with it, to be where it is wanted."""
        turn = rotations.multiply(wanted.orientations, rotations.inverse(self.orientations[foot]))
        arm = rotations.rotate(turn, self.heads[carrier] - self.heads[foot])
        return Poses(wanted.positions + arm, rotations.multiply(turn, self.orientations[carrier]))

    def _hinge(self, leg: LegBones, bends: Floats, sideways: Floats) -> Floats:
        thigh = self.orientations[leg.thigh]
        usual = rotations.rotate(rotations.inverse(thigh), bends + 1e-3 * sideways).mean(axis=0)
        weights = np.maximum(_STRAIGHT - norm(bends), 0.0)[:, None]
        return unit(bends + 2 * weights * rotations.rotate(thigh, unit(usual)))

    def _update(self, bone: int) -> None:
        parent = self.tables.parents[bone]
        above = self.orientations[parent]
        self.heads[bone] = self.heads[parent] + rotations.rotate(above, self._offsets[bone])
        self.orientations[bone] = rotations.multiply(above, self._turns[bone])
