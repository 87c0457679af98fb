"""What is checked before a run's first call, and what is rendered while its calls are placed."""

import asyncio
import io
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import numpy as np
import pytest
from rich.console import Console

from simulator.cli import fetch
from simulator.cli.check import check_files
from simulator.report import progress as progress_module
from simulator.report.progress import RunProgress
from simulator.report.terminal import print_result
from simulator.runs.execute.fair_share import FairSemaphore
from simulator.runs.execute.lifecycle import RunObserver
from simulator.runs.execute.local import run_locally
from simulator.runs.execute.runner import CANCELLED, Runner
from simulator.runs.plan.plan import plan_run
from simulator.runs.plan.rounds import plan_experiment
from simulator.runs.results.conclude import conclude
from simulator.runs.results.result import LoadProfile
from simulator.scoring.records import Score
from simulator.spec.config.config import Config
from simulator.spec.config.run_request import RunOptions
from simulator.spec.errors import InputError
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import BUILT_IN, Library, Loaded
from simulator.spec.scenario.binding import with_stand_in_values
from simulator.spec.secrets import Secrets
from simulator.spec.targets import parse_target
from simulator.speech import lines, overlay, plugins, render, sounds
from simulator.speech.interfaces import Voice, VoiceAudio
from simulator.tape.tape import Ending, Tape
from tests.support.results import call, plan_of
from tests.support.talks import talk
from tests.support.virtual import scenario_of

TARGET = parse_target(Document({"url": "ws://127.0.0.1:9"}))
OPTIONS = RunOptions(transcribe=False)


class Studio(Runner, RunObserver):
    """The real runner, with tones for voices and no line. `events` holds what was said and dialled, in order."""

    def __init__(self, folder):
        self.folder, self.events, self.counts, self.missing = folder, [], [], set()
        self.stops_at = None
        self._config, self._renderer, self._scorers, self._scoring = Config(folder), self, self, FairSemaphore(1)
        pool = SimpleNamespace(start_for=lambda calls: [], has_room=True)
        self._engine = SimpleNamespace(pool_for=lambda target: pool, wait_while_running_late=AsyncMock())

    def voice_named(self, name, language, models):
        studio = self

        class Tone(Voice):
            sets_speed, is_slow = True, name.startswith("kokoro:")

            def prepare(self):
                if name in studio.missing:
                    raise InputError(f'the voice "{name}" is not here. Get {self.name}.bin.')

            def fits(self, text):
                self.prepare()
                if "kanji" in text:
                    raise InputError("install the extra")
                return True

            def say(self, text, speed):
                if "garbled" in text:
                    raise InputError(f'it only babbles for "{text}"')
                studio.events.append(text)
                return VoiceAudio([np.sin(np.arange(200 * len(text), dtype=np.float32) / 4) / 4], 8000)

        return Tone("tone", name.rpartition(":")[2], language, {})

    async def run(self, owner, function, *arguments):
        await asyncio.sleep(0.001)
        return function(*arguments)

    async def run_retrying(self, score, folder, tape, *arguments):
        return Score.model_validate(call().model_dump()) if tape.length else score(folder, tape, *arguments)

    async def _dial_and_collect(self, planned, *_):
        self.events.append(f"dial {planned.scenario.name}")
        if planned.scenario.name == self.stops_at:
            self.stop.set_result(CANCELLED)
        return Tape(rate=8000, length=8000, ending=Ending("caller_hung_up"))

    def on_rendering(self, done, total):
        self.counts.append((done, total))

    def placed(self, plan, target=TARGET, others=()):
        async def run():
            self.stop = asyncio.get_running_loop().create_future()
            return await run_locally(plan, target, self.folder / plan.id, self, self.stop, self, others=others)

        return asyncio.run(run())

    @property
    def dials(self):
        return [each for each in self.events if each.startswith("dial")]


