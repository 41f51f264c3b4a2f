"""In the courtyard, a route is drawn round the bench, and then a mark is put out of reach."""

import bpy
import numpy as np

WAY = [(-2, -3.5), (0, -4.5), (3, -4.2), (6, -3.2), (6.3, -1), (4.5, -0.3)]


def drive(window):
    with window.in_view():
        bpy.ops.plausible.add_example(name="courtyard")
    walker = bpy.data.objects["Walker"]
    copies = [e for e in bpy.data.objects if e.plausible.character.like == walker]
    bpy.data.batch_remove([e for each in copies for e in (each, *each.children)])
    walker.plausible.character.show_walkable = True
    yield from window.look((3, -14, 15), (2.5, -0.5, 0))
    yield from window.idle()
    with window.in_view():
        bpy.ops.plausible.draw_route("INVOKE_DEFAULT")
    yield from window.until_picking()
    yield from window.move(window.pixel_of((*WAY[0], 0)))
    yield from window.event("LEFTMOUSE", "PRESS")
    for place in WAY[1:]:
        yield from window.move(window.pixel_of((*place, 0)), 2)
    yield from window.screenshot("stroke")
    yield from window.event("LEFTMOUSE", "RELEASE")
    yield from window.idle()
    yield from window.screenshot("route")
    take = window.take(walker)
    gaps = np.linalg.norm(take.motions[0].positions[:, None, :2] - WAY, axis=-1)
    window.report.update(
        strays=gaps.min(axis=0)[1:].max(), end=gaps[-1, -1], misses=len(take.misses)
    )

    walker.plausible.goals.remove(1)
    walker.plausible.character.step = 0.1
    walker.plausible.goals[0].target.location = (-1, 7, 0.85)
    yield from window.until(lambda: window.take(walker).misses)
    yield from window.idle()
    window.report["blocked"] = window.take(walker).misses[0].problem
    yield from window.screenshot("blocked")
