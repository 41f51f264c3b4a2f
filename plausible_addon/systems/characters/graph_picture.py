"""A picture of a chain: its states in a ring, numbered as in the list."""

import numpy as np

from ....core.maths.vectors import Floats

_SIZE = 384
_BACKGROUND, _LINE, _MARKED = (0.16, 0.16, 0.16), (0.62, 0.62, 0.62), (1.0, 0.62, 0.2)
_ON_GROUND, _IN_AIR = (0.5, 0.78, 0.5), (0.45, 0.72, 0.95)
# Three pixels by five, a row in each octal digit, from the top.
_DIGITS = (0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71111, 0o75757, 0o75717)


def paint_graph(
    airborne: tuple[bool, ...], edges: tuple[tuple[int, int, float], ...], current: int
) -> Floats:
    """An edge is a source, a target and a probability."""
    count = len(airborne)
    radius = min(0.075, 0.95 / count) * _SIZE
    outwards = 1j * np.exp(-2j * np.pi * np.arange(count) / count)
    middle = _SIZE * (0.5 + 0.5j)
    nodes = middle + outwards * (0.49 * _SIZE - 2.2 * radius)
    pixels = np.tile(_BACKGROUND, (_SIZE, _SIZE, 1))
    for colour, marked in ((_LINE, False), (_MARKED, True)):
        ink = np.zeros((_SIZE, _SIZE))
        for source, target, probability in edges:
            if (source == current) == marked:
                points = _arrow(nodes[source], nodes[target], outwards[source], radius)
                _stroke(ink, points, 0.35 + 0.65 * probability)
        pixels += ink[..., None] * (colour - pixels)
    for number, node in enumerate(nodes):
        colour = _MARKED if number == current else _IN_AIR if airborne[number] else _ON_GROUND
        _disc(pixels, node, radius, colour)
        _label(pixels, node, str(number), int(radius / 4.7))
    return np.dstack([pixels, np.ones((_SIZE, _SIZE))])


def _arrow(start: complex, end: complex, outwards: complex, radius: float) -> np.ndarray:
    """Returns points along it. It bows to one side, so that the way back has its own line."""
    shares = np.linspace(0, 1, 2 * _SIZE)
    if start == end:
        line = start + outwards * radius * (1.3 - 0.8 * np.exp(2j * np.pi * shares))
    else:
        line = start + (end - start) * (shares - 0.45j * shares * (1 - shares))
    line = line[np.abs(line - end) > radius + 1]
    if len(line) < 2:
        return line
    back = (line[-2] - line[-1]) / abs(line[-2] - line[-1])
    fan = np.exp(0.4j * np.linspace(-1, 1, 7))
    barbs = np.outer(fan, np.linspace(0, min(0.6 * radius, 13), 16))
    return np.append(line, line[-1] + back * barbs)


def _stroke(ink: Floats, points: np.ndarray, strength: float) -> None:
    for step in (0, 1, 1j, 1 + 1j):
        cells = np.floor(points.real) + 1j * np.floor(points.imag) + step
        cover = np.clip(1.45 - np.abs(cells - points), 0, 1) * strength
        rows, columns = np.clip([cells.imag, cells.real], 0, _SIZE - 1).astype(np.int64)
        np.maximum.at(ink, (rows, columns), cover)


def _disc(pixels: Floats, centre: complex, radius: float, colour: tuple[float, ...]) -> None:
    rows, columns = (
        slice(max(int(each - radius) - 1, 0), min(int(each + radius) + 2, _SIZE))
        for each in (centre.imag, centre.real)
    )
    y, x = np.ogrid[rows, columns]
    cover = np.clip(radius + 0.5 - np.abs(x + 1j * y - centre), 0, 1)
    pixels[rows, columns] += cover[..., None] * (colour - pixels[rows, columns])


def _label(pixels: Floats, centre: complex, text: str, scale: int) -> None:
    if scale:
        bits = 3 * np.arange(5)[:, None] + [2, 1, 0]
        glyphs = np.hstack([np.pad(_DIGITS[int(e)] >> bits & 1, ((0, 0), (0, 1))) for e in text])
        rows, columns = np.kron(glyphs[:, :-1], np.ones((scale, scale))).nonzero()
        bottom = round(centre.imag - rows.max() / 2)
        pixels[rows + bottom, columns + round(centre.real - columns.max() / 2)] = 0.05
