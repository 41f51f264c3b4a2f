"""The narrow phase of casts and sweeps: the first touch of rays and arcs on parts of the set."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..maths import rotations
from ..maths.rows import Rows
from ..maths.vectors import Bools, Floats, Ints, least_of_each, ragged_range
from ..model.motion import Motion
from .deforming.features import DeformingFeatures
from .features import Features, PosedFeatures
from .parts import RigidPart
from .sweep import (
    MOVING_STEP,
    STAGES,
    Arcs,
    SweepContacts,
    advanced,
    along,
    parabola_through,
    touch_edges,
    touch_faces,
)

_FEW_EDGES = 400
ChosenParts = list[tuple[RigidPart, Ints | None]]  # with the queries that may meet each, or all
_Passes = Callable[[Ints, Ints], Bools]  # which of some queries go through their triangles


@dataclass(frozen=True, eq=False)
class Hits(Rows):
    """The first thing that each query meets."""

    times: Floats  # (queries,) from its start; for a ray or a point, the distance
    normals: Floats  # (queries, 3), towards the query; zero if it met nothing
    triangles: Ints  # (queries,) numbered through the scenery; -1 if it met nothing

    @property
    def found(self) -> Bools:
        return self.triangles >= 0

    @staticmethod
    def nothing(times: Floats) -> "Hits":
        return Hits(times, np.zeros((len(times), 3)), np.full(len(times), -1))

    def keep_first(self, owners: Ints, times: Floats, normals: Floats, triangles: Ints) -> None:
        """Takes each query's earliest of some touches, if that is sooner than what it has."""
        first = least_of_each(owners, times, len(self.times))
        first = first[first >= 0]
        first = first[times[first] < self.times[owners[first]]]
        rows = owners[first]
        self.times[rows], self.triangles[rows] = times[first], triangles[first]
        self.normals[rows] = normals.take(first, 0)


@dataclass(frozen=True, eq=False)
class ArcPieces:
    """Queries cut short enough to have small boxes, in the frame of one part."""

    arcs: Arcs
    owners: Ints  # which query
    offsets: Floats  # from the start of that query
    starts: Floats  # seconds of the shot
    held: bool = False  # whether the part stays as it is at `starts`

    @staticmethod
    def of(arcs: Arcs, times: Floats, counts: Ints | None) -> "ArcPieces":
        """Cuts each arc into its count of equal pieces, or leaves them all whole."""
        if counts is None:
            return ArcPieces(arcs, np.arange(len(times)), np.zeros(len(times)), times)
        owners, ordinals = ragged_range(counts)
        spans = (arcs.durations / counts)[owners]
        offsets = ordinals * spans
        supports = None if arcs.supports is None else arcs.supports[owners]
        paths = advanced(arcs.paths.take(owners, 0), offsets)
        pieces = Arcs(paths, spans, arcs.radii[owners], supports)
        return ArcPieces(pieces, owners, offsets, times[owners] + offsets)

    def only(self, rows: Ints) -> "ArcPieces":
        own = self.arcs
        supports = None if own.supports is None else own.supports[rows]
        arcs = Arcs(own.paths[rows], own.durations[rows], own.radii[rows], supports)
        return ArcPieces(arcs, self.owners[rows], self.offsets[rows], self.starts[rows], self.held)


def cast_rays(parts: ChosenParts, rays: Arcs, moments: Floats) -> Hits:
    """The rays are straight, at unit speed, and each sees the parts as they are at its moment."""
    paths, lengths, radii = rays.paths, rays.durations, rays.radii
    hits = Hits.nothing(np.full(len(paths), np.inf))
    for part, rows in parts:
        rows = np.arange(len(paths)) if rows is None else rows
        local = paths[rows]
        if part.motion is not None:
            poses = part.motion.sample(moments[rows])
            local = rotations.rotate(rotations.inverse(poses.orientations)[:, None], local)
            local[:, 0] = poses.to_local(paths[rows, 0])
        starts, spans = _clip_rays(part.features, local, lengths[rows], radii[rows])
        counts = np.clip(np.ceil(spans / (3 * part.features.typical_size + 1e-9)), 1, 256)
        owners, ordinals = ragged_range(counts.astype(np.int64) * (spans >= 0))
        durations = (spans / counts)[owners]
        offsets = starts[owners] + ordinals * durations
        pieces = Arcs(advanced(local[owners], offsets), durations, radii[rows[owners]])
        cut = ArcPieces(pieces, rows[owners], offsets, moments[rows[owners]], held=True)
        _narrow_phase(part, cut, hits, None)
    return hits


