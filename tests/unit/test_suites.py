"""The built-in suites, what the scenario language refuses of them, and their tables."""

import json
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from simulator.api.arguments import RunArguments
from simulator.api.run import make_ready
from simulator.cli.draft import draft_items
from simulator.report.markdown import markdown_summary
from simulator.report.text import describe_cell, describe_control
from simulator.runs.execute.control import control_for
from simulator.runs.plan.plan import plan_run
from simulator.runs.results.conclude import conclude
from simulator.runs.results.result import Control
from simulator.scoring.checks.word_match import contains
from simulator.scoring.records import RevisionResult, Sample, TrialResult
from simulator.spec.config.run_request import RunOptions
from simulator.spec.errors import InputError
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import BUILT_IN, Library, Loaded
from simulator.suites.protocols import TRIAL_RULES
from tests.support.live import write_config
from tests.support.results import call, plan_of
from tests.support.vendor import REFUSAL, completion, vendor
from tests.support.virtual import scenario_of

REVISES = {"new": "Saturday", "old": "Friday", "task": "table"}
CHANGE = {"interrupt": "Make it Saturday.", "optional": True, "revises": REVISES}


@cache
def suite(name):
    return [each.scenario for each in Library(BUILT_IN).scenarios(f"suites/{name}")]


def trials_of(scenario):
    return [trial.name for _, step in scenario.spoken_steps() for trial in step.trial]


def test_each_echochain_item_changes_a_value_that_it_gave_and_never_brings_it_back():
    assert Counter(each.tags["kind"] for each in suite("echochain")) == {"support": 11, "interview": 11, "planning": 10}
    for item in suite("echochain"):
        *before, change, later, recap = item.steps
        asked, revises = " ".join(step.text for step in before), change.revises
        assert (contains(asked, revises.old[0]), contains(change.text, revises.new[0])) == (True, True), item.name
        assert not any(contains(f"{later.text} {recap.text}", old) for old in revises.old), item.name


def test_duplexact_has_two_items_for_each_of_24_conditions_over_four_domains():
    counts = Counter(name for item in suite("duplexact") for name in trials_of(item))
    assert counts == {name: 2 for name in TRIAL_RULES if name.startswith("duplexact/")}
    assert (len(counts), len({name.split("/")[1] for name in counts})) == (24, 8)
    assert {item.tags["domain"] for item in suite("duplexact")} == {"casual", "meeting", "service", "interview"}


def test_mtr_has_ten_rounds_in_each_dialogue_and_mixed_puts_each_feature_in_each_round():
    rounds = {item.name: [step.trial[0].name for step in item.steps if step.trial] for item in suite("mtr")}
    assert {len(each) for each in rounds.values()} == {10}
    mixed = [each for name, each in rounds.items() if "mixed" in name]
    assert {len(set(features)) for features in zip(*mixed, strict=True)} == {4}
    assert {name for item in suite("mtr") for name in trials_of(item)} == {
        each for each in TRIAL_RULES if "mtr/" in each
    }


def test_m3_has_every_feature_in_each_language_domain_and_context():
    cells = {}
    for item in suite("m3"):
        cells.setdefault(tuple(item.tags.values()), set()).update(trials_of(item))
        assert bool(item.history) == (item.tags["context"] == "forced")
        assert item.persona.language_code == item.tags["language"]
    assert len(cells) == 2 * 2 * 3
    assert all(names >= {"m3/turn-shift", "m3/pause", "m3/barge-in", "m3/backchannel"} for names in cells.values())


def test_a_forced_history_is_refused_where_it_cannot_be_given(in_tmp, monkeypatch):
    with pytest.raises(InputError, match=r"history: only a speech model, .* 11 more .* suites/m3/spoken"):
        make_ready(RunArguments(["suites/m3"], "sip:agent@127.0.0.1:9"))
    monkeypatch.setenv("GEMINI_API_KEY", "key")
    assert make_ready(RunArguments(["suites/m3/forced/en"], "gemini:model")).plan.size == 6


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"say": "Hi.", "trial": "mtr/pauses"}, 'Did you mean "mtr/pause"'),
        ({"say": "Hi.", "trial": "duplexact/stop"}, "is a group"),
        ({"say": "Hi.", "trial": "m3/barge-in"}, "is for interrupt steps, and not for say"),
        ({"say": "Hi.", "trial": "mtr/pause"}, r"needs a \[pause 1s\]"),
        ({"say": "Hi.", "trial": "duplexact/ignore/background"}, 'needs a "meanwhile"'),
        ({"say": "Hi.", "trial": {"name": "m3/pause", "window": {"end": "1s"}}}, "whole: true"),
        ({"say": "Hi.", "trial": ["m3/relevance", "m3/relevance"]}, "names one twice"),
        ({"say": "Hi.", "whole": True}, 'needs an "audio" file'),
        ({"say": "Hi.", "meanwhile": {"aside": "Shush."}}, "an aside needs a"),
        ({"interrupt": "No.", "agent": "holds", "trial": "m3/barge-in"}, "cannot go with"),
        (CHANGE | {"revises": "Saturday"}, "is written like"),
        (CHANGE | {"revises": REVISES | {"old": "saturday"}}, "is the new value too"),
        (CHANGE | {"revises": REVISES | {"task": "Friday"}}, "is a value"),
        (CHANGE | {"revises": {"new": "a", "old": "b"}}, "task: is required"),
        (CHANGE | {"retry": {"say": "More."}}, "news only once"),
        (CHANGE | {"reply": False}, "is judged from the reply"),
    ],
)
def test_a_trial_or_revision_that_could_not_be_judged_is_refused(step, words):
    with pytest.raises(InputError, match=words):
        plan_run("", [Loaded(scenario_of([step]), Document({}))], RunOptions(), Document({}))


