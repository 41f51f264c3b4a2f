"""A take of a flock. Those with goals go first, and the rest roam around them."""

from collections.abc import Iterator

import numpy as np

from ..geometry.parts import prepare
from ..goals.goal import Goal
from ..goals.kinds import GoalKind
from ..goals.measures import rest_offsets
from ..maths import rotations
from ..maths.vectors import Array, Floats, Ints, Places, floats, norm
from ..model.miss import Miss, Shortfall, length_text
from ..model.motion import Motion
from ..model.plausibility import plausibility_of
from ..model.take import Take
from ..model.variations import Variations
from ..work import Work, at, portion
from .chain import Walk
from .cueing import cues_of
from .directing import direct, kinship
from .idling import Idlers
from .pacing import Pace, smoothed, trace
from .roaming import Route, roam
from .setup import Character, FlockSetup
from .terrain import first_ground, follow

_STRIDE = 3  # ticks between samples of the ground
_GRAVITY = 9.81


def solve_flock(setup: FlockSetup, previous: Take | None = None) -> Work[Take]:
    characters = setup.characters
    yield from prepare(setup.colliders)
    grounds = np.zeros(len(characters))
    for member, character in enumerate(characters):
        grounds[member] = first_ground(setup, character)
        yield 0.0
    clearances = setup.heights(floats([each.position for each in characters])) - grounds
    routes = _bystanders(setup, float(grounds.mean() + clearances.min()))
    paces: dict[int, Pace] = {}
    rates: dict[int, Floats] = {}
    lifts: dict[int, Floats] = {}
    details: dict[str, Array] = {"tick": floats(setup.tick)}
    misses: list[Miss] = []

    directed = [member for member, each in enumerate(characters) if each.goals]
    for member in directed:
        character, share = characters[member], 0.8 / len(characters)
        cues, missed = yield from at(cues_of(setup, member), len(paces) * share)
        known = _details_of(previous, member)
        work = direct(setup, character, cues, clearances[member], routes, known)
        pace, steered = yield from portion(work, len(paces) * share, (len(paces) + 1) * share)
        paces[member], rates[member], lifts[member] = pace, steered.rates, pace.lifts(steered.pins)
        route, _ = _trace(setup, character, pace, steered.rates)
        routes.append(Route(route, lifts[member], character.radius))
        details |= {
            f"{member}.bends": steered.bends,
            f"{member}.kinship": np.array(kinship(setup, character)),
        }
        misses += missed

    if idle := [member for member in range(len(characters)) if member not in paces]:
        idlers = Idlers(setup, [characters[m] for m in idle], clearances[idle])
        yield from at(idlers.think(), 0.8 * len(directed) / len(characters))
        work_left = roam(setup, idlers.characters, idlers.paces, routes, idlers.think_again)
        found = yield from portion(work_left, 0.8 * len(directed) / len(characters), 0.8)
        for member, pace, own_rates in zip(idle, idlers.paces, found, strict=True):
            paces[member], rates[member], lifts[member] = pace, own_rates, pace.lifts()

    members = range(len(characters))
    traced = [_trace(setup, characters[m], paces[m], rates[m]) for m in members]
    places, aloft = np.array([each[0] for each in traced]), np.array([lifts[m] for m in members])
    terrain = yield from at(_terrain(setup, places, aloft, grounds), 0.8)
    motions = []
    for member, character in enumerate(characters):
        # One that starts on the ground keeps the height of its origin over it.
        base = terrain[member] + clearances[member] - aloft[member, 0]
        motions.append(_motion(setup, character, *traced[member], base, aloft[member]))
        misses += _misses(setup, member, motions[-1], paces[member])
        walk, chain = paces[member].walk, character.chain
        own = {
            "look": np.array(character.look),
            "clique": np.array(character.family),
            "names": np.array(chain.names),
            "durations": chain.durations,
            **vars(walk),
        }
        details |= {f"{member}.{name}": each for name, each in own.items()}
        yield 0.9
    variations = Variations.join(*(paces[m].variations for m in members))
    judged = [paces[m].variations for m in directed or members[:1] if paces[m].steps.any()]
    meter = min(map(plausibility_of, judged or [Variations()]), key=lambda each: each.score)
    notes = yield from at(_notes(setup, places, aloft), 0.9)
    return Take(tuple(motions), variations, meter, tuple(misses), notes, details=details)


