import numpy as np
import pytest
from plausible.core.maths.chunks import AT_ONCE, by_slices, sorting_order
from plausible.core.work import finish


@pytest.mark.parametrize("count", [0, 1, AT_ONCE, 2 * AT_ONCE + 1])
def test_slices_give_the_whole_result(count):
    values = np.arange(count)
    assert np.array_equal(finish(by_slices(np.add, values, values)), 2 * values)


@pytest.mark.parametrize("largest", [1, 5, 10**6, 10**15])
def test_the_order_is_that_of_lexsort(largest):
    columns = np.random.default_rng(0).integers(-largest, largest, (3, 500))
    assert np.array_equal(finish(sorting_order(*columns)), np.lexsort(columns))
