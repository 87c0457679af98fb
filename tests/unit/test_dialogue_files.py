"""Dialogues, templates, hooks and params, as far as they are settled before dialling."""

import json
from pathlib import Path

import pytest

from simulator.api.arguments import RunArguments
from simulator.api.run import make_ready
from simulator.runs.plan.plan import Plan
from simulator.scoring.checks.word_match import contains, matches
from simulator.spec.config.config import load_config
from simulator.spec.errors import InputError
from simulator.spec.loading.templates import filled
from simulator.spec.scenario.binding import bound
from tests.support.requests import plan_of_request

CONFIG = {
    "targets": {
        "t": {"url": "sip:agent@127.0.0.1", "secrets": {"pin": "7395", "word": "rose[bud"}},
        "preview": {
            "url": "wss://pr-{{pr}}.example.com/{{path}}?v={{path}}",
            "params": {"pr": "[0-9]{1,6}", "path": ".+"},
        },
        "loose": {"url": "wss://{{host}}.example.com/", "params": {"host": ".+"}},
    },
    "hooks": {"reset": {"url": "http://127.0.0.1:9/"}},
}
UNTIL = "until: {contains: done}"


@pytest.fixture
def plan(in_tmp):
    (in_tmp / "ringtest.yaml").write_text(json.dumps(CONFIG))

    def ready(text, target="t", **variables):
        Path("a.yaml").write_text(text)
        return make_ready(RunArguments(["a.yaml"], target, seed=1, transcribe=False, variables=variables)).plan

    return ready


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps: [say: '{{dob}}']", 'the variable "dob" has no value'),
        ("steps: [say: '{{secrets.pn}}']", 'steps[0].say: unknown secret "pn". Did you mean "pin"?'),
        ("steps: [dtmf: '{{secrets.word}}']", "steps[0].dtmf: a secret does not fit here"),
        ("steps: [say: '{{secrets.word}}']", "a secret does not fit here"),
        ("about: '{{secrets.pin}}'\nsteps: [say: Hi]", "a secret can only be said, keyed or listened for"),
        ("vars: {a: 1}\nsteps: [say: '{{a | upper}}']", 'unknown filter "upper"'),
        ("vars: {a: 1}\nsteps: [say: '{{a.__class__}}']", "is not a variable"),
        ("setup: rest\nsteps: [say: Hi]", 'a.yaml:1: setup: unknown hook "rest". Did you mean "reset"?'),
        ("steps: [say: Hi]\nverify: landed", 'a.yaml:2: verify: unknown hook "landed"'),
        ("setup: reset\nsteps: [{say: Hi, timeout: '{{t}}'}]", 'the variable "t" has no value'),
        ("steps: [{respond: [{when: {contains: a}, say: b}]}]", "until: is required"),
        (f"steps: [{{respond: [], {UNTIL}}}]", "takes from 1 to 200 rules"),
        (f"steps: [{{respond: [{{say: b}}], {UNTIL}}}]", "respond[0].when: is required"),
        (f"steps: [{{respond: [{{when: a, say: b}}], {UNTIL}}}]", "does not say how to match"),
        (f"steps: [{{respond: [{{when: {{contains: a}}, say: b, dtmf: 1}}], {UNTIL}}}]", "one of say, dtmf or again"),
        (f"steps: [{{respond: [{{when: {{contains: a}}, say: b, reply: false}}], {UNTIL}}}]", "reply: false"),
        ("steps: [{improvise: Hi, until: {not_contains: a}}]", "names nothing to wait for"),
        ("steps: [{improvise: Hi, until: {hangup: true}}, say: Hi]", "nobody would hear"),
        (f"steps: [{{improvise: Hi, {UNTIL}}}]", "needs a language model"),
        ("steps: [{interrupt: Hi, from: lisinopril}]", "a word: {word: lisinopril}, or a tool: {tool: refill}"),
    ],
)
def test_it_is_refused_before_dialling(plan, text, message):
    with pytest.raises(InputError) as refusal:
        plan(text)
    assert message in str(refusal.value)
    assert "rose" not in str(refusal.value)


