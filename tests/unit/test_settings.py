"""The settings that results name: that they exist, and that the right target gets the right ones."""

import dataclasses
import inspect
import json
import pkgutil
import sys
from itertools import product
from typing import get_args

import pytest

from simulator.caller.playout import QueuePlayout
from simulator.collector.reading import read_trace
from simulator.experiments.design import Design, ExperimentSpec
from simulator.experiments.probes.names import PROBES
from simulator.experiments.records import Difference, Moment, ProbeResult, RaceWindow, Stimulus, Symptom
from simulator.runs.advice.advise import add_advice
from simulator.runs.advice.catalogue import OPPOSITES, advice_on_metric, advice_on_probe, advice_on_window, catalogue
from simulator.runs.results.conclude import conclude, unjudged_result
from simulator.scoring.metrics import BUILT_IN_METRICS
from simulator.scoring.records import Finding, Sample
from simulator.scoring.score import score_without_audio
from simulator.spec.errors import InputError
from simulator.spec.frameworks import Framework
from simulator.spec.loading.document import Document
from simulator.spec.targets import parse_target
from simulator.tape.tape import Ending, Tape
from simulator.transports.base import Wire
from simulator.transports.rtvi import Rtvi
from tests.support import traced
from tests.support.docs import PAGES
from tests.support.results import call, plan_of

FRAMEWORKS = get_args(Framework)
DATA = catalogue()


def _classes_in(hint, module):
    """The classes that an annotation names, through its unions, lists and forward references."""
    if isinstance(text := getattr(hint, "__forward_arg__", hint), str):
        hint = eval(text, vars(sys.modules[module]))
    if inspect.isclass(hint) and not get_args(hint):
        yield hint
    for each in get_args(hint):
        if not isinstance(each, str):  # which is a value of a Literal
            yield from _classes_in(each, module)


def _options_of(owner):
    """What a user can pass to it, by the name that they write."""
    if hasattr(owner, "model_fields"):
        return {field.alias or name: field.annotation for name, field in owner.model_fields.items()}
    if issubclass(owner, dict):
        return getattr(owner, "__annotations__", {})
    if dataclasses.is_dataclass(owner):
        return {field.name: field.type for field in dataclasses.fields(owner)}
    return {name: each.annotation for name, each in inspect.signature(owner.__init__).parameters.items()}


def exists(owner, name):
    first, _, rest = name.removeprefix(f"{owner.__name__}.").partition(".")
    if first not in (options := _options_of(owner)):
        return False
    return not rest or any(exists(each, rest) for each in _classes_in(options[first], owner.__module__))


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_every_name_is_in_its_sdk(framework):
    entry = DATA.frameworks[framework]
    if framework in ("vapi", "retell"):
        pytest.importorskip(framework, reason=f"{entry.sdk} is not among our dependencies")
    for name, setting in entry.settings.items():
        owner = pkgutil.resolve_name(setting.owner or entry.owner)
        assert exists(owner, name), name
        assert not exists(owner, f"{name}s")


def test_every_setting_is_used_and_says_what_each_way_does():
    rows = [*DATA.probes, *DATA.windows, *DATA.metrics]
    for framework, entry in DATA.frameworks.items():
        moves = [move for row in rows for move in row.moves.get(framework, ())]
        assert {name for _, name in moves} == entry.settings.keys()
        assert all(entry.settings[name].effects.keys() == {way, OPPOSITES[way]} for way, name in moves)
    assert all(bool(row.otherwise) == (len(row.moves) < len(FRAMEWORKS)) for row in rows)


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_every_probe_window_and_metric_has_an_answer(framework):
    assert sorted(name for row in DATA.probes for name in row.names) == sorted(PROBES)
    assert sorted(name for row in DATA.metrics for name in row.names) == sorted(each.name for each in BUILT_IN_METRICS)
    assert all(advice_on_probe(framework, name) for name in PROBES)
    assert all(advice_on_metric(framework, metric.name) for metric in BUILT_IN_METRICS)
    assert all(advice_on_window(framework, *each) for each in product(*map(get_args, (Symptom, Moment, Stimulus))))


