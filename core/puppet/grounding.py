"""Lifts a figure's skin out of the ground, and audits what is left.

Contact is soft, so a hard landing sinks in for a few frames, and a rig is never quite the shape of
the figure's discs. The whole figure is moved along the ground's normal, so no pose changes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..audit.audit import skin_depth
from ..audit.deforming import DeformingSubject, faults_in_set
from ..audit.skin_pieces import corners_of
from ..audit.subjects import Fault, FaultKind
from ..geometry.ground import ground_below
from ..geometry.scenery import Scenery
from ..maths.chunks import slices
from ..maths.vectors import Bools, Floats, Ints, dot, floats, norm, unit
from ..work import Work
from .figure import Bone, PuppetFigure
from .overlaps import PosedSkin
from .plane import MotionPlane, Points
from .playback import Playback, capsule_shape
from .posed_props import PropMesh
from .prop_lifts import lift_props
from .prop_pairs import IN_PLANE, PropPairs
from .prop_passages import passages
from .separation import Separation

GIVE = 0.01  # metres by which skin is left in the ground
_HIGHEST = 0.25  # of its height: the most that it is lifted
_LOWEST = 0.06  # likewise, the most that a rig is put down
_BULK = 0.15  # of its height: skin that is further from the figure's, such as a tail, lifts nothing
_FOOT = 0.2  # of its height: skin that is this near an ankle may be a sole
_SAME_SOLE = 0.002  # metres
_ROUNDS = 4  # in a hollow, leaving one face can mean entering another
_SKI_STEP = 0.04  # metres between the points of a ski, so that no lip slips between them
_SKI_PIECE = 36  # points
_ROUNDING = 0.001  # metres
_AT_ONCE = 128  # moments


@dataclass(frozen=True, eq=False)
class Lifts:
    times: Floats  # (moments,) seconds
    body: Points  # (moments,) metres in the plane
    gear: Points  # likewise, for skis
    props: Points  # (moments, props) likewise
    close_calls: Bools  # (moments, props) whether each is near anything

    def at(self, seconds: Floats) -> Points:
        """Returns (2, seconds) lifts: the body's, and then the gear's."""
        return np.array([np.interp(seconds, self.times, each) for each in (self.body, self.gear)])


def grounded(
    playback: Playback, times: Floats, rig: PosedSkin | None, props: Sequence[PropMesh],
    scenery: Scenery, grounds: int, give: float | None,
) -> Work[tuple[Lifts, Fault | None, Fault | None]]:  # fmt: skip
    """Returns the lifts of the figure, or of a rig that plays it, and of the props, and then the
    worst fault that remains in its skin and in a prop.

    The colliders after the first `grounds` are the props that stay where they are. Without a `give`
    nothing is lifted. Nor is a figure that hangs, which its ropes hold.
    """
    figure, plane = playback.figure, playback.plane
    body, skis = rig or _figure_skin(playback, times), _ski_skin(playback, times)
    centres = _centres(playback, times)
    lifts, ski_lifts = np.zeros((2, len(times)), dtype=complex)
    held, loose_centres = np.ones(len(times), dtype=bool), centres
    if skis is not None:
        held = _are_skis_on(playback, times)
        # A loose ski lies on the ground, so what is surely outside that is above it.
        above = skis.points.mean(axis=1) + _BULK * figure.height * plane.frame[2]
        loose_centres = np.where(held[:, None], centres, above)
    most, bulk = _HIGHEST * figure.height, body
    if give is not None and not figure.hangs:
        seat = lifts
        if rig is not None:
            own = _figure_skin(playback, times[:1])
            bulk, seat = _bulk_of(rig, own, _BULK * figure.height), _seat(playback, times, rig, own)
            seated, on_skis = rig.moved(plane.directions(seat)), held & (skis is not None)
            seat = seat - 1j * _drops(playback, times, seated, on_skis, scenery)
        parts = [(bulk.moved(plane.directions(seat)), centres, np.ones_like(held))]
        parts += [(skis, centres, held)] if skis else []
        carried = yield from _lifts(parts, scenery, plane, give, most)
        lifts, ski_lifts = seat + carried, carried * held
        if skis is not None and not held.all():
            ski_lifts += yield from _lifts(
                [(skis, loose_centres, ~held)], scenery, plane, give, most
            )
    apart, prop_fault = np.zeros((len(times), len(props) + 2), dtype=complex), None
    close_calls = np.zeros((len(times), 0), dtype=bool)
    if props:
        pairs, gear = PropPairs(playback, times, props, scenery, grounds), []
        if skis is not None:
            bones = [each for each in figure.bones if each.is_gear and each.link == figure.skis]
            gear = [_capsules(playback, times, bones).moved(plane.directions(ski_lifts))]
        whole, bones = body, [e for e in figure.bones if e.capsules and not e.is_gear]
        if rig is None and bones:
            bulk = whole = _capsules(playback, times, bones)
        bulk, whole = (each.moved(plane.directions(lifts)) for each in (bulk, whole))
        separation = None if give is None else Separation(pairs, [bulk, *gear], held, give)
        parted = yield from lift_props(pairs, [whole, *gear], separation, most)
        apart, close_calls = parted.lifts, parted.close_calls
        every = apart + np.pad(np.column_stack([lifts, ski_lifts]), ((0, 0), (len(props), 0)))
        prop_fault = parted.fault or next(passages(pairs, every), None)
    lifts, ski_lifts = lifts + apart[:, -2], ski_lifts + apart[:, -1]
    allowed, shifts = skin_depth(figure.height), plane.directions(lifts)
    body = body.moved(shifts)
    faults = yield from _cuts(body, times, scenery, allowed)
    faults += yield from _sinkings(body, centres + shifts, times, scenery, allowed)
    if skis is not None:
        shifts = plane.directions(ski_lifts)
        faults += yield from _sinkings(
            skis.moved(shifts), loose_centres + shifts, times, scenery, allowed
        )
    worst = max(faults, key=lambda each: each.distance, default=None)
    return Lifts(times, lifts, ski_lifts, apart[:, :-2], close_calls), worst, prop_fault


def _figure_skin(playback: Playback, times: Floats) -> PosedSkin:
    """Returns the dressed figure without its gear, as a piece for each capsule."""
    links, vertices, pieces = _figure_corners(playback.figure)
    return PosedSkin(_posed(playback, times, links, vertices), pieces)


@lru_cache(maxsize=4)
def _figure_corners(figure: PuppetFigure) -> tuple[Ints, Floats, Ints]:
    bones = [each for each in figure.bones if not each.is_gear]
    parts = [(bone.link, capsule_shape(bone, e)[0]) for bone in bones for e in bone.capsules]
    if not parts:
        centre = figure.links[figure.trunk].centre
        parts = [(figure.trunk, floats([(centre.real, 0.0, centre.imag)]))]
    vertices = np.concatenate([each for _, each in parts])
    owners = np.arange(len(parts)).repeat([len(each) for _, each in parts])
    kept, pieces = corners_of(vertices, [np.flatnonzero(owners == e) for e in range(len(parts))])
    return np.array([link for link, _ in parts])[owners[kept]], vertices[kept], pieces


def _capsules(playback: Playback, times: Floats, bones: list[Bone]) -> PosedSkin:
    """Returns every vertex of some bones' dress, since the corner of a prop can find any gap."""
    parts = [(bone.link, capsule_shape(bone, e)[0]) for bone in bones for e in bone.capsules]
    links, vertices = zip(*parts, strict=True)
    points = _posed(playback, times, np.repeat(links, len(vertices[0])), np.vstack(vertices))
    return PosedSkin(points, np.arange(points.shape[1]).reshape(len(parts), -1))


