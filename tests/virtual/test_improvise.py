"""Against a scripted endpoint, which proves our side alone."""

import json

import pytest

from simulator.dialogue.improviser import next_line
from simulator.dialogue.saved import SAVED_FILE, save_as_rules
from simulator.spec.config.models import LanguageModel
from simulator.spec.errors import InputError
from simulator.spec.loading.library import Library
from simulator.spec.scenario.persona import Persona
from simulator.spec.secrets import Secrets
from simulator.speech.failures import ModelFailed
from tests.support.vendor import KEY, REFUSAL, completion, vendor
from tests.support.virtual import behaviour_of, place_calls, scenario_of

SECRETS = {"pin": "7395", "card": "4111222233334444"}
GOAL = "Get a refill. Your PIN is {{secrets.pin}}."
STEP = {"improvise": {"goal": GOAL}, "until": {"contains": "confirmed"}}
QUESTIONS = (
    "What is your name?",
    "Please key in your PIN.",
    "Is 7 3 9 5 the right number?",
    "Your refill is confirmed.",
)
LINES = ("I need a refill.", "It is Sam.", "[press {{secrets.pin}}#]", "Yes, that is right.")


def model_at(server):
    return LanguageModel(url=server.url, model="m", api_key=KEY)


def improvised(folder, server, scenario, agent=None, **options):
    agent = behaviour_of(replies=QUESTIONS, greeting="How may I help you?", **agent or {})
    return place_calls(folder, [(scenario, agent)], improviser=server and model_at(server), **options)[0]


def test_it_pursues_its_goal_in_persona_and_is_saved_as_rules_that_repeat_it(tmp_path):
    scenario = scenario_of([STEP], persona={"about": "A baker in a hurry."})
    with vendor(*map(completion, LINES)) as server:
        call = improvised(tmp_path / "a", server, scenario, secrets=SECRETS)
    assert (call.score.verdict, call.agent.keys) == ("pass", "7395#")
    messages = server.requests[-1].body["messages"]
    assert all(part in messages[0]["content"] for part in ("A baker in a hurry.", GOAL))
    assert [each["content"] for each in messages[2::2]] == list(LINES[:3])
    assert (len(server.requests), "***" in messages[-1]["content"]) == (4, True)
    assert "7395" not in json.dumps([each.body for each in server.requests])

    save_as_rules(call.folder, scenario, {}, "pass")
    (saved,) = Library(tmp_path).scenario_file(call.folder / SAVED_FILE)
    again = improvised(tmp_path / "b", None, saved.scenario, secrets=SECRETS)
    assert (again.score.verdict, again.agent.keys) == ("pass", "7395#")
    assert [event.text for event in again.score.events] == [event.text for event in call.score.events]


def test_a_failing_model_is_an_error_that_quotes_no_key(tmp_path):
    with vendor(REFUSAL) as server:
        call = improvised(tmp_path, server, scenario_of([STEP | {"improvise": "Get a refill."}]))
    assert (call.score.verdict, "HTTP 401" in call.messages, KEY in call.messages) == ("error", True, False)


def test_an_agent_that_hangs_up_on_a_slow_model_is_not_blamed(tmp_path):
    with vendor(completion(LINES[0])) as server:
        scenario = scenario_of([STEP | {"improvise": "Get a refill."}])
        call = improvised(tmp_path, server, scenario, {"patience_ms": 4000}, thinking={"model": 30_000})
    assert (call.score.verdict, "still had no line" in call.messages) == ("error", True)


def line_for(reply):
    with vendor(completion(reply)) as server:
        return next_line(model_at(server), GOAL, Persona(), [], "Hello?", Secrets(SECRETS))[0].text


@pytest.mark.parametrize(
    ("reply", "line"),
    [
        ('Caller: "Yes, please." *sighs* [pause 90m]', "Yes, please."),
        ("<think>Hm.</think>It is Sam.\nAgent: Thank you.", "It is Sam."),
        ("It is {{ secrets.pin | digits }}.", "It is 7 3 9 5."),
        ("Sure. [Press 1 #]", "1#"),
        ("Well then. " * 100, ("Well then. " * 27).strip()),
    ],
)
def test_only_the_callers_own_words_are_said(reply, line):
    assert line_for(reply) == line


@pytest.mark.parametrize(
    "reply", ["It is {{secrets.card}}.", "{{name}}", "[press start]", "*waits*", "\u3053\u3093\u306b\u3061\u306f"]
)
def test_a_reply_that_cannot_be_said_or_names_another_secret_is_refused(reply):
    with pytest.raises(ModelFailed, match="no line that the caller can say"):
        line_for(reply)


OPEN_ENDED = [{"say": "I need a refill."}, {"improvise": "Get a refill.", "until": {"done": True}, "max_turns": 1}]
ASKS_FOR_THE_PIN = {"expect": {"contains": "PIN"}}


def test_a_caller_that_is_done_leaves_the_verdict_to_the_checks_and_is_saved_as_rules(tmp_path):
    scenario = scenario_of([*OPEN_ENDED, ASKS_FOR_THE_PIN, {"expect": {"contains": "confirmed"}}])
    with vendor(completion("It is Sam. [done]"), completion("[done]")) as server:
        call = improvised(tmp_path, server, scenario)
    assert (call.values("dialogue_completed"), call.values("expectation"), call.score.verdict) == ([1], [1, 0], "fail")
    call.tape.save(call.folder)
    save_as_rules(call.folder, scenario, {}, "fail")
    (saved,) = Library(tmp_path).scenario_file(call.folder / SAVED_FILE)
    until = saved.scenario.steps[1].until
    assert (until.done, until.contains[0].lower() in QUESTIONS[1].lower()) == (None, True)


def test_a_caller_that_is_never_done_runs_out_of_turns(tmp_path):
    with vendor(completion("It is Sam.")) as server:
        call = improvised(tmp_path, server, scenario_of([*OPEN_ENDED, ASKS_FOR_THE_PIN]))
    assert (call.score.verdict, "after 1 of the caller's turns" in call.messages) == ("fail", True)


def test_a_dialogue_that_the_agent_ends_does_not_pass_on_a_rubric_that_was_not_judged(tmp_path):
    steps = [*OPEN_ENDED, {"expect": {"judge": {"name": "stays-polite", "optional": True}}}]
    with vendor(completion("It is Sam.")) as server:
        call = improvised(tmp_path, server, scenario_of(steps), {"hangs_up_after": 1})
    assert (call.score.verdict, "there is no judge" in call.messages) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (OPEN_ENDED[1], "checks nothing by itself"),
        (OPEN_ENDED[1] | {"until": {"done": True, "contains": "bye"}}, "cannot go with"),
        ({"respond": [{"when": {"contains": "name"}, "say": "Sam."}], "until": {"done": True}}, "only for"),
    ],
)
def test_done_needs_a_model_to_say_it_and_a_check_after_it(tmp_path, step, words):
    (file := tmp_path / "a.json").write_text(json.dumps({"steps": [step]}))
    with pytest.raises(InputError, match=words):
        Library(tmp_path).scenario_file(file)
