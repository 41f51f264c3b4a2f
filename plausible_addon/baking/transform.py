"""Bakes motions to an object's location and rotation.

A plain object just gets an action. Any other follows a keyed helper Empty through a last Copy
Transforms, and only during its spans, so the animator's keys, parents and constraints stay theirs.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object

from ...core.audit.subjects import allowed_depth
from ...core.errors import require
from ...core.maths import key_fitting
from ...core.maths.key_fitting import Curves
from ...core.maths.rotation_modes import angles_between, to_channels
from ...core.maths.spin_fitting import fit_spin
from ...core.maths.vectors import Floats, Ints, floats, norm
from ...core.model.motion import Motion
from ...core.work import Work, one_by_one, portion
from ..scene.shot import Shot
from ..scene.timing import key_frames_per_frame
from ..storage.ledger import (
    SWITCH,
    Ledger,
    Purpose,
    bobbing_constraints,
    has_deltas,
    is_animated_by_hand,
    rotation_path,
    source_value,
)
from .fcurves import write_curves

# The bake is within 1 degree, and the smaller of 1 mm and 0.5% of the size. The fit aims lower,
# to leave room for single precision and for the error between its samples.
_ANGLE = math.radians(0.6)
_LENGTH, _SHARE_OF_SIZE = 0.0005, 0.0025
_CLOSE = 0.07  # of the depth that the audit allows; the fit's tolerance where it is near anything
_LEAST_CLOSE = 1e-5  # metres
_MOST_TURN = 0.5  # radians between two samples
_SCALE = 0.001  # the share by which a squash may be off
_SHORTEST_RISE = 0.75  # frames from an apex to a corner; a shorter hop gets no key at its top
_LEAST_SPIN = math.pi / 2  # radians in all; a body that turns less keeps its ordinary channels
FOLLOW = "Plausible"  # the name of a constraint that ties something to its helper


@dataclass(frozen=True, eq=False)
class Span:
    """A stretch of time for which a motion drives the object."""

    motion: Motion
    pivot: Floats  # as in `Take.pivots`
    handed_back: float | None = None  # when the animator's own animation starts to take over
    squash: Callable[[Floats], Floats] | None = None  # seconds -> (samples, 3) factors on the scale
    slack: float = 1.0  # multiplies the fit's tolerances; planted feet need less
    spacing: float = key_fitting.SPACING  # frames between the fit's samples
    additive: bool = False  # the motion is added to the object's own, rather than put in its place
    close_calls: Floats | None = None  # as in `MemberRecord`
    inner_radius: float | None = None  # of a rigid body, in metres


class _Channels(NamedTuple):
    path: str
    lanes: tuple[int, ...] = ()  # as in `write_curves`


def plan_transform_keys(shot: Shot, obj: Object, spans: Sequence[Span]) -> Work[Callable[[], None]]:
    """Fits the keys now, and returns what writes them."""
    release = round(shot.clock.frame(spans[0].motion.start), 4)
    source = shot.source(obj, [release])
    require(
        not source.is_sheared,
        f"'{obj.name}' is sheared by a parent with an uneven scale, which keys cannot express. "
        "Apply the parent's scale, or unparent it.",
    )
    additive = spans[0].additive
    scale = source.scales[0]
    plain = is_plain(obj) and not additive and all(span.handed_back is None for span in spans)
    as_spin = _is_keyed_as_spin(shot, spans)
    plain &= not as_spin or rotation_path(obj.rotation_mode) == "rotation_euler"
    mode = obj.rotation_mode if plain else "XYZ" if as_spin else "QUATERNION"
    start = floats(source_value(obj, rotation_path(mode))[:]) if plain else None
    vertices = shot.mesh(obj).vertices * scale * shot.unit
    fits = [_fit_span(shot, each, mode, start, scale, vertices, as_spin) for each in spans]
    fitted = yield from one_by_one(fits)
    channels = {own: key_fitting.joined([each[own] for each in fitted]) for own in fitted[0]}
    stretch = key_frames_per_frame(shot.scene)
    matrix = shot.source_matrices(obj, [release])[0] if plain else None
    switch = _switch(shot, spans)

    def write() -> None:
        ledger = Ledger(obj)
        owner = obj
        if matrix is not None:
            ledger.keep_source(matrix)
            for path in dict.fromkeys(each.path for each in channels):
                ledger.keep(path)
        else:
            owner = _follow_helper(ledger, shot, np.ones(3) if additive else scale, additive)
            owner.rotation_mode = mode
        ledger.new_action(f"{obj.name} Bake", owner)
        for (path, lanes), curves in channels.items():
            write_curves(owner, path, curves, "Object Transforms", stretch=stretch, lanes=lanes)
        if owner != obj:
            write_curves(owner, f'["{SWITCH}"]', switch, stepped=True, stretch=stretch)

    return write


def fit_keys(
    shot: Shot,
    frames: Floats,
    values: Floats,
    corners: Ints,
    error: key_fitting.Error,
    apexes: Ints | None = None,
) -> Work[Curves]:
    """Fits (frames, channels) values with the scene's style of keys."""
    if shot.settings.key_style == "FLAT":
        return key_fitting.on_whole_frames(frames, values)
    return (yield from key_fitting.fit(frames, values, corners, error, apexes))


