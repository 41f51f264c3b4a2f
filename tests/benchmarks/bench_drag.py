"""The drag: how long an update takes, how far the path trails the cursor, and letting go."""

import time
import tracemalloc

import bpy
import numpy as np
from plausible.core.bodies.simulate import simulate
from plausible.core.geometry.ground import ground_below
from plausible.core.work import finish
from plausible.plausible_addon.host.session import session
from plausible.plausible_addon.scene.shot import Shot
from plausible.plausible_addon.settings.presets import apply_preset, find_preset
from plausible.plausible_addon.ui.overlay import sketch_of
from plausible.plausible_addon.verbs.dragging import start_dragging
from plausible.plausible_addon.verbs.jobs import job_of
from support.figures import Figure, empty_scene, example_without_goals, row_of, timed, tossed
from support.prop_scenes import bowling
from support.sets import uneven_ground

UPDATES = 300
UP = np.array([0.0, 0.0, 1.0])


def selected(obj):
    """Solves, and waits for the tree that selecting it starts. Returns the seconds that took."""
    bpy.ops.plausible.solve()
    job, start = finish(job_of(Shot(bpy.context.scene), obj)), time.perf_counter()
    for _ in job.system.look_ahead(job.setup, job.stored.take, job.members.index(obj)):
        time.sleep(0.005)
    return time.perf_counter() - start


def endings():
    tree = session.tree[1]
    runs = [each.run for each in tree.bundles]
    return np.concatenate(
        [e.positions[np.isfinite(e.rest_times[:, tree.body]), tree.body] for e in runs]
    )


def cursor_path(start, ends, stride):
    """Points on the set, on straight lines between random endings of the tree."""
    points, random = [start], np.random.default_rng(0)
    while len(points) < UPDATES:
        goal = random.choice(ends)
        count = int(np.linalg.norm((goal - points[-1])[:2]) / stride) + 1
        points += list(np.linspace(points[-1], goal, count + 1)[1:])
    above = np.array(points[:UPDATES]) * (1, 1, 0) + 3 * UP
    return (
        above - ground_below(session.tree[1].setup.scenery, above, UP, 9.0, 0.0).drops[:, None] * UP
    )


def update(dragging, point):
    eye = point + np.array([0.6, -0.6, 2.5])
    dragging.move(dragging.place_under(eye, (point - eye) / np.linalg.norm(point - eye)))
    sketch = sketch_of(dragging.obj, dragging.take, [dragging.member], True)
    return sketch.line_arrays, sketch.triangle_arrays


def ball(name, obj):
    """The cursor goes 12 mm in each update. It is inside the region within two radii of an ending."""
    yield Figure(f"The tree is grown, {name}", selected(obj), "s")
    dragging, ends = finish(start_dragging(bpy.context.scene, obj)), endings()
    dragging.begin()
    setup, times, lags, errors, jumps = session.tree[1].setup, [], [], [], 0
    moments = np.linspace(0, setup.end, 60)
    for point in cursor_path(dragging.handle, ends, 0.012):
        before, target = dragging.take.motions[0].positions_at(moments), dragging.target
        times.append(timed(update, dragging, point)[0])
        if np.linalg.norm(ends - dragging.target, axis=1).min() < 2 * setup.bodies[0].radius:
            lags.append(np.linalg.norm(dragging.handle - dragging.target))
        change = np.linalg.norm(
            dragging.take.motions[0].positions_at(moments) - before, axis=1
        ).max()
        jumps += change > 0.1 + np.linalg.norm(dragging.target - target)
        errors.append((dragging.take.variations, dragging.handle))
    errors = [np.linalg.norm(simulate(setup, v).positions[0, 0] - end) for v, end in errors]
    yield Figure(f"Update, median, {name}", 1000 * np.median(times), "ms")
    yield Figure(f"Update, 95th, {name}", 1000 * np.percentile(times, 95), "ms", at_most=16)
    yield Figure(
        f"Lag in {len(lags)} updates, 95th", 1000 * np.percentile(lags, 95), "mm", at_most=5
    )
    yield Figure("Updates in which the path jumps by 10 cm", jumps, f"of {UPDATES}")
    for rank in (50, 95):
        yield Figure(
            f"A forward run from the prediction, {rank}th", 1000 * np.percentile(errors, rank), "mm"
        )
    yield Figure("Letting go", timed(finish, dragging.drop(dragging.target, True))[0], "s")


