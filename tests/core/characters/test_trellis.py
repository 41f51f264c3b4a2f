from collections import Counter
from itertools import product

import numpy as np
import pytest
from plausible.core.characters import signals
from plausible.core.characters.chain import Chain, ChainState, Transition
from plausible.core.characters.clips import counted_weights, matching_weights
from plausible.core.characters.trellis import StateConstraint, Trellis
from plausible.core.errors import SetupError
from plausible.core.model.variations import combine
from plausible.core.work import finish


def chain_of(weights, durations=None):
    names = [str(each) for each in range(len(weights))]
    states = [ChainState(n, t) for n, t in zip(names, durations or [1] * len(names), strict=True)]
    ways = [Transition(names[a], names[b], weights[a, b]) for a, b in np.argwhere(weights)]
    return Chain("Thing", tuple(states), tuple(ways))


def random_chain(seed, count=4, durations=None):
    random = np.random.default_rng(seed)
    weights = random.random((count, count)) * (random.random((count, count)) > 0.3)
    return chain_of(5 * weights + np.roll(np.eye(count), 1, axis=1), durations)


def cue(chain, tick, state):
    return StateConstraint(tick, tick, np.arange(chain.held + 1) == state)


def every_walk(chain, ticks, last):
    """Those from state 0 that are in `last` on the last tick, with their probabilities."""
    found = {}
    for length in range(ticks):
        for rest in product(range(chain.held), repeat=length):
            path = (0, *rest)
            ends = np.cumsum([0, *chain.durations[list(path)]])
            if ends[-2] < ticks <= ends[-1] and path[-1] == last:
                found[path] = chain.probabilities[path[:-1], path[1:]].prod()
    return {path: each for path, each in found.items() if each}


@pytest.mark.parametrize("durations", [None, [1, 2, 1, 3]])
@pytest.mark.parametrize("seed", range(8))
def test_viterbi_equals_brute_force(seed, durations):
    chain = random_chain(seed, durations=durations)
    walks = every_walk(chain, 7, 2)
    (found,) = finish(Trellis(chain, 7, [cue(chain, 6, 2)], best=True).walks(0, combine(0)))
    assert walks[tuple(found.states)] == pytest.approx(max(walks.values()), rel=1e-5)


@pytest.mark.parametrize("power", [1.0, 0.4, 2.5])
def test_in_betweens_follow_the_exact_conditional_distribution(power):
    chain = random_chain(1, 3, [1, 2, 1])
    exact = {path: each**power for path, each in every_walk(chain, 6, 2).items()}
    walks = finish(
        Trellis(chain, 6, [cue(chain, 5, 2)], power=power).walks(0, combine(np.arange(8000)))
    )
    counts = Counter(tuple(each.states) for each in walks)
    assert set(counts) <= set(exact)
    for path, weight in exact.items():
        assert counts[path] / 8000 == pytest.approx(weight / sum(exact.values()), abs=0.018)


def test_long_walks_match_the_stationary_distribution():
    chain = random_chain(2, 5)
    walks = finish(Trellis(chain, 2000).walks(0, combine(np.arange(50))))
    shares = np.bincount(np.concatenate([each.states for each in walks])) / 100_000
    assert shares == pytest.approx(
        np.linalg.matrix_power(chain.probabilities, 500)[0, :5], abs=0.01
    )


def test_100_000_steps_do_not_underflow():
    chain = random_chain(3)
    (walk,) = finish(Trellis(chain, 100_000, [cue(chain, 99_999, 3)]).walks(0, combine(0)))
    assert walk.states[-1] == 3
    assert chain.probabilities[walk.states[:-1], walk.states[1:]].all()
    assert len(set(walk.states[:100])) == 4


def test_a_signal_multiplies_the_weights_into_a_state():
    chain = chain_of(np.ones((2, 2)))
    bias = np.tile([0, np.log(3), 0], (400, 1))
    walks = finish(Trellis(chain, 400, bias=bias).walks(0, combine(np.arange(50))))
    assert np.mean([each.states for each in walks]) == pytest.approx(0.75, abs=0.015)


@pytest.mark.parametrize("weight", [-1.0, np.nan, np.inf])
def test_a_bad_weight_is_named(weight):
    with pytest.raises(SetupError, match="'Thing' from '0' to '1'"):
        chain_of(np.array([[1, weight], [1, 1]]))


def test_weights_come_from_matching_ends_or_from_a_sequence():
    starts, ends = np.array([[0.0], [1], [2]]), np.array([[1.0], [2], [0]])
    assert matching_weights(starts, ends).argmax(axis=1).tolist() == [1, 2, 0]
    assert counted_weights("aabac") == {
        ("a", "a"): 1,
        ("a", "b"): 1,
        ("b", "a"): 1,
        ("a", "c"): 1,
        ("c", "a"): 1,
    }


def test_beats_and_loudness_are_heard():
    times = np.arange(32_000) / 8000
    drum = np.sin(600 * times) * np.exp(-12 * ((times - 0.25) % 0.5)) * (times >= 0.25)
    onsets = np.flatnonzero(np.diff(signals.beats(drum[:, None], 8000)) > 0) + 1
    assert onsets / signals.RATE == pytest.approx(np.arange(0.25, 4, 0.5), abs=0.011)
    levels = signals.loudness((np.sin(600 * times) * np.where(times < 2, 0.2, 1))[:, None], 8000)
    assert levels[[100, 300]] == pytest.approx([0.2, 1], abs=0.02)
