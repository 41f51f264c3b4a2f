"""Undoes, for the length of a read, what animators do to keep the viewport light.

Blender does not evaluate an object that is disabled or excluded, and Simplify coarsens the rest.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
from bpy.types import Object, Scene

from ..host.evaluation import depsgraph_of, layer_of
from ..host.session import session
from ..host.versions import animating_fcurves


def is_hidden(scene: Scene, obj: Object) -> bool:
    return not obj.visible_get(view_layer=layer_of(scene))


def is_simplified(scene: Scene, obj: Object) -> bool:
    """Whether Simplify may take subdivisions from an object, or from what it instances."""
    if not scene.render.use_simplify:
        return False
    instanced = obj.instance_collection.all_objects if obj.instance_collection else ()
    return any(each.type in ("SUBSURF", "MULTIRES") for each in obj.modifiers) or any(
        is_simplified(scene, each) for each in instanced
    )


@contextmanager
def shown(scene: Scene, objects: Iterable[Object], on_every_frame: bool = False) -> Iterator[None]:
    """Inside, Blender evaluates these objects, however they are hidden."""
    depsgraph_of(scene)  # which brings visibility up to date
    hidden = [
        each
        for each in dict.fromkeys(objects)
        if is_hidden(scene, each) or (on_every_frame and visibility_curves(each))
    ]
    with ExitStack() as undo:
        if hidden:
            undo.enter_context(unnoticed(scene))
        for obj in hidden:
            _show(scene, obj, undo)
        yield


@contextmanager
def in_full(scene: Scene, objects: Sequence[Object]) -> Iterator[Any]:
    """Yields a scene in which the objects are shown, with all their subdivisions.

    Turning Simplify off would subdivide every character too, so they get a scene to themselves.
    """
    with shown(scene, objects), ExitStack() as undo:
        if not any(is_simplified(scene, each) for each in objects):
            yield scene
            return
        undo.enter_context(unnoticed(scene))
        apart: Any = bpy.data.scenes.new("Without Simplify")
        undo.callback(bpy.data.scenes.remove, apart)
        for name in ("fps", "fps_base", "frame_map_old", "frame_map_new"):
            setattr(apart.render, name, getattr(scene.render, name))
        apart.frame_current, apart.frame_subframe = scene.frame_current, scene.frame_subframe
        for obj in dict.fromkeys(objects):
            apart.collection.objects.link(obj)
        yield apart


@contextmanager
def switched_off(scene: Scene, modifiers: Sequence[Any]) -> Iterator[None]:
    """Inside, Blender evaluates meshes without some modifiers that are on."""
    with ExitStack() as undo:
        if modifiers:
            undo.enter_context(unnoticed(scene))
        for each in modifiers:
            undo.callback(setattr, each, "show_viewport", True)
            each.show_viewport = False
        yield


@contextmanager
def unnoticed(scene: Scene) -> Iterator[None]:
    """Changes that are made and undone inside do not count as the animator's edits."""
    session.busy += 1
    try:
        yield
    finally:
        depsgraph_of(scene)
        session.busy -= 1


def _show(scene: Any, obj: Object, undo: ExitStack) -> None:
    for curve in visibility_curves(obj):
        undo.callback(setattr, curve, "mute", False)
        curve.mute = True
    if obj.hide_viewport:
        undo.callback(setattr, obj, "hide_viewport", True)
        obj.hide_viewport = False
    layer = layer_of(scene)
    if obj.hide_get(view_layer=layer):
        undo.callback(obj.hide_set, True, view_layer=layer)
        obj.hide_set(False, view_layer=layer)
    if is_hidden(scene, obj) and obj not in scene.collection.objects[:]:  # by its collections
        scene.collection.objects.link(obj)
        undo.callback(scene.collection.objects.unlink, obj)


def visibility_curves(obj: Any, switch: str = "hide_viewport") -> list[Any]:
    """The keys and drivers that hide an object on some frames."""
    return [each for each in animating_fcurves(obj) if each.data_path == switch and not each.mute]