def is_plain(obj: Any) -> bool:
    """Whether an object's own channels are its world transform, and free to be keyed."""
    return (
        obj.parent is None
        and obj.override_library is None
        and not has_deltas(obj)
        and not is_animated_by_hand(obj)
    )


def _is_keyed_as_spin(shot: Shot, spans: Sequence[Span]) -> bool:
    if shot.settings.key_style != "SPIN" or spans[0].inner_radius is None:
        return False
    return sum(float(norm(each.motion.turns).sum()) for each in spans) > _LEAST_SPIN


def _frames_of(shot: Shot, span: Span) -> tuple[float, float]:
    """A span's first and last frames, up to one past each end of the shot, for motion blur."""
    first, last = shot.clock.frames([span.motion.start, span.motion.end]).round(6).tolist()
    first = min(max(first, shot.first_frame - 1), last)
    return first, max(min(last, shot.last_frame + 1), first + 2 * key_fitting.CLOSEST_KEYS)


def _sampling_frames(shot: Shot, span: Span) -> tuple[Floats, Ints, Ints]:
    """Returns the frames on which a fit is judged, and which of them are corners, and apexes."""
    motion, (first, last) = span.motion, _frames_of(shot, span)
    still = norm(np.diff(motion.positions, axis=0)) < 1e-9
    halts = motion.times[1:-1][still[1:] != still[:-1]]
    stirs = (~still | (norm(motion.turns) > 1e-9)).nonzero()[0]
    active = motion.times[[stirs[0], stirs[-1] + 1] if len(stirs) else [0, 0]]
    kinks = shot.clock.frames([*motion.events.times, *halts, span.handed_back or motion.end])
    turn = norm(motion.spins).max(initial=0) * float(np.ptp(shot.clock.seconds([first, first + 1])))
    is_coarse = span.spacing > key_fitting.SPACING and turn * span.spacing > _MOST_TURN
    spacing = key_fitting.SPACING if is_coarse else span.spacing
    tops, others = (
        shot.clock.frames(motion.apexes(floats(shot.gravity))),
        np.sort([first, *kinks, last]),
    )
    after = others.searchsorted(tops).clip(1, len(others) - 1)
    tops = tops[np.minimum(tops - others[after - 1], others[after] - tops) >= _SHORTEST_RISE]
    moving = shot.clock.frames(active) if span.squash is None else None
    frames, bounds = key_fitting.sampling_frames(
        first, last, np.append(kinks, tops), spacing, moving
    )
    is_apex = np.isin(frames[bounds], tops)
    return frames, bounds[~is_apex], bounds[is_apex]


def _tolerances(shot: Shot, span: Span, frames: Floats, vertices: Floats) -> tuple[Floats, Floats]:
    """Returns the metres and the radians by which the keys may be out on each frame."""
    sizes = np.ptp(vertices, axis=0) if len(vertices) else np.array([np.inf])
    length = min(_LENGTH, _SHARE_OF_SIZE * sizes.max())
    # An error in the turn swings the centre about an origin that is off it.
    angle = min(_ANGLE, 0.8 * length / (float(norm(span.pivot)) + 1e-12))
    lengths, angles = (np.full(len(frames), span.slack * each) for each in (length, angle))
    if span.close_calls is not None:
        # A corner that is very near a whole frame is sampled in its place.
        is_whole = np.abs(frames - frames.round()) < key_fitting.CLOSEST_KEYS
        stood_for = np.where(is_whole, frames.round(), frames.round(3))
        close = np.isin(stood_for, shot.clock.frames(span.close_calls).round(3))
        lengths[close] = min(length, max(_CLOSE * allowed_depth(sizes.min()), _LEAST_CLOSE))
        reach = norm(vertices).max(initial=0.0)
        if span.inner_radius is not None:  # the rounder it is, the less a turn changes its depth
            outer = norm(vertices - span.pivot).max(initial=0.0)
            lever = math.sqrt(max(outer**2 - span.inner_radius**2, 0.0)) + norm(span.pivot)
            reach = min(reach, lever)
        angles[close] = np.minimum(angle, lengths[close] / (reach + 1e-12))
    return lengths, angles


