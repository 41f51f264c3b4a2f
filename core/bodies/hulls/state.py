"""The rigid bodies of many worlds as one flat table, and their shapes padded to one size."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...geometry.convex import Solid
from ...geometry.sweep import skin
from ...maths.rows import Rows
from ...maths.vectors import Bools, Floats, Ints, dot, floats, norm, unit
from ..setup import BodySetup

_SKEW = np.cross(np.eye(3)[:, None], np.eye(3)).transpose(0, 2, 1).reshape(3, 9)
_EYE = np.eye(3)
CALM_STEPS = 3  # after which a body that lies still is asleep
NO_EDGE = 2.0  # pads `PaddedShapes.edge_reaches`: a cosine that nothing reaches
SUNK = 1.5  # skins; a body that is deeper in anything is lifted out
TURN = 0.3  # radians that a body near anything turns in one step


@dataclass(eq=False)
class RigidStates(Rows):
    ids: Ints  # world x bodies + body
    bodies: Ints
    times: Floats
    ends: Floats
    positions: Floats
    frames: Floats  # (rigids, 3, 3) from its own axes to the world's
    velocities: Floats  # (rigids, 6): linear, then angular
    calm: Ints  # steps for which it has lain nearly still
    carried: Bools  # whether it is still inside what threw it


class PaddedShapes:
    """One row for each body of a setup. A sphere has no vertices, edges or faces."""

    def __init__(self, setup: BodySetup) -> None:
        solids = [body.hull and body.hull.solid for body in setup.bodies]

        def each_solid(read: Callable[[Solid], Floats], *shape: int, fill: float = 0.0) -> Floats:
            values = {index: read(each) for index, each in enumerate(solids) if each}
            rows = np.full((len(solids), max(map(len, values.values()), default=1), *shape), fill)
            for index, each in values.items():
                rows[index, : len(each)] = each
            return rows

        self.is_sphere = ~setup.tumbles
        self.vertices = each_solid(lambda solid: solid.vertices, 3)
        self.normals = each_solid(lambda solid: solid.normals, 3)
        self.offsets = each_solid(lambda solid: solid.offsets, fill=1e9)
        # (bodies, edges, 3, 3): the start, from there to the end, and the mean of the two normals
        self.edges = each_solid(_edge_vectors, 3, 3)
        # The cosine of the widest angle from that mean at which something can touch the edge.
        self.edge_reaches = each_solid(_edge_reaches, fill=NO_EDGE)
        self.radii = setup.column("radius")
        self.inner_radii = setup.column("inner_radius")
        self.skins = skin(self.radii)
        self.inertias = floats([body.mass * body.shape.inertia for body in setup.bodies])
        self.inverse_inertias = floats(np.linalg.inv(self.inertias))
        self.inverse_masses = 1 / setup.column("mass")
        moments = np.linalg.eigvalsh(self.inertias)
        self.tumbles = moments[:, 0] < 0.999 * moments[:, 2]  # whether its spin changes in flight


def _edge_vectors(solid: Solid) -> Floats:
    starts, ends = solid.vertices[solid.edges].transpose(1, 0, 2)
    return np.stack([starts, ends - starts, unit(solid.normals[solid.sides].sum(axis=1))], axis=1)


def _edge_reaches(solid: Solid) -> Floats:
    bends = np.arccos(np.clip(dot(*solid.normals[solid.sides].transpose(1, 0, 2)), -1, 1))
    return np.cos(bends / 2 + TURN)


def skew(vectors: Floats) -> Floats:
    """(count, 3, 3) matrices that take the cross product with each vector."""
    return (vectors @ _SKEW).reshape(-1, 3, 3)


def turned(frames: Floats, turns: Floats) -> Floats:
    """By (count, 3) rotation vectors about the world's axes."""
    angles = norm(turns)[:, None, None] + 1e-30
    axes = skew(turns) / angles
    return (_EYE + np.sin(angles) * axes + (1 - np.cos(angles)) * (axes @ axes)) @ frames


def applied(matrices: Floats, vectors: Floats) -> Floats:
    return np.einsum("nij,nj->ni", matrices, vectors)


def undone(frames: Floats, vectors: Floats) -> Floats:
    """From the world's axes to each body's own."""
    return np.einsum("nji,nj->ni", frames, vectors)
