"""What benchmarks report with."""

import resource
import time
from dataclasses import dataclass

import bpy
from plausible.core.geometry import shapes
from plausible.plausible_addon.scene.shot import Shot
from plausible.plausible_addon.settings.presets import apply_preset, find_preset
from plausible.plausible_addon.systems.bodies.reading import read_setup
from plausible.plausible_addon.systems.bodies.system import SYSTEM

from .blender import add_mesh


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str = ""
    at_most: float | None = None
    at_least: float | None = None

    @property
    def row(self):
        target = met = ""
        if self.at_most is not None:
            target, met = (
                f"at most {self.at_most:,g}",
                "yes" if self.value <= self.at_most else "NO",
            )
        if self.at_least is not None:
            target, met = (
                f"at least {self.at_least:,g}",
                "yes" if self.value >= self.at_least else "NO",
            )
        value = f"{self.value:,.0f}" if abs(self.value) >= 1000 else f"{self.value:.3g}"
        return f"| {self.name} | {value} {self.unit} | {target} | {met} |"


def timed(function, *arguments):
    """Seconds, and the result."""
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def empty_scene(last_frame=96):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.frame_end = last_frame
    return bpy.context.scene


def example_without_goals(name):
    scene = empty_scene()
    bpy.ops.plausible.add_example(name=name)
    for each in scene.objects:
        each.plausible.goals.clear()
    return scene.objects


def setup_of(*bodies):
    shot = Shot(bpy.context.scene)
    shot.rules = SYSTEM.rules
    return read_setup(shot, list(bodies))


def tossed(mesh, ball="superball", surface="concrete"):
    """A 96-frame shot of a ball tossed from 1 m."""
    empty_scene(96)
    floor = add_mesh("Floor", mesh)
    obj = add_mesh("Ball", shapes.sphere(0.03, 16), (-1.0, 0.1, 1.0))
    apply_preset(floor, find_preset(surface))
    apply_preset(obj, find_preset(ball))
    obj.plausible.body.velocity = (0.5, 0, 0)
    return obj, floor


def row_of(count):
    """The middle dice of the example, each with its face and its mark."""
    scene = empty_scene()
    bpy.ops.plausible.add_example(name="dice_row")
    scene.frame_end = 96
    dice = sorted(
        (each for each in scene.objects if each.plausible.role == "BODY"),
        key=lambda each: abs(each.location.x),
    )
    bpy.data.batch_remove(dice[count:])
    return dice[:count]
