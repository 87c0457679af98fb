"""Opens the tapes of earlier formats."""

from typing import Any

_RENAMED = {"owed_reply": "expects_reply", "meanwhile": "overlay"}


def migrated(tape: Any) -> Any:
    """In format 1, one kind of action had the fields of every verb. Validation drops those that a kind never used."""
    if not (isinstance(tape, dict) and tape.get("format") == 1):
        return tape
    try:
        steps = [{**played, "action": _action(played["action"])} for played in tape["deeds"]]
        return {**tape, "format": 2, "actions": list(map(_action, tape["actions"])), "steps": steps}
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"it is not a whole tape of format 1: {error!r}") from None


def _action(old: dict[str, Any]) -> dict[str, Any]:
    new = {_RENAMED.get(name, name): value for name, value in old.items()}
    if old["is_protest"]:
        new["kind"] = "protest"
    if old["retry"]:
        new["retry"] = _action(old["retry"])
    if old["kind"] == "expect":
        new |= {"condition": {"checks": old["checks"]}, "silence": old["length"]}
    if dialogue := old["dialogue"]:
        rules = [{**rule, "line": rule["line"] and _action(rule["line"])} for rule in dialogue["rules"]]
        new |= {**dialogue, "answer": _action(dialogue["answer"]), "rules": rules}
    return new
