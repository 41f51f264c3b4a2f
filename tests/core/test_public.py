import dataclasses
import typing

import pytest
from plausible import core
from plausible.core.geometry import shapes
from support.sets import ball_on

CLASSES = [each for name in core.__all__ if isinstance(each := getattr(core, name), type)]


def own_classes(hint):
    if isinstance(hint, type) and hint.__module__.startswith("plausible."):
        return {hint}
    return {found for each in typing.get_args(hint) for found in own_classes(each)}


@pytest.mark.parametrize("kind", [each for each in CLASSES if each is not core.Rollouts])
def test_a_public_class_is_described_and_built_from_public_types(kind):
    assert not kind.__doc__.startswith(f"{kind.__name__}(")  # as a dataclass writes for itself
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    assert {found for each in fields for found in own_classes(each.type)} <= set(CLASSES)


def test_methods_keep_the_names_that_they_were_released_with():
    setup = ball_on(shapes.ground(4), (0, 0, 0.5), end=1.0)
    assert core.simulate(setup).cliques(0).tolist() == [0]
    assert core.finish(core.solve_bodies(setup)).clique_of(0) == [0]
    assert setup.pairing is setup.materials


def test_a_body_with_an_arrival_ends_where_it_is_given():
    vertices, triangles = shapes.box((-0.05,) * 3, (0.05,) * 3)
    hull, _ = core.finish(core.Hull.of("Block", vertices, triangles))
    block = core.Body(
        "Block", 0.05 * 3**0.5, (0.2, 0.1, 0.05), hull=hull,
        arrival=core.PlannedArrival(vertices, triangles, fall_height=0.4),
    )  # fmt: skip
    setup = core.BodySetup((block,), (core.Collider("Floor", *shapes.ground(4)),), end=3.0)
    (motion,) = core.finish(core.solve_bodies(setup)).motions
    assert motion.positions[0, 2] > 0.3
    assert motion.positions_at(3.0) == pytest.approx(block.position, abs=0.001)
