"""The water's line in the table of systems."""

from typing import Any

import numpy as np
from bpy.types import Object

from ....core.model.take import Take
from ....core.search.workers import Chunk, in_one_piece
from ....core.water.records import WaterRecord
from ....core.water.setup import WaterSetup
from ....core.water.simulate import simulate
from ....core.work import Work
from ...baking.drops import Spray, plan_spray
from ...baking.meshes import FrameRange
from ...host.props import settings_of
from ...scene import reading
from ...scene.shot import Shot
from ...storage.ledger import Ledger, source_data
from ...verbs.sketch import PATH, Sketch
from ...verbs.system import System, Write
from . import examples, panels
from .bobbing import plan_bobbing
from .reading import read_setup
from .space import read_space
from .surface import plan_surface

_STREAK = 1.2  # of its drops
_DRAWN = 60  # paths of drops
_RAIN_DRAWN = 0.01  # seconds of a raindrop's, before it lands


class WaterSystem(System[WaterSetup]):
    examples = examples.EXAMPLES
    live = has_handle = has_mass = False
    rules = 2  # from 1, water that moves sloshes; for 2, see `HULL_RULES`

    def read(self, shot: Shot, members: list[Object]) -> WaterSetup:
        return read_setup(shot, members[0])

    def solver(self, setup: WaterSetup, previous: Take | None) -> Chunk[Take]:
        return in_one_piece(simulate, setup)

    def bake(self, shot: Shot, members: list[Object], take: Take) -> Work[Write]:
        obj, record = members[0], WaterRecord.of(take)
        frames = FrameRange.of(shot, record.times)
        as_nodes = settings_of(obj).water.form == "NODES"
        material = obj.material_slots[0].material if obj.material_slots else None
        spray = Spray(record.drops, record.times, record.to_world, lambda _: material, _STREAK)
        parts = [plan_spray(shot, obj, spray, as_nodes), *plan_bobbing(shot, record, frames)]
        parts.append((yield from plan_surface(obj, read_space(shot, obj), record, frames)))

        def write() -> None:
            ledger = Ledger(obj)
            for part in parts:
                part(ledger)

        return write

    def bake_inputs(self, shot: Shot, obj: Object, take: Take, members: list[int]) -> object:
        """None if it rocks a swarm, whose own bake may since have made another object."""
        if WaterRecord.of(take).bobs:
            return None
        mesh = source_data(obj)
        uvs = [(e.name, reading.read_array(e.uv, "vector", np.float32, 2)) for e in mesh.uv_layers]
        materials = [each.material and each.material.name for each in obj.material_slots]
        return read_space(shot, obj).to_object, uvs, materials

    def first_cut(self, shot: Shot, obj: Object, take: Take, member: int) -> None:
        """Things are meant to go through water."""

    def sketch(self, sketch: Sketch, take: Take, member: int) -> None:
        record = WaterRecord.of(take)
        drops = record.drops
        drops = drops[np.arange(0, len(drops), 1 + len(drops) // _DRAWN)]
        shown = np.where(drops.pulls > 0, drops.lives, np.minimum(drops.lives, _RAIN_DRAWN))
        ages = drops.lives - np.linspace(0, 1, 9)[:, None] * shown
        arcs = drops.positions_after(ages).swapaxes(0, 1)
        sketch.polyline(reading.transformed(arcs, record.to_world), (*PATH[:3], 0.25))

    def draw(self, layout: Any, obj: Object) -> None:
        panels.draw_water(layout, obj)


SYSTEM = WaterSystem()
