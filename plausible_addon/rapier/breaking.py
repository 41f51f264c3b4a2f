"""Breaks joints that bear too much, and lets go of those whose time is up.

Rapier reports a joint's impulse in the last substep alone, which misses a blow. So the impulse is
found from the bodies' change of momentum, less what gravity, fields and contacts gave them. A step in
which a joint breaks is taken again without it, or the blow would be spent on a joint that has gone.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import rapier3d as rapier

from ...core.bodies.joint_loads import joint_impulses
from ...core.bodies.joints import BREAKING_RATE, FREE, LOCKED
from ...core.bodies.setup import BodySetup
from ...core.maths.vectors import Bools, Floats, Ints, floats, norm
from .tuning import Tuning
from .welds import Welds

# Shares of the weakest limit that are worth sharing out: as a steady load, and as a blow in one step
_SLIGHT, _LEAST_BLOW = 0.1, 0.5
_TOGETHER = 0.5  # of the worst overload; joints under less wait, since the others may relieve them


@dataclass(eq=False)
class BreakableJoints:
    """The joints of one world, in the setup's order. Impulses are in Rapier's units."""

    setup: BodySetup
    tuning: Tuning
    handles: list[rapier.ImpulseJointHandle]
    welds: Welds
    members: list[int]  # the bodies that have joints
    ends: Ints  # (joints, 2) among the members; -1 for anything else
    limits: Floats
    untils: Floats  # seconds
    bearing: Bools  # whether each can bear a force at all, as a motor that only turns cannot
    pinned: Bools  # whether each is locked along every axis, so that Rapier reports a steady load
    intact: Bools
    loads: Floats  # since they were last judged
    reported: Floats  # by Rapier for the last step, as if all its substeps were like the last

    @staticmethod
    def of(
        setup: BodySetup, tuning: Tuning, handles: list[rapier.ImpulseJointHandle], welds: Welds
    ) -> "BreakableJoints":
        members, joints = np.unique(setup.jointed_pairs).tolist(), setup.joints
        places = {setup.bodies[body].identity: place for place, body in enumerate(members)}
        ends = np.array(
            [[places.get(e, -1) for e in (j.first, j.second)] for j in joints], np.int64
        )
        return BreakableJoints(
            setup, tuning, handles, welds, members, ends,
            limits=floats([each.breaking_impulse for each in joints]) * tuning.scale,
            untils=floats([each.until for each in joints]),
            bearing=np.array([each.axes[:3] != (FREE,) * 3 for each in joints], dtype=bool),
            pinned=np.array([each.axes[:3] == (LOCKED,) * 3 for each in joints], dtype=bool),
            intact=np.ones(len(joints), dtype=bool),
            loads=np.zeros(len(joints)),
            reported=np.zeros(len(joints)),
        )  # fmt: skip

    def copy(self) -> "BreakableJoints":
        return replace(self, intact=self.intact.copy(), loads=self.loads.copy())

    def step(
        self,
        native: rapier.PhysicsWorld,
        views: list[rapier.RigidBody],
        advance: Callable[[], None],
        time: float,
    ) -> None:
        """Calls `advance`, which steps the world to a time, until no more joints break.

        `views` are the setup's bodies, and then everything else that moves.
        """
        self._remove(native, self.intact & (self.untils < time - self.tuning.step / 2))
        if np.isinf(self.limits[self.intact]).all():
            advance()
            return
        if round(time * self.tuning.rate - 1) % (self.tuning.rate // BREAKING_RATE) == 0:
            self.loads[:] = 0.0
        while True:
            before = [(each.position, each.linvel, each.angvel) for each in views]
            advance()
            impulses, reported = self._measure(native, views, [before[e][1] for e in self.members])
            # What Rapier reports twice running is steady. It includes torque and friction.
            added = np.maximum(norm(impulses), np.minimum(reported, self.reported))
            overloads = (self.loads + added) / (self.limits + 1e-30) * self.intact
            if overloads.max() <= 1:
                self.loads, self.reported = self.loads + added, reported
                return
            for view, state in zip(views, before, strict=True):
                if not view.is_sleeping:
                    view.position, view.linvel, view.angvel = state
            broken = overloads > max(1.0, _TOGETHER * overloads.max())
            for index in np.flatnonzero(broken).tolist():
                share = (self.limits[index] - self.loads[index]) / added[index]
                self._pass_on(native, index, share * impulses[index])
            self._remove(native, broken)

    def _measure(
        self, native: rapier.PhysicsWorld, views: list[rapier.RigidBody], before: list[rapier.Vec3]
    ) -> tuple[Floats, Floats]:
        """Returns the (joints, 3) impulses of the last step, and the loads that Rapier reports."""
        tuning, own = self.tuning, [views[each] for each in self.members]
        impulses, loads = np.zeros((len(self.handles), 3)), np.zeros(len(self.handles))
        free = np.array([each.is_dynamic and not each.is_sleeping for each in own] + [False])
        live = self.intact & free[self.ends].any(axis=1)
        if not live.any():
            return impulses, loads
        masses = self.setup.column("mass")[self.members]
        changes = floats([(a.linvel - b).to_tuple() for a, b in zip(own, before, strict=True)])
        changes -= floats(self.setup.gravity) * tuning.scale * tuning.step
        blown = floats([each.user_force.to_tuple() for each in own]) * tuning.step
        received = (masses[:, None] * changes - blown - self._contacts(native)) * free[:-1, None]
        # No joint bears more than they all receive, which saves the solve on most steps.
        slight = np.where(self.pinned, _LEAST_BLOW, _SLIGHT * BREAKING_RATE / tuning.rate)
        if norm(received).sum() > (slight * self.limits)[live].min():
            ends = np.where(free[self.ends], self.ends, -1)[live & self.bearing]
            impulses[live & self.bearing] = joint_impulses(ends, masses, received)
        watched, joints = np.flatnonzero(live & (self.limits < math.inf)), native.impulse_joints
        steady = floats([joints[self.handles[each]].impulses for each in watched]).reshape(-1, 2, 3)
        loads[watched] = (norm(steady) / (1.0, tuning.scale)).max(axis=1) * tuning.substeps
        return impulses, loads

    def _contacts(self, native: rapier.PhysicsWorld) -> Floats:
        """Returns the (members, 3) impulses that contacts gave them along their normals."""
        count = len(self.setup.bodies)  # their colliders come first
        totals = np.zeros((count + 1, 3))
        for pair in native.narrow_phase.contact_pairs():
            if pair.total_impulse_magnitude():
                impulse = pair.total_impulse().to_tuple()
                totals[min(pair.collider1.index, count)] -= impulse
                totals[min(pair.collider2.index, count)] += impulse
        return totals[self.members]

    def _pass_on(self, native: rapier.PhysicsWorld, index: int, impulse: Floats) -> None:
        """Gives a joint's ends the impulse that it bore before it broke."""
        joint = native.impulse_joints[self.handles[index]]
        first, second = native.rigid_bodies[joint.body1], native.rigid_bodies[joint.body2]
        point = second.position.transform_point(joint.data.local_anchor2).to_tuple()
        first.apply_impulse_at_point((-impulse).tolist(), point)
        second.apply_impulse_at_point(impulse.tolist(), point)

    def _remove(self, native: rapier.PhysicsWorld, chosen: Bools) -> None:
        for index in chosen.nonzero()[0].tolist():
            native.impulse_joints.remove(self.handles[index], True)
            self.intact[index] = False
        if chosen.any():
            self.welds.apply(native, self.intact)
