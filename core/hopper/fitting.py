"""Measures a rigged hopper: its centre, its legs, and how low it can crouch."""

from dataclasses import replace

import numpy as np

from ..maths.vectors import UP, Bools, Floats, floats, norm
from .carriage import Carriage, affine
from .figure import HopFigure, Legs, outline_of
from .folding import ARM_MASS, Folding
from .posing import Pose
from .skin import Skin
from .soles import ON_THE_GROUND

_CROUCHES = np.linspace(1, 0, 21)  # shares of the crouch that was asked for
_GRAZE = 0.004  # of its height, by which a knee may dip into the ground


def fitted_figure(
    style: HopFigure, skin: Skin, vertices: Floats, limber: tuple[Bools, Bools], axes: Floats
) -> tuple[HopFigure, Floats]:
    """Returns the figure, and the offset of its centre from its origin, as in `Take.pivots`.

    `vertices` are all of its skin at the start. `limber` says which of those, and which of the
    skin's own points, are legs or tails, which keep out of the ground by themselves.
    """
    rig, to_figure = skin.rig, skin.scale.T @ axes
    points = vertices @ to_figure
    low, high = points.min(axis=0), points.max(axis=0)
    centre, legs, trunk = (low + high) / 2, None, None
    played = outline_of(skin.points[1:, ~limber[1]].reshape(-1, 3) @ to_figure)
    if rig is not None and rig.arm is not None:
        folding, sole = (
            Folding(rig.arm),
            points[points[:, 2] <= low[2] + ON_THE_GROUND * (high - low)[2]],
        )
        centre, stem = (sole.min(axis=0) + sole.max(axis=0)) / 2, folding.standing @ to_figure
        centre[2] += ARM_MASS * ((rig.arm.points[0] @ to_figure + stem)[2] - centre[2])
        # Its centre moves as the hip of a leg would that is this much shorter than its arm.
        length = ARM_MASS * norm(stem) * folding.reaches[-1] / norm(folding.standing)
        legs = Legs(np.zeros((1, 3)), -ARM_MASS * stem[None], floats([length]))
        style, played = replace(style, squash=0.0, nose_first=False, folds=True), played[:0]
    elif limber[0].any() and not limber[0].all():
        trunk = np.vstack([outline_of(points[~limber[0]]), played]) - centre
    if rig is not None and rig.limbs:
        joints = floats([(e.leg.hip, e.leg.knee, e.leg.ankle) for e in rig.limbs]) @ to_figure
        lengths = norm(np.diff(joints, axis=1)).sum(axis=1)
        legs = Legs(joints[:, 0] - centre, joints[:, 2] - centre, lengths)
    outline = np.vstack([outline_of(points), played]) - centre
    if legs is None and trunk is not None and trunk[:, 2].min() > outline[:, 2].min():
        trunk = None  # it sits on its tail
    figure = replace(style, outline=outline, legs=legs, trunk=trunk)
    if legs is not None:
        figure = replace(figure, crouch=figure.crouch * _deepest(figure, skin, axes, centre))
    return figure, axes @ centre


def _deepest(figure: HopFigure, skin: Skin, axes: Floats, centre: Floats) -> float:
    """Returns the share of its crouch that leaves its belly, its knees or its head off the ground."""
    rig, count, sinks = skin.rig, len(_CROUCHES), np.outer(figure.bend * _CROUCHES, UP)
    assert rig is not None
    linear, standing = np.tile(axes.T @ skin.scale, (count, 1, 1)), figure.standing * UP
    carriage = Carriage(
        np.full(count, skin.times[0]), affine(linear, standing - centre - sinks),
        affine(linear, standing - centre), standing - sinks, np.zeros(count),
        np.tile((*UP, 0.0), (count, 1)),
    )  # fmt: skip
    pose, is_possible = Pose(skin, carriage), np.ones(count, dtype=bool)
    floors = np.full(len(rig.weights), -_GRAZE * figure.height)
    if rig.arm is not None:
        folding, before = Folding(rig.arm), pose.heights(pose.points())[-1]
        pose.fold(folding, axes @ centre)
        shifts = np.linalg.solve(linear[0], sinks.T).T / ARM_MASS
        is_possible = norm(folding.standing - shifts) >= folding.reaches[0]
        # Its head stays above its base.
        head, base = rig.weights[:, rig.arm.joints[-1]] > 0.5, ~rig.weights.any(axis=1)
        floors[head] += np.minimum(before[head], before[base].max(initial=0.0))
    for limb in rig.limbs:
        pose.plant(limb, axes, keeps_clear=True)
    for follower in rig.followers:
        pose.follow(follower, np.zeros((count, len(follower.joints), 3)))
    is_possible &= (pose.heights(pose.points()) >= floors).all(axis=1)
    return float(_CROUCHES[~is_possible].min(initial=1.05) - 0.05 if is_possible[-1] else 0.0)
