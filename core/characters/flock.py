"""A take of a flock. Those with goals go first, and the rest roam around them."""

from typing import NamedTuple

import numpy as np

from ..geometry.parts import prepare
from ..maths import rotations
from ..maths.vectors import Floats, Places, floats
from ..model.motion import Motion
from ..model.plausibility import plausibility_of
from ..model.records import MemberRecord
from ..model.take import Take
from ..model.variations import Variations
from ..work import Work, at, portion
from .avoidance import FixedRoute, roam
from .checks import flock_notes, route_misses
from .constraints import state_constraints
from .idle_walks import IdleWalks
from .planner import Planner, WarmStart, setup_digest
from .records import CharacterRecord, FlockRecord, RouteRecord
from .route_solver import RouteSolver
from .setup import Character, FlockSetup
from .speed_profile import SpeedProfile, smoothed, trace
from .terrain import first_ground, follow

_STRIDE = 3  # ticks between samples of the ground
_GRAVITY = 9.81


class _Route(NamedTuple):
    profile: SpeedProfile
    places: Places  # (ticks,) metres
    headings: Floats  # (ticks,) radians
    altitudes: Floats  # (ticks,) metres above the ground


def solve_flock(setup: FlockSetup, previous: Take | None = None) -> Work[Take]:
    characters, members = setup.characters, range(len(setup.characters))
    yield from prepare(setup.colliders)
    grounds = np.zeros(len(characters))
    for member, character in enumerate(characters):
        grounds[member] = first_ground(setup, character)
        yield 0.0
    clearances = setup.heights(floats([each.position for each in characters])) - grounds
    fixed = _bystanders(setup, float(grounds.mean() + clearances.min()))
    routes: dict[int, _Route] = {}
    details, misses, share = FlockRecord(setup.tick).details(), [], 0.8 / len(characters)

    directed = [member for member in members if characters[member].goals]
    for member in directed:
        character, done = characters[member], len(routes) * share
        constraints, missed = yield from at(state_constraints(setup, member), done)
        digest, solver = setup_digest(setup, character), RouteSolver(setup, character, fixed)
        start = _warm_start(previous, member, digest)
        work = Planner(solver, constraints).plan(clearances[member], start)
        profile, found = yield from portion(work, done, done + share)
        route = routes[member] = _traced(setup, character, profile, found.rates, found.waypoints)
        fixed.append(FixedRoute(route.places, route.altitudes, character.radius))
        details |= RouteRecord(found.bends, digest).details(member)
        misses += missed

    if idle := [member for member in members if member not in routes]:
        walks = IdleWalks(setup, [characters[m] for m in idle], clearances[idle])
        yield from at(walks.sample(), len(directed) * share)
        roaming = roam(setup, walks.characters, walks.profiles, fixed, walks.resample)
        rates = yield from portion(roaming, len(directed) * share, 0.8)
        for member, profile, own_rates in zip(idle, walks.profiles, rates, strict=True):
            routes[member] = _traced(setup, characters[member], profile, own_rates, [])

    places = np.array([routes[each].places for each in members])
    altitudes = np.array([routes[each].altitudes for each in members])
    terrain = yield from at(_terrain(setup, places, altitudes, grounds), 0.8)
    motions = []
    for member, character in enumerate(characters):
        # One that starts on the ground keeps the height of its origin over it.
        base = terrain[member] + clearances[member] - altitudes[member, 0]
        motions.append(_motion(setup, character, routes[member], base))
        misses += route_misses(setup, member, motions[-1])
        chain, walk = character.chain, vars(routes[member].profile.walk)
        own = CharacterRecord(character.appearance, np.array(chain.names), chain.durations, **walk)
        details |= own.details(member) | MemberRecord(np.array(character.family)).details(member)
        yield 0.9
    variations = Variations.join(*(routes[each].profile.variations for each in members))
    judged = [routes[each].profile for each in directed or members[:1]]
    moving = [each.variations for each in judged if each.steps.any()]
    meter = min(map(plausibility_of, moving or [Variations()]), key=lambda each: each.score)
    notes = yield from at(flock_notes(setup, places, altitudes), 0.9)
    return Take(tuple(motions), variations, meter, tuple(misses), notes, details=details)


def _warm_start(take: Take | None, member: int, digest: str) -> WarmStart | None:
    route = RouteRecord.find(take, member) if take else None
    if take and route and len(route.bends) and route.setup_digest == digest:
        return CharacterRecord.of(take, member).walk, route.bends
    return None


def _bystanders(setup: FlockSetup, level: float) -> list[FixedRoute]:
    paths = [(motion.positions_at(setup.times), radius) for motion, radius in setup.bystanders]
    return [FixedRoute(setup.places(p), setup.heights(p) - level, radius) for p, radius in paths]


def _traced(
    setup: FlockSetup, character: Character, profile: SpeedProfile, rates: Floats,
    waypoints: list[tuple[float, float]],
) -> _Route:  # fmt: skip
    places, headings = trace(*setup.start_of(character), profile.steps, rates * profile.turn_times)
    return _Route(profile, places, headings, profile.altitudes(waypoints))


def _terrain(setup: FlockSetup, places: Places, altitudes: Floats, firsts: Floats) -> Work[Floats]:
    """Returns (characters, ticks) heights of the ground, smoothed wherever one is in flight."""
    ticks = np.arange(setup.ticks)
    samples = np.union1d(ticks[::_STRIDE], ticks[-1:])
    sizes = floats([each.size for each in setup.characters])[:, None]
    strides = np.abs(np.diff(places[:, samples], prepend=places[:, :1]))
    headroom = 0.7 * sizes + strides + altitudes[:, samples]
    found = yield from follow(setup, places[:, samples], firsts, headroom)
    grounds = np.array([np.interp(ticks, samples, each) for each in found])
    broad = np.array([smoothed(each, 0.6 / setup.tick) for each in grounds])
    shares = np.minimum(altitudes / sizes, 1.0)
    blended = grounds + shares * (broad - broad[:, :1] + grounds[:, :1] - grounds)
    return np.maximum(blended, grounds - 0.7 * altitudes)


def _motion(setup: FlockSetup, character: Character, route: _Route, base: Floats) -> Motion:
    _, places, headings, altitudes = route
    if (places == places[0]).all() and not np.ptp(altitudes):
        return Motion.still(character.position, character.orientation)
    heights, facing = base + altitudes, np.exp(1j * headings)
    steps = (np.diff(places) / facing[:-1]).real
    # Slopes are taken over a stretch of the route, so that they hold while it stands.
    along = np.append(0.0, np.cumsum(np.abs(steps) + 1e-12))
    reach = 0.6 * character.size
    slope = base + 0.5 * altitudes
    ahead, behind = (np.interp(along + side * reach, along, slope) for side in (1, -1))
    pitches = np.arctan2(ahead - behind, 2 * reach)
    pulls = np.append(0.0, np.diff(headings) * steps) / setup.tick**2 / _GRAVITY
    banks = np.arctan(smoothed(pulls, 0.25 / setup.tick))
    banks *= np.minimum(altitudes / character.size, 1.0)
    leans = setup.points(-1j * facing * pitches - facing * banks) * character.lean
    yaws = rotations.from_turn((headings - headings[0])[:, None] * floats(setup.up))
    # It starts as the animator has it, whatever the slope.
    leans *= np.minimum(along / reach, 1.0)[:, None]
    turns = rotations.multiply(rotations.from_turn(leans), yaws)
    orientations = rotations.multiply(turns, np.tile(character.orientation, (len(turns), 1)))
    return Motion.through(setup.times, setup.points(places, heights), orientations)
