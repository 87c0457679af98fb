"""What went wrong in the original call, and the thresholds that would have caught it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from simulator.analysis.options import AnalysisOptions
from simulator.analysis.recordings.steps import tape_of
from simulator.analysis.sentences import with_full_stops
from simulator.analysis.sound import observations_of
from simulator.analysis.words import with_words
from simulator.audio.samples import Span
from simulator.languages.punctuation import ends_in_a_question_mark
from simulator.replays.original import Original
from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics import BUILT_IN_METRICS, packets, voice
from simulator.scoring.observations import Observations
from simulator.scoring.records import Finding, Sample, Score, Verdict
from simulator.scoring.rules.cues.tolerances import UNFINISHED
from simulator.scoring.rules.idle_prompts import is_a_prompt
from simulator.scoring.score import score_call
from simulator.scoring.statistics import breaches, judge_rule, values_by_metric
from simulator.spec.config.models import Plugin
from simulator.spec.scenario.threshold import Threshold
from simulator.speech.failures import ModelFailed

# Each is proposed only if the original call breaks it.
_PROPOSALS = {
    "greeting_latency_ms": "max<3000",
    "response_latency_ms": "max<2500",
    "stop_latency_ms": "max<1000",
    "recovery_latency_ms": "max<2500",
    "dead_air_ms": "max<6000",
    "answered": "rate>=1",
    "barge_in_success": "rate>=1",
    "hold_success": "rate>=1",
    **dict.fromkeys(("backchannel_yield", "false_barge_in", "false_stop", "pause_takeover"), "rate<=0"),
    **dict.fromkeys(("repeated_reply", "restart_after_interrupt", "topic_change"), "rate<=0"),
    "early_claim_contradicted": "rate<=0",
}
# These need all of the audio at once, and a replay proposes nothing from them.
_METRICS = [each for each in BUILT_IN_METRICS if each not in (*vars(voice).values(), *vars(packets).values())]


@dataclass(frozen=True)
class OriginalVerdict:
    verdict: Verdict  # of the original call, under the scenario
    score: Score
    thresholds: dict[str, list[str]]
    reasons: dict[str, str]
    findings: list[Finding]  # the agent's faults, and stops that may be faults

    @property
    def steps_at_fault(self) -> set[int | None]:
        return {finding.step for finding in self.findings}


def judge_original(
    original: Original, given: Mapping[str, list[str]], start_ms: float, recogniser: Plugin | None
) -> OriginalVerdict:
    talk = _conversation(original, recogniser)
    if original.evidence == "words":
        return OriginalVerdict("inconclusive", score_call(talk, (), (), []), dict(given), {}, [])
    holes = list(_holes_in_turns(original))
    samples = score_call(talk, (), (), _METRICS).samples + holes
    broken = {name: breach for name, rule in _PROPOSALS.items() if (breach := _first_breach(samples, name, rule))}
    # A span does not start at the answer, and a transcript's clock need not.
    if start_ms or original.evidence == "times":
        broken.pop("greeting_latency_ms", None)
    thresholds = {name: [_PROPOSALS[name]] for name in broken} | dict(given)
    rules = [(name, rule) for name, each in thresholds.items() for rule in each]
    waived = {name for name, rule in rules if name in given and Threshold.parse(rule).statistic == "rate"}
    limits = [(name, rule) for name, rule in rules if Threshold.parse(rule).bounds_the_tail]
    score = score_call(talk, waived, limits, _METRICS)
    values = values_by_metric(samples)
    by_thresholds = {judge_rule(Threshold.parse(rule), values.get(name, []))[1] for name, rule in rules}
    reasons = {
        name: f"The original call broke this at {clock(start_ms + breach.at_ms)}."
        for name, breach in broken.items()
        if name not in given
    }
    against_the_agent = (each for each in score.findings if each.blame == "agent")
    findings = [each for each in against_the_agent if each.is_fault or each.metric in thresholds]
    findings += breaches(holes, limits, findings)
    doubts = list(_likely_stops(talk))
    is_open = bool(doubts) or "inconclusive" in by_thresholds
    verdict: Verdict = "inconclusive" if is_open and score.verdict == "pass" else score.verdict
    return OriginalVerdict(
        "fail" if "fail" in by_thresholds else verdict, score, thresholds, reasons, findings + doubts
    )


def _holes_in_turns(original: Original) -> Iterator[Sample]:
    """`score` takes a long silence for the caller's. The scenario's caller will sit through it, and so measure it."""
    agent, lines = original.agent, [played.line for played in original.steps if played.action.takes_turn]
    for before, after in pairwise(agent.phrases):
        is_its_own = (
            before.text and not ends_in_a_question_mark(before.text) and not is_a_prompt(after, before.end, agent)
        )
        if is_its_own and not any(line.overlap(Span(before.start, after.start)) for line in lines):
            silence_ms = agent.ms(after.start - before.end)
            yield Sample(metric="dead_air_ms", value=silence_ms, at_ms=agent.ms(before.end), step=None)


def _likely_stops(talk: Conversation) -> Iterator[Finding]:
    """Cues for which the agent may have stopped. There is no proof, so the new call tries each until it is measured."""
    for cue in talk.cues:
        if not cue.reaction or cue.action.takes_turn:
            continue
        phrase = cue.reaction.hangs_on
        broke_off = phrase and (talk.observed.full_stops.get(phrase.end, 1) < UNFINISHED or phrase.ending != "natural")
        if broke_off or (cue.action.kind_is_a_guess and cue.outcome == "yielded"):
            message = f"It may have stopped for {cue.quoted}, but the recording does not prove a fault."
            at_ms = talk.timeline.ms(cue.line.start)
            yield Finding(blame="simulator", at_ms=at_ms, message=message, step=cue.action.step)


def clock(at_ms: float) -> str:
    minutes, seconds = divmod(round(at_ms / 100) // 10, 60)
    return f"{minutes}:{seconds:02}"


def _first_breach(samples: list[Sample], metric: str, rule: str) -> Sample | None:
    """A sample with no value is skipped, since a reply that never came is a fault already."""
    own = (sample for sample in samples if sample.metric == metric and sample.value is not None)
    return next((sample for sample in own if not Threshold.parse(rule).holds(sample.value or 0)), None)


def _conversation(original: Original, recogniser: Plugin | None) -> Conversation:
    tape = tape_of(original.steps, original.agent, original.length)
    if (audio := original.agent_audio) is None:
        return Conversation(tape, Observations(phrases=original.agent.phrases))
    talk = Conversation(tape, observations_of(original.agent.phrases, [], audio, tape.rate))
    with suppress(ModelFailed):  # a late reply then stays in doubt
        talk = with_words(talk, audio, AnalysisOptions(recogniser=recogniser))
    return with_full_stops(talk, audio)
