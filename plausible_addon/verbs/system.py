"""What a system gives the add-on. The verbs, the panel, the handle and the store do the rest."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from bpy.types import Object, Scene

from ...core.geometry.placing import first_cut
from ...core.goals.goal import Goal
from ...core.goals.kinds import GoalKind
from ...core.maths.vectors import Floats
from ...core.model.records import MemberRecord
from ...core.model.take import Take
from ...core.search.drag import Drag
from ...core.search.workers import IN_PLACE, Chunk
from ...core.work import Work, one_by_one
from ..baking.transform import Span, is_plain, plan_transform_keys
from ..host.slicing import advance
from ..scene.shot import Shot
from .sketch import Colour, Outline, Sketch

if TYPE_CHECKING:  # or enabling the add-on would load it
    from ...core.goals.strokes import Stroke
    from ..building.stage import Stage

Setup = TypeVar("Setup")

_DRAG_SLICE = 0.1  # seconds

# Changes the scene, and only through a `Ledger`, so that it can be taken back.
Write = Callable[[], None]
# Makes a subcommand of a function of its options, named and described as that is. Returns its parser.
AddCommand = Callable[[Callable[[Any], int]], Any]


class System(ABC, Generic[Setup]):
    """One role's reader, solver, bake and panel."""

    goal_kinds: Sequence[GoalKind] = ()
    examples: Mapping[str, Callable[["Stage"], None]] = {}  # a builder's docstring describes it
    generators: Sequence[str] = ()  # for the Add menu: operators with a choice of prop
    take_settings: Sequence[str] = ("seed",)  # paths of the settings that go with a shelved take
    shot_settings: Sequence[str] = ()  # paths of the settings that a saved preset leaves out
    live = True  # quick enough to solve after every edit
    has_handle = True  # its end can be dragged
    drag_tolerance = 0.005  # metres, of a goal that a drag makes
    drag_patience = 3.0  # seconds for which letting go may search, on open ground
    lands_in_water = False  # whether its end can be dragged onto water even if it does not float
    has_mass = True
    # Goes up whenever a scene is read in a new way. A take is compared under the rules that it was
    # solved by, which `read` finds in `Shot.rules`, so it stays fresh until something changes.
    rules = 0
    has_surface = False
    takes_direction = False  # whether Pass Through can also say which way it is going
    takes_order = False  # whether a goal can be made to happen after another

    def groups(self, shot: Shot, objects: list[Object]) -> list[list[Object]]:
        """Returns the objects that share each take. An object is listed once for each of its motions."""
        return [[each] for each in objects]

    @abstractmethod
    def read(self, shot: Shot, members: list[Object]) -> Setup:
        """Returns plain, frozen data in SI units. Its digest decides whether a take is stale."""

    @abstractmethod
    def solver(self, setup: Setup, previous: Take | None) -> Chunk[Take]:
        """Returns the search for a take, near `previous` if that is given. It runs on a worker."""

    def adviser(self, setup: Setup, take: Take, previous: Take | None) -> Chunk[Take] | None:
        """Returns the search for a cure, which gives a take that misses better advice."""
        return None

    def variants(
        self, setup: Setup, take: Take, members: list[int]
    ) -> Sequence[Chunk[Take | None]]:
        """Returns searches for takes of other kinds, which Solve Several uses in place of seeds."""
        return ()

    def kind_of(self, take: Take, members: list[int]) -> str:
        """What the shelf calls a take, if it has variants. The shelf holds one of each kind."""
        return ""

    def review(self, setup: Setup, take: Take) -> Work[Take]:
        """Returns a take from older rules as it is, or with misses for what the audit finds in it."""
        yield from ()
        return take

    def could_search(self, take: Take) -> bool:
        """Whether Solve might do better than a take that is fresh."""
        return False

    def bake(self, shot: Shot, members: list[Object], take: Take) -> Work[Write]:
        """Prepares the keys from the take alone. The old bake is taken off before the write runs."""
        spans: dict[Object, list[Span]] = {obj: [] for obj in members}
        for member, obj in enumerate(members):
            spans[obj].append(self.span(take, member))
        plans = [plan_transform_keys(shot, *each) for each in spans.items()]
        return in_turn((yield from one_by_one(plans)))

    def after_keys(self, scene: Scene, objects: list[Object]) -> list[str]:
        """Called once some objects have been baked or cleared. Returns warnings, and never fails."""
        return []

    def render_faults(self, obj: Object) -> list[str]:
        """Returns the system's own reasons for which a current bake is not ready to render."""
        return []

    def bake_inputs(self, shot: Shot, obj: Object, take: Take, members: list[int]) -> object:
        """Plain data for all that `bake` reads of one object, beside its motions and the clock.

        While that stays the same, Bake leaves its keys alone. With None they are always written.
        """
        return None

    def transform_inputs(self, shot: Shot, obj: Object, take: Take, members: list[int]) -> object:
        """The `bake_inputs` of the keys of its transform."""
        spans = [self.span(take, each) for each in members]
        release = round(shot.clock.frame(spans[0].motion.start), 4)
        stretches = shot.source(obj, [release]).stretches.round(5)
        return stretches, is_plain(obj), [each.handed_back for each in spans]

    def span(self, take: Take, member: int) -> Span:
        own = MemberRecord.of(take, member)
        back = None if own.handed_back is None else own.handed_back[0]
        return Span(take.motions[member], take.pivot(member), back, close_calls=own.close_calls)

    def signature(self, take: Take, members: list[int]) -> str:
        """A digest of one object's motion alone, so that a change to a neighbour leaves its bake
        fresh. If it is empty, any change to the take makes the bake stale."""
        return ""

    def outlines(self, members: list[Object], setup: Setup) -> Work[dict[int, Outline]]:
        """Returns those of the members that show one, by `session_uid`."""
        yield from ()
        return {}

    def update_guides(self, members: list[Object], setup: Setup, take: Take) -> Work[None]:
        """Brings `session.guides` up to date."""
        yield from ()

    def look_ahead(self, setup: Setup, take: Take, member: int) -> Work[None] | None:
        """Returns work that will help a drag of the selected object, to run in the background."""
        return None

    def start_drag(self, setup: Setup, take: Take, member: int, goal: int) -> Drag[Setup]:
        """The setup has the goal that will move, under that number."""
        return _ResolvingDrag(self, take)

    def takes_strokes(self, scene: Scene, obj: Object) -> bool:
        """Whether Like This is for an object. If so, the system has a `stroke_matcher`."""
        return False

    def stroke_matcher(
        self, setup: Setup, take: Take, member: int, stroke: "Stroke"
    ) -> Chunk[Take]:
        """Returns the search for the take most like a stroke, that still meets what this one does."""
        raise NotImplementedError

    def confirmer(self, setup: Setup, shown: Take, before: Take) -> Chunk[Take] | None:
        """Returns the check of a drag's take, if that can be done without a search."""
        return None

    def retargeted(self, setup: Setup, member: int, goal: Goal) -> Setup | None:
        """Returns the setup with a goal's new mark and tolerance, if that is quicker than `read`."""
        return None

    def catchment(self, setup: Setup, member: int, place: Floats) -> tuple[Floats, float] | None:
        """Returns a mark and a tolerance in metres, if a place means more than itself, as a peg does."""
        return None

    def is_goal_of(self, setup: Setup, member: int, goal: Goal) -> bool:
        """Whether one of an object's goals is about the motion that has its handle."""
        return True

    def mark_size(self, shot: Shot, obj: Object) -> float:
        """The size, in Blender units, from which its new marks are scaled."""
        return max(obj.dimensions[:])

    def handle_radius(self, take: Take, member: int) -> float:
        """How far above the set the end of the path rests, in metres."""
        return 0.0

    def end_frame(self, scene: Scene, obj: Object) -> int | None:
        """The frame on which a drag pins the end of the path, or None if it is to rest there."""
        return None

    def handle_plane(self, take: Take) -> Floats | None:
        """The normal of the plane that its path cannot leave, if there is one."""
        return None

    def in_reach(self, setup: Setup, place: Floats, end: Floats | None) -> Floats:
        """Returns a dragged place, less any part of it that no take could follow.

        If it is the end of the path that is dragged, `end` is where that was.
        """
        return place

    def has_handle_at(self, context: Any, pixel: Any) -> bool:
        """Whether a gizmo of its own is under the mouse, to which the path then gives way."""
        return False

    def first_cut(
        self, shot: Shot, obj: Object, take: Take, member: int
    ) -> tuple[float, str] | None:
        """When a locked take first goes through the set as it now is, and through what."""
        scenery = shot.scenery(shot.collider_objects(obj))
        return first_cut(scenery, take.motions[member], 0.8 * self.handle_radius(take, member))

    def sketch(self, sketch: Sketch, take: Take, member: int) -> None:
        """Adds one object's part of a take to the overlay."""
        sketch.path(take.motions[member])

    def sketch_all(self, sketch: Sketch, take: Take, members: list[int]) -> None:
        """Adds all of one object's motions."""
        for member in members:
            self.sketch(sketch, take, member)

    def ghost(
        self, obj: Object, take: Take, second: float, colour: Colour, members: list[int]
    ) -> Sketch | None:
        """A sketch of one moment of a take, or None if a rigid copy of the object will do."""
        return None

    def goal_refusal(self, shot: Shot, obj: Object, kind: str) -> str:
        """Why an object cannot have one of `goal_kinds`, as a sentence; empty if it can."""
        return ""

    def answers_for(self, obj: Object, other: Object) -> bool:
        """Whether an object's panel also shows the missed goals of another in its take."""
        return False

    def goals_implied(self, obj: Object, kind: str) -> Sequence[str]:
        """The kinds of goal, all without marks, that the panel adds along with one of `kind`."""
        return ()

    def settings_implied(self, scene: Scene, obj: Object, kind: str) -> dict[str, object]:
        """The settings of its role that the panel changes, for a new goal to stand a chance."""
        return {}

    def start_goal(self, scene: Scene, obj: Object, item: Any) -> None:
        """Adjusts a goal that the panel has just added."""
        return

    @abstractmethod
    def draw(self, layout: Any, obj: Object) -> None:
        """Draws the few controls that matter. The rest belong in closed sub-panels."""

    def draw_cure(self, layout: Any, obj: Object) -> None:
        """Draws any button that would help, under the sentence that says why it cannot be read."""
        return

    def draw_remedy(self, layout: Any, take: Take) -> None:
        """Draws the button for the cure that a take has found, under its misses."""
        return

    def draw_takes(self, layout: Any, obj: Object) -> None:
        """Draws the system's own ways of choosing a take."""
        return

    def draw_goal_tools(self, layout: Any, obj: Object) -> None:
        """Draws the system's own ways of making goals."""
        return

    def draw_goal(self, layout: Any, obj: Object, index: int) -> bool:
        """Draws a goal in the system's own way and returns True, or leaves it to the panel."""
        return False

    def add_commands(self, command: AddCommand) -> None:
        """Adds its own subcommands to the `plausible` command."""
        return


class _Writes(tuple[Write, ...]):
    def __call__(self) -> None:
        for each in self:
            each()


def in_turn(writes: Sequence[Write]) -> Write:
    """Returns one write for several. Esc is heard between them."""
    return _Writes(writes)


def steps_of(write: Write) -> list[Write]:
    return [e for each in write for e in steps_of(each)] if isinstance(write, _Writes) else [write]


class _ResolvingDrag(Drag[Setup]):
    """A drag that solves again for each move. A slow solve goes on between redraws."""

    def __init__(self, system: System[Setup], take: Take) -> None:
        self._system, self._take = system, take
        self._waiting: Setup | None = None
        self._work: Work[Take] | None = None

    def move(self, setup: Setup) -> Take:
        self._waiting = setup
        return self.improve() or self._take

    def improve(self) -> Take | None:
        if self._work is None and self._waiting is not None:
            self._work = self._system.solver(self._waiting, self._take)(IN_PLACE)
            self._waiting = None
        try:
            if self._work is not None:
                advance(self._work, _DRAG_SLICE)
        except StopIteration as stop:
            self._work, self._take = None, stop.value
            return self._take
        return None
