from dataclasses import replace

import numpy as np
import pytest
from plausible.core.bodies.setup import Body
from plausible.core.bodies.shapes.hull import Hull
from plausible.core.bodies.simulate import simulate
from plausible.core.errors import SetupError
from plausible.core.geometry import shapes
from plausible.core.geometry.sweep import along
from plausible.core.maths import rotations
from plausible.core.model.motion import Motion
from plausible.core.model.surface import Surface
from plausible.core.model.variations import Worlds
from plausible.core.work import finish
from support.dice import (
    COIN,
    DICE,
    PLASTIC,
    TABLE,
    corner_heights,
    face_up,
    on_table,
    prop,
    real_tosses,
    thrown,
)
from support.paths import SHARED_DATA
from support.sets import G, collider, energy_gained

pytestmark = pytest.mark.slow

TOSSES = SHARED_DATA / "cube_tosses.npz"
CUBE, HALF = DICE[6], 0.008


def test_mass_properties_do_not_depend_on_the_origin():
    hull, centre = finish(Hull.of("Box", *shapes.box((1, 2, 3), (1.2, 2.4, 3.6))))
    assert centre == pytest.approx((1.1, 2.2, 3.3))
    assert hull.inertia == pytest.approx(np.diag([0.52, 0.4, 0.2]) / 12)
    _, centre = finish(Hull.of("Cone", *shapes.lathe([(0, 0), (1, 0), (0, 2)], 16)))
    assert centre == pytest.approx((0, 0, 0.5), abs=1e-9)


@pytest.mark.parametrize(
    ("sides", "turns"), [(4, 12), (6, 24), (8, 24), (10, 10), (12, 60), (20, 60)]
)
def test_a_die_has_its_faces_and_its_symmetries(sides, turns):
    assert (len(DICE[sides].resting_normals), len(DICE[sides].symmetries)) == (sides, turns)


def test_a_rounded_die_is_simplified_but_stays_flat_faced_and_fair():
    vertices, triangles = shapes.sphere(1.0, 48)
    hull, _ = finish(
        Hull.of("Die", np.clip(vertices, -0.72, 0.72) * 0.01, triangles, most_faces=30)
    )
    assert len(hull.solid.normals) <= 30
    assert np.sort(hull.solid.offsets)[:6] == pytest.approx(0.0072, rel=0.01)
    assert hull.radius < 0.0112
    assert not hull.concave


def test_a_cup_is_concave_and_a_sheet_is_flat():
    cup = shapes.lathe([(0, 0), (1, 0), (1, 2), (0.9, 2), (0.9, 0.1), (0, 0.1)], 12)
    assert finish(Hull.of("Cup", *cup))[0].concave
    with pytest.raises(SetupError, match="'Sheet' is flat"):
        finish(Hull.of("Sheet", *shapes.ground(1, 3)))


@pytest.mark.parametrize("hull", [*DICE.values(), COIN])
def test_it_comes_fully_to_rest_on_a_face_without_sinking_or_gaining_energy(hull):
    run = simulate(on_table(thrown(hull, velocity_spread=0.0, spin_spread=0.0)), Worlds.random(12))
    assert np.isfinite(run.rest_times).all()
    assert (-run.frames[:, 0, 2] @ hull.solid.normals.T).max(axis=1).min() > np.cos(np.radians(3))
    for world in range(3):
        heights = corner_heights(run, world)
        assert heights.min() > -0.035 * hull.radius
        assert abs(heights[-1]) < 0.012 * hull.radius
        assert rotations.to_matrix(run.motion(world).orientations[-1]) == pytest.approx(
            run.frames[world, 0], abs=1e-3
        )
    pieces, frames = run.pieces, np.concatenate(run.recorder.frames)
    spins = np.einsum("nji,nj->ni", frames, pieces.spins)
    energy = (
        (pieces.paths[:, 1] ** 2).sum(axis=1) + (spins @ hull.inertia * spins).sum(axis=1)
    ) / 2 + G * pieces.paths[:, 0, 2]
    assert np.diff(energy[pieces.ids == 0]).max() < 0.004 * energy[0]
    assert energy_gained(energy, pieces.ids) < 0.01 * energy[0]


