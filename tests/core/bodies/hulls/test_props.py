"""The hard scenes of convex props. Each engine is the other's test."""

from dataclasses import replace

import numpy as np
import pytest
from plausible.core.bodies.simulate import simulate
from plausible.core.bodies.solve import solve_props
from plausible.core.maths import rotations
from plausible.core.work import finish
from plausible.plausible_addon.rapier.engine import RapierEngine
from support import props
from support.engines import on_rapier

pytestmark = pytest.mark.slow


@pytest.fixture(params=["exact", "rapier"])
def run_of(request):
    return lambda setup: simulate(on_rapier(setup) if request.param == "rapier" else setup)


@pytest.mark.parametrize("floor", [props.PLANE, props.SLAB], ids=["plane", "slab"])
@pytest.mark.parametrize("name", props.THIN)
def test_a_thin_prop_stays_out_of_the_floor_in_a_hundred_tosses(name, floor):
    hull = props.THIN[name]
    run = simulate(props.tossed(hull, floor, end=1.1))
    assert not run.cut_short.any()
    assert props.depth_in_floor(run) < min(0.001, hull.inner_radius / 2)


@pytest.mark.parametrize(
    "scene", [props.tower, props.pyramid_of_cans, props.brick_wall, props.overhang]
)
def test_what_is_stacked_stands(run_of, scene):
    run = run_of(scene())
    assert props.largest_move(run) < (1e-12 if run.setup.is_exact else 1e-4)


def test_an_overhang_past_its_balance_falls(run_of):
    assert props.largest_move(run_of(props.overhang(1.05))) > 0.02


def test_coins_settle_on_coins(run_of):
    run = run_of(props.coins())
    assert run.positions[0, :, 2] == pytest.approx([0.001, 0.003, 0.005, 0.007], abs=2e-4)
    assert props.deepest_overlap(run, np.linspace(0, 0.3, 100)) < 0.0005
    assert props.depth_in_floor(run) < 0.0005
    assert props.largest_move(run, since=1.0) < 1e-9


def test_dominoes_stand_until_hit_and_all_fall_with_the_last_flat(run_of):
    run = run_of(props.dominoes())
    tilts = np.degrees(np.arccos(run.frames[0, :, 2, 2]))
    assert tilts.min() > 70
    assert tilts[-1] == pytest.approx(90, abs=0.5)
    assert np.ptp(props.corners_at(run, 11, np.linspace(0, 0.4, 20)), axis=0).max() < 1e-9
    assert props.deepest_overlap(run, np.linspace(0, 1, 400)) < 0.001
    assert props.largest_move(run, since=2.0) < 1e-9


def test_a_thousand_dominoes_all_fall():
    row = props.dominoes(50)
    bodies = [
        replace(
            each, position=np.add(each.position, (0, 0.1 * n, 0)), identity=n * 50 + each.identity
        )
        for n in range(20)
        for each in row.bodies
    ]
    run = simulate(on_rapier(replace(row, bodies=tuple(bodies))))
    tilts = np.degrees(np.arccos(run.frames[0, :, 2, 2])).reshape(20, 50)
    assert tilts.min() > 70
    assert tilts[:, -1] == pytest.approx(90, abs=0.5)
    assert np.isfinite(run.rest_times).all()


@pytest.mark.parametrize("board", [{"spin": (0, 0, 2)}, {"velocity": (0.5, 0, 0)}])
def test_a_box_rides_a_turntable_or_a_belt(run_of, board):
    run, times = run_of(props.riding(**board)), np.linspace(0, 2, 100)
    poses = run.setup.colliders[0].motion.sample(times[:, None])
    corners = poses.to_local(props.corners_at(run, 0, times))
    assert np.linalg.norm(corners - corners[0], axis=-1).max() < 0.001


def test_a_paddle_pushes_two_balls(run_of):
    run, times = run_of(props.pushed_balls()), np.linspace(0, 1.5, 300)
    first, second = (run.motion(0, each).positions_at(times) for each in range(2))
    assert (first[:, 0] - 0.03 - (0.4 * times - 0.1)).min() > -0.001
    assert np.linalg.norm(first - second, axis=1).min() > 0.069
    assert np.isfinite(run.rest_times).all()
    assert len(run.pieces) < 2000


def test_ten_grams_bear_ten_kilograms_on_every_frame_of_a_soft_engine():
    take, times = (
        finish(solve_props(props.heavy_on_light(), None, RapierEngine)),
        np.arange(96) / 24,
    )
    light, heavy = (each.positions_at(times) for each in take.motions)
    assert not take.misses
    assert light[:, 2].min() > 0.069
    assert np.linalg.norm(heavy - light, axis=1).min() > 0.139


def test_ten_grams_bear_ten_kilograms():
    run, times = simulate(props.heavy_on_light()), np.linspace(0, 1, 1000)
    light, heavy = (run.motion(0, each).positions_at(times) for each in range(2))
    assert light[:, 2].min() > 0.069
    assert np.linalg.norm(heavy - light, axis=1).min() > 0.139
    assert np.isfinite(run.rest_times).all()
    assert len(run.pieces) < 2000


@pytest.mark.parametrize("gravity", [0.0, -9.81])
def test_a_book_flips_in_empty_space_when_euler_says(run_of, gravity):
    run, times = run_of(props.in_empty_space((0, 0, gravity))), np.linspace(0, 2, 201)
    moments, spin, flip = np.diag(run.setup.bodies[0].hull.inertia), np.array([0.1, 10, 0.1]), 0.0
    while spin[1] > 0:
        spin, flip = spin + 5e-4 * np.cross(moments * spin, spin) / moments, flip + 5e-4
    axes = rotations.to_matrix(run.motion(0).sample(times).orientations)
    assert times[(axes[:, 1, 1] < 0).argmax()] == pytest.approx(flip, abs=0.03)
    assert run.positions[0, 0] == pytest.approx((0, 0, 2 * gravity), rel=5e-4, abs=1e-6)
