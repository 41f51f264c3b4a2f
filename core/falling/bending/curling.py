"""How the air curls a sheet in flight.

The air's whole load follows from the sheet's acceleration. Spread evenly it would bend nothing,
since the sheet's weight and inertia are spread evenly too. What bends it is the rest:

- Gliding, the pressure is a thin aerofoil's. Its even part, 2 / (pi sqrt(1 - x^2)) of the mean,
  peaks at the edges, and turns them towards the lift.
- Across that flow the lift is elliptic, as on a wing, so the ends of a narrow sheet droop.
- Broadside, it is highest in the middle, about as (1 - x^2)^(1/4), so the ends droop.

The moment of each about the middle of a free beam gives a curvature, which the sheet follows as a
damped spring at the frequency of that beam's first mode.
"""

import numpy as np

from ...maths import rotations
from ...maths.vectors import Array, Bools, Floats, at_index, dot, norm
from ..setup import FallSetup
from .flexure import mean_rises

# The moments, in units of the mean pressure times the square of half the length
_GLIDING, _ELLIPTIC, _BROADSIDE = 2 / np.pi - 0.5, 4 / (3 * np.pi) - 0.5, 0.458 - 0.5
_FIRST_MODE = 22.37  # of a free beam, in units of sqrt(stiffness / mass) / length^2
_SLOWEST = 7.0  # rad/s; a limp sheet is moved by the air, and not by its own spring
_DAMPING = 0.35  # of critical
_MOST_SLOPE = 0.95  # radians at its tip; a large bend sheds its load
_AIR_STRIDE = 0.25  # seconds between readings of the air's velocity
_FLATTENING = 0.2  # seconds in which the ground takes out the whole of a curl, at the quickest
_FURTHEST = 3.0  # radii ahead in which the set is looked for
_ROOM = 0.003  # metres that a curl keeps from the ground


def free_curls(
    setup: FallSetup, bounds: Floats, positions: Array, turns: Array, sizes: Floats, flying: Bools
) -> Array:
    """Returns (frames, leaves, 3) curls. `turns` are of the sheets' own axes."""
    assert setup.flexure is not None
    times, radius, gravity = setup.flexure.frames, setup.outline.radius, setup.sheet.gravity
    spans = np.diff(times).astype(np.float32)[:, None, None]
    chords = np.diff(positions, axis=0) / spans
    loads, flows = np.zeros_like(positions), np.zeros_like(positions)
    loads[1:-1] = np.diff(chords, axis=0) * (2 / gravity / (spans[1:] + spans[:-1]))
    flows[1:-1] = (chords[1:] + chords[:-1]) / 2
    flows -= _air(setup, times, positions, flying)
    loaded = flying & np.roll(flying, 1, axis=0)  # or the jolt of its release would count

    w, x, y, z = np.ascontiguousarray(turns[loaded].T)
    axes = (
        (0.5 - y * y - z * z, x * y + w * z, x * z - w * y),
        (x * y - w * z, 0.5 - x * x - z * z, y * z + w * x),
        (x * z + w * y, y * z - w * x, 0.5 - x * x - y * y),
    )  # halves of them
    flow, load = flows[loaded].T, (loads[loaded] + setup.vertical.astype(np.float32)).T
    u, v, through = (a * flow[0] + b * flow[1] + c * flow[2] for a, b, c in axes)
    weights = 2 * sum(a * b for a, b in zip(axes[2], load, strict=True))
    across = u * u + v * v + 1e-12
    gliding = across / (across + through * through)
    halves = ((bounds[1] - bounds[0]) / 2).astype(np.float32) ** 2
    # Its reach along the flow is that of the ellipse in its bounds.
    along = _GLIDING * gliding * (halves[0] * u * u + halves[1] * v * v) / across / across
    targets = np.stack([along * u * u, along * v * v, along * u * v])
    longer = int(halves.argmax())
    slenderness = (1 - halves.min() / halves.max()) ** 2  # a broad sheet cannot bend both ways
    sideways = slenderness * gliding * (v, u)[longer] ** 2 / across
    targets[longer] += (_ELLIPTIC * sideways + _BROADSIDE * (1 - gliding)) * halves[longer]
    limpness = (radius * (sizes / setup.flexure.length) ** 3).astype(np.float32)
    targets *= weights * np.broadcast_to(limpness, loaded.shape)[loaded]
    wanted = np.zeros_like(positions)
    wanted[loaded] = _limited(targets.T)

    stiffness = np.sqrt(gravity * setup.flexure.length**3)
    rates = np.maximum(_FIRST_MODE * stiffness / (4 * halves.max() * sizes**2), _SLOWEST)
    return _sprung(wanted, np.diff(times), rates[:, None])


