"""A bake's action between two bakes. The new curves are written beside the old ones."""

from typing import Any

from ...host.versions import baked_fcurves, remove_fcurves
from .contents import CONTENTS
from .curves import RECORD, ActionCurveOwners, channel_of
from .entries import MARK
from .items import REPLACED
from .journal import Journal


def disown(block: Any) -> None:
    """Makes a block the animator's."""
    for name in (MARK, RECORD, CONTENTS):
        if name in block:
            del block[name]


def kept_sentence(name: str, action: Any, curves: ActionCurveOwners) -> str:
    if curves.is_certain or curves.is_edited:
        return f"The edited keys of '{name}' are kept as the action '{action.name}'."
    return (
        f"The keys of '{name}' are from an older release, and may have been edited. They are kept "
        f"as the action '{action.name}'."
    )


class SpareAction:
    """An action whose curves are all set aside, so that a bake can write in it as in a new one."""

    def __init__(self, journal: Journal, action: Any) -> None:
        self.action, self._journal = action, journal
        self._curves = ActionCurveOwners(action)
        self._ours, self._theirs = self._curves.ours, self._curves.theirs
        self.has_their_keys = bool(self._theirs) or self._curves.has_other_slots
        journal.on_rollback(self._restore, action.get(RECORD))
        for curve in self._ours + self._theirs:
            curve.data_path = REPLACED + curve.data_path

    def bring_back_theirs(self) -> Any:
        """Call once the new curves are sealed. If one has taken a channel of the animator's, it
        returns an action that holds their curve."""
        kept = None
        if self._theirs:
            taken = {REPLACED + channel_of(each) for each in baked_fcurves(self.action)}
            displaced = [each for each in self._theirs if channel_of(each) in taken]
            if displaced:
                kept = self._journal.created(self.action.copy())
                _keep_only(kept, {channel_of(each) for each in displaced})
                self._ours += displaced
            for curve in [each for each in self._theirs if each not in displaced]:
                self._journal.set(curve, "data_path", curve.data_path.removeprefix(REPLACED))
        self._journal.on_commit(remove_fcurves, self.action, self._ours)
        return kept

    def _restore(self, record: str | None) -> None:
        curves = baked_fcurves(self.action)
        old = [each for each in curves if each.data_path.startswith(REPLACED)]
        remove_fcurves(self.action, [e for e in curves if not e.data_path.startswith(REPLACED)])
        for curve in old:
            curve.data_path = curve.data_path.removeprefix(REPLACED)
        self.action[RECORD] = record or ""


def _keep_only(action: Any, channels: set[str]) -> None:
    remove_fcurves(action, [e for e in baked_fcurves(action) if channel_of(e) not in channels])
    for curve in baked_fcurves(action):
        curve.data_path = curve.data_path.removeprefix(REPLACED)
    action.use_fake_user = True
    disown(action)
