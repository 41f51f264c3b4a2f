from itertools import permutations

import numpy as np
import pytest
from plausible.core.maths.assignment import cheapest_assignment
from plausible.core.work import finish


@pytest.mark.parametrize("levels", [3, 1000])
def test_no_other_assignment_is_cheaper(levels):
    rows, every = np.arange(6), np.array(list(permutations(range(6))))
    for costs in np.random.default_rng(0).integers(0, levels, (40, 6, 6)).astype(float):
        costs[4:] = costs[:2] if levels == 3 else costs[4:]
        costs = costs.T if costs[0, 0] % 2 else costs
        columns = finish(cheapest_assignment(costs))
        assert sorted(columns) == rows.tolist()
        assert costs[rows, columns].sum() == costs[rows, every].sum(axis=1).min()
