"""Blender's rigid body constraints, judged by Blender's own simulation of them."""

import bpy
import numpy as np
import pytest
from plausible.plausible_addon.verbs import check
from support.blender import add_ball, add_floor, key, link, matrices, positions, take_of
from support.joints import add_joint, add_rigid, played_by_both

pytest.importorskip("rapier3d")
ops = bpy.ops.plausible
TURNS = ("ang_x", "ang_y", "ang_z")
TILTED = (0.3, 0.5, 0.2)


def limits(**ranges):
    values = {}
    for axis, (lower, upper) in ranges.items():
        values |= {
            f"use_limit_{axis}": True,
            f"limit_{axis}_lower": lower,
            f"limit_{axis}_upper": upper,
        }
    return values


def spring(axis, stiffness, damping):
    return {
        f"use_spring_{axis}": True,
        f"spring_stiffness_{axis}": stiffness,
        f"spring_damping_{axis}": damping,
    }


def only(axis, lower=1, upper=-1):
    """Locks every axis but one, which is free unless it is given limits."""
    locked = {f"{kind}_{each}": (0, 0) for kind in ("lin", "ang") for each in "xyz"}
    return limits(**locked | {axis: (lower, upper)})


CONSTRAINTS = {
    "fixed": ("FIXED", {}),
    "point": ("POINT", {}),
    "hinge": ("HINGE", {}),
    "hinge with limits": ("HINGE", limits(ang_z=(-0.2, 0.5))),
    "slider": ("SLIDER", limits(lin_x=(-0.2, 0.5))),
    "piston": ("PISTON", limits(lin_x=(-0.1, 0.3), ang_x=(-0.2, 0.5))),
    **{f"generic {e}": ("GENERIC", only(e, -0.2, 0.5)) for e in ("lin_y", *TURNS)},
    **{f"sprung {e}": ("GENERIC_SPRING", only(e, -0.2, 0.5)) for e in ("lin_z", *TURNS)},
    "spring": ("GENERIC_SPRING", only("lin_z") | spring("z", 60, 3)),
    "old spring": ("GENERIC_SPRING", only("lin_z") | spring("z", 60, 0.5) | {"spring_type": "SPRING1"}),
    "torsion spring": ("GENERIC_SPRING", only("ang_x") | spring("ang_x", 15, 0.5)),
}  # fmt: skip


@pytest.fixture
def post():
    return add_rigid("Post", 0.1, (0, 0, 3), "PASSIVE")


@pytest.fixture
def bob():
    return add_rigid("Bob", (0.4, 0.3, 0.2), (0.3, 0.5, 0))


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize("name", CONSTRAINTS)
def test_each_type_moves_as_in_blender(post, bob, name, swapped):
    kind, values = CONSTRAINTS[name]
    add_joint(kind, *((bob, post) if swapped else (post, bob)), rotation=TILTED, **values)
    theirs, ours = played_by_both(bob)
    assert np.abs(ours - theirs).max() < (0.12 if name == "point" else 0.05)  # that one tumbles


@pytest.mark.parametrize("kind", ["lin", "ang"])
def test_a_motor_drives_as_in_blender(scene, post, bob, kind):
    scene.use_gravity = False
    add_joint("PISTON", post, bob, rotation=TILTED)
    add_joint("MOTOR", post, bob, rotation=TILTED, **{f"use_motor_{kind}": True})
    theirs, ours = played_by_both(bob)
    assert np.abs(theirs[-1] - theirs[0]).max() > 0.2
    assert np.abs(ours - theirs).max() < 0.02


@pytest.mark.parametrize(
    ("substeps", "threshold", "breaks"), [(10, 0.07, 1), (10, 0.09, 0), (20, 0.05, 0)]
)
def test_a_weight_breaks_a_joint_as_in_blender(scene, post, bob, substeps, threshold, breaks):
    scene.rigidbody_world.substeps_per_frame = substeps
    add_joint("FIXED", post, bob, bob.location, use_breaking=True, breaking_threshold=threshold)
    for each in played_by_both(bob):
        assert each[-1, 2, 3] == pytest.approx(-4.9 * breaks, abs=0.15)


@pytest.mark.parametrize("threshold", [1, 3, 6])
def test_a_blow_breaks_a_joint_and_carries_on_as_in_blender(post, bob, threshold):
    bob.location, bob.plausible.surface.restitution = (0, 0, 0), 0
    add_rigid("Hammer", 0.2, (0, 0, 1), mass=1)
    add_joint("FIXED", post, bob, use_breaking=True, breaking_threshold=threshold)
    theirs, ours = played_by_both(bob)
    assert (theirs[-1, 2, 3] < -1) == (threshold < 4)
    assert ours[-1, 2, 3] == pytest.approx(theirs[-1, 2, 3], rel=0.12, abs=1e-3)


@pytest.mark.parametrize("threshold", [3, 8])
def test_a_jerk_on_its_limit_breaks_a_joint_as_in_blender(post, bob, threshold):
    values = {"use_breaking": True, "breaking_threshold": threshold, **only("lin_z", -0.5, 0)}
    add_joint("GENERIC", post, bob, bob.location, **values)
    theirs, ours = played_by_both(bob)
    assert ours[-1, 2, 3] == pytest.approx(theirs[-1, 2, 3], abs=0.1)


