"""Seeded random settings, for every role: most give a finite bake, and a refusal names the object."""

import os

import bpy
import numpy as np
import pytest
from plausible.core.errors import PlausibleError
from plausible.core.work import finish
from plausible.plausible_addon import verbs
from plausible.plausible_addon.verbs.registry import settings_groups, system_for
from support.blender import add_ball, add_floor, add_goal
from support.roles import MODELS, add_model, cast, looks

pytestmark = pytest.mark.slow

SEEDS = range(int(os.environ.get("PLAUSIBLE_SEEDS", 8)))
ODD_GRAVITY = {3: (0, 0, 0), 7: (2, -1, -4)}  # some roles must refuse these, so they are few
SLOW_BY_DESIGN = ("resolution", "rain_rate", "count", "hull_faces", "substeps")


def shake(owner, random):
    """Some settings go to an end of their sliders, to zero, or to a few times what they were."""
    for each in owner.bl_rna.properties:
        name, value = each.identifier, getattr(owner, each.identifier)
        if each.is_hidden or name in SLOW_BY_DESIGN or name.endswith("_map"):
            continue
        if isinstance(value, bpy.types.PropertyGroup):
            shake(value, random)
        elif random.random() > 0.2:
            continue
        elif each.type == "BOOLEAN":
            setattr(owner, name, not value)
        elif each.type == "ENUM":
            setattr(owner, name, random.choice(each.enum_items.keys()))
        elif each.type in ("FLOAT", "INT"):
            ends = np.clip([each.soft_min, each.soft_max, 0], -20, 20)
            values = [random.choice([*ends, v * random.uniform(0, 4)]) for v in np.ravel(value)]
            values = [round(v) if each.type == "INT" else v for v in values]
            setattr(owner, name, values if each.array_length else values[0])


def bakes(role, seed):
    """Returns whether it did. If not, it has checked the refusal."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    random = np.random.default_rng([seed, len(role), ord(role[0])])
    scene.frame_end = int(random.choice([1, 2, 12, 12]))
    scene.plausible.variability = random.choice([0, 1, 1, 3])
    scene.gravity = ODD_GRAVITY.get(seed % 8, (0, 0, -9.81))
    add_floor(8)
    thing = cast(add_model(role), role)
    for name in (*settings_groups(role), "surface"):
        shake(getattr(thing.plausible, name), random)
    takes_goals = role != "BODY" and not (role == "FALLER" and thing.plausible.faller.arranged)
    if system_for(role).goal_kinds and takes_goals and random.random() < 0.5:
        add_goal(thing, "REST", (*random.uniform(-0.3, 0.3, 2), 0))
    before = looks(thing, [1])
    try:
        finish(verbs.bake(scene, [thing], allow_miss=True))
    except PlausibleError as error:
        assert f"'{thing.name}'" in str(error), seed
        assert not thing.plausible.ledger, seed
        print(f"Seed {seed} is refused: {error}")
        baked = False
    else:
        baked = True
        assert thing.plausible.ledger, seed
        assert np.isfinite(looks(thing, [1, 1.5, 7, 12])).all(), seed
        assert verbs.check(scene) == [], seed
        verbs.clear(scene, [thing])
    assert looks(thing, [1]) == pytest.approx(before), seed
    return baked


@pytest.mark.parametrize("role", MODELS)
def test_most_settings_bake_and_the_rest_are_refused_by_name(role):
    baked = [seed for seed in SEEDS if bakes(role, seed)]
    assert len(baked) > len(SEEDS) / 2


def test_too_many_frames_or_bodies_are_refused(scene):
    add_floor()
    ball, scene.frame_end = add_ball(), 1_000_000
    with pytest.raises(RuntimeError, match="over 20,000 frames"):
        bpy.ops.plausible.bake()
    scene.frame_end = 10
    for _ in range(10_000):
        scene.collection.objects.link(ball.copy())
    with pytest.raises(RuntimeError, match="over 10,000 bodies"):
        bpy.ops.plausible.bake()
