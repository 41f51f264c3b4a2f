"""From plans on a flat table to shots that the forward simulator confirms."""

from dataclasses import dataclass, replace

import numpy as np

from ..bodies import Run, simulation
from ..bodies.accidents import DELAY, REBOUND, THROW, TILT, TWIRL, Accident
from ..bodies.luck import Launches
from ..steering.aims import Aims
from ..steering.telling import tell
from ..take import Take
from ..variations import Variations, Worlds, combine
from ..vectors import Array, Bools, Floats, Ints, cross, dot, least_of_each, tangents, vector
from ..work import Work, at
from .backward import search
from .planning import Plans, relax
from .problem import ShotProblem

_ROUNDS = 4
# What a round tries for each plan that has failed: turns in units of its last step, and paces.
_TURNS = np.array([0.0, 0.02, 0.0, -1.0, 1.0, -3.0, 3.0])
_PACES = np.array([0.0, 0.0, 1e-4, 0.0, 0.0, 0.0, 0.0])
_FIRST_STEP = 6e-4  # radians
_NEXT_STEP = 0.45
_PATIENCE = 90  # steps; a ball that still rattles by then makes a poor shot


@dataclass(frozen=True, eq=False)
class PoolShot:
    route: tuple[int, ...]  # cushions, and balls after them, as in `Routes`
    cushions: int
    chance: float  # that a good player makes it; a rough figure, for ranking
    scratches: bool  # whether the cue ball drops as well
    velocity: Floats  # of the cue ball, which starts rolling
    spin: Floats
    cones: Floats  # (cones, 4, 3) their corners
    _run: Run
    _world: int

    def take(self) -> Take:
        """As the setup gives it once the cue ball has this velocity and spin."""
        take = tell(self._run, self._world, Aims(self._run.setup))
        return replace(take, details={**take.details, "cones": self.cones})


def plan_shots(problem: ShotProblem) -> Plans:
    return relax(problem, search(problem))


def confirm(problem: ShotProblem, plans: Plans) -> Work[list[PoolShot]]:
    """Newton steps on each stroke take up what the flat model leaves out, such as throw and spin."""
    setup, wish = problem.setup, [(problem.ball, replace(problem.goal, number=0))]
    aims, accidents = (
        Aims(setup, wish),
        [_accidents(problem, plans, each) for each in range(len(plans))],
    )
    pending, strokes, steps = (
        np.arange(len(plans)),
        plans.aims.copy(),
        np.full(len(plans), _FIRST_STEP),
    )
    shots: dict[int, PoolShot] = {}
    rounds = _ROUNDS + 3 * problem.rebounds.curves
    steps *= 1 + 20 * problem.rebounds.curves
    for attempt in range(rounds):
        if not len(pending):
            break
        tries = len(_TURNS) if attempt else 1
        tried = (
            strokes[pending, None] * np.exp(1j * steps[pending, None] * _TURNS + _PACES)[:, :tries]
        )
        launches = _launches(problem, tried.ravel())
        worlds = Worlds.join([_worlds(accidents[each], tries, attempt) for each in pending])
        patience = _PATIENCE + 10 * len(problem.others)
        run = yield from at(simulation(setup, worlds, patience, launches), attempt / rounds)
        owners = np.repeat(pending, tries)
        routes = zip(played_routes(problem, run), owners, strict=True)
        as_planned = np.array([route == _route(plans, owner) for route, owner in routes])
        good, scratches = aims.score(run).met & as_planned, _scratches(problem, run)
        best = least_of_each(owners, scratches + 2.0 * ~good, len(plans))
        for plan in pending[good[best[pending]]].tolist():
            world = best[plan]
            route = _route(plans, plan)
            shots[plan] = PoolShot(
                route, sum(each < len(problem.table.cushions) for each in route),
                float(plans.chances[plan]), bool(scratches[world]),
                launches.velocities[world], launches.spins[world],
                _cones(problem, plans, plan), run, world,
            )  # fmt: skip
        if attempt:
            strokes[pending] *= _corrections(problem, run, as_planned, steps[pending])
            steps[pending] *= _NEXT_STEP
        # A scratch gets one more try, with other luck for the cue ball.
        again = [each not in shots or (shots[each].scratches and not attempt) for each in pending]
        pending = pending[np.array(again, dtype=bool)]
    return [shots[each] for each in sorted(shots)]


