"""`--language`, and the lines that a scenario takes from its persona's language. Swedish is a made-up file here."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from simulator import languages
from simulator.api.arguments import RunArguments
from simulator.api.run import make_ready
from simulator.api.submission import pack
from simulator.cli.check import check_files
from simulator.cli.listing import list_built_in
from simulator.languages import all_languages, language_for
from simulator.report.causes import causes_of
from simulator.report.html.call_view import repeating_command
from simulator.runs.plan.fingerprints import stimulus_of
from simulator.runs.results.conclude import conclude
from simulator.scoring.records import Sample
from simulator.spec.errors import InputError
from simulator.spec.loading.library import BUILT_IN, Library
from simulator.spec.scenario.call_language import language_option
from simulator.speech import sounds
from tests.support.live import write_config, write_scenario
from tests.support.requests import plan_of_request
from tests.support.results import call, numbered, plan_of

WITH_LINES = [each.code for each in all_languages() if each.lines]
BUILT_IN_WITH_LINES = ("smoke", "trade-offs", "batteries")
SWEDISH = """
name = "Swedish"
persona = "svea"
common_words = "hej jag vill ett"
[fillers]
filler = 'vanta '
lookup = 'jag kollar '
promise = 'vanta'
[beds]
voices = "sv_SE-nst-medium"
bulletin = ["Det regnar."]
chatter = "Katten sover."
[experiments]
questions = ["Hur går det till?"]
before_a_pause = "Jag undrar"
after_a_pause = ["hur det går till."]
interruption = "Nej nej."
murmur = "Ja."
steady_speech = "Jag undrar bara"
wordless = "Ömmm"
[lines]
""" + "".join(
    f'{key} = "Rad {number}."\n' for number, key in enumerate(vars(language_for("en").lines)) if key != "code"
)
PERSONAS = {
    "svea": {"voice": "sv_SE-nst-medium"},
    "sven": {"voice": "sv_SE-nst-medium", "pace": 0.8},
    "finn": {"voice": "fi_FI-harri-medium"},
    "vendor": {"voice": "openai:alloy"},
}


@pytest.fixture(scope="module", autouse=True)
def _swedish(tmp_path_factory):
    def forget():
        languages._files.cache_clear()
        language_for.cache_clear()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(languages, "FOLDER", shutil.copytree(languages.FOLDER, tmp_path_factory.mktemp("sv") / "files"))
        (languages.FOLDER / "sv.toml").write_text(SWEDISH, encoding="utf-8")
        forget()
        yield
    forget()


@pytest.fixture(autouse=True)
def _project(in_tmp):
    write_config(in_tmp, {"it": "sip:a@127.0.0.1:9"})
    for name, persona in PERSONAS.items():
        write_scenario(in_tmp / "personas", persona, name)


def planned(*scenarios, **options):
    names = [each if isinstance(each, str) else str(write_scenario(Path(), each)) for each in scenarios]
    return make_ready(RunArguments(names, "it", seed=7, **options)).plan


def callers(plan):
    return [(each.persona.name, each.persona.language_code, each.steps[0].text) for each in plan.scenarios]


def swedish(key):
    return getattr(language_for("sv").lines, key)


@pytest.mark.parametrize(
    ("name", "digest"), list(zip(BUILT_IN_WITH_LINES, ("fbb90b2a41d3", "c74c7fa849ad", "36c2ebdd9eb0"), strict=True))
)
@pytest.mark.parametrize("language", [None, "en"])
def test_in_english_the_calls_are_those_that_stored_baselines_have(name, digest, language):
    loaded = Library(BUILT_IN, variables={"tool": "book"}, language=language).scenarios(name)
    calls = [(each.scenario.name, each.params, stimulus_of([each.scenario])) for each in loaded]
    assert hashlib.sha256(json.dumps(calls).encode()).hexdigest()[:12] == digest


@pytest.mark.parametrize("code", sorted(set(WITH_LINES) - {"en"}))
def test_each_shipped_language_runs_the_batteries_with_no_english_line(code):
    library = Library(BUILT_IN, variables={"tool": "book", "level_db": "0", "noise": "none"}, language=code)
    scenarios = [each.scenario for name in BUILT_IN_WITH_LINES for each in library.scenarios(name)]
    said = {step.text for each in scenarios for _, step in each.spoken_steps() if step.is_voiced}
    assert {each.persona.language_code for each in scenarios} == {code}
    assert {"smoke", "barge-in", "backchannel"} <= {each.name for each in scenarios}
    assert [text for text in vars(language_for("en").lines).values() if " " in text and text in said] == []


@pytest.mark.parametrize("typed", ["es", "ES", "es-MX", "es_419", "Spanish", " spanish "])
def test_a_language_is_named_by_its_code_its_locale_or_its_name(typed):
    assert language_option(typed) == "es"


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"language": "Swedish"}, "svea"),
        ({"persona": "sven"}, "sven"),
        ({"persona": "sven", "language": "sv"}, "sven"),
        ({"persona": "vendor", "language": "sv"}, "vendor"),
    ],
)
def test_the_language_or_the_persona_picks_the_lines(options, name):
    assert callers(planned("smoke", **options)) == [(name, "sv", swedish("hello"))]


def test_variables_still_replace_a_line_and_narrow_a_matrix_of_lines():
    plan = planned("batteries/backchannel", language="sv", variables={"opening": "Hej.", "murmur": swedish("yeah")})
    assert [(each.steps[0].text, each.steps[1].text) for each in plan.scenarios] == [("Hej.", swedish("yeah"))] * 2
    assert plan.params[0] == {"murmur": swedish("yeah"), "moment": "700ms"}


def test_each_persona_of_a_matrix_gets_its_own_language_and_the_option_keeps_those_who_speak_it():
    scenario = {"matrix": {"persona": ["driver", "sven"]}, "steps": [{"say": "{{ lines.yes }}"}]}
    assert callers(planned(scenario)) == [("driver", "en", "Yes."), ("sven", "sv", swedish("yes"))]
    assert callers(planned(scenario, language="sv")) == [("sven", "sv", swedish("yes"))]
    scenario["matrix"]["persona"] = ["driver", "student"]
    assert callers(planned(scenario, language="sv")) == [("svea", "sv", swedish("yes"))]


def test_a_scenario_keeps_its_own_persona_if_that_speaks_the_language_and_else_its_manner():
    steps = [{"say": "Hej, ett bord till Sam."}]
    assert callers(planned({"persona": "sven", "steps": steps}, language="sv"))[0][0] == "sven"
    assert callers(planned({"steps": steps}, language="sv"))[0][0] == "svea"
    persona = planned("batteries/field-bugs/misses-short-answers", language="sv").scenarios[0].persona
    assert (persona.voice, persona.pace) == ("sv_SE-nst-medium", 1.5)


YES = [{"say": "{{lines.yes}}"}]


@pytest.mark.parametrize(
    ("scenario", "options", "message"),
    [
        ("smoke", {"language": "Spansh"}, '--language: unknown language "Spansh"'),
        ("smoke", {"language": ""}, '--language: unknown language ""'),
        ("smoke", {"language": "nl"}, "no caller and no lines in Dutch, only in en, .*Write a scenario of your own"),
        ("smoke", {"persona": "finn"}, r'smoke.yaml:\d+: ringtest has no lines in "fi" for this scenario, only in en'),
        ("smoke", {"language": "sv", "persona": "driver"}, 'asks for Swedish, and the persona "driver" speaks English'),
        ("demo", {"language": "sv"}, r"demo.yaml:4: steps\[0\]: this is in English, and the run is in Swedish"),
        ({"steps": [{"say": "Friday."}, {"say": "Thanks."}]}, {"language": "sv"}, r"steps\[1\]: this is in English"),
        ({"steps": [*YES, {"say": "What is it?"}]}, {"language": "sv"}, r"steps\[1\]: this is in English"),
        ({"persona": "sven", "steps": [{"say": "Hej."}]}, {"language": "en"}, "this is in Swedish"),
        ({"persona": {"hesitations": "10%"}, "steps": YES}, {"language": "sv"}, 'hesitations: needs a "language"'),
        (
            {"matrix": {"persona": ["driver", "sven"]}, "steps": YES},
            {"language": "sv", "variables": {"persona": "driver"}},
            '"driver" speaks English',
        ),
        ({"steps": [{"say": "{{lines.openning}}"}]}, {}, r'steps\[0\].say: unknown line "openning". Did you mean'),
        ({"persona": "{{lines.yes}}", "steps": YES}, {}, "persona: cannot hold a line"),
        (
            {"vars": {"who": "driver"}, "matrix": {"persona": ["{{who}}"]}, "steps": YES},
            {"language": "sv"},
            'matrix.persona: none of these speaks "sv"',
        ),
        ({"persona": "nobody", "steps": YES}, {}, 'persona: unknown persona "nobody"'),
        ("batteries/barge-in", {"variables": {"opening": "{{lines.code}}"}}, 'unknown line "code"'),
    ],
)
def test_what_cannot_be_said_is_refused_before_dialling(scenario, options, message):
    with pytest.raises(InputError, match=message):
        planned(scenario, **options)


def test_a_language_with_no_file_serves_a_scenario_that_is_written_in_it():
    assert callers(planned({"persona": "finn", "steps": [{"say": "Hei."}]}, language="fi")) == [("finn", "fi", "Hei.")]


@pytest.mark.parametrize(
    ("scenarios", "options"),
    [
        (["batteries/field-bugs"], {}),
        (["smoke"], {"persona": "vendor"}),
        ([], {"experiment": "probe"}),
        ([], {"experiment": "hunt", "persona": "sven"}),
        (["trade-offs"], {"experiment": "compare", "against": ["it"]}),
    ],
)
def test_a_service_plans_the_same_calls(in_tmp, scenarios, options):
    write_config(in_tmp, {"it": "sip:a@127.0.0.1:9"}, voices={"openai": {}})
    arguments = RunArguments(scenarios, "it", seed=7, language="sv-SE", **options)
    plans = (make_ready(arguments).plan, plan_of_request(pack(arguments).body))
    here, there = (plan.model_dump(exclude={"id", "created_at"}) for plan in plans)
    assert there == here
    assert {each.persona.language_code for each in plans[0].scenarios} == {"sv"}


def test_a_request_takes_a_language():
    assert callers(plan_of_request({"target": "it", "scenarios": ["smoke"], "language": "Swedish"}))[0][0] == "svea"
    assert plan_of_request({"target": "it", "experiment": "hunt", "language": "sv"}).sources[0].persona.name == "svea"
    with pytest.raises(InputError, match='language: unknown language "Klingon"'):
        plan_of_request({"target": "it", "scenarios": ["smoke"], "language": "Klingon"})
    with pytest.raises(InputError, match='"driver" speaks English'):
        plan_of_request({"target": "it", "experiment": "hunt", "language": "sv", "persona": "driver"})


def test_the_command_that_repeats_a_call_has_the_language():
    result = conclude(planned("smoke", language="Swedish"), [call(scenario="smoke")])
    assert repeating_command(result, result.calls[0]) == "ringtest run smoke --target it --seed 1 --language sv"


def test_a_folder_leaves_out_a_battery_that_the_language_cannot_pass_and_says_so(capsys):
    plan = planned("batteries/field-bugs", language="sv")
    why = "field-bugs/invents-answer is left out, since ringtest has no rule for early_claim_contradicted in Swedish."
    assert "field-bugs/invents-answer" not in plan.terms
    assert sum(each.startswith(why) for each in (*plan.warnings, *conclude(plan, []).warnings)) == 2
    check_files(["batteries/field-bugs"], 1, None, language="sv")
    printed = capsys.readouterr().out
    assert why in printed
    assert f"\n{plan.size} calls" in printed


def test_such_a_battery_runs_by_its_name_with_a_warning():
    assert planned("batteries/delegation", language="sv").warnings == [
        "ringtest has no rule for early_claim_contradicted in Swedish, so a threshold on it cannot pass."
    ]


@pytest.mark.parametrize(
    ("rule", "in_english", "verdict"),
    [
        ("rate<=0", None, "inconclusive"),
        ("count<=0", None, "inconclusive"),
        ("count>=1", None, "inconclusive"),
        ("rate<=0", 0, "inconclusive"),
        ("rate<=0", 1, "fail"),
    ],
)
def test_a_threshold_whose_rule_the_language_lacks_never_passes(rule, in_english, verdict):
    calls = [call(language="sv")]
    if in_english is not None:
        calls.append(call(language="en", samples=[Sample(metric="topic_change", value=in_english, at_ms=0, step=0)]))
    result = conclude(plan_of(len(calls), thresholds={"topic_change": rule}), numbered(calls))
    assert result.verdict == verdict
    names_the_cause = causes_of(result)[0].detail.endswith("ringtest has no rule for topic_change in Swedish.")
    assert names_the_cause == (verdict == "inconclusive")


@pytest.mark.parametrize("bed", ["tv", "second-voice"])
def test_a_bed_of_talk_speaks_the_language_and_a_baseline_can_tell(bed, monkeypatch):
    said, line = [], sounds.voiced_line("Hello there.", sounds.Persona(), 8000)
    monkeypatch.setattr(sounds, "voiced_line", lambda text, who, _: said.append((text, who.voice)) or line)
    monkeypatch.setattr(sounds, "cached_clip", lambda _, render: ("", render()))
    sounds.distraction(bed, 8000, "sv")
    assert said == [("Det regnar." if bed == "tv" else "Katten sover.", "sv_SE-nst-medium")]
    sounds.bed(bed, 8000, "fi")
    assert said[-1][1].startswith("en_US")

    def noise(persona):
        return planned({"persona": persona, "noise": bed, "steps": [{"wait": "1s"}]}).terms["call"].stimulus["noise"]

    assert noise("driver") == noise("finn") != noise("svea")


def test_the_list_shows_each_language_that_has_lines(capsys):
    list_built_in(True, "languages")
    rows = {row["name"]: row for row in json.loads(capsys.readouterr().out)["languages"]}
    assert rows.keys() == {*WITH_LINES, "sv"}
    assert (rows["en"]["unmeasured"], rows["sv"]["persona"]) == ("", "svea")
    assert "topic_change" in rows["sv"]["unmeasured"]
