"""Reads where objects are and how they look, in SI units."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.errors import PlausibleError, require
from ...core.maths import rotations
from ...core.maths.vectors import Floats, Vector, floats, up_from, vector
from ...core.model.motion import Motion
from ...core.model.take import Take
from ...core.model.variations import stream_of
from ...core.work import Work
from ..host.props import scene_unit, settings_of
from ..host.session import session
from ..settings.identity import distinct_identities
from ..settings.roles import is_driven, role_settings, stage_of, takes_part
from ..storage import ledger
from ..storage.store import stored_takes
from . import reading
from .assemblies import assembled, find_assemblies
from .cache import ReadCache, Value
from .keyed import is_plainly_keyed, keyed_matrices
from .timing import read_clock
from .transforms import Decomposed, decompose
from .unkeyed import note_unkeyed_edits
from .visibility import is_hidden, is_simplified

_LATE_FRAME = 8192  # from which a tenth of a frame may be rounded by 0.5%


class ObjectReader(ReadCache):
    """The clock, units, transforms and meshes of a scene. It changes nothing, and caches its reads."""

    def __init__(self, scene: Scene, replay: bool = True) -> None:
        """Without `replay`, animation and images are taken from the last reading of them, if any."""
        super().__init__(scene.session_uid)
        self.scene, self.settings = scene, settings_of(scene)
        # Settings, such as a seed, that read as a verb will leave them if it gets to its end.
        self.drafts: dict[tuple[Object, str], Any] = {}
        self.clock = read_clock(scene)
        self.first_frame, self.last_frame = scene.frame_start, scene.frame_end
        self.end = self.clock.second(self.last_frame)
        self.unit = scene_unit(scene)
        self.gravity: Vector = vector(floats(scene.gravity) * scene.use_gravity)
        self.up = up_from(self.gravity)
        self.variability: float = self.settings.variability
        self.solved: dict[Object, tuple[Take, int]] = {}  # takes that are not stored yet
        self.bakes_read: set[Object] = set()  # objects whose bakes moved something that was read
        if note_unkeyed_edits(scene) or replay:
            session.playback.clear()
        if replay:
            session.pixels.clear()

    @cached_property
    def objects(self) -> list[Object]:
        """Everything that takes part, in an order that does not depend on names."""
        return sorted(self._identities, key=self._identities.__getitem__)

    @property
    def stored_frames(self) -> Floats:
        """The frames that a bake holds: the shot's, and one past each end for motion blur."""
        return floats(range(self.first_frame - 1, self.last_frame + 2))

    def identity(self, obj: Object) -> int:
        return self._identities.get(obj, 0)

    def stream(self, obj: Object) -> int:
        return stream_of(self.identity(obj), self.setting(obj, "seed"), self.settings.seed)

    def setting(self, obj: Object, path: str) -> Any:
        """The value at a path under `Object.plausible`, or its draft if there is one."""
        return self.drafts.get((obj, path), settings_of(obj).path_resolve(path))

    def reseed(self, objects: Iterable[Object], step: int = 1) -> None:
        for obj in objects:
            if not self.is_frozen(obj):
                self.drafts[obj, "seed"] = (settings_of(obj).seed + step) % 2**31

    def take_of(self, obj: Object) -> tuple[Take, int] | None:
        """The take of an object in an earlier stage, and which member it is."""
        if obj in self.solved:
            return self.solved[obj]
        stored = stored_takes(self.scene).get(obj)
        return None if stored is None else (stored.take, stored.member)

    def is_frozen(self, obj: Object) -> bool:
        """Whether an object is locked and has keys or a take, which no verb may then change."""
        if not settings_of(obj).locked:
            return False
        return ledger.is_baked(obj) or obj in self._with_takes or obj in self._with_takes_elsewhere

    def is_settled_before(self, other: Object, obj: Object) -> bool:
        """Whether the motion of `other` is known by the time that `obj` is solved."""
        return not is_driven(other) or self.is_frozen(other) or stage_of(other) < stage_of(obj)

    def mesh(self, obj: Object) -> reading.MeshData:
        """The evaluated mesh, in the object's own coordinates and Blender units.

        A body that has none, such as an Empty, has that of its parts.
        """
        own = self._own_mesh(obj)
        return self.assembly(obj) if not len(own.triangles) and obj in self.assemblies else own

    def assembly(self, obj: Object) -> reading.MeshData:
        """The same, for a body together with all its parts."""
        parts = self.assemblies[obj]
        return self.remember(("assembly", obj), lambda: assembled(obj, parts, self._own_mesh))

    @cached_property
    def assemblies(self) -> dict[Object, list[Object]]:
        """The parts of each body that is made of several meshes."""
        return find_assemblies(self.scene.objects)

    def still_matrix(self, obj: Object) -> Floats:
        """The world matrix of an object that does not move."""
        return self._read_together("still matrices", obj, reading.still_matrices)

    def shape(self, obj: Object, frame: float) -> Floats:
        """The (vertices, 3) metres from an object's origin: scaled, but not turned."""
        mesh = self.mesh(obj)
        require(
            len(mesh.triangles),
            f"'{obj.name}' has no faces. Give it a mesh, or set its role to None.",
        )
        return mesh.vertices @ self.source(obj, [frame]).stretches[0].T * self.unit

    def source(self, obj: Object, frames: Sequence[float]) -> Decomposed:
        """Where the animator has a driven object on some frames, whatever is baked on it."""
        self.note_bake_dependencies(obj)
        if reading.may_move(obj):
            return self._decomposed(obj, frames)
        still = self.remember(("decomposed", obj), lambda: self._decomposed(obj, frames[:1]))
        return Decomposed(*(each.repeat(len(frames), axis=0) for each in vars(still).values()))

    def read_sources(self, objects: Iterable[Object]) -> None:
        """Does for many objects at once what `source` would do for each, which is far quicker."""
        still = [each for each in objects if not reading.may_move(each)]
        plain = [each for each in still if min(ledger.source_signs(each)) > 0]
        found = reading.still_sources(self.scene, plain)
        matrices = np.array([found[each] for each in plain]).reshape(-1, 1, 4, 4)
        with suppress(PlausibleError):  # `source` then names the one that is at fault
            whole = decompose(matrices, "")
            rows = zip(
                whole.positions * self.unit, whole.orientations, whole.stretches, strict=True
            )
            self._values |= {
                ("decomposed", e): Decomposed(*r) for e, r in zip(plain, rows, strict=True)
            }

    def read_starts(self, objects: Iterable[Object]) -> None:
        """Likewise for the first frame of those that may move, with one visit to it for them all."""
        keys = {
            each: ("source", each.session_uid, self.first_frame)
            for each in objects
            if reading.may_move(each) and not any(map(is_driven, self.transform_sources_of(each)))
        }
        unread = [each for each, key in keys.items() if not self.has_played(key)]

        def playing() -> Work[None]:
            found = yield from reading.own_sources_over(self.scene, unread, [self.first_frame])
            for each, matrices in zip(unread, found, strict=True):
                self.keep_played(keys[each], matrices)

        if unread:
            self.play(playing())

    def _decomposed(self, obj: Object, frames: Sequence[float]) -> Decomposed:
        placement = decompose(self.source_matrices(obj, frames), obj.name, ledger.source_signs(obj))
        return replace(placement, positions=placement.positions * self.unit)

    def source_matrices(self, obj: Object, frames: Sequence[float]) -> Floats:
        """The same transforms as `source`, as (frames, 4, 4) matrices in Blender units."""
        if reading.may_move(obj):
            key = ("source", obj.session_uid, *frames)
            return self.remember_playback(key, reading.sources_over(self.scene, obj, frames))
        still = self.remember(("source", obj), lambda: reading.still_source(self.scene, obj))
        return np.tile(still, (len(frames), 1, 1))

    def launch(self, obj: Object, frame: float) -> tuple[Floats, Floats, Floats, Floats]:
        """Returns the origin, orientation, velocity and spin with which it arrives on a frame."""
        if not reading.may_move(obj):
            still = self.source(obj, [frame])
            return still.positions[0], still.orientations[0], np.zeros(3), np.zeros(3)
        # Blender holds time in single precision, where a late frame has eighths but no tenths.
        gap = 0.1 if abs(frame) < _LATE_FRAME else 0.125
        frames = [frame - 2 * gap, frame - gap, frame]
        source = self.source(obj, frames)
        step = self.clock.second(frame) - self.clock.second(frames[1])
        back = rotations.inverse(source.orientations[2])
        turns = rotations.to_turn(rotations.multiply(source.orientations, back))
        backward = np.array([0.5, -2.0, 1.5]) / step  # the second-order backward difference
        velocity = backward @ (source.positions - source.positions[2])
        return source.positions[2], source.orientations[2], velocity, backward @ turns

    def matrices(self, obj: Object) -> tuple[Floats, Floats]:
        """The seconds and world matrices of an object that is not driven; one of each if it is still."""
        self.note_bake_dependencies(obj)
        if not reading.is_moving_scenery(obj):
            return np.zeros(1), self.still_matrix(obj)[None]
        frames = np.arange(2 * self.earliest_frame, 2 * self.last_frame + 3) / 2
        if is_plainly_keyed(self.scene, obj):
            matrices = self.remember(("keyed", obj), lambda: keyed_matrices(obj, frames))
        else:
            together = self._moving_scenery if obj in self._moving_scenery else [obj]
            key = ("tracks", frames[0], frames[-1], *(each.session_uid for each in together))
            playing = reading.matrices_over(self.scene, together, frames)
            matrices = self.remember_playback(key, playing)[together.index(obj)]
        changing = np.flatnonzero((matrices[1:] != matrices[:-1]).any(axis=(1, 2)))
        kept = slice(changing[0], changing[-1] + 2) if len(changing) else slice(1)
        return self.clock.seconds(frames[kept]), matrices[kept]

    def track(self, obj: Object) -> Motion:
        """How the origin of any object moves."""
        if is_driven(obj) and (found := self.take_of(obj)):
            return found[0].motions[found[1]]
        times, matrices = self.matrices(obj)
        has_size = np.linalg.det(matrices).all()
        turned = decompose(matrices, obj.name).orientations if has_size else None
        return Motion.through(times, matrices[:, :3, 3] * self.unit, turned)

    def note_bake_dependencies(self, obj: Object) -> None:
        """Adds to `bakes_read` every object whose bake moves this one."""
        followed = self.transform_sources_of(obj)
        self.bakes_read.update(each for each in followed if is_driven(each))
        self.bakes_read.update(self._pushers[e] for e in (obj, *followed) if e in self._pushers)

    def transform_sources_of(self, obj: Object) -> list[Object]:
        return self.remember(("transform sources", obj), lambda: reading.transform_sources(obj))

    def _own_mesh(self, obj: Object) -> reading.MeshData:
        return self._read_together("meshes", obj, reading.read_meshes)

    def _read_together(
        self, name: str, obj: Object, read: Callable[[Scene, list[Object]], dict[Object, Value]]
    ) -> Value:
        """Showing an object makes Blender sort the whole scene again, so all are shown at once."""
        together = self._out_of_view if obj in self._out_of_view else [obj]
        return self.remember((name, together[0]), lambda: read(self.scene, together))[obj]

    @cached_property
    def _out_of_view(self) -> list[Object]:
        """The undriven objects that the viewport does not have as they are."""
        scene, undriven = self.scene, (each for each in self.objects if not is_driven(each))
        return [each for each in undriven if is_hidden(scene, each) or is_simplified(scene, each)]

    @cached_property
    def _with_takes(self) -> set[Object]:
        return set(stored_takes(self.scene))

    @cached_property
    def _with_takes_elsewhere(self) -> set[Object]:
        return {obj for each in bpy.data.scenes if each != self.scene for obj in stored_takes(each)}

    @cached_property
    def _identities(self) -> dict[Object, int]:
        found = [each for each in self.scene.objects if takes_part(each)]
        return distinct_identities(sorted(found, key=lambda e: (e not in self._with_takes, e.name)))

    @cached_property
    def _pushers(self) -> dict[Object, Object]:
        """For each object without a role that a bake moves, the object whose bake that is."""
        driven = filter(is_driven, self.objects)
        return {prop: obj for obj in driven for prop in role_settings(obj).pushed_objects()}

    @cached_property
    def _moving_scenery(self) -> list[Object]:
        """The undriven objects that have to be played. One playback reads them all."""
        marks = [goal.target for each in self.objects for goal in settings_of(each).goals]
        objects = filter(None, dict.fromkeys((*self.objects, *marks)))
        moving = (e for e in objects if not is_driven(e) and reading.is_moving_scenery(e))
        return [each for each in moving if not is_plainly_keyed(self.scene, each)]

    @cached_property
    def earliest_frame(self) -> int:
        """The frame from which the motion of the set must be known."""
        driven = filter(is_driven, self.objects)
        frames = [role_settings(each).earliest_frame(self.first_frame) for each in driven]
        return int(np.floor(min([self.first_frame, *frames]))) - 1
