"""Goals for knock-downs: a body stays as it stands, or topples.

Either holds or not, with nothing in between to follow. So a miss weighs a fixed amount, by which
worlds rank by how many are wrong, and then a little for how near it came.
"""

import numpy as np

from ...errors import require
from ...goals.goal import Goal
from ...goals.measures import Measure
from ...maths.vectors import Floats, dot, from_segments, norm
from ...model.miss import Shortfall
from ..rollouts import Rollouts
from ..setup import BodySetup
from .paths import RolloutMeasure
from .resting import deadline_of

TOPPLED = np.radians(45)
_CLEARLY = np.radians(0.5)  # beyond that, so that the keys of a bake are too
_FORESIGHT = 0.2  # seconds for which one that stays must not be about to leave
_MOMENTS = np.linspace(0, 1, 25)[:, None]  # shares of the shot at which a wobble is looked for
_NEAR = 2.0  # radii from which a passing body is no nearer to knocking it over


def stay(setup: BodySetup, index: int, goal: Goal) -> RolloutMeasure:
    body, deadline = setup.bodies[index], deadline_of(setup, index, goal)
    toppling_speed = np.sqrt(max(float(norm(np.array(setup.gravity))), 0.01) * body.radius)

    def measure(run: Rollouts) -> Measure:
        worlds = np.arange(len(run))
        times = np.repeat([[-np.inf], [deadline - 0.01], [deadline]], len(run), axis=1)
        start, before, end = run.trace(index, worlds, times)
        distances, speeds = norm(end - start), norm(end - before) / 0.01
        tilts, spins = np.zeros((2, len(run)))
        if not body.shape.is_sphere:
            tilts, spins = _tilts(run, index, times[-1]), run.frames_at(index, worlds, times[-1])[1]
        is_moving = run.rest_times[:, index] > deadline
        astray = np.maximum(distances + _FORESIGHT * speeds * is_moving - goal.tolerance, 0.0)
        askew = np.maximum(tilts + _FORESIGHT * spins * is_moving - goal.angle, 0.0)
        misses = astray + body.radius * askew

        def shortfall(world: int) -> Shortfall:
            if tilts[world] > max(TOPPLED, goal.angle):
                return Shortfall("is knocked over", distances[world], angle=tilts[world])
            if distances[world] > goal.tolerance:
                return Shortfall("ends {distance} from where it started", distances[world])
            if tilts[world] > goal.angle:
                return Shortfall("ends leaning by {angle}", angle=tilts[world])
            return Shortfall("is still moving on the last frame")

        blows = _hardest_blows(run, index) / toppling_speed
        harm = (_levelled(blows) + _levelled(misses / body.radius)) / 2
        return Measure((body.radius * (misses > 0) * (1 + harm))[:, None], misses, shortfall)

    return measure


def topple(setup: BodySetup, index: int, goal: Goal) -> RolloutMeasure:
    body, deadline = setup.bodies[index], deadline_of(setup, index, goal)
    require(
        not body.shape.is_sphere,
        f"'{body.name}' is a sphere, which cannot topple. Set its Shape to Hull, or remove "
        f"{goal.label}.",
    )
    moments = body.release + _MOMENTS * (deadline - body.release)

    def measure(run: Rollouts) -> Measure:
        tilts = _tilts(run, index, np.repeat(np.vstack([moments, setup.end]), len(run), axis=1))
        ending, most = tilts[-2:].min(axis=0), tilts.max(axis=0)
        misses = body.radius * np.maximum(TOPPLED + _CLEARLY - ending, 0.0)

        def shortfall(world: int) -> Shortfall:
            if tilts[-1, world] > TOPPLED + _CLEARLY:
                return Shortfall("topples too late")
            if most[world] > TOPPLED + _CLEARLY:
                return Shortfall("turns over, but ends upright again")
            if ending[world] > np.radians(5):
                return Shortfall("ends tipped by only {angle}", angle=ending[world])
            if most[world] > np.radians(2):
                return Shortfall("rocks by {angle}, but stays standing", angle=most[world])
            return Shortfall("stays standing")

        wanting = 1 - np.sqrt(np.minimum(most / TOPPLED, 1.0))
        if misses.any():
            wanting += np.minimum(_nearest_mover(run, index) / (_NEAR * body.radius), 1.0)
        residuals = body.radius * (misses > 0) * (0.5 + wanting / 4)
        return Measure(residuals[:, None], misses, shortfall)

    return measure


def _levelled(amounts: Floats) -> Floats:
    """Maps any amounts to shares below 1, in the same order."""
    return amounts / (1 + amounts)


def _tilts(run: Rollouts, index: int, times: Floats) -> Floats:
    """Returns the radians by which what was up at release leans, at (..., worlds) times."""
    up, worlds = run.setup.up, np.arange(len(run))
    own_up = up @ run.frames_at(index, worlds, np.full(len(run), -np.inf))[0]
    frames = run.frames_at(index, np.broadcast_to(worlds, times.shape).ravel(), times.ravel())[0]
    now = (up @ frames).reshape(*times.shape, 3)
    return np.arccos(np.clip(dot(now, own_up), -1.0, 1.0))


def _hardest_blows(run: Rollouts, index: int) -> Floats:
    """Returns the (worlds,) greatest speeds at which anything meets a body."""
    (impacts, worlds), speeds = run.impacts_of(index), np.zeros(len(run))
    np.maximum.at(speeds, worlds, impacts.speeds)
    return speeds


def _nearest_mover(run: Rollouts, index: int) -> Floats:
    """Returns the (worlds,) least distances of any other moving body from where one starts."""
    setup, pieces = run.setup, run.moving_pieces
    worlds, bodies = np.divmod(pieces.ids, len(setup.bodies))
    starts = pieces.paths[:, 0] - setup.bodies[index].position
    gaps = norm(from_segments(-starts, pieces.paths[:, 1] * pieces.durations[:, None]))
    nearest = np.full(len(run), np.inf)
    np.minimum.at(nearest, worlds[bodies != index], gaps[bodies != index])
    return nearest
