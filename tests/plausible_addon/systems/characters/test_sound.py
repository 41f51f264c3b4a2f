"""A sound is heard where Blender plays it."""

import wave

import bpy
import numpy as np
import pytest
from plausible.plausible_addon.host.versions import HAS_SOUND, STRIPS
from plausible.plausible_addon.scene.shot import Shot
from plausible.plausible_addon.systems.characters.signal_levels import levels_of
from support.blender import link

pytestmark = pytest.mark.skipif(not HAS_SOUND, reason="this build of Blender has no sound")
RATE = 24_000


@pytest.fixture
def add_beep(tmp_path):
    """Adds two seconds of sound on frame 5, of which only the third quarter is not silence."""
    seconds = np.arange(2 * RATE) / RATE
    with wave.open(path := str(tmp_path / "beep.wav"), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        samples = 20_000 * np.sin(2000 * seconds) * (np.abs(seconds - 1.25) < 0.25)
        file.writeframes(samples.astype("<i2").tobytes())
    return lambda scene: strips(scene).new_sound("Beep", path, 1, 5)


def strips(scene):
    return getattr(scene.sequence_editor_create(), STRIPS)


def middle_heard(scene):
    signal = link("Thing", role="CHARACTER").plausible.character.signals.add()
    signal.kind, frames = "LOUDNESS", np.arange(1.0, 73)
    return frames[levels_of(Shot(scene), signal, frames) > 0.5].mean() + 0.5


@pytest.mark.parametrize("offset", [0.0, 0.25, -0.25])
def test_a_strip_with_an_offset(scene, add_beep, offset, tmp_path):
    strip = add_beep(scene)
    if not hasattr(strip, "sound_offset"):
        pytest.skip("this Blender has no sound offset")
    strip.sound_offset = offset
    bpy.ops.sound.mixdown(filepath=str(tmp_path / "mix.wav"), container="WAV", codec="PCM")
    with wave.open(str(tmp_path / "mix.wav")) as file:
        mixed = np.frombuffer(file.readframes(-1), "<i2")[:: file.getnchannels()]
        played = 1 + 24 * np.flatnonzero(np.abs(mixed) > 5000).mean() / file.getframerate()
    assert played == pytest.approx(35 + 24 * offset, abs=0.5)
    assert middle_heard(scene) == pytest.approx(played, abs=1)


def test_an_edit_in_another_scene_that_shows_this_one(scene, add_beep):
    edit = bpy.data.scenes.new("Edit")
    add_beep(edit)
    strips(edit).new_scene("Shot", scene, 2, 11)
    assert middle_heard(scene) == pytest.approx(25, abs=1)


@pytest.mark.skipif(bpy.app.version < (5, 0, 0), reason="the sequencer shows the active scene")
def test_the_sequencers_own_scene(scene, add_beep):
    edit = bpy.data.workspaces[0].sequencer_scene = bpy.data.scenes.new("Edit")
    add_beep(edit)
    assert middle_heard(scene) == pytest.approx(35, abs=1)
