from dataclasses import replace

import numpy as np
import pytest
from plausible.core.characters.chain import Chain, ChainState, Transition
from plausible.core.characters.drag import CharacterDrag
from plausible.core.characters.flock import solve_flock
from plausible.core.characters.navigation.grid import CellGrid
from plausible.core.characters.navigation.regions import Area, Region
from plausible.core.characters.placing import flock_starts
from plausible.core.characters.records import BlockageRecord, CharacterRecord
from plausible.core.characters.setup import Character, FlockSetup
from plausible.core.geometry import shapes
from plausible.core.geometry.collider import Collider
from plausible.core.geometry.shapes import box
from plausible.core.goals.goal import Goal
from plausible.core.goals.kinds import GoalKind
from plausible.core.model.miss import FAULT
from plausible.core.model.motion import Motion
from plausible.core.work import finish

pytestmark = pytest.mark.slow

WAYS = ["stand stand", "stand walk", "walk stand", "walk walk", "walk run", "run run", "run walk"]
HUMAN = Chain(
    "Hero",
    (ChainState("stand", 24), ChainState("walk", 24, 1.4), ChainState("run", 16, 3.5)),
    tuple(Transition(*each.split(), blend=4) for each in WAYS),
)
HERO = Character("Hero", HUMAN, size=1.8, radius=0.35)
FLOOR = Collider("Floor", *shapes.ground(16))


def solid(name, low, high):
    return Collider(name, *box(low, high))


def shot(colliders, hero=HERO, ticks=250, **values):
    return FlockSetup((replace(hero, **values),), ticks, colliders=tuple(colliders))


def solve(*arguments, **values):
    return finish(solve_flock(shot(*arguments, **values)))


def gaps(points, collider):
    """The distances from above to a collider that is one box."""
    low, high = collider.bounds
    return np.linalg.norm(np.maximum(low - points, points - high).clip(0)[..., :2], axis=-1)


def doorway(width):
    return [solid("Wall", (x, -3.1, 0), (x + 8, -3, 2.5)) for x in (3 - 8, 3 + width)] + [
        solid("Wall", (-8, -3.1, 0), (-5, -3, 2.5))
    ]


def test_a_cell_has_the_heights_of_just_the_part_of_a_triangle_that_is_over_it():
    random, grid = np.random.default_rng(0), CellGrid.over(-2 - 2j, 2 + 2j, 0.5)
    corners = random.uniform(-1.9, 1.9, (30, 3, 3))
    corners[:10, 2, :2] = corners[:10, 0, :2]  # on edge
    shares = np.array([(a, b, 300 - a - b) for a in range(301) for b in range(301 - a)]) / 300
    spans = grid.spans(corners[..., :2] @ (1, 1j), corners[..., 2])
    triangles, cells, lows, highs = map(np.concatenate, zip(*spans, strict=True))
    for index, points in enumerate(shares @ corners):
        under, own = grid.cells_of(points[:, :2] @ (1, 1j)), triangles == index
        assert set(under) <= set(cells[own])
        for cell, low, high in zip(cells[own], lows[own], highs[own], strict=True):
            if (under == cell).sum() > 50:
                heights = points[under == cell, 2]
                assert low - 1e-9 <= heights.min() < low + 0.15
                assert high + 1e-9 >= heights.max() > high - 0.15


@pytest.mark.parametrize("seed", range(4))
def test_it_goes_through_the_door_and_is_on_its_mark_on_its_frame(seed):
    walls = doorway(0.8)
    take = solve([FLOOR, *walls], goals=(Goal.rest((0, -5, 0), 0.01, 9.0),), stream=seed)
    motion, states = take.motions[0], CharacterRecord.of(take).states
    assert not take.misses
    assert np.linalg.norm(motion.positions_at([9.0, 10.0]) - (0, -5, 0), axis=1).max() <= 0.01
    assert min(gaps(motion.positions, each).min() for each in walls) >= HERO.radius
    assert HUMAN.edges[states[:-1], states[1:]].all()
    assert not take.plausibility.looks_rigged