def played_routes(problem: ShotProblem, run: Run) -> list[tuple[int, ...] | None]:
    """For each world: what the cue ball hits, then what the ball that it hits does, and so on.

    None where some other ball gets in the way, or a wall that is no cushion away from the end.
    """
    table, count, colliders = problem.table, len(run.setup.bodies), len(run.setup.colliders)
    impacts = run.impacts[np.argsort(run.impacts.times, kind="stable")]
    arrivals = run.closest_approach(
        problem.ball, lambda _: table.plane.point(np.array(problem.target))
    )[1]
    centres = table.plane.flat(impacts.points + table.radius * impacts.normals)
    local = (centres[:, None] - table.cushions.starts) / table.cushions.directions
    on = (
        (np.abs(local.imag) < 0.25 * table.radius)
        & (local.real >= 0)
        & (local.real <= table.cushions.lengths)
    )
    stops = np.where(on.any(axis=1), on.argmax(axis=1), -1)
    stops = np.where(
        impacts.partners >= colliders, len(table.cushions) + impacts.partners - colliders, stops
    )
    jaws = (stops < 0) & (np.abs(centres - problem.target) < 4 * table.radius)
    rows = (
        ~jaws
        & (np.abs(dot(impacts.normals, table.plane.up)) < 0.7)
        & (impacts.times < arrivals[impacts.ids // count])
    )

    routes: list[list[int]] = [[] for _ in range(len(run))]
    moving, times = [problem.cue] * len(run), [-np.inf] * len(run)
    for own, stop, time in zip(
        *(each[rows].tolist() for each in (impacts.ids, stops, impacts.times)), strict=True
    ):
        world, body = divmod(own, count)
        if body == moving[world] and time > times[world]:
            routes[world].append(stop)
            if stop >= len(table.cushions):
                moving[world], times[world] = stop - len(table.cushions), time
    return [
        tuple(each) if -1 not in each and last == problem.ball else None
        for each, last in zip(routes, moving, strict=True)
    ]


def _route(plans: Plans, plan: int) -> tuple[int, ...]:
    return tuple(plans.stops[plan][plans.stops[plan] >= 0].tolist())


def _accidents(problem: ShotProblem, plans: Plans, plan: int) -> Variations:
    """The planned tilts, and nothing else out of the ordinary until the shot is made."""
    setup, table, ball, nothing = problem.setup, problem.table, problem.cue, (0.0, 0.0, 0.0)
    named: list[list[Accident]] = [[] for _ in setup.bodies]
    named[ball] = [Accident(kind.name, 0, 0, nothing) for kind in (THROW, TWIRL, DELAY)]
    for stop, share, facing in zip(
        _route(plans, plan), plans.shares[plan], plans.normals[plan], strict=False
    ):
        hit = stop - len(table.cushions)
        if hit < 0:
            normal = problem.rebounds.normals[stop]
            partner = setup.colliders[
                setup.scenery.collider_of[table.cushions.triangles[stop]]
            ].identity
        else:
            # The accident of a meeting is in the frame of whichever body is listed first.
            normal, partner = (
                table.plane.direction(facing) * np.sign(hit - ball),
                setup.bodies[hit].identity,
            )
        lean = share * cross(setup.up, normal)
        ordinal = sum(each.partner == partner for each in named[ball]) // 2
        tilt = vector([*(dot(lean, each) for each in tangents(normal)), 0.0])
        named[ball] += [
            Accident(TILT.name, partner, ordinal, tilt),
            Accident(REBOUND.name, partner, ordinal, nothing),
        ]
        ball = ball if hit < 0 else hit
    return setup.addresses.locate(named)


def _worlds(accidents: Variations, count: int, attempt: int) -> Worlds:
    values = np.repeat(accidents.values[None], count, axis=0)
    return Worlds.around(accidents.addresses, values, combine(attempt, np.arange(count)))


def _launches(problem: ShotProblem, strokes: Array) -> Launches:
    """Rounded as Blender will store them."""
    velocities = problem.table.plane.direction(strokes)
    spins = cross(problem.setup.up + 0 * velocities, velocities) / problem.table.radius
    return Launches(
        problem.cue, *(each.astype(np.float32).astype(float) for each in (velocities, spins))
    )


def _scratches(problem: ShotProblem, run: Run) -> Bools:
    plane = problem.table.plane
    sunk = dot(run.positions[:, problem.cue], plane.up) < plane.height - problem.table.radius / 2
    return sunk & (problem.cue != problem.ball or problem.pocket is None)


def _corrections(problem: ShotProblem, run: Run, on_route: Bools, steps: Floats) -> Array:
    """For each plan, the factor on its stroke that should bring the ball to the target."""
    plane = problem.table.plane
    offsets = run.positions[:, problem.ball] - plane.point(np.array(problem.target))
    if not problem.stops_dead:
        offsets, _ = run.closest_approach(
            problem.ball, lambda _: plane.point(np.array(problem.target))
        )
    misses, on_route = plane.flat(offsets).reshape(len(steps), -1), on_route.reshape(len(steps), -1)
    miss = misses[:, 0]
    by_turn, by_pace = (
        (misses[:, 1] - miss) / (steps * _TURNS[1]),
        (misses[:, 2] - miss) / _PACES[2],
    )
    turns, paces = -(miss / (by_turn + 1e-9)).real, np.zeros(len(steps))
    if problem.stops_dead:
        area = (by_turn.conj() * by_pace).imag + 1e-12
        turns, paces = (by_pace.conj() * miss).imag / area, (miss.conj() * by_turn).imag / area
    # Off its route a slope means nothing, so go to the try that came nearest on it.
    nearest = np.where(on_route, np.abs(misses), np.inf).argmin(axis=1)
    sound = on_route[:, 0] & (np.abs(turns) < 0.05) & (np.abs(paces) < 0.3)
    return np.exp(np.where(sound, 1j * turns + paces, 1j * steps * _TURNS[nearest]))


def _cones(problem: ShotProblem, plans: Plans, plan: int) -> Floats:
    """Each from the stretch that it starts on back to the one before, or to the ball that it holds."""
    route, corners, before = _route(plans, plan), [], np.full(2, problem.balls[problem.cue])
    for stop, stretch in zip((*route, -1), plans.stretches[plan], strict=False):
        crossed = ((before[1] - before[0]) * (stretch[0] - before[0]).conj()).imag * (
            (stretch[1] - stretch[0]) * (stretch[0] - before[0]).conj()
        ).imag > 0
        corners.append([*before, *(stretch[::-1] if crossed else stretch)])
        hit = stop - len(problem.table.cushions)
        before = stretch if hit < 0 else np.full(2, problem.balls[hit])
    return (
        problem.table.plane.point(np.array(corners)) - 0.9 * problem.table.radius * problem.setup.up
    )


def ranked(shots: list[PoolShot], remarkable: float = 0.0) -> list[PoolShot]:
    """Likely shots first at 0, and the least likely first at 1. Scratches always come last."""
    places: Ints = np.argsort(np.argsort([-each.chance for each in shots], kind="stable"))
    wanted = remarkable * (len(shots) - 1)
    order = sorted(
        range(len(shots)), key=lambda each: (shots[each].scratches, abs(places[each] - wanted))
    )
    return [shots[each] for each in order]
