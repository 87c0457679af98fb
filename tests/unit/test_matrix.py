"""Variables, matrices, and the results that they break down."""

import json
import re
from pathlib import Path

import pytest
from rich.console import Console

from simulator.api.options import load_scenarios
from simulator.cli.check import check_files
from simulator.report.junit import junit_xml
from simulator.report.terminal import print_result
from simulator.runs.plan.plan import Plan, plan_run
from simulator.runs.results.conclude import conclude
from simulator.spec.config.run_request import RunOptions
from simulator.spec.errors import InputError
from simulator.spec.loading.document import Document
from tests.support.results import call

pytestmark = pytest.mark.usefixtures("in_tmp")

MATRIX = """
vars: {day: Friday}
matrix:
  persona: [home-worker, {name: fast, pace: 1.5}]
  noise: [none, {bed: cafe, snr_db: 5}]
  moment: [300ms, 2s]
steps:
  - interrupt: "No, {{ day }}."
    after: "{{moment}}"
"""


def load(content, persona=None, **variables):
    Path("a.yaml").write_text(content)
    return load_scenarios(["a.yaml"], Path.cwd(), variables, persona)


def plan_of(content, repeat=1):
    return plan_run("t", load(content), RunOptions(repeat=repeat), Document({}))


def test_every_combination_is_a_call_and_a_stored_plan_keeps_them():
    plan = Plan.model_validate_json(plan_of(MATRIX, repeat=2).model_dump_json())
    calls = [plan.call(index) for index in range(plan.size)]
    assert (len(calls), len({json.dumps(each.params) for each in calls}), plan.terms["a"].planned_calls) == (16, 8, 16)
    last = calls[-1].scenario
    assert calls[-1].params == {"persona": "fast", "noise": "cafe at 5 dB", "moment": "2s"}
    assert (last.persona.pace, last.noise.snr_db, last.steps[0].after, last.steps[0].text) == (
        1.5,
        5,
        2000,
        "No, Friday.",
    )


def test_a_given_value_replaces_a_variable_and_narrows_a_dimension():
    (only,) = load(MATRIX, persona="driver", day="Sunday", moment="5s", noise="cafe")
    assert (only.scenario.steps[0].text, only.scenario.steps[0].after) == ("No, Sunday.", 5000)
    assert (only.scenario.persona.name, only.scenario.noise.snr_db, list(only.params)) == (
        "driver",
        5,
        ["noise", "moment"],
    )


@pytest.mark.parametrize("value", ["a: b # c", "007", "${HOME}", r"\1 \g<0>", "{day}", "{% x %}"])
def test_a_value_stays_text(value):
    assert load('steps:\n  - say: "Is {{day}} fine"\n', day=value)[0].scenario.steps[0].text == f"Is {value} fine"


