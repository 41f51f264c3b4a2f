"""`Object.plausible.body.arrival`."""

from bpy.types import Object, PropertyGroup

from ....host import props

ORIGINS = (
    ("ABOVE", "Above", "It is dropped from about its Fall Height", 0),
    ("OFF_CAMERA", "Off Camera", "It is dropped from high enough to start out of the picture", 1),
    ("OBJECT", "Object", "It is thrown from inside a region, or from an Empty in a hand", 2),
)
LIVELINESS = "How much it tumbles where it has room: 0 is a flat drop"


class ArrivalSettings(PropertyGroup):
    origin: props.choice("Comes From", "Where it starts", ORIGINS)
    source: props.pointer(
        "Source",
        "A mesh or a cube Empty is a region; any other Empty is a hand. It may move",
        Object,
    )
    liveliness: props.factor("Liveliness", LIVELINESS, 0.5)
    use_land_frame: props.switch("Stop On", "It stops on a given frame, and is released to suit")
    land_frame: props.whole("Land Frame", "The frame on which it comes to rest", 48)
    unseen: props.switch(
        "Unseen Until Released",
        "It is scaled to nothing while it waits",
    )

    @property
    def is_unseen(self) -> bool:
        return bool(self.unseen or self.origin != "ABOVE")
