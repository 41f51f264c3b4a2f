"""`Object.plausible.paint`: what a body is painted from, and what the paint covers."""

import bpy
from bpy.types import Image, Material, PropertyGroup

from ....host import props

_HIDDEN = {"options": {"HIDDEN"}, "update": None}


class PaletteEntry(PropertyGroup):
    material: props.pointer("Material", "One that a piece may be given", Material, update=None)


class CoveredSlot(PropertyGroup):
    link: bpy.props.StringProperty()
    own: bpy.props.PointerProperty(type=Material)  # what the object itself had there
    given: bpy.props.PointerProperty(type=Material)


class PaintSettings(PropertyGroup):
    image: props.pointer("Image", "The picture, which fills the camera's frame", Image, update=None)
    palette: props.collection(PaletteEntry)
    # The rest is the record of the last painting.
    ending: props.text("Ending", "The signature of the motion that it was painted by", **_HIDDEN)
    is_coated: props.switch("Coated", "Whether this very object wears paint", **_HIDDEN)
    own_colour: props.vector("Own Color", "Its colour under the paint", **_HIDDEN)
    given_colour: props.vector("Given Color", "The colour that it was painted", **_HIDDEN)
    added_slot: props.switch("Added Slot", "Whether its mesh had no material slot", **_HIDDEN)
    slots: props.collection(CoveredSlot)
