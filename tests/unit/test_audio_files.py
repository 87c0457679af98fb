import struct
import wave
from fractions import Fraction

import av
import numpy as np
import pytest

from simulator import InputError
from simulator.analysis.recordings.channels import read_pair, read_stereo
from simulator.audio.codecs.files import read_mono, write_recording

RATE = 8000
LIST = b"LIST" + struct.pack("<I", 18) + b"INFOISFT" + struct.pack("<I", 6) + b"tests\0"
ID3 = b"ID3\3\0\0\0\0\0\x14" + bytes(20)


def tone(hertz, seconds, rate=RATE):
    return (0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def wav(path, stated=None, trailer=b"", quiet_s=0):
    """Two seconds of sound."""
    write_recording(path, *(np.pad(tone(hertz, 2), (0, quiet_s * RATE)) for hertz in (300, 700)), RATE)
    data = bytearray(path.read_bytes() + trailer)
    if stated is not None:
        data[4:8], data[40:44] = struct.pack("<I", (36 + stated) % 2**32), struct.pack("<I", stated)
    path.write_bytes(data)
    return path


def muxed(path, tracks, codec="libopus", picture_s=0, rate=48_000, **options):
    """Each track is a list of (start in seconds, a row for each channel)."""
    with av.open(str(path), "w", options=options) as container:
        layouts = [("mono", "stereo")[len(track[0][1]) - 1] for track in tracks]
        streams = [container.add_stream(codec, rate=rate, layout=layout) for layout in layouts]
        picture = container.add_stream("libvpx", rate=5, width=32, height=32) if picture_s else None
        packets = []
        for stream, layout, track in zip(streams, layouts, tracks, strict=True):
            for start_s, rows in track:
                for at in range(0, len(rows[0]), 960):
                    frame = av.AudioFrame.from_ndarray(np.array([row[at : at + 960] for row in rows]), "fltp", layout)
                    frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round(start_s * rate) + at
                    packets += stream.encode(frame)
            packets += stream.encode(None)
        for number in range(picture_s * 5):
            frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), number, np.uint8), "rgb24")
            frame.pts = number
            packets += picture.encode(frame)
        container.mux(sorted(packets, key=lambda packet: packet.pts * packet.time_base))
    return path


