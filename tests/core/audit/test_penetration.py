"""Depths against a search of every axis that could separate two polytopes."""

from itertools import combinations

import numpy as np
import pytest
from plausible.core.audit.penetration import Boxes, ConvexSets, box_depths, convex_depths
from plausible.core.maths import rotations
from plausible.core.maths.vectors import unit

SIGNS = np.indices((2, 2, 2)).reshape(3, 8).T * 2.0 - 1
ENOUGH = 0.001


def true_depth(a, b):
    spans = np.array([p - q for points in (a, b) for p, q in combinations(points, 2)])
    axes = np.cross(spans[:, None], spans).reshape(-1, 3)
    axes = unit(axes[np.linalg.norm(axes, axis=1) > 1e-9])
    overlaps = (b @ axes.T).max(axis=0) - (a @ axes.T).min(axis=0)
    return overlaps.min(), axes[overlaps.argmin()]


def random_boxes(random, count, thinnest):
    halves = random.uniform(0.02, 0.1, (count, 3))
    halves[:, 2] = random.uniform(thinnest, 10 * thinnest, count)
    axes = rotations.to_matrix(unit(random.normal(size=(count, 4))))
    return Boxes(random.normal(0, 0.01, (count, 3)), axes, halves)


def corners_of(boxes):
    return boxes.centres[:, None] + (SIGNS * boxes.halves[:, None]) @ boxes.axes.swapaxes(1, 2)


@pytest.mark.parametrize("thinnest", [0.002, 0.01])
@pytest.mark.parametrize("depth", [-0.002, 0.0, 0.0007, 0.002])
def test_shallow_contacts_are_told_from_deep_ones(depth, thinnest):
    random = np.random.default_rng(1)
    first, second = (random_boxes(random, 60, thinnest) for _ in range(2))
    for index, (a, b) in enumerate(zip(corners_of(first), corners_of(second), strict=True)):
        overlap, axis = true_depth(a, b)
        first.centres[index] += (overlap - depth) * axis
    enough, apart = np.full(60, ENOUGH), first.centres - second.centres
    solids = (ConvexSets.of(corners_of(each)) for each in (first, second))
    for found, _ in (
        box_depths(first, second, enough),
        convex_depths(*solids, unit(apart), apart, enough),
    ):
        assert (found > depth - 1e-9).all()
        assert (found < max(ENOUGH, depth + 1e-4)).all()


def test_round_shapes_have_their_true_depth():
    ball = ConvexSets(np.array([[[0.05, 0, 0.05]]]), np.zeros((1, 3)), np.array([0.02]))
    ends = np.array([[[0, 0, -0.04], [0, 0, 0.04]]])
    can = ConvexSets(ends, np.array([[0, 0, 0.04]]), np.zeros(1))
    up = np.array([[0, 0, 1.0]])
    depths, normals = convex_depths(ball, can, up, ball.corners[:, 0], np.array([ENOUGH]))
    assert depths[0] == pytest.approx(0.02 - 0.01 * 2**0.5, abs=1e-4)
    assert normals[0] == pytest.approx([0.707, 0, 0.707], abs=0.07)
