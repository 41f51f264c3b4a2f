"""Samples at the impacts, judged by Blender's own mixdown."""

import wave

import bpy
import numpy as np
import pytest
from plausible.core.geometry import shapes
from plausible.plausible_addon.host import versions
from plausible.plausible_addon.scene.sequencer import strips_of
from plausible.plausible_addon.verbs import sounds
from support.blender import add_ball, add_floor, add_mesh, motion_of, reopen

ops = bpy.ops.plausible
RATE = 48_000
with_sound = pytest.mark.skipif(not versions.HAS_SOUND, reason="this build has no sound")


def click(path, seconds=0.01):
    path.parent.mkdir(exist_ok=True)
    with wave.open(str(path), "w") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.full(round(seconds * RATE), 2**14, "<i2").tobytes())
    return str(path)


def strips():
    return sorted(strips_of(bpy.context.scene, "SOUND"), key=versions.strip_frames)


def files():
    return [bpy.path.basename(each.sound.filepath) for each in strips()]


def heard(ball):
    events = motion_of(ball).events
    return events.times[events.speeds >= 0.25], events.speeds[events.speeds >= 0.25]


@pytest.fixture
def ball(scene, tmp_path):
    add_floor()
    thing = add_ball()
    thing.plausible.sound.samples = click(tmp_path / "ball.wav")
    ops.bake()
    return thing


