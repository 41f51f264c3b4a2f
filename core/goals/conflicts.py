"""Which goals stand in each other's way."""

from collections.abc import Callable
from itertools import permutations

from ..maths.vectors import norm
from ..work import Work
from .goal import Goal
from .kinds import GoalKind

MemberGoal = tuple[int, Goal]  # which of a take's objects, and one of its goals
_MOST_SUSPECTS = 4


def contradictions(
    goals: list[MemberGoal], also: Callable[[int, Goal, Goal], bool] | None = None
) -> dict[int, Goal]:
    """Returns, by index, the goals that no motion could meet beside another, with that other.

    `also` says whether two goals of a member exclude each other for a system's own reasons.
    """
    found, by_member = {}, dict[int, list[tuple[int, Goal]]]()
    for index, (member, goal) in enumerate(goals):
        by_member.setdefault(member, []).append((index, goal))
    for member, own in by_member.items():
        for (index, goal), (rival, other) in permutations(own, 2):
            if _excludes(goal, other) or (also and also(member, goal, other)):
                found[index], found[rival] = other, goal
    return found


def _must_follow(a: Goal, b: Goal) -> bool:
    return a.after is not None and (a.after.number == b.number or _must_follow(a.after, b))


def _excludes(a: Goal, b: Goal) -> bool:
    if a.time is not None and b.time is not None and a.time <= b.time and _must_follow(a, b):
        return True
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
