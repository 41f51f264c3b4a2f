"""The walks of characters that have no goals."""

import numpy as np

from ..maths.vectors import Floats
from ..model.variations import combine
from ..work import Work, finish
from .chain import Walk
from .planner import head_start, trellis_of
from .setup import Character, FlockSetup
from .speed_profile import SETTLING, SpeedProfile, speed_profile
from .trellis import Trellis


class IdleWalks:
    def __init__(self, setup: FlockSetup, characters: list[Character], altitudes: Floats) -> None:
        """`altitudes` are those at which they start."""
        self.setup, self.characters, self._altitudes = setup, characters, altitudes
        self.profiles: list[SpeedProfile] = []
        self._trellises: dict[int, Trellis] = {}

    def sample(self) -> Work[None]:
        """Draws each one's walk, and fills in `profiles`."""
        setup, characters = self.setup, self.characters
        batches: dict[tuple[object, ...], list[int]] = {}
        for row, each in enumerate(characters):
            key = (each.chain.signature, each.first, each.best, each.power, id(each.bias))
            batches.setdefault(key, []).append(row)
        walks: dict[int, Walk] = {}
        for rows in batches.values():
            own = [characters[row] for row in rows]
            trellis, keys = trellis_of(setup, own[0]), combine([each.stream for each in own], 0)
            drawn = yield from trellis.walks(own[0].first, keys, list(map(head_start, own)))
            walks |= dict(zip(rows, drawn, strict=True))
            self._trellises |= dict.fromkeys(rows, trellis)
        for row, each in enumerate(characters):
            self.profiles.append(speed_profile(setup, each, walks[row], self._altitudes[row]))
            yield 0.0

    def resample(self, row: int, tick: int, attempt: int) -> SpeedProfile:
        """Draws afresh what one does after a tick. Its route until then stays as it is."""
        old, character = self.profiles[row].walk, self.characters[row]
        kept = int(old.starts.searchsorted(tick + SETTLING / self.setup.tick + 1, "right"))
        key = combine(character.stream, 0, attempt)
        drawing = self._trellises[row].walks(old.states[kept - 1], key, -old.starts[kept - 1])
        parts = zip(vars(old).values(), vars(finish(drawing)[0]).values(), strict=True)
        walk = Walk(*(np.append(before[:kept], after[1:]) for before, after in parts))
        self.profiles[row] = speed_profile(self.setup, character, walk, self._altitudes[row])
        return self.profiles[row]
