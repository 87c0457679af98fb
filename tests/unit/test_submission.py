"""A service must plan from what `run --server` sends just what a local run would."""

from pathlib import Path

import pytest

from simulator.api.arguments import RunArguments
from simulator.api.run import make_ready
from simulator.api.submission import pack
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
    write_config(in_tmp, {"it": target}, hooks={"reset": {"url": "http://127.0.0.1:9/"}})
    write_scenario(Path(), DIALOGUE)


@pytest.mark.parametrize(
    ("scenario", "options"),
    [
        *((name, {"variables": {"pr": "1"}}) for name in ("batteries", "suites/duplexact", "suites/echochain/support")),
        ("call.json", {"variables": {"pr": "1", "day": "Monday"}, "persona": "cafe-regular"}),
    ],
)
def test_the_service_plans_the_same_calls(scenario, options):
    arguments = RunArguments([scenario], "it", repeat=2, seed=7, thresholds=["answered: rate>=1"], **options)
    here, there = (
        plan.model_dump(exclude={"id", "created_at"}) for plan in (make_ready(arguments).plan, planned_there(arguments))
    )
    assert there == here


def test_a_misspelt_variable_is_still_refused():
    with pytest.raises(InputError, match='Did you mean "day"'):
        planned_there(RunArguments(["call.json"], "it", variables={"pr": "1", "dayy": "Monday"}))