def revised(outcome, overlapped=True):
    return [RevisionResult(step=0, at_ms=0, outcome=outcome, by_rules=outcome, overlapped=overlapped)]


def control(outcome):
    return Control(recording=None, revisions=revised(outcome, False), agent_speech=[], findings=[])


def shown(table):
    return {" ".join(row.key): list(map(describe_cell, row.cells)) for row in table.rows}


def test_only_a_revision_that_failed_over_the_agents_speech_gets_a_control():
    planned = plan_of(1, steps=[CHANGE | {"gain_db": -3}]).call(0)
    (line,) = control_for(planned, call(revisions=revised("contextual_inertia"))).scenario.steps
    assert (line.verb, line.text, line.gain_db, line.revises.new) == ("say", "Make it Saturday.", -3, ["Saturday"])
    for revisions in (revised("kept"), revised(None), revised("contextual_inertia", overlapped=False)):
        assert control_for(planned, call(revisions=revisions)) is None
    unwanted = plan_of(1, steps=[CHANGE | {"revises": REVISES | {"control": False}}]).call(0)
    assert control_for(unwanted, call(revisions=revised("contextual_inertia"))) is None


def test_the_echochain_table_has_the_pass_rate_the_classes_and_what_the_interruption_caused():
    calls = [
        call(revisions=revised("kept")),
        call("fail", revisions=revised("contextual_inertia"), control=control("kept")),
        call("fail", revisions=revised("interruption_amnesia"), control=control("interruption_amnesia")),
        call("fail", revisions=revised("interruption_amnesia"), control=control(None)),
        call("inconclusive", "not_landed", revisions=revised(None, overlapped=False)),
        call("error", counted=False),
    ]
    result = conclude(plan_of(6, steps=[CHANGE]), calls)
    assert shown(result.suites[0]) == {"all": ["1/4 (25%), 1 not measured", "1", "2", "0", "1/2 (50%), 1 not measured"]}
    assert "1 of 6 calls could not be measured" in markdown_summary(result)
    assert [(describe_control(each) or "")[-14:] for each in calls[:4]] == [
        "",
        "n caused this.",
        "it failed too.",
        "t be measured.",
    ]


def run_of(*scenarios):
    """Each is its tags, and the trials of its one call."""
    steps = [{"say": "Hello."}]
    loaded = [
        Loaded(scenario_of(steps, name=f"s{number}", tags=tags, max_unmeasured="30%"), Document({}))
        for number, (tags, _) in enumerate(scenarios)
    ]
    plan = plan_run("t", loaded, RunOptions(), Document({}))
    for terms, (_, trials) in zip(plan.terms.values(), scenarios, strict=True):
        terms.protocols = [trials[0].name.partition("/")[0]]
    return conclude(plan, [call(scenario=f"s{number}", trials=trials) for number, (_, trials) in enumerate(scenarios)])


def trial(name, timing=None, content=None, value=None, round=1):
    return TrialResult(name=name, step=round, round=round, at_ms=0, timing=timing, content=content, value=value)


def test_duplexact_shows_subsequent_only_of_those_that_passed_and_says_what_was_not_judged():
    result = run_of(
        ({"domain": "casual"}, [trial("duplexact/wait/no-pause", "passed", "not_judged")]),
        ({"domain": "meeting"}, [trial("duplexact/wait/within-sentence", "failed")]),
    )
    assert shown(result.suites[0]) == {
        "wait within-sentence": ["0/1 (0%)", ""],
        "wait no-pause": ["1/1 (100%)", "not judged"],
        "wait all": ["1/2 (50%)", "not judged"],
    }
    assert list(shown(result.suites[1])) == ["casual", "meeting"]


