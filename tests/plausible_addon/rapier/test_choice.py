"""Each island gets its own engine, and what does not touch a body does not change it."""

from dataclasses import replace

import numpy as np
import pytest
from plausible.core import Body, PlausibleError, Surface, finish
from plausible.core.bodies.engine_choice import as_in_take
from plausible.core.bodies.joints import Joint
from plausible.core.bodies.solve import solve_props
from plausible.core.geometry import shapes
from plausible.plausible_addon.rapier.engine import RapierEngine
from support.dice import DICE, TABLE, on_table, prop, thrown
from support.engines import automatic, engines_of
from support.sets import collider


def heap(count=4, x=1.0, first=10):
    """Dice that are dropped flat on each other."""
    dull = Surface(0.1, 0.9, 0, 0.02, 0.02)
    return [
        prop(DICE[6], (x + 0.001 * n, 0, 0.009 + 0.018 * n), number=first + n, surface=dull)
        for n in range(count)
    ]


def test_dice_stay_exact_beside_a_stack_and_neither_changes_the_other():
    die = thrown(y=0.5)
    together = automatic(on_table(die, *heap(), *heap(3, -1.0, 20), end=1.0))
    assert engines_of(together) == ["Exact"] + ["Rapier"] * 7
    assert np.array_equal(
        together.positions[0, 0], automatic(on_table(die, end=1.0)).positions[0, 0]
    )
    assert np.array_equal(
        together.positions[0, 1:5], automatic(on_table(*heap(), end=1.0)).positions[0]
    )


def test_balls_in_a_row_stay_exact_and_balls_in_a_tube_are_a_pile():
    row = [Body("B", 0.02, (0.04 * n, 0, 0.02), (n == 0, 0, 0), identity=n + 1) for n in range(5)]
    assert set(engines_of(automatic(on_table(*row, end=0.5)))) == {"Exact"}
    tube = collider(shapes.lathe([(0.025, 0), (0.025, 1)], 12))
    column = [
        replace(e, position=(0.001 * n, 0, 0.03 + 0.05 * n), velocity=(0, 0, 0))
        for n, e in enumerate(row)
    ]
    assert set(engines_of(automatic(on_table(*column, colliders=(TABLE, tube), end=1.5)))) == {
        "Rapier"
    }


def test_a_take_keeps_its_engines():
    setup = on_table(thrown(y=0.5), *heap(), end=0.5)
    take = finish(solve_props(setup, None, RapierEngine))
    stored = as_in_take(setup, type(take).from_bytes(take.to_bytes()), RapierEngine)
    assert [e.engine for e in stored.bodies] == [e.engine for e in automatic(setup).setup.bodies]


@pytest.mark.parametrize(
    ("changes", "factory", "message"),
    [
        (
            {"joints": (Joint("Hinge", 0, 1, (0, 0, 1)),)},
            None,
            "'Hinge' needs Rapier, which is not",
        ),
        (
            {"joints": (Joint("Hinge", 0, 1, (0, 0, 1)),), "engine": "EXACT"},
            RapierEngine,
            "Set the",
        ),
        ({"engine": "RAPIER"}, None, "'Prop 0' .* not installed"),
    ],
)
def test_what_needs_an_engine_that_it_cannot_have_is_refused(changes, factory, message):
    with pytest.raises(PlausibleError, match=message):
        finish(solve_props(on_table(thrown(), **changes), None, factory))
