"""Throws, contacts, gusts, piles, shelter and the audit."""

from dataclasses import replace

import numpy as np
import pytest
from plausible.core.audit.sheets import SheetSubjects, sheet_faults
from plausible.core.audit.subjects import FaultKind
from plausible.core.falling.audit import misses_of, subjects_of
from plausible.core.falling.lifting import lift_out
from plausible.core.falling.setup import Releases
from plausible.core.falling.sheet import Outline, Prototype, Sheet
from plausible.core.falling.state import Phase
from plausible.core.falling.swarm import solve_swarm
from plausible.core.falling.timeline import STEP
from plausible.core.falling.wind import Eddies, Wind
from plausible.core.geometry import shapes
from plausible.core.geometry.collider import Collider
from plausible.core.geometry.scenery import Scenery
from plausible.core.maths import rotations
from plausible.core.maths.vectors import UP, norm
from plausible.core.model.motion import Motion
from plausible.core.model.records import InstancesRecord
from plausible.core.model.surface import Surface
from plausible.core.work import finish
from support.leaves import flown, leaves

PAGE = Outline.of("Page", shapes.ground(1)[0] * (0.21, 0.297, 1), shapes.ground(1)[1])
FRICTION = 0.7 * 0.7  # of a leaf on the default surface


def solid(name, mesh, motion=None):
    return Collider(name, *mesh, (Surface(friction=0.7),), motion=motion, identity=len(name))


FLOOR = solid("Floor", shapes.ground(300))
DESK = solid("Desk", shapes.box((-1, -1, 0.72), (0.5, 1, 0.75)))


def strewn(count, low, high, velocity=None, **options):
    setup = leaves(count, weight=0.08, **options)
    places = np.random.default_rng(1).uniform(low, high, (count, 3))
    velocities = None if velocity is None else np.tile(np.array(velocity, float), (count, 1))
    return replace(setup, releases=replace(setup.releases, places=places, velocities=velocities))


def pages(*arguments, **options):
    return replace(strewn(*arguments, **options), outline=PAGE, sheet=Sheet(0.21, 0.08, 800.0))


def blowing(*speeds, **options):
    """A wind along X, with a speed for each second."""
    return Wind(np.arange(len(speeds)) * 1.0, np.outer(speeds, (1.0, 0, 0)), **options)


def faults(setup, flights):
    return finish(lift_out(setup, subjects_of(setup, setup.releases, flights.falls)))


def test_a_throw_slows_as_its_law_of_drag_says():
    thrown = strewn(1, (0, 0, 9), (0, 0, 9), (8, 0, 0))
    dropped = replace(thrown, releases=replace(thrown.releases, velocities=None))
    gone = (flown(thrown, 3).positions - flown(dropped, 3).positions)[0, :, 0]
    speed, place, wanted, length = 8.0, 0.0, [], 2 * 0.08 / (1.204 * 0.1)
    for _ in range(len(gone) * 200):
        wanted.append(place)
        place += speed * STEP / 200
        speed -= speed * (speed + 3 * thrown.sheet.speed) / length * STEP / 200
    assert gone == pytest.approx(wanted[::200], abs=0.002)
    assert gone[4] - gone[2] > 0.6 * gone[2]  # it does not stop dead


def test_from_rest_it_gathers_speed_as_the_tanh_of_quadratic_drag():
    setup = leaves(main=Prototype.STEADY, variability=0.0)
    speeds = -np.diff(flown(setup, 2).positions[0, :, 2]) / STEP
    times = (np.arange(len(speeds)) + 0.5) * STEP
    wanted = speeds[-1] * np.tanh(9.81 * times / setup.sheet.speed)
    assert speeds[3:] == pytest.approx(wanted[3:], abs=0.04)


def test_a_page_let_go_just_over_a_desk_lands_on_it():
    setup = pages(60, (-0.3, 0, 0.75), (-0.3, 0, 0.81), colliders=(FLOOR, DESK))
    setup.releases.places[:2, 2] = 0.75, 0.751
    flights = flown(setup, 1.5)
    assert flights.positions[..., 2].min() >= 0.75
    assert flights.positions[:, -1, 2].max() < 0.7505
    assert not faults(setup, flights)


