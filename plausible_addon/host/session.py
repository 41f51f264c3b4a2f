"""What the add-on remembers between redraws. None of it is saved, and all of it can be lost."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy

from ...core.errors import NoColliderError, PlausibleError
from ...core.model.take import Take


class Problem(NamedTuple):
    """Why an object cannot be solved."""

    sentence: str
    lacks_collider: bool = False  # the panel then offers to make colliders

    @staticmethod
    def of(error: PlausibleError) -> "Problem":
        return Problem(str(error), isinstance(error, NoColliderError))


@dataclass
class Session:
    """Objects are keyed by `session_uid`, which survives renaming and undo."""

    dirty: bool = False  # the scene has changed since it was last read
    busy: int = 0  # how many operations are changing the scene themselves
    stale: set[int] = field(default_factory=set)  # objects whose takes no longer fit the scene
    unwatched: set[int] = field(default_factory=set)  # those whose set plays too slowly to tell
    problems: dict[int, Problem] = field(default_factory=dict)
    # A drag's take, and which of its members the object is.
    previews: dict[int, tuple[Take, list[int]]] = field(default_factory=dict)
    # Drawn beside a selected object's path: by purpose, what it was made from and the sketch.
    guides: dict[tuple[int, str], tuple[Any, Any]] = field(default_factory=dict)
    outlines: dict[int, Any] = field(default_factory=dict)  # an `Outline` for each that shows one
    progress: str = ""  # what the live solver is doing
    done: float = 0.0  # how far along that is, from 0 to 1
    given_up: set[str] = field(default_factory=set)  # digests of setups too slow to solve unasked
    playback: dict[Any, Any] = field(default_factory=dict)  # whatever took frame changes to read
    unkeyed: dict[int, Any] = field(default_factory=dict)  # by scene, the channels it was read with
    pixels: dict[int, Any] = field(default_factory=dict)  # of images, until they next change
    conditions: dict[int, Any] = field(default_factory=dict)  # of bakes, until keys next change
    tree: tuple[object, Any] | None = None  # what the kept cone tree is of, and the tree
    reach: Any = None  # a sketch of where that tree's body can rest
    choices: Any = None  # a sketch of the takes that are being browsed
    stroke: Any = None  # a sketch of what is being drawn, which nothing hides
    handle: Any = None  # the `DraggedHandle` under the cursor
    is_sliced: bool = (
        False  # whether the work that is running lets Blender redraw between its steps
    )
    is_waiting: bool = False  # whether its last step only polled the workers
    can_keep_best: bool = False  # whether a search is running that can be ended early
    keep_best: bool = False  # whether that has been asked for
    rebake: Any = None  # the `ledger.Rebake` that is being written
    _drawn: object = None
    on_touch: Callable[[], None] | None = None

    def touch(self) -> None:
        self.dirty = True
        if self.on_touch is not None:
            self.on_touch()

    def has_news(self) -> bool:
        """Whether a redraw is due. One with nothing new would only take a core from the workers."""
        takes = [take for take, _ in self.previews.values()]
        state = (
            self.progress,
            round(self.done, 2),
            self.can_keep_best,
            takes,
            [*self.guides.values()],
        )
        was, self._drawn = self._drawn, state
        return not self.is_waiting or state != was

    def forget(self) -> None:
        self.stale, self.unwatched = set(), set()
        for each in (self.problems, self.previews, self.guides, self.playback, self.pixels):
            each.clear()
        self.conditions.clear()
        self.unkeyed.clear()
        self.outlines = {}
        self.progress = ""
        self.tree = self.reach = self.handle = self.choices = self.stroke = None


def redraw() -> None:
    for manager in bpy.data.window_managers:
        for window in manager.windows:
            for area in window.screen.areas:
                if area.type == "VIEW_3D":
                    area.tag_redraw()


session = Session()
