"""Notices edits that make no key, such as a nudge to a mark that rides on a keyed floor.

They outdate what was read by playing the scene. A pose of keyed channels does not, until it is keyed.
"""

from typing import Any

from bpy.types import Object, Scene

from ..host.props import settings_of
from ..host.session import session
from ..host.versions import animating_fcurves
from ..settings.roles import takes_part
from ..storage import ledger
from . import reading


def note_unkeyed_edits(scene: Scene) -> bool:
    """Returns whether anything that is read by playing has had one since the last call."""
    read = [e for e in scene.objects if takes_part(e) or (e.field and e.field.type != "NONE")]
    read += [goal.target for each in read for goal in settings_of(each).goals if goal.target]
    moving = [each for each in read if not ledger.is_baked(each) and reading.may_move(each)]
    watched = {e for each in moving for e in (each, *reading.transform_sources(each))}
    noted = session.unkeyed.get(scene.session_uid, {})
    now = session.unkeyed[scene.session_uid] = {
        e.session_uid: _unkeyed_channels(e) for e in watched
    }
    return any(noted[uid] != now[uid] for uid in noted.keys() & now.keys())


def has_unkeyed_edit(scene: Scene, obj: Object) -> bool:
    noted = session.unkeyed.get(scene.session_uid, {}).get(obj.session_uid)
    return noted is not None and noted != _unkeyed_channels(obj)


def _unkeyed_channels(obj: Any) -> list[Any]:
    if ledger.is_baked(obj):
        return []
    keyed = {(each.data_path, each.array_index) for each in animating_fcurves(obj)}
    paths = ("location", ledger.rotation_path(obj.rotation_mode), "scale")
    values = [v for e in paths for i, v in enumerate(getattr(obj, e)) if (e, i) not in keyed]
    return [obj.parent and obj.parent.session_uid, obj.parent_bone, *values]
