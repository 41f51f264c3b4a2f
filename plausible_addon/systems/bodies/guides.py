"""Keeps the cone tree of the selected body, and draws those of the bodies that show theirs."""

from contextlib import closing
from dataclasses import replace

from bpy.types import Object

from ....core.bodies.cones.bundles import bundle_size
from ....core.bodies.cones.tree import ConeTreeSampler
from ....core.bodies.drag import dragged_island
from ....core.bodies.engine_choice import as_in_take
from ....core.bodies.records import TossRecord
from ....core.bodies.setup import BodySetup
from ....core.model.digest import digest
from ....core.model.take import Take
from ....core.model.variations import is_aim
from ....core.search.workers import Workers
from ....core.work import Work
from ...host.props import settings_of
from ...host.session import session
from ...host.workers import farm
from ...rapier import engine_factory
from ...verbs.sketch import Sketch
from .sketching import sketch_region, sketch_tree

WORLDS, _STEPPED_WORLDS = 8000, 300  # in a grown tree of one body
_FEWEST_WORLDS = 80
_MOST_BODIES = 30  # in an island whose tree is grown unasked
_LEAST_PROBABILITY = 0.002  # of a cone that is drawn
_PURPOSE = "reach"


def kept_tree(setup: BodySetup, take: Take, member: int) -> Work[ConeTreeSampler]:
    """Returns the tree that is kept, once it has been started again if it was of anything else."""
    return _kept(*(yield from _new_tree(setup, take, member)))


def look_ahead(setup: BodySetup, take: Take, member: int) -> Work[None]:
    """Grows the kept tree, and shades where its body can rest."""
    if len(take.island_of(member)) > _MOST_BODIES or TossRecord.find(take) or setup.poured.any():
        return
    tree = yield from kept_tree(setup, take, member)
    if len(tree.setup.bodies) <= _MOST_BODIES:
        workers = farm.for_background()
        yield from tree.run_of(take.variations, workers)
        with closing(_growth(tree, workers)) as growth:
            for has_grown in growth:
                if has_grown:
                    sketch = Sketch()
                    sketch_region(sketch, tree.region())
                    session.reach = sketch
                yield 0.0


def update_guides(members: list[Object], setup: BodySetup, take: Take) -> Work[None]:
    for obj, index in {obj: index for index, obj in enumerate(members)}.items():
        own, place = settings_of(obj).body, (obj.session_uid, _PURPOSE)
        show_region, show_tree, prune_below = own.show_region, own.show_tree, own.prune_below
        if own.arranged or own.is_poured or not (show_region or show_tree):
            session.guides.pop(place, None)
            continue
        key, tree = yield from _new_tree(setup, take, index)
        wanted = (key, show_region, show_tree, prune_below)
        if session.guides.get(place, (None,))[0] == wanted:
            continue
        tree, sketch = _kept(key, tree), Sketch()
        tree.threshold = max(prune_below, _LEAST_PROBABILITY)
        workers = farm.for_background() if session.is_sliced else farm.for_scripts()
        with closing(_growth(tree, workers)) as growth:
            for has_grown in growth:
                if has_grown:
                    sketch = Sketch()
                    if show_region:
                        sketch_region(sketch, tree.region())
                    if show_tree:
                        sketch_tree(sketch, tree.tree())
                    session.guides[place] = (None, sketch)
                yield 0.0
        session.guides[place] = (wanted, sketch)


def _kept(key: object, tree: ConeTreeSampler) -> ConeTreeSampler:
    if session.tree is None or session.tree[0] != key:
        session.tree, session.reach = (key, tree), None
    return session.tree[1]


def _new_tree(setup: BodySetup, take: Take, member: int) -> Work[tuple[object, ConeTreeSampler]]:
    """Returns a tree that has not grown yet, and all that it depends on."""
    island = yield from dragged_island(as_in_take(setup, take, engine_factory()), take, member)
    yield from island.setup.prepare()
    part = island.setup.with_same_bodies([replace(e, goals=()) for e in island.setup.bodies])
    body = island.members.index(member)
    aim = take.variations[is_aim(take.variations.addresses)]
    key = (digest(part), body, [e.engine for e in part.bodies], aim.values.tobytes())
    return key, ConeTreeSampler(part, body, aim=aim)


def _growth(tree: ConeTreeSampler, workers: Workers) -> Work[None]:
    """Yields 1 when it is worth drawing again, which is whenever it has doubled, and at the end."""
    setup, drawn = tree.setup, 0
    total = max(
        (WORLDS if setup.is_exact else _STEPPED_WORLDS) // len(setup.bodies), _FEWEST_WORLDS
    )
    with closing(tree.grow(bundle_size(setup), total, workers)) as growth:
        for _ in growth:
            has_doubled = tree.worlds > 2 * drawn
            drawn = tree.worlds if has_doubled else drawn
            yield has_doubled
    yield 1
