"""One reading of the scene. Every system builds its setup from this."""

from collections.abc import Iterable

from bpy.types import Object, Scene

from ...core.geometry.collider import Collider
from ...core.geometry.parts import prepare
from ...core.geometry.scenery import Scenery
from ...core.goals.goal import Goal
from ..host.props import settings_of
from ..settings.roles import role_of
from .colliders import read_collider
from .goals import read_goal
from .objects import ObjectReader


class Shot(ObjectReader):
    """The scene's objects, and what each one meets: colliders, water and goals."""

    def __init__(self, scene: Scene, replay: bool = True) -> None:
        super().__init__(scene, replay)
        self.dragged: dict[tuple[Object, int], Goal] = {}  # goals that stand in for the scene's

    def collider_objects(self, obj: Object) -> list[Object]:
        """What it can hit. A driven object counts once its take is settled; its own load never."""
        chosen = settings_of(obj).colliders
        allowed = None if chosen is None else set(chosen.all_objects)
        settled = self.remember(
            ("colliding", settings_of(obj).role),
            lambda: [
                o
                for o in self.objects
                if settings_of(o).collides and self.is_settled_before(o, obj)
            ],
        )
        solid = [
            each
            for each in settled
            if each != obj
            and (allowed is None or each in allowed)
            and obj not in self.transform_sources_of(each)
        ]
        return list(dict.fromkeys(solid + self.ponds(obj))) if settings_of(obj).floats else solid

    def ponds(self, obj: Object) -> list[Object]:
        """The water that it can meet. Whatever floats lands on its level surface."""
        chosen = settings_of(obj).colliders
        return [
            each
            for each in self.remember(
                "ponds", lambda: [o for o in self.objects if role_of(o).is_liquid]
            )
            if each != obj and (chosen is None or each in set(chosen.all_objects))
        ]

    def collider(self, obj: Object) -> Collider:
        return self.remember(("collider", obj), lambda: read_collider(self, obj))

    def colliders(self, obj: Object) -> tuple[Collider, ...]:
        return tuple(self.collider(each) for each in self.collider_objects(obj))

    def scenery(self, objects: Iterable[Object]) -> Scenery:
        """Some colliders, ready to be searched."""
        colliders = [self.collider(each) for each in objects]
        self.work_through(prepare(colliders))
        return Scenery(colliders)

    def goals(self, obj: Object) -> tuple[Goal, ...]:
        """In the order of `Object.plausible.goals`; a drag may add one at the end."""
        items = settings_of(obj).goals
        count = len(items) + ((obj, len(items)) in self.dragged)
        return tuple(
            self.dragged.get((obj, index))
            or self.remember(("goal", obj, index), lambda i=index: read_goal(self, obj, i))  # type: ignore[misc]
            for index in range(count)
        )