def table_of(rows):
    """Less the rows in which no framework has a setting."""

    def quoted(names, lead=""):
        return lead + ", ".join(f"`{name}`" for name in names) if names else ""

    lines = [["", *(entry.title for entry in DATA.frameworks.values())]]
    for row in (row for row in rows if row.moves):
        moves = (row.moves.get(framework, ()) for framework in DATA.frameworks)
        cells = [", ".join(f"{way.replace('_', ' ')} `{name}`" for way, name in each) or "None" for each in moves]
        lines.append([quoted(row.names) + quoted(row.moments, " at ") + quoted(row.stimuli, " after "), *cells])
    head, *body = (f"| {' | '.join(cells)} |" for cells in lines)
    return "\n".join([head, "|---" * len(lines[0]) + "|", *body]) + "\n"


def test_the_docs_show_the_data():
    for rows in (DATA.probes, DATA.windows, DATA.metrics):
        assert f"\n\n{table_of(rows)}\n" in PAGES["settings.md"]
    assert all(f"`{entry.sdk}` {entry.checked}" in PAGES["settings.md"] for entry in DATA.frameworks.values())


@pytest.mark.parametrize(
    ("target", "framework"),
    [
        ({"url": "pipecat+ws://127.0.0.1:9/"}, "pipecat"),
        ({"url": "pipecat-cloud:bot", "api_key": "k"}, "pipecat"),
        ({"url": "vapi:bot", "api_key": "k"}, "vapi"),
        ({"url": "retell:bot", "api_key": "k"}, "retell"),
        ({"url": "retell-sip:bot", "api_key": "k"}, "retell"),
        ({"url": "sip:bot@SIP.vapi.ai"}, "vapi"),
        ({"url": "sip:bot@127.0.0.1", "framework": "livekit-agents"}, "livekit-agents"),
        ({"url": "sip:sip.vapi.ai@127.0.0.1"}, None),
        ({"url": "twilio+ws://127.0.0.1:9/"}, None),
        ({"url": "webrtc+http://127.0.0.1:9/"}, None),
        ({"url": "livekit+ws://127.0.0.1:9/", "api_key": "k", "api_secret": "s"}, None),
    ],
)
def test_a_target_shows_its_framework_only_if_no_other_can_be_behind_it(target, framework):
    assert parse_target(Document(target)).known_framework == framework


def test_an_unknown_framework_is_refused_with_the_choices():
    with pytest.raises(InputError, match="livekit-agents"):
        parse_target(Document({"url": "sip:bot@127.0.0.1", "framework": "livekit"}))


def framework_on(**tape):
    saved = Tape(rate=traced.RATE, ending=Ending("cancelled"), **tape).model_dump_json()
    return score_without_audio(Tape.model_validate_json(saved)).framework


class _IdleWire(Wire):
    send = receive = close = None


@pytest.mark.parametrize(("label", "framework"), [("rtvi-ai", "pipecat"), ("an-application", None)])
def test_rtvi_on_the_line_shows_pipecat(label, framework):
    wire = _IdleWire(QueuePlayout(1000))
    for event in Rtvi().read(json.dumps({"label": label, "type": "bot-ready"})):
        wire.take(event)
    assert framework_on(inside=wire.inside(0, traced.RATE)) == framework


@pytest.mark.parametrize(
    ("agent", "framework"), [(traced.pipecat, "pipecat"), (traced.livekit, "livekit-agents"), (traced.by_hand, None)]
)
def test_spans_show_the_framework_that_made_them(agent, framework):
    trace = read_trace(list(agent([traced.Turn(4000, 6000)])), traced.ORIGIN_NS, traced.RATE, traced.UNIX_LEAD_NS)
    assert framework_on(trace=trace) == framework


def finding(metric, blame="agent"):
    return Finding(blame=blame, at_ms=0, message="", step=0, metric=metric)


def first_moves(result):
    return [(each.target, each.metric, each.advice[0].direction, each.advice[0].setting) for each in result.advice]


