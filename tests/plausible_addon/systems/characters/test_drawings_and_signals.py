import bpy
import numpy as np
import pytest
from plausible.core.characters.records import states_shown
from plausible.core.geometry import shapes
from plausible.plausible_addon import verbs
from support.blender import add_goal, add_mesh, key, link, reopen, take_of
from support.characters import add_state, connect, played


def swapper(*names):
    thing = bpy.context.view_layer.objects.active = link("Thing", role="CHARACTER")
    for name in names:
        drawing = add_mesh(name, shapes.ground(1))
        drawing.parent = thing
        add_state(thing, name, kind="OBJECT", drawing=drawing, duration=4)
    connect(thing, *(f"{a} {b}" for a in names for b in names))
    return thing


def shown(obj, frames):
    return states_shown(take_of(obj), 0, (np.array(frames) - 1) / 24)


def test_one_object_is_shown_at_a_time(scene):
    thing = swapper("a", "b", "c")
    bpy.ops.plausible.bake()
    hidden = played(lambda: [each.hide_render for each in thing.children], range(1, 73))
    assert (hidden.sum(axis=1) == 2).all()
    assert (hidden.argmin(axis=1) == shown(thing, range(1, 73))).all()
    assert verbs.check(scene) == []
    bpy.ops.plausible.clear()
    assert not any(e.hide_render or e.hide_viewport or e.animation_data for e in thing.children)


def test_the_drawing_depends_on_the_side_of_the_camera(scene):
    thing, profile = swapper("a"), add_mesh("Profile", shapes.ground(1))
    view = thing.plausible.character.states[0].views.add()
    view.side, view.drawing = "LEFT", profile
    scene.camera = link("Camera", bpy.data.cameras.new(""))
    key(scene.camera, "location", {1: (0, -5, 0), 72: (5, 0, 0)})
    bpy.ops.plausible.bake()
    assert played(lambda: profile.hide_render, [1, 30, 42, 72]).tolist() == [1, 1, 0, 0]


def test_shape_keys_blend_and_each_copy_has_its_own(scene):
    face = bpy.context.view_layer.objects.active = add_mesh("Face", shapes.ground(1))
    blocks = [face.shape_key_add(name=each) for each in ("Basis", 'sm"ile', "frown")]
    before = [each.value for each in blocks]
    bpy.ops.plausible.build_chain()
    bpy.ops.plausible.bake()  # which the copies must not inherit
    bpy.ops.plausible.add_flock(count=2)
    add_goal(face, "STATE", state="frown", frame=20)
    bpy.ops.plausible.bake()
    values = played(lambda: [each.value for each in blocks[1:]], range(1, 73))
    assert values[[0, 19]].tolist() == [[1, 0], [0, 1]]
    assert values.sum(axis=1) == pytest.approx(1)
    assert np.abs(np.diff(values, axis=0)).max() < 0.34
    assert len({each.data.shape_keys.animation_data.action for each in scene.objects}) == 3
    bpy.ops.plausible.clear()
    assert [each.value for each in blocks] == before


def test_grease_pencil_frames_are_states(scene):
    old = bpy.app.version < (4, 3, 0)
    (bpy.ops.object.gpencil_add if old else bpy.ops.object.grease_pencil_add)(type="STROKE")
    pencil = bpy.context.object
    pencil.plausible.role = "CHARACTER"
    next(each for each in pencil.data.layers if each.frames[0] is not None).frames.new(7)
    add_state(pencil, "stroke", kind="FRAME", frame=1)
    add_state(pencil, "blank", kind="FRAME", frame=7)
    connect(pencil, "stroke blank", "blank stroke")
    bpy.ops.plausible.bake()
    modifiers = pencil.grease_pencil_modifiers if old else pencil.modifiers
    assert played(lambda: modifiers[0].offset, [1, 12, 13, 25]).tolist() == [1, 1, 7, 1]
    assert modifiers[0].mode == "FIX"
    bpy.ops.plausible.clear()
    assert not modifiers


@pytest.mark.parametrize("kind", ["PROPERTY", "TRACK"])
def test_a_signal_picks_the_states(scene, kind, tmp_path):
    thing = swapper("down", "up")
    own = thing.plausible.character
    signal = own.signals.add()
    signal.name, signal.kind, signal.strength = "Hand", kind, 6
    if kind == "PROPERTY":
        signal.owner, signal.data_path = link("Hand"), "location.z"
        key(signal.owner, "location", {1: (0, 0, 2), 37: (0, 0, 5)}, "CONSTANT")
    else:
        bpy.data.images.new("", 8, 8).save(filepath=str(tmp_path / "video.png"))
        signal.clip = bpy.data.movieclips.load(str(tmp_path / "video.png"))
        signal.track, signal.reading = signal.clip.tracking.tracks.new(name="Tip").name, "Y"
        for frame, y in ((1, 0.4), (36, 0.4), (37, 0.6)):
            signal.clip.tracking.tracks[0].markers.insert_frame(frame, co=(0.5, y))
    for liked, state in enumerate(own.states):
        state.signal, state.liked = "Hand", liked
    bpy.ops.plausible.bake()
    assert shown(thing, range(1, 73)).tolist() == [0] * 36 + [1] * 36


def test_the_dancer_follows_the_music_that_is_packed_in_the_file(scene, tmp_path):
    bpy.ops.plausible.add_example(name="dancer")
    scene = reopen(tmp_path / "dancer.blend")
    dancer = scene.objects["Dancer"]
    for scene.plausible.seed in range(3):
        bpy.ops.plausible.bake()
        assert (shown(dancer, [30, 55, 222, 246]) < 2).all()
        assert (shown(dancer, [105, 130, 150, 300, 325, 345]) >= 2).mean() > 0.8