def walk_of(take: Take, member: int) -> Walk:
    return Walk(*(take.details[f"{member}.{name}"] for name in ("states", "starts", "blends")))


def states_shown(take: Take, member: int, times: Floats) -> Ints:
    """A dead end that is held counts as that state."""
    walk = walk_of(take, member)
    states = walk.states[walk.states < len(take.details[f"{member}.names"])]
    return states[np.minimum(walk.mix(times / take.details["tick"])[0], len(states) - 1)]


def state_at(take: Take, member: int, time: float) -> str:
    return str(take.details[f"{member}.names"][states_shown(take, member, floats([time]))[0]])


def _details_of(take: Take | None, member: int) -> dict[str, Array]:
    """By their plain names; none if the take has no such member."""
    details = take.only([member]).details if take and member < len(take.motions) else {}
    return {name.removeprefix("0."): each for name, each in details.items()}


def _bystanders(setup: FlockSetup, level: float) -> list[Route]:
    paths = [(motion.positions_at(setup.times), radius) for motion, radius in setup.bystanders]
    return [Route(setup.places(p), setup.heights(p) - level, radius) for p, radius in paths]


def _trace(
    setup: FlockSetup, character: Character, pace: Pace, rates: Floats
) -> tuple[Places, Floats]:
    heading = float(np.angle(setup.places(character.forward)))
    return trace(setup.places(character.position), heading, pace.steps, rates * pace.agility)


def _terrain(setup: FlockSetup, places: Places, lifts: Floats, firsts: Floats) -> Work[Floats]:
    """(characters, ticks) heights of the ground: as it is under a walk, and smoothed under a flight."""
    ticks = np.arange(setup.ticks)
    samples = np.union1d(ticks[::_STRIDE], ticks[-1:])
    sizes = floats([each.size for each in setup.characters])[:, None]
    strides = np.abs(np.diff(places[:, samples], prepend=places[:, :1]))
    found = yield from follow(
        setup, places[:, samples], firsts, 0.7 * sizes + strides + lifts[:, samples]
    )
    grounds = np.array([np.interp(ticks, samples, each) for each in found])
    broad = np.array([smoothed(each, 0.6 / setup.tick) for each in grounds])
    shares = np.minimum(lifts / sizes, 1.0)
    return np.maximum(
        grounds + shares * (broad - broad[:, :1] + grounds[:, :1] - grounds), grounds - 0.7 * lifts
    )


def _motion(
    setup: FlockSetup,
    character: Character,
    places: Places,
    headings: Floats,
    base: Floats,
    lifts: Floats,
) -> Motion:
    if (places == places[0]).all() and not np.ptp(lifts):
        return Motion.still(character.position, character.orientation)
    heights, facing = base + lifts, np.exp(1j * headings)
    steps = (np.diff(places) / facing[:-1]).real
    # Slopes are taken over a stretch of the route, so that they hold while it stands.
    along = np.append(0.0, np.cumsum(np.abs(steps) + 1e-12))
    reach = 0.6 * character.size
    ahead, behind = (np.interp(along + side * reach, along, base + 0.5 * lifts) for side in (1, -1))
    pitches = np.arctan2(ahead - behind, 2 * reach)
    pulls = np.append(0.0, np.diff(headings) * steps) / setup.tick**2 / _GRAVITY
    banks = np.arctan(smoothed(pulls, 0.25 / setup.tick)) * np.minimum(lifts / character.size, 1.0)
    leans = setup.points(-1j * facing * pitches - facing * banks) * character.lean
    yaws = rotations.from_turn((headings - headings[0])[:, None] * floats(setup.up))
    # It starts as the animator has it, whatever the slope.
    leans *= np.minimum(along / reach, 1.0)[:, None]
    turns = rotations.multiply(rotations.from_turn(leans), yaws)
    orientations = rotations.multiply(turns, np.tile(character.orientation, (len(turns), 1)))
    return Motion.through(setup.times, setup.points(places, heights), orientations)