def sounding(signal, rate):
    """When it starts and stops, in seconds."""
    is_loud = np.abs(signal[: len(signal) // (rate // 100) * (rate // 100)]).reshape(-1, rate // 100).max(axis=1) > 0.07
    return pytest.approx(list(np.flatnonzero(np.diff(is_loud, prepend=False, append=False)) / 100), abs=0.025)


LOW, HIGH = tone(300, 3, 48_000), tone(700, 3, 48_000)
TRAILERS = {
    "none": b"",
    "list": LIST,
    "list and id3": LIST + b"id3 " + struct.pack("<I", len(ID3)) + ID3,
    "id3v1": b"TAG" + b"a title".ljust(125),
}


@pytest.mark.parametrize("trailer", TRAILERS)
@pytest.mark.parametrize("stated", [None, 0, 4, 32_000, 63_996, 0x7FFF_FFFF, 0xFFFF_FFFF])
def test_a_wav_is_read_to_the_end_of_its_audio_whatever_its_header_says(tmp_path, stated, trailer):
    right, read = read_stereo(wav(tmp_path / "a.wav")), read_stereo(wav(tmp_path / "b.wav", stated, TRAILERS[trailer]))
    assert len(read.left) == 2 * RATE
    assert np.array_equal(read[:2], right[:2])


@pytest.mark.parametrize("trailer", [ID3, LIST[:-7], b"abcd\3\0\0\0xyz\0" + LIST, b"abcd\3\0\0\0xyz" + LIST, b"\0"])
def test_what_follows_a_right_header_is_no_audio(tmp_path, trailer):
    assert len(read_stereo(wav(tmp_path / "a.wav", trailer=trailer)).left) == 2 * RATE


def test_silence_after_a_stale_header_is_audio_and_half_a_frame_is_not(tmp_path):
    assert len(read_stereo(wav(tmp_path / "a.wav", 64_000, b"\1\2\3", quiet_s=3)).left) == 5 * RATE


def test_samples_that_look_like_text_are_audio(tmp_path):
    with wave.open(str(path := tmp_path / "a.wav"), "wb") as file:
        file.setparams((1, 1, RATE, 0, "NONE", ""))
        file.writeframes(b"~" * 801)
    path.write_bytes(path.read_bytes() + b"~" * 7199)
    assert len(read_mono(path, RATE)) == RATE


@pytest.mark.parametrize(
    ("name", "codec", "options", "field", "stale"),
    [
        ("a.wav", "pcm_mulaw", {}, b"data", struct.pack("<I", 800)),
        ("a.wav", "pcm_s24le", {}, b"data", struct.pack("<I", 600)),
        ("a.wav", "pcm_s16le", {"rf64": "always"}, b"ds64", struct.pack("<IQQ", 28, 900, 800)),
        ("a.aiff", "pcm_s16be", {}, b"SSND", struct.pack(">I", 808)),
    ],
)
def test_a_stale_header_of_another_kind_is_read_past(tmp_path, name, codec, options, field, stale):
    data = muxed(path := tmp_path / name, [[(0, [LOW])]], codec, **options).read_bytes()
    at = data.index(field) + 4
    path.write_bytes(data[:at] + stale + data[at + len(stale) :])
    assert len(read_mono(path, RATE)) == 3 * RATE


def test_an_unknown_codec_is_refused(tmp_path):
    data = wav(path := tmp_path / "a.wav").read_bytes()
    path.write_bytes(data[:20] + b"\x77\x77" + data[22:])
    with pytest.raises(InputError, match="a codec that FFmpeg does not read"):
        read_stereo(path)


def test_two_wavs_in_one_file_are_refused(tmp_path):
    with pytest.raises(InputError, match="holds a second file"):
        read_stereo(wav(tmp_path / "b.wav", trailer=wav(tmp_path / "a.wav").read_bytes()))


@pytest.mark.parametrize("options", [{}, {"live": "1"}])
@pytest.mark.parametrize(("name", "codec"), [("a.webm", "libopus"), ("a.mkv", "flac")])
def test_a_picture_may_outlast_the_sound(tmp_path, name, codec, options):
    left, _, rate = read_stereo(muxed(tmp_path / name, [[(0, [LOW, HIGH])]], codec, picture_s=9, **options))
    assert len(left) / rate == pytest.approx(3, abs=0.02)


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize(("caller_s", "agent_s"), [(0, 0), (0, 1.5), (1.5, 0), (0, 20), (9000, 9001.5)])
@pytest.mark.parametrize(("name", "codec"), [("a.webm", "libopus"), ("a.mkv", "pcm_s16le")])
def test_a_track_for_each_side_keeps_its_start(tmp_path, name, codec, caller_s, agent_s, channels):
    tracks = [[(caller_s, [LOW] * channels)], [(agent_s, [HIGH[:48_000]] * channels)]]
    left, right, rate = read_stereo(muxed(tmp_path / name, tracks, codec))
    caller_s, agent_s = (each - min(caller_s, agent_s) for each in (caller_s, agent_s))
    assert (sounding(left, rate), sounding(right, rate)) == ([caller_s, caller_s + 3], [agent_s, agent_s + 1])


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.ogg", "libopus")])
def test_other_containers_may_have_a_track_for_each_side(tmp_path, name, codec):
    left, right, rate = read_stereo(muxed(tmp_path / name, [[(0, [LOW])], [(2, [HIGH])]], codec))
    assert (sounding(left, rate), sounding(right, rate)) == ([0, 3], [2, 5])


def test_a_pause_that_was_not_recorded_keeps_its_length(tmp_path):
    tracks = [[(0, [LOW]), (7, [LOW])], [(4, [HIGH[:48_000]])]]
    left, right, rate = read_stereo(muxed(tmp_path / "a.mkv", tracks, "pcm_s16le"))
    assert (sounding(left, rate), sounding(right, rate)) == ([0, 3, 7, 10], [4, 5])


def test_a_track_that_only_mixes_the_two_sides_is_passed_over(tmp_path):
    late = np.concatenate([np.zeros(48_000, np.float32), HIGH[48_000:]])
    left, right, rate = read_stereo(muxed(tmp_path / "a.mkv", [[(0, [LOW + late])], [(0, [LOW, late])]], "flac"))
    assert (sounding(left, rate), sounding(right, rate)) == ([0, 3], [1, 3])


@pytest.mark.parametrize("tracks", [[[LOW], [HIGH], [LOW + HIGH]], [[LOW, HIGH], [tone(1100, 3, 48_000)]]])
def test_tracks_that_are_not_plainly_two_sides_are_refused(tmp_path, tracks):
    with pytest.raises(InputError, match=f"has {len(tracks)} audio tracks.* not clear which are the two sides"):
        read_stereo(muxed(tmp_path / "a.mkv", [[(0, rows)] for rows in tracks], "flac"))


def test_two_files_that_start_apart_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"agent.mka: starts at 2.00 s, and .*caller.mka at 0.00 s"):
        read_pair(
            muxed(tmp_path / "caller.mka", [[(0, [LOW])]], "flac"),
            muxed(tmp_path / "agent.mka", [[(2, [HIGH])]], "flac"),
        )


@pytest.mark.parametrize("share", [0.3, 0.7, 0.99])
@pytest.mark.parametrize("tracks", [[[(0, [LOW, HIGH])]], [[(0, [LOW])], [(1, [HIGH])]]])
def test_a_webm_that_was_cut_short_is_refused(tmp_path, tracks, share):
    data = muxed(path := tmp_path / "a.webm", tracks, picture_s=9).read_bytes()
    path.write_bytes(data[: int(len(data) * share)])
    with pytest.raises(InputError, match="is truncated"):
        read_stereo(path)


def test_a_hole_in_a_webm_is_not_taken_for_silence(tmp_path):
    data = muxed(path := tmp_path / "a.webm", [[(0, [LOW, HIGH])]]).read_bytes()
    path.write_bytes(data[:9000] + bytes(3000) + data[12_000:])
    with pytest.raises(InputError, match="is damaged"):
        read_stereo(path)