def test_a_book_tumbles_about_its_middle_axis_and_keeps_its_angular_momentum():
    book = finish(Hull.of("Book", *shapes.box((-0.1, -0.07, -0.01), (0.1, 0.07, 0.01))))[0]
    run = simulate(on_table(prop(book, (0, 0, 2), spin=(0.1, 10, 0)), end=3.0, gravity=(0, 0, 0)))
    frames = np.concatenate(run.recorder.frames)
    momenta = np.einsum("nij,jk,nlk,nl->ni", frames, book.inertia, frames, run.pieces.spins)
    assert frames[:, 1, 1].min() < -0.9
    assert np.abs(momenta - momenta[0]).max() < 0.15 * np.linalg.norm(momenta[0])
    assert np.linalg.norm(run.pieces.spins, axis=1).max() < 12.5


@pytest.mark.parametrize(("slope", "slides"), [(0.3, False), (0.5, True)])
def test_it_holds_or_slides_on_a_slope_by_coulomb(slope, slides):
    angle = np.arctan(slope)
    gravity = (G * np.sin(angle), 0, -G * np.cos(angle))
    run = simulate(on_table(prop(CUBE, (0, 0, HALF)), end=1.0, gravity=gravity))
    expected = 0.5 * G * (np.sin(angle) - 0.39 * np.cos(angle)) * slides
    assert run.positions[0, 0, 0] == pytest.approx(expected, rel=0.03, abs=2e-4)


def test_it_slides_over_the_join_of_two_slabs_and_stops_at_the_analytic_distance():
    slabs = shapes.join(
        [shapes.box((-1, -1, -1), (0.05, 1, 0)), shapes.box((0.05, -1, -1), (1, 1, 0))]
    )
    run = simulate(
        on_table(
            prop(CUBE, (0, 0, HALF), (1, 0, 0)),
            colliders=(replace(collider(slabs), surfaces=TABLE.surfaces),),
        )
    )
    assert run.positions[0, 0] == pytest.approx((1 / (2 * 0.39 * G), 0, HALF), abs=0.004)
    assert not len(run.impacts)


@pytest.mark.parametrize(("overhang", "falls"), [(-0.003, False), (0.003, True)])
def test_it_tips_over_an_edge_only_past_its_centre(overhang, falls):
    run = simulate(on_table(prop(CUBE, (3 + overhang, 0, HALF), turn=(0, 0, 0.4)), end=1.0))
    assert (run.positions[0, 0, 2] < -0.5) == falls


def test_a_face_lands_on_a_spike_and_a_fast_die_does_not_pass_a_sheet():
    spike = collider(shapes.lathe([(0.01, -0.1), (0, 0)], 5))
    run = simulate(on_table(prop(CUBE, (0, 0, 0.05)), colliders=(spike,), end=0.2))
    assert run.impacts.points[0] == pytest.approx((0, 0, 0), abs=3e-4)
    sheet = collider(shapes.ground(400))
    run = simulate(
        on_table(prop(CUBE, (0, 0, 1), (3, 0, -80), (40, 9, 0)), colliders=(sheet,), end=0.5),
        Worlds.random(20),
    )
    assert run.positions[..., 2].min() > 0


def test_dice_stack_and_knock_each_other_and_a_ball_knocks_them():
    stack = simulate(
        on_table(
            prop(CUBE, (0, 0, HALF)),
            prop(CUBE, (0.002, 0.001, 0.03), number=1, turn=(0, 0, 0.5)),
            variability=0.0,
        )
    )
    assert stack.positions[0, :, 2] == pytest.approx([HALF, 3 * HALF], abs=3e-4)
    assert np.isfinite(stack.rest_times).all()

    ball = Body("Ball", 0.01, (-0.1, 0, 5), (1, 0, 0), mass=0.01, surface=PLASTIC, identity=9)
    for hitter in (
        ball,
        prop(CUBE, ball.position, ball.velocity, number=1, turn=(0.3, 0.2, 0.5), mass=0.01),
    ):
        run = simulate(on_table(prop(CUBE, (0, 0.002, 5)), hitter, end=0.3, gravity=(0, 0, 0)))
        assert np.array([0.005, 0.01]) @ run.velocities[0] == pytest.approx((0.01, 0, 0), abs=1e-9)
        assert run.velocities[0, 0, 0] > 0.4
        assert run.islands(0).tolist() == [0, 0]


def test_company_that_never_touches_it_changes_nothing():
    ball = Body("Ball", 0.02, (0, -2, 0.3), surface=PLASTIC, identity=9)
    worlds = Worlds.random(6)
    together = simulate(on_table(ball, thrown(DICE[20], 1, y=1.5), thrown()), worlds)
    assert together.positions[:, 2] == pytest.approx(
        simulate(on_table(thrown()), worlds).positions[:, 0], abs=1e-7
    )
    assert together.positions[:, 0] == pytest.approx(
        simulate(on_table(ball), worlds).positions[:, 0]
    )
    assert simulate(together.setup, together.variations(3)).positions[0] == pytest.approx(
        together.positions[3], abs=1e-7
    )