def clear_shares(
    setup: FallSetup, bounds: Floats, positions: Array, turns: Array, sizes: Floats,
    flying: Bools, curls: Array, stride: int,
) -> Array:  # fmt: skip
    """Returns the (frames, leaves) share of each curl that leaves the sheet clear of the ground.

    That is the plane through the nearest point of the set, as found on every `stride`th frame.
    """
    assert setup.flexure is not None
    times, radius = setup.flexure.frames, setup.outline.radius
    shares = flying.astype(np.float32)
    frames, leaves = flying[::stride].nonzero()
    if setup.colliders and len(frames):
        frames = frames * stride
        places = positions[frames, leaves].astype(np.float64)
        onward = positions[np.minimum(frames + stride - 1, len(times) - 1), leaves] - places
        reach = radius * sizes[leaves]
        reach += np.minimum(norm(onward), _FURTHEST * reach)
        near = setup.scenery.nearest(places, reach, times[frames])
        found = near.found
        normals, leaves = near.normals[found], leaves[found]
        levels = dot(places[found], normals) - near.times[found]
        x, y = (e.ravel() / radius for e in np.meshgrid(*np.linspace(bounds[0], bounds[1], 3).T))
        rises = np.array([x * x / 2, y * y / 2, x * y]) - mean_rises(bounds, radius)[:, None]
        thickness = np.abs(setup.outline.points[:, 2]).max() / radius
        for later in range(stride):
            own = np.minimum(frames[found] + later, len(times) - 1), leaves
            tilts = rotations.rotate(rotations.inverse(turns[own]), normals)
            heights = (dot(positions[own], normals) - levels - _ROOM) / (radius * sizes[leaves])
            room = heights - thickness + tilts[:, 0] * x[:, None] + tilts[:, 1] * y[:, None]
            dips = -(rises.T @ curls[own].T) * tilts[:, 2]
            allowed = np.where(dips > 0, np.maximum(room, 0.0) / (np.abs(dips) + 1e-12), 1.0)
            lying = np.clip(10 * (heights - thickness), 0.0, 1.0)
            shares[own] = np.minimum(shares[own], np.minimum(allowed.min(axis=0), lying))
    limit_flattening(times, shares)
    return shares


def limit_flattening(times: Floats, shares: Array) -> None:
    """Lowers (frames, leaves) shares of a shape, so that none changes more quickly than a sheet can."""
    steps = (np.diff(times) / _FLATTENING).tolist()
    for frame, step in enumerate(steps):
        np.minimum(shares[frame + 1], shares[frame] + step, out=shares[frame + 1])
    for frame, step in reversed(list(enumerate(steps))):
        np.minimum(shares[frame], shares[frame + 1] + step, out=shares[frame])


def _air(setup: FallSetup, times: Floats, positions: Array, flying: Bools) -> Array:
    """Returns the (frames, leaves, 3) velocity of the air."""
    stride = max(round(_AIR_STRIDE / float(np.diff(times).mean())), 1)
    knots = np.minimum(np.arange(0, len(times) + stride, stride), len(times) - 1)
    around = np.logical_or.reduceat(flying, knots, axis=0)
    rows, leaves = (around | np.roll(around, 1, axis=0)).nonzero()
    air = np.zeros((len(knots), *positions.shape[1:]), dtype=np.float32)
    if len(rows):
        places = positions[knots[rows], leaves].astype(np.float64)
        air[rows, leaves] = setup.air_at(places, times[knots[rows]])
    return at_index(air, np.arange(len(times)) / stride)


def _limited(curls: Array) -> Array:
    slopes = (
        np.sqrt(curls[:, 0] ** 2 + curls[:, 1] ** 2 + 2 * curls[:, 2] ** 2) / _MOST_SLOPE + 1e-9
    )
    return curls * (np.tanh(slopes) / slopes)[:, None]


def _sprung(wanted: Array, spans: Floats, rates: Floats) -> Array:
    """Returns how damped springs follow (frames, leaves, lanes) values; exactly, at any rate."""
    poles = rates * (-_DAMPING + 1j * np.sqrt(1 - _DAMPING**2))
    at_rest = np.complex64(1 - 1j * _DAMPING / np.sqrt(1 - _DAMPING**2))
    decays = {each: np.exp(poles * each).astype(np.complex64) for each in set(spans.round(6))}
    found, swing = wanted.copy(), np.zeros(wanted.shape[1:], np.complex64)
    for frame, span in enumerate(spans.round(6), 1):
        swing = (swing + at_rest * (wanted[frame - 1] - wanted[frame])) * decays[span]
        found[frame] += swing.real
    return np.clip(found, -1.0, 1.0)
