"""The ground under a route. It stays on its own storey: under a table, and over a bridge."""

import numpy as np

from ..geometry.ground import ground_below
from ..maths.vectors import Floats, Places, floats
from ..work import Work
from .setup import Character, FlockSetup

_ROUTES, _WINDOW = 128, 128  # routes, and samples of each, that are tried at once


def _ground_heights(setup: FlockSetup, places: Places, heights: Floats) -> Floats:
    """Returns the height of the ground below each point, or NaN where there is none."""
    origins = setup.points(places, heights)
    hits = ground_below(setup.scenery, origins, floats(setup.up))
    return np.where(hits.found, setup.heights(origins) - hits.drops, np.nan)


def first_ground(setup: FlockSetup, character: Character) -> float:
    """Returns the height of the ground where it starts, or of a plane that stands in for it."""
    flying, start = character.chain.airborne[character.first], floats(character.position)
    plane = float(setup.heights(start)) - flying * character.flight_height
    return plane if np.isnan(ground := _ground_at(setup, character, start)) else ground


def altitude_of(setup: FlockSetup, character: Character, mark: Floats) -> float:
    """Returns how high it must fly to get to a mark: 0 if it need not fly, or cannot."""
    if not character.chain.airborne.any():
        return 0.0
    if np.isnan(ground := _ground_at(setup, character, mark)):
        ground = first_ground(setup, character)
    height = float(setup.heights(mark) - ground)
    return height if height > character.size else 0.0


def _ground_at(setup: FlockSetup, character: Character, point: Floats) -> float:
    above = setup.heights(point) + 0.5 * character.size
    return float(_ground_heights(setup, setup.places(point[None]), above)[0])


def follow(setup: FlockSetup, places: Places, firsts: Floats, headroom: Floats) -> Work[Floats]:
    """Returns (routes, samples) heights. Past the edge of the ground a route keeps its height."""
    routes, samples = places.shape
    grounds = np.tile(firsts[:, None], (1, samples))
    done = np.full(routes, 1 if setup.colliders else samples)
    while len(rows := np.flatnonzero(done < samples)[:_ROUTES]):
        # Rays start just over the last height that is known, which serves until the ground has
        # risen to there or dropped away.
        columns = np.minimum(done[rows, None] + np.arange(min(_WINDOW, samples)), samples - 1)
        known, room = grounds[rows, done[rows] - 1][:, None], headroom[rows[:, None], columns]
        found = _ground_heights(setup, places[rows[:, None], columns], known + room)
        missing = np.isnan(found)
        found = np.where(missing, known, found)
        breaks = (missing[:, 1:] != missing[:, :-1]) | (np.abs(np.diff(found)) > 0.5 * room[:, 1:])
        grounds[rows[:, None], columns] = found
        done[rows] += np.column_stack([breaks, np.ones(len(rows), bool)]).argmax(axis=1) + 1
        yield 0.0
    return grounds