def test_a_page_settles_on_a_ball_without_hopping():
    ball = solid("Ball", shapes.sphere(0.14))
    options = {"colliders": (ball,), "main": Prototype.STEADY, "variability": 0.0}
    setup = pages(20, (-0.02, -0.02, 0.25), (0.02, 0.02, 0.3), **options)
    flights = flown(setup, 1.5)
    assert np.maximum(np.diff(flights.positions[..., 2]), 0).sum(axis=1).max() < 0.002
    assert norm(flights.positions[:, -1]) == pytest.approx(0.14, abs=0.002)
    assert not faults(setup, flights)


def test_a_page_that_comes_to_lean_on_a_ball_does_not_shake():
    vertices, triangles = shapes.sphere(0.14, 16)
    ball = solid("Ball", (vertices + 0.14 * UP, triangles))
    options = {"colliders": (FLOOR, ball), "main": Prototype.STEADY, "variability": 0.0}
    setup = pages(30, (0.17, -0.05, 0.35), (0.24, 0.05, 0.4), **options)
    flights = flown(setup, 2.0)
    rises = np.diff(flights.positions[..., 2]) > 0.002
    assert (flights.positions[:, -1, 2] > 0.03).sum() > 10
    assert (rises[:, 1:] & ~rises[:, :-1]).sum(axis=1).max() <= 2
    assert not faults(setup, flights)


def test_a_page_slides_as_far_as_friction_lets_it_and_tips_off_a_brink():
    setup = pages(40, (-0.5, 0, 0.75), (0.45, 0, 0.75), (1.5, 0, 0), colliders=(FLOOR, DESK))
    flights, starts = flown(setup, 2.5), setup.releases.places[:, 0]
    slide = 1.5**2 / (2 * FRICTION * 9.81)
    stays, goes = starts + slide < 0.45, starts + slide > 0.55
    assert (flights.positions[:, -1, 0] - starts)[stays] == pytest.approx(slide, abs=0.03)
    assert flights.positions[goes, -1, 2].max() < 0.001
    velocities = np.diff(flights.positions[goes], axis=1) / STEP
    is_high = flights.positions[goes, 2:, 2] > 0.4
    assert norm(np.diff(velocities, axis=1))[is_high].max() < 1.0
    assert not faults(setup, flights)


@pytest.mark.parametrize("degrees", [23, 30, 50])
def test_it_slides_off_a_roof_that_is_steeper_than_friction_holds(degrees):
    slope = np.tan(np.radians(degrees))
    roof = solid("Roof", shapes.ground(4, 1, lambda x, y: 3 - slope * x))
    setup = strewn(20, (0, -1, 3.1), (0, 1, 3.2), colliders=(FLOOR, roof))
    flights = flown(setup, 3.0)
    assert ((flights.positions[:, -1, 0] > 1) == (slope > FRICTION)).all()
    assert not faults(setup, flights)


@pytest.mark.parametrize(("speed", "moved", "lifted"), [(2, 0, 0), (4.5, 0.9, 0.0), (9, 1, 0.95)])
def test_a_gust_moves_fallen_paper_at_the_winds_of_the_beaufort_scale(speed, moved, lifted):
    setup = strewn(100, (-2, -2, 0.1), (2, 2, 0.2), colliders=(FLOOR,))
    flights = flown(replace(setup, wind=blowing(0, 0, speed, speed, 0, 0)), 6.0)
    after = flights.positions[:, 48:] - flights.positions[:, 48:49]
    shares = (after[:, -1, 0] > 0.01).mean(), (after[..., 2].max(axis=1) > 0.1).mean()
    assert shares == pytest.approx((moved, lifted), abs=0.1 * bool(moved))
    assert (flights.positions[:, -1] == flights.positions[:, -10]).all()


