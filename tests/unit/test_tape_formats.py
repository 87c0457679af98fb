"""tests/data/tapes/format-1.json was written by release 0.1.0, in a call that has every kind of step that it knew."""

import json
from pathlib import Path
from typing import get_args

import pytest
from pydantic import ValidationError

from simulator.tape.actions import (
    Action,
    Condition,
    DialogueAction,
    ExpectAction,
    InterruptAction,
    MachineAction,
    ProtestAction,
    only,
)
from simulator.tape.tape import Tape
from tests.support.tapes import lost_from_tape

FORMAT_1 = Path(__file__).parents[1] / "data/tapes/format-1.json"


@pytest.fixture
def tape():
    return Tape.load(FORMAT_1.parent, FORMAT_1.name)


def test_no_value_of_format_1_is_lost():
    assert lost_from_tape(FORMAT_1) == []


def test_each_step_opens_as_its_own_kind(tape):
    assert {type(action) for action in tape.actions} == set(get_args(Action)) - {MachineAction}  # which format 1 lacks
    (protest,) = only(ProtestAction, tape.actions)
    assert (protest.verb, protest.takes_turn, protest.text) == ("interrupt", False, "Skip this part.")
    silent = only(ExpectAction, tape.actions)[-1]
    assert (silent.condition.wants("silence"), silent.silence) == ("2s", 2 * tape.rate)
    assert only(InterruptAction, tape.actions)[0].retry.expects_reply
    dialogue = only(DialogueAction, tape.actions)[0]
    assert dialogue.until == Condition((("contains", "room"),))
    assert [rule.line and rule.line.verb for rule in dialogue.rules] == ["say", "dtmf", None]


def test_a_played_step_still_equals_the_action_that_it_played(tape):
    assert all(played.action in tape.actions for played in tape.steps if played.action.step < 2)
    assert len(tape.steps) == len(json.loads(FORMAT_1.read_bytes())["deeds"]) > 5


def test_it_is_saved_as_format_2_and_opens_the_same(tape, tmp_path):
    tape.save(tmp_path)
    assert json.loads((tmp_path / "tape.json").read_bytes())["format"] == 2
    assert Tape.load(tmp_path) == tape


@pytest.mark.parametrize("damage", [{"deeds": None}, {"actions": [{"kind": "say"}]}, {"format": 3}])
def test_a_damaged_or_later_tape_is_refused(damage):
    with pytest.raises(ValidationError, match="format"):
        Tape.model_validate_json(json.dumps(json.loads(FORMAT_1.read_bytes()) | damage))
