"""What a take says about its bodies in water."""

from collections.abc import Iterator

import numpy as np

from ...geometry.waters import WATER_DENSITY, WaterVolume
from ...maths.vectors import Floats
from ...model.miss import length_text
from ...model.records import ImmersionRecord
from ..air import AIR_DENSITY
from ..rollouts import Rollouts
from ..setup import Body, BodySetup
from .reach import WaterReach
from .wetting import Wetting

_DENSEST = 22_600.0  # kg/m^3, of osmium
_WOOD, _STONE = 600.0, 2600.0
_OFF_PRESET = 3.0  # times its preset's density, or that many times under it
_BEFORE = 0.005  # seconds before it is wet, when water has not yet slowed it
_HOVERING = 0.25  # radii above it, from which that shows
_DEEPER = 3.0  # depths under a pond's own bed, within which a collider may be meant as that


def immersion_records(run: Rollouts, world: int) -> list[ImmersionRecord]:
    """Returns one for each body, or none if there is no water."""
    if not run.setup.waters:
        return []
    run = run.world(world)
    reach, islands = WaterReach(run.setup), run.islands(0)
    return [
        _record(run, index, reach, bool(body.goals or body.handover or size > 1))
        for index, (body, size) in enumerate(
            zip(run.setup.bodies, np.bincount(islands)[islands], strict=True)
        )
    ]


def _record(run: Rollouts, index: int, reach: WaterReach, is_pinned: bool) -> ImmersionRecord:
    identities, up = np.array([each.identity for each in run.setup.waters]), run.setup.up
    splashes = (wetting := Wetting.of(run, index, reach)).splashes()
    body = run.setup.bodies[index]
    places = velocities = np.zeros((0, 3))
    if len(splashes):
        motion = run.motion(0, index)
        places = motion.positions_at(splashes.times)
        velocities = motion.velocities_at(np.maximum(splashes.times - _BEFORE, motion.start))
    return ImmersionRecord(
        waters_met=identities[np.unique(wetting.waters[wetting.waters >= 0])],
        skip_times=wetting.skips().times,
        is_pinned=int(is_pinned),
        splash_times=splashes.times,
        splash_speeds=np.maximum(-velocities @ up, 0.0),
        splash_points=places - np.outer(places @ up - reach.levels[splashes.waters], up),
        splash_waters=identities[splashes.waters],
        rim=body.wetted.rim * body.radius if len(body.wetted.rim) else None,
    )


def water_notes(run: Rollouts, world: int, records: list[ImmersionRecord]) -> list[str]:
    setup, notes = run.setup, list[str]()
    for index, (body, record) in enumerate(zip(setup.bodies, records, strict=False)):
        for water in setup.waters if body.segment is None else ():
            if water.identity in record.waters_met:
                notes += _on_density(body, water)
                notes += _on_bed(setup, body, water, run.positions[world, index])
    return list(dict.fromkeys(notes))


def _on_density(body: Body, water: WaterVolume) -> Iterator[str]:
    volume = body.wetted.volume * body.radius**3
    size = (body.size or 1.0) ** 3  # the masses to suggest are those of its object
    density, wood, stone = body.mass / volume, _WOOD * volume / size, _STONE * volume / size
    cure = f"Set its Mass: as wood it would be {kilograms(wood)}, and as stone {kilograms(stone)}."
    usual = body.usual_density
    floats, should = density < WATER_DENSITY, usual < WATER_DENSITY
    if usual and (floats != should or not 1 / _OFF_PRESET < density / usual < _OFF_PRESET):
        if floats != should:
            does = "floats" if floats else "sinks"
        elif floats:
            does = "floats too low" if density > usual else "floats too high"
        else:
            does = "sinks too fast" if density > usual else "sinks too slowly"
        yield (
            f"'{body.name}' has its preset's Mass, which is for another size, so it {does} in "
            f"'{water.name}'. Set its Mass to {kilograms(usual * volume / size)}."
        )
    elif density < AIR_DENSITY:
        yield f"'{body.name}' is lighter than air, so it hardly dips into '{water.name}'. {cure}"
    elif density > _DENSEST:
        yield f"'{body.name}' is denser than any metal, so '{water.name}' hardly slows it. {cure}"
    elif density > WATER_DENSITY and body.should_float:
        most = kilograms(WATER_DENSITY * volume / size)
        yield f"'{body.name}' has Floats on, but is too heavy to float. Set its Mass under {most}."


def _on_bed(setup: BodySetup, body: Body, water: WaterVolume, place: Floats) -> Iterator[str]:
    own = water.to_own(place)
    if water.covers(own) and 0 < own[2] + water.depth < 1.01 * body.radius and own[2] < 0:
        under = water.to_world(np.append(own[:2], -water.depth - 2e-3))
        hit = setup.scenery.cast(under[None], -water.up[None], _DEEPER * water.depth, setup.end)
        is_bare = not setup.scenery.cast(
            place[None], -water.up[None], own[2] + water.depth + 1e-4, setup.end
        ).found[0]
        if hit.found[0] and is_bare and hit.times[0] > _HOVERING * body.radius:
            name = setup.colliders[setup.scenery.collider_of[hit.triangles[0]]].name
            yield (
                f"'{body.name}' lies at the Depth of '{water.name}', {length_text(hit.times[0])} above "
                f"'{name}'. If that is the bed, raise Depth."
            )


def kilograms(mass: float) -> str:
    return f"{mass:,.0f} kg" if mass >= 100 else f"{mass:.2g} kg"