def _ski_skin(playback: Playback, times: Floats) -> PosedSkin | None:
    """Returns the skis as points along their tops and their bases, a few to a piece."""
    link, vertices, pieces = playback.figure.skis, list[Floats](), list[Ints]()
    for bone in (each for each in playback.figure.bones if each.is_gear and each.link == link):
        for each in bone.capsules:
            chord = each.end - each.start
            shares = np.linspace(0, 1, int(abs(chord) / _SKI_STEP) + 2)[:, None]
            radii = each.radii[0] + shares * (each.radii[1] - each.radii[0])
            flat = (each.start + chord * (shares + radii / abs(chord) * (1j, -1j))).ravel()
            rows = len(vertices) + np.arange(len(flat))
            pieces += [np.resize(rows[e], _SKI_PIECE) for e in slices(len(rows), _SKI_PIECE)]
            vertices += list(np.column_stack([flat.real, 0 * flat.real + bone.aside, flat.imag]))
    if not vertices:
        return None
    points = _posed(playback, times, np.full(len(vertices), link), floats(vertices))
    return PosedSkin(points, np.array(pieces))


def _posed(playback: Playback, times: Floats, links: Ints, vertices: Floats) -> Floats:
    flat = playback.carried(links, vertices[:, 0] + 1j * vertices[:, 2], times)
    return playback.plane.points(flat) + vertices[:, 1:2] * playback.plane.left


