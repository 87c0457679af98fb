"""Holds a stored tape of format 1 against what it opens as."""

from simulator.tape.tape import Tape
from tests.releases import lost, read

_UNSET = (None, False, 0, "", [], "onset")


def lost_from_tape(path):
    old, new = read(path), Tape.load(path.parent, path.name).model_dump(mode="json")
    assert (old.pop("format"), new.pop("format")) == (1, 2)
    old["actions"] = [_less_unused(action) for action in old["actions"]]
    old["deeds"] = [deed | {"action": _less_unused(deed["action"])} for deed in old["deeds"]]
    new["actions"] = [_as_format_1(action) for action in new["actions"]]
    new["deeds"] = [played | {"action": _as_format_1(played["action"])} for played in new.pop("steps")]
    return lost(old, new)


def _less_unused(action):
    """Every verb had every field. A say's window was its length and a second, and nothing read it."""
    if isinstance(action, list):
        return [_less_unused(each) for each in action]
    if not isinstance(action, dict):
        return action
    is_a_say = action.get("kind") == "say"
    used = {
        name: value for name, value in action.items() if value not in _UNSET and not (is_a_say and name == "window")
    }
    return {name: _less_unused(value) for name, value in used.items()}


def _as_format_1(action):
    if action is None:
        return None
    old = action | {"owed_reply": action.get("expects_reply"), "meanwhile": action.get("overlay")}
    old["retry"] = _as_format_1(action.get("retry"))
    if action["kind"] == "protest":
        old |= {"kind": "backchannel", "is_protest": True}
    if action["kind"] == "expect":
        old |= {"checks": action["condition"]["checks"], "length": action["silence"]}
    if "rules" in action:
        rules = [rule | {"line": _as_format_1(rule["line"])} for rule in action["rules"]]
        old["dialogue"] = action | {"answer": _as_format_1(action["answer"]), "rules": rules}
    return old
