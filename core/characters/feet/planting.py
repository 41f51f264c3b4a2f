"""From a take of routes to one whose characters have their feet planted and their heads turned."""

from dataclasses import replace

import numpy as np

from ...errors import require
from ...maths import rotations
from ...maths.vectors import UP, Floats, at_index, floats, norm, tangents, unit
from ...model.miss import Miss
from ...model.motion import Poses
from ...model.take import Take
from ...work import Work
from ..playback import poses_along
from ..records import CharacterRecord
from ..setup import FlockSetup
from .faults import foot_faults, shin_note
from .filters import windows
from .gaze import look_at
from .ground import GroundMap
from .legs import RouteFrames, plant_legs
from .posing import PosedRig, arcs_between
from .records import FootworkRecord
from .rig import OWNER, Footwork, RigTables
from .skin_note import skin_note

_FACE = 0.9  # of a character's height
_SETTLING = 0.1  # seconds about a blend, in which a foot may still take a step for it


def plant_flock(setup: FlockSetup, take: Take) -> Work[Take]:
    up = floats(setup.up)
    frame = np.array([*tangents(up), up])  # turns the world so that Z is up
    details, misses, notes = dict(take.details), list(take.misses), list(take.notes)
    ground = None
    for member, character in enumerate(setup.characters):
        if (footwork := character.footwork) is None:
            continue
        record = FootworkRecord(np.array(footwork.phases, dtype=np.int64), footwork.substeps)
        if footwork.tables is not None:
            ground = ground or _ground_map(setup, take, frame)
            rig, faults = _posed(setup, take, member, frame, ground)
            record, misses = _with_channels(record, rig), misses + faults
            if footwork.tables.legs:
                ticks, length = _ticks(setup, footwork), _leg_length(footwork.tables, footwork)
                notes += shin_note(setup, member, rig, ticks, frame, length)
                notes += skin_note(setup, member, rig, ticks, frame)
        details |= record.details(member)
        notes += [each.replace(OWNER, character.chain.owner) for each in footwork.notes]
        yield (member + 1) / len(setup.characters)
    return replace(take, details=details, misses=tuple(misses), notes=tuple(dict.fromkeys(notes)))


def _ground_map(setup: FlockSetup, take: Take, frame: Floats) -> GroundMap:
    places = np.concatenate([each.positions for each in take.motions]) @ frame[:2].T
    margin = 2 * max(max(each.size, each.radius) for each in setup.characters)
    return GroundMap(setup.colliders, frame, places.min(0) - margin, places.max(0) + margin)


def _posed(
    setup: FlockSetup, take: Take, member: int, frame: Floats, ground: GroundMap
) -> tuple[PosedRig, list[Miss]]:
    character, walk = setup.characters[member], CharacterRecord.of(take, member).walk
    footwork = character.footwork
    assert footwork is not None
    tables = footwork.tables
    assert tables is not None
    ticks = _ticks(setup, footwork)
    route, upright = take.motions[member].sample(ticks * setup.tick), rotations.from_matrix(frame)
    turned = rotations.multiply(
        route.orientations, rotations.inverse(floats(character.orientation))
    )
    turned = rotations.multiply(upright[None], turned)
    carried = Poses(route.positions @ frame.T, rotations.multiply(turned, floats([footwork.turn])))
    samples = tables.samples(poses_along(tables.clips, walk, ticks))
    rig = PosedRig(tables, samples, carried, footwork.scale)

    step, ups = setup.tick / footwork.substeps, rotations.rotate(turned, floats(setup.up))
    visits, shares = walk.mix(ticks)
    arrivals = np.diff(walk.states[visits], prepend=walk.states[visits[:1]]) != 0
    changing = (
        windows(floats((shares < 1) | arrivals), max(round(_SETTLING / step), 1)).max(axis=1) > 0
    )
    carriage = RouteFrames(
        carried.positions + ups * tables.floor * abs(footwork.scale), arcs_between(UP, ups),
        unit(rotations.rotate(turned, floats(character.forward)) * (1 - UP)),
        character.chain.airborne[walk.states_at(ticks, character.chain.held)], changing, step,
    )  # fmt: skip
    faults: list[Miss] = []
    if tables.legs:
        feet = plant_legs(rig, carriage, ground)
        faults += foot_faults(setup, member, feet, ticks, frame, _leg_length(tables, footwork))
    if (gaze := footwork.gaze) is not None:
        seen = gaze.targets if gaze.fellow is None else _face_of(setup, take, member, gaze.fellow)
        targets, weights = (_at_ticks(each, ticks) for each in (seen, gaze.weights))
        look_at(rig, carriage, floats(footwork.facing), targets @ frame.T, weights)
    return rig, faults


def _ticks(setup: FlockSetup, footwork: Footwork) -> Floats:
    return np.arange((setup.ticks - 1) * footwork.substeps + 1) / footwork.substeps


def _face_of(setup: FlockSetup, take: Take, member: int, stream: int) -> Floats:
    """Returns the (ticks, 3) places of the face of the character that a member looks at."""
    fellows = [index for index, each in enumerate(setup.characters) if each.stream == stream]
    require(
        fellows,
        f"'{setup.characters[member].name}' looks at a character that is not solved before it. "
        "Lock that first, or pick another target.",
    )
    height = _FACE * setup.characters[fellows[0]].size
    return take.motions[fellows[0]].positions_at(setup.times) + height * floats(setup.up)


def _leg_length(tables: RigTables, footwork: Footwork) -> float:
    return max(each.length for each in tables.legs) * abs(footwork.scale)


def _at_ticks(values: Floats, ticks: Floats) -> Floats:
    return at_index(values, ticks) if len(values) > 1 else values.repeat(len(ticks), axis=0)


def _with_channels(record: FootworkRecord, rig: PosedRig) -> FootworkRecord:
    controls, (turns, locations) = rig.tables.controls, rig.channels()
    names = np.array([each.name for each in controls])
    turned = np.array([each.turns for each in controls])
    moved = np.array([each.to_location is not None for each in controls])
    reaches = [norm(rig.heads[each.foot] - rig.heads[-1]).max() for each in rig.tables.legs]
    return replace(
        record, reach=max(reaches, default=None),
        turned=names[turned], turns=turns[:, turned].astype(np.float32),
        moved=names[moved], locations=locations[:, moved].astype(np.float32),
    )  # fmt: skip
