import av
import numpy as np
import pytest

from simulator.audio.codecs.files import read_mono
from simulator.audio.codecs.g711 import PCMA, PCMU
from simulator.audio.dsp.levels import active_level_db, level_db
from simulator.spec.errors import InputError
from simulator.spec.loading.references import LOOPS, SOUNDS
from simulator.spec.scenario.persona import Persona
from simulator.speech import piper, sounds
from simulator.speech.lines import recorded_line, voiced_line
from tests.support.sound import silence, speech, tone, write_wav

LINE = "I would like a table on Friday at seven."


@pytest.mark.parametrize(("codec", "name"), [(PCMU, "pcm_mulaw"), (PCMA, "pcm_alaw")])
def test_g711_decodes_as_ffmpeg_does_and_encodes_to_the_nearest_level(codec, name):
    decoder = av.CodecContext.create(name, "r")
    decoder.sample_rate, decoder.layout = 8000, "mono"
    levels = decoder.decode(av.Packet(bytes(range(256))))[0].to_ndarray()[0]
    assert codec.decode(bytes(range(256))).tolist() == levels.tolist()
    samples = np.arange(-32768, 32768, 7).astype(np.int16)
    error = np.abs(codec.decode(codec.encode(samples).tobytes()).astype(int) - samples)
    assert (error == np.abs(samples[:, None].astype(int) - levels).min(axis=1)).all()


def test_the_active_level_ignores_pauses():
    line = speech(LINE)
    spaced = np.concatenate([line, silence(5), line, silence(5)])
    assert level_db(spaced) < level_db(line) - 4
    assert active_level_db(spaced, 8000) == pytest.approx(level_db(line), abs=0.7)


def test_a_recorded_line_keeps_its_samples_and_loses_its_silent_ends(tmp_path):
    signal = np.concatenate([silence(0.5), tone(0.4), silence(1), tone(0.3), silence(0.7)])
    clip = recorded_line(str(write_wav(tmp_path / "a.wav", signal)), 8000)
    assert np.allclose(clip.signal, signal[4000:17600], atol=1e-4)
    assert clip.pauses == ((3200, 11200),)


def test_a_changed_file_is_not_taken_from_the_cache(tmp_path):
    lengths = [len(recorded_line(str(write_wav(tmp_path / "a.wav", tone(s))), 8000).signal) for s in (1, 2)]
    assert lengths == [8000, 16000]


def test_a_bad_audio_file_names_the_cause(tmp_path):
    with pytest.raises(InputError, match="is silent"):
        recorded_line(str(write_wav(tmp_path / "quiet.wav", silence(1))), 8000)
    (tmp_path / "text.wav").write_text("not audio")
    with pytest.raises(InputError, match=r"text\.wav: is not audio"):
        recorded_line(str(tmp_path / "text.wav"), 8000)


def test_a_playlist_cannot_pull_in_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_wav(tmp_path / "other.wav", tone(1))
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(InputError):
        read_mono(tmp_path / "list.wav", 8000)


def test_real_files_in_unusual_encodings_decode(recordings):
    lengths = [len(read_mono(file, 8000)) for file in (recordings / "formats").iterdir()]
    assert min(lengths) > 1000


def test_a_thinking_pause_is_exactly_as_long_as_written():
    clip = voiced_line("On Friday [pause 1.5s] at seven.", Persona(), 8000)
    (pause,) = clip.pauses
    assert pause.length == 12000
    assert not clip.signal[pause.start : pause.end].any()
    assert clip.signal[pause.start - 8 : pause.start].any()
    assert clip.signal[pause.end : pause.end + 8].any()


def test_speech_is_the_same_from_a_cold_cache_and_is_not_made_twice(tmp_path, monkeypatch):
    first = speech(LINE)
    monkeypatch.setenv("RINGTEST_CACHE", str(tmp_path))
    assert np.array_equal(speech(LINE), first)
    monkeypatch.setattr(piper, "synthesise", None)
    assert np.array_equal(speech(LINE), first)


@pytest.mark.parametrize(("pace", "semitones"), [(1.3, 0), (0.8, 0), (1, 3), (1, -3)])
def test_pace_and_pitch_change_independently(pace, semitones):
    def length_and_pitch(**persona):
        signal = voiced_line(LINE, Persona(**persona), 8000).signal
        frames = [frame for frame in signal[: len(signal) // 400 * 400].reshape(-1, 400) if frame.std() > 0.06]
        periods = [40 + np.correlate(frame, frame, "full")[439:530].argmax() for frame in frames]
        return len(signal), -12 * np.log2(np.median(periods))

    (length, pitch), (new_length, new_pitch) = (
        length_and_pitch(),
        length_and_pitch(pace=pace, pitch_semitones=semitones),
    )
    assert length / new_length == pytest.approx(pace, rel=0.1)
    assert new_pitch - pitch == pytest.approx(semitones, abs=1.2)


@pytest.mark.parametrize("name", LOOPS)
def test_a_bed_loops_without_a_click(name):
    bed = sounds.bed(name, 8000).signal
    assert abs(bed[0] - bed[-1]) < np.percentile(np.abs(np.diff(bed)), 99)


@pytest.mark.parametrize("name", SOUNDS)
def test_a_built_in_sound_is_loud_and_does_not_clip(name):
    sound = sounds.distraction(name, 8000).signal
    assert level_db(sound) > -35
    assert np.abs(sound).max() < 1
