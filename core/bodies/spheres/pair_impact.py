"""The impulse between two spheres."""

import numpy as np

from ...geometry.sweep import skin
from ...maths.vectors import Floats, cross, dot, norm, reject, unit
from ..sampler import AccidentSampler, ImpactQueries
from .impact import tilted_normals
from .state import SphereStates

_SIGNS = np.array([1.0, -1.0])[:, None, None]
_SLOWEST_REBOUND = 0.002  # m/s; a slower meeting does not rebound
_LEVEL = 0.2  # sine of the steepest meeting that leaves both on their floor


def collide(sampler: AccidentSampler, spheres: SphereStates, floors: Floats) -> None:
    """Bounces the first half of the spheres off the second.

    `floors` are the normals of what each rolls on, or zeros.

    With inverse masses w, an impulse j along the normal changes the approach a by j (w1 + w2), so
    j = (1 + e) a / (w1 + w2). One across it changes the slip by the sum of w (1 + 1/k) times itself,
    and is as large as stops or reverses the slip, up to Coulomb's limit.
    """
    setup, count = sampler.setup, len(spheres) // 2
    paths, spins = spheres.paths.reshape(2, count, 3, 3), spheres.spins.reshape(2, count, 3)
    radii, factors = spheres.radii.reshape(2, count), spheres.inertia_factors.reshape(2, count)
    bodies, ids = spheres.bodies.reshape(2, count), spheres.ids.reshape(2, count)
    floors, relative = floors.reshape(2, count, 3), paths[0] - paths[1]
    true_normals, velocities = unit(relative[:, 0]), relative[:, 1]
    settling_speeds = spheres.settling_speeds.reshape(2, count).min(axis=0)
    approach = -dot(velocities, true_normals)
    real = approach > settling_speeds

    materials = setup.materials.between(*bodies)
    queries = ImpactQueries(
        ids[0], len(setup.colliders) + bodies[1], np.full(count, -1), spheres.times[:count],
        paths[0, :, 0] - radii[0, :, None] * true_normals, true_normals, velocities, settling_speeds,
    )  # fmt: skip
    leans, restitution = sampler.bounces(queries, materials)
    sampler.recorder.meetings.append(ids.T)
    restitution = restitution * (approach > _SLOWEST_REBOUND)
    level = floors * (np.abs(dot(floors, true_normals)) < _LEVEL)[..., None]
    leans = reject(leans, level[0] * level[1].any(axis=1)[:, None])
    normals = tilted_normals(true_normals, velocities, leans, restitution, materials.backscatter)

    inverse_masses = 1 / setup.column("mass")[bodies]
    # A floor bears whatever presses a sphere gently into it.
    pushes = _SIGNS * normals
    pushes -= (np.minimum(dot(pushes, floors), 0.0) * ~real)[..., None] * floors
    impulse = (1 + restitution) * np.maximum(-dot(velocities, normals), 0.0)
    impulse /= (inverse_masses * dot(pushes, pushes)).sum(axis=0) + 1e-30
    slip = reject(velocities, normals) - cross((radii[..., None] * spins).sum(axis=0), normals)
    compliance = (inverse_masses * (1 + 1 / factors)).sum(axis=0)
    sticking = (1 + materials.tangential_restitution * real) / compliance
    drag = slip * np.minimum(sticking, materials.friction * impulse / (norm(slip) + 1e-30))[:, None]
    impulses = impulse[:, None] * pushes - _SIGNS * drag
    after = reject(paths[:, :, 1] + inverse_masses[..., None] * impulses, level)
    spins += (inverse_masses / (factors * radii))[..., None] * cross(normals, drag)

    # Two that press together part by a sliver of the skin, or they would meet without end.
    pressure = np.maximum(-dot(relative[:, 2], true_normals), 0.0)
    least = np.sqrt(0.5 * pressure * skin(radii.min(axis=0))) * ~real + 1e-5
    parting = dot(after[0] - after[1], true_normals)
    wanted = np.maximum(np.abs(parting), least) + materials.kick * real
    shares = inverse_masses / inverse_masses.sum(axis=0)
    paths[:, :, 1] = after + _SIGNS * (shares * (wanted - parting))[..., None] * true_normals
