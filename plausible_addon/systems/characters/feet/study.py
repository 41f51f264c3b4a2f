"""What is learnt by evaluating a rig in all its clips. It is done once for a flock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .....core.characters.clips import ground_velocity
from .....core.characters.feet.gait import SoleTracks, floor_of
from .....core.characters.feet.rig import RigSamples, RigTables, SkinProbes
from .....core.characters.playback import ClipTable
from .....core.errors import require
from .....core.maths.vectors import Array, Floats, dot, floats, norm
from .....core.model.digest import digest
from .....core.work import Work, at
from ..rest_skin import RestSkin
from ..settings import chain_of
from ..skeleton import Skeleton, travel_of
from . import limbs
from .body_skin import read_probes
from .foot_skin import read_soles
from .mechanism import Mechanism
from .sampling import BoneMatrices, RigSampler

_UNFOUND = "its legs were not found. Name them under Feet"


@dataclass(frozen=True, eq=False)
class RigStudy:
    """Each list has an item for each state."""

    poses: list[Floats]  # of its clips, on the spot
    strides: list[Floats]  # as in `Clip`
    tracks: list[SoleTracks]  # empty if it has no legs
    tables: RigTables | None  # whose clips are as their actions start, and do not yet loop
    hindrance: str  # why its feet cannot be planted, as a phrase and its cure


def study_rig(
    rig: Any, skeleton: Skeleton, clips: list[Floats], flying: list[bool], up: Floats,
    studies: dict[Any, Any] | None,
) -> Work[RigStudy]:  # fmt: skip
    require(rig.mode != "EDIT", f"'{rig.name}' is in Edit Mode. Leave that first.")
    require(
        rig.data.pose_position == "POSE",
        f"'{rig.name}' is in its Rest Position, where no clip shows. Set it to Pose Position.",
    )
    own, sampler = chain_of(rig), RigSampler(rig, skeleton.columns)
    legs = limbs.find_legs(rig, own.legs, up)
    head = limbs.find_head(rig, own.head) if own.look_at else None
    names = [[each and each.name for each in limb] for limb in (*legs, head or ())]
    inputs = (list(skeleton.columns), clips, flying, up, sampler.unkeyed, names, own.plant_feet)
    key, studies = ("rig", rig.session_uid, digest(inputs)), {} if studies is None else studies
    if key in studies:
        return studies[key]

    deforming = [each.bone.use_deform for each in rig.pose.bones]
    deforming = deforming if any(deforming) else [True] * len(deforming)
    ends = yield from at(sampler.evaluate(np.concatenate([e[[0, -1]] for e in clips])), 0.0)
    heads = floats(ends.posed[:, deforming][..., :3, 3])
    travels = [travel_of(each, up) for each in np.split(heads, len(clips))]
    poses = [
        skeleton.on_the_spot(*e) if e[1].any() else e[0] for e in zip(clips, travels, strict=True)
    ]
    every = yield from sampler.evaluate(np.concatenate(poses))
    cuts = np.cumsum([len(each) for each in poses])[:-1]
    evaluated = list(map(BoneMatrices, np.split(every.posed, cuts), np.split(every.bases, cuts)))

    tracks = _sole_tracks(rig, legs, every.posed, cuts, up, flying)
    measured = [each.stride() for each in tracks] or [
        _legless_stride(rig, each.posed, deforming, up) for each in evaluated
    ]
    strides = [
        _rounded(travel if travel.any() else stride * (not airborne))
        for travel, stride, airborne in zip(travels, measured, flying, strict=True)
    ]
    mechanism, hindrance = Mechanism(rig, evaluated), ""
    if own.plant_feet and legs:
        hindrance = mechanism.add_legs(legs)
    elif own.plant_feet and limbs.has_leg_names(rig) and np.any(strides):
        hindrance = _UNFOUND
    if head:
        mechanism.add_head(*head)
    tables = None
    if mechanism.parents:
        body = read_probes(rig, legs, mechanism) if mechanism.legs else None
        tables = _tables(mechanism, evaluated, tracks, strides, body, digest(inputs))
    studies[key] = RigStudy(poses, strides, tracks, tables, hindrance)
    return studies[key]


def _sole_tracks(
    rig: Any, legs: Sequence[limbs.Limb], posed: Array, cuts: Array, up: Floats, flying: list[bool]
) -> list[SoleTracks]:
    if not legs:
        return []
    soles = np.stack([each.posed(posed) for each in read_soles(rig, legs, posed, up)], axis=1)
    clips = np.split(soles, cuts)
    floor = floor_of(
        [e for e, airborne in zip(clips, flying, strict=True) if not airborne] or clips, up
    )
    # Its clips may scale it, so its legs are measured as they pose them.
    joints = posed[0, [[rig.pose.bones.find(each.name) for each in leg] for leg in legs], :3, 3]
    length = float(norm(np.diff(floats(joints), axis=1)).sum(axis=1).mean())
    return [SoleTracks(each, up, floor, length) for each in clips]


def _legless_stride(rig: Any, posed: Array, deforming: list[bool], up: Floats) -> Floats:
    """Goes by the heads of its bones, with low ones on the floor. Importers only guess at tails."""
    rests = floats([each.bone.matrix_local for each in rig.pose.bones])[deforming]
    heights = dot(rests[:, :3, 3], up) - dot(rests[:, :3, 3], up).min()
    drops = -(heights * (heights < 0.15 * heights.max()))[:, None] * (up @ rests[:, :3, :3])
    matrices = floats(posed[:, deforming])
    points = matrices[..., :3, 3] + dot(matrices[..., :3, :3], drops[:, None])
    return ground_velocity(points, up, 1 / (len(points) - 1))


def _rounded(stride: Floats) -> Floats:
    """Drops the digits in which one Blender's IK differs from another's."""
    return stride.round(3 - int(np.floor(np.log10(norm(stride))))) + 0.0 if stride.any() else stride


def _tables(
    mechanism: Mechanism, evaluated: list[BoneMatrices], tracks: list[SoleTracks],
    strides: list[Floats], body: tuple[RestSkin, SkinProbes] | None, inputs: str,
) -> RigTables:  # fmt: skip
    clips: list[RigSamples] = []
    probes = body[1] if body else None
    carriers = list(probes.carriers) if probes else []
    for state, each in enumerate(evaluated):
        soles, contacts = np.zeros((len(each.posed), 0, 1, 3)), np.zeros((len(each.posed), 0))
        if mechanism.legs:
            soles, contacts = tracks[state].soles, floats(tracks[state].contacts(strides[state]))
        skin, dips = np.zeros((len(each.posed), 0, 3)), np.zeros((len(each.posed), 0))
        if body is not None:
            skin = body[0].posed(each.posed)
            under = (tracks[state].floor - dot(skin, tracks[state].up)).max(axis=0).clip(0)
            dips = np.tile(under, (len(skin), 1))
        own = mechanism.samples(each, soles, contacts, skin, carriers, dips)
        clips.append(_turned_like(own, clips[0] if clips else own))
    controls, legs = mechanism.controls(), mechanism.legs
    sizes = [np.ptp(tracks[0].soles[0], axis=1) / tracks[0].length] if legs else []
    floor, length = (tracks[0].floor, tracks[0].length) if legs else (0.0, 1.0)
    summary = [np.round(each, 2) for each in (*sizes, floor / length, np.log(length))]
    return RigTables(
        digest((inputs, mechanism.names, [each.name for each in controls], summary)),
        tuple(mechanism.parents), controls, tuple(replace(e, length=length) for e in legs),
        mechanism.hips, mechanism.head, mechanism.rest_turns, floor,
        tuple(ClipTable(each.table(), loops=False) for each in clips),
        tuple(each.shape[1:] for each in clips[0]), probes,
    )  # fmt: skip


def _turned_like(clip: RigSamples, reference: RigSamples) -> RigSamples:
    """Spells its rotations as the library spells the clip's, so that the two blend alike."""

    def near(turns: Floats, others: Floats) -> Floats:
        return turns * np.where(dot(turns, others[0]).mean(axis=0) < 0, -1, 1)[:, None]

    controls = near(clip.control_turns, reference.control_turns)
    return clip._replace(turns=near(clip.turns, reference.turns), control_turns=controls)
