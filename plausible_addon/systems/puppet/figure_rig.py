"""The dressed armature that a bake makes for a puppet that has none."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Scene

from ....core.puppet.figure import Bone
from ...building.stage import Stage
from ...host.evaluation import depsgraph_of, layer_of
from ...scene.shot import Shot
from ...storage.ledger import Ledger, Purpose
from .rigs import add_rig, joints_of

_FIGURE = "plausible_figure"  # on an armature, a checksum of the bones that it was built from


def make_figure(ledger: Ledger, shot: Shot, name: str, bones: Sequence[Bone]) -> Any:
    """Returns the last bake's rig, with new bones and skin if the figure has changed, or a new rig."""
    checksum = str(zlib.crc32(repr((bones, shot.unit)).encode()))
    ledger.reuse(Purpose.FIGURE, Collection)
    rig, skin = ledger.reuse(Purpose.FIGURE), ledger.reuse(Purpose.SKIN)
    if rig is None or skin is None:
        for each in filter(None, (rig, skin)):
            ledger.discard(each)
        rig, skin = _build(ledger, shot.scene, name, bones)
    elif not _is_built_from(rig.data, checksum, bones, shot.unit):
        new_rig, new_skin = _build(ledger, shot.scene, name, bones)
        if len(skin.data.materials) == len(new_skin.data.materials):
            ledger.keep_materials(skin.data, new_skin.data)
        rig.data, skin.data = new_rig.data, new_skin.data
        depsgraph_of(shot.scene)  # which gives it its new pose
        for each in (*new_rig.users_collection, new_rig, new_skin):
            ledger.discard(each)
    else:
        for block in (rig.data, skin.data, *skin.data.materials):
            ledger.retain(block)
    rig.data[_FIGURE] = checksum
    return rig


def _is_built_from(armature: Any, checksum: str, bones: Sequence[Bone], unit: float) -> bool:
    """One from 0.1.0 has no checksum, and is judged by its joints."""
    joints = joints_of(bones)
    if any(each.name not in armature.bones for each in joints):
        return False
    if _FIGURE in armature:
        return armature[_FIGURE] == checksum
    heads = [armature.bones[each.name].head_local * unit for each in joints]
    return np.allclose(heads, [each.head for each in joints], atol=1e-5)


def _build(ledger: Ledger, scene: Scene, name: str, bones: Sequence[Bone]) -> tuple[Any, Any]:
    """Returns a new rig and its skin, in a collection of their own."""
    with _keeping_selection(scene):
        stage = Stage(scene, name, is_example=False)
        ledger.made(stage.collection, Purpose.FIGURE)
        try:
            rig = add_rig(stage, name, bones)
        finally:  # so that a failure leaves nothing behind
            for each in stage.collection.objects:
                ledger.made(each, Purpose.FIGURE if each.type == "ARMATURE" else Purpose.SKIN)
                for block in (each.data, *getattr(each.data, "materials", ())):
                    ledger.made(block)
    return rig, next(each for each in stage.collection.objects if each != rig)


@contextmanager
def _keeping_selection(scene: Scene) -> Iterator[None]:
    layer, posing = layer_of(scene), bpy.context.mode == "POSE"
    selected, active = set(layer.objects.selected), layer.objects.active
    if posing:
        bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        for each in layer.objects:
            each.select_set(each in selected, view_layer=layer)
        layer.objects.active = active
        if posing:
            bpy.ops.object.mode_set(mode="POSE")
