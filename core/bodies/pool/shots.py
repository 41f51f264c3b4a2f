"""From plans on a flat table to shots that the forward simulator confirms."""

from dataclasses import dataclass, replace

import numpy as np

from ...maths.vectors import Array, Bools, Floats, cross, dot, least_of_each, tangents, vector
from ...model.stored_names import AccidentKind
from ...model.take import Take
from ...model.variations import Variations, Worlds, combine
from ...work import Work, at, finish
from ..accidents import AT_RELEASE, Accident
from ..audit import audited
from ..goals.objective import Objective
from ..records import BodiesRecord
from ..rollouts import Rollouts
from ..sampler import Launches
from ..simulate import simulation
from ..takes import build_take
from .cone_search import search
from .planning import Plans, relax
from .problem import ShotProblem
from .table import wedge

_ROUNDS = 4
_GUESS = 6e-4  # radians
_MOST_STEPS = 90  # steps; a ball that still rattles by then makes a poor shot


@dataclass(frozen=True, eq=False)
class PoolShot:
    route: tuple[int, ...]  # cushions, and balls after them, as in `Routes`
    cushions: int
    chance: float  # that a good player makes it; a rough figure, for ranking
    scratches: bool  # whether the cue ball drops as well
    velocity: Floats  # of the cue ball, which starts rolling
    spin: Floats
    cones: Floats  # (cones, 4, 3) their corners
    _run: Rollouts
    _world: int

    def take(self) -> Take:
        """Returns the take that the setup gives once the cue ball has this velocity and spin."""
        take = finish(build_take(self._run, self._world, Objective(self._run.setup)))
        take = finish(audited(self._run.setup, take))[0]
        record = replace(BodiesRecord.of(take), shot_cones=self.cones)
        return replace(take, details={**take.details, **record.details()})


def plan_shots(problem: ShotProblem) -> Plans:
    return relax(problem, search(problem))


def planning(problem: ShotProblem) -> Work[Plans]:
    """As `plan_shots`, for a worker."""
    yield 0.0
    return plan_shots(problem)


def confirm(problem: ShotProblem, plans: Plans) -> Work[list[PoolShot]]:
    """Returns the plans that work, once corrected for what the flat model leaves out, such as spin.

    Off plain walls it leaves out much more, so a plan is only a place to start looking.
    """
    setup, curves = problem.setup, problem.rebounds.curves
    aims = Objective(setup, [(problem.ball, replace(problem.goal, number=0))])
    accidents = [_accidents(problem, plans, each) for each in range(len(plans))]
    pending = np.arange(len(plans))
    strokes = plans.aims.copy()
    rounds = _ROUNDS * (1 + curves)
    shots: dict[int, PoolShot] = {}
    for attempt in range(rounds):
        if not len(pending):
            break
        changes = _changes(attempt, curves)
        launches = _launches(problem, np.outer(strokes[pending], np.exp(changes)).ravel())
        worlds = Worlds.join([_worlds(accidents[each], len(changes), attempt) for each in pending])
        most_steps = _MOST_STEPS + 10 * len(problem.others)
        work = simulation(setup, worlds, most_steps, launches, stragglers=0.05)
        run = yield from at(work, attempt / rounds)
        owners, routes = np.repeat(pending, len(changes)), played_routes(problem, run)
        on_route = np.array([
            route is not None and (curves or route == _route(plans, owner))
            for route, owner in zip(routes, owners, strict=True)
        ])  # fmt: skip
        good, scratches = aims.score(run).met & on_route, _scratches(problem, run)
        best = least_of_each(owners, scratches + 2.0 * ~good, len(plans))
        for plan in pending[good[best[pending]]].tolist():
            world = best[plan]
            route = routes[world] or ()
            shots[plan] = PoolShot(
                route, sum(each < len(problem.table.cushions) for each in route),
                float(plans.chances[plan]), bool(scratches[world]),
                launches.velocities[world], launches.spins[world],
                _cones(problem, plans, plan), run, world,
            )  # fmt: skip
        if attempt:
            strokes[pending] *= np.exp(_corrections(problem, run, on_route, changes))
        # A scratch gets one more try, with other accidents for the cue ball.
        again = [each not in shots or (shots[each].scratches and not attempt) for each in pending]
        pending = pending[np.array(again, dtype=bool)]
    distinct = {shots[each].route: shots[each] for each in sorted(shots, reverse=True)}
    most = problem.limits.cushions
    return [each for each in reversed(distinct.values()) if each.cushions <= most]


