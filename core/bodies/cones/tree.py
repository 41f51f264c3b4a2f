"""The tree of motion path cones (the paper's sections 3.3 and 3.4), and where a body can rest.

A cone is a bundle of worlds that have hit the same patches in the same order. It branches where
the bundle parts, so an obstacle's child takes the paths that it stops and leaves their shadow in
its siblings. A branch's probability is its share of the worlds, which are spread evenly, not at
random, over the first few accidents.
"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...geometry.patches import smooth_patches
from ...maths.vectors import Floats, Ints, dot, norm, tangents, unit
from ...model.motion import SEEN_BOUNCE
from ...model.variations import Variations, Worlds, dimensions_of, from_ranks, is_aim
from ...search.workers import IN_PLACE, Workers
from ...work import Work
from ..rollouts import Rollouts
from ..setup import BodySetup
from .bundles import Bundle, simulate_bundle

NOTHING = -1  # in place of a patch: it bounces no more
_PHASES = np.linspace(0, 1, 9)[:, None]
_AROUND = np.linspace(0, 2 * np.pi, 13)[:-1]
_EVEN_ACCIDENTS = 6
_PRIMES = np.array([2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61])
_DRAWN_PATHS = 60  # of a cone, that its outline is fitted to
_MOST_BYTES = 120_000_000  # of takes; their indices, and what a drag grows, come on top
_CELLS = 36  # across the region


@dataclass(frozen=True, eq=False)
class Cone:
    """A bundle of paths from one bounce, or the release, to the next."""

    route: tuple[int, ...]  # the patches that it has hit, up to the one that ends it
    obstacle: str  # the name of what ends it, or ""
    probability: float  # of all takes
    outline: Floats  # (phases, points, 3) cross-sections that hold about nine in ten of its paths
    branches: tuple["Cone", ...]

    def walk(self) -> Iterator["Cone"]:
        yield self
        for branch in self.branches:
            yield from branch.walk()


@dataclass(frozen=True, eq=False)
class RestRegion:
    """Square cells, across gravity, in which a body can come to rest."""

    corners: Floats  # (cells, 4, 3)
    probabilities: Floats  # (cells,)


@dataclass(frozen=True, eq=False)
class ConeTree:
    cones: tuple[Cone, ...]  # those that start at the release
    region: RestRegion
    worlds: int

    def walk(self) -> Iterator[Cone]:
        for cone in self.cones:
            yield from cone.walk()


class ConeTreeSampler:
    """Grows a bundle of takes at a time, so that a rough answer can be shown at once.

    It keeps the takes too, as far as `_MOST_BYTES` allows, for a drag to move among.
    """

    def __init__(
        self, setup: BodySetup, body: int = 0, depth: int = 6, threshold: float = 0.02,
        aim: Variations | None = None,
    ) -> None:  # fmt: skip
        """Cones less likely than `threshold`, or more than `depth` bounces on, are pruned.

        All its takes start with `aim`, which is the throw that Solve has found.
        """
        self._aim = aim or Variations()
        self.setup, self.body, self._depth, self.threshold = setup, body, depth, threshold
        self.bundles: list[Bundle] = []
        self.kept_bytes = 0
        self._routes, self._ends = np.zeros((0, depth), dtype=np.int64), np.zeros((0, 3))
        self._current: tuple[Variations, Rollouts] | None = None
        self._patches: Ints | None = None  # of each triangle of the set
        self._even = np.zeros(0, dtype=np.uint64)  # the accidents that are spread evenly

    @property
    def worlds(self) -> int:
        return len(self._routes)

    @property
    def is_full(self) -> bool:
        return bool(self.bundles) and self.kept_bytes + self.bundles[0].size > _MOST_BYTES

    def explore(self, count: int) -> Work[ConeTree]:
        yield from self.grow(count, self.worlds + count)
        return self.tree()

    def grow(self, count: int, total: int, workers: Workers = IN_PLACE) -> Work[None]:
        """Adds bundles of `count` worlds, up to a total. It can be closed, and started again."""
        if self._patches is None:
            yield from self._prepare(workers)
        starts = range(self.worlds, total, count)
        chunks = (partial(simulate_bundle, self.setup, self._worlds(e, count)) for e in starts)
        with closing(workers.in_order(chunks)) as works:
            for work in works:
                self._add(self.bundle_of((yield from work)(self.setup)))
                yield self.worlds / total

    def run_of(self, variations: Variations, workers: Workers = IN_PLACE) -> Work[Rollouts]:
        """Returns the run of one take. The last is remembered, since a drag starts from it."""
        if self._current is None or self._current[0] is not variations:
            self._current = variations, (yield from self._run(variations, workers))
        return self._current[1]

    def tree(self) -> ConeTree:
        return ConeTree(self._branches((), np.arange(self.worlds)), self.region(), self.worlds)

    def bundle_of(self, run: Rollouts) -> Bundle:
        start = self.setup.bodies[self.body].release
        ends = np.minimum(run.rest_times[:, self.body], self.setup.end)
        points = run.trace(self.body, np.arange(len(run)), start + _PHASES[1::2] * (ends - start))
        return Bundle(run, self.routes(run)[0], points.swapaxes(0, 1))

    def routes(self, run: Rollouts) -> tuple[Ints, Floats]:
        """Returns the (worlds, depth) patches that are hit, and times from the release on."""
        impacts, worlds = run.impacts_of(self.body)
        rows = np.flatnonzero(impacts.speeds >= SEEN_BOUNCE)
        rows = rows[np.lexsort((impacts.times[rows], worlds[rows]))]
        ordinals = np.arange(len(rows)) - worlds[rows].searchsorted(worlds[rows])
        rows, ordinals = rows[ordinals < self._depth], ordinals[ordinals < self._depth]
        impacts, worlds = impacts[rows], worlds[rows]
        routes, triangles = np.full((len(run), self._depth), NOTHING), self._triangles
        hit, on_set = triangles + impacts.partners, impacts.triangles >= 0
        # Until its patches are known, each collider counts as one.
        patches = self.setup.scenery.collider_of if self._patches is None else self._patches
        hit[on_set] = patches[impacts.triangles[on_set]]
        routes[worlds, ordinals] = hit
        body = self.setup.bodies[self.body]
        last = np.minimum(run.rest_times[:, self.body], self.setup.end_of(body))
        times = np.repeat(last[:, None], self._depth + 1, axis=1)
        times[:, 0], times[worlds, ordinals + 1] = body.release, impacts.times
        return routes, times

    @property
    def _triangles(self) -> int:
        return len(self.setup.scenery.collider_of)

    def _run(self, variations: Variations, workers: Workers) -> Work[Rollouts]:
        chunk = partial(simulate_bundle, self.setup, variations.world())
        return (yield from workers.start(chunk))(self.setup)

    def _add(self, bundle: Bundle) -> None:
        resting = np.isfinite(bundle.run.rest_times[:, self.body])
        self._routes = np.concatenate([self._routes, bundle.routes])
        self._ends = np.concatenate([self._ends, bundle.run.positions[resting, self.body]])
        if not self.bundles:
            self._times = self.routes(bundle.run)[1]
        if not self.is_full:
            self.bundles.append(bundle)
            self.kept_bytes += bundle.size

    def _prepare(self, workers: Workers) -> Work[None]:
        natural = yield from self._run(self._aim, workers)
        addresses = natural.variations(0).addresses
        self._even = addresses[~is_aim(addresses)][:_EVEN_ACCIDENTS]
        patches, first = [np.zeros(0, dtype=np.int64)], 0
        for each in self.setup.colliders:
            patches.append(first + (yield from smooth_patches(each.vertices, each.triangles)))
            first += len(each.triangles)
        self._patches = np.concatenate(patches)

    def _worlds(self, done: int, count: int) -> Worlds:
        """Returns worlds at the points of a Kronecker sequence that follow the first `done`."""
        accidents = len(self._even)
        strides = np.sqrt(_PRIMES[: 3 * accidents]).reshape(accidents, 3)
        ranks = (np.arange(done + 1, done + count + 1)[:, None, None] * strides) % 1
        values = from_ranks(ranks, dimensions_of(self._even))
        return Worlds.around(self._even, values, Worlds.random(count, done).salts).holding(
            self._aim
        )

    def _branches(self, route: tuple[int, ...], worlds: Ints) -> tuple[Cone, ...]:
        if len(route) == self._depth or route[-1:] == (NOTHING,):
            return ()
        nexts = self._routes[worlds, len(route)]
        patches, counts = np.unique(nexts, return_counts=True)
        cones = []
        for index in np.argsort(-counts, kind="stable"):
            probability, own = counts[index] / len(self._routes), worlds[nexts == patches[index]]
            if probability >= self.threshold:
                longer = (*route, int(patches[index]))
                outline, branches = self._outline(own, len(route)), self._branches(longer, own)
                cones.append(Cone(longer, self._name(longer[-1]), probability, outline, branches))
        return tuple(cones)

    def _name(self, patch: int) -> str:
        setup = self.setup
        if patch >= self._triangles:
            return setup.bodies[patch - self._triangles - len(setup.colliders)].name
        return "" if patch == NOTHING else setup.colliders[setup.scenery.collider_of[patch]].name

    def _outline(self, worlds: Ints, leg: int) -> Floats:
        first = self.bundles[0].run
        worlds = worlds[worlds < len(first)][:_DRAWN_PATHS]
        if not len(worlds):
            return np.zeros((0, len(_AROUND), 3))
        start, end = self._times[worlds, leg : leg + 2].T
        return outline_of(first.trace(self.body, worlds, start + _PHASES * (end - start)))

    def region(self) -> RestRegion:
        setup, ends = self.setup, self._ends
        if not len(ends):
            return RestRegion(np.zeros((0, 4, 3)), np.zeros(0))
        radius, axes = setup.bodies[self.body].radius, np.array(tangents(setup.up))
        flat, heights = (
            ends @ axes.T,
            dot(ends, setup.up) - 0.9 * setup.bodies[self.body].inner_radius,
        )
        extent = np.ptp(np.percentile(flat, [2, 98], axis=0), axis=0).max()
        size = max(extent / _CELLS, radius / 2)
        # A step above another cell is a cell of its own.
        keys = np.column_stack([np.floor(flat / size), np.round(heights / max(size, 2 * radius))])
        cells, which, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
        levels = np.full(len(cells), -np.inf)
        np.maximum.at(levels, which.ravel(), heights)
        squares = (cells[:, None, :2] + np.array([(0, 0), (1, 0), (1, 1), (0, 1)])) * size
        corners = squares @ axes + levels[:, None, None] * setup.up
        return RestRegion(corners, counts / len(self._routes))


def outline_of(points: Floats) -> Floats:
    """Returns (phases, 12, 3) rings round (phases, paths, 3) points, across their travel."""
    middles = points.mean(axis=1)
    first, second = tangents(unit(middles[-1] - middles[0] + 1e-9))
    across = first * np.cos(_AROUND)[:, None] + second * np.sin(_AROUND)[:, None]
    travel = unit(np.gradient(middles, axis=0))[:, None]
    spokes = unit(across - dot(across, travel)[..., None] * travel)
    # The support function of the ellipsoid of two standard deviations, and the point that gives it.
    offsets = points - middles[:, None]
    pulled = spokes @ (offsets.transpose(0, 2, 1) @ offsets / points.shape[1])
    widths = np.sqrt(np.maximum(dot(pulled, spokes), 0.0)) + 1e-6 * norm(spokes)
    return middles[:, None] + 2 * pulled / (widths[..., None] + 1e-12)
