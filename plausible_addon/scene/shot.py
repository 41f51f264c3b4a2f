"""One reading of the scene. Every system builds its setup from this."""

from collections.abc import Iterable
from functools import partial

from bpy.types import Object, Scene

from ...core.geometry.collider import Collider
from ...core.geometry.parts import prepare
from ...core.geometry.scenery import Scenery
from ...core.goals.goal import Goal
from ..host.props import settings_of
from ..settings.roles import is_poured, role_of, stage_of
from .colliders import read_collider
from .goals import read_goal
from .objects import ObjectReader


class Shot(ObjectReader):
    """The scene's objects, and what each one meets: colliders, water and goals."""

    def __init__(self, scene: Scene, replay: bool = True) -> None:
        super().__init__(scene, replay)
        self.rules = 0  # those that the system is asked to read by; see `System.rules`
        self.dragged: dict[tuple[Object, int], Goal] = {}  # goals that stand in for the scene's

    def collider_objects(self, obj: Object) -> list[Object]:
        """The objects that it can hit. A driven one counts once its take is settled, and one that
        follows `obj` never does."""

        def settled() -> list[Object]:
            colliding = [each for each in self.objects if settings_of(each).collides]
            colliding = [each for each in colliding if not is_poured(each)]
            return [each for each in colliding if self.is_settled_before(each, obj)]

        found = _allowed(obj, self.remember(("colliding", stage_of(obj)), settled))
        solid = [each for each in found if obj not in self.transform_sources_of(each)]
        return list(dict.fromkeys(solid + self.ponds(obj))) if settings_of(obj).floats else solid

    def ponds(self, obj: Object) -> list[Object]:
        """The water that it can meet. Whatever floats lands on its level surface."""
        liquid = self.remember("ponds", lambda: [o for o in self.objects if role_of(o).is_liquid])
        return _allowed(obj, liquid)

    def collider(self, obj: Object) -> Collider:
        return self.remember(("collider", obj), lambda: read_collider(self, obj))

    def colliders(self, obj: Object) -> tuple[Collider, ...]:
        return tuple(self.collider(each) for each in self.collider_objects(obj))

    def scenery(self, objects: Iterable[Object]) -> Scenery:
        """The colliders of some objects, prepared for casts."""
        colliders = [self.collider(each) for each in objects]
        self.work_through(prepare(colliders))
        return Scenery(colliders)

    def goals(self, obj: Object) -> tuple[Goal, ...]:
        """The goals in the order of `Object.plausible.goals`. A drag may add one at the end."""
        items = settings_of(obj).goals
        count = len(items) + ((obj, len(items)) in self.dragged)
        return tuple(
            self.dragged.get((obj, index))
            or self.remember(("goal", obj, index), partial(read_goal, self, obj, index))
            for index in range(count)
        )


def _allowed(obj: Object, others: list[Object]) -> list[Object]:
    """Those of the others that are in the object's Colliders collection, if it has one."""
    chosen = settings_of(obj).colliders
    allowed = set(others if chosen is None else chosen.all_objects) - {obj}
    return [each for each in others if each in allowed]
