"""The add-on's one pool of worker processes, and the preferences that size it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import bpy
from bpy.app.handlers import persistent
from bpy.props import BoolProperty, IntProperty
from bpy.types import AddonPreferences

from ...core.errors import require
from ...core.search.workers import IN_PLACE, Workers
from .lazy import LazyModule
from .session import session

if TYPE_CHECKING:
    from ..workers import pool as pools
else:
    pools = LazyModule("..workers.pool", __package__)

_ADDON = __name__.rsplit(".", 3)[0]
_SCRIPT_WAIT = 0.02  # seconds for which a script sleeps on its workers at a time


class WorkerPreferences(AddonPreferences):
    bl_idname = _ADDON

    use_workers: BoolProperty(
        name="Use Workers",
        description="Search in other processes, so that Blender stays responsive",
        default=True,
    )
    workers: IntProperty(
        name="Workers",
        description="How many search at once. With 0, all cores but one, or both of two",
        min=0, max=256,
    )  # fmt: skip

    def draw(self, _context: Any) -> None:
        row = self.layout.row()
        row.prop(self, "use_workers")
        count = row.row()
        count.active = self.use_workers
        count.prop(self, "workers")


class _Farm:
    def __init__(self) -> None:
        self.jobs: int | None = None  # in place of the preferences
        self.cluster: Workers | None = None
        self._pool: pools.ProcessPool | None = None

    @property
    def count(self) -> int:
        """How many chunks run at once, or 0 if they run in Blender itself."""
        if self.jobs is not None:
            return self.jobs
        if text := os.environ.get("PLAUSIBLE_JOBS"):
            require(text.isdecimal(), f"PLAUSIBLE_JOBS is '{text}'. Set it to a whole number.")
            return int(text)
        preferences: Any = bpy.context.preferences
        own = getattr(preferences.addons.get(_ADDON), "preferences", None)
        if own is None:  # the package was imported, not installed
            return pools.default_count()
        return (own.workers or pools.default_count()) * own.use_workers

    @property
    def pool(self) -> "pools.ProcessPool":
        self._pool = self._pool or pools.ProcessPool(self.count, _note_waiting)
        self._pool.count = self.count
        return self._pool

    def for_scripts(self) -> Workers:
        """Returns workers that are waited for. One would be no quicker than none."""
        if self.cluster is None and self.count > 1:
            return pools.PooledWorkers(self.pool, _SCRIPT_WAIT)
        return self.cluster or IN_PLACE

    def for_background(self) -> Workers:
        """Returns workers that are only polled."""
        return pools.PooledWorkers(self.pool, 0.0) if self.count else IN_PLACE

    @contextmanager
    def using(self, jobs: int | None, cluster: Workers | None = None) -> Iterator[None]:
        before = self.jobs, self.cluster
        self.jobs, self.cluster = jobs, cluster
        try:
            yield
        finally:
            self.jobs, self.cluster = before
            self.close()

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close()


farm = _Farm()


def _note_waiting() -> None:
    session.is_waiting = True


@persistent
def _before_load(*_arguments: Any) -> None:
    farm.close()


def register() -> None:
    bpy.utils.register_class(WorkerPreferences)
    bpy.app.handlers.load_pre.append(_before_load)


def unregister() -> None:
    bpy.app.handlers.load_pre.remove(_before_load)
    bpy.utils.unregister_class(WorkerPreferences)
    farm.close()
