"""Skin other than the feet is not kept out of the set, so a note must say where it goes in."""

import re

import bpy
import pytest
from plausible.core.geometry import shapes
from support.blender import add_mesh, link, take_of
from support.tails import add_hound, send_over, skin_depths, steps_up_and_down

FRAMES = range(1, 73)
_NOTE = re.compile(
    r"'Hound' has the skin of its bone '(.+)' at least (\S+) cm (inside|through) '(.+)' "
    r"on frame (\d+)\."
)


@pytest.fixture(autouse=True)
def shot(scene):
    scene.frame_end = FRAMES[-1]


def baked_note(rig):
    """Returns the bone, the metres, how it is in, the collider and the frame, or None."""
    bpy.ops.plausible.bake()
    found = next(filter(None, map(_NOTE.match, take_of(rig).notes)), None)
    return found and (found[1], float(found[2]) / 100, found[3], found[4], int(found[5]))


@pytest.mark.parametrize(
    ("shape", "bone", "scale"),
    [
        ((0.15, 0.6, 0.9), "tail2", (1, 1, 1)),
        pytest.param((0.7, 0.1, 0.3), "head", (-1.2, 1.2, 1.2), marks=pytest.mark.slow),
    ],
)
def test_a_tail_or_a_snout_in_the_stairs_is_named_with_its_depth(shape, bone, scale):
    rig = add_hound(*shape)
    rig.scale = scale
    solids = send_over(rig, steps_up_and_down(), (0, -1.7, 0.36))
    named, depth, how, collider, frame = baked_note(rig)
    solid = solids[int(collider.partition(".")[2] or 0)]
    depths = skin_depths(rig.children[0], [solid], FRAMES).max(axis=1)
    assert (named, how) == (bone, "inside")
    assert depths.max() > 0.08
    assert depth == pytest.approx(depths[frame - 1], abs=0.01)
    assert depth > 0.75 * depths.max()


@pytest.mark.slow
def test_a_tail_that_clears_the_stairs_has_no_note():
    rig = add_hound(0.7, 0.6, 0.3)
    solids = send_over(rig, steps_up_and_down(), (0, -1.7, 0.36))
    assert baked_note(rig) is None
    assert skin_depths(rig.children[0], solids, FRAMES).max() < 0.01


@pytest.mark.parametrize(("tail", "is_named"), [(0.035, False), (0.0, True)])
def test_a_tail_that_its_clip_drags_through_level_ground_is_named_only_if_it_is_deep(
    tail, is_named
):
    rig = add_hound(tail=tail)
    solids = send_over(rig, [], (0.5, -1.5, 0))
    assert (baked_note(rig) is not None) == is_named
    assert skin_depths(rig.children[0], solids, FRAMES[::8]).max() > 0.02


@pytest.mark.parametrize("scale", [1, 0.3])
def test_it_stands_on_its_feet_although_its_tail_hangs_lower(scale):
    rig = add_hound(tail=-0.4)
    rig.scale = (scale,) * 3
    send_over(rig, [], (0.5 * scale, -1.5 * scale, 0))
    assert baked_note(rig)[0] == "tail2"
    assert not any("off the ground" in each for each in take_of(rig).notes)
    for frame in FRAMES[::8]:
        bpy.context.scene.frame_set(frame)
        ankles = [rig.matrix_world @ e.head for e in rig.pose.bones if "foot" in e.name]
        assert min(each.z for each in ankles) == pytest.approx(0.05 * scale, abs=0.005)


@pytest.mark.parametrize(
    ("height", "gap"), [(0.2, "20.0 cm off"), (-0.1, "10.0 cm under"), (0, "")]
)
def test_feet_that_are_not_planted_get_a_note_unless_they_start_on_the_ground(height, gap):
    rig = add_hound(tail=0.6)
    rig.location.z, rig.plausible.character.plant_feet = height, False
    send_over(rig, [], None)
    bpy.ops.plausible.solve()
    notes = [each for each in take_of(rig).notes if "not planted" in each]
    assert [f"stays {gap} the ground" in each for each in notes] == [True] * bool(gap)


def test_a_tail_through_a_thin_board_is_named():
    rig = add_hound()
    send_over(rig, [], None)
    add_mesh("Board", shapes.box((-1, 0.74, 0), (1, 0.75, 0.6)), role="COLLIDER")
    bpy.ops.plausible.bake(allow_miss=True)
    assert any("cm through 'Board' on frame" in each for each in take_of(rig).notes)


@pytest.mark.slow
def test_a_head_that_look_at_turns_into_the_ground_is_named():
    rig = add_hound(0.7, 0.15, 0.3)
    solids = send_over(rig, [], None)
    rig.plausible.character.look_at = link("Bone", location=(0, -3, -9))
    named, depth, *_ = baked_note(rig)
    assert named == "head"
    assert depth == pytest.approx(skin_depths(rig.children[0], solids, FRAMES).max(), abs=0.015)
