import numpy as np
import pytest
from plausible.core.errors import SetupError
from plausible.core.falling import database
from plausible.core.falling.force_model import STEP, integrate
from plausible.core.falling.sheet import AIR, WATER, Prototype, Sheet, regime

pytestmark = pytest.mark.slow

# Inertia: the mean descent, and the period of a flutter or of a half turn.
TABLE = {
    0.2: (0.282, 3.91),
    0.5: (0.301, 6.38),
    1.1: (0.585, 15.95),
    1.4: (0.327, 6.42),
    3.0: (1.043, 7.65),
}


@pytest.fixture(scope="module")
def states():
    return integrate(list(TABLE), 330.0)


def test_the_state_at_ten_is_the_known_one(states):
    assert states[1000, :, 2] == pytest.approx(
        [1.61285, -0.1062, 0.51023, 0.23575, 3.01661, -6.91271], abs=2e-5
    )


@pytest.mark.parametrize(("card", "inertia"), list(enumerate(TABLE)))
def test_descents_and_periods_match_the_table(states, card, inertia):
    angles, heights = states[15000:, 3, card], states[15000:, 5, card]
    level = np.sin(2 * angles) if inertia == 1.4 else angles - angles.mean()
    beats = np.flatnonzero((level[:-1] < 0) & (level[1:] >= 0))
    seconds = (beats[-1] - beats[0]) * STEP
    found = (heights[beats[0]] - heights[beats[-1]]) / seconds, seconds / (len(beats) - 1)
    assert found == pytest.approx(TABLE[inertia], rel=0.02)


def test_the_database_can_be_rebuilt(tmp_path):
    database.build(tmp_path / "new.npz")
    with np.load(tmp_path / "new.npz") as new, np.load(database.PATH) as shipped:
        flutter = shipped["prototypes"] == Prototype.FLUTTER
        assert new["prototypes"].tolist() == shipped["prototypes"].tolist()
        assert np.ptp(new["segments"][flutter], axis=1) == pytest.approx(
            np.ptp(shipped["segments"][flutter], axis=1), rel=0.05
        )


@pytest.mark.parametrize(
    ("sheet", "reynolds", "inertia", "expected"),
    [
        (Sheet(0.02, 0.001 / (np.pi * 0.01**2), 2700, WATER), 2810, 0.0078, Prototype.FLUTTER),
        (Sheet(0.03, 0.08, 800, AIR), 1620, 0.109, Prototype.TUMBLE),
        (Sheet(0.1, 0.07, 800, AIR), 5030, 0.0285, Prototype.CHAOTIC),
        (Sheet(0.002, 0.01, 800, AIR), 38, 0.204, Prototype.STEADY),
    ],
)
def test_the_phase_diagram(sheet, reynolds, inertia, expected):
    assert (sheet.reynolds, sheet.inertia) == pytest.approx((reynolds, inertia), rel=0.01)
    assert regime(sheet.reynolds, sheet.inertia) == expected


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (Sheet(0.05, 0.08, 800, WATER), "would float.*Floats"),
        (Sheet(0.05, 8.0, 800), "too thick and heavy.*Body"),
    ],
)
def test_what_cannot_flutter_is_told_its_role(sheet, message):
    with pytest.raises(SetupError, match=f"'Thing' .*{message}"):
        sheet.check("Thing")
