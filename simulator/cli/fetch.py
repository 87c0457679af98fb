"""`ringtest fetch`."""

from collections.abc import Mapping
from pathlib import Path

from simulator.api.options import load_scenarios
from simulator.audio.codecs import g711
from simulator.report.text import count_of, printable
from simulator.spec.config.config import library_folder, load_models
from simulator.spec.config.models import Plugin
from simulator.spec.loading.library import BUILT_IN, SUITES, Library, files_under
from simulator.spec.scenario.binding import with_stand_in_values
from simulator.spec.scenario.call_language import language_option
from simulator.speech import plugins, recognition
from simulator.speech.cache import cache_folder
from simulator.speech.render import render_script
from simulator.speech.voices import prepare_voice
from simulator.speech.whisper_files import larger_model, model_folder
from simulator.tape.tape import MAX_RECORDING_RATE


def fetch_models(
    names: list[str], variables: Mapping[str, str], config: Path | None, language: str | None = None
) -> None:
    """Lines are rendered too, since those of a vendor's voice need the network, and the rest delay the first call."""
    folder, models = library_folder(config), load_models(config)
    if (code := language_option(language)) and not names:
        names = ["smoke", "batteries"]

    def everything(kind: str) -> list[Path]:
        folders = dict.fromkeys((BUILT_IN / kind, folder / kind))
        return [each for each in folders if not names and any(each.glob("*.*"))]

    suites = BUILT_IN / "scenarios" / SUITES  # which are long, and partly need an extra
    files = Library(folder, variables=variables).files
    usual = [str(file) for each in everything("scenarios") for file in files(each) if suites not in file.parents]
    scenarios = [each.scenario for each in load_scenarios(names or usual, folder, variables, language=code)]
    personas = [Library(folder).persona_file(file) for each in everything("personas") for file in files_under(each)]
    by_voice = {each.voice: each for each in (*personas, *(scenario.persona for scenario in scenarios))}
    for voice, persona in sorted(by_voice.items()):
        prepare_voice(persona, models)
        print(printable(f"ok  voice {voice}"), flush=True)
    if isinstance(recogniser := models.recogniser, Plugin) and recogniser.plugin in plugins.RECOGNISERS:
        plugins.check_recogniser(recogniser, None)  # not a vendor's, which has nothing to download and needs its key
        print(f"ok  recogniser {recogniser.plugin}", flush=True)
    languages = dict.fromkeys(each.language_code for each in by_voice.values())
    for spoken in languages:
        recognition.prepare(spoken)
    print("ok  Whisper", flush=True)
    for larger in sorted(filter(None, set(map(larger_model, languages)))):
        model_folder(larger)
        print("ok  the larger Whisper, for second opinions", flush=True)
    for scenario in scenarios:
        for rate in (g711.RATE, MAX_RECORDING_RATE):
            render_script(with_stand_in_values(scenario, None), rate, models)
    from huggingface_hub.constants import HF_HUB_CACHE

    print(f"ok  the lines and noise of {count_of(len(scenarios), 'call')}")
    print("For a machine with no network, copy these two folders, and set these variables to the copies:")
    print(printable(f"  HF_HUB_CACHE={HF_HUB_CACHE}\n  RINGTEST_CACHE={cache_folder()}"))
