"""Finds out whether keys that 0.1.0 baked have been edited, for it took no fingerprints.

Their take is baked again on trial, and the two sets of curves are compared.
"""

from collections.abc import Iterable
from contextlib import suppress

from bpy.types import Object, Scene

from ...core.errors import PlausibleError
from ...core.work import Work
from ..scene.shot import Shot
from ..settings.roles import is_driven
from ..storage import ledger
from . import keying
from .freshness import Freshness


def verify_old_bakes(scene: Scene, objects: Iterable[Object]) -> Work[None]:
    """Keys that cannot be vouched for will be kept, as edited ones are."""
    freshness = Freshness(scene)
    old = [each for each in objects if is_driven(each) and ledger.is_unverified(each)]
    pending = []
    for obj in filter(freshness.is_of_stored_take, old):
        own = freshness.takes[obj].indices_of(obj)
        pending.append(keying.Pending([obj] * len(own), freshness.takes[obj].take.only(own)))
    if not pending:
        return
    shot, trial, unedited = Shot(scene), ledger.Rebake(scene), []
    try:
        with suppress(PlausibleError):  # the old take no longer fits the object
            yield from keying.write_unsealed(trial, (yield from keying.plan_keys(shot, pending)))
            unedited = ledger.reproduced_actions(trial, shot.unit)
    finally:
        trial.rollback()
        keying.show_keys(scene)
    for action in unedited:
        ledger.vouch_for(action)