def test_what_passes_stirs_leaves_that_it_does_not_touch():
    path = Motion.through([1.0, 3.0], np.array([[-6.0, 0, 0], [6, 0, 0]]))
    cart = solid("Cart", shapes.box((-0.5, -0.3, 0.3), (0.5, 0.3, 0.9)), path)
    setup = strewn(60, (0, -3, 0.03), (1, 3, 0.04), colliders=(FLOOR, cart))
    places = flown(setup, 3.0).positions
    aside, moves = np.abs(places[:, 40, 1]), norm(places[:, -1] - places[:, 40])
    assert moves[aside < 0.3].min() > 0.02
    assert moves[aside > 1.5].max() == 0


def test_leaves_come_to_rest_on_ground_that_is_rougher_than_they_are_wide():
    rough = shapes.ground(1.5, 100, lambda x, y: 0.01 * np.sin(40 * x) * np.sin(37 * y))
    setup = strewn(30, (-0.2, -0.2, 0.06), (0.2, 0.2, 0.1), colliders=(solid("Gravel", rough),))
    assert flown(setup, 3.0).rests.max() < 2


def test_leaves_end_where_they_are_arranged_in_turbulence():
    wind = replace(blowing(0.7, 0.7), eddies=(Eddies(0.6, 4.0, 1),))
    options = {"colliders": (FLOOR,), "wind": wind, "frames": np.arange(25) / 24, "end": 1.0}
    setup = strewn(20, (-1, -1, 0), (1, 1, 0), fall_height=1.5, **options)
    ends = InstancesRecord.of(finish(solve_swarm(setup))).positions[-1]
    assert norm(ends - setup.releases.places).max() < 0.01


def test_leaves_that_start_partly_in_the_ground_get_out():
    setup = strewn(40, (0, 0, 0.001), (1, 1, 0.01), colliders=(FLOOR,), diameter=0.2)
    setup.releases.orientations[:] = rotations.from_turn(
        np.random.default_rng(2).normal(size=(40, 3))
    )
    flights = flown(setup, 1.5)
    assert not faults(setup, flights)
    assert flights.positions[:, -1, 2] == pytest.approx(0.0003, abs=1e-4)


def tossed(count, low, high, **options):
    """Returns the take of a swarm that starts any way up, and the (frames, leaves, points, 3) tips."""
    setup = strewn(count, low, high, frames=np.arange(48) / 24, **options)
    turns = np.random.default_rng(2).normal(size=(count, 3))
    setup.releases.orientations[:] = rotations.from_turn(turns)
    setup.releases.times[:] = 0.1
    swarm = InstancesRecord.of(take := finish(solve_swarm(setup)))
    turns = rotations.multiply(swarm.orientations, setup.sheet_to_object)[:, :, None]
    return take, swarm.positions[:, :, None] + rotations.rotate(turns, setup.outline.points)


@pytest.mark.parametrize("height", [0.0, 0.002, 0.025])
def test_a_swarm_that_starts_on_a_face_lies_still_on_it_though_that_is_its_emitter(height):
    low, high = (-0.9, -0.9, 0.75 + height), (0.4, 0.9, 0.75 + height)
    take, tips = tossed(20, low, high, colliders=(FLOOR, DESK), emitter=DESK.identity)
    assert (take.misses, take.notes) == ((), ())
    assert 0.75 < tips[..., 2].min() < tips[..., 2].max() < 0.751
    assert np.ptp(tips, axis=0).max() < 2e-4


def test_leaves_fall_out_of_a_crown_that_collides_and_a_note_says_so():
    crown = solid("Big crown", shapes.box((-1, -1, 0.3), (1, 1, 1)))
    options = {"colliders": (FLOOR, crown), "emitter": crown.identity}
    take, tips = tossed(20, (-0.9, -0.9, 0.3), (0.9, 0.9, 0.6), **options)
    assert (take.misses, tips[-1, ..., 2].max() < 0.002) == ((), True)
    assert "go through 'Big crown'" in take.notes[0]


