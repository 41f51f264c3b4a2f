"""What a take says of a throw that was found."""

from dataclasses import replace

import numpy as np

from ...maths import rotations
from ...maths.vectors import Floats, norm
from ...model.stored_names import AccidentKind
from ...model.take import Take
from ...model.variations import Variations
from ..accidents import AT_RELEASE
from ..goals.objective import goals_of
from ..records import BodiesRecord, ThrowRecord
from ..rollouts import Rollouts
from ..sampler import AccidentSampler
from ..setup import BodySetup
from ..spheres.release import orientations_at, release
from .marks import Course
from .starts import (
    addresses_of,
    aim_of,
    aimed_starts,
    delay_steps,
    floors_under,
    is_aim_of,
    listed_aims,
    unthrown,
)
from .styles import STYLES, manner_of

_AT_LIMIT = 0.95  # of the hardest throw


def throw_record(run: Rollouts, world: int, index: int) -> ThrowRecord | None:
    """Returns None for a body that is released as its settings say."""
    setup, variations = run.setup, run.variations(world)
    if not is_aim_of(setup, index, variations).any():
        return None
    accidents = variations.world()
    sampler = AccidentSampler(setup, accidents)
    states = release(sampler)
    delay = listed_aims(setup, index, accidents).get(AccidentKind.AIM_DELAY, np.zeros((1, 3)))
    steps = delay_steps(setup, index, delay[:, 0])
    home, orientation = unthrown(setup, index, steps), orientations_at(sampler, states.times)[index]
    goals = goals_of(setup.bodies)
    course = Course.of(setup, index, [each for each in goals if each[0] == index] or goals)
    starts = aimed_starts(setup, index, accidents)[np.zeros(len(run), dtype=np.int64)]
    return ThrowRecord(
        style=str(STYLES[manner_of(run, index, course, starts).styles[world]]),
        velocity=states.paths[index, 1],
        push=states.paths[index, 1] - home.velocities[0],
        twist=states.spins[index] - home.spins[0],
        delay=int(steps[0]),
        shift=starts.places[0] - home.places[0],
        turn=rotations.turn_between(home.orientations[0], orientation),
    )


def waiting_notes(setup: BodySetup, index: int, release: float, place: Floats) -> list[str]:
    """Says so if a later release or another start leaves a body hanging in the air."""
    body, home = setup.bodies[index], unthrown(setup, index, np.zeros(1, dtype=np.int64))
    start = replace(home, places=place[None])
    is_borne = aim_of(setup, index).held is not None or floors_under(setup, index, start).any()
    if is_borne or not any(setup.gravity):
        return []
    waits = f"waits in mid-air until frame {setup.clock.frame(release):.0f}"
    if body.release > 0 and floors_under(setup, index, home).any():
        return [
            f"'{body.name}' is lifted off what it lay on, and {waits}. Keep that out of the "
            "picture, or set its Aim to Find the Throw."
        ]
    if release < body.release + 1e-6:
        return []
    return [f"'{body.name}' {waits}. Keep that out of the picture, or lower Longest Wait."]


def without_aim(setup: BodySetup, take: Take, members: list[int]) -> Take:
    """Returns the same take, for settings that give some members' throws with no spread at all."""
    variations, record, details = take.variations, BodiesRecord.of(take), dict(take.details)
    times = record.accident_times
    for index in members:
        if (throw := ThrowRecord.find(take, index)) is not None:
            spreads = addresses_of(setup, index, AT_RELEASE)
            stays = ~is_aim_of(setup, index, variations) & ~np.isin(variations.addresses, spreads)
            zeros = Variations(spreads, np.zeros((len(spreads), 3)))
            variations = Variations.join(zeros, variations[stays])
            times = np.append(np.full(len(spreads), take.motions[index].start), times[stays])
            for name in throw.details(index):
                del details[name]
    order = np.argsort(times, kind="stable")
    details |= replace(record, accident_times=times[order]).details()
    return replace(take, variations=variations[order], details=details)


def is_at_hardest(setup: BodySetup, index: int, variations: Variations) -> bool:
    listed = listed_aims(setup, index, variations.world())
    kinds = (AccidentKind.AIM_VELOCITY, AccidentKind.AIM_ROLL)
    return any(norm(listed[kind][0]) > _AT_LIMIT for kind in kinds if kind in listed)
