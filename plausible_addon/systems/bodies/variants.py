"""The other throws that Solve Several offers for an aimed body."""

from functools import partial

from ....core.bodies.aiming.styles import ThrowStyle
from ....core.bodies.engine_choice import as_in_take
from ....core.bodies.records import ThrowRecord, TossRecord
from ....core.bodies.setup import BodySetup
from ....core.bodies.solve import solve_in_style
from ....core.model.take import Take
from ....core.search.workers import Chunk
from ...rapier import engine_factory

_OFFERED = (
    ThrowStyle.LOB, ThrowStyle.LINE_DRIVE, ThrowStyle.BANK_SHOT, ThrowStyle.BOUNCE_SHOT, ThrowStyle.TOSS,
)  # fmt: skip


def other_throws(setup: BodySetup, take: Take, members: list[int]) -> list[Chunk[Take | None]]:
    """Returns nothing unless one of the members is aimed, and some goal gives it a reason to be."""
    aimed = [each for each in members if setup.bodies[each].aim and not setup.bodies[each].kept]
    is_directed = any(each.goals or each.handover for each in setup.bodies)
    if not (aimed and is_directed) or TossRecord.find(take):
        return []
    rolled = ThrowStyle.SLIDE if setup.tumbles[aimed[0]] else ThrowStyle.PUTT
    own = as_in_take(setup, take, engine_factory())
    return [partial(solve_in_style, own, take, aimed, each) for each in (rolled, *_OFFERED)]


def name_of_throw(take: Take, members: list[int]) -> str:
    records = (ThrowRecord.find(take, each) for each in members)
    return next((each.style for each in records if each), "As Set")
