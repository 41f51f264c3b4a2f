"""What each body collides as, drawn on it on request."""

from itertools import cycle

from bpy.types import Object

from ....core.bodies.setup import Body, BodySetup
from ....core.bodies.shapes.parts import Capsule, Part, Polytope
from ....core.work import Work
from ...host.props import settings_of
from ...rapier import engine_factory
from ...verbs.sketch import SHELF_COLOURS, Outline, Sketch


def outlines_of(members: list[Object], setup: BodySetup) -> Work[dict[int, Outline]]:
    outlines, uses_parts = {}, setup.engine != "EXACT" and engine_factory() is not None
    for obj, body in dict(zip(members, setup.bodies, strict=True)).items():
        if not settings_of(obj).body.show_parts:
            continue
        parts, sketch = (body.parts if uses_parts else ()) or (_as_one_part(body),), Sketch()
        for part, colour in zip(parts, cycle(SHELF_COLOURS)):
            sketch.lines(part.outline + body.pivot, (*colour[:3], 1.0))
            yield 0.0
        outlines[obj.session_uid] = Outline(sketch, str(len(parts)))
    return outlines


def _as_one_part(body: Body) -> Part:
    if body.shape.is_sphere:
        return Capsule((0.0, 0.0, 0.0), (0.0, 0.0, 1.0), body.radius, 0.0)
    return Polytope(body.shape.corners)
