"""Prints the seconds that hmmlearn's Viterbi takes for 200 states over 10,000 steps."""

import timeit

import numpy as np
from hmmlearn.hmm import CategoricalHMM

weights = np.random.default_rng(0).random((200, 200))
model = CategoricalHMM(200, n_features=1)
model.startprob_, model.emissionprob_ = np.eye(200)[0], np.ones((200, 1))
model.transmat_ = weights / weights.sum(axis=1, keepdims=True)
steps = np.zeros((10_000, 1), dtype=int)
print(np.median(timeit.repeat(lambda: model.decode(steps), number=1, repeat=3)))
