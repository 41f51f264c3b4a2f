"""Applies the cure that a take which misses has found for itself."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from bpy.types import Object, Scene

from ....core.bodies.cures import Cure, CureKind
from ....core.bodies.records import CureRecord
from ....core.errors import require, required
from ....core.model.variations import Variations
from ....core.work import Work
from ...host.props import settings_of
from ...scene.shot import Shot
from ...verbs.jobs import commit, current_take, job_of


def apply_cure(scene: Scene, obj: Object) -> Work[list[str]]:
    """Changes the setting, and solves from the take that showed it to work."""
    job = yield from job_of(Shot(scene), obj)
    take = yield from current_take(job, searching=False)  # a Bake that missed has stored none
    require(take.misses, f"'{obj.name}' meets its goals already.")
    none = (
        f"No cure is known for '{obj.name}'. One is looked for whenever a new take misses a goal."
    )
    cure, record = required(Cure.of(take), none), CureRecord.of(take)
    owner, name, value = _setting(Shot(scene), job.members[cure.member], cure)
    with ExitStack() as undo:
        undo.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)
        shot = Shot(scene)
        job = yield from job_of(shot, obj)
        start = replace(take, variations=Variations(record.addresses, record.values))
        solved = yield from job.advised((yield from job.solve(start)))
        undo.pop_all()
    return commit(shot, [(job, solved)])


def _setting(shot: Shot, obj: Object, cure: Cure) -> tuple[Any, str, object]:
    """Returns what holds the setting, its name, and its new value."""
    own = settings_of(obj)
    return {
        CureKind.FREE: (own.body, "kept", ""),
        CureKind.VARIABILITY: (shot.settings, "variability", cure.value),
        CureKind.ANY_FACE: (own.body, "free_pose", True),
        CureKind.AIM: (own.body, "aim", "THROW"),
        CureKind.HARDEST_THROW: (own.body.limits, "speed", cure.value),
        CureKind.LAST_FRAME: (shot.scene, "frame_end", round(cure.value)),
        CureKind.VELOCITY_SPREAD: (own.body, "velocity_spread", cure.value / shot.unit),
        CureKind.GUSTS: (own.body.air, "gust", cure.value / shot.unit),
        CureKind.TILT: (own.surface, "max_tilt", cure.value),
        CureKind.SPIN_SPREAD: (own.body, "spin_spread", cure.value),
        CureKind.RELEASE_WINDOW: (own.body, "release_window", cure.value),
        CureKind.BOUNCE_SPREAD: (own.surface, "restitution_spread", cure.value),
    }[cure.kind]
