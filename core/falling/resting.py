"""Leaves at rest: how long each stays so, and where what it lies on takes it meanwhile."""

import numpy as np

from ..geometry.surface_motion import riding
from ..maths import rotations
from ..maths.vectors import Array, Bools, Floats, Ints, norm
from .flight import stride_of
from .ground_wind import ground_wind, may_stir
from .state import LeafState, Phase, PoseLog
from .surroundings import STILL, Surroundings, leading

_LOOK_AHEAD = 8  # strides


def rest(around: Surroundings, state: LeafState, rows: Ints, log: PoseLog) -> None:
    """Takes some on in time, until something disturbs them or for a while."""
    rides = around.moves[state.supports[rows]]
    is_safe = ~may_stir(
        around, around.frictions[state.supports[rows]] - _slopes(around, state.normals[rows])
    )
    state.samples[rows[is_safe]] = around.timeline.last
    for some, wait in ((rows[~rides & ~is_safe], _lie), (rows[rides], _ride)):
        if len(some):
            own, count = state[some], _LOOK_AHEAD * stride_of(around)
            steps = np.minimum(
                wait(around, own, some, count, log), around.timeline.last - own.samples
            )
            own.samples, wakes = own.samples + steps, steps < count
            own.phases[wakes], own.is_near[wakes], own.spins[:] = Phase.SLIDING, True, 0.0
            own.stalled[wakes], own.creeps[wakes] = 0.0, 0.0
            state[some] = own


def _slopes(around: Surroundings, normals: Floats) -> Floats:
    """Returns their tangents, which is how much of the friction they use up."""
    return np.tan(np.arccos(np.clip(normals @ around.up, 0.0, 1.0)))


def _lie(around: Surroundings, state: LeafState, rows: Ints, count: int, log: PoseLog) -> Ints:
    stride, up = stride_of(around), around.up
    # One that is wedged where friction alone would not hold it is as safe as on the level.
    is_wedged = _slopes(around, state.normals) > around.frictions[state.supports]
    normals = np.where(is_wedged[:, None], up, state.normals)
    offsets = np.arange(0, count, stride)
    places, normals = (np.repeat(each, len(offsets), axis=0) for each in (state.positions, normals))
    steps = stride * leading(
        _holds(around, state, offsets, places, normals, 0 * places, 0 * places)
    )
    if around.movers is None:
        return steps
    paths = np.broadcast_to(state.positions[:, None], (len(state), count + 1, 3))
    radii = around.setup.outline.radius * state.sizes
    return np.minimum(
        steps, around.clear_of_movers(paths, state.samples, radii, np.full(len(state), -1))
    )


def _ride(around: Surroundings, state: LeafState, rows: Ints, count: int, log: PoseLog) -> Ints:
    timeline, offsets, own = around.timeline, np.arange(count + 1), np.arange(len(state))
    each = np.repeat(own, count + 1)
    samples = state.samples[:, None] + offsets
    ride = riding(around.scenery,
        state.supports[each], state.positions[each], timeline.seconds(state.samples[each]),
        timeline.seconds(samples.ravel()),
    )  # fmt: skip
    paths = ride.positions.reshape(len(state), -1, 3)
    normals = rotations.rotate(ride.orientations, state.normals[each]).reshape(paths.shape)
    turns = rotations.multiply(ride.orientations, state.orientations[each]).reshape(
        len(state), -1, 4
    )
    velocities = np.diff(paths, axis=1) / timeline.step
    pushes = np.diff(velocities, axis=1, prepend=state.carried[:, None]) / timeline.step
    columns = (each.reshape(-1, 3) for each in (paths[:, 1:], normals[:, 1:], velocities, pushes))
    poses: Array = np.concatenate([paths, turns], axis=2, dtype=around.setup.precision)
    radii = around.setup.outline.radius * state.sizes
    carriers = around.scenery.collider_of[state.supports] - len(around.still.colliders)
    steps = np.minimum.reduce([
        leading(_holds(around, state, offsets[:-1], *columns)),
        around.clear_steps(poses, state.sizes, 0 * radii, stride_of(around), np.full(len(state), count)),
        around.clear_of_movers(paths, state.samples, radii, carriers),
        timeline.last - state.samples,
    ])  # fmt: skip
    kept = (offsets > 0) & (offsets <= steps[:, None])
    log.write_runs(rows, state.samples, poses, kept, Phase.RESTING)
    state.positions, state.orientations = paths[own, steps], turns[own, steps]
    state.normals = state.leanings = normals[own, steps]
    state.carried = np.where(steps[:, None] > 0, velocities[own, steps - 1], state.carried)
    state.velocities = state.carried
    return steps


def _holds(
    around: Surroundings, state: LeafState, offsets: Ints, places: Floats, normals: Floats,
    velocities: Floats, accelerations: Floats,
) -> Bools:  # fmt: skip
    """Returns whether each (leaf, offset) stays put. The arrays have a row for each."""
    each = np.repeat(np.arange(len(state)), len(offsets))
    samples = np.minimum(state.samples[:, None] + offsets, around.timeline.last).ravel()
    supports, is_wet = state.supports[each], state.is_wet[each]
    exposures = state.exposures.take(each, 0)
    wind = ground_wind(around, places, samples, normals, velocities, exposures, supports, is_wet)
    weights = around.speeds_and_pulls(is_wet)[1]
    holds = wind.holds(
        -around.up - accelerations / weights[:, None], normals, around.frictions[supports]
    )
    if (ponds := around.ponds[supports]).max() >= 0:
        holds = np.where(ponds >= 0, norm(around.drift(ponds, wind.winds)) <= STILL, holds)
    return holds.reshape(len(state), -1)
