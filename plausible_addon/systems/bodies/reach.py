"""Keeps the cone tree and the reachable region of each body that shows them up to date."""

from dataclasses import replace

from bpy.types import Object

from ....core.bodies.cones.tree import ConeTreeSampler
from ....core.bodies.islands import moves_only_when_hit
from ....core.bodies.setup import BodySetup
from ....core.model.digest import digest
from ....core.work import Work
from ...host.props import settings_of
from ...host.session import session
from ...verbs.sketch import Sketch
from .sketching import sketch_region, sketch_tree

BATCHES = (1000,) * 8  # worlds; the picture sharpens after each
_HULL_BATCHES = (250,) * 8
_PURPOSE = "reach"


def survey(members: list[Object], setup: BodySetup) -> Work[None]:
    for obj, index in {obj: index for index, obj in enumerate(members)}.items():
        own, key = settings_of(obj).body, (obj.session_uid, _PURPOSE)
        if not (own.show_region or own.show_tree):
            session.guides.pop(key, None)
            continue
        bodies = (
            setup.bodies
            if (yield from moves_only_when_hit(setup, index))
            else setup.bodies[index : index + 1]
        )
        part = setup.with_bodies([replace(body, goals=()) for body in bodies])
        wanted = (digest(part), own.show_region, own.show_tree, own.prune_below)
        if session.guides.get(key, (None,))[0] == wanted:
            continue
        explorer = ConeTreeSampler(
            part, index if len(bodies) > 1 else 0, threshold=max(wanted[3], 0.002)
        )
        quick = len(bodies) == 1 and bodies[0].shape.is_sphere
        for count in BATCHES if quick else _HULL_BATCHES:
            reach, sketch = (yield from explorer.explore(count)), Sketch()
            if wanted[1]:
                sketch_region(sketch, reach.region)
            if wanted[2]:
                sketch_tree(sketch, reach)
            session.guides[key] = (None, sketch)
            yield 0.0
        session.guides[key] = (wanted, sketch)
