"""The parts cover the mesh, stand out little from it, and have the mass of the real thing."""

import numpy as np
import pytest
from plausible.core.bodies.shapes.fitting import FitOptions, fit_shape
from plausible.core.bodies.shapes.parts import Capsule, Cylinder, Polytope
from plausible.core.errors import SetupError
from plausible.core.geometry import convex, shapes
from plausible.core.maths import rotations
from plausible.core.maths.vectors import area_vectors, norm, unit
from plausible.core.work import finish
from support import solids

pytestmark = pytest.mark.slow

TURN = rotations.to_matrix(rotations.from_turn(np.array([0.4, -0.9, 0.3])))
LEGS = [shapes.box((x, y, 0), (x + 0.06, y + 0.06, 0.72)) for x in (-0.5, 0.5) for y in (-0.3, 0.3)]
TABLE = shapes.join([shapes.box((-0.6, -0.4, 0.7), (0.6, 0.4, 0.75)), *LEGS])


def fit(mesh, **options):
    return finish(fit_shape("Prop", *mesh, FitOptions(**options)))


def turned(mesh):
    return mesh[0] @ TURN.T + (0.3, 0.2, -0.1), mesh[1]


def heights_above(fitted, points):
    """How far each point is outside the nearest polytope, by its planes. Negative is inside."""
    heights = []
    for part in fitted.parts:
        corners = part.vertices + fitted.centre
        normals = unit(area_vectors(corners[finish(convex.hull_triangles(corners, 1e-6))]))
        heights.append((points @ normals.T - (corners @ normals.T).max(axis=0)).max(axis=1))
    return np.min(heights, axis=0)


@pytest.mark.parametrize(
    "mesh",
    [
        solids.mug(),
        shapes.lathe([(0, 0), (0.03, 0), (0.04, 0.1)], 32),
        turned(solids.torus(sides=160, rings=40)),
        (TABLE[0], TABLE[1][:-3, ::-1]),
    ],
    ids=["islands that cross", "a single wall", "dense", "open and inside out"],
)
def test_the_parts_cover_the_mesh(mesh):
    fitted = fit(mesh)
    assert 1 < len(fitted.parts) <= 64
    assert heights_above(fitted, np.vstack([mesh[0], shapes.scatter(*mesh, 2000, 1)])).max() < 1e-6


def test_a_ring_keeps_its_hole_and_has_the_inertia_of_a_torus():
    fitted, angles = fit(solids.torus(rings=24)), np.linspace(0, 2 * np.pi, 400)
    hole = 0.058 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    assert len(fitted.parts) <= 26
    assert heights_above(fitted, hole).min() > 0
    assert fitted.hull.inertia[2, 2] == pytest.approx(0.07**2 + 0.75 * 0.01**2, rel=0.01)


def test_a_mug_is_empty_down_to_its_bottom():
    profile = [
        (0, solids.MUG_BOTTOM + 1e-4),
        (0.028, solids.MUG_BOTTOM + 1e-4),
        (0.034, 0.014),
        (0.034, 0.1),
    ]
    assert (
        heights_above(fit(solids.mug()), shapes.scatter(*shapes.lathe(profile), 3000, 0)).min() > 0
    )


def test_an_open_mesh_has_the_mass_of_its_shell():
    fitted = fit(shapes.lathe([(0, 0), (0.04, 0), (0.04, 0.1)], 64))
    assert fitted.centre == pytest.approx((0, 0, 0.05 * 0.2 / 0.24), abs=1e-4)


def test_islands_that_overlap_are_not_weighed_twice():
    arm, post = shapes.box((0, 0, 0), (3, 1, 1)), shapes.box((0, 0, 0), (1, 1, 3))
    assert fit(shapes.join([arm, post])).centre == pytest.approx((1.1, 0.5, 1.1), abs=0.02)


def test_a_table_is_five_boxes_every_time():
    first, second = fit(TABLE), fit(TABLE)
    assert len(first.parts) == 5
    assert [e.vertices.tobytes() for e in first.parts] == [
        e.vertices.tobytes() for e in second.parts
    ]


@pytest.mark.parametrize("sides", [16, 33, 256])
def test_a_cylinder_is_recognised_however_it_is_turned(sides):
    (part,) = fit(turned(solids.cylinder(0.3, 0.2, sides))).parts
    assert isinstance(part, Cylinder)
    assert (part.radius, part.half_length) == pytest.approx((0.3, 0.1), rel=2e-3)
    assert abs(part.axis @ TURN[:, 2]) == pytest.approx(1)


def test_a_capsule_is_recognised():
    (part,) = fit(turned(solids.capsule(0.02, 0.1))).parts
    assert isinstance(part, Capsule)
    assert (part.radius, part.half_length) == pytest.approx((0.02, 0.05), rel=1e-3)


def test_a_bottle_touches_the_floor_with_its_cylinder_alone():
    body, *ends = fit(solids.bottle()).parts
    assert body.radius == pytest.approx(0.035)
    assert max(norm(each.vertices[:, :2]).max() for each in ends) < 0.0348


def test_a_dumbbell_has_true_cylinders_among_its_parts():
    weight, triangles = solids.cylinder(0.1, 0.1)
    weights = [(weight + np.array([0, 0, z]), triangles) for z in (-0.2, 0.2)]
    parts = fit(shapes.join([*weights, shapes.box((-0.01, -0.01, -0.2), (0.01, 0.01, 0.2))])).parts
    assert [type(each) for each in parts] == [Cylinder, Cylinder, Polytope]


def test_a_tube_is_no_cylinder_and_a_pencil_keeps_its_sides():
    tube = shapes.lathe([(0.04, 0), (0.05, 0), (0.05, 0.1), (0.04, 0.1), (0.04, 0)], 24)
    assert {type(each) for each in fit(tube).parts} == {Polytope}
    assert not fit(solids.cylinder(0.004, 0.17, 6)).parts
    assert not fit(solids.cylinder(0.012, 0.002), keeps_facets=True).parts


def test_a_mesh_that_cannot_be_split_is_named():
    wires = [shapes.box((x, y, 0), (x + 0.01, y + 0.01, 7)) for x, y in np.ndindex(8, 8)]
    vertices, triangles = shapes.join(wires)
    lattice = shapes.join([(np.roll(vertices, each, axis=1), triangles) for each in range(3)])
    with pytest.raises(SetupError, match=r"'Prop' is too intricate.*Shape to Hull"):
        fit(lattice)


def test_a_mesh_with_no_area_is_named():
    with pytest.raises(SetupError, match="'Prop' has no surface"):
        fit((np.array([(0.0, 0, 0), (1, 0, 0), (2, 0, 0)]), np.array([(0, 1, 2)])))
