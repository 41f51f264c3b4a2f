"""A bounce's height, a drawn stroke and many takes, each from a script."""

import bpy
import numpy as np
import pytest
from plausible.core.bodies.directing.apexes import apexes_of, change_before
from plausible.core.goals.strokes import Stroke
from plausible.core.search.workers import IN_PLACE
from plausible.core.work import finish
from plausible.plausible_addon.systems.bodies.directing import apex_dragging, browsing
from support.blender import add_ball, add_floor, add_goal, motion_of, positions, take_of

pytestmark = pytest.mark.usefixtures("no_cures")
UP, EYE = np.array([0.0, 0.0, 1.0]), np.array([0.5, -6.0, 0.5])


@pytest.fixture
def ball(scene):
    scene.frame_end = 48
    floor, ball = add_floor(), add_ball()
    for each in (floor, ball):
        own = each.plausible.surface
        own.restitution, own.restitution_spread, own.max_tilt = 0.8, 0.05, 0.08
    ball.plausible.body.velocity_spread = 0.3
    bpy.context.view_layer.objects.active = ball
    bpy.ops.plausible.solve()
    return ball


def top(ball, number=2):
    return apexes_of(motion_of(ball), UP)[number - 1].place[2]


def path_of(ball):
    return motion_of(ball).positions_at(motion_of(ball).outline(1000))


def as_points(places):
    return [{"name": "", "location": each} for each in np.asarray(places).tolist()]


def test_apexes_are_where_the_textbook_has_them(scene, ball):
    scene.plausible.variability = 0
    bpy.ops.plausible.solve()
    rises = [each.rise for each in apexes_of(motion_of(ball), UP)[:3]]
    assert rises == pytest.approx(0.55 * (rises[0] / 0.55) ** np.arange(1, 4), rel=1e-4)


@pytest.mark.parametrize("way", ["script", "handle", "solve"])
def test_a_bounce_changes_and_those_before_it_do_not(scene, ball, way):
    before, wanted = motion_of(ball), top(ball) - 0.008
    if way == "script":
        bpy.ops.plausible.drag_apex(bounce=2, height=wanted)
    elif way == "handle":
        dragging = finish(apex_dragging.start_dragging(scene, ball, 2))
        for _ in range(2):
            dragging.move(wanted * UP)
        assert dragging.reaches
        assert finish(dragging.drop(dragging.target, stop_short=True)) == []
    else:
        add_goal(ball, "HEIGHT", (0, 0, wanted), count=2, tolerance=0.002)
    bpy.ops.plausible.bake()
    assert [(each.kind, each.count) for each in ball.plausible.goals] == [("HEIGHT", 2)]
    assert top(ball) == pytest.approx(wanted, abs=0.003)
    assert change_before(before, motion_of(ball), 2) < 1e-9


@pytest.mark.slow
def test_it_says_when_earlier_bounces_had_to_change(ball):
    before, rise = motion_of(ball), apexes_of(motion_of(ball), UP)[2].rise
    add_goal(ball, "HEIGHT", (0, 0, top(ball, 3) + 0.9 * rise), count=3, tolerance=0.002)
    bpy.ops.plausible.solve()
    assert not take_of(ball).misses
    assert change_before(before, motion_of(ball), 3) > 1e-3
    assert "the path before it has moved" in take_of(ball).notes[0]


@pytest.mark.slow
def test_a_bounce_above_the_drop_is_a_miss_that_says_so(ball):
    bpy.ops.plausible.drag_apex(bounce=1, height=2.0)
    (miss,) = take_of(ball).misses
    assert "too low" in miss.problem
    assert "No bounce can give that height" in miss.advice


def test_a_bounce_that_it_lacks_is_refused(ball):
    with pytest.raises(RuntimeError, match=r"'Ball' does not rise"):
        bpy.ops.plausible.drag_apex(bounce=90, height=0.2)
    assert not ball.plausible.goals