def test_a_run_has_advice_once_for_each_metric_that_the_agent_failed():
    findings = [finding("barge_in_success"), finding("expectation"), finding("my_own"), finding("answered", "network")]
    calls = [*(call("fail", framework="pipecat", findings=findings) for _ in range(2)), call("error")]
    result = conclude(plan_of(3), calls)
    assert first_moves(result) == [
        ("t", "barge_in_success", "lower", "VADParams.start_secs"),
        ("t", "expectation", None, None),
    ]
    assert result.advice[0].advice[0].text.startswith("In Pipecat, lower VADParams.start_secs: it hears shorter")
    assert result.advice[1].advice[0].text.startswith("No one setting of Pipecat governs this: it depends on")


@pytest.mark.parametrize("frameworks", [[None], ["pipecat", "livekit-agents"]])
def test_no_setting_is_named_unless_the_calls_show_one_framework(frameworks):
    calls = [call("fail", framework=each, findings=[finding("barge_in_success")]) for each in frameworks]
    assert conclude(plan_of(len(calls)), calls).advice == []


@pytest.mark.parametrize(
    ("rules", "moves"),
    [
        (["max<200"], ["raise"]),
        (["min>400"], ["lower"]),
        (["max<900", "min>400"], ["lower"]),
        (["max<900"], []),
        (["count>5"], []),
    ],
)
def test_a_failed_threshold_decides_which_way(rules, moves):
    result = conclude(plan_of(1, {"stop_latency_ms": rules}), [call(stop_ms=300, framework="retell")])
    assert first_moves(result) == [("t", "stop_latency_ms", way, "interruption_sensitivity") for way in moves]


def test_taking_the_turn_early_names_endpointing():
    overlap = [Sample(metric="overlap_by_agent_ms", value=900, at_ms=0, step=0)]
    result = conclude(plan_of(1), [call("fail", framework="vapi", findings=[finding(None)], samples=overlap)])
    assert first_moves(result) == [("t", "overlap_by_agent_ms", "raise", "startSpeakingPlan.waitSeconds")]


def experiment(kind, *frameworks):
    calls = [
        call(framework=each, design=Design(purpose="", target=place), findings=[finding("barge_in_success")])
        for place, each in enumerate(frameworks)
    ]
    result = unjudged_result(plan_of(1), "finished", calls)
    result.experiment = ExperimentSpec(kind=kind, budget=9, targets=list("abc"[: len(frameworks)]))
    return result


def test_a_probe_says_which_way_raises_it_and_its_calls_findings_get_no_advice():
    result = experiment("probe", "retell")
    result.probes = {"endpointing_ms": ProbeResult(unit="ms")}
    add_advice(result)
    first = result.probes["endpointing_ms"].advice[0]
    assert (first.direction, first.setting, result.advice) == ("lower", "responsiveness", [])


@pytest.mark.parametrize(
    ("symptom", "anchor", "setting"),
    [
        ("talks_over", "greeting", "aec_warmup_duration"),
        ("talks_over", "onset", "turn_handling.interruption.min_duration"),
        ("goes_mute", "line_end", None),
    ],
)
def test_a_window_gets_the_advice_for_its_symptom_and_moment(symptom, anchor, setting):
    result = experiment("hunt", "livekit-agents")
    result.windows = [RaceWindow.model_construct(symptom=symptom, anchor=anchor, stimulus="interruption")]
    add_advice(result)
    assert result.windows[0].advice[0].setting == setting


def test_each_target_of_a_comparison_gets_its_own_frameworks_settings_where_it_lost():
    result = experiment("compare", "pipecat", "vapi", None)
    result.comparison = [
        Difference.model_construct(metric=metric, outcome=outcome, a_target="a", b_target=other)
        for metric, outcome, other in [
            ("pause_takeover", "b_better", "b"),
            ("stop_latency_ms", "a_better", "b"),
            ("false_stop", "undecided", "b"),
            ("response_latency_ms", "a_better", "c"),
        ]
    ]
    add_advice(result)
    assert first_moves(result) == [
        ("a", "pause_takeover", "raise", "VADParams.stop_secs"),
        ("b", "stop_latency_ms", "lower", "stopSpeakingPlan.voiceSeconds"),
    ]
