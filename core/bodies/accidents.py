"""The kinds of accident that happen to a body, and where each one lives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..maths.vectors import Bools, Keys, Vector, floats, vector
from ..model.stored_names import AccidentKind
from ..model.variations import Variations, address, later, ordinals_between

PARTNERED = (AccidentKind.TILT, AccidentKind.RESTITUTION)  # these happen on a partner
AT_RELEASE = (AccidentKind.RELEASE_VELOCITY, AccidentKind.RELEASE_SPIN, AccidentKind.RELEASE_TIME)
KINDS = (*PARTNERED, *AT_RELEASE, AccidentKind.GUST, AccidentKind.HANG_TIME)
_MOST_ORDINALS = 1 << 20


@dataclass(frozen=True)
class Accident:
    """One variation by name instead of by address, so that it outlives a change of seed."""

    kind: str  # "tilt", "rebound", "throw", "twirl", "delay", "gust" or "hang"
    partner: int  # the identity of what was hit, or 0
    ordinal: int  # which bounce on that partner, or which gust, from 0
    value: Vector  # in the unit ball, as shares of its bound; unused dimensions are 0


class AddressBook:
    """The addresses of a setup's accidents. Partners are the colliders, the bodies, then nobody."""

    def __init__(
        self, streams: Sequence[int], colliders: Sequence[int], bodies: Sequence[int]
    ) -> None:
        """`colliders` and `bodies` are identities."""
        self.identities = [*colliders, *bodies, 0]
        own = np.array(streams, dtype=np.uint64)[:, None]
        # Two bodies share the accidents of their meetings, whichever is listed first.
        mixed = np.hstack([np.tile(own, len(colliders)), own + own.T, own])
        partners = [*colliders, *[1] * len(bodies), 0]
        # (kinds, bodies, partners): the first address of each
        self.firsts: Keys = np.stack([address(mixed, kind, partners) for kind in KINDS])

    def first(self, kind: AccidentKind) -> Keys:
        """Returns each body's first address of a kind that involves no partner."""
        return self.firsts[KINDS.index(kind), :, -1]

    def locate(self, accidents: Sequence[Sequence[Accident]]) -> Variations:
        """Returns each body's accidents by address, but for those whose partner has gone."""
        kinds = {kind.stored_name: index for index, kind in enumerate(KINDS)}
        found: dict[int, Vector] = {}
        for body, own in enumerate(accidents):
            for each in own:
                if each.partner in self.identities and each.kind in kinds:
                    kind = kinds[each.kind]
                    partner = self.identities.index(each.partner) if kind < len(PARTNERED) else -1
                    first = self.firsts[kind, body, [partner]]
                    found[int(later(first, each.ordinal)[0])] = each.value
        values = floats(list(found.values())).reshape(-1, 3)
        return Variations(np.array(list(found), dtype=np.uint64), values)

    def name(self, body: int, variations: Variations) -> list[Accident]:
        """Returns, by name, those of the variations that happen to one body."""
        (ordinals, found), accidents = self._search(body, variations), []
        for row, kind, partner in np.argwhere(found).tolist():
            name, value = KINDS[kind].stored_name, vector(variations.values[row])
            ordinal = int(ordinals[row, kind, partner])
            accidents.append(Accident(name, self.identities[partner], ordinal, value))
        return accidents

    def belong_to(self, body: int, variations: Variations) -> Bools:
        return self._search(body, variations)[1].sum(axis=(1, 2)) > 0

    def _search(self, body: int, variations: Variations) -> tuple[Keys, Bools]:
        """Returns (variations, kinds, partners) ordinals, and where an address really is one."""
        firsts = self.firsts[:, body]
        ordinals = ordinals_between(firsts, variations.addresses[:, None, None])
        found = later(firsts, ordinals) == variations.addresses[:, None, None]
        return ordinals, found & (ordinals < _MOST_ORDINALS)
