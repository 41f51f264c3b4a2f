"""From characters in the scene to a flock's setup."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from bpy.types import Object

from ....core.characters import signals
from ....core.characters.chain import Chain
from ....core.characters.clips import is_played
from ....core.characters.setup import Character, FlockSetup
from ....core.errors import require
from ....core.maths.vectors import Floats, vector
from ....core.model.digest import digest
from ...host.props import settings_of
from ...scene.cameras import camera_track
from ...scene.shot import Shot
from .assets import CharacterAssets, read_assets, read_chain, tick_of
from .dimensions import dimensions_of
from .drawings import has_views
from .feet.reading import read_footwork
from .grouping import flock_key
from .regions import read_region
from .settings import chain_of
from .signal_levels import levels_of


def read_setup(shot: Shot, members: list[Object]) -> FlockSetup:
    shot.read_starts(members)
    tick = tick_of(shot)
    ticks = math.ceil(shot.end / tick - 1e-6) + 2
    frames = shot.clock.frames(np.arange(ticks) * tick).round(4)
    key = flock_key(members[0])[: 1 if shot.rules else None]
    locked = [
        (found[0].motions[found[1]], dimensions_of(shot, each).radius)
        for each in shot.objects
        if settings_of(each).role == "CHARACTER" and shot.is_frozen(each)
        and flock_key(each)[: 1 if shot.rules else None] == key and (found := shot.take_of(each))
    ]  # fmt: skip
    characters = tuple(shot.part(each, partial(_character, shot, each, frames)) for each in members)
    return FlockSetup(
        characters, ticks, tick, shot.end, frames, shot.colliders(members[0]),
        bystanders=tuple(locked), up=vector(shot.up), variability=shot.variability,
    )  # fmt: skip


def _character(shot: Shot, obj: Object, frames: Floats) -> Character:
    own, assets = chain_of(obj), read_assets(shot, obj)
    chain, source = _played_chain(shot, obj, assets), shot.source(obj, [shot.first_frame])
    usual = next((each.name for each in own.states if each.plays == "LOOP"), chain.names[0])
    first = settings_of(obj).character.first or own.first or usual
    require(first in chain.numbers, f"'{obj.name}' has no state '{first}' to start in. Pick one.")
    camera = None
    if has_views(assets.drawings):
        camera = camera_track(shot)
        require(camera, f"'{obj.name}' has views, but the scene has no camera. Add one.")
    rows = assets.drawings
    shown = list(dict.fromkeys(each and each.obj for row in rows for each in row))
    drawings = [[each and (shown.index(each.obj), each.frame) for each in row] for row in rows]
    size, radius, footprints, sole, dips = dimensions_of(shot, obj)
    footwork = read_footwork(shot, obj, assets, frames)
    has_legs = footwork and footwork.tables and footwork.tables.legs
    is_unplanted = not has_legs and (study := assets.library.study) and study.tracks
    return Character(
        obj.name, chain, vector(source.positions[0]), tuple(source.orientations[0].tolist()),
        forward=vector(assets.forward), size=size, radius=radius,
        first=chain.numbers[first], staggered=settings_of(obj).character.staggered,
        wander=own.wander, turn_limit=own.turn_limit, climb=own.climb,
        flight_height=own.flight_height * shot.unit, lean=own.lean, best=own.best, power=own.power,
        bias=shot.remember(("bias", own.id_data), lambda: _bias(shot, own, frames)),
        region=read_region(shot, obj), goals=shot.goals(obj),
        step=own.step * shot.unit if own.use_step else None, footprints=footprints,
        slope=round(own.slope, 4), finals=tuple(e.name for e in own.states if e.plays == "FINAL"),
        stream=shot.stream(obj), family=shot.identity(own.id_data),
        appearance=digest((assets.library.signature, drawings, camera, own.bake_to)),
        footwork=footwork, dips=dips if has_legs else None,
        sole=sole if has_legs else None, unplanted_sole=sole if is_unplanted else None,
    )  # fmt: skip


def _played_chain(shot: Shot, obj: Object, assets: CharacterAssets) -> Chain:
    """Returns its chain without the transitions that the way its states play rules out."""
    chain = read_chain(shot, obj, assets)
    plays = {each.name: each.plays for each in chain_of(obj).states}
    cued = frozenset(e.state for e in settings_of(obj).goals if plays.get(e.state) == "FINAL")
    for goal in (each for each in settings_of(obj).goals if each.kind == "STATE"):
        require(
            plays.get(goal.state) != "IGNORE",
            f"'{obj.name}' ignores its state '{goal.state}'. Change how that Plays, or pick another.",
        )

    def played() -> Chain:
        kept = [e for e in chain.transitions if is_played(plays, e.source, e.target, cued)]
        return replace(chain, transitions=tuple(kept))

    return shot.remember(("played", chain, cued), played)


def _bias(shot: Shot, own: Any, frames: Floats) -> Floats | None:
    bias, levels = np.zeros((len(frames), len(own.states) + 1)), {}
    for column, state in enumerate(own.states):
        if state.signal:
            signal = own.signals.get(state.signal)
            require(
                signal,
                f"'{own.id_data.name}' has no signal '{state.signal}' for its state '{state.name}'. "
                "Add it, or pick another.",
            )
            if state.signal not in levels:
                levels[state.signal] = levels_of(shot, signal, frames)
            bias[:, column] = signals.bias(levels[state.signal], state.liked, signal.strength)
    return bias if levels else None