def sweep_pieces(
    parts: ChosenParts, whole: ArcPieces, durations: Floats, passes: _Passes | None
) -> Hits:
    """An arc that meets nothing has its duration for a time."""
    hits = Hits.nothing(durations.copy())
    for part, rows in parts:
        cut = whole if rows is None else whole.only(rows)
        if part.motion is not None:
            cut = replace(cut, arcs=_seen_from(part.motion, cut.arcs, cut.starts))
        _narrow_phase(part, cut, hits, passes)
    return hits


def _narrow_phase(part: RigidPart, cut: ArcPieces, hits: Hits, passes: _Passes | None) -> None:
    """Lowers `hits` to the first touch of any of each query's pieces on one part."""
    features = part.features
    rows, faces, edge_rows, edges = features.candidates(*cut.arcs.bounds())
    if not len(faces) + len(edges):
        return
    if isinstance(features, DeformingFeatures):
        cut, (features, faces, edges) = _paired(features, cut, rows, faces, edge_rows, edges)
        rows, edge_rows = faces, len(faces) + edges
    pieces, owners, offsets = cut.arcs, cut.owners, cut.offsets

    def keep(touches: SweepContacts) -> None:
        if not len(touches.arcs):
            return
        normals = touches.normals
        if part.motion is not None:
            moments = cut.starts[touches.arcs] + (0.0 if cut.held else touches.times)
            normals = rotations.rotate(part.motion.sample(moments).orientations, normals)
        triangles = part.triangles[features.triangles[touches.faces]]
        times = offsets[touches.arcs] + touches.times
        hits.keep_first(owners[touches.arcs], times, normals, triangles)

    def not_ignored(rows: Ints, faces: Ints) -> Bools | slice:
        if passes is None:
            return slice(None)
        return ~passes(owners[rows], part.triangles[features.triangles[faces]])

    if len(faces):
        kept = not_ignored(rows, faces)
        keep(touch_faces(features, pieces, rows[kept], faces[kept]))
    if len(edges) and pieces.radii.any():
        limits = np.minimum(pieces.durations, hits.times[owners] - offsets)
        if len(edges) > _FEW_EDGES and features is part.features:
            # The faces have cut the arcs short, so asking again leaves far fewer.
            shorter = replace(pieces, durations=np.maximum(limits, 0.0))
            _, _, edge_rows, edges = features.candidates(*shorter.bounds())
        in_time = limits[edge_rows] >= 0
        edge_rows, edges = edge_rows[in_time], edges[in_time]
        kept = not_ignored(edge_rows, features.edge_faces[edges])
        for touches in touch_edges(features, pieces, edge_rows[kept], edges[kept], limits):
            keep(touches)


def _paired(
    features: DeformingFeatures,
    cut: ArcPieces,
    rows: Ints,
    faces: Ints,
    edge_rows: Ints,
    edges: Ints,
) -> tuple[ArcPieces, PosedFeatures]:
    """Returns a segment for each face and then for each edge, as seen from that one.

    For so short a time, a feature keeps its shape and moves as its spot nearest to the path does.
    """
    cut, count = cut.only(np.append(rows, edge_rows)), len(faces)
    paths, starts = cut.arcs.paths, cut.starts
    if not cut.held:
        spans = np.clip(cut.arcs.durations, MOVING_STEP / 4, MOVING_STEP)
        columns = (paths[:, 0], starts, starts + spans)
        of_faces = features.face_shifts(faces, *(each[:count] for each in columns))
        of_edges = features.edge_shifts(edges, *(each[count:] for each in columns))
        paths[:, 1] -= np.concatenate([of_faces, of_edges]) / spans[:, None]
    return cut, features.posed(faces, starts[:count], edges, starts[count:])


def _seen_from(motion: Motion, pieces: Arcs, starts: Floats) -> Arcs:
    spans = np.maximum(pieces.durations, 1e-4)
    poses = motion.sample(starts + STAGES * spans)
    points = np.stack([along(pieces.paths, share * spans) for share in STAGES])
    supports = pieces.supports
    if supports is not None:
        supports = rotations.rotate(rotations.inverse(poses.orientations[0])[:, None], supports)
    return Arcs(
        parabola_through(poses.to_local(points), spans), pieces.durations, pieces.radii, supports
    )


def _clip_rays(
    features: Features, paths: Floats, lengths: Floats, radii: Floats
) -> tuple[Floats, Floats]:
    """Returns where each ray enters the mesh's bounds, and its length inside; negative if none."""
    margin = radii[:, None] + 1e-6
    directions = np.where(paths[:, 1] == 0, 1e-30, paths[:, 1])
    ends = (np.stack([features.low - margin, features.high + margin]) - paths[:, 0]) / directions
    starts = np.maximum(ends.min(axis=0).max(axis=1), 0.0)
    return starts, np.minimum(ends.max(axis=0).min(axis=1), lengths) - starts
