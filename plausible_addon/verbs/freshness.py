"""Whether an object's keys are of its take, and whether baking it again would change them."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from bpy.types import Object, Scene

from ...core.model.digest import digest
from ...core.model.take import Take
from ..host.props import settings_of
from ..host.session import session
from ..scene.shot import Shot
from ..scene.timing import key_frames_per_frame, read_clock
from ..storage import ledger, store
from ..storage.store import StoredTake
from .registry import driving_system

_SAMPLES = 37  # of a motion, and between those of any system's signature


class Freshness:
    """Judges many objects at once. It is good until the scene's takes next change."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    @cached_property
    def takes(self) -> dict[Object, StoredTake]:
        return store.stored_takes(self._scene)

    def is_current(self, obj: Object) -> bool:
        """Whether its keys are of its stored take, whether or not that still fits the scene."""
        if not ledger.is_baked(obj) or settings_of(obj).locked:
            return ledger.is_baked(obj)
        return ledger.fits_placement(obj) and self.is_of_stored_take(obj)

    def is_of_stored_take(self, obj: Object) -> bool:
        stored = self.takes.get(obj)
        return bool(stored and stored.is_readable and settings_of(obj).baked == self.signature(obj))

    def current_among(self, objects: Iterable[Object]) -> list[Object]:
        return [each for each in dict.fromkeys(objects) if self.is_current(each)]

    def condition(self, obj: Object) -> ledger.Condition:
        return ledger.condition_of(obj, self._objects)

    def signature(self, obj: Object) -> str:
        """What `Object.plausible.baked` holds when its keys are of its stored take."""
        stored = self.takes[obj]
        own = driving_system(obj).signature(stored.take, stored.indices_of(obj))
        return digest((own or stored.checksum, *self._timing))

    def is_up_to_date(self, obj: Object, take: Take, members: list[int], inputs: str) -> bool:
        """Whether baking a take would write just the keys that the object has."""
        if not inputs or inputs != ledger.inputs_of(obj) or not ledger.fits_placement(obj):
            return False
        own, stored = driving_system(obj).signature(take, members), self.takes.get(obj)
        if not own and stored and stored.is_readable and stored.take is take:
            own = stored.checksum
        is_same = settings_of(obj).baked == digest((own, *self._timing))
        return is_same and not any(self.condition(obj))

    @cached_property
    def _objects(self) -> set[Object]:
        return set(self._scene.objects)

    @cached_property
    def _timing(self) -> tuple[object, ...]:
        scene = self._scene
        frames = np.linspace(scene.frame_start, scene.frame_end, 65)
        timing = (frames, read_clock(scene).seconds(frames), key_frames_per_frame(scene))
        return timing, settings_of(scene).key_style


def bake_is_current(scene: Scene, obj: Object) -> bool:
    return Freshness(scene).is_current(obj)


def inputs_digest(shot: Shot, obj: Object, take: Take, members: list[int]) -> str:
    """Returns a digest of what an object's keys are made from, or nothing if that is not known."""
    own = driving_system(obj).bake_inputs(shot, obj, take, members)
    if own is None:
        return ""
    motions = [take.motions[each] for each in members]
    poses = [each.sample(np.linspace(each.start, each.end, _SAMPLES)) for each in motions]
    samples = [(each.positions.round(5), each.orientations.round(4)) for each in poses]
    return digest((own, samples, [take.pivot(each) for each in members], shot.unit))


def known_condition(scene: Scene, obj: Object) -> ledger.Condition:
    """For the panel. The keys are read again only once they may have changed."""
    if obj.session_uid not in session.conditions:
        session.conditions[obj.session_uid] = Freshness(scene).condition(obj)
    return session.conditions[obj.session_uid]