def _misses(setup: FlockSetup, member: int, motion: Motion, pace: Pace) -> Iterator[Miss]:
    character = setup.characters[member]
    advice = "Give it more time or faster states, raise its Sharpest Turn, or move the mark"
    if not character.chain.speeds.any():
        advice = "None of its states moves it. Give one a Speed"
    for index, goal in enumerate(character.goals):
        if goal.target is not None and (problem := _problem(setup, character, motion, goal)):
            yield Miss(member, index, Shortfall.verbatim(problem), advice)


def _problem(setup: FlockSetup, character: Character, motion: Motion, goal: Goal) -> str:
    end = setup.tick_of(goal)
    anytime = goal.time is None and goal.kind in (GoalKind.PASS, GoalKind.AVOID)
    times = (np.arange(0, end + 0.1, 0.25) if anytime else floats([end])) * setup.tick
    poses, marks = motion.sample(times), goal.place(times)
    across, beyond = rest_offsets(poses.positions - marks, floats(setup.up), character.size)
    if goal.kind == GoalKind.HEADING:
        local = rotations.rotate(
            rotations.inverse(floats(character.orientation)), floats(character.forward)
        )
        facing = setup.places(rotations.rotate(poses.orientations, local))
        angle = abs(float(np.angle(-setup.places(across) / facing)[0]))
        return f"faces {np.degrees(angle):.0f} degrees away" * (angle > max(goal.angle, 1e-4))
    if goal.kind == GoalKind.AVOID:
        gap = float(norm(poses.positions - marks).min())
        return f"comes within {length_text(gap)} of the mark" * (gap < goal.tolerance)
    gap = float(np.hypot(norm(across), beyond).min())
    verb = "stops" if goal.kind == GoalKind.REST else "passes"
    return f"{verb} {length_text(gap)} from the mark" * (gap > max(goal.tolerance, 1e-5))


def _notes(setup: FlockSetup, places: Places, lifts: Floats) -> Work[tuple[str, ...]]:
    """Every dead end, but only the first that strays and the first that touches another."""
    characters, radii = setup.characters, floats([each.radius for each in setup.characters])
    dead_ends, stray, touch = [], "", ""
    for member, each in enumerate(characters):
        if member == 0 or each.chain is not characters[0].chain:
            dead_ends += [
                f"'{name}' is a dead end, where '{each.name}' holds its pose. Add a transition from it."
                for name in each.chain.dead_ends(each.first)
            ]
        stray = stray or _stray(setup, each, places[member])
        touch = touch or _touch(setup, member, places, lifts, radii)
        yield 0.0
    return tuple(dict.fromkeys(filter(None, [*dead_ends, stray, touch])))


def _stray(setup: FlockSetup, character: Character, places: Places) -> str:
    if character.region is None or not (outside := character.region.excess(places) > 0).any():
        return ""
    return (
        f"'{character.name}' leaves its region on frame {setup.frame_of(int(outside.argmax()))}. "
        "Raise its Sharpest Turn, or widen the region."
    )


def _touch(setup: FlockSetup, member: int, places: Places, lifts: Floats, radii: Floats) -> str:
    """With an earlier member, unless the two were put there."""
    offsets = places[:member, ::2] - places[member, ::2]
    rises = lifts[:member, ::2] - lifts[member, ::2]
    reaches = 0.75 * (radii[:member, None] + radii[member])
    near = offsets.real**2 + offsets.imag**2 + rises**2 < reaches**2
    if not (near := near & ~near[:, :1]).any():
        return ""
    other, tick = np.argwhere(near)[0]
    return (
        f"'{setup.characters[member].name}' touches '{setup.characters[other].name}' "
        f"on frame {setup.frame_of(2 * tick)}. Give the flock more room, or raise its Sharpest Turn."
    )
