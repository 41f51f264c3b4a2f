import numpy as np
import pytest
from plausible.core.bodies.solve import solve_bodies
from plausible.core.errors import FormatError
from plausible.core.maths import key_fitting, rotations
from plausible.core.maths.rotation_modes import from_channels, to_channels
from plausible.core.model import take as take_format
from plausible.core.model.clock import Clock
from plausible.core.model.digest import digest
from plausible.core.model.motion import Motion
from plausible.core.model.take import Take
from plausible.core.work import finish
from support.sets import staircase, with_body

MODES = ["QUATERNION", "AXIS_ANGLE", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]


def test_samples_of_a_parabola_give_the_parabola():
    def arc(times):
        return np.column_stack([times, 0 * times, 3 * times - 5 * times**2])

    knots, times = np.array([0, 0.1, 0.3, 0.35, 1.0]), np.linspace(0, 1, 50)
    assert Motion.through(knots, arc(knots)).positions_at(times) == pytest.approx(arc(times))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("axis", [(1, 0, 0), (0, 1, 0), (0, 0, 1), (0.3, 0.9, 0.2)])
def test_channels_are_continuous_through_ten_turns(mode, axis):
    orientations = rotations.from_turn(np.linspace(0, 20 * np.pi, 4001)[:, None] * axis)
    channels = to_channels(orientations, mode)
    assert rotations.angle_between(from_channels(channels, mode), orientations).max() < 1e-6
    assert np.abs(np.diff(channels, axis=0)).max() < 1.0


def test_matrices_and_quaternions_agree():
    orientations = rotations.from_turn(np.random.default_rng(0).normal(size=(200, 3)) * 2)
    back = rotations.from_matrix(rotations.to_matrix(orientations))
    assert rotations.angle_between(back, orientations).max() < 1e-12


def test_two_keys_hold_an_arc():
    frames, corners = key_fitting.sampling_frames(1.0, 30.0, np.array([12.37, 12.375]))
    values = np.abs((frames - 12.37) * (frames - 40))[:, None] / 100
    fitting = key_fitting.fit(
        frames, values, corners, lambda fitted, rows: np.abs(fitted - values[rows])[:, 0] / 1e-6
    )
    assert finish(fitting).frames.tolist() == [1, 12.37, 30]


def test_a_ramp_integrates_the_time_scale():
    clock = Clock.of(24, 1, [1, 25], [1.0, 0.5])
    assert clock.seconds([-23, 1, 25, 49]) == pytest.approx([-1, 0, 0.75, 1.25])
    assert clock.frame(1.25) == pytest.approx(49)


def test_a_take_comes_back_from_its_bytes():
    take = finish(solve_bodies(staircase()))
    assert Take.from_bytes(take.to_bytes()).to_bytes() == take.to_bytes()


def test_a_damaged_or_newer_take_is_refused(monkeypatch):
    take = Take((Motion.still((0, 0, 0)),))
    for data in (b"", b"junk", take.to_bytes()[:200]):
        with pytest.raises(FormatError, match="damaged"):
            Take.from_bytes(data)
    with monkeypatch.context() as patch:
        patch.setattr(take_format, "FORMAT_VERSION", 99)
        newer = take.to_bytes()
    with pytest.raises(FormatError, match="newer"):
        Take.from_bytes(newer)


def test_a_digest_sees_physics_but_not_names():
    assert digest(with_body(staircase(), name="Other")) == digest(staircase())
    assert digest(with_body(staircase(), radius=0.0201)) != digest(staircase())