@pytest.mark.slow
def test_a_stroke_of_another_take_is_matched_and_survives_a_new_take(ball):
    drawn = path_of(ball)[:600:6]
    stroke = Stroke.of(drawn, EYE)
    bpy.ops.plausible.new_take()
    assert stroke.distances(path_of(ball)[None])[0] > 0.04
    bpy.ops.plausible.draw_stroke(points=as_points(drawn[::-1]), eye=EYE)
    assert stroke.distances(path_of(ball)[None])[0] < 0.01
    bpy.ops.plausible.new_take()
    bpy.ops.plausible.bake()
    baked = positions(ball, np.arange(1, 48, 0.1))
    assert stroke.distances(baked[None])[0] < ball.plausible.goals[0].tolerance + 0.002 < 0.05


@pytest.mark.slow
def test_the_throw_is_chosen_only_where_the_aim_allows(scene, ball):
    scene.frame_end = 20
    times = np.linspace(0, 0.7, 40)[:, None]
    lob = (0, 0, 0.6) + times * (2.0, 0, 3.0) - 4.905 * times**2 * UP
    bpy.ops.plausible.draw_stroke(points=as_points(lob), eye=EYE)
    assert np.linalg.norm(motion_of(ball).velocities[0] - (0.8, 0.1, 0)) < 0.301
    assert "Find the Throw was tried" in take_of(ball).notes[-1]
    bpy.ops.plausible.match_stroke(find_throw=True)
    assert ball.plausible.body.aim == "THROW"
    assert Stroke.of(lob, EYE).distances(path_of(ball)[None])[0] < 0.02


@pytest.mark.slow
def test_a_stroke_leaves_the_other_goals_met(scene, ball):
    scene.frame_end, pinned = 14, motion_of(ball).positions_at(0.5)
    add_goal(ball, "PASS", pinned, use_frame=True, frame=13, tolerance=0.02)
    further = motion_of(ball).positions_at(np.linspace(0, 0.5, 40)) * (1.15, 1, 1)
    bpy.ops.plausible.draw_stroke(points=as_points(further), eye=EYE)
    assert not take_of(ball).misses
    assert 0 < np.linalg.norm(motion_of(ball).positions_at(0.5) - pinned) <= 0.02


def test_options_meet_the_goals_and_the_marks_and_replay_as_drawn(scene, ball):
    mark = motion_of(ball).positions_at(1.0)
    add_goal(ball, "PASS", mark, use_frame=True, frame=25, tolerance=0.2)
    browse = finish(browsing.start(scene, ball))
    browser = browse.browser
    finish(browser.find_more(IN_PLACE))
    assert len(browser.left) == 300
    furthest = np.sort([each.path[:, 0].max() for each in browser.left])[-10]
    wall = Stroke.of(
        np.array([(furthest, 0, -1), (furthest, 0, 2)]), np.array([furthest, -1e4, 0.5])
    )
    browse.narrow(wall, forbids=True)
    assert max(each.path[:, 0].max() for each in browser.left) < furthest + 1e-3
    browser.take_back()
    assert len(browser.left) == 300
    browse.narrow(wall, forbids=False)
    assert len(browser.left) < 12
    finish(browser.find_more(IN_PLACE))
    assert len(browser.left) >= 60
    assert min(each.path[:, 0].max() for each in browser.left) > furthest - 1e-3
    option = browser.left[-1]
    assert finish(browse.use(option)) == []
    bpy.ops.plausible.bake()
    assert positions(ball, [25])[0] == pytest.approx(mark, abs=0.2)
    assert motion_of(ball).positions[-1] == pytest.approx(option.path[-1], abs=1e-9)


def test_a_script_gives_marks_and_an_index(ball):
    height = top(ball, 1)
    ceiling = as_points([(0.3, 0, height), (3, 0, height)])
    marks = [{"name": "", "points": ceiling, "eye": (0, -1e4, height), "forbids": True}]
    bpy.ops.plausible.browse_takes(marks=marks, index=3)
    assert top(ball, 1) < height + 1e-3
    with pytest.raises(RuntimeError, match="takes left"):
        bpy.ops.plausible.browse_takes(index=300)
