"""The cache's limit. Keys stand in for speech, since they need no voice."""

import os
import pickle
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from simulator.engine.mixer import Mixer
from simulator.spec.errors import InputError
from simulator.spec.scenario.persona import Persona
from simulator.speech import eviction, whisper_conversion
from simulator.speech.cache import cached_clip, remembered
from simulator.speech.lines import voiced_line
from simulator.speech.render import render_script
from simulator.speech.voices import PersonaVoice
from tests.support.virtual import scenario_of


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RINGTEST_CACHE", str(tmp_path))
    monkeypatch.setenv("RINGTEST_CACHE_LIMIT", "0B")
    return tmp_path


def age(cache, seconds=86_400):
    for path in cache.rglob("*"):
        os.utime(path, (then := path.stat().st_mtime - seconds, then))


def trim_later(cache, seconds=86_400):
    age(cache, seconds)
    eviction.trim_if_due(cache)


def clip(name):
    """Of just over 100 kB."""
    return Path(cached_clip([name], lambda: np.ones(25_000))[0])


def script_of(keys):
    return render_script(scenario_of([{"dtmf": keys}], noise="car"), 8000)


def clips_in(cache):
    return set(cache.glob("clips/*"))


def test_the_least_recently_used_go_first_and_only_down_to_the_limit(cache, monkeypatch):
    monkeypatch.setenv("RINGTEST_CACHE_LIMIT", "1GB")
    remembered(["stale"], lambda: "first")
    remembered(["used"], lambda: "first")
    for name in "abcd":
        age(cache)
        clip(name)
    wanted = {clip("d"), clip("a")}
    remembered(["used"], lambda: "second")
    monkeypatch.setenv("RINGTEST_CACHE_LIMIT", "250kB")
    trim_later(cache)
    assert clips_in(cache) == wanted
    assert [remembered([name], lambda: "second") for name in ("used", "stale")] == ["first", "second"]


def test_rendering_trims_the_cache_but_not_for_each_clip(cache):
    first = {clip(name) for name in "abc"}
    assert clips_in(cache) == first
    age(cache, 61)
    assert {clip("d")} == clips_in(cache)


def test_a_script_keeps_its_clips_for_as_long_as_it_is_alive(cache):
    script_of("1")  # so that the next finds its clips in the cache
    script = script_of("1")
    script_of("2")
    trim_later(cache)
    assert clips_in(cache) == {Path(sound.path) for sound in (script.bed, *script.lines.values())}
    del script
    trim_later(cache)
    assert not clips_in(cache)
    assert not list(cache.glob("leases/*.lease"))


def test_a_script_keeps_its_clips_on_its_way_to_another_process_and_until_that_is_killed(cache):
    script = script_of("1")
    age(cache)
    sent = pickle.dumps(script)
    del script
    trim_later(cache, 61)
    holds = "import pickle, sys; script = pickle.load(sys.stdin.buffer); print(flush=True); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", holds], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdin.write(sent)
        holder.stdin.flush()
        holder.stdout.readline()
        trim_later(cache)
        assert len(clips_in(cache)) == 2
        holder.kill()
    trim_later(cache)
    assert not clips_in(cache)


def test_a_media_process_takes_no_lease():
    of_the_run = pickle.loads(pickle.dumps(script_of("1")))
    assert of_the_run.lease is not None
    assert pickle.loads(pickle.dumps(of_the_run)).lease is None


def test_a_script_that_can_get_no_lease_carries_its_audio(cache):
    (cache / "leases").write_text("in the way, as a read-only or full disk would be")
    script = script_of("1")
    for path in clips_in(cache):
        path.unlink()
    (keys,) = script.actions
    assert len(Mixer(script, seed=0).signal_of(keys)) == keys.length


def test_pauses_stay_in_place_when_an_evicted_part_is_said_another_way(monkeypatch):
    def line(samples):
        monkeypatch.setattr(PersonaVoice, "say", lambda *_: [np.full(samples, 0.1, np.float32)])
        return voiced_line("Well [pause 1s] now.", Persona(), 8000)

    first = line(4000)
    for path in set(Path(first.path).parent.iterdir()) - {Path(first.path)}:
        path.unlink()
    second = line(6000)
    assert np.flatnonzero(np.load(second.path) == 0)[0] == second.pauses[0].start == 6000


def test_what_a_killed_process_left_is_removed_and_models_and_other_files_are_not(cache):
    kept = ["whisper/base/model.bin", "clips/mine.npy", "clips/tmpnew.part"]
    for name in [*kept, "clips/tmpold.part", "whisper/tmpold.part/model.bin"]:
        (cache / name).parent.mkdir(parents=True, exist_ok=True)
        (cache / name).write_text("content")
    age(cache)
    os.utime(cache / "clips/tmpnew.part", (time.time(),) * 2)
    eviction.trim_if_due(cache)
    assert {str(path.relative_to(cache)) for path in cache.glob("[cw]*/**/*.*")} == set(kept)


@pytest.mark.parametrize("limit", ["500", "lots", "-1GB", "2 zb"])
def test_a_limit_that_is_no_size_is_refused(monkeypatch, limit):
    monkeypatch.setenv("RINGTEST_CACHE_LIMIT", limit)
    with pytest.raises(InputError, match=r"RINGTEST_CACHE_LIMIT.*like 500MB"):
        script_of("1")


def test_the_scripts_of_a_large_matrix_share_their_open_files(cache):
    scripts = [pickle.loads(pickle.dumps(script_of(keys))) for keys in "123"]
    trim_later(cache)
    assert (len(list(cache.glob("leases/*.lease"))), len(clips_in(cache))) == (1, len(scripts) + 1)


def test_the_umask_says_who_else_may_read_a_clip_or_a_converted_model(monkeypatch):
    monkeypatch.setattr(whisper_conversion, "_convert", lambda source, destination: None)
    before = os.umask(0o027)
    try:
        made = [clip("shared"), whisper_conversion.converted(Path("weights"), "model")]
    finally:
        os.umask(before)
    assert [path.stat().st_mode & 0o777 for path in made] == [0o640, 0o750]
