"""Which goals stand in each other's way."""

from collections.abc import Callable
from itertools import permutations

from ..maths.vectors import norm
from ..work import Work
from .goal import Goal
from .kinds import GoalKind

MemberGoal = tuple[int, Goal]  # which of a take's objects, and one of its goals
_MOST_SUSPECTS = 4


def contradictions(goals: list[MemberGoal]) -> dict[int, Goal]:
    """Returns, by index, the goals that no motion could meet beside another, with that other."""
    found = {}
    for (index, (body, goal)), (rival, (same, other)) in permutations(enumerate(goals), 2):
        if body == same and _excludes(goal, other):
            found[index], found[rival] = other, goal
    return found


def _excludes(a: Goal, b: Goal) -> bool:
    if (a.kind, b.kind) == (GoalKind.TOUCH, GoalKind.NEVER_TOUCH):
        return a.collider == b.collider
    if a.kind == b.kind == GoalKind.BOUNCES:
        return (a.time, a.collider) == (b.time, b.collider) and a.count != b.count
    if a.kind == b.kind == GoalKind.FACE_UP:
        return a.axis != b.axis and float(norm(a.direction - b.direction)) > 0.3
    if a.target is None or b.target is None or a.target.moves or b.target.moves:
        return False
    distance = float(norm(a.place(0.0) - b.place(0.0)))
    if a.kind in (GoalKind.REST, GoalKind.PASS) and b.kind == GoalKind.AVOID:
        return b.time in (None, a.time) and distance + a.tolerance < b.tolerance
    on_one_frame = a.kind == b.kind == GoalKind.PASS and a.time is not None and a.time == b.time
    return on_one_frame and distance > a.tolerance + b.tolerance


def conflicting_goals(
    goals: list[MemberGoal], missed: int, can_meet: Callable[[list[MemberGoal]], Work[bool]]
) -> Work[list[Goal]]:
    """Returns the goals that keep a missed one from holding; none if it fails even alone."""
    others = [entry for index, entry in enumerate(goals) if index != missed]
    if not others or not (yield from can_meet([goals[missed]])):
        return []
    for other in others if 1 < len(others) <= _MOST_SUSPECTS else ():
        if not (yield from can_meet([goals[missed], other])):
            return [other[1]]
    return [goal for _, goal in others]