@pytest.fixture
def studio(tmp_path, monkeypatch):
    monkeypatch.setenv("RINGTEST_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(plugins, "voice_named", (made := Studio(tmp_path)).voice_named)
    return made


def loaded(name, voice="kokoro:af_heart", *, steps=None, **options):
    steps = steps or [{"say": f"This is {name}."}, {"say": f"Goodbye from {name}."}]
    return Loaded(scenario_of(steps, name=name, persona={"voice": voice}, **options), Document({}))


def planned(*scenarios):
    return plan_run("it", scenarios, OPTIONS, Document({}))


def test_the_first_call_waits_only_for_its_own_lines_and_the_rest_are_rendered_in_order(studio):
    result = studio.placed(planned(*map(loaded, "abcdef")))
    said = list(dict.fromkeys(each for each in studio.events if not each.startswith("dial")))
    assert said == [line for name in "abcdef" for line in (f"This is {name}.", f"Goodbye from {name}.")]
    assert studio.events.index("dial a") < studio.events.index("This is f.")
    assert (result.verdict, studio.dials) == ("pass", [f"dial {name}" for name in "abcdef"])
    assert studio.counts == [(done, 12) for done in range(13)]


def test_a_full_cache_needs_no_voice_and_shows_no_progress(studio):
    studio.placed(planned(loaded("a"), loaded("b")))
    studio.events, studio.counts, studio.missing = [], [], {"kokoro:af_heart"}
    assert studio.placed(planned(loaded("a"), loaded("b"))).verdict == "pass"
    assert (studio.events, studio.counts) == (["dial a", "dial b"], [])


def test_a_load_run_has_all_its_speech_before_its_ramp(studio):
    studio.stops_at, plan = "a", planned(*map(loaded, "abc"))
    studio.placed(plan.model_copy(update={"load": LoadProfile(concurrency=1, ramp_s=0, duration_s=60)}))
    assert studio.events[-2:] == ["Goodbye from c.", "dial a"]


def test_a_comparison_renders_nothing_while_only_one_target_is_called(studio):
    options, studio.stops_at = OPTIONS.model_copy(update={"concurrency": 3}), "a"
    plan = plan_experiment("compare", [("x", TARGET), ("y", TARGET)], list(map(loaded, "abc")), options, Document({}))
    studio.placed(plan, others=[TARGET])
    before = studio.events[: studio.events.index(studio.dials[0])]
    assert {f"Goodbye from {name}." for name in "abc"} <= set(before)


def test_a_comparison_is_refused_for_a_voice_that_only_a_later_round_needs(studio):
    scenarios = [loaded("a"), loaded("b", "kokoro:bf_emma")]
    plan = plan_experiment("compare", [("x", TARGET), ("y", TARGET)], scenarios, OPTIONS, Document({}))
    studio.missing = {"kokoro:af_heart", "kokoro:bf_emma"} - {plan.scenarios[0].persona.voice}
    with pytest.raises(InputError, match="is not here"):
        studio.placed(plan, others=[TARGET])
    assert studio.events == []


def test_every_missing_voice_is_named_at_once_before_a_line_is_rendered(studio):
    studio.missing = {"kokoro:bf_emma", "kokoro:am_adam", "en_US-ljspeech-medium"}
    scenarios = [loaded("a"), loaded("b", "kokoro:bf_emma"), loaded("c", "kokoro:am_adam", noise="second-voice")]
    with pytest.raises(InputError) as refusal:
        studio.placed(planned(*scenarios, loaded("kanji", "kokoro:bm_george")))
    assert str(refusal.value).splitlines() == [
        'the voice "en_US-ljspeech-medium" is not here. Get en_US-ljspeech-medium.bin.',
        'the voice "kokoro:am_adam" is not here. Get am_adam.bin. The same goes for kokoro:bf_emma.',
        "install the extra",
    ]
    assert studio.events == []


def test_a_later_call_with_a_bad_file_or_a_quick_voice_that_babbles_costs_no_call(studio, tmp_path):
    with pytest.raises(InputError, match="only babbles"):
        studio.placed(planned(loaded("a"), loaded("b"), loaded("garbled", "en_US-john-medium")))
    (tmp_path / "noise.wav").write_text("not audio")
    with pytest.raises(InputError, match=r"noise\.wav"):
        studio.placed(planned(loaded("a"), loaded("b", noise=str(tmp_path / "noise.wav"))))
    assert studio.dials == []


def test_a_line_that_fails_after_calls_were_placed_costs_only_its_own_call_and_the_pass(studio):
    result = studio.placed(planned(loaded("a"), loaded("garbled"), loaded("c")))
    assert (result.verdict, [each.verdict for each in result.calls]) == ("error", ["pass", "error", "pass"])
    assert 'could not be rendered: it only babbles for "This is garbled."' in result.calls[1].findings[0].message
    assert (studio.dials, result.calls[1].dialled_at) == (["dial a", "dial c"], None)


def test_an_experiment_stops_after_a_round_with_such_a_line_and_keeps_its_calls(studio):
    plan = plan_experiment("probe", [("x", TARGET)], [], OPTIONS, Document({}))
    plan.scenarios = [loaded("a").scenario, loaded("garbled").scenario]
    plan.params, plan.designs = plan.params * 2, plan.designs * 2
    result = studio.placed(plan)
    assert (result.verdict, [each.verdict for each in result.calls]) == ("error", ["pass", "error"])
    assert result.error.startswith("A call could not be made ready: it only babbles")


def test_a_cancel_keeps_the_calls_so_far_and_ends_the_rendering(studio):
    studio.stops_at = "call 0"
    result = studio.placed(planned(*(loaded(f"call {number}") for number in range(100))))
    assert (result.status, len(result.calls), "This is call 99." in studio.events) == ("cancelled", 1, False)


def test_a_secret_is_neither_cached_nor_quoted_by_the_check(studio, tmp_path):
    target = parse_target(Document({"url": "ws://127.0.0.1:9", "secrets": {"word": "kanji"}}))
    with pytest.raises(InputError, match="install the extra"):
        studio.placed(planned(loaded("a"), loaded("b", steps=[{"say": "It is {{secrets.word}}."}])), target)
    assert list(tmp_path.glob("cache/clips/*")) == []


@pytest.mark.parametrize("persona", ["name-speller", "nervous-first-timer"])
def test_the_lines_that_are_checked_are_those_that_are_rendered(studio, monkeypatch, persona):
    asked = Mock(wraps=lines.voiced_line)
    for module in (render, overlay, sounds):
        monkeypatch.setattr(module, "voiced_line", asked)
    steps = [
        {"say": "My name is Ann Lee, and I would like to book a table for two people. [pause 1s] On Friday."},
        {"interrupt": "No, Monday.", "retry": {"say": "I said Monday."}},
        {"distract": {"background": "Dinner is ready."}},
        {"distract": {"sound": "second-voice"}},
        {"say": "And we would like one by the window. [pause 1s] If you can.", "meanwhile": {"aside": "Sit down."}},
        {"respond": [{"when": {"contains": "name"}, "say": "It is Ann."}], "until": {"contains": "goodbye"}},
    ]
    own = Library(BUILT_IN).persona(persona)
    scenario = with_stand_in_values(scenario_of(steps, noise="tv").model_copy(update={"persona": own}), None)
    render.render_script(scenario, 8000)
    rendered = {lines.VoicedText(*each.args[:2]).key for each in asked.call_args_list}
    assert rendered == {line.key for line in render.texts_to_voice(scenario, Secrets())}


@pytest.mark.parametrize(("seconds_a_line", "lines_told"), [(0.01, 0), (0.1, 1), (3, 2)])
def test_a_log_tells_of_slow_rendering_and_a_green_run_still_takes_15_lines(monkeypatch, seconds_a_line, lines_told):
    monkeypatch.setattr(progress_module, "time", clock := SimpleNamespace(monotonic=lambda: 0))
    console, result = (
        Console(file=(screen := io.StringIO()), width=80),
        conclude(plan_of(3), list(map(talk, (1, 2, 3)))),
    )
    with RunProgress(console, 3) as progress:
        for done in range(301):
            clock.monotonic = lambda done=done: done * seconds_a_line
            progress.on_rendering(done, 300)
        for each in result.calls:
            progress.on_scored(each, is_final=True)
    print_result(console, result, BUILT_IN, lines_above=progress.lines_printed)
    assert screen.getvalue().count("Rendering the caller's speech") == lines_told
    assert (len(screen.getvalue().splitlines()) <= 15, "~~~" in screen.getvalue()) == (True, seconds_a_line == 3)


def test_check_names_a_misspelt_kokoro_voice_and_needs_no_file_of_a_known_one(tmp_path, monkeypatch):
    monkeypatch.setenv("RINGTEST_VOICES", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    for name in ("af_heart", "af_hart"):
        (tmp_path / f"{name}.yaml").write_text(f"steps: [{{say: Hello.}}]\npersona: {{voice: 'kokoro:{name}'}}")
    with pytest.raises(InputError, match=r'^af_hart.yaml:2: persona: unknown Kokoro voice "af_hart". Did you mean .*$'):
        check_files(["af_heart.yaml", "af_hart.yaml"], 1, None)


@pytest.fixture
def fetched(studio, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fetch, "fetch_recognisers", Mock())
    monkeypatch.setattr(fetch, "_render", Mock())

    def voices(*names, **options):
        fetch.fetch_models(list(names), {}, None, **options)
        return {line.split()[-1] for line in capsys.readouterr().out.splitlines() if line.startswith("ok  voice")}

    return voices


def test_a_bare_fetch_gets_the_quick_english_voices_and_the_users_own(fetched, tmp_path):
    (tmp_path / "personas").mkdir()
    (tmp_path / "personas" / "mine.yaml").write_text("voice: kokoro:ef_dora")
    piper = {"en_GB-cori-high", "en_US-john-medium", "en_US-kristin-medium", "en_US-ljspeech-medium"}
    assert fetched() == {*piper, "kokoro:ef_dora"}


def test_fetch_gets_the_voices_of_a_persona_or_of_a_scenarios_beds_too(fetched, tmp_path):
    assert fetched(persona="french-caller") == {"kokoro:ff_siwis"}
    assert fetched(persona="language=fr") == {"kokoro:ff_siwis"}
    assert fetched(language="hi") >= {"kokoro:hf_alpha", "kokoro:hm_omega"}  # a caller's, and the reference agent's
    with pytest.raises(InputError, match="no persona has accent=martian"):
        fetched(persona="accent=martian")
    (tmp_path / "own.yaml").write_text("{noise: second-voice, steps: [{say: Hello.}]}")
    assert fetched("own.yaml", persona="nurse") == {Library(BUILT_IN).persona("nurse").voice, "en_US-ljspeech-medium"}