def test_the_slowest_motor_keeps_turning(post, bob):
    add_joint("HINGE", post, bob, bob.location)
    values = {"use_motor_ang": True, "motor_ang_target_velocity": 0.002}
    add_joint("MOTOR", post, bob, bob.location, (0, np.pi / 2, 0), **values)
    assert played_by_both(bob, 49)[1][-1, 1, 0] == pytest.approx(0.004, rel=0.1)


@pytest.mark.parametrize("role", ["NONE", "COLLIDER"])
def test_a_keyed_end_pulls_a_body_that_hung_still(post, bob, role):
    post.plausible.role, post.rigid_body.kinematic, bob.location = role, True, (0, 0, 2)
    key(post, "location", {20: (0, 0, 3), 40: (1, 0, 3.5)}, "BEZIER")
    add_joint("POINT", post, bob, (0, 0, 3))
    ours, frames = played_by_both(bob, 48)[1], range(1, 49)
    assert np.linalg.norm(ours[:, :3, 3] - positions(post, frames), axis=1) == pytest.approx(
        1, abs=2e-3
    )


def test_a_key_lets_a_joint_go_wherever_the_playhead_is(scene, post, bob):
    key(
        add_joint("FIXED", post, bob).rigid_body_constraint,
        "enabled",
        {1: True, 25: False},
        "CONSTANT",
    )
    heights = played_by_both(bob, 37)[1][:, 2, 3]
    assert heights[:25] == pytest.approx(0, abs=1e-3)
    assert heights[-1] == pytest.approx(-9.81 / 8, abs=0.02)
    assert check(scene) == []


@pytest.mark.parametrize("held_by", ["the body", "its child"])
def test_a_joint_that_rides_on_its_body_stays_fresh(scene, post, bob, held_by):
    if held_by == "its child":
        add_joint("HINGE", post, bob, (0.3, 0, 0), TILTED).parent = bob
    else:
        bpy.ops.rigidbody.constraint_add(type="SLIDER")
        bob.rigid_body_constraint.object1, bob.rigid_body_constraint.object2 = post, bob
        bob.rotation_euler = TILTED
    played_by_both(bob)
    assert check(scene) == []


def test_joined_bodies_that_do_not_collide_still_hold_together(post, bob):
    tail = add_rigid("Tail", 0.2, (1, 0.5, 0))
    tail.plausible.collides = False
    add_joint("POINT", post, bob)
    add_joint("FIXED", bob, tail)
    ours = played_by_both(bob)[1]
    assert (np.linalg.inv(ours) @ matrices(tail, range(1, 26)))[:, 0, 3] == pytest.approx(
        0.7, abs=3e-3
    )


def test_a_scene_in_centimetres_has_its_limits_in_centimetres(scene, post, bob):
    scene.unit_settings.scale_length = 0.01
    bob.scale = (30, 30, 30)
    add_joint("GENERIC", post, bob, **only("lin_z", -50, 0))
    assert played_by_both(bob)[1][-1, 2, 3] == pytest.approx(-50, abs=0.1)


@pytest.mark.parametrize(
    ("other", "words"), [(None, "needs two objects"), ("Nail", "'Nail' has no role")]
)
def test_an_ignored_joint_is_named_even_after_a_solve(other, words):
    add_floor()
    ball = add_ball()
    ops.solve()
    add_joint("POINT", other and link(other, bpy.data.meshes.new(other)), ball)
    ops.bake()
    assert "'Joint' is ignored" in take_of(ball).notes[0]
    assert words in take_of(ball).notes[0]


@pytest.mark.parametrize(
    "fault", ["Hand Back", "Adopt", "motor_lin_max_impulse", "same frame", "Engine"]
)
def test_a_joint_that_cannot_be_honoured_gets_a_sentence(scene, post, bob, fault):
    bob.plausible.role = "BODY"
    constraint = add_joint("MOTOR", post, bob).rigid_body_constraint
    if fault == "Hand Back":
        bob.plausible.body.use_end_frame = True
    elif fault == "Adopt":
        post.rigid_body.type = "ACTIVE"
    elif fault == "Engine":
        scene.plausible.engine = "EXACT"
    elif fault == "same frame":
        post.plausible.role, own = "BODY", post.plausible.body
        own.use_release_frame, own.release_frame = True, 10
        key(post, "location", {1: (0, 0, 3), 10: (1, 0, 3)})
    else:
        key(constraint, fault, {1: 0, 10: 1})
    with pytest.raises(RuntimeError, match=f"The joint 'Joint'.*{fault}"):
        ops.bake()
    assert not scene.plausible.takes


def test_a_body_needs_no_collider(scene):
    ball, scene.frame_end = add_ball(), 25
    ops.bake()
    assert positions(ball, [25])[0, 2] == pytest.approx(0.6 - 9.81 / 2, abs=1e-3)
    assert "no collider to hit" in take_of(ball).notes[0]
