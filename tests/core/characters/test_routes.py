from dataclasses import replace

import numpy as np
import pytest
from plausible.core.characters.chain import Chain, ChainState, Transition
from plausible.core.characters.flock import solve_flock
from plausible.core.characters.navigation.regions import Region
from plausible.core.characters.records import CharacterRecord, state_at, states_shown
from plausible.core.characters.setup import Character, FlockSetup
from plausible.core.characters.speed_profile import triangular
from plausible.core.geometry import shapes
from plausible.core.geometry.collider import Collider
from plausible.core.goals.goal import Goal
from plausible.core.goals.kinds import GoalKind
from plausible.core.model.motion import Motion
from plausible.core.model.stored_names import AccidentKind
from plausible.core.model.variations import address, draw
from plausible.core.work import finish

pytestmark = pytest.mark.slow


def chain(states, *ways):
    return Chain("Duck", tuple(states), tuple(Transition(*each.split()) for each in ways))


WALKER = chain(
    [ChainState("stand", 12), ChainState("walk", 12, 1.0)],
    "stand walk", "walk walk", "walk stand", "stand stand",
)  # fmt: skip
BIRD = chain(
    [ChainState("walk", 12, 0.5), ChainState("fly", 36, 2.0, airborne=True)],
    "walk walk", "walk fly", "fly fly", "fly walk",
)  # fmt: skip


def solve(own=WALKER, ticks=240, colliders=(), variability=1.0, previous=None, **values):
    character = Character("Duck", own, size=0.4, radius=0.2, **values)
    setup = FlockSetup((character,), ticks, colliders=colliders, variability=variability)
    return finish(solve_flock(setup, previous))


def in_state(name, frame):
    return Goal(GoalKind.STATE, time=(frame - 1) / 24, state=name)


def hill(x, y):
    return 0.3 * np.sin(x) * np.sin(0.8 * y)


def test_without_variability_it_goes_straight_at_its_speed():
    take = solve(chain([ChainState("walk", 10, 1.5)], "walk walk"), variability=0.0)
    assert take.motions[0].positions_at(4.0) == pytest.approx([0, -6, 0], abs=1e-9)


def test_elevations_are_triangular():
    values = triangular(draw(address(1, AccidentKind.WALK_ELEVATION, 0, np.arange(20_000)))[:, 0])
    assert np.mean(np.abs(values) < 0.5) == pytest.approx(0.75, abs=0.01)
    assert values.var() == pytest.approx(1 / 6, abs=0.005)


@pytest.mark.parametrize("stream", range(4))
def test_it_keeps_to_its_region_and_is_on_the_ground_unless_it_flies(stream):
    ground = Collider("Hills", *shapes.ground(12, 80, hill))
    region = Region(halves=(4, 4), rounded=True)
    take = solve(BIRD, 600, (ground,), region=region, stream=stream)
    motion = take.motions[0]
    x, y, z = motion.positions.T
    flying = states_shown(take, 0, motion.times) == 1
    assert np.hypot(x, y).max() < 4
    assert np.abs(z - hill(x, y))[~flying].max() < 0.005
    assert (z - hill(x, y)).min() > -0.005
    assert (z - hill(x, y)).max() > 0.5
    assert np.abs(np.diff(z, 2)).max() < 0.03


@pytest.mark.parametrize("seed", range(15))
def test_random_marks_are_met_within_the_turning_limit(seed):
    random = np.random.default_rng(seed)
    first, last = random.uniform(-1.3, 1.3, (2, 3)) * (1, 1, 0)
    goals = (Goal(GoalKind.PASS, Motion.still(first), 0.02, 4.0), Goal.rest(last, 0.01, 9.0))
    take = solve(goals=goals, stream=seed)
    motion = take.motions[0]
    assert not take.misses
    assert np.linalg.norm(motion.positions_at(4.0) - first) <= 0.02
    assert np.linalg.norm(motion.positions_at([9.0, 9.9]) - last, axis=1).max() <= 0.01
    assert np.linalg.norm(motion.turns, axis=1).max() * 24 <= 2.5 + 1e-6
    assert np.linalg.norm(np.diff(motion.positions, axis=0), axis=1).max() * 24 <= 1 + 1e-9


def test_a_small_move_of_the_mark_keeps_the_walk():
    before = solve(goals=(Goal.rest((1, -2, 0)),))
    after = solve(goals=(Goal.rest((1.05, -2, 0)),), previous=before)
    assert np.array_equal(CharacterRecord.of(before).states, CharacterRecord.of(after).states)
    assert np.abs(before.motions[0].positions - after.motions[0].positions).max() < 0.15


def test_a_mark_too_far_away_is_a_miss():
    (miss,) = solve(goals=(Goal.rest((0, -30, 0)),)).misses
    assert "m from the mark" in miss.problem
    assert 20 < miss.shortfall.distance < 30


def test_marks_to_pass_avoid_and_face_are_missed_by_their_numbers():
    straight = chain([ChainState("walk", 10, 1.0)], "walk walk")
    stands = chain([ChainState("stand")], "stand stand")
    ahead, aside = Motion.still((0, -2, 0.3)), Motion.still((3, 0, 1.4))
    assert not solve(straight, goals=(Goal(GoalKind.PASS, ahead),), variability=0.0).misses
    kinds = (GoalKind.PASS, GoalKind.AVOID, GoalKind.HEADING)
    goals = tuple(Goal(kind, aside, 4.0 if kind == GoalKind.AVOID else 0.01) for kind in kinds)
    passing, avoiding, facing = (each.shortfall for each in solve(stands, goals=goals).misses)
    assert passing.distance == pytest.approx(np.hypot(3, 1.4 - 0.4))  # its own height counts
    assert avoiding.distance == pytest.approx(np.hypot(3, 1.4))
    assert str(facing) == "faces 90 degrees away"


def test_a_periodic_cycle_names_the_nearest_frames_that_work():
    cycle = chain([ChainState(each, 10) for each in "abc"], "a b", "b c", "c a")
    (miss,) = solve(cycle, goals=(in_state("a", 50),)).misses
    assert "frames that work are 40 and 61" in miss.advice


def test_an_unreachable_state_and_a_dead_end_are_named():
    broken = chain([ChainState(each, 10) for each in "abc"], "a b", "c a")
    assert (
        "cannot reach 'c' from 'a'" in solve(broken, goals=(in_state("c", 50),)).misses[0].problem
    )
    take = solve(broken, goals=(in_state("a", 50),))
    assert "'b' is a dead end" in take.misses[0].problem
    assert "frame that works is 10" in take.misses[0].advice
    assert "'b' is a dead end" in take.notes[0]
    assert state_at(take, 0, 9.0) == "b"


@pytest.mark.parametrize("seed", range(3))
def test_a_flock_keeps_apart(seed):
    one = Character("Duck", WALKER, size=0.4, radius=0.2, region=Region(halves=(4, 4)))
    flock = [
        replace(one, position=(each % 5 - 2, each // 5 - 2, 0), stream=100 * seed + each)
        for each in range(20)
    ]
    take = finish(solve_flock(FlockSetup(tuple(flock), 300)))
    paths = np.array([each.positions for each in take.motions])
    gaps = np.linalg.norm(paths[:, None] - paths, axis=-1) + 9 * np.eye(20)[..., None]
    assert gaps.min() > 0.3