def test_a_moving_board_carries_it():
    times = np.linspace(0, 1, 49)
    board = replace(TABLE, motion=Motion.through(times, np.outer(times**2, (0.2, 0, 0))))
    run = simulate(on_table(prop(CUBE, (0, 0, HALF)), colliders=(board,), end=0.9))
    assert run.positions[0, 0] == pytest.approx((0.2 * 0.81, 0, HALF), abs=0.002)


def test_a_corner_in_the_floor_is_eased_out_and_a_buried_die_is_named():
    assert on_table(prop(CUBE, (0, 0, 0.01), turn=(0.7, 0, 0))).seated_positions[
        0, 2
    ] == pytest.approx(0.01127, abs=1e-5)
    with pytest.raises(SetupError, match="'Prop 0' starts buried in 'Table'"):
        simulate(on_table(prop(CUBE, (0, 0, 0.001))))


def test_a_fair_die_passes_a_chi_square_test():
    die = prop(CUBE, (0, 0, 0.3), (0.6, 0, 0), (9, 30, 5), velocity_spread=0.15, spin_spread=15.0)
    counts = np.bincount(face_up(simulate(on_table(die), Worlds.random(6000)).frames[:, 0]))
    assert ((counts - 1000) ** 2 / 1000).sum() < 15.09  # five degrees of freedom, at 1%


@pytest.mark.skipif(not TOSSES.exists(), reason="the measured tosses are not beside the project")
def test_it_predicts_a_real_cube_better_than_bullet():
    setup, places, frames = real_tosses(TOSSES)
    run = simulate(setup)
    assert np.median(np.linalg.norm(run.positions[0] - places, axis=1)) < 0.024
    assert (face_up(run.frames[0]) == face_up(frames)).mean() > 0.8


@pytest.mark.parametrize("count", [1, 2, 14])
def test_dice_fall_and_meet_with_no_set_at_all(count):
    dice = [prop(DICE[6], (0.05 * n, 0, 1), ((-1) ** n, 0, 0), number=n) for n in range(count)]
    run = simulate(on_table(*dice, colliders=(), end=0.1))
    assert bool(len(run.impacts)) == (count > 1)
    assert run.positions[0, :, 2].mean() == pytest.approx(1 - 9.81 * 0.1**2 / 2, abs=1e-3)


def test_worlds_that_take_turns_in_a_step_move_as_they_do_together(monkeypatch):
    ball = Body("Ball", 0.01, (0.05, 0, 0.15), identity=7, velocity_spread=0.1)
    setup = on_table(thrown(), ball, end=0.12)
    together = simulate(setup, Worlds.random(4))
    assert len(np.concatenate(together.recorder.meetings))
    monkeypatch.setattr("plausible.core.bodies.hulls.stepper._AT_ONCE", 2)
    assert simulate(setup, Worlds.random(4)).positions == pytest.approx(together.positions)


def largest_jumps(run):
    """(worlds,) metres between the end of a piece and the start of the same body's next."""
    pieces = run.pieces[np.argsort(run.pieces.ids, kind="stable")]
    jumps = np.linalg.norm(along(pieces.paths, pieces.durations)[:-1] - pieces.paths[1:, 0], axis=1)
    largest, same = np.zeros(len(run)), np.diff(pieces.ids) == 0
    np.maximum.at(largest, pieces.ids[1:][same] // len(run.setup.bodies), jumps[same])
    return largest


def test_dice_that_knock_together_do_not_jump():
    setup = on_table(*(thrown(number=n, y=0.02 * n) for n in range(3)), end=0.5)
    jumps = largest_jumps(simulate(setup, Worlds.random(20)))
    assert jumps.max() < 0.0011
    assert np.percentile(jumps, 90) < 0.001


def test_a_die_does_not_jump_at_the_edge_of_a_step():
    vertices, triangles = shapes.staircase(6, 0.012, 0.03, 1)
    stairs = collider((vertices + np.array([0.2, 0, 0]), triangles), Surface(0.88, 0.65))
    setup = on_table(thrown(), colliders=(TABLE, stairs), end=1.0)
    assert largest_jumps(simulate(setup, Worlds.random(40))).max() < 0.001
