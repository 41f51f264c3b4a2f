"""From a setup to a take."""

from collections.abc import Iterator
from dataclasses import astuple, replace

import numpy as np

from ..errors import require
from ..maths.vectors import Array, Floats, dot
from ..model.drops import Drops
from ..model.miss import length_text
from ..model.motion import Motion
from ..model.take import Take
from ..work import Work
from .floating import WaveOffsets
from .height_codec import encode
from .pond import Pond, calm_columns
from .rain import rain_count
from .records import WaterRecord
from .setup import Container, WaterSetup

MOST_RAINDROPS = 1_000_000
MOST_WORK = 1e10  # columns times steps: about a quarter of an hour
_LEAST_WORK = 2_000  # what a step costs, in columns, however few there are
_MOMENT = 1e-3  # seconds
_FAINT = 0.03  # of a hopper's radius: lower waves can hardly be seen beside it
_KEYS_A_FRAME = 4  # for a pad that feet must stay on, or a body that plunges


def simulate(setup: WaterSetup) -> Work[Take]:
    raindrops = rain_count(setup)[-1]
    require(
        raindrops <= MOST_RAINDROPS,
        f"'{setup.name}' would get {raindrops:,.0f} raindrops, and the most is {MOST_RAINDROPS:,}. "
        "Lower its Drops a Second.",
    )
    pond = Pond(setup, (yield from calm_columns(setup)))
    yield from pond.add_objects()
    is_disturbed = pond.is_disturbed
    steps = is_disturbed * (setup.times[-1] - pond.time) / pond.columns.step
    work = steps * (setup.grid.count + _LEAST_WORK)
    require(
        work <= MOST_WORK,
        f"'{setup.name}' would take {steps:,.0f} steps, {work / MOST_WORK:.2g} times the most for "
        "its grid. Lower its Resolution, or shorten the shot.",
    )
    encoded, volumes, crests, highest = [], [], [], 0.0
    for frame, time in enumerate(setup.times.tolist()):
        while is_disturbed and pond.time < time - 1e-9:
            pond.advance()
            yield frame / len(setup.times)
        encoded.append(encode(setup.grid, surface := pond.surface(frame)))
        crests.append(float(surface.max()))
        highest = max(highest, crests[-1], -float(surface.min()))
        volumes.append(pond.volume)
        yield frame / len(setup.times)

    drops = Drops.join([pond.rain, *pond.spray])
    drops = drops[np.argsort(drops.births, kind="stable")]
    if setup.container is not None:
        drops = _let_go(drops, setup.container)
    record = WaterRecord(
        times=setup.times,
        grid_fields=np.array(astuple(setup.grid)),
        depths=pond.basin.depths.astype(np.float32),
        to_world=setup.to_world,
        volumes=np.array(volumes),
        encoded=np.frombuffer(b"".join(data for data, _ in encoded), dtype=np.uint8),
        encoded_ends=np.cumsum([len(data) for data, _ in encoded]),
        height_steps=np.array([step for _, step in encoded]),
        drop_fields={name: each.astype(np.float32) for name, each in vars(drops).items()},
        bobs={str(e.swarm.identity): e.bobs for e in pond.floating_swarms if e.bobs.any()},
        offsets=dict(_wave_offsets(setup, pond)),
    )
    notes = _notes(setup, highest, bool(len(drops)))
    notes += tuple(
        f"'{each.floater.mesh.name}' is too small to bear what stands on it, and would sink. Widen it, "
        "or lower that Mass."
        for each in pond.floating_meshes
        if each.is_overloaded
    )
    misses = pond.slosh.faults(np.array(crests)) if pond.slosh else ()
    motions = (Motion.still(setup.to_world[:3, 3]),)
    return Take(motions, misses=misses, notes=notes, details=record.details())


def _let_go(drops: Drops, container: Container) -> Drops:
    """Returns drops in the space that the pond starts in, flying on at the container's speed."""
    starts, later = (
        _carried(container.at(drops.births + each), drops.starts) for each in (0.0, _MOMENT)
    )
    return replace(drops, starts=starts, velocities=drops.velocities + (later - starts) / _MOMENT)


def _carried(matrices: Floats, points: Floats) -> Floats:
    return dot(matrices[:, :3, :3], points[:, None]) + matrices[:, :3, 3]


def _table(setup: WaterSetup, offsets: WaveOffsets) -> Array:
    """Returns offsets in the space that the pond starts in, as they are stored."""
    if setup.container is None:
        return offsets.table()
    matrices = setup.container.at(offsets.times)
    shifts, turns = (dot(matrices[:, :3, :3], e[:, None]) for e in (offsets.shifts, offsets.turns))
    return WaveOffsets(offsets.times, _carried(matrices, offsets.anchors), shifts, turns).table()


def _notes(setup: WaterSetup, highest: float, has_drops: bool) -> tuple[str, ...]:
    if not (has_drops or highest or setup.container):
        return (f"Nothing disturbs '{setup.name}'. Turn on Rain, or move something through it.",)
    if setup.jumpers and highest < _FAINT * max(each.radius for each in setup.jumpers):
        advice = "Raise the hopper's Mass, or the pond's Landing Splash."
        return (f"Its waves are only {length_text(highest)} high. {advice}",)
    return ()


def _wave_offsets(setup: WaterSetup, pond: Pond) -> Iterator[tuple[str, Array]]:
    frames = np.arange(len(setup.times))
    fine = np.interp(np.arange(_KEYS_A_FRAME * frames[-1] + 1) / _KEYS_A_FRAME, frames, setup.times)
    stood_on = [pad for each in pond.footfalls for pad in each.pads]
    for body in pond.floating_meshes:
        if body.afloat(setup.times).any():
            is_fine = body in stood_on or body.floater.mass is not None
            yield (
                str(body.floater.identity),
                _table(setup, body.offsets(fine if is_fine else setup.times)),
            )
    for each in pond.footfalls:
        if each.pads:
            yield str(each.jumper.identity), _table(setup, each.offsets(fine))