def test_no_tip_is_a_millimetre_deep_in_a_cluttered_set():
    boxes = [((-0.3, -0.3, 0), (-0.1, 0, 0.2)), ((-0.05, -0.3, 0), (0.1, 0.2, 0.05))]
    set_ = (FLOOR, *(solid("Box" * (2 + at), shapes.box(*e)) for at, e in enumerate(boxes)))
    take, tips = tossed(200, (-0.4, -0.4, 0.4), (0.2, 0.3, 0.5), colliders=set_)
    depths = [-tips[..., 2], *(np.minimum(tips - a, b - tips).min(axis=-1) for a, b in boxes)]
    assert not take.misses
    assert np.max(depths) < 0.0011  # with what storing rounds off


def test_a_swarm_may_be_strewn_on_ground_that_props_stand_on():
    rock = solid("Rock", shapes.lathe([(0, -0.01), (0.3, 0.04), (0, 0.1)], 7))
    take, _ = tossed(150, (-0.25, -0.25, 0), (0.25, 0.25, 0), colliders=(FLOOR, rock))
    assert not take.misses


def test_a_sudden_start_leaves_a_leaf_behind():
    path = Motion.through([1.0, 2.0], np.array([[0.0, 0, 0], [4, 0, 0]]))
    tray = solid("Tray", shapes.box((-0.2, -0.2, 0.98), (0.2, 0.2, 1)), path)
    places = flown(strewn(10, (0, 0, 1.03), (0, 0, 1.04), colliders=(FLOOR, tray)), 2.0).positions
    assert places[:, -1, 2].max() < 0.9


def test_wind_does_not_hold_a_leaf_on_a_wall():
    wall = solid("Wall", shapes.box((1, -50, 0), (1.2, 50, 9)))
    setup = strewn(30, (0, 0, 1), (0, 1, 2), colliders=(FLOOR, wall), wind=blowing(3, 3))
    assert flown(setup, 3.5).positions[:, -1, 2].max() < 0.03


def test_wind_goes_round_a_post_as_potential_flow_does_and_leaves_a_wake():
    post = solid("Post", shapes.lathe([(0.5, 0), (0.5, 3), (0, 3)], 32))
    setup = leaves(colliders=(FLOOR, post), wind=blowing(1, 1, is_sheltered=True))
    points = np.array([(-1.0, 0, 1), (-1.5, 0, 1), (0, 0.9, 1), (1.5, 0, 1), (0, 40, 1)])
    ahead, further, beside, behind, far = setup.air_at(points, np.zeros(5))[:, 0]
    assert (ahead, further) == pytest.approx((1 - 0.5**2, 1 - (0.5 / 1.5) ** 2), abs=0.1)
    assert beside == pytest.approx(1 + (0.5 / 0.9) ** 2, abs=0.2)
    assert (behind < 0.5, far) == (True, 1)


def test_leaves_behind_a_wall_lie_still_in_a_gust():
    wall = solid("Wall", shapes.box((0, -3, 0), (0.05, 3, 1.5)))
    wind = blowing(0, 0, 7, 7, is_sheltered=True)
    setup = strewn(60, (0.3, -8, 0.03), (2, 8, 0.04), colliders=(FLOOR, wall), wind=wind)
    places = flown(setup, 3.0).positions
    aside, moves = np.abs(places[:, 40, 1]), norm(places[:, -1] - places[:, 40])
    assert moves[aside < 2].max() == 0
    assert moves[aside > 4].min() > 0.3


@pytest.mark.parametrize(
    "box",
    [((15, 15, 0), (15.5, 15.5, 0.5)), ((7, -9, 0), (7.2, 9, 0.6)), ((1, 0, 0), (19, 1, 0.6))],
)
def test_the_wind_over_a_roof_is_the_same_whatever_else_stands_about(box):
    house = solid("House", shapes.box((-1, -1, 0), (1, 1, 2)))
    slab = solid("Slab", shapes.box((-19, -19, -0.2), (19, 19, 0)))
    points, wind = np.linspace((-0.8, -0.8, 2), (0.8, 0.8, 2), 9), blowing(1, 1, is_sheltered=True)
    alone, among = (
        leaves(colliders=each, wind=wind).air_at(points, np.zeros(9), UP + 0 * points)[:, 0]
        for each in ((FLOOR, house), (slab, house, solid("Other thing", shapes.box(*box))))
    )
    assert alone.min() > 0.95
    assert among == pytest.approx(alone, abs=0.2 if box[0][0] == 1 else 0.02)


