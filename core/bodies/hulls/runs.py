"""Runs of the contact stepper: from the release, or from the middle of another run."""

from dataclasses import replace

import numpy as np

from ...geometry.sweep import advanced
from ...maths import rotations
from ...maths.vectors import Floats, Ints, least_of_each
from ...work import Work
from ..recorder import Impacts, Pieces, Recorder, UsedVariations
from ..rollouts import Rollouts
from ..sampler import AccidentSampler
from ..spheres.release import orientations_at, release
from ..spheres.stepper import AT_END
from .rotation import matrices_of
from .state import RigidStates, any_of
from .stepper import HullStepper


def released(sampler: AccidentSampler) -> RigidStates:
    """Returns every body's first state in every world, each in a group of its own."""
    start = release(sampler)
    orientations = orientations_at(sampler, start.times)
    return RigidStates(
        start.ids, start.bodies, start.ids.copy(), start.times, start.ends, start.paths[:, 0].copy(),
        rotations.to_matrix(orientations), np.hstack([start.paths[:, 1], start.spins]), start.carried,
        wakes=np.full(len(start), -np.inf), islands=start.ids.copy(),
        support_triangles=np.full(len(start), -1), rough_steps=0 * start.ids,
    )  # fmt: skip


def run_apart(
    sampler: AccidentSampler, most_steps: int | None, stragglers: float
) -> Work[Rollouts]:
    """Returns a run in which no body meets another."""
    states, stepper = released(sampler), HullStepper(sampler)
    yield from stepper.run(states, most_steps, int(stragglers * len(sampler.worlds)))
    shape = (len(sampler.worlds), len(sampler.setup.bodies))
    return Rollouts(
        sampler.setup, sampler.recorder, states.positions.reshape(*shape, 3),
        states.velocities[:, :3].reshape(*shape, 3), stepper.integrator.rest_times.reshape(shape),
        any_of(states.ids[states.times < states.ends - AT_END] // shape[1], shape[0]),
        states.frames.reshape(*shape, 3, 3),
    )  # fmt: skip


def resume(
    run: Rollouts, sampler: AccidentSampler, first: RigidStates, starts: Floats,
    most_steps: int | None,
) -> Work[Rollouts]:  # fmt: skip
    """Returns the run with each id simulated again from its start, if that is finite.

    `first` are all the states at release, in the groups that are to step together. The sampler is new.
    """
    starts = np.where(starts < first.ends - AT_END, np.maximum(starts, first.times), np.inf)
    ids = np.flatnonzero(np.isfinite(starts))
    ids = ids[np.argsort(first.groups[ids], kind="stable")]
    recorder = _until(run, starts)
    states = _last_states(run, recorder, first, ids)
    sampler.count_as_past(recorder.impacts[0])
    stepper = HullStepper(sampler)
    yield from stepper.run(states, most_steps)
    _append(recorder, sampler.recorder)

    def updated(old: Floats, new: Floats) -> Floats:
        values = old.reshape(len(starts), *old.shape[2:]).copy()
        values[ids] = new
        return values.reshape(old.shape)

    rests, earlier = stepper.integrator.rest_times[ids], run.rest_times.ravel()[ids]
    rests = np.where(rests <= starts[ids], np.minimum(earlier, rests), rests)
    unfinished = ids[states.times < states.ends - AT_END] // len(run.setup.bodies)
    return Rollouts(
        run.setup, recorder, updated(run.positions, states.positions),
        updated(run.velocities, states.velocities[:, :3]), updated(run.rest_times, rests),
        run.cut_short | any_of(unfinished, len(run)),
        None if run.frames is None else updated(run.frames, states.frames),
    )  # fmt: skip


def _until(run: Rollouts, ends: Floats) -> Recorder:
    """Returns what was recorded before each id's end."""
    recorder, left = Recorder(), ends[run.pieces.ids] - run.pieces.times
    pieces = replace(run.pieces, durations=np.minimum(run.pieces.durations, left))
    frames = np.concatenate(run.recorder.frames or [np.tile(np.eye(3), (len(pieces), 1, 1))])
    recorder.pieces, recorder.frames = [pieces.where(left > 0)], [frames[left > 0]]
    recorder.impacts = [run.impacts.where(run.impacts.times < ends[run.impacts.ids])]
    recorder.uses = [run.uses.where(run.uses.times <= ends[run.uses.ids])]
    recorder.meetings, recorder.unphysical = [*run.recorder.meetings], [*run.recorder.unphysical]
    return recorder


def _last_states(run: Rollouts, past: Recorder, first: RigidStates, ids: Ints) -> RigidStates:
    """Returns where the record of some ids leaves them."""
    pieces, states = past.pieces[0], first[ids]
    latest = least_of_each(pieces.ids[::-1], -pieces.times[::-1], len(first))[ids]
    rows = np.flatnonzero(latest >= 0)
    latest = len(pieces) - 1 - latest[rows]
    last = pieces[latest]
    paths, spans = advanced(last.paths, last.durations), last.durations[:, None]
    states.times[rows], states.positions[rows] = last.times + last.durations, paths[:, 0]
    states.velocities[rows] = np.hstack([paths[:, 1], last.spins + spans * last.twists])
    states.frames[rows] = matrices_of(spans * last.spins) @ past.frames[0][latest]
    if states.carried.any():
        freed = _clear_of_carriers(run, pieces.where(first.carried[pieces.ids]))
        states.carried &= ~np.isin(ids, freed)
    return states


def _clear_of_carriers(run: Rollouts, pieces: Pieces) -> Ints:
    """Returns the ids of the pieces that start clear of them."""
    setup, bodies = run.setup, pieces.ids % len(run.setup.bodies)
    others, radii = ~setup.collider_mask("carriers")[bodies], setup.column("radius")[bodies]
    close = setup.scenery.near(pieces.paths[:, 0], radii, pieces.times, others)
    return np.delete(pieces.ids, close.owners)


def _append(recorder: Recorder, later: Recorder) -> None:
    """A gust that blows on through the join is listed once."""
    uses = UsedVariations.join(recorder.uses + later.uses)
    keys = np.column_stack([uses.ids.astype(np.uint64), uses.addresses])
    recorder.uses = [uses[np.sort(np.unique(keys, axis=0, return_index=True)[1])]]
    recorder.impacts.append(Impacts.join(later.impacts))
    recorder.pieces += later.pieces
    recorder.frames += later.frames
    recorder.meetings += later.meetings
    recorder.unphysical += later.unphysical
