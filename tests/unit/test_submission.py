"""A service must plan from what `run --server` sends just what a local run would."""

from pathlib import Path

import pytest

from simulator.api.arguments import RunArguments
from simulator.api.run import make_ready
from simulator.api.submission import pack
from simulator.spec.config.config import load_config
from simulator.spec.errors import InputError
from tests.support.live import write_config, write_scenario
from tests.support.requests import plan_of_request

DIALOGUE = {
    "setup": "reset",
    "vars": {"day": "Friday", "rx": "12"},
    "matrix": {"drug": ["aspirin", "insulin"], "noise": ["none", {"bed": "cafe", "snr_db": 10}]},
    "steps": [
        {"say": "I need {{drug}} on {{day}}, number {{rx | digits}}, for {{name}}."},
        {"dtmf": "{{secrets.pin}}#", "after": "1s"},
        {"interrupt": "Wait.", "from": {"word": "refill"}, "retry": {"say": "Again."}},
        {"respond": [{"when": {"matches": "repeat"}, "again": True}], "until": {"contains": "done"}},
        {"expect": {"not_contains": "sorry", "silence": "3s"}},
        {"hangup": True},
    ],
}


def planned_there(arguments):
    return plan_of_request(pack(arguments).body)


@pytest.fixture(autouse=True)
def _config(in_tmp):
    target = {"url": "sip:pr{{pr}}@127.0.0.1:9", "params": {"pr": "[0-9]+"}, "secrets": {"pin": "7395"}}
    write_config(in_tmp, {"it": target, "other": "sip:a@127.0.0.1:9"}, hooks={"reset": {"url": "http://127.0.0.1:9/"}})
    write_scenario(Path(), DIALOGUE)


@pytest.mark.parametrize(
    ("scenario", "options"),
    [
        *((name, {"variables": {"pr": "1"}}) for name in ("batteries", "suites/duplexact", "suites/echochain/support")),
        ("call.json", {"variables": {"pr": "1", "day": "Monday"}, "persona": "cafe-regular"}),
        ("smoke", {"variables": {"pr": "1"}, "persona": "accent=british"}),
        ("batteries/callers", {"variables": {"pr": "1"}}),
    ],
)
def test_the_service_plans_the_same_calls(scenario, options):
    arguments = RunArguments([scenario], "it", repeat=2, seed=7, thresholds=["answered: rate>=1"], **options)
    here, there = (
        plan.model_dump(exclude={"id", "created_at"}) for plan in (make_ready(arguments).plan, planned_there(arguments))
    )
    assert there == here


@pytest.mark.parametrize(
    ("scenarios", "options"),
    [
        ([], {"experiment": "probe", "only": ["endpointing_ms"], "thresholds": ["endpointing_ms: min>=700"]}),
        ([], {"experiment": "hunt", "persona": "cafe-regular"}),
        (["smoke"], {"experiment": "hunt", "persona": "cafe-regular"}),
        (["smoke"], {"experiment": "compare", "against": ["other", "it"]}),
    ],
)
def test_the_service_plans_the_same_experiment(scenarios, options):
    arguments = RunArguments(scenarios, "it", budget=30, seed=7, variables={"pr": "1"}, **options)
    here, there = (
        plan.model_dump(exclude={"id", "created_at"}) for plan in (make_ready(arguments).plan, planned_there(arguments))
    )
    assert there == here


COMPARE = {"experiment": "compare", "scenarios": ["smoke"], "against": ["it"], "vars": {"pr": "1"}}


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({}, "scenarios: is required"),
        ({"scenarios": ["smoke"], "budget": 0}, 'budget: needs "experiment"'),
        ({"only": ["endpointing_ms"]}, 'only: needs "experiment"'),
        ({"experiment": "probe", "budget": 1001}, "budget: must be from 2 to 1,000"),
        ({"experiment": "probe", "against": ["it"]}, "against: is only for compare"),
        ({"experiment": "probe", "persona": "../call.json"}, "persona: unknown persona"),
        ({"experiment": "probe", "persona": {"noise": "../call.json"}}, "persona.noise"),
        ({"experiment": "probe", "persona": {"voice": "openai:alloy"}}, "persona: a request can only use the plugins"),
        ({"experiment": "hunt", "scenarios": ["smoke"], "persona": {"pace": 1.1}}, "must be a name, or tags"),
        (COMPARE | {"against": []}, "against: is required"),
        (COMPARE | {"against": ["ti"]}, r"against\[0\]: unknown target"),
        (COMPARE | {"against": ["sip:a@127.0.0.1:9"]}, r"against\[0\]: a request can only name a target"),
        (COMPARE | {"scenarios": [{"steps": [{"say": "It is 7395."}]}]}, r"scenarios\[0\]: holds a secret"),
    ],
)
def test_an_experiment_that_is_asked_amiss_is_refused(body, words):
    with pytest.raises(InputError, match=words):
        plan_of_request({"target": "other"} | body)


def test_each_target_of_a_comparison_keeps_its_params():
    plan = plan_of_request({"target": "other"} | COMPARE).model_copy(update={"target": "it"})
    assert plan.target_in(load_config(None)).url == "sip:pr1@127.0.0.1:9"


def test_a_misspelt_variable_is_still_refused():
    with pytest.raises(InputError, match='Did you mean "day"'):
        planned_there(RunArguments(["call.json"], "it", variables={"pr": "1", "dayy": "Monday"}))
