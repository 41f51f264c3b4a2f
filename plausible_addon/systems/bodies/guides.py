"""Keeps the cone tree and the reachable region of each body that shows them up to date."""

from dataclasses import replace

from bpy.types import Object

from ....core.bodies.cones.tree import ConeTreeSampler
from ....core.bodies.engine_choice import as_in_take
from ....core.bodies.islands import moves_only_when_hit
from ....core.bodies.setup import BodySetup
from ....core.model.digest import digest
from ....core.work import Work
from ...host.props import settings_of
from ...host.session import session
from ...rapier import engine_factory
from ...storage.store import stored_take
from ...verbs.sketch import Sketch
from .sketching import sketch_region, sketch_tree

BATCHES = (1000,) * 8  # worlds; the picture sharpens after each
_HULL_BATCHES = (250,) * 8
_STEPPED_BATCHES = (30,) * 6
_LEAST_PROBABILITY = 0.002  # of a cone that is drawn
_PURPOSE = "reach"


def update_guides(members: list[Object], setup: BodySetup) -> Work[None]:
    for obj, index in {obj: index for index, obj in enumerate(members)}.items():
        own, key = settings_of(obj).body, (obj.session_uid, _PURPOSE)
        show_region, show_tree, prune_below = own.show_region, own.show_tree, own.prune_below
        if not (show_region or show_tree):
            session.guides.pop(key, None)
            continue
        if (stored := stored_take(obj.users_scene[0], obj)) and stored.is_readable:
            setup = as_in_take(setup, stored.take, engine_factory())
        needs_others = yield from moves_only_when_hit(setup, index)
        bodies = setup.bodies if needs_others else setup.bodies[index : index + 1]
        part = setup.with_bodies([replace(body, goals=()) for body in bodies])
        wanted = (digest(part), show_region, show_tree, prune_below)
        if session.guides.get(key, (None,))[0] == wanted:
            continue
        threshold = max(prune_below, _LEAST_PROBABILITY)
        sampler = ConeTreeSampler(part, index if needs_others else 0, threshold=threshold)
        quick = len(bodies) == 1 and bodies[0].shape.is_sphere
        for count in (BATCHES if quick else _HULL_BATCHES) if part.is_exact else _STEPPED_BATCHES:
            tree, sketch = (yield from sampler.explore(count)), Sketch()
            if show_region:
                sketch_region(sketch, tree.region)
            if show_tree:
                sketch_tree(sketch, tree)
            session.guides[key] = (None, sketch)
            yield 0.0
        session.guides[key] = (wanted, sketch)