@pytest.mark.parametrize(
    ("colliders", "mark", "words", "where"),
    [
        (doorway(0.5), (0, -5, 0), "the way past 'Wall' is too narrow", (3.25, -3.05)),
        (doorway(0.0), (0, -5, 0), "'Wall' is in the way", (0, -3)),
        (doorway(1.1), (0, -2.9, 0), "it is too near 'Wall'", (0, -3)),
        (
            [*doorway(1.1), solid("Lintel", (3, -3.1, 1.5), (4.1, -3, 2.5))],
            (3.5, -5, 0), "'Lintel' is in the way", (3.5, -3),
        ),
        (
            [solid("Stage", (-2, -6, 0), (2, -3, 0.6))],
            (0, -5, 0.6), "a step of 60.0 cm on 'Stage' is too high", (0, -3),
        ),
        ([solid("Island", (-2, -14, -1), (2, -10, 0))], (0, -12, 0), "the ground or its", (0, -8)),
    ],
)  # fmt: skip
def test_a_mark_with_no_route_says_why_and_where(colliders, mark, words, where):
    take = solve([FLOOR, *colliders], goals=(Goal.rest(mark),))
    (miss,) = take.misses
    assert miss.problem.startswith(f"has no route to the mark: {words}")
    assert BlockageRecord.of(take).ways[0, 0, :2] == pytest.approx(where, abs=0.45)


def bridge():
    """A deck along X at 2.2 m, with a ramp at each end, over a path along Y."""
    profile = [(-7, 0), (-2, 2.2), (2, 2.2), (7, 0)]
    vertices = np.array([(x, y, z) for x, z in profile for y in (-1, 1)], dtype=float)
    return [
        Collider("Floor", *shapes.ground(20)),
        Collider("Bridge", vertices, shapes.lattice(4, 2)),
    ]


@pytest.mark.parametrize("height", [0.0, 2.2])
def test_it_goes_under_a_bridge_or_onto_it_as_its_mark_has_it(height):
    goals = (Goal.rest((0, 0, height)),)
    take = solve(bridge(), ticks=300, position=(0, 4, 0), goals=goals)
    assert not take.misses
    assert take.motions[0].positions[-1] == pytest.approx((0, 0, height), abs=0.011)
    assert np.abs(np.diff(take.motions[0].positions[:, 2])).max() < 0.1


@pytest.mark.parametrize(("degrees", "is_met"), [(30, True), (50, False)])
def test_it_climbs_only_what_is_not_too_steep(degrees, is_met):
    profile = [(-2, 0), (-2 - 1.5 / np.tan(np.radians(degrees)), 1.5), (-8, 1.5)]
    vertices = np.array([(x, y, z) for y, z in profile for x in (-8, 8)], dtype=float)
    bank = Collider("Bank", vertices, shapes.lattice(3, 2))
    take = solve([FLOOR, bank], goals=(Goal.rest((0, -6, 1.5)),))
    assert (not take.misses) == is_met
    forwards = take.motions[0].orientations[:, 1:3]
    assert np.abs(forwards).max() < 1e-9  # on two legs it stays plumb


def u_shape():
    """Two arms along Y, joined at -Y, and a hole in the right one."""
    cells = [(x, y) for x in range(-6, 6) for y in range(-6, 6) if abs(x + 0.5) > 1 or y < -3]
    cells = [each for each in cells if each not in ((3, 1), (3, 2))]
    squares = (np.array(cells) @ (1, 1j))[:, None] + np.array([0, 1, 1 + 1j, 1j])
    return Area.of(squares[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)), set(cells)


@pytest.mark.parametrize("seed", range(2))
def test_a_flock_stays_in_a_shape_with_a_hole_and_a_mark_is_reached_round_its_bend(seed):
    area, cells = u_shape()
    hero = replace(HERO, region=area, position=(-3, 3, 0), stream=seed)
    points, turns = flock_starts(shot([], hero), 7, np.array([hero.position]))
    others = [
        replace(hero, position=tuple(point), forward=(np.sin(turn), -np.cos(turn), 0), stream=n)
        for n, (point, turn) in enumerate(zip(points, turns, strict=True), 10 * seed + 2)
    ]
    hero = replace(hero, goals=(Goal.rest((2, 4.5, 0)),))
    take = finish(solve_flock(FlockSetup((hero, *others), 300)))
    places = np.concatenate([each.positions[:, :2] for each in take.motions])
    assert (len(others), take.misses) == (7, ())
    assert set(map(tuple, np.floor(places).astype(int).tolist())) <= cells


