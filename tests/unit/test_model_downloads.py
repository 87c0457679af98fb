"""Which files are asked of Hugging Face, and when. Its client is scripted, and writes a cache as the real one does."""

import hashlib
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import pytest
from huggingface_hub import constants

from simulator.spec.config.models import Models
from simulator.spec.errors import InputError
from simulator.spec.scenario.persona import Persona
from simulator.speech import piper, sounds, whisper_files
from simulator.speech.downloads import HubFiles, files_from_hub
from simulator.speech.voices import PersonaVoice

PINNED, LATEST = "a" * 40, "b" * 40
VOICE = HubFiles("acme/voices", PINNED, ("one.onnx",))
CHECKED_VOICE = VOICE._replace(sha256=hashlib.sha256(b"the voice").hexdigest())


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """`content` maps a repository and a revision to what each of its files holds. Any other gives `status`."""
    hub = SimpleNamespace(content={}, status=404, asked=[])

    def download(repository, file, revision, **_):
        hub.asked.append((repository, revision))
        if (repository, revision) not in hub.content:
            error = OSError()
            error.response = SimpleNamespace(status_code=hub.status)
            raise error
        commit = LATEST if revision == "main" else revision
        path = tmp_path / f"models--{repository.replace('/', '--')}" / "snapshots" / commit / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(hub.content[repository, revision])
        return str(path)

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(whisper_files, "converted", lambda source, name: Path("converted", name))
    monkeypatch.delenv("RINGTEST_WHISPER", raising=False)
    return hub


def fetched(model):
    return (files_from_hub(model, "the voice", "use a folder") / "one.onnx").read_bytes()


@pytest.mark.parametrize("model", [VOICE, CHECKED_VOICE])
def test_the_pinned_commit_is_downloaded_once_though_a_later_one_is_here(hub, model):
    hub.content = {("acme/voices", PINNED): b"the voice", ("acme/voices", "main"): b"retrained"}
    assert fetched(VOICE._replace(revision="main")) == b"retrained"
    assert [fetched(model), fetched(model)] == [b"the voice"] * 2
    assert hub.asked == [("acme/voices", "main"), ("acme/voices", PINNED)]


def test_a_mirror_without_the_commit_serves_only_a_voice_with_a_checksum(hub, capsys):
    hub.content = {("acme/voices", "main"): b"the voice"}
    with pytest.raises(InputError, match=f"was not found.*{PINNED}"):
        fetched(VOICE)
    assert fetched(CHECKED_VOICE) == b"the voice"
    assert "checked by its SHA-256" in capsys.readouterr().err
    hub.asked.clear()
    assert (fetched(CHECKED_VOICE), hub.asked) == (b"the voice", [])


def test_a_voice_that_has_changed_at_a_mirror_is_refused_each_time(hub):
    hub.content = {("acme/voices", "main"): b"retrained"}
    for _ in range(2):
        with pytest.raises(InputError, match="has changed"):
            fetched(CHECKED_VOICE)


def test_the_hubs_rate_limit_is_not_taken_for_a_closed_network(hub):
    hub.status = 429
    with pytest.raises(InputError, match="limits requests"):
        fetched(CHECKED_VOICE)


@pytest.mark.parametrize("name", piper._SHA256)
def test_a_built_in_voice_has_its_checksum(name, monkeypatch):
    monkeypatch.delenv("RINGTEST_VOICES", raising=False)
    model = piper.find_model(name)
    assert hashlib.sha256(Path(f"{model}.json").read_bytes() + model.read_bytes()).hexdigest() == piper._SHA256[name]


def test_a_new_pin_or_a_file_of_the_users_changes_the_key_of_a_voices_clips(tmp_path, monkeypatch):
    def key():
        return str(PersonaVoice.of(Persona(), Models()).identity)

    keys = [key()]
    monkeypatch.setattr(piper, "_COMMIT", LATEST)
    keys.append(key())
    monkeypatch.setenv("RINGTEST_VOICES", str(tmp_path))
    assert key() == keys[-1]
    for content in ("one", "another"):
        for suffix in ("onnx", "onnx.json"):
            (tmp_path / f"{Persona().voice}.{suffix}").write_text(content)
        keys.append(key())
    assert len(set(keys)) == 4


@pytest.mark.parametrize("render", [sounds.bed, sounds.distraction])
def test_a_new_pin_changes_the_key_of_noise_that_is_made_of_speech(render, monkeypatch):
    recipes = []
    monkeypatch.setattr(sounds, "cached_clip", lambda recipe, _: recipes.append(recipe) or ("", None))
    for commit in (PINNED, LATEST):
        monkeypatch.setattr(piper, "_COMMIT", commit)
        render("tv", 8000)
    assert recipes[0] != recipes[1]


PUBLISHED, WEIGHTS = zip(
    ("Systran/faster-whisper-base", "openai/whisper-base"), whisper_files._COMMITS["base"], strict=True
)


def test_whisper_is_loaded_as_it_is_published(hub):
    hub.content = {PUBLISHED: b"", WEIGHTS: b""}
    folder = whisper_files.model_folder()
    assert (folder.name, (folder / "model.bin").is_file(), set(hub.asked)) == (PUBLISHED[1], True, {PUBLISHED})


def test_a_mirror_that_refuses_the_published_whisper_is_reported_and_not_asked_again(hub, capsys):
    hub.content, hub.status = {WEIGHTS: b""}, 403
    folder = whisper_files.model_folder()
    assert folder == Path(f"converted/openai/whisper-base@{WEIGHTS[1][:8]}")
    assert "refuses Systran/faster-whisper-base, so openai/whisper-base is converted" in capsys.readouterr().err
    hub.asked.clear()
    assert (whisper_files.model_folder(), hub.asked) == (folder, [])


def test_a_hub_that_is_down_does_not_change_which_whisper_is_used(hub):
    hub.content, hub.status = {WEIGHTS: b""}, 503
    with pytest.raises(InputError, match=r"Systran/faster-whisper-base.*could not be downloaded"):
        whisper_files.model_folder()
