"""Bodies at the moment of release."""

import numpy as np

from ...geometry.sweep import skin
from ...maths.vectors import Bools, Floats, cross, reject
from ...model.stored_names import AccidentKind
from ..accidents import AT_RELEASE
from ..aiming.starts import listed_aims
from ..sampler import AccidentSampler
from .state import SphereStates

# What is chosen has no spread on top, so that its limit is a hard one.
_REPLACES = {
    AccidentKind.AIM_VELOCITY: AccidentKind.RELEASE_VELOCITY,
    AccidentKind.AIM_ROLL: AccidentKind.RELEASE_VELOCITY,
    AccidentKind.AIM_SPIN: AccidentKind.RELEASE_SPIN,
}
_Chosen = dict[AccidentKind, Bools]  # for each accident of the release, the ids that do without it


def release(sampler: AccidentSampler) -> SphereStates:
    """Returns every body's first state in every world. A hull is given as the sphere around it."""
    setup = sampler.setup
    ids = np.arange(len(sampler.worlds) * len(setup.bodies))
    bodies = ids % len(setup.bodies)
    times, radii, spins = (setup.column(name)[bodies] for name in ("release", "radius", "spin"))
    paths = np.zeros((len(ids), 3, 3))
    paths[:, 0], paths[:, 1] = setup.seated_positions[bodies], setup.column("velocity")[bodies]
    if sampler.launches is not None:
        own = bodies == sampler.launches.body
        paths[own, 1], spins[own] = sampler.launches.velocities, sampler.launches.spins
        if sampler.launches.positions is not None:
            paths[own, 0] = sampler.launches.positions
    chosen = _take_aim(sampler, times, paths, spins)
    _vary_times(sampler, times, paths, chosen)
    _vary_throws(sampler, times, paths[:, 1], spins, chosen)

    settling_speeds = setup.settling_speeds[bodies]
    return SphereStates(
        ids, bodies, times, setup.ends[bodies], paths, spins,
        grounded=np.ones(len(ids), dtype=bool),
        carried=np.array([bool(body.carriers) for body in setup.bodies])[bodies],
        radii=radii,
        inertia_factors=setup.column("inertia_factor")[bodies],
        instants=2 * skin(radii) / settling_speeds,
        settling_speeds=settling_speeds,
    )  # fmt: skip


def orientations_at(sampler: AccidentSampler, releases: Floats) -> Floats:
    """Returns the (ids, 4) quaternions with which bodies start, at their (ids,) seconds."""
    count, launches = len(sampler.setup.bodies), sampler.launches
    orientations = np.empty((len(releases), 4))
    for index, body in enumerate(sampler.setup.bodies):
        orientations[index::count] = body.orientation_at(releases[index::count])
    for index in sampler.setup.aimed:
        starts, own = sampler.aimed_starts(index), orientations[index::count]
        is_set = (starts.orientations != sampler.setup.bodies[index].orientation).any(axis=1)
        own[is_set] = starts.orientations[is_set]
    if launches is not None and launches.orientations is not None:
        orientations[launches.body :: count] = launches.orientations
    return orientations


def _take_aim(sampler: AccidentSampler, times: Floats, paths: Floats, spins: Floats) -> _Chosen:
    """Releases aimed bodies as their worlds say."""
    setup, count = sampler.setup, len(sampler.setup.bodies)
    chosen = {kind: np.zeros(len(times), dtype=bool) for kind in AT_RELEASE}
    for index in setup.aimed:
        for kind, values in listed_aims(setup, index, sampler.worlds).items():
            worlds = np.flatnonzero(~np.isnan(values[:, 0]))
            ids, starts = worlds * count + index, sampler.aimed_starts(index)[worlds]
            times[ids], spins[ids] = starts.times, starts.spins
            paths[ids, 0], paths[ids, 1] = starts.places, starts.velocities
            sampler.draw(kind, ids, np.full(len(ids), setup.bodies[index].release))
            chosen[AccidentKind.RELEASE_TIME][ids] = True
            if kind in _REPLACES:
                chosen[_REPLACES[kind]][ids] = True
    return chosen


def _vary_times(sampler: AccidentSampler, times: Floats, paths: Floats, chosen: _Chosen) -> None:
    setup, count = sampler.setup, len(sampler.setup.bodies)
    windows = np.resize(setup.column("release_window"), len(times)) * min(setup.variability, 1.0)
    windows *= ~chosen[AccidentKind.RELEASE_TIME]
    if not len(rows := windows.nonzero()[0]):
        return
    earliest = times[rows] - windows[rows]
    delays = sampler.draw_for_clusters(AccidentKind.RELEASE_TIME, rows, earliest)[:, 0]
    times[rows] += windows[rows] * delays
    for index, body in enumerate(setup.bodies):
        if body.held is not None and len(own := rows[rows % count == index]):
            for order, sample in enumerate((body.held.positions_at, body.held.velocities_at)):
                paths[own, order] += sample(times[own]) - sample(body.release)


def _vary_throws(
    sampler: AccidentSampler, times: Floats, velocities: Floats, spins: Floats, chosen: _Chosen
) -> None:
    setup = sampler.setup
    throws = setup.shared_throws[np.arange(len(times)) % len(setup.bodies)]

    def changes(kind: AccidentKind, spreads: Floats) -> Floats:
        values, spreads = np.zeros((len(times), 3)), spreads * setup.variability * ~chosen[kind]
        if len(rows := spreads.nonzero()[0]):
            values[rows] = spreads[rows, None] * sampler.draw_for_clusters(kind, rows, times[rows])
        return values

    pushes = reject(changes(AccidentKind.RELEASE_VELOCITY, throws.velocity_spreads), throws.floors)
    twists = changes(AccidentKind.RELEASE_SPIN, throws.spin_spreads)
    velocities += pushes + throws.orbits + cross(twists, throws.arms)
    spins += twists
