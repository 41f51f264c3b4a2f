"""Production-sized shots, each heavy in its own way."""

import bpy
import numpy as np
from plausible.core.geometry import shapes

from .blender import add_ball, add_floor, add_mesh, key
from .ponds import add_pad, add_pond
from .roles import add_model, cast


def add_slow_prop():
    """Whatever plays the shot pays for it on every frame, as for a character's rig."""
    prop = add_mesh("Slow", shapes.ground(2, 150), (0, 0, 50))
    prop.modifiers.new("Wave", "WAVE")
    prop.modifiers.new("Smooth", "SMOOTH").iterations = 10
    return prop


def slow_rig(scene):
    """A keyed collider, in a scene that plays slowly."""
    scene.frame_end = 120
    key(add_floor(), "location", {1: (0, 0, 0), 120: (1, 0, 0)})
    add_ball()
    add_slow_prop()


def dense_set(scene):
    """A ball on a million triangles."""
    scene.frame_end = 120
    hills = shapes.ground(20, 707, lambda x, y: 0.05 * np.sin(x) * np.cos(y))
    add_mesh("Ground", hills, role="COLLIDER")
    add_ball()


def dense_prop(scene):
    """A prop of 100,000 triangles."""
    add_floor()
    add_mesh("Rock", shapes.blob((0, 0, 0), (0.1, 0.2, 0.06), sides=320), (0, 0, 0.3), "BODY")


def many_balls(scene):
    """300 balls."""
    scene.frame_end = 24
    add_floor()
    for x, y in np.ndindex(20, 15):
        add_ball(location=(0.3 * x, 0.3 * y, 0.5))


def long_hop(scene):
    """A rigged frog over 2,000 frames."""
    bpy.ops.plausible.add_example(name="frog")
    next(
        each for each in scene.objects if each.plausible.role == "WATER"
    ).plausible.water.resolution = 32
    scene.frame_end = 2000


def big_flock(scene):
    """100 ducks over 1,000 frames."""
    bpy.ops.plausible.add_example(name="flock")
    scene.frame_end = 1000
    bpy.context.object.plausible.character.region.empty_display_size = 10
    bpy.ops.plausible.add_flock(count=80)


def big_swarm(scene):
    """10,000 leaves over 250 frames."""
    scene.frame_end = 250
    add_floor()
    own = cast(add_model("FALLER"), "FALLER").plausible.faller
    own.emitter, own.count = add_mesh("Crown", shapes.sphere(1.5), (0, 0, 3.5)), 10_000


def big_pond(scene):
    """Rain on 256 columns, over 250 frames."""
    scene.frame_end = 250
    add_pond(4, 256).plausible.water.rain = True
    add_pad()


def long_run(scene):
    """A skier over 30 s."""
    scene.frame_end = 720
    add_floor(400)
    cast(add_model("PUPPET"), "PUPPET")


SHOTS = (
    slow_rig,
    dense_set,
    dense_prop,
    many_balls,
    long_hop,
    big_flock,
    big_swarm,
    big_pond,
    long_run,
)
