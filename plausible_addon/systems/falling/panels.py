"""A faller's part of the sidebar, with the phase diagram."""

from functools import partial
from typing import Any

import bpy
import numpy as np

from ....core.falling.records import FallRecord
from ....core.falling.sheet import Prototype, regime
from ....core.maths.vectors import Floats
from ...host.props import settings_of
from ...storage.store import stored_take
from ...ui.layout import RolePanel, fields, optional, sentence
from ...ui.pictures import picture

_SIZE = 160
_REYNOLDS, _INERTIA = (1.0, 5.0), (-3.5, 0.0)  # powers of ten across the diagram, and up it
# By prototype: the icon in the legend, and its colour.
_LEGEND = {
    "05": (0.36, 0.71, 0.92), "04": (0.48, 0.8, 0.48), "03": (0.95, 0.86, 0.33),
    "02": (0.95, 0.64, 0.33), "06": (0.55, 0.35, 0.85), "07": (0.78, 0.45, 0.72),
}  # fmt: skip


def diagram(reynolds: float, inertia: float) -> Floats:
    across, upward = np.meshgrid(np.linspace(*_REYNOLDS, _SIZE), np.linspace(*_INERTIA, _SIZE))
    colours = 0.8 * np.array(list(_LEGEND.values()))[regime(10**across, 10**upward)]
    colours[(across % 1 < 0.025) | (upward % 1 < 0.022)] *= 0.8
    distances = np.hypot(
        across - np.clip(np.log10(reynolds), *_REYNOLDS),
        upward - np.clip(np.log10(inertia), *_INERTIA),
    )
    colours[distances < 0.14], colours[distances < 0.09] = 0.0, 1.0
    return np.dstack([colours, np.ones((_SIZE, _SIZE))])


def draw_faller(layout: Any, obj: Any) -> None:
    own = settings_of(obj).faller
    custom = ("fluid_density", "viscosity") if own.fluid == "CUSTOM" else ()
    fields(layout, own, "fluid", *custom, "regime", "gust", "sheltered", "use_mass")
    if own.use_mass:
        layout.prop(settings_of(obj), "mass")
    else:
        layout.prop(own, "weight", text="Weight, g/m²")
    optional(layout, own, "bends", "bending_length", "Bends Over")


class PLAUSIBLE_PT_faller_release(RolePanel):
    bl_label = "Release and Swarm"
    role = "FALLER"

    def draw_settings(self, layout: Any, obj: Any) -> None:
        own = settings_of(obj).faller
        label = "Lands On" if own.arranged else "On Frame"
        optional(layout, own, "use_release_frame", "release_frame", label)
        if not own.arranged:
            fields(layout, own, "velocity")
        swarm = () if own.emitter is None else ("source", "count")
        fields(layout, own, "emitter", *swarm)
        if swarm:
            thrown = () if own.arranged else ("normal_speed", "velocity_spread")
            layout.prop(own, "spread_frames", text="Over Frames")
            fields(layout, own, *thrown, "meshes", "size_spread")
            layout.row(heading="Unseen").prop(own, "unseen", text="Until Released")
        optional(layout, own, "arranged", "fall_height", "Ends Here, From")


class PLAUSIBLE_PT_faller_regime(RolePanel):
    bl_label = "Phase Diagram"
    role = "FALLER"

    def draw_settings(self, layout: Any, obj: Any) -> None:
        fields(layout, settings_of(obj).faller, "density", "before", "after")
        scene: Any = bpy.context.scene
        stored = stored_take(scene, obj)
        if stored is None or not stored.is_readable:
            return
        reynolds, inertia, speed, _ = FallRecord.of(stored.take).numbers.tolist()
        picture(layout, ("phase", reynolds, inertia), partial(diagram, reynolds, inertia))
        legend = layout.grid_flow(columns=2, align=True)
        for each, icon in zip(Prototype, _LEGEND, strict=True):
            legend.label(text=each.name.title(), icon=f"COLLECTION_COLOR_{icon}")
        place = f"Re {reynolds:,.0f} (across), I* {inertia:.2g} (up)."
        sentence(layout, f"{place} It falls at about {speed:.2g} m/s.")


PANELS = (PLAUSIBLE_PT_faller_release, PLAUSIBLE_PT_faller_regime)