def _centres(playback: Playback, times: Floats) -> Floats:
    """Returns the middle of its trunk, which is too thick to sink that far into anything."""
    figure = playback.figure
    return playback.plane.points(
        playback.carried(figure.trunk, figure.links[figure.trunk].centre, times)
    )


def _are_skis_on(playback: Playback, times: Floats) -> Bools:
    skis = playback.figure.links[-1]
    ends = playback.carried([skis.parent, len(playback.figure.links) - 1], [skis.pivot] * 2, times)
    return np.logical_and.accumulate(np.abs(ends[:, 0] - ends[:, 1]) < GIVE)


def _bulk_of(skin: PosedSkin, own: PosedSkin, reach: float) -> PosedSkin:
    """Returns a skin without whatever sticks far out of the figure's own as it sets off."""
    points, others = (each.points[0] - own.points[0, 0] for each in (skin, own))
    squares = (dot(others, others) - 2 * points @ others.T).min(axis=1) + dot(points, points)
    pieces = [np.resize(near, len(e)) for e in skin.pieces if len(near := e[squares[e] < reach**2])]
    return replace(skin, pieces=np.array(pieces)) if pieces else skin


def sticks_out(playback: Playback, times: Floats, rig: PosedSkin) -> bool:
    """Whether a rig has skin that is too far from the figure's to be kept out of anything."""
    bulk = _bulk_of(rig, _figure_skin(playback, times[:1]), _BULK * playback.figure.height)
    return bool(np.setdiff1d(rig.pieces, bulk.pieces).size)


def _seat(playback: Playback, times: Floats, rig: PosedSkin, own: PosedSkin) -> Points:
    """Returns the shifts that put a rig's soles where the figure's are, however high its ankles."""
    foot = next((e for e in playback.figure.bones if e.name == "foot.L"), None)
    if foot is None:
        return np.zeros(len(times), dtype=complex)
    turns = np.exp(1j * playback.at(times)[1][:, foot.link])
    ankle, soles = playback.carried(foot.link, foot.head, times[0]), []
    for each in (own, rig):
        flat = (playback.plane.flatten(each.points[0]) - ankle) / turns[0]
        soles.append(flat.imag[np.abs(flat) < _FOOT * playback.figure.height].min(initial=np.inf))
    rise = soles[0] - soles[1] if np.isfinite(soles).all() else 0.0
    return 1j * turns * (rise if abs(rise) > _SAME_SOLE else 0.0)


def _drops(
    playback: Playback, times: Floats, rig: PosedSkin, on_skis: Bools, scenery: Scenery
) -> Floats:
    """Returns the metres by which a rig hovers where the figure touches, as a short foot does on
    tiptoe. They change evenly through a flight, which so stays a parabola."""
    up, most = playback.plane.frame[2], _LOWEST * playback.figure.height
    is_borne = playback.poses.supports[[playback.row_at(each) for each in times]] != 0
    rows, drops = np.flatnonzero(is_borne & ~on_skis), np.zeros(len(times))
    if not len(rows):
        return drops

    def gaps(points: Floats, pieces: Ints) -> Floats:
        lowest = pieces[np.arange(len(pieces)), (points @ up)[:, pieces].argmin(axis=2)]
        points = np.take_along_axis(points, lowest[..., None], axis=1) + most * up
        return ground_below(scenery, points, up, 3 * most).drops.min(axis=1) - most

    # On a prop, neither is near the ground.
    own = _figure_skin(playback, times[rows])
    hovers = np.minimum(gaps(rig.points[rows], rig.pieces), 2 * most)
    hovers -= np.maximum(gaps(own.points, own.pieces), 0.0)
    drops[rows] = np.clip(hovers - GIVE, 0.0, most)
    return floats(np.interp(times, times[is_borne], drops[is_borne]))


def _lifts(
    parts: list[tuple[PosedSkin, Floats, Bools]], scenery: Scenery, plane: MotionPlane,
    give: float, most: float,
) -> Work[Points]:  # fmt: skip
    """Returns one lift for some skins, each with a point outside the set and its moments."""
    lifts = np.zeros(len(parts[0][1]), dtype=complex)
    pending = np.ones(len(lifts), dtype=bool)
    for _ in range(_ROUNDS):
        steps = np.zeros_like(lifts)
        for skin, origins, counts in parts:
            for rows in _batches(pending & counts):
                shifts = plane.directions(lifts[rows])
                points = skin.points[rows] + shifts[:, None]
                moments, depths, normals, _ = _sunk(
                    points, skin.pieces, origins[rows] + shifts, scenery, give + _ROUNDING
                )
                ways = normals @ (plane.frame[1] + 1j * plane.frame[2])
                ways[(np.abs(ways) < IN_PLANE) | (depths < give + _ROUNDING)] = np.inf
                for row, step in zip(rows[moments], (depths - give) / ways.conj(), strict=True):
                    steps[row] = max(steps[row], step, key=abs)
                yield 0.0
        steps[np.abs(lifts + steps) > most] = 0.0
        lifts, pending = lifts + steps, steps != 0
    return lifts


