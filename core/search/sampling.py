"""The paper's stepping stones: keep a promising take up to some bounce, and roll on from there."""

import numpy as np

from ..model.variations import Variations, Worlds, bounded, combine, uniform


def offspring(
    parent: Variations, count: int, seed: int, gentleness: float, lateness: float
) -> Worlds:
    """Returns worlds on the branches next to the parent's.

    Each keeps the parent's variations up to a random point, which is anywhere at a lateness of 1.
    From there on it mixes them with fresh draws, by an amount from 10^-gentleness to 1 and in a
    way that keeps the bell's spread.
    """
    salts = combine(seed, np.arange(count))
    cuts = (uniform(salts) ** (1 / lateness) * len(parent)).astype(np.int64)
    amounts = 10.0 ** (-gentleness * uniform(combine(salts, 1)))
    loose = np.arange(len(parent)) >= cuts[:, None]
    mix = (amounts[:, None] * loose)[..., None]
    values = bounded(np.sqrt(1 - mix * mix) * parent.values + mix * parent.draws(salts))
    return Worlds.around(parent.addresses, values, salts)
