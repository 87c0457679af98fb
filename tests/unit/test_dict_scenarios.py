"""A dict is checked and planned as the same scenario in a file would be."""

import json
import re
from datetime import timedelta
from pathlib import Path

import pytest

import simulator
from simulator.api.arguments import RunArguments
from simulator.api.options import listed_scenarios
from simulator.api.run import make_ready
from simulator.api.submission import pack
from simulator.spec.errors import InputError
from tests.support.live import write_config, write_scenario
from tests.support.requests import plan_of_request
from tests.support.sound import speech, write_wav

HELLO = {"steps": [{"say": "Hello."}]}
ITSELF = {"steps": []}
ITSELF["steps"].append(ITSELF)


@pytest.fixture(autouse=True)
def _config(in_tmp):
    target = {"url": "sip:a@127.0.0.1:9", "collector": "127.0.0.1:9"}
    write_config(in_tmp, {"it": target, "other": target}, hooks={"reset": {"url": "http://127.0.0.1:9/"}})


def arguments(scenarios, **options):
    return RunArguments(listed_scenarios(scenarios), "it", seed=7, **options)


def test_a_dict_plans_what_its_file_does_here_and_on_a_service():
    scenario = {
        "name": "call",
        "setup": "reset",
        "retries": 0,
        "vars": {"rooms": 2},
        "matrix": {"noise": ["none", {"bed": "cafe", "snr_db": 12.5}]},
        "tools": {"book": {"returns": {"id": 7, "code": "0800", "ok": True, "error": None, "text": "12"}}},
        "steps": [{"say": "{{rooms}} rooms."}, {"dtmf": 1234}, {"interrupt": "No.", "after": "1.5s"}],
    }
    plans = [make_ready(arguments(each)).plan for each in (write_scenario(Path(), scenario), scenario)]
    from_a_file, *others = [
        plan.model_dump(exclude={"id", "created_at", "named_by"})
        for plan in (*plans, plan_of_request(pack(arguments(scenario)).body))
    ]
    assert others == [from_a_file, from_a_file]


def test_pythons_own_types_are_taken_and_paths_are_from_the_working_directory(in_tmp):
    write_wav(in_tmp / "no.wav", speech("No."))
    steps = ({"say": "Hello."}, {"interrupt": "No.", "audio": Path("no.wav"), "after": timedelta(seconds=1.5)})
    (scenario,) = make_ready(arguments({"steps": steps, "tools": {"rate": {"returns": [1e-7]}}})).plan.scenarios
    assert (scenario.steps[1].audio, scenario.steps[1].after) == (str(in_tmp / "no.wav"), 1500)
    assert scenario.tools["rate"].returns == [1e-7]


def test_names_paths_and_dicts_mix_and_each_gets_a_name():
    given = ["smoke", HELLO, write_scenario(Path(), HELLO), HELLO | {"name": "own"}, HELLO]
    assert list(make_ready(arguments(given)).plan.terms) == ["smoke", "scenario", "call", "own", "scenario-2"]


@pytest.mark.parametrize(
    ("given", "error"),
    [
        ({"steps": [{"say": "Hi."}, {"interupt": "No."}]}, 'scenario: steps[1]: unknown step "interupt". Did you'),
        (["smoke", {"steps": [{"wait": 3}]}], "scenarios[1]: steps[0].wait: "),
        ({}, "scenario: steps: is required"),
        ([], "no scenario was given"),
        (None, "scenario: must be a name, a path or a dict, not NoneType"),
        (HELLO | {"verify": None}, "scenario: verify: is empty."),
        ({"steps": [{"expect": {"contains": "a", "silence": None}}]}, "steps[0].expect.silence: is empty"),
        ({"steps": [{"say": b"Hi."}]}, "steps[0].say: must be text, a number, a list or a dict, not bytes"),
        (HELLO | {"retries": float("nan")}, "retries: must be a plain number, not nan"),
        ({("a",): 1}, "a key must be text, not tuple"),
        (ITSELF, "steps[0]: holds itself"),
        ({"steps": [{"say": lambda: "Hi."}]}, 'steps[0].say: cannot be a function. Only "setup" and "verify" can.'),
        (HELLO | {"verfy": lambda: True}, 'verfy: cannot be a function. Did you mean "verify"?'),
        (HELLO | {"verify": lambda call, db: True}, "verify: must take one argument, the call, or none."),
        (HELLO | {"setup": lambda: (yield)}, "setup: is a generator"),
        (HELLO | {"verify": "landed"}, 'verify: unknown hook "landed"'),
    ],
)
def test_an_error_names_its_place_in_the_dict(given, error):
    with pytest.raises(InputError, match=re.escape(error)):
        make_ready(arguments(given))


def test_two_functions_of_one_name_stay_apart():
    checks = [lambda: True, lambda: False]
    ready = make_ready(arguments([HELLO | {"verify": each} for each in checks]))
    assert [ready.functions[each.verify] for each in ready.plan.scenarios] == checks


def test_a_file_cannot_name_a_function_even_of_its_own_run():
    given = [HELLO | {"verify": lambda: True}, write_scenario(Path(), HELLO | {"verify": "verify()"})]
    with pytest.raises(InputError, match=re.escape('call.json:1: verify: unknown hook "verify()"')):
        make_ready(arguments(given))


def test_a_function_is_not_sent_to_a_service():
    with pytest.raises(InputError, match="scenario: setup: a function cannot be sent to a service"):
        pack(arguments(HELLO | {"setup": print}))


@pytest.mark.parametrize(
    "start", [lambda it: simulator.hunt(it, "it"), lambda it: simulator.compare(it, ["it", "other"])]
)
def test_an_experiment_takes_a_dict_with_functions(start, monkeypatch):
    for module in ("experiments", "compare"):
        monkeypatch.setattr(f"simulator.api.{module}.place_and_wait", lambda given, _: make_ready(given))
    ready = start(HELLO | {"setup": print})
    assert ready.functions == {"print()": print}
    assert {each.setup for each in ready.plan.scenarios} == {"print()"}
    assert json.loads(ready.plan.model_dump_json())["sources"][0]["name"] == "scenario"