def _batches(chosen: Bools) -> list[Ints]:
    rows = np.flatnonzero(chosen)
    return [rows[each] for each in slices(len(rows), _AT_ONCE) if len(rows)]


def _suspects(
    points: Floats, pieces: Ints, origins: Floats, scenery: Scenery, least: float
) -> Ints:
    """Returns the flat indices of the points that may be deeper in the set than `least`."""
    corners = points[:, pieces].reshape(-1, pieces.shape[1], 3)
    middles, starts = corners.mean(axis=1), origins.repeat(len(pieces), axis=0)
    arms = corners - middles[:, None]
    is_cut_off = scenery.cast(starts, unit(middles - starts), norm(middles - starts)).found
    is_suspect = is_cut_off[:, None].repeat(pieces.shape[1], axis=1)
    close = scenery.near(middles, norm(arms).max(axis=1))
    heights = (arms[close.owners] @ close.normals[..., None])[..., 0] + close.distances[:, None]
    pairs, columns = (heights < -least).nonzero()
    is_suspect[close.owners[pairs], columns] = True
    indices = points.shape[1] * np.arange(len(points))[:, None, None] + pieces
    return np.unique(indices.ravel()[is_suspect.ravel()])


def _sunk(
    points: Floats, pieces: Ints, origins: Floats, scenery: Scenery, least: float
) -> tuple[Ints, Floats, Floats, Ints]:
    """Returns the moment, the depth, the way out and the collider of each point that is in the set.

    A surface has two sides, so a point is inside if just one lies between it and its origin.
    """
    moments, numbers = np.divmod(_suspects(points, pieces, origins, scenery, least), len(points[0]))
    ends = points[moments, numbers]
    ways, lengths = unit(ends - origins[moments]), norm(ends - origins[moments])
    entries = scenery.cast(origins[moments], ways, lengths)
    rows = np.flatnonzero(entries.found)
    beyond = lengths[rows] - entries.times[rows]
    is_inside = scenery.cast(ends[rows], -ways[rows], beyond + _ROUNDING).times > beyond - _ROUNDING
    rows, beyond = rows[is_inside], beyond[is_inside]
    exits = scenery.nearest(ends[rows], beyond + _ROUNDING)
    # The nearest way out may be on through a slab or a lip, which is no way back.
    is_back = dot(exits.normals, entries.normals[rows]) < -0.5
    is_back |= dot(exits.normals, ways[rows]) > 0.6
    straight = -beyond * dot(ways[rows], entries.normals[rows])
    depths = np.where(is_back, exits.times, straight)
    normals = np.where(is_back[:, None], -exits.normals, entries.normals[rows])
    return moments[rows], depths, normals, scenery.collider_of[entries.triangles[rows]]


def _cuts(skin: PosedSkin, times: Floats, scenery: Scenery, allowed: float) -> Work[list[Fault]]:
    """Returns what the shared audit finds, such as a post that is between the points of a piece."""
    faults: list[Fault] = []
    for rows in slices(len(times), _AT_ONCE):
        subject = DeformingSubject(times[rows], skin.points[rows], skin.pieces, allowed)
        faults += [e for e in faults_in_set(subject, scenery) if e.kind == FaultKind.SINKS_IN]
        yield rows.stop / len(times)
    return faults


def _sinkings(
    skin: PosedSkin, origins: Floats, times: Floats, scenery: Scenery, allowed: float
) -> Work[list[Fault]]:
    """Returns the deepest points. A toe that is wholly under the ground is cut by no face."""
    faults: list[Fault] = []
    for rows in slices(len(times), _AT_ONCE):
        points = skin.points[rows]
        moments, depths, _, colliders = _sunk(points, skin.pieces, origins[rows], scenery, allowed)
        if depths.max(initial=0.0) > allowed:
            row = depths.argmax()
            time, collider = times[rows][moments[row]], int(colliders[row])
            faults.append(Fault(FaultKind.SINKS_IN, 0, time, depths[row], collider))
        yield rows.stop / len(times)
    return faults
