import numpy as np
import pytest
from plausible.core.bodies.goals.peg import Peg
from plausible.core.maths import rotations

UP = np.array([0.0, 0.0, 1.0])
PEG = Peg(0.15 * UP, 0.12, UP, np.zeros(3), UP)


@pytest.mark.parametrize(
    ("place", "degrees", "threaded"),
    [
        ((0.04, 0, 0.01), 0, True),
        ((0.02, 0, 0.05), 35, True),
        ((0.09, 0, 0.01), 0, False),
        ((0.03, 0, 0.076), 70, False),  # it stands on its edge, and leans on the peg
        ((0.03, 0, 0.08), 90, False),
        ((0.0, 0, 0.16), 0, False),
    ],
)
def test_a_ring_is_on_a_peg_only_if_that_goes_through_it(place, degrees, threaded):
    turn = rotations.to_matrix(rotations.from_turn(np.radians([[0, degrees, 0]])))
    assert PEG.threads(np.array([place]), turn)[0] == threaded
