"""A regulation seven-foot table and its racks. The cloth is at height 0, and X runs along it."""

import numpy as np

from ...geometry import shapes
from ...geometry.shapes import Mesh
from ...maths.vectors import Array, Floats

BALL_RADIUS = 0.028575
LENGTH, WIDTH = 1.9812, 0.9906  # between the cushions' noses
CORNER_MOUTH, SIDE_MOUTH = 0.118, 0.137
HEIGHT = 0.76  # of the cloth above the floor

_NOSE = 0.635 * 2 * BALL_RADIUS
_TOP = 0.042
_CUSHION = 0.05  # from the nose to the rail
_RAIL = 0.11
_HOLE, _DEPTH = 0.064, 0.13
_LEG = 0.06 + 0.06j  # from its middle to its corner
_RACK_GAP = 1e-5
_ARC = 6  # straight pieces in each of a hole's two arcs
_HALF = complex(LENGTH, WIDTH) / 2
_CORNERS = np.array([_HALF, -_HALF.conjugate(), -_HALF, _HALF.conjugate()])


def pocket_centres() -> Array:
    """Returns the six places anticlockwise, from the corner at +X, +Y."""
    corners = _CORNERS + 0.026 * (np.sign(_CORNERS.real) + 1j * np.sign(_CORNERS.imag))
    side = 1j * (WIDTH / 2 + _CUSHION + 0.018)
    return np.array([corners[0], side, corners[1], corners[2], -side, corners[3]])


def bed() -> Mesh:
    outline = np.concatenate([inner for inner, _ in _arcs()])
    return _band(_raised(0 * outline, 0.0), _raised(outline, 0.0))


def cushions() -> Mesh:
    """Returns six prisms, whose ends are the pockets' jaws."""
    depths, heights = np.array([(_CUSHION, 0.0), (0.014, 0.0), (0.0, _NOSE), (_CUSHION, _TOP)]).T
    caps, meshes = shapes.triangulate([(0, 1, 2, 3), (7, 6, 5, 4)]), []
    for index, corner in enumerate(_CORNERS):
        following = _CORNERS[(index + 1) % 4]
        along, middle = (following - corner) / abs(following - corner), (corner + following) / 2
        inset, flare = CORNER_MOUTH / np.sqrt(2), 0.78
        ends = [(corner + along * inset, -flare), (following - along * inset, flare)]
        if index % 2 == 0:
            jaw = along * SIDE_MOUTH / 2
            ends[1:1] = [(middle - jaw, 0.25), (middle + jaw, -0.25)]
        for pair in zip(ends[::2], ends[1::2], strict=True):
            rings = [_raised(end + depths * along * (slant - 1j), heights) for end, slant in pair]
            meshes.append((np.concatenate(rings), np.concatenate([shapes.lattice(2, 4), caps])))
    return shapes.join(meshes)


def pockets() -> Mesh:
    """Returns six wells, whose walls rise to the rail at the back."""
    meshes = []
    for centre, (inner, outer) in zip(pocket_centres(), _arcs(), strict=True):
        ring = np.concatenate([inner, outer[::-1]])
        tops = np.repeat([-0.001, _TOP], _ARC + 1)
        floor = _raised(ring, -_DEPTH)
        meshes.append(_band(floor, _raised(ring, tops)))
        meshes.append(_band(_raised(centre + 0 * ring, -_DEPTH), floor))
    return shapes.join(meshes)


def frame() -> Mesh:
    """Returns the rails, skirt and legs, which no ball on the cloth can touch."""
    inside = np.concatenate([outer for _, outer in _arcs()])
    half = _HALF + (_CUSHION + _RAIL) * (1 + 1j)
    centres = pocket_centres()[:, None]
    fans = np.where(centres.real == 0, 1.15, 1.9) * np.linspace(-1, 1, _ARC + 1)
    rays = _outward(centres) * np.exp(1j * fans)
    far = (centres + 0.34 * rays).ravel()
    outside = far.real.clip(-half.real, half.real) + 1j * far.imag.clip(-half.imag, half.imag)
    rings = [_raised(inside, _TOP), _raised(outside, _TOP), _raised(outside, -0.2)]
    feet, tops = _raised(0.9 * _CORNERS - _LEG, -HEIGHT), _raised(0.9 * _CORNERS + _LEG, -0.19)
    legs = map(shapes.box, feet, tops)
    return shapes.join([_band(*rings[:2]), _band(*rings[1:]), *legs])


def rack(balls: int) -> Floats:
    """Returns (balls, 3) places in order of number: a diamond for nine, a triangle for fifteen."""
    rows = (1, 2, 3, 2, 1) if balls == 9 else (1, 2, 3, 4, 5)
    pitch = BALL_RADIUS + _RACK_GAP
    places = [
        (LENGTH / 4 + row * np.sqrt(3) * pitch, (2 * index - count + 1) * pitch, BALL_RADIUS)
        for row, count in enumerate(rows)
        for index in range(count)
    ]
    places.insert(8 if balls == 9 else 7, places.pop(4))  # the nine or the eight is in the middle
    return np.array(places)


def _arcs() -> list[tuple[Array, Array]]:
    """Returns each hole's rim, anticlockwise: where it cuts the bed, and where the rail."""
    half, angles = _HALF + _CUSHION * (1 + 1j), np.linspace(0, 2 * np.pi, 1440, endpoint=False)
    arcs = []
    for centre in pocket_centres():
        outward = _HOLE * _outward(centre)
        rim = centre + _HOLE * np.exp(1j * (angles + np.angle(outward) + np.pi))
        on_bed = (np.abs(rim.real) <= half.real) & (np.abs(rim.imag) <= half.imag)
        reach = np.pi - angles[on_bed.argmin()]
        turns = np.linspace(-1, 1, _ARC + 1)
        inner = centre - outward * np.exp(-1j * turns * (np.pi - reach))
        arcs.append((inner, centre + outward * np.exp(1j * turns * reach)))
    return arcs


def _outward(centres: Array) -> Array:
    return np.exp(1j * np.arctan2(np.sign(centres.imag), np.sign(centres.real)))


def _raised(points: Array, heights: Floats | float) -> Floats:
    return np.column_stack([points.real, points.imag, heights + 0 * points.real])


def _band(first: Floats, second: Floats) -> Mesh:
    return np.concatenate([second, first]), shapes.lattice(2, len(first), closed=True)
