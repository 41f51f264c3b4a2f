"""The kinds of accident that happen to a body, and where each one lives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..maths.vectors import Bools, Keys, Vector, floats, vector
from ..model.stored_names import AccidentKind
from ..model.variations import Variations, address, later, ordinals_between

KINDS = (
    AccidentKind.TILT,
    AccidentKind.RESTITUTION,
    AccidentKind.RELEASE_VELOCITY,
    AccidentKind.RELEASE_SPIN,
    AccidentKind.RELEASE_TIME,
    AccidentKind.GUST,
    AccidentKind.HANG_TIME,
)
PARTNERED = 2  # so many of the first kinds happen on a partner
_MOST_ORDINALS = 1 << 20


@dataclass(frozen=True)
class Accident:
    """One variation by name instead of by address, so that it outlives a change of seed."""

    kind: str
    partner: int  # the identity of what was hit, or 0
    ordinal: int
    value: Vector


class AddressBook:
    """Partners are numbered through the colliders and then the bodies. The last is nobody."""

    def __init__(
        self, streams: Sequence[int], colliders: Sequence[int], bodies: Sequence[int]
    ) -> None:
        """With the identities of the colliders and of the bodies."""
        self.identities = [*colliders, *bodies, 0]
        own = np.array(streams, dtype=np.uint64)[:, None]
        # Two bodies share the accidents of their meetings, whichever is listed first.
        mixed = np.hstack([np.tile(own, len(colliders)), own + own.T, own])
        partners = [*colliders, *[1] * len(bodies), 0]
        # (kinds, bodies, partners): the first address of each
        self.firsts: Keys = np.stack([address(mixed, kind, partners) for kind in KINDS])

    def first(self, kind: AccidentKind) -> Keys:
        """(bodies,) of a kind that involves no partner."""
        return self.firsts[KINDS.index(kind), :, -1]

    def locate(self, accidents: Sequence[Sequence[Accident]]) -> Variations:
        """From each body's list. Those on a partner that has left the set are dropped."""
        kinds = {kind.stored_name: index for index, kind in enumerate(KINDS)}
        found: dict[int, Vector] = {}
        for body, own in enumerate(accidents):
            for each in own:
                if each.partner in self.identities and each.kind in kinds:
                    kind = kinds[each.kind]
                    partner = self.identities.index(each.partner) if kind < PARTNERED else -1
                    first = self.firsts[kind, body, [partner]]
                    found[int(later(first, each.ordinal)[0])] = each.value
        values = floats(list(found.values())).reshape(-1, 3)
        return Variations(np.array(list(found), dtype=np.uint64), values)

    def name(self, body: int, variations: Variations) -> list[Accident]:
        """Those of the variations that happen to one body."""
        ordinals, found = self._search(body, variations)
        return [
            Accident(
                KINDS[kind].stored_name,
                self.identities[partner],
                int(ordinals[row, kind, partner]),
                vector(variations.values[row]),
            )
            for row, kind, partner in np.argwhere(found).tolist()
        ]

    def belong_to(self, body: int, variations: Variations) -> Bools:
        return self._search(body, variations)[1].sum(axis=(1, 2)) > 0

    def _search(self, body: int, variations: Variations) -> tuple[Keys, Bools]:
        """(variations, kinds, partners) ordinals, and where an address really is one of them."""
        firsts = self.firsts[:, body]
        ordinals = ordinals_between(firsts, variations.addresses[:, None, None])
        found = later(firsts, ordinals) == variations.addresses[:, None, None]
        return ordinals, found & (ordinals < _MOST_ORDINALS)