def _changes(attempt: int, curves: bool) -> Array:
    """Returns logarithms of factors on a stroke: none, nudges of aim and of pace, and guesses."""
    if not attempt:
        return np.zeros(1, dtype=complex)
    guesses = 1j * _GUESS * np.array([-1, 1, -3, 3])
    if curves:
        spiral = np.sqrt(np.linspace(0.02, 1, 40)) * np.exp(2.4j * np.arange(40))
        guesses = 0.25 * spiral.real + 0.1j * spiral.imag
    return np.concatenate([[0, 1e-5j, 1e-4], guesses * 0.45 ** (attempt - 1)])


def played_routes(problem: ShotProblem, run: Rollouts) -> list[tuple[int, ...] | None]:
    """Returns, for each world, what the cue ball hits, then what the ball that it hits does.

    None where some other ball gets in the way, or a wall that is no cushion away from the end.
    """
    table, count, colliders = problem.table, len(run.setup.bodies), len(run.setup.colliders)
    impacts = run.impacts[np.argsort(run.impacts.times, kind="stable")]
    target = table.plane.point(np.array(problem.target))
    _, arrivals = run.closest_approach(problem.ball, lambda _: target)
    centres = table.plane.flat(impacts.points + table.radius * impacts.normals)
    local = (centres[:, None] - table.cushions.starts) / table.cushions.directions
    on = np.abs(local.imag) < 0.25 * table.radius
    on &= (local.real >= 0) & (local.real <= table.cushions.lengths)
    stops = np.where(on.any(axis=1), on.argmax(axis=1), -1)
    balls = impacts.partners - colliders
    stops = np.where(balls >= 0, len(table.cushions) + balls, stops)
    jaws = (stops < 0) & (np.abs(centres - problem.target) < 4 * table.radius)
    upright = np.abs(dot(impacts.normals, table.plane.up)) < 0.7
    rows = ~jaws & upright & (impacts.times < arrivals[impacts.ids // count])

    routes: list[list[int]] = [[] for _ in range(len(run))]
    moving, times = [problem.cue] * len(run), [-np.inf] * len(run)
    columns = (each[rows].tolist() for each in (impacts.ids, stops, impacts.times))
    for own, stop, time in zip(*columns, strict=True):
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
    """Returns the planned tilts, and nothing else out of the ordinary until the shot is made."""
    setup, table, ball, nothing = problem.setup, problem.table, problem.cue, (0.0, 0.0, 0.0)
    named: list[list[Accident]] = [[] for _ in setup.bodies]
    named[ball] = [Accident(kind.stored_name, 0, 0, nothing) for kind in AT_RELEASE]
    route = _route(plans, plan)
    for stop, share, facing in zip(route, plans.shares[plan], plans.normals[plan], strict=False):
        hit = stop - len(table.cushions)
        if hit < 0:
            normal = problem.rebounds.normals[stop]
            collider = setup.scenery.collider_of[table.cushions.triangles[stop]]
            partner = setup.colliders[collider].identity
        else:
            # The accident of a meeting is in the frame of whichever body is listed first.
            normal = table.plane.direction(facing) * np.sign(hit - ball)
            partner = setup.bodies[hit].identity
        lean = share * cross(setup.up, normal)
        ordinal = sum(each.partner == partner for each in named[ball]) // 2
        tilt = vector([*(dot(lean, each) for each in tangents(normal)), 0.0])
        named[ball] += [
            Accident(AccidentKind.TILT.stored_name, partner, ordinal, tilt),
            Accident(AccidentKind.RESTITUTION.stored_name, partner, ordinal, nothing),
        ]
        ball = ball if hit < 0 else hit
    return setup.addresses.locate(named)


def _worlds(accidents: Variations, count: int, attempt: int) -> Worlds:
    values = np.repeat(accidents.values[None], count, axis=0)
    return Worlds.around(accidents.addresses, values, combine(attempt, np.arange(count)))


def _launches(problem: ShotProblem, strokes: Array) -> Launches:
    """Returns rolling starts, rounded as Blender will store them."""
    velocities = problem.table.plane.direction(strokes)
    spins = cross(problem.setup.up + 0 * velocities, velocities) / problem.table.radius
    return Launches(problem.cue, *np.array([velocities, spins], dtype=np.float32).astype(float))


def _scratches(problem: ShotProblem, run: Rollouts) -> Bools:
    plane = problem.table.plane
    sunk = dot(run.positions[:, problem.cue], plane.up) < plane.height - problem.table.radius / 2
    return sunk & (problem.cue != problem.ball or problem.pocket is None)


def _corrections(problem: ShotProblem, run: Rollouts, on_route: Bools, changes: Array) -> Array:
    """Returns, for each plan, the change that should bring the ball to the target."""
    plane = problem.table.plane
    target = plane.point(np.array(problem.target))
    offsets = run.positions[:, problem.ball] - target
    if not problem.stops_dead:
        offsets, _ = run.closest_approach(problem.ball, lambda _: target)
    misses = plane.flat(offsets).reshape(-1, len(changes))
    miss = misses[:, 0]
    by_turn, by_pace = ((misses[:, 1:3] - misses[:, :1]) / np.abs(changes[1:3])).T
    newton = -1j * (miss / (by_turn + 1e-9)).real
    if problem.stops_dead:
        area = wedge(by_turn, by_pace) + 1e-12
        newton = (1j * wedge(by_pace, miss) + wedge(miss, by_turn)) / area
    # Where a guess did far better, or it is off its route, a slope means little.
    distances = np.where(on_route.reshape(misses.shape), np.abs(misses), np.inf)
    sound = (distances[:, 0] < 3 * distances.min(axis=1)) & (np.abs(newton) < 0.05)
    return np.where(sound, newton, changes[distances.argmin(axis=1)])


def _cones(problem: ShotProblem, plans: Plans, plan: int) -> Floats:
    """Returns the corners of each cone, from its stretch back to the one before or to its ball."""
    route, corners, before = _route(plans, plan), [], np.full(2, problem.balls[problem.cue])
    for stop, stretch in zip((*route, -1), plans.stretches[plan], strict=False):
        onward = stretch[0] - before[0]
        crossed = wedge(onward, before[1] - before[0]) * wedge(onward, stretch[1] - stretch[0]) > 0
        corners.append([*before, *(stretch[::-1] if crossed else stretch)])
        hit = stop - len(problem.table.cushions)
        before = stretch if hit < 0 else np.full(2, problem.balls[hit])
    to_cloth = 0.9 * problem.table.radius * problem.setup.up
    return problem.table.plane.point(np.array(corners)) - to_cloth


def ranked(shots: list[PoolShot], remarkable: float = 0.0) -> list[PoolShot]:
    """Sorts likely shots first at 0, and the least likely first at 1. Scratches come last."""
    places = np.argsort(np.argsort([-each.chance for each in shots], kind="stable"))
    wanted = remarkable * (len(shots) - 1)
    order = np.lexsort((np.abs(places - wanted), [each.scratches for each in shots]))
    return [shots[each] for each in order]
