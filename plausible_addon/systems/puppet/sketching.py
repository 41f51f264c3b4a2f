"""The overlay: the centre of mass, its path, the ground's forces, and a ghost of the figure."""

import numpy as np

from ....core.maths.vectors import Ints, cross, unit
from ....core.model.take import Take
from ....core.puppet.playback import Playback
from ...verbs.sketch import PATH, Colour, Sketch

_FORCE: Colour = (1.0, 0.55, 0.1, 1.0)
_CENTRE: Colour = (1.0, 0.95, 0.2, 1.0)
_WEIGHT_LENGTH = 0.6  # metres of arrow for a force that equals its weight on Earth
_ARROW = np.array([[0, 1], [1, 0.9 + 0.04j], [1, 0.9 - 0.04j]])
_STRIDE = 5  # ticks between the forces along the path
_ASIDE = 0.35  # metres: markers are drawn on both sides, clear of the body


def sketch_run(sketch: Sketch, take: Take) -> None:
    sketch.polyline(take.motions[0].positions, PATH)
    if sketch.detailed:
        playback = Playback(take)
        _forces(sketch, playback, np.arange(1, len(playback.times), _STRIDE), 0.4)


def sketch_moment(take: Take, second: float, colour: Colour, with_figure: bool) -> Sketch:
    sketch, playback = Sketch(), Playback(take)
    plane, row = playback.plane, playback.row_at(second)
    if with_figure:
        _figure(sketch, playback, second, colour)
    _forces(sketch, playback, np.array([row]), 1.0)
    centre = take.motions[0].positions_at(second)
    sides = centre + _ASIDE * np.array([[1.0], [-1.0]]) * plane.left
    sketch.lines(sides[None], _CENTRE)
    for radius in (0.03, 0.06):
        sketch.rings(sides, np.tile(plane.left, (2, 1)), radius, _CENTRE)
    centres, angles = playback.props
    if with_figure and centres.size:
        turned = np.exp(1j * angles[row, :, None]) * playback.poses.outlines
        sketch.polyline(plane.points(centres[row, :, None] + turned), colour)
    return sketch


def _figure(sketch: Sketch, playback: Playback, second: float, colour: Colour) -> None:
    corners, paint = playback.skin(second)
    normals = unit(cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    light = 0.55 + 0.45 * np.abs(normals @ playback.plane.left)
    tints = 0.65 * np.sqrt(paint) + 0.35 * np.array(colour[:3])
    sketch.triangles(corners, np.column_stack([tints * light[:, None], 0 * light + 0.6]))


def _forces(sketch: Sketch, playback: Playback, rows: Ints, alpha: float) -> None:
    forces, feet = playback.poses.supports[rows], playback.poses.pressure_centres[rows]
    arrows = forces * _WEIGHT_LENGTH / (9.81 * playback.figure.mass)
    ends = (feet[:, None, None] + arrows[:, None, None] * _ARROW)[forces != 0]
    if len(ends):
        sketch.lines(playback.plane.points(ends), (*_FORCE[:3], alpha))
