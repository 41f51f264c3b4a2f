from dataclasses import replace

import numpy as np
import pytest
from plausible.core.errors import FormatError
from plausible.core.goals.goal import Goal
from plausible.core.goals.kinds import GoalKind
from plausible.core.model.motion import Motion
from plausible.core.puppet import search
from plausible.core.puppet.figure import read_figure
from plausible.core.puppet.performance import Performance
from plausible.core.puppet.playback import Playback
from plausible.core.puppet.records import ControlChangeRecord, OutcomeRecord, PoseRecord
from plausible.core.puppet.runs import Run, Stunt, read_stunt, write_stunt
from support.puppets import LANDED_BACKFLIP, PRESETS, on_kicker, puppet, pyramid, stunt, take_of

pytestmark = pytest.mark.slow


def hand(second):
    return np.array([0.5 + 0.5 * np.sin(5 * second), np.cos(3 * second)])


def played(performance, redraws, hand=lambda second: None):
    while not performance.is_over:
        performance.advance(1 / redraws, hand(performance.elapsed))
    return PoseRecord.of(performance.take()).places


@pytest.fixture(scope="module")
def crash():
    """Performed by hand, into crates, where the least difference would grow."""
    performance = Performance(
        puppet(duration=1.2, speed=9, props=pyramid(4, 2)), Run.holding(0.5, 1)
    )
    return performance, played(performance, 37, hand)


@pytest.mark.parametrize("redraws", [15, 60])
def test_a_recorded_run_replays_identically_at_any_redraw_rate(crash, redraws, tmp_path):
    performance, places = crash
    write_stunt(tmp_path / "mine.toml", Stunt(performance.run))
    assert (tmp_path / "mine.toml").stat().st_size < 1000
    again = Performance(performance.setup, read_stunt(tmp_path / "mine.toml").run)
    assert np.array_equal(played(again, redraws), places)


def test_taking_over_keeps_the_past_and_still_replays():
    setup = on_kicker(1.5, run=stunt("backflip").run)
    performance = Performance(setup, setup.run)
    before = played(performance, 30)
    performance.rewind(0.72)
    after = played(performance, 30, hand)
    assert np.abs(after[:70] - before[:70]).max() < 0.001
    assert np.abs(after[-1] - before[-1]).max() > 0.1
    assert np.array_equal(PoseRecord.of(take_of(replace(setup, run=performance.run))).places, after)


def test_a_run_that_almost_worked_gets_a_small_change_and_keeps_it():
    good = stunt("backflip").run
    spoilt = Run.of(good.times, good.values - (np.abs(good.times - 2.4) < 0.4)[:, None] * (0.3, 0))
    setup = on_kicker(4.0, run=spoilt)
    assert "falls" in OutcomeRecord.of(take_of(setup)).summary
    setup = replace(setup, goals=LANDED_BACKFLIP)
    take = take_of(setup)
    assert not take.misses
    assert 0 < np.sqrt(np.mean(ControlChangeRecord.of(take).change ** 2)) < 0.1
    skis = PoseRecord.of(take).angles[:, 4]
    assert skis[-1] - skis[0] == pytest.approx(2 * np.pi, abs=0.6)
    assert np.array_equal(Playback(take_of(setup, take)).run.rows, Playback(take).run.rows)


@pytest.mark.parametrize("seed", range(3))
def test_any_pose_that_was_reached_can_be_asked_for(seed):
    random = np.random.default_rng(seed)
    setup = puppet(duration=0.6, speed=3, stream=seed)
    wanted = Run.of([0, 0.4], [(0.3, 0), random.uniform((0.5, -0.3), (0.9, 0.3))])
    mark = take_of(replace(setup, run=wanted)).motions[0].positions_at(0.5)
    take = take_of(replace(setup, goals=(Goal(GoalKind.PASS, Motion.still(mark), 0.02, 0.5),)))
    assert np.linalg.norm(take.motions[0].positions_at(0.5) - mark) < 0.0205
    assert ControlChangeRecord.of(take).change.any()


def test_misses_say_how_far(monkeypatch):
    monkeypatch.setattr(search, "_GENERATIONS", 1)
    mark = Motion.still((0, 3, 1))
    goals = (Goal(GoalKind.LAND), Goal(GoalKind.PASS, mark), Goal(GoalKind.REST, mark))
    goals += (Goal(GoalKind.AVOID, mark, 5), Goal(GoalKind.DIVE))
    problems = [e.problem for e in take_of(puppet(duration=0.2, speed=2, goals=goals)).misses]
    wanted = [
        "makes no jump",
        "passes 3.0",
        "is still going at",
        "passes only 3.0",
        "does not jump",
    ]
    assert [each[: len(start)] for each, start in zip(problems, wanted, strict=True)] == wanted


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 2\nkeys = 'new'", "newer Plausible"),
        ("keys = [[0, 0.5", "not valid TOML"),
        ("role = 'BODY'", "not a stunt"),
        ("keys = [[0, 0.5, 0], [1, nan, 0]]", "row 2 of 'keys'"),
        ("keys = [[1, 0.5, 0], [0, 0.5, 0]]", "must increase"),
        ("keys = [[0, 7, 0]]", "from 0 to 1"),
        ("speed = 'fast'\nkeys = [[0, 0, 0]]", "'speed' must be a number"),
        ("sped = 9\nkeys = [[0, 0, 0]]", "'sped' is not known, and is probably 'speed'"),
    ],
)
def test_a_damaged_stunt_is_named(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(FormatError, match=message) as refusal:
        read_stunt(tmp_path / "mine.toml")
    assert "'mine.toml'" in str(refusal.value)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mass = 7.41", "mass = 0", "number 2 of the links of 'mine.toml', 'mass'"),
        ('parent = "thighs"', 'parent = "tail"', "'parent' must be one of"),
        ("[-20, 140]", "[140, -20]", "lower angle first"),
        ("soles =", "sols =", "'sols' is not known, and is probably 'soles'"),
    ],
)
def test_a_damaged_figure_is_named(tmp_path, old, new, message):
    text = (PRESETS / "figures/skier.toml").read_text()
    (tmp_path / "mine.toml").write_text(text.replace(old, new))
    with pytest.raises(FormatError, match=message):
        read_figure(tmp_path / "mine.toml")