def test_a_swarm_trembles_and_then_lies_in_layers_in_the_order_of_landing():
    frames = np.arange(72) / 24
    setup = strewn(150, (0, 0, 0.2), (0.2, 0.2, 0.3), colliders=(FLOOR,), frames=frames)
    setup = replace(setup, wind=blowing(0.5, 0.5), main=Prototype.STEADY)
    setup.releases.times[:] = np.linspace(0.6, 2.0, 150)
    take = finish(solve_swarm(setup))
    swarm = InstancesRecord.of(take)
    assert not take.misses
    swings = rotations.angle_between(swarm.orientations[:9], swarm.orientations[0]).max(axis=0)
    assert 0.01 < swings.min() < swings.max() < 0.2
    assert (swarm.positions[:9] == swarm.positions[0]).all()
    ends = swarm.positions[-1]
    first, second = np.triu(norm(ends[:, None, :2] - ends[:, :2]) < 0.06, 1).nonzero()
    rises = ends[second, 2] - ends[first, 2]
    assert np.abs(rises).min() > 5e-5
    assert rises[second - first > 20].min() > 0
    assert ends[:, 2].max() < 0.03


@pytest.mark.parametrize("rate", [12, 60, 500])
def test_a_swarm_falls_alike_at_any_frame_rate(rate):
    setup = strewn(20, (0, 0, 0.6), (1, 1, 0.6), colliders=(FLOOR,), main=Prototype.STEADY)
    ends = [
        InstancesRecord.of(finish(solve_swarm(replace(setup, frames=np.arange(each + 1) / each))))
        for each in (24, rate)
    ]
    assert ends[1].positions[rate // 2] == pytest.approx(ends[0].positions[12], abs=0.01)
    assert ends[1].positions[-1] == pytest.approx(ends[0].positions[-1], abs=0.02)


def test_a_larger_leaf_keeps_further_from_the_ground():
    setup = strewn(20, (0, 0, 1), (0, 0, 1), colliders=(FLOOR,))
    own = setup.releases
    setup = replace(
        setup, releases=Releases(own.places, own.orientations, own.times, None, np.full(20, 4.0))
    )
    flights = flown(setup, 2.5)
    tips = rotations.rotate(flights.orientations[:, :, None], 4 * setup.outline.points)
    assert (tips[..., 2] + flights.positions[..., 2:]).min() > 0
    assert (flights.phases[:, -1] == Phase.RESTING).all()


def test_the_audit_names_what_passes_through_sinks_in_and_jumps():
    times, positions = np.arange(10) / 24, np.tile([0.0, 0, 0.8], (10, 4, 1))
    turns = np.tile(rotations.IDENTITY, (10, 4, 1))
    positions[3:, 0, 2] = 0.7
    positions[5:, 1, 2], turns[5:, 1] = 0.76, rotations.from_turn(np.array([0.8, 0, 0]))
    positions[7:, 2, 2] = 3.0
    sheets = SheetSubjects(times, positions, turns, PAGE.points, np.ones(4), np.zeros(4), 0.01)
    found = finish(sheet_faults(sheets, Scenery((FLOOR, DESK)), UP))
    kinds = FaultKind.PASSES_THROUGH, FaultKind.SINKS_IN, FaultKind.JUMPS
    assert [(each.subject, each.kind) for each in found] == list(enumerate(kinds))
    (miss,) = misses_of(leaves(colliders=(FLOOR, DESK)), found)
    assert miss.problem == "passes through 'Desk' on frame 4"