def test_one_that_starts_outside_its_region_is_named():
    take = solve([FLOOR], region=Region((0, -4), (2, 2)))
    assert take.notes == ("'Hero' starts outside its region. Move it in, or widen Stays In.",)


@pytest.mark.parametrize("goals", [(), (Goal.rest((0, -6, 0), time=9.0),)])
@pytest.mark.parametrize("seed", range(3))
def test_it_gives_way_to_a_cart(seed, goals):
    path = Motion.through([0.0, 5.0, 10.0], np.array([(0, -7, 0), (0, 0, 0), (0, 7, 0.0)]))
    cart = Collider("Cart", *box((-0.8, -1, 0.1), (0.8, 1, 1.5)), motion=path)
    take = solve([FLOOR, cart], goals=goals, stream=seed)
    times = np.arange(250) / 24
    assert not take.misses
    assert gaps(take.motions[0].positions_at(times) - path.positions_at(times), cart).min() > 0.34


def test_what_it_cannot_get_out_of_is_a_fault():
    path = Motion.through([0.0, 2.0], np.array([(0, -4, 0), (0, 4, 0.0)]))
    plough = Collider("Plough", *box((-9, -1, 0), (9, 1, 2)), motion=path)
    (miss,) = solve([FLOOR, plough]).misses
    assert (miss.goal, miss.shortfall.name) == (FAULT, "Plough")
    (miss,) = solve([FLOOR, solid("Post", (0.1, -0.1, 0), (0.2, 0.1, 2))]).misses
    assert "into 'Post' on frame 1" in miss.problem


def test_walls_count_without_a_floor_and_one_put_close_to_a_wall_walks_off():
    wall = solid("Wall", (0.3, -30, 0), (0.5, 30, 2))
    take = solve([wall], ticks=120, first=1)
    assert not take.misses
    assert take.motions[0].positions[:, 0].max() < 0.01
    assert take.motions[0].positions[:, 2] == pytest.approx(0)


def test_a_bird_flies_over_a_wall_that_it_cannot_walk_round():
    states = ChainState("walk", 12, 0.5), ChainState("stand", 12), ChainState("fly", 24, 2.0, True)
    ways = [
        "walk walk",
        "walk stand",
        "stand stand",
        "stand walk",
        "walk fly",
        "fly fly",
        "fly walk",
    ]
    chain = Chain("Duck", states, tuple(Transition(*each.split()) for each in ways))
    duck = Character("Duck", chain, size=0.4, radius=0.2, flight_height=1.5)
    take = solve(
        [FLOOR, solid("Wall", (-8, -3.1, 0), (8, -3, 0.6))], duck, goals=(Goal.rest((0, -6, 0)),)
    )
    points = take.motions[0].positions
    assert not take.misses
    assert points[np.abs(points[:, 1] + 3.05) < 0.25, 2].min() > 0.6


def figure_of_eight():
    angles = np.linspace(0, 1.8 * np.pi, 200)
    return np.column_stack([4 * np.sin(angles), -2.5 * np.sin(2 * angles), 0 * angles])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("position", [(0, 0.5, 0), (-5, 5, 0)])
def test_it_follows_a_curve_that_crosses_itself_and_stops_at_its_end(seed, position):
    curve = figure_of_eight()
    goals = Goal(GoalKind.FOLLOW, tolerance=0.25, curve=curve), Goal.rest(curve[-1], 0.15)
    take = solve([FLOOR], ticks=480, position=position, goals=goals, stream=seed)
    points = take.motions[0].positions_at(np.arange(0, 20, 0.01))
    distances = np.linalg.norm(curve[30:, None] - points, axis=-1)
    assert not take.misses
    assert distances.min(axis=1).max() < 0.26
    assert (np.diff(distances.argmin(axis=1)[[0, 40, 100, 140]]) > 0).all()


