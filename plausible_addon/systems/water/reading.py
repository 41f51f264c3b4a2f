"""From a flat mesh, and whatever it meets, to a `WaterSetup`."""

import numpy as np
from bpy.types import Object

from ....core.errors import require
from ....core.maths.vectors import Floats, floats, norm, vector
from ....core.water.grid import Grid
from ....core.water.setup import Rain, WaterSetup
from ...baking.meshes import MOST_MEGABYTES
from ...host.props import settings_of
from ...host.versions import assigned_fcurves
from ...scene.shot import Shot
from ...scene.timing import key_frames_per_frame
from ...scene.waters import read_waves
from .container import read_container, with_rim
from .space import PondSpace, read_space
from .surroundings import HULL_RULES, Surroundings


def read_setup(shot: Shot, obj: Object) -> WaterSetup:
    own, space = settings_of(obj).water, read_space(shot, obj)
    _refuse_if_too_large(shot, obj, space)
    container = read_container(shot, obj, space)
    around, rain = Surroundings(shot, obj, space, container), None
    if own.rain:
        cloud = None if own.rain_from is None else around.cloud(own.rain_from)
        rain = Rain(_rain_rates(shot, obj), own.rain_size * shot.unit, cloud)
    axes = space.to_world[:3, :3].T
    waves = read_waves(shot, obj, axes, space.to_world[:3, 3])
    flows = bool(waves or (shot.rules >= HULL_RULES and container is None))
    return WaterSetup(
        obj.name, space.vertices, space.triangles, shot.clock.seconds(shot.stored_frames),
        depth=own.depth * shot.unit, across=space.across, to_world=space.to_world,
        gravity=float(norm(floats(shot.gravity))), damping=own.damping, ripples=own.ripples,
        spray=own.spray, spray_speed=own.spray_speed * shot.unit,
        spray_size=own.spray_size * shot.unit, landing=own.landing, rain=rain,
        ground=tuple(around.ground), movers=tuple(around.movers), floaters=tuple(around.floaters),
        swarms=tuple(around.swarms), jumpers=tuple(around.jumpers),
        form=f"{own.form} {own.sides} {space.keeps_mesh}",
        variability=shot.variability, stream=shot.stream(obj),
        container=container and with_rim(container, around.ground, space),
        waves=waves, current=vector(axes @ floats(own.current) * shot.unit * flows + 0.0),
        skips=floats(around.skips) if around.skips else None, open_hulls=tuple(around.open_hulls),
    )  # fmt: skip


def _refuse_if_too_large(shot: Shot, obj: Object, space: PondSpace) -> None:
    own = settings_of(obj).water
    grid = Grid.over(space.vertices, space.across)
    vertices = len(space.vertices) if space.keeps_mesh else grid.count
    bytes_each = 4 if own.form == "NODES" else 12 * (1 + own.sides)
    megabytes = vertices * (shot.last_frame - shot.first_frame + 3) * bytes_each / 1e6
    fitting = int(space.across * np.sqrt(MOST_MEGABYTES / megabytes)) - 2
    require(
        megabytes <= MOST_MEGABYTES,
        f"The bake of '{obj.name}' would take {megabytes:,.0f} MB, and the most is "
        f"{MOST_MEGABYTES:,} MB. Set its Resolution to {max(fitting, 8)} or less, or shorten the shot.",
    )


def _rain_rates(shot: Shot, obj: Object) -> Floats:
    frames = shot.stored_frames * key_frames_per_frame(shot.scene)
    for curve in assigned_fcurves(obj):
        if curve.data_path == "plausible.water.rain_rate" and not curve.mute:
            return np.maximum([curve.evaluate(frame) for frame in frames.tolist()], 0.0)
    return np.full(len(frames), settings_of(obj).water.rain_rate)
