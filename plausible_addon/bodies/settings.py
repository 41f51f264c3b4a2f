"""`Object.plausible.body`."""

from bpy.types import PropertyGroup

from .. import props

_SHAPES = (
    ("AUTO", "Automatic", "A sphere if the mesh is round, and otherwise its hull", 0),
    ("SPHERE", "Sphere", "The sphere around the mesh", 1),
    ("HULL", "Hull", "The convex shape around the mesh", 2),
)


class BodySettings(PropertyGroup):
    shape: props.choice("Shape", "What it collides as", _SHAPES)
    hollow: props.switch("Hollow", "Its mass is in its skin, as a tennis ball's is")
    velocity: props.vector(
        "Velocity", "At release, on top of any that its animation gives it", subtype="VELOCITY"
    )
    spin: props.vector("Spin", "At release, each second, about the world's axes", subtype="EULER")
    velocity_spread: props.number(
        "Velocity Spread",
        "How far a take may change the release velocity",
        0.0,
        min=0.0,
        unit="VELOCITY",
    )
    spin_spread: props.number(
        "Spin Spread",
        "How far a take may change the release spin, each second",
        0.0,
        min=0.0,
        subtype="ANGLE",
    )
    use_release_frame: props.switch(
        "Release Later", "Release it on another frame than the scene's first"
    )
    release_frame: props.whole("Release Frame", "Until this frame, your own animation moves it", 1)
