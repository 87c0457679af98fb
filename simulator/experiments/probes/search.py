"""A datasheet: one plain call to see how the agent replies, then a call in each round for every probe that is open."""

from collections.abc import Sequence

from simulator.experiments.design import MOST_SURVEYS, SURVEY, Design, NextCall, SearchState
from simulator.experiments.lines import lines_for
from simulator.experiments.probes.barge_in import AfterTheDeafPeriod, MinLevel, MinSpeech
from simulator.experiments.probes.deaf_period import DeafPeriod
from simulator.experiments.probes.estimates import not_measured
from simulator.experiments.probes.limits import judge_limit
from simulator.experiments.probes.names import PROBES
from simulator.experiments.probes.noise import MinSnr
from simulator.experiments.probes.probe import CallDraft, Probe, UsualReplies
from simulator.experiments.probes.resume import Resume
from simulator.experiments.probes.waits import Endpointing, IdlePrompt
from simulator.experiments.readings import is_fit
from simulator.experiments.records import Conclusion, ProbeResult
from simulator.spec.scenario.persona import Noise
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.scenario.threshold import Threshold

_SURVEY_LINES = 3
_FRUITLESS_CALLS = 3  # in a row, before a probe is given up
_MOST_FOR_A_PROBE, _MOST_OF_THE_BUDGET = 14, 0.35  # whichever is more calls


def next_calls(state: SearchState, sources: Sequence[Scenario]) -> list[NextCall]:
    # The levels that it reports are those that it sets, so the persona gives only the voice.
    plain = {"gain_db": 0, "style": "neutral", "hesitations": 0, "noise": Noise(bed="none")}
    plain |= {"habits": [], "phone": "clear"}
    persona = sources[0].persona.model_copy(update=plain)
    lines, usual, drafts = lines_for(persona), _usual(state), []
    if usual.replies:
        for probe in _open_probes(state, usual):
            probe.write(draft := CallDraft(probe.kind.name, lines.questions), lines)
            drafts.append(draft)
    elif len(usual.calls) < MOST_SURVEYS:
        drafts.append(CallDraft(SURVEY, lines.questions, [{"say": each} for each in lines.questions[:_SURVEY_LINES]]))
    return [
        NextCall(
            Scenario.model_validate({"name": each.subject, "persona": persona, "steps": each.steps, **each.options}),
            Design(purpose=each.subject, aims=each.aims, number=len(state.calls) + place),
        )
        for place, each in enumerate(drafts)
    ]


def conclude(state: SearchState) -> Conclusion:
    usual, asked = _usual(state), _asked(state)
    if not usual.replies:
        was_heard = any(is_fit(call.score) for call in usual.calls)
        why = "The agent was not heard to answer a plain question." if was_heard else "No call was measured."
        return Conclusion("inconclusive", why, probes={name: not_measured(PROBES[name], "") for name in asked})
    probes = _probes(state, usual)
    results = {name: _explained(probes[name]) for name in asked}
    outcomes = [each.outcome for each in results.values()]
    counts = {"measured": "found", "not found in the range searched": "not_found", "not measured": "not_measured"}
    parts = [f"{outcomes.count(outcome)} {words}" for words, outcome in counts.items() if outcome in outcomes]
    summary = f"Of {len(asked)} probe{'s' * (len(asked) > 1)}: {', '.join(parts)}."
    return Conclusion("inconclusive" if "not_measured" in outcomes else "pass", summary, probes=results)


def _explained(probe: Probe) -> ProbeResult:
    result = probe.result
    if probe.is_ready and not probe.calls:
        return not_measured(probe.kind, "No call was placed for it.")
    if probe.is_settled or result.outcome == "not_measured":
        return result
    bounds = [each for each in (result.low, result.high) if each is not None]
    if len(bounds) < (1 if result.value is None else 2):  # so it would be a guess
        note = f"Only {result.tries} of its trials were measured, and that is too few."
        return result.model_copy(
            update=dict.fromkeys(("value", "low", "high")) | {"outcome": "not_measured", "note": note}
        )
    return result.model_copy(update={"note": result.note or "More calls would narrow it."})


def _asked(state: SearchState) -> list[str]:
    return [name for name in PROBES if name in (state.spec.only or PROBES)]


def _usual(state: SearchState) -> UsualReplies:
    return UsualReplies([call for call in state.calls if call.design.purpose == SURVEY])


def _probes(state: SearchState, usual: UsualReplies) -> dict[str, Probe]:
    deafness = DeafPeriod(state, usual)
    alone = [kind(state, usual) for kind in (Endpointing, IdlePrompt, MinSnr)]
    later = [kind(state, usual, deafness) for kind in (MinSpeech, MinLevel, Resume)]
    return {probe.kind.name: probe for probe in (deafness, *alone, *later)}


def _open_probes(state: SearchState, usual: UsualReplies) -> list[Probe]:
    """Those with the fewest calls come first, so that a small budget is shared."""
    probes = _probes(state, usual)
    asked = [probes[name] for name in _asked(state)]
    wanted = [each for each in asked if each.is_ready and (not each.is_settled or _is_too_close(each, state))]
    for each in asked:
        if isinstance(each, AfterTheDeafPeriod) and not (each.is_ready or each.deafness.never_stops):
            wanted.insert(0, each.deafness)
    most = max(_MOST_FOR_A_PROBE, _MOST_OF_THE_BUDGET * state.spec.budget)
    fruitful = (each for each in dict.fromkeys(wanted) if len(each.calls) < most and not _is_fruitless(each))
    return sorted(fruitful, key=lambda each: len(each.calls))


def _is_too_close(probe: Probe, state: SearchState) -> bool:
    """More trials may settle a threshold that lies inside its interval."""
    rules = map(Threshold.parse, state.thresholds.get(probe.kind.name, ()))
    return probe.result.value is not None and any(judge_limit(probe.result, each) == "inconclusive" for each in rules)


def _is_fruitless(probe: Probe) -> bool:
    latest = {call.id for call in probe.calls[-_FRUITLESS_CALLS:]}
    return len(latest) == _FRUITLESS_CALLS and not any(point.call in latest for point in probe.result.points)
