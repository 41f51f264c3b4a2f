"""A stroke for a single faller."""

import bpy
import numpy as np
import pytest
from plausible.core.goals.strokes import Stroke
from support.blender import motion_of


@pytest.mark.slow
def test_a_leaf_falls_nearer_to_a_stroke_and_solve_keeps_that(scene):
    bpy.ops.plausible.add_example(name="falling_leaf")
    leaf = bpy.context.object
    leaf.plausible.goals.clear()

    def path():
        return motion_of(leaf).positions_at(motion_of(leaf).outline(400))

    bpy.ops.plausible.solve()
    stroke = Stroke.of(path(), np.array(scene.camera.matrix_world.translation))
    bpy.ops.plausible.new_take()
    before = stroke.distances(path()[None])[0]
    bpy.ops.plausible.draw_stroke(
        points=[{"name": "", "location": e} for e in stroke.points.tolist()]
    )
    bpy.ops.plausible.solve()
    assert stroke.distances(path()[None])[0] < 0.5 * before