def test_a_stored_plan_holds_no_secret_and_takes_what_setup_gives(plan):
    text = """{setup: reset, vars: {a: own, b: own, c: own}, steps: [
        say: '{{a}} {{b}} {{c}} {{rx | digits}}', dtmf: '{{secrets.pin}}#',
        {respond: [{when: {matches: '{{rx | digits}}'}, again: true}], until: {contains: '{{rx}}'}},
        {backchannel: Yes, from: {word: '{{a}}'}}]}"""
    stored = plan(text, c="given").model_dump_json()
    call = Plan.model_validate_json(stored).call(0)
    steps = bound(call.scenario, {"pin": "7395"}, call.variables({"b": "set", "c": "set", "rx": "ab-12"})).steps
    assert '"7395' not in stored
    assert (steps[0].say, steps[1].dtmf, steps[3].word) == ("own set given A B, 1 2", "7395#", "own")
    with pytest.raises(InputError, match='"rx" has no value'):
        bound(call.scenario, {"pin": "7395"}, call.variables({}))


def test_a_value_cannot_name_a_secret(plan):
    with pytest.raises(InputError, match="cannot hold another variable"):
        plan("steps: [say: '{{a}}']", a="{{secrets.pin}}")


@pytest.mark.parametrize(
    "heard", ["It is 4821.", "48-21", "4, 8, 2, 1", "four eight two one", "forty-eight, twenty-one"]
)
def test_digits_match_however_they_are_grouped(heard):
    def wanted(value, key):
        return filled("{{rx | digits}}", lambda _: value, key)

    assert contains(heard, wanted("4821", "contains"))
    assert matches(heard, wanted("48-21", "matches"))
    assert not contains(heard, wanted("4827", "contains"))
    assert not matches(heard, wanted("4827", "matches"))


def test_a_secret_number_is_listened_for_in_any_grouping():
    assert contains("It is 73, 91.", filled("{{secrets.pin}}", lambda _: "7391", "not_contains"))


def test_a_param_fills_only_its_own_part_of_the_url(plan):
    assert plan("steps: [say: Hi]", "preview", pr="12", path="a").target_params == {"pr": "12", "path": "a"}
    target = load_config(None).named_target("preview", {"pr": "12", "path": "../a&b=c"})
    assert target.url == "wss://pr-12.example.com/..%2Fa%26b%3Dc?v=..%2Fa%26b%3Dc"


@pytest.mark.parametrize(
    ("target", "variables", "message"),
    [
        ("preview", {"path": "a"}, "vars.pr: the target's param has no value"),
        ("preview", {"pr": "12x", "path": "a"}, "does not match"),
        ("preview", {"pr": "12\n", "path": "a"}, "does not match"),
        ("loose", {"host": "elsewhere.invalid/"}, "cannot stand in that part of a URL"),
        ("t", {"pr": "12"}, "no scenario uses it"),
    ],
)
def test_a_bad_param_is_refused_on_the_command_line_and_over_http(plan, target, variables, message):
    with pytest.raises(InputError, match=message):
        plan("steps: [say: Hi]", target, **variables)
    with pytest.raises(InputError, match=message):
        plan_of_request({"target": target, "scenarios": ["smoke"], "vars": variables})


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ({"url": "wss://{{pr}}.example.com"}, 'unknown param "pr"'),
        ({"url": "wss://example.com", "params": {"pr": "1"}}, "is never used"),
        ({"url": "wss://{{pr}}.example.com", "params": {"pr": "("}}, "is not a regular expression"),
        ({"url": "{{pr}}", "params": {"pr": ".*"}}, "is not a URL"),
        ({"url": "wss://example.com", "secrets": {"pin": "12"}}, "from 3 to 100 letters and digits"),
    ],
)
def test_a_bad_target_is_refused(in_tmp, target, message):
    (in_tmp / "ringtest.yaml").write_text(json.dumps({"targets": {"t": target}}))
    with pytest.raises(InputError, match=message):
        load_config(None)


@pytest.mark.parametrize("name", ["sound", "noise"])
def test_a_requests_variable_cannot_name_a_file_outside_the_scenario_folders(plan, in_tmp, name):
    (in_tmp / "scenarios").mkdir()
    (in_tmp / "private.wav").touch()
    (in_tmp / "scenarios/a.yaml").write_text(
        "matrix: {noise: [car], sound: [dog]}\nsteps: [distract: {sound: '{{sound}}'}]"
    )
    with pytest.raises(InputError, match="outside the service's scenario folders"):
        plan_of_request({"target": "t", "scenarios": ["a"], "vars": {name: "../private.wav"}})