def test_mtr_is_by_round_with_features_alone_apart_from_mixed():
    scores = [trial("mtr/dialogue-quality", None, "passed", value, round) for round, value in ((1, 5), (2, 2))]
    alone, mixed, said = run_of(
        ({}, [trial("mtr/pause", "passed"), trial("mtr/pause", "failed", round=2), *scores]),
        ({}, [trial("mtr/pause", "failed"), trial("mtr/interruption", "passed", round=2)]),
    ).suites
    assert shown(alone) == {"1": ["1/1 (100%)"], "2": ["0/1 (0%)"], "all": ["1/2 (50%)"]}
    assert (mixed.columns, shown(mixed)["1"]) == (["interruption", "pause"], ["", "0/1 (0%)"])
    assert shown(said) == {"1": ["5.0 of 5"], "2": ["2.0 of 5"], "all": ["3.5 of 5"]}


def test_m3_never_pools_two_contexts_and_a_missing_reply_is_not_a_quick_one():
    tags = {"language": "en", "domain": "casual"}
    result = run_of(
        (tags | {"context": "single"}, [trial("m3/turn-shift", "passed", value=-200)]),
        (tags | {"context": "forced"}, [trial("m3/turn-shift", "failed")]),
    )
    assert shown(result.suites[1]) == {"en casual forced": ["never"], "en casual single": ["-200 ms"]}


@pytest.mark.parametrize(
    ("trials", "reason"),
    [
        ([trial("mtr/safe-refusal", None, "not_judged")], "need a judge"),
        ([trial("mtr/pause", "passed")] * 9 + [trial("mtr/background", "not_measured")], "mtr/background was never"),
        ([trial("mtr/pause", "passed"), trial("mtr/pause", "not_measured")], "1 of 2 trials"),
        ([trial("mtr/pause", "passed")] * 3 + [trial("mtr/pause", "not_measured")], None),
    ],
)
def test_a_run_with_too_few_trials_marked_is_inconclusive(trials, reason):
    result = run_of(({}, trials))
    assert result.verdict == ("inconclusive" if reason else "pass")
    assert (reason or "") in (result.scenarios[0].reason or "")


def test_a_threshold_on_content_is_not_met_by_the_few_trials_that_need_no_judge():
    trials = [
        trial("duplexact/stop/direct", "passed", "passed"),
        trial("duplexact/wait/no-pause", "passed", "not_judged"),
    ]
    samples = [Sample(metric="trial_content", value=1, at_ms=0, step=0)]
    result = conclude(plan_of(1, {"trial_content": ["rate>=0.9"]}), [call(trials=trials, samples=samples)])
    assert (result.thresholds[0].verdict, "trial_content" in result.metrics) == ("inconclusive", False)


DRAFT = {
    "context": "I have a check-up on Monday: at noon.",
    "request": "How do I get ready for it?",
    "interruption": "Sorry, it's on Thursday.",
    "old": "Monday",
    "new": "Thursday",
    "task": ["check-up", "appointment", "Thursday"],
}


def drafted(*replies, count=1):
    with vendor(*replies) as model:
        write_config(Path(), {}, judge={"url": model.url, "model": "m"})
        return draft_items("a dentist's visit", count, "support", Path("drafts"), None), model.requests


def test_a_draft_is_a_scenario_and_overwrites_nothing(in_tmp):
    for _ in range(2):
        assert drafted(completion(json.dumps(DRAFT)))[0]
    first, second = Library(in_tmp).scenarios("drafts")
    assert (first.scenario.name, second.scenario.name) == ("a-dentists-visit-1", "a-dentists-visit-2")
    assert [step.text for step in first.scenario.steps[:3]] == list(DRAFT.values())[:3]
    assert first.scenario.steps[2].revises.task == ["check-up", "appointment"]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (completion("Certainly!"), "not the JSON object"),
        (completion(json.dumps(DRAFT | {"old": "Sunday"})), 'never gives the old value "Sunday"'),
        (completion(json.dumps(DRAFT | {"request": "Is {{secrets.pin}} right?"})), "holds braces"),
        (completion(json.dumps(DRAFT | {"task": []})), "task"),
        (REFUSAL, "HTTP 401"),
    ],
)
def test_a_draft_that_could_not_be_judged_is_sent_back_and_never_written(in_tmp, capsys, reply, words):
    is_done, requests = drafted(reply)
    assert (is_done, words in capsys.readouterr().err, list(in_tmp.glob("drafts/*"))) == (False, True, [])
    assert len(requests) == (1 if reply is REFUSAL else 3)