@with_sound
@pytest.mark.parametrize("fps", [24, 60])
def test_the_mixdown_has_each_impact_on_time_and_as_loud_as_it_is_hard(scene, ball, tmp_path, fps):
    scene.render.fps, scene.frame_end = fps, 3 * fps
    ops.bake()
    ops.add_sounds()
    path = str(tmp_path / "mix.wav")
    bpy.ops.sound.mixdown(filepath=path, container="WAV", codec="PCM", format="S16", accuracy=16)
    with wave.open(path) as file:
        levels = np.frombuffer(file.readframes(10**7), "<i2")[:: file.getnchannels()] / 2**15
    edges = np.flatnonzero(np.diff(levels > 0.005)).reshape(-1, 2)
    times, speeds = heard(ball)
    assert edges[:, 0] / RATE == pytest.approx(times, abs=0.001)
    assert np.diff(edges)[:, 0] / RATE == pytest.approx(0.01, abs=0.001)
    peaks = levels[edges.sum(axis=1) // 2]
    assert peaks / peaks[0] == pytest.approx(speeds / speeds[0], abs=0.01)


@with_sound
def test_only_unedited_strips_are_replaced_or_cleared(scene, ball, tmp_path):
    top = getattr(scene.sequence_editor_create(), versions.STRIPS)
    music = top.new_sound("Music", ball.plausible.sound.samples, 1, 1)
    ops.add_sounds()
    count = len(strips())
    strips()[1].volume = 0.123
    strips()[2].keyframe_insert("volume")
    edited = {music, *strips()[1:3]}
    ops.add_sounds()
    assert len(strips()) == count == len(heard(ball)[0]) + 1
    top.remove(strips()[-1])
    ops.bake()  # which changes nothing
    assert len(strips()) == count - 1
    ball.plausible.body.velocity, scene.render.fps = (0, 0, 2), 30
    ops.bake()
    ours = [each for each in strips() if each not in edited]
    starts = [versions.strip_frames(e)[0] + 30 * versions.sound_offset(e) for e in ours]
    assert starts == pytest.approx(1 + 30 * heard(ball)[0][: len(ours)], abs=1e-3)
    ops.clear()
    assert set(strips()) == edited
    assert set(bpy.data.sounds) == {each.sound for each in edited}


def frames_of(chosen):
    return [versions.strip_frames(e)[0] + 24 * versions.sound_offset(e) for e in chosen]


@with_sound
def test_relative_paths_and_new_names_double_no_sound(ball, tmp_path):
    ops.add_sounds()
    count, strips()[0].volume = len(strips()), 0.5
    ball.name = "Renamed"
    reopen(tmp_path / "shot.blend")
    bpy.ops.file.make_paths_relative()
    assert strips()[1].sound.filepath == "//ball.wav"
    ops.add_sounds()
    assert len(strips()) == count


@with_sound
def test_an_edited_strip_neither_holds_the_others_back_nor_brings_them_back(scene, ball):
    ops.add_sounds()
    first, edited = frames_of(strips()), strips()[0]
    edited.volume, ball.plausible.body.speed = 0.5, 1.3
    ops.solve()
    stray, unbaked = sounds.add_sounds(scene, [ball], 0.25, 300)
    assert f"'{edited.name}', have moved" in stray
    assert "Press Bake" in unbaked
    ball.plausible.body.speed = 1
    ops.bake()
    assert frames_of(strips()) == pytest.approx(first, abs=1e-3)
    ops.remove_sounds()
    ball.plausible.body.speed = 1.3
    ops.bake()
    assert strips() == [edited]


@with_sound
def test_a_material_sounds_where_it_is_hit_from_a_relative_folder(scene, tmp_path):
    near, far = shapes.box((-1, -1, -1), (0.5, 1, 0)), shapes.box((0.5, -1, -1), (9, 1, 0))
    both = np.vstack([near[0], far[0]]), np.vstack([near[1], far[1] + 8])
    floor = add_mesh("Floor", both, role="COLLIDER")
    for name in ("Plain", "Metal"):
        floor.data.materials.append(bpy.data.materials.new(name))
    floor.data.polygons.foreach_set("material_index", [0] * 12 + [1] * 12)
    click(tmp_path / "wood.wav")
    for name in "abc":
        click(tmp_path / "metal" / f"{name}.wav")
    (tmp_path / "metal" / "notes.txt").write_text("Recorded on a tray")
    floor.plausible.sound.samples = "//wood.wav"
    bpy.data.materials["Metal"].plausible.sound.samples = "//metal/"
    add_ball(velocity=(1, 0, 0))
    ops.solve()
    reopen(tmp_path / "shot.blend")
    ops.add_sounds()
    assert files()[0] == "wood.wav"
    assert set(files()[1:]) <= {"a.wav", "b.wav", "c.wav"}
    assert all(a != b for a, b in zip(files(), files()[1:], strict=False))
    assert all(each.sound.filepath.startswith("//") for each in strips())


@with_sound
def test_two_bodies_that_meet_sound_once_each(scene, tmp_path):
    scene.use_gravity = False
    for name, x in (("a", -1), ("b", 1)):
        one = add_ball(name, location=(x, 0, 0), velocity=(-x, 0, 0))
        one.plausible.sound.samples = click(tmp_path / f"{name}.wav")
    ops.solve()
    ops.add_sounds()
    assert sorted(files()) == ["a.wav", "b.wav"]


@with_sound
def test_too_many_are_thinned_with_a_note(scene, ball):
    (note,) = sounds.add_sounds(scene, [ball], 0.25, 2)
    assert "2 are placed" in note
    assert len(strips()) == 2
    assert strips()[0].volume == 1


@with_sound
@pytest.mark.parametrize(
    ("name", "words"),
    [("gone.wav", "are not at"), ("bad.wav", "can read"), ("empty", "no sound files")],
)
def test_a_bad_file_gets_a_sentence_and_changes_nothing(ball, tmp_path, name, words):
    ops.add_sounds()
    before = strips()
    (tmp_path / "bad.wav").write_text("no sound")
    (tmp_path / "empty").mkdir()
    ball.plausible.sound.samples = str(tmp_path / name)
    with pytest.raises(RuntimeError, match=f"'Ball'.*{words}"):
        ops.add_sounds()
    assert strips() == before


def test_presets_neither_lose_nor_carry_samples(ball, tmp_path):
    bpy.context.view_layer.objects.active, path = ball, tmp_path / "mine.toml"
    ops.save_preset(filepath=str(path))
    ops.load_preset(filepath=str(path))
    assert "ball.wav" not in path.read_text()
    assert ball.plausible.sound.samples.endswith("ball.wav")


@pytest.mark.skipif(versions.HAS_SOUND, reason="this build has sound")
def test_a_build_without_sound_says_so(ball):
    with pytest.raises(RuntimeError, match="has no sound"):
        ops.add_sounds()
