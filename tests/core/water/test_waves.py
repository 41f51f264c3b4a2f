import numpy as np
import pytest
from plausible.core.geometry import shapes
from plausible.core.water.pond import calm_columns
from plausible.core.work import finish
from support.ponds import pond_setup, record, stone, thing

G = 9.81


def columns_of(setup):
    columns = finish(calm_columns(setup))
    return columns, setup.grid.centres(np.arange(setup.grid.count))


def frequency_of(columns, shape, seconds, gauge=None):
    """Of a standing wave, from the times at which it passes through level."""
    shape = shape * columns.basin.wet
    columns.heights, gauge = 1e-5 * shape, shape if gauge is None else gauge
    sizes = []
    for _ in range(int(seconds / columns.step)):
        columns.advance(0.0)
        sizes.append(columns.heights @ gauge)
    sizes = np.array(sizes)
    rows = np.flatnonzero(sizes[1:] * sizes[:-1] < 0)
    crossings = (rows + sizes[rows] / (sizes[rows] - sizes[rows + 1])) * columns.step
    return np.pi / np.diff(crossings).mean()


@pytest.mark.parametrize("ripples", [False, True])
@pytest.mark.parametrize("mode", [(2, 0), (0, 2), (2, 1), (2, 2)])
def test_long_waves_run_at_the_root_of_g_d_in_every_direction(mode, ripples):
    columns, places = columns_of(pond_setup(2.0, depth=0.05, across=32, ripples=ripples, damping=0))
    wave = np.pi / 2 * np.array(mode)
    found = frequency_of(columns, np.cos(wave * (places + 1)).prod(axis=1), 2.6)
    assert found / np.hypot(*wave) == pytest.approx(np.sqrt(G * 0.05), rel=0.02)


@pytest.mark.parametrize(
    ("size", "depth", "mode"),
    [(4, 0.3, (3, 0)), (4, 0.3, (8, 6)), (4, 0.3, (0, 24)), (4, 5, (9, 4)), (0.15, 0.02, (20, 9))],
)
def test_ripples_follow_their_dispersion_relation(size, depth, mode):
    columns, places = columns_of(pond_setup(size, depth=depth, across=64, damping=0))
    wave = np.pi / size * np.array(mode)
    k = np.hypot(*wave)
    wanted = np.sqrt((G + 7.3e-5 * k**2) * k * np.tanh(k * depth))
    shape = np.cos(wave * (places + size / 2)).prod(axis=1)
    assert frequency_of(columns, shape, 9 / wanted) == pytest.approx(wanted, rel=0.03)


@pytest.mark.parametrize(("number", "tolerance"), [(10, 0.08), (28, 0.03)])
def test_waves_over_a_shelf_go_by_the_depth_there(number, tolerance):
    shelf = thing(shapes.box((-3, -3, -1), (1.6, 3, -0.1)))
    columns, places = columns_of(pond_setup(depth=0.6, across=64, damping=0, ground=(shelf,)))
    k = number * np.pi / 4
    shape = np.cos(k * (places[:, 1] + 2))
    wanted = np.sqrt(G * k * np.tanh(k * 0.1))
    found = frequency_of(columns, shape, 9 / wanted, shape * (places[:, 0] < 0))
    assert found == pytest.approx(wanted, rel=tolerance)


def test_a_drop_makes_a_train_of_rings_and_plain_columns_make_one():
    def crests(ripples):
        setup = pond_setup(2.0, depth=0.08, across=96, ripples=ripples)
        columns, places = columns_of(setup)
        columns.heights = 1e-3 * np.exp(-(places**2).sum(axis=1) / (2 * 0.025**2))
        for _ in range(int((1.6 if ripples else 0.7) / columns.step)):
            columns.advance(0.0)
        line = columns.heights.reshape(setup.grid.shape)[49, 49:-1]
        peaks = (line[1:-1] > line[2:]) & (line[1:-1] > line[:-2])
        return (peaks & (line[1:-1] > 0.3 * line.max())).sum()

    assert crests(False) == 1
    assert crests(True) >= 3


def test_rings_run_at_one_speed_on_any_grid():
    radii = []
    for across in (64, 128, 256):
        setup = pond_setup(
            across=across, movers=(stone(radius=0.2, speed=1.0),), frames=25, spray=0
        )
        energies = record(setup)[1][-1] ** 2
        distances = np.hypot(*setup.grid.centres(np.arange(setup.grid.count)).T)
        radii.append(energies @ distances / energies.sum())
    assert min(radii) > 0.3
    assert max(radii) / min(radii) < 1.05


def test_damping_halves_a_wave_when_it_says():
    columns, places = columns_of(pond_setup(1.0, across=48, damping=1.0, depth=0.02, ripples=False))
    shape = np.cos(2 * np.pi * (places[:, 0] + 0.5)) * columns.basin.wet
    columns.heights = 1e-4 * shape
    for _ in range(round(1 / np.sqrt(G * 0.02) / columns.step)):  # one period
        columns.advance(0.0)
    left = columns.heights @ shape / (1e-4 * shape @ shape)
    assert left == pytest.approx(0.5 ** (1 / np.sqrt(G * 0.02) / 1.4), rel=0.05)


def test_outside_pressure_holds_the_surface_down_by_its_own_head():
    columns, places = columns_of(pond_setup(1.0, across=16, damping=8.0))
    pressed = places[:, 0] < 0
    for _ in range(300):
        columns.advance(0.01 * pressed)
    wet = columns.basin.wet
    assert columns.heights[wet] == pytest.approx(np.where(pressed, -0.005, 0.005)[wet], abs=2e-4)
