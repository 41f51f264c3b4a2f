"""2,000 sweets into a picture: solved, audited, baked and painted."""

import bpy
import numpy as np
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector
from plausible.plausible_addon import verbs
from plausible.plausible_addon.building.stage import Stage
from plausible.plausible_addon.systems.bodies.pouring.examples import build_sweets
from support.figures import Figure, empty_scene, peak_megabytes, timed
from support.pours import shown_copies

COUNT, FRAMES, SEEDS = 2000, 120, range(10)


def wrong_colours(scene, places, materials):
    """Counts the sweets whose colour is not in the image within a pixel of where they are seen."""
    image, wrong = bpy.data.images["Heart"], 0
    width, height = image.size
    pixels = np.reshape(image.pixels, (height, width, 4))[..., :3]
    pixels = np.where(pixels > 0.04045, ((pixels + 0.055) / 1.055) ** 2.4, pixels / 12.92)
    for place, material in zip(places, materials, strict=True):
        seen = world_to_camera_view(scene, scene.camera, Vector(place))
        x, y = (int(np.clip(a * b, 0, b - 1)) for a, b in ((seen.x, width), (seen.y, height)))
        near = pixels[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2]
        wrong += np.abs(near - material.diffuse_color[:3]).max(axis=2).min() > 0.01
    return wrong


def pour(seed):
    """Returns the seconds, and the percentages of the sweets that end in the tray, and at rest."""
    scene = empty_scene()
    for obj in build_sweets(Stage(scene, "Sweets"), COUNT, FRAMES):
        obj.plausible.paint.ending = ""
    scene.plausible.seed = seed
    seconds = timed(bpy.ops.plausible.bake)[0]  # which refuses a take that fails the audit
    seconds += timed(lambda: bpy.ops.plausible.paint_by_ending(image="Heart"))[0]
    assert verbs.check(scene) == []
    assert not len(shown_copies(1)[0])
    before, (matrices, materials) = shown_copies(FRAMES - 1)[0], shown_copies(FRAMES)
    places = matrices[:, :3, 3]
    assert len(places) == COUNT
    assert wrong_colours(scene, places, materials) == 0
    in_tray = (np.abs(places[:, :2]) < np.array(scene.objects["Tray"].dimensions[:2]) / 2).all(
        axis=1
    )
    at_rest = np.linalg.norm(places - before[:, :3, 3], axis=1) < 1e-3
    return seconds, 100 * in_tray.mean(), 100 * at_rest.mean()


def measure():
    seconds, in_tray, at_rest = np.array([pour(each) for each in SEEDS]).T
    shot = f"{COUNT:,} sweets over {FRAMES} frames, solved, baked and painted"
    yield Figure(f"{shot}: ninth of 10 seeds", np.sort(seconds)[-2], "s", at_most=60)
    yield Figure("The median", np.median(seconds), "s")
    yield Figure("They end in the tray, worst seed", in_tray.min(), "%", at_least=98)
    yield Figure(
        "They move under 1 mm on the last frame, worst seed", at_rest.min(), "%", at_least=98
    )
    yield Figure("Peak memory, Blender included", peak_megabytes(), "MB")