def test_a_curve_through_a_wall_is_missed_and_the_wall_is_not_entered():
    wall, line = solid("Wall", (-1, -4, 0), (1, -3, 2)), np.array([(0, 0, 0), (0, -7, 0.0)])
    take = solve([FLOOR, wall], goals=(Goal(GoalKind.FOLLOW, tolerance=0.2, curve=line),))
    (miss,) = take.misses
    assert miss.problem == "cannot follow the curve: 'Wall' is in the way"
    assert gaps(take.motions[0].positions, wall).min() >= HERO.radius


def test_a_drag_follows_the_mark_round_a_wall():
    setup = shot([FLOOR, *doorway(1.2)], goals=(Goal.rest((1, -1, 0)),))
    drag = CharacterDrag(setup, finish(solve_flock(setup)), 0)
    for mark in [(1.05, -1, 0), (2, -2, 0), (2, -5, 0), (1.9, -5.1, 0)]:
        drag.move(shot(setup.colliders, goals=(Goal.rest(mark),)))
        take = finish(drag.settle())
        assert not take.misses
        assert take.motions[0].positions[-1] == pytest.approx(mark, abs=0.01)


def upstairs():
    steps = [
        box((-0.6, -2.28 - 0.28 * n, 0), (0.6, -2 - 0.28 * n, 0.18 * (n + 1))) for n in range(15)
    ]
    landing = solid("Landing", (-4, -8, 2.5), (4, -6.2, 2.7))
    return [FLOOR, Collider("Stairs", *shapes.join(steps)), landing]


@pytest.mark.parametrize("seed", range(4))
def test_it_walks_upstairs_and_does_not_stop_beneath_its_mark(seed):
    take = solve(upstairs(), goals=(Goal.rest((2.5, -7, 2.7)),), stream=seed)
    heights = take.motions[0].positions[:, 2]
    assert not take.misses
    assert heights[-1] == pytest.approx(2.7, abs=1e-3)
    assert np.diff(heights).max() * 24 < 1.5


def test_a_mark_on_a_low_balcony_is_not_met_from_beneath():
    balcony = solid("Balcony", (-2, -6, 1.85), (2, -3, 1.9))
    (miss,) = solve([FLOOR, balcony], goals=(Goal.rest((0, -5, 1.9), 0.2),)).misses
    assert miss.problem == "has no route to the mark: nothing leads to that level"


def test_one_with_legs_is_put_on_the_ground_and_a_clip_that_dips_is_named():
    take = solve([FLOOR], position=(0, 0, 0.8), sole=0.0, dips=np.array([0.3, 0, 0]))
    assert take.motions[0].positions[:, 2] == pytest.approx(0, abs=1e-9)
    assert take.notes == (
        "'Hero' starts 80.0 cm off the ground, so it is put on it.",
        "The clip 'stand' of 'Hero' itself goes 30.0 cm under the ground. "
        "Raise what dips, in its action.",
    )


def test_one_that_starts_sunk_is_said_to_be_under_the_ground():
    take = solve([FLOOR], position=(0, 0, -0.1), sole=0.0)
    assert take.notes == ("'Hero' starts 10.0 cm under the ground, so it is put on it.",)


def test_a_long_first_loop_is_cut_short_for_a_cue_and_for_a_cart():
    slow = replace(HUMAN, states=(ChainState("stand", 100), *HUMAN.states[1:]))
    cue = Goal(GoalKind.STATE, time=1.0, state="walk")
    assert not solve([FLOOR], chain=slow, goals=(cue,)).misses
    path = Motion.through([0.0, 6.0], np.array([(-7, 0, 0), (7, 0, 0.0)]))
    cart = Collider("Cart", *box((-1, -0.8, 0.1), (1, 0.8, 1.5)), motion=path)
    assert not solve([FLOOR, cart], chain=slow).misses
