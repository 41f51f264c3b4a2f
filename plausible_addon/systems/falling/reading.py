"""From an object, and the scene's force fields, to a `FallSetup`."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ....core.falling.bending.flexure import Flexure
from ....core.falling.setup import LIQUID_GUST, FallSetup, Releases
from ....core.falling.sheet import AIR, WATER, Fluid, Outline, Prototype, Sheet
from ....core.maths import rotations
from ....core.maths.vectors import cross, floats, norm, vector
from ...host.props import settings_of
from ...scene.reading import may_move
from ...scene.shot import Shot
from .emitter import read_releases
from .sources import envelope, outline_of, read_sources, release_frame, sheet_points
from .water import ignored_waters, sinks, waters_of
from .wind import read_wind


def read_setup(shot: Shot, obj: Object) -> FallSetup:
    settings, own = settings_of(obj), settings_of(obj).faller
    frame = release_frame(shot, obj)
    outline = outline_of(shot, obj, frame)
    custom = Fluid(own.fluid_density, own.viscosity * 1e-6)
    fluid = {"AIR": AIR, "WATER": WATER}.get(own.fluid, custom)
    waters = waters_of(shot, obj)
    if waters and fluid == WATER:  # then the water is where the scene has it
        fluid = AIR
    weight = settings.mass / outline.area if own.use_mass else own.weight / 1000
    gust = own.gust * shot.unit * (1.0 if fluid.is_gas else LIQUID_GUST)
    main, before, after = map(Prototype.__members__.get, (own.regime, own.before, own.after))
    colliders, emitter = shot.collider_objects(obj), None
    if own.emitter in colliders and not own.arranged:
        if shot.rules:
            emitter = shot.identity(own.emitter)
        else:
            colliders = [each for each in colliders if each != own.emitter]
    if sinks(shot, obj):
        colliders = [each for each in colliders if each not in shot.ponds(obj)]
    wind, omissions = shot.remember(("wind", gust, shot.rules), lambda: read_wind(shot, gust))
    wind = replace(wind, is_sheltered=bool(shot.rules and own.sheltered and wind.top_speed))
    hangs = shot.rules and wind.top_speed and frame > shot.first_frame and not may_move(obj)
    hangs = hangs and own.emitter is None and not own.arranged
    sheet = Sheet(outline.chord, weight, own.density, fluid, float(norm(floats(shot.gravity))))
    frames, mounts, picks = shot.clock.seconds(shot.stored_frames), None, None
    if own.emitter is None:
        releases = _single_release(shot, obj, outline, frame)
    else:
        sources = read_sources(shot, obj)
        releases, mounts, picks = read_releases(shot, obj, outline, sources, frame)
        outline, picks = (
            (outline, None) if own.meshes is None else (envelope(outline, sources), picks)
        )
    if shot.rules >= 2:
        outline = outline.holding(sheet_points(shot, obj))
    return FallSetup(
        obj.name, outline, sheet, releases,
        end=shot.clock.second(shot.last_frame + 1),
        colliders=shot.as_colliders(colliders),
        wind=wind, waters=waters, clock=shot.clock,
        omissions=(*omissions, *ignored_waters(shot, obj)),
        hangs_from=shot.clock.second(shot.first_frame) if hangs else None,
        up=vector(shot.up), main=main, before=before, after=after,
        fall_height=own.fall_height * shot.unit if own.arranged else None,
        frames=None if own.emitter is None else frames,
        goals=shot.goals(obj), variability=shot.variability, stream=shot.stream(obj),
        flexure=Flexure(own.bending_length * shot.unit, frames) if own.bends else None,
        emitter=emitter, mounts=mounts, picks=picks, unseen=own.unseen and own.emitter is not None,
    )  # fmt: skip


def _single_release(shot: Shot, obj: Object, outline: Outline, frame: int) -> Releases:
    source = shot.source(obj, [frame])
    centres = source.positions + rotations.rotate(source.orientations, outline.centre)
    own, velocity = settings_of(obj).faller, np.zeros(3)
    if not own.arranged:
        velocity = floats(own.velocity) * shot.unit
    if shot.rules and not own.arranged:
        _, _, animated, spin = shot.launch(obj, frame)
        velocity += animated + cross(spin, centres[0] - source.positions[0])
    times = np.array([shot.clock.second(frame)])
    return Releases(centres, source.orientations, times, velocity[None] if velocity.any() else None)
