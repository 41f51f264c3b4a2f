"""The Ends Here button and its panel."""

from typing import TYPE_CHECKING, Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from .....core.work import Work
from ....host.lazy import LazyModule
from ....host.props import settings_of
from ....host.session import session
from ....scene.reading import MESH_LIKE
from ....settings.roles import ends_here
from ....storage import ledger
from ....ui.base_operators import DrivenOperator, ReportingOperator
from ....ui.layout import SidebarPanel, fields, form, optional, sentence
from .settings import LIVELINESS, ORIGINS

if TYPE_CHECKING:
    from . import laying, letters
else:
    laying = LazyModule(".laying", __package__)
    letters = LazyModule(".letters", __package__)

_ORDERS = (
    ("TOGETHER", "Together", "All stop on the last frame"),
    ("IN_ORDER", "In Order", "As one reads them in the camera, and a stack from the bottom"),
    ("RANDOM", "At Random", "In any order, and a stack from the bottom"),
)
_SECONDS = (1.5, 3.0)  # into the shot, between which they land unless frames are given


class PLAUSIBLE_OT_ends_here(ReportingOperator):
    """The selected objects fall or are thrown in, tumble, and stop just as they are laid out now"""

    bl_idname = "plausible.ends_here"
    bl_label = "Ends Here"
    origin: EnumProperty(name="Comes From", items=ORIGINS)
    source: StringProperty(
        name="Source", description="The name of a region, or of an Empty in a hand"
    )
    order: EnumProperty(name="They Land", items=_ORDERS, default="IN_ORDER")
    first_frame: IntProperty(name="From Frame", options={"SKIP_SAVE"})
    last_frame: IntProperty(name="To Frame", options={"SKIP_SAVE"})
    liveliness: FloatProperty(
        name="Liveliness", description=LIVELINESS, default=0.5, min=0, max=1, subtype="FACTOR"
    )
    fall_height: FloatProperty(
        name="Fall Height", description="0 suits it to their size", min=0, subtype="DISTANCE"
    )
    split_text: BoolProperty(
        name="Split Text", description="Make each letter an object, and hide the text", default=True
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self._fill_in(context.scene)
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, context: Any) -> None:
        layout = form(self.layout)
        layout.prop(self, "origin")
        if self.origin == "OBJECT":
            layout.prop_search(self, "source", context.scene, "objects")
        else:
            layout.prop(self, "fall_height")
        fields(layout, self, "order", *["first_frame"] * (self.order != "TOGETHER"), "last_frame")
        fields(layout, self, "liveliness", "split_text")

    def run(self, context: Any) -> None:
        scene, layer = context.scene, context.view_layer
        self._fill_in(scene)
        source = scene.objects.get(self.source)
        chosen = [e for e in layer.objects.selected if e != source and _could_land(e)]
        texts = [each for each in chosen if each.type == "FONT" and self.split_text]
        landing = laying.Landing(
            self.origin, source, self.order, self.first_frame, self.last_frame, self.liveliness,
            self.fall_height, is_typed=len(chosen) == len(texts) == 1,
        )  # fmt: skip
        layer.update()
        laying.require_layable(scene, chosen, landing)
        for each in texts:
            letters.require_splittable(each)
        for each in texts:
            chosen.remove(each)
            chosen += letters.split_letters(scene, each)
        layer.update()
        laying.lay_out(scene, chosen, landing)
        for each in layer.objects:
            each.select_set(each in chosen)
        if layer.objects.active not in chosen:
            layer.objects.active = chosen[0]

    def _fill_in(self, scene: Any) -> None:
        """Gives whatever was not asked for a value that suits the scene."""
        rate, is_set = scene.render.fps / scene.render.fps_base, self.properties.is_property_set
        first, last = (scene.frame_start + round(each * rate) for each in _SECONDS)
        if scene.camera and not is_set("origin"):
            self.origin = "OFF_CAMERA"
        if not is_set("last_frame"):
            self.last_frame = min(max(last, self.first_frame), scene.frame_end)
        if not is_set("first_frame"):
            self.first_frame = min(first, self.last_frame)


def _could_land(obj: Any) -> bool:
    """A floor that was caught in the selection stays the floor."""
    role = settings_of(obj).role
    return role == "BODY" or (role == "NONE" and obj.type in MESH_LIKE and not _is_a_part(obj))


def _is_a_part(obj: Any) -> bool:
    parent = obj.parent
    return parent is not None and (settings_of(parent).role == "BODY" or _is_a_part(parent))


class PLAUSIBLE_OT_seat(DrivenOperator):
    """Lift, lower and tip the pieces of this layout, so that each rests on what is under it"""

    bl_idname = "plausible.seat"
    bl_label = "Seat"

    def work(self, context: Any) -> Work[list[str]]:
        laid = filter(ends_here, (context.object, *context.view_layer.objects.selected))
        return laying.seat(context.scene, next(laid, context.object))


def draw_arrival(layout: Any, obj: Any) -> None:
    body, own = settings_of(obj).body, settings_of(obj).body.arrival
    if ledger.is_baked(obj):
        sentence(layout, "Press Clear to change the layout.")
    layout.prop(body, "arranged")
    layout.prop(own, "origin")
    layout.prop(*((own, "source") if own.origin == "OBJECT" else (body, "fall_height")))
    layout.prop(own, "liveliness")
    optional(layout, own, "use_land_frame", "land_frame", "Stop On")
    if own.origin == "ABOVE":
        layout.prop(own, "unseen")


class PLAUSIBLE_PT_layout(SidebarPanel):
    bl_label = "Layout"
    bl_parent_id = "PLAUSIBLE_PT_main"
    bl_options = {"HIDE_HEADER"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None and _could_land(context.object)

    def draw(self, context: Any) -> None:
        row = self.layout.row()
        row.enabled = not (settings_of(context.object).locked or session.can_keep_best)
        row.operator("plausible.ends_here", text="Ends Here...", icon="IMPORT")