def _fit_span(
    shot: Shot,
    span: Span,
    mode: str,
    start: Floats | None,
    scale: Floats,
    vertices: Floats,
    as_spin: bool,
) -> Work[dict[_Channels, Curves]]:
    motion, (frames, corners, apexes) = span.motion, _sampling_frames(shot, span)
    lengths, angles = _tolerances(shot, span, frames, vertices)
    seconds = shot.clock.seconds(frames)
    poses = motion.sample(seconds)
    squash = np.ones((len(frames), 3)) if span.squash is None else span.squash(seconds)
    origins = poses.to_world(-span.pivot * squash) / shot.unit

    def location_error(fitted: Floats, rows: Any) -> Floats:
        return norm(fitted - origins[rows]) * shot.unit / lengths[rows]

    def scale_error(fitted: Floats, rows: Any) -> Floats:
        return norm(fitted / scale - squash[rows]) / _SCALE / span.slack

    def fit_rotation() -> Work[dict[_Channels, Curves]]:
        if as_spin:
            spin, aim, remainder = yield from fit_spin(
                frames, poses.orientations, corners, angles, mode
            )
            lanes = tuple(map("XYZ".index, mode))
            return {
                _Channels("rotation_euler"): remainder,
                _Channels("delta_rotation_euler", lanes[:1]): spin,
                _Channels("delta_rotation_euler", lanes[1:]): aim,
            }
        turns = to_channels(poses.orientations, mode, start)

        def error(fitted: Floats, rows: Any) -> Floats:
            return angles_between(fitted, turns[rows], mode) / angles[rows]

        return {
            _Channels(rotation_path(mode)): (
                yield from fit_keys(shot, frames, turns, corners, error)
            )
        }

    moving = fit_keys(shot, frames, origins, corners, location_error, apexes)
    fitted = {_Channels("location"): (yield from portion(moving, 0.0, 0.4))}
    fitted |= yield from portion(fit_rotation(), 0.4, 0.9)
    if span.squash is not None:
        scaling = fit_keys(shot, frames, squash * scale, corners, scale_error)
        fitted[_Channels("scale")] = yield from portion(scaling, 0.9, 1.0)
    return fitted


def _switch(shot: Shot, spans: Sequence[Span]) -> Curves:
    """Keys that are 1 during the spans, and 0 where the animator has the object."""
    keys = [(_frames_of(shot, spans[0])[0] - 1, 0.0)]
    for span in spans:
        first, last = _frames_of(shot, span)
        keys.append((first, 1.0))
        if span.handed_back is not None:
            keys.append((last, 0.0))
    frames, values = np.array(keys).T
    return Curves(frames, values[:, None])


def _follow_helper(ledger: Ledger, shot: Shot, scale: Floats, additive: bool) -> Object:
    obj = ledger.obj
    helper = ledger.new_object(Purpose.HELPER, f"{obj.name} Bake")
    helper.scale = scale
    helper.empty_display_size = 0.5 * float(np.abs(shot.mesh(obj).vertices).max(initial=0.02))
    helper[SWITCH] = 0.0
    follow = ledger.new_constraint(obj, "COPY_TRANSFORMS", FOLLOW, helper)
    follow.mix_mode = "BEFORE_FULL" if additive else "REPLACE"
    if bobbing := bobbing_constraints(obj):  # water rocks it after its own motion
        ledger.move(obj.constraints, follow, obj.constraints.find(bobbing[0].name))
    drive_influence(ledger, follow, helper)
    return helper


def drive_influence(ledger: Ledger, follow: Any, helper: Object) -> None:
    """Turns a constraint on while the helper's keyed switch is."""
    curve = ledger.new_driver(follow.path_from_id("influence"))
    # An average is evaluated without Python, so it plays with scripts turned off.
    curve.driver.type = "AVERAGE"
    target = curve.driver.variables[0].targets[0]
    target.id, target.data_path = helper, f'["{SWITCH}"]'