def on_the_treads():
    """A dull ball with a wide throw, which can rest on any tread of the example's stairs."""
    obj = example_without_goals("staircase")["Ball"]
    apply_preset(obj, find_preset("tennis"))
    own, surface = obj.plausible.body, obj.plausible.surface
    own.velocity, own.velocity_spread = (1.0, 0, 0), 0.9
    surface.restitution, surface.rolling_friction = 0.5, 0.25
    return obj


def die():
    """It must show its face. The cursor goes 2 mm in each update."""
    (obj,) = row_of(1)
    yield Figure("The tree is grown, a die", selected(obj), "s")
    ends, times, lags, drops = endings(), [], [], []
    ends = ends[np.linalg.norm(ends - np.median(ends, axis=0), axis=1) < 0.08]
    points = cursor_path(ends[0], ends, 0.002)
    for stretch in np.split(points, 10):
        dragging = finish(start_dragging(bpy.context.scene, obj))
        dragging.begin()
        for point in stretch:
            times.append(timed(update, dragging, point)[0])
            lags.append(np.linalg.norm(dragging.handle - dragging.target))
        seconds, warnings = timed(finish, dragging.drop(dragging.target, True))
        drops.append(np.inf if warnings else seconds)
    yield Figure("A die: update, 95th", 1000 * np.percentile(times, 95), "ms", at_most=33)
    yield Figure("A die: lag, 95th", 1000 * np.percentile(lags, 95), "mm")
    yield Figure("A die: exact after letting go, ninth of 10", sorted(drops)[8], "s", at_most=1)


def first_answer(name, obj):
    """From the press of the button until the path is within 2 cm of the mark, or half as far."""
    yield Figure(f"The tree is grown, {name}", selected(obj), "s")
    seconds = []
    for place in np.random.default_rng(0).choice(endings(), 10) + np.array([0.01, 0.01, 0]):
        start = time.perf_counter()
        dragging = finish(start_dragging(bpy.context.scene, obj))
        before = dragging.handle
        dragging.move(place)
        near = max(np.linalg.norm(before - dragging.target) / 2, 0.02)
        while np.linalg.norm(dragging.handle - dragging.target) > near and not dragging.reaches:
            if time.perf_counter() > start + 5:
                break
            time.sleep(0.005)
            dragging.improve()
        seconds.append(time.perf_counter() - start)
        dragging.cancel()
    yield Figure(f"First answer, ninth of 10, {name}", sorted(seconds)[8], "s", at_most=0.3)


def memory(name, obj):
    """All that numpy and Python hold for the tree and its index, once a drag has begun."""
    session.forget()
    tracemalloc.start()
    selected(obj)
    dragging = finish(start_dragging(bpy.context.scene, obj))
    dragging.move(dragging.handle + 0.05)
    yield Figure(
        f"Memory for the tree, {name}", tracemalloc.get_traced_memory()[0] / 1e6, "MB", at_most=200
    )
    tracemalloc.stop()
    dragging.cancel()


def pin():
    empty_scene(72)
    bowling()
    return next(each for each in bpy.context.scene.objects if each.name.startswith("Pin"))


def measure():
    yield from ball("staircase", example_without_goals("staircase")["Ball"])
    yield from ball("across the treads", on_the_treads())
    yield from ball("50,000 triangles", tossed(uneven_ground(), "tennis", "carpet")[0])
    yield from die()
    yield from memory("a die", row_of(1)[0])
    yield from first_answer("a ring", example_without_goals("ring_toss")["Ring"])
    yield from first_answer("one pin of ten", pin())
    yield from memory("ten pins", pin())