@pytest.mark.parametrize(
    ("content", "line", "mend"),
    [
        ("vars: {day: Friday}\nsteps:\n  - say: On {{dya}}\n", 3, "These have one: day"),
        ("vars:\n  day:\nsteps:\n  - say: On {{day}}\n", 4, "--var day=VALUE"),
        ("steps:\n  - say: On {{day.__class__}}\n", 2, "is not a variable"),
        ("steps:\n  - say: On {{day\n", 2, "with no variable"),
        ("vars: {day: [a, b]}\nsteps: [hangup]\n", 1, "belongs in the matrix"),
        ('vars: {a: "{{b}}", b: c}\nsteps: [hangup]\n', 1, "another variable"),
        ("matrix:\n  nosie: [cafe]\nsteps: [hangup]\n", 2, 'Did you mean "noise"?'),
        ("matrix:\n  noise: cafe\nsteps: [hangup]\n", 2, "must be a list"),
        ("matrix:\n  noise: []\nsteps: [hangup]\n", 2, "one value or more"),
        ("matrix:\n  noise:\n    - car\n    - car\nsteps: [hangup]\n", 4, "listed twice"),
        ("matrix:\n  noise:\n    - car\n    - caffe\nsteps: [hangup]\n", 4, 'matrix.noise[1].bed: unknown bed "caffe"'),
        ("matrix:\n  persona:\n    - driver\n    - nobody\nsteps: [hangup]\n", 4, 'unknown persona "nobody"'),
        ('matrix: {n: [1, 2]}\nsteps: [hangup]\nthresholds: {dead_air_ms: "max<{{n}}"}\n', 3, "cannot vary"),
        ('matrix: {n: [1, 2]}\nname: "a{{n}}"\nsteps: [hangup]\n', 2, "cannot hold a variable"),
        ("matrix: {noise: [car]}\nsteps:\n  - say: In a {{noise}}\n", 3, "is a setting"),
        ("steps:\n  - wait: 10s\nthresholds: {reprompt_latency_ms: max<25000}\n", 2, "Lengthen"),
        ("steps: [hangup]\nreasons: {answered: Because.}\n", 2, "unknown threshold"),
        ("steps:\n  - interrupt: No.\n    from: line_end\n", 3, "needs a line just before it"),
        ("steps:\n  - interrupt: No.\n    from: end\n", 3, "line_end"),
        ("steps:\n  - interrupt: No.\n    from: agent_pause\n    agent: holds\n", 4, "puts the line in silence"),
        ("steps:\n  - say: こんにちは\n", 2, "Hiragana script"),
        ("steps:\n  - say: Hola, quiero una mesa para dos.\n", 2, "this is in Spanish"),
        ("persona: {voice: ru_RU-irina-medium}\nsteps:\n  - say: I would like a room.\n", 3, "this is in English"),
        ("persona: {voice: john}\nsteps: [hangup]\n", 1, "elevenlabs:VOICE_ID"),
        ('persona: {voice: "openai:../keys"}\nsteps: [hangup]\n', 1, "is not a voice"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_wrong_file_names_its_line_and_the_mend(content, line, mend):
    with pytest.raises(InputError) as error:
        plan_of(content)
    assert str(error.value).startswith(f"a.yaml:{line}: ")
    assert mend in str(error.value)


@pytest.mark.parametrize(
    "text",
    [
        "José García, from El Paso.",
        "Los Angeles, por favor, is what I said.",
        "From Los Angeles, via El Paso.",
        "Mon at 9 ET.",
        "It is 50 μg.",
    ],
)
def test_foreign_names_are_no_foreign_language(text):
    assert load(f"steps:\n  - say: {text}\n")[0].scenario.steps[0].text == text


def test_a_variable_that_nothing_uses_is_a_slip():
    with pytest.raises(InputError, match='Did you mean "day"'):
        load(MATRIX, dayy="Sunday")


def test_a_matrix_past_the_limit_is_refused_before_it_is_expanded():
    matrix = "".join(f"  {name}: {list(range(100))}\n" for name in "abcd")
    with pytest.raises(InputError, match="makes 100,000,000 calls, and the limit is 100,000"):
        load(f'matrix:\n{matrix}steps:\n  - say: "{{{{a}}}} {{{{b}}}} {{{{c}}}} {{{{d}}}}"\n')


def test_repeats_are_counted_before_a_matrix_is_expanded():
    matrix = "".join(f"  {name}: {list(range(100))}\n" for name in "ab")
    Path("a.yaml").write_text(f'matrix:\n{matrix}steps:\n  - sya: "{{{{a}}}} {{{{b}}}}"\n')  # expanding finds the slip
    with pytest.raises(InputError, match="makes 110,000 calls with a repeat of 11, and the limit is 100,000"):
        load_scenarios(["a.yaml"], Path.cwd(), {}, repeat=11)


def test_a_small_file_cannot_expand_to_gigabytes():
    matrix = "".join(f"  {name}: {list(range(100))}\n" for name in "ab")
    with pytest.raises(InputError, match="limit of 1,000,000 values"):
        load(
            f'vars: {{big: {"x" * 90_000}}}\nmatrix:\n{matrix}about: "{{{{big}}}}{{{{a}}}}{{{{b}}}}"\nsteps: [hangup]\n'
        )


def test_results_are_broken_down_by_each_dimension():
    plan = plan_of(MATRIX)
    calls = [
        call(
            "fail" if each["moment"] == "2s" else "pass",
            stop_ms=900 if each["noise"] != "none" else 300,
            scenario="a",
            params=each,
        )
        for each in plan.params
    ]
    result = conclude(plan, calls)
    breakdown = result.scenarios[0].breakdown
    assert {value: part.calls for value, part in breakdown["moment"].items()} == {
        "300ms": {"pass": 4},
        "2s": {"fail": 4},
    }
    assert [part.metrics["stop_latency_ms"].avg for part in breakdown["noise"].values()] == [300, 900]
    assert [part.metrics["stop_latency_ms"].avg for part in breakdown["persona"].values()] == [600, 600]
    assert [part.clean for part in breakdown["moment"].values()] == [4, 0]
    print_result(console := Console(record=True, width=100), result, Path())
    assert re.search(r"noise: none +2/4 +300", console.export_text())
    assert b"[persona=fast; noise=none; moment=2s]" in junit_xml(result)


def test_a_value_that_was_never_measured_is_not_hidden_by_the_others():
    plan = plan_of(f'matrix: {{n: {list(range(1, 21))}}}\nsteps:\n  - {{interrupt: No., after: "{{{{n}}}}s"}}\n')
    calls = [
        call(outcome="not_landed" if each["n"] == "20" else "yielded", scenario="a", params=each)
        for each in plan.params
    ]
    assert conclude(plan, calls).warnings == ["a: with n=20, a cue was never measured."]


def test_a_baseline_needs_the_same_values_in_any_order():
    def stimulus(content):
        return plan_of(content).terms["a"].stimulus

    assert (
        stimulus(MATRIX.replace("300ms, 2s", "2s, 300ms")) == stimulus(MATRIX) != stimulus(MATRIX.replace("2s", "3s"))
    )


def test_check_says_that_two_scenarios_share_a_name(capsys):
    for file in ("a.yaml", "b.yaml"):
        Path(file).write_text("name: booking\nsteps: [say: Hi]")
    check_files(["a.yaml", "b.yaml"], 1, None)
    assert capsys.readouterr().out.count("a.yaml has that name too") == 1
