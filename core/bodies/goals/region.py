"""The goal that a body ends inside a convex region, such as a bin."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from ...geometry.convex import hull_triangles
from ...goals.goal import Goal
from ...goals.kinds import GoalKind
from ...goals.measures import Measure
from ...maths import rotations
from ...maths.vectors import Floats, area_vectors, dot, floats, norm, unit, vector
from ...model.miss import Shortfall
from ...work import finish
from ..rollouts import Rollouts
from ..setup import BodySetup
from .container import find_mouth
from .paths import RolloutMeasure
from .resting import deadline_of, states_by

_CLEARLY = 0.02  # inner radii by which it must be inside, so that the keys of a bake are too
_LEAD = 0.3  # of the region's own inner radius; a search aims this far inside
_PROJECTIONS = 4
_WHILE = 0.6  # seconds before the end, since when it had better be inside
_LOOKS = 5  # in that time
_FAST = 0.5  # m/s, or for a larger body the speed of a fall through half its radius
_DETAIL = 1e-4  # of its size; what sticks out by less is left out


@dataclass(frozen=True, eq=False)
class ConvexRegion:
    normals: Floats  # (faces, 3) outwards
    offsets: Floats  # (faces,) metres from the origin to their planes
    middle: Floats  # (3,)

    @staticmethod
    def around(corners: Floats) -> "ConvexRegion":
        return _region_around(floats(corners).tobytes())

    def beyond(self, points: Floats) -> Floats:
        """Returns how far points are beyond its furthest face; below zero inside."""
        return (points @ self.normals.T - self.offsets).max(axis=-1)

    def offsets_from(self, points: Floats) -> Floats:
        """Returns about the shortest (points, 3) ways to some points from it; zero inside."""
        nearest = points
        for _ in range(_PROJECTIONS):
            heights = nearest @ self.normals.T - self.offsets
            steps = np.maximum(heights.max(axis=1), 0.0)[:, None]
            nearest = nearest - steps * self.normals[heights.argmax(axis=1)]
        return points - nearest


@lru_cache(maxsize=16)  # a whole selection may share one
def _region_around(content: bytes) -> ConvexRegion:
    points = np.frombuffer(content).reshape(-1, 3)
    triangles = finish(hull_triangles(points, _DETAIL))
    faces, middle = points[triangles], points[np.unique(triangles)].mean(axis=0)
    normals = unit(area_vectors(faces))
    return ConvexRegion(normals, dot(normals, faces[:, 0]), middle)


def inside(setup: BodySetup, index: int, goal: Goal) -> RolloutMeasure:
    """With a frame, it must be inside both then and at the end."""
    assert goal.target is not None and goal.region is not None
    body, deadline = setup.bodies[index], deadline_of(setup, index, goal)
    region, end = ConvexRegion.around(goal.region), setup.end_of(body)
    then, last = goal.target.sample(deadline), goal.target.sample(end)
    room = -float(region.beyond(region.middle))
    margin, middle = _CLEARLY * min(body.inner_radius, room), vector(then.to_world(region.middle))
    mouth = partial(find_mouth, setup.scenery, middle, body.radius, vector(setup.up), deadline)

    def measure(run: Rollouts) -> Measure:
        places = states_by(run, index, deadline)[0]
        on_time, at_last = then.to_local(places), last.to_local(run.positions[:, index])
        is_late = region.beyond(on_time) > -margin
        worst = np.where(is_late[:, None], on_time, at_last)
        misses, offsets = np.maximum(region.beyond(worst) + margin, 0.0), region.offsets_from(worst)
        outwards = unit(offsets + 1e-6 * (worst - region.middle)) * (misses > 0)[:, None]
        residuals = np.zeros((len(run), 4))
        residuals[:, :3] = rotations.rotate(then.orientations, offsets + _LEAD * room * outwards)
        if is_late.any() and (container := mouth()) is not None:
            outside = is_late & ~container.holds(places)
            nearest, _ = run.closest_approach(index, lambda times: container.mouth)
            residuals[outside, :3], residuals[outside, 3] = nearest[outside], container.width

        def shortfall(world: int) -> Shortfall:
            if is_late[world] and region.beyond(at_last[world]) < -margin:
                return Shortfall("gets there too late")
            distance = max(float(norm(offsets[world])), misses[world])
            return Shortfall("ends {distance} outside it", distance)

        return Measure(residuals, misses, shortfall)

    return measure


def lingering(setup: BodySetup, goals: list[tuple[int, Goal]]) -> list[tuple[int, Goal]]:
    """Returns further goals, by which what must end inside has been there for a while."""
    more = []
    for index, goal in goals:
        if goal.kind == GoalKind.INSIDE and (goal.time is None or goal.by_the_end):
            end = deadline_of(setup, index, goal)
            span = min(_WHILE, (end - setup.bodies[index].release) / 4)
            times = np.linspace(end - span, end, _LOOKS, endpoint=False).tolist()
            more += [(index, replace(goal, time=each, by_the_end=False)) for each in times]
    return more


def passing_notes(run: Rollouts, world: int, goals: list[tuple[int, Goal]]) -> list[str]:
    """Names the fastest body that ends inside its region only because the shot ends just then."""
    setup, found = run.setup, list[tuple[float, str, str]]()
    for index, goal in (each for each in goals if each[1].kind == GoalKind.INSIDE):
        assert goal.target is not None
        body = setup.bodies[index]
        last = deadline_of(setup, index, goal) if goal.by_the_end else setup.end_of(body)
        carried = goal.target.velocities_at(last - 1e-5)
        speed = float(norm(states_by(run, index, last)[1][world] - carried))
        fast = max(_FAST, float(np.sqrt(norm(floats(setup.gravity)) * body.radius)))
        if speed > fast and not inside(setup, index, goal)(run).misses[world]:
            found.append((speed, body.name, goal.label))
    return [
        f"'{name}' meets {label}, but still moves at {speed:.1f} m/s on the last frame, and may "
        "not stay. Lengthen the shot, or give it a Rest At goal."
        for speed, name, label in sorted(found)[-1:]
    ]
