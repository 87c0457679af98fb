"""`ringtest fetch`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from more_itertools import flatten, map_reduce, unique_everseen
from rich.console import Console

from simulator.api.options import load_scenarios
from simulator.audio.codecs import g711
from simulator.languages import language_for
from simulator.report.progress import RunProgress
from simulator.report.text import count_of, printable
from simulator.runs.execute.preflight import by_voice, refuse_together
from simulator.spec.config.config import library_folder, load_models
from simulator.spec.config.models import Models, Plugin
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.library import BUILT_IN, SUITES, Library, files_under
from simulator.spec.loading.selectors import is_a_selector, picked, why_none
from simulator.spec.scenario.binding import with_stand_in_values
from simulator.spec.scenario.call_language import language_option
from simulator.spec.scenario.persona import Persona
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.secrets import Secrets
from simulator.speech import plugins, recognition
from simulator.speech.cache import cache_folder
from simulator.speech.lines import VoicedText
from simulator.speech.render import render_script, texts_to_voice
from simulator.speech.sounds import talk_in
from simulator.speech.unrendered import check_voice, render_line
from simulator.speech.voices import PersonaVoice, prepare_voice
from simulator.speech.whisper_files import larger_model, model_folder, model_for
from simulator.tape.tape import MAX_RECORDING_RATE

_RATES = (g711.RATE, MAX_RECORDING_RATE)


def fetch_models(
    names: list[str],
    variables: Mapping[str, str],
    config: Path | None,
    language: str | None = None,
    persona: str | None = None,
) -> None:
    """Lines are rendered too, since those of a vendor's voice need the network, and the rest delay the first call."""
    folder, models, code = library_folder(config), load_models(config), language_option(language)
    library = Library(folder, variables=variables, language=code)
    is_bare = not (names or code or persona)
    if is_bare:
        personas, scenarios = _the_usual(library, models)
    elif persona and not names:
        personas, scenarios = _picked(library, persona), []
    else:
        loaded = load_scenarios(names or ["smoke", "batteries"], folder, variables, persona, language=code)
        personas = [] if names else _speakers_of(code, library)
        scenarios = [each.scenario for each in loaded]
    scenarios = [with_stand_in_values(each, None) for each in scenarios]
    lines = [line for each in scenarios for line in texts_to_voice(each, Secrets())]
    in_their_beds = [line for each in personas for line in talk_in(each.noise.bed, each.language_code)]
    callers = [*personas, *(each.persona for each in scenarios)]
    fetch_voices([*callers, *(line.persona for line in (*lines, *in_their_beds))], models)
    fetch_recognisers(callers, models)
    if scenarios:
        _render(scenarios, lines, models)
    from huggingface_hub.constants import HF_HUB_CACHE

    if is_bare:
        print("For Kokoro's voices and other languages, name a scenario, a --persona or a --language.")
    print("For a machine with no network, copy these two folders, and set these variables to the copies:")
    print(printable(f"  HF_HUB_CACHE={HF_HUB_CACHE}\n  RINGTEST_CACHE={cache_folder()}"))


def _the_usual(library: Library, models: Models) -> tuple[list[Persona], list[Scenario]]:
    """All of the user's own, and what is built in for English and quick. The rest would take many minutes more."""

    def is_usual(persona: Persona) -> bool:
        return persona.language_code == "en" and not PersonaVoice.of(persona, models).voice.is_slow

    suites = BUILT_IN / "scenarios" / SUITES  # which are long, and partly need an extra
    personas = list(filter(is_usual, _personas_in(BUILT_IN, library)))
    files = [file for file in library.files(BUILT_IN / "scenarios") if suites not in file.parents]
    built_in = [
        str(file) for file in files if all(is_usual(each.scenario.persona) for each in library.scenario_file(file))
    ]
    own = []
    if library.folder.resolve() != BUILT_IN.resolve():
        personas += _personas_in(library.folder, library)
        folder = library.folder / "scenarios"
        own = list(map(str, library.files(folder))) if any(folder.glob("*.*")) else []
    return personas, [each.scenario for each in load_scenarios(built_in + own, library.folder, library.variables)]


def _personas_in(folder: Path, library: Library) -> list[Persona]:
    files = files_under(folder / "personas") if any((folder / "personas").glob("*.*")) else []
    return list(map(library.persona_file, files))


def _speakers_of(code: str | None, library: Library) -> list[Persona]:
    """With the reference agent."""
    personas, agent = (
        [each for each in library.personas.values() if each.language_code == code],
        language_for(code).agent,
    )
    return [*personas, Persona(voice=agent.voice, language=code)] if agent else personas


def _picked(library: Library, name: str) -> list[Persona]:
    """With no --language, tags pick from every language, since no scenario says which will be spoken."""
    if not is_a_selector(name):
        return [library.in_the_language(library.persona(name))]
    languages = [library.language] if library.language else []
    try:
        if not (names := picked(name, library.personas, languages)):
            raise ValueError(why_none(name, library.personas, languages))
    except ValueError as error:
        raise InputError(Problem(str(error), "--persona")) from None
    return [library.personas[each] for each in names]


def fetch_voices(personas: Sequence[Persona], models: Models) -> None:
    problems: list[tuple[str, Problem]] = []
    for voice, its_own in sorted(map_reduce(personas, lambda each: each.voice).items()):
        try:
            for persona in unique_everseen(its_own, lambda each: (each.speaker, each.language)):
                prepare_voice(persona, models)
        except InputError as error:
            problems += [(voice, problem) for problem in error.problems]
        else:
            print(printable(f"ok  voice {voice}"), flush=True)
    refuse_together(problems)


def fetch_recognisers(callers: Sequence[Persona], models: Models) -> None:
    if isinstance(recogniser := models.recogniser, Plugin) and recogniser.plugin in plugins.RECOGNISERS:
        plugins.check_recogniser(recogniser, None)  # not a vendor's, which has nothing to download and needs its key
        print(f"ok  recogniser {recogniser.plugin}", flush=True)
    languages = dict.fromkeys(each.language_code for each in callers)
    for spoken in languages:  # one that Whisper does not know only costs its calls their transcripts
        recognition.prepare(None if model_for(spoken) == model_for(None) else spoken)
    print("ok  Whisper", flush=True)
    for larger in sorted(filter(None, set(map(larger_model, languages)))):
        model_folder(larger)
        print("ok  the larger Whisper, for second opinions", flush=True)


def render_lines(lines: Sequence[VoicedText], models: Models) -> None:
    unrendered = list(flatten(check_voice(each, _RATES, models) for each in by_voice(lines)))
    with RunProgress(Console(stderr=True), None) as progress:
        for done, each in enumerate(unrendered):
            progress.on_rendering(done, len(unrendered))
            render_line(each.line, _RATES, models)


def _render(scenarios: Sequence[Scenario], lines: Sequence[VoicedText], models: Models) -> None:
    render_lines(lines, models)
    for scenario in scenarios:
        for rate in _RATES:
            render_script(scenario, rate, models)
    print(f"ok  the lines and noise of {count_of(len(scenarios), 'call')}")
