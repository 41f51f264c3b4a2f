"""Puppets on simple ground, and measures of them that do not use the simulation's own."""

import numpy as np
from plausible.core.goals.goal import Goal
from plausible.core.goals.kinds import GoalKind
from plausible.core.puppet import courses
from plausible.core.puppet.figure import read_figure
from plausible.core.puppet.linkage import TICK
from plausible.core.puppet.playback import Playback
from plausible.core.puppet.props import Prop
from plausible.core.puppet.runs import Run, read_stunt
from plausible.core.puppet.setup import PuppetSetup
from plausible.core.puppet.solving import solve
from plausible.core.puppet.terrain import Terrain
from plausible.core.work import finish

from .paths import ROOT

PRESETS = ROOT / "presets"
FIGURES = {path.stem: read_figure(path) for path in PRESETS.glob("figures/*.toml")}
LANDED_BACKFLIP = (Goal(GoalKind.BACKFLIP, count=1), Goal(GoalKind.LAND))


def level(height=0.0):
    return Terrain.through(np.array([-300, 300]) + 1j * height)


def puppet(figure="skier", terrain=None, run=None, duration=1.0, **settings):
    run = run or Run.holding(0.3, 0.0)
    return PuppetSetup("Sam", FIGURES[figure], terrain or level(), run, duration, **settings)


def on_kicker(duration=5.5, **settings):
    return puppet(terrain=Terrain.through(courses.kicker()), duration=duration, speed=9, **settings)


def stunt(name):
    return read_stunt(PRESETS / f"stunts/{name}.toml")


def box(low, high, mass=3.0, strength=0.0):
    corners = np.array([low, high.real + 1j * low.imag, high, low.real + 1j * high.imag])
    return Prop.around("Crate", corners, mass, strength=strength)


def pyramid(x, rows=4):
    corners = [x + 0.52 * (i + r / 2) + 0.5j * r for r in range(rows) for i in range(rows - r)]
    return tuple(box(each, each + 0.5 + 0.5j) for each in corners)


def take_of(setup, previous=None):
    return finish(solve(setup, previous))


class Measured:
    """Sums over the links, from their recorded poses alone. Rates are between ticks."""

    def __init__(self, take, gravity=9.81):
        playback = Playback(take)
        links = playback.figure.links
        masses, inertias = np.array([(each.mass, each.inertia) for each in links]).T
        centres = playback.carried(range(len(links)), [e.centre for e in links], playback.times)
        spins = np.diff(playback.at(playback.times)[1], axis=0) / TICK
        speeds, middles = np.diff(centres, axis=0) / TICK, (centres[1:] + centres[:-1]) / 2
        arms = middles - (middles @ masses / masses.sum())[:, None]
        self.centre = centres @ masses / masses.sum()
        self.spin = spins[:, 0]
        self.inertia = np.abs(arms) ** 2 @ masses + inertias.sum()
        self.momentum = (arms.conj() * speeds).imag @ masses + spins @ inertias
        self.energy = (np.abs(speeds) ** 2 / 2 + gravity * middles.imag) @ masses
        self.energy += spins**2 @ inertias / 2
