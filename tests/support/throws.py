"""Shots from a standstill, in which Solve must find the throw. Each returns the aimed body."""

import bpy
import numpy as np
from plausible.core.geometry import shapes

from . import solids
from .blender import add_goal, add_mesh
from .prop_scenes import add_slab, with_preset

HOOP, HOOP_RADIUS, BOARD_X = np.array([0, 0, 3.05]), 0.23, 0.38


def aimed(obj, aim="THROW"):
    obj.plausible.body.aim, obj.plausible.body.velocity = aim, (0, 0, 0)
    bpy.context.view_layer.objects.active = obj
    return obj


def example(name, body):
    bpy.ops.plausible.add_example(name=name)
    return aimed(bpy.context.scene.objects[body])


def basket(off_the_board=True, start=(-4.0, 1.5, 1.9)):
    with_preset(add_mesh("Court", shapes.ground(40)), "wood")
    board = add_slab("Board", (BOARD_X, -0.9, 2.9), (BOARD_X + 0.05, 0.9, 3.95))
    with_preset(add_mesh("Rim", solids.torus(HOOP_RADIUS + 0.01, 0.01, 24, 6), HOOP), "wood")
    ball = with_preset(add_mesh("Ball", shapes.sphere(0.12, 16), start), "basketball")
    if off_the_board:
        add_goal(ball, "TOUCH", target=board)
    add_goal(ball, "PASS", HOOP, tolerance=0.08, after_previous=off_the_board)
    return aimed(ball)
