"""The words for an experiment's records, which every kind of report shares."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from more_itertools import map_reduce

from simulator.experiments.compare.pairs import SAVED_PAIR, SAVED_UNPAIRED
from simulator.experiments.design import Aim, ExperimentSpec
from simulator.experiments.probes.names import PROBES
from simulator.experiments.records import Difference, Moment, ProbeResult, RaceWindow, Sweep, Symptom
from simulator.report.text import count_of, describe_call, one_line, percent
from simulator.runs.results.result import CallResult, Change, RunResult
from simulator.scoring.rules.verdicts import RULES

_MOMENTS: dict[str, str] = {
    "greeting": "the start of the greeting",
    "line_end": "the end of the caller's line",
    "onset": "the start of the agent's reply",
    "agent_pause": "a pause in the agent's turn",
    "tool": "the start of a tool call",
    "turn_end": "the end of the agent's turn",
}
_SYMPTOMS: dict[Symptom, str] = {
    "goes_mute": "goes mute",
    "drops_reply": "drops its reply",
    "answers_twice": "answers twice",
    "talks_over": "talks over the caller",
    "hangs_up": "hangs up",
}
_PURPOSES = {
    "survey": "a plain call, to see how it replies",
    "repeat": "repeat a failure",
    "replay": "replay a failure in full",
    "control": "control, without the cue",
    "edge": "find an edge",
    "shrink": "drop a step",
    "other": "try another cue",
}
_NOTHING_MEASURED = {rule.reason for rule in RULES if rule.keeps == "nothing"}
_LONGEST_NAME = 100
_LONGEST_MESSAGE = 500
_SETTINGS_SHOWN = 4


def number(value: float, unit: str) -> str:
    if unit == "rate":
        return percent(value)
    return f"{value:z.0f}" if unit == "ms" else f"{round(value, 1 if unit.startswith('dB') else 2):zg}"


def amount(value: float | None, unit: str) -> str:
    if value is None:
        return "not measured"
    return number(value, unit) if unit == "rate" else f"{number(value, unit)} {unit}".rstrip()


def span(low: float, high: float, unit: str) -> str:
    return f"{number(low, unit)} to {amount(high, unit)}"


def describe_spec(spec: ExperimentSpec) -> str:
    doing = {"probe": "Probing", "hunt": "Hunting for races in", "compare": "Comparing"}[spec.kind]
    in_all = " in all" * (len(spec.targets) > 1)
    return f"{doing} {' and '.join(spec.targets)}, with at most {count_of(spec.budget, 'call')}{in_all}."


def describe_spending(result: RunResult) -> str:
    assert result.experiment
    broken = sum(map(has_broken, result.calls))
    are_saved = any(call.design and call.design.purpose in (SAVED_PAIR, SAVED_UNPAIRED) for call in result.calls)
    of_what = "from saved runs" if are_saved else f"of at most {result.experiment.budget}"
    return f"Calls: {len(result.calls)} {of_what}{f', {broken} broke' * bool(broken)}."


def has_broken(call: CallResult) -> bool:
    """Whether the call taught the experiment nothing. One that was hung up by a cancel did not break."""
    return call.decided_by != "cancelled" and (call.verdict == "error" or call.decided_by in _NOTHING_MEASURED)


def why_broken(call: CallResult) -> str:
    findings = sorted(call.findings, key=lambda finding: finding.blame == "agent")
    return one_line(findings[0].message, _LONGEST_MESSAGE) if findings else call.end_reason.replace("_", " ")


def describe_purpose(call: CallResult, spec: ExperimentSpec) -> str:
    if (design := call.design) is None:
        return describe_call(call)
    if spec.kind == "compare":
        pair = f"pair {design.number + 1}: " * (design.purpose != SAVED_UNPAIRED)
        return f"{pair}{describe_call(call)} to {spec.targets[design.target]}"
    trials = map_reduce(design.aims, lambda aim: (aim.subject, aim.stimulus))
    aims = "; ".join(_describe_aims(own) for own in trials.values())
    if spec.kind == "hunt" and len(trials) > 1:
        aims = f"{len(design.aims)} cues at {', '.join(dict.fromkeys(aim.subject for aim in design.aims))}"
    purpose = _PURPOSES.get(design.purpose, design.purpose)
    return aims or purpose if spec.kind == "probe" else ": ".join(filter(None, (purpose, aims)))


def _describe_aims(aims: Sequence[Aim]) -> str:
    """They have one subject and one stimulus."""
    first = aims[0]
    unit = PROBES[first.subject].unit if first.subject in PROBES else "ms"
    settings = list(dict.fromkeys(aim.setting for aim in aims))
    figures = f"{', '.join(number(each, unit) for each in settings)} {unit}"
    if len(settings) > _SETTINGS_SHOWN:
        figures = span(min(settings), max(settings), unit)
    figures += f", {len(aims)} trials" * (len(aims) > min(len(settings), _SETTINGS_SHOWN))
    if first.subject in PROBES:
        return f"{first.subject}: trying {figures}"
    return f"{first.stimulus} at {first.subject} {'+' * (settings[0] >= 0)}{figures}".strip()


def probe_cells(probe: ProbeResult) -> tuple[str, str]:
    """Its value, and then its interval or the range that was searched."""
    if probe.outcome == "not_measured":
        return "not measured", ""
    if probe.value is None:
        return "not found", f"from {span(*probe.searched, probe.unit)}" if probe.searched else ""
    return amount(probe.value, probe.unit), _bounds(probe.low, probe.high, probe.unit)


def _bounds(low: float | None, high: float | None, unit: str) -> str:
    if low is None:
        return "" if high is None else f"{amount(high, unit)} or less"
    return f"{amount(low, unit)} or more" if high is None else span(low, high, unit)


def describe_probe(probe: ProbeResult) -> str:
    value, interval = probe_cells(probe)
    return f"{value} ({interval})" if interval and probe.value is not None else f"{value} {interval}".rstrip()


def describe_move(change: Change, result: RunResult) -> str:
    """Of a probe, since the baseline."""
    probe = result.probes[change.metric]
    before = "not found" if change.before is None else amount(change.before, probe.unit)
    doubt = " That is too uncertain to tell. A higher budget narrows the intervals." * (change.outcome == "too_few")
    return f"{change.metric} is {describe_probe(probe)}, and was {before} in the baseline.{doubt}"


def describe_moment(anchor: Moment, tool: str | None) -> str:
    return f'the start of the tool call "{one_line(tool, _LONGEST_NAME)}"' if tool else _MOMENTS[anchor]


def window_title(window: RaceWindow) -> str:
    cue = f"{'an' if window.stimulus == 'interruption' else 'a'} {window.stimulus}"
    low, high = window.low_ms, window.high_ms
    if low >= 0:
        when = f"{span(low, high, 'ms')} after"
    elif high <= 0:
        when = f"{span(-high, -low, 'ms')} before"
    else:
        when = f"{amount(-low, 'ms')} before to {amount(high, 'ms')} after"
    return f"The agent {_SYMPTOMS[window.symptom]} on {cue} {when} {describe_moment(window.anchor, window.tool)}"


def window_evidence(window: RaceWindow) -> list[str]:
    opens = _edge(window.low_ms, window.low_interval, "or earlier")
    closes = _edge(window.high_ms, window.high_interval, "or later")
    controls = f", and 0 of {count_of(window.controls, 'control')} without the {window.stimulus}"
    return [
        one_line(window.finding, _LONGEST_MESSAGE),
        f"It opens at {opens}, and closes at {closes}.",
        f"It failed {window.failed} of {count_of(window.tries, 'repeat')}{controls * bool(window.controls)}.",
        *(f"One try with the {each} broke it too." for each in window.also_for),
    ]


def _edge(at_ms: float, interval: tuple[float | None, float | None], beyond: str) -> str:
    low, high = interval
    if low is None or high is None:
        return f"{amount(at_ms, 'ms')} {beyond} (the search ends there)"
    return f"{amount(at_ms, 'ms')} ({number(low, 'ms')} to {number(high, 'ms')})"


def window_command(window: RaceWindow, result: RunResult, folder: Path) -> str | None:
    if window.scenario is None:
        return None
    file = str(folder / window.scenario)
    target = "WHOLE_TARGET_URL" if result.is_target_shortened else result.target
    words = ["ringtest", "run", f"./{file}" if file.startswith("-") else file, "--target", target]
    words += [word for name, value in result.target_params.items() for word in ("--var", f"{name}={value}")]
    return shlex.join(words + (["--server", result.server] if result.server else []))


def sweep_cells(sweep: Sweep) -> list[str]:
    """The moment, the range, the tries, and the widest window that could have been missed, in two ways."""
    moment = describe_moment(sweep.anchor, sweep.tool).removeprefix("the ")
    widths = (sweep.could_miss_for_any_cue_ms, sweep.could_miss_ms)
    missed = [amount(each, "ms") if sweep.tries else "any" for each in widths]
    return [moment, span(sweep.from_ms, sweep.to_ms, "ms"), str(sweep.tries), *missed]


def difference_interval(each: Difference) -> str:
    """A difference of two rates is in percentage points."""
    if each.interval is None:
        return ""
    scale, unit = (100, "points") if each.unit == "rate" else (1, each.unit)
    low, high = (number(end * scale, "ms" if each.unit == "rate" else unit) for end in each.interval)
    low, high = (end if end.startswith("-") or end == "0" else f"+{end}" for end in (low, high))
    return f"{low} to {high} {unit}".rstrip()


def difference_outcome(each: Difference) -> str:
    return {"a_better": "A is better", "b_better": "B is better"}.get(each.outcome, each.outcome)


def describe_difference(each: Difference) -> str:
    values = f"{amount(each.a, each.unit)} on {each.a_target}, {amount(each.b, each.unit)} on {each.b_target}"
    interval = f" The difference is {difference_interval(each)}." if each.interval else ""
    outcome = {
        "a_better": f"{each.a_target} is better.",
        "b_better": f"{each.b_target} is better.",
        "same": "They are the same.",
        "undecided": "It is undecided.",
    }[each.outcome]
    return f"{each.metric}: {values}.{interval} {outcome} {each.note}".rstrip()
