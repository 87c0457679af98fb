"""What the user must know before trusting a replay's scenario."""

from collections.abc import Iterator

from simulator.analysis.recordings.steps import LOST_SOUND_MS
from simulator.replays.drafting import Draft
from simulator.replays.original import Original, ReplayOptions
from simulator.replays.what_went_wrong import OriginalVerdict, clock
from simulator.spec.readers import worded
from simulator.tape.tape import is_cue

_ADD_AN_EXPECT = (
    'If the fault is in what the agent said, add an "expect" step: until then, this scenario cannot catch it.'
)
_TIMED_FROM_A_LINES_END = ("response_latency_ms", "meaningful_latency_ms", "recovery_latency_ms", "dead_air_ms")


def without_transcripts() -> str:
    return worded("With --no-transcribe", program='With "transcribe" off', page="With no transcript")


def warnings_about(
    original: Original, judgement: OriginalVerdict, options: ReplayOptions, drafts: list[Draft], left_out: list[float]
) -> Iterator[str]:
    if judgement.verdict == "pass":
        yield f"The original call would itself pass this scenario. {_ADD_AN_EXPECT}"
    elif judgement.verdict != "fail" and judgement.findings:
        yield "The scenario fails an agent that stops there. Listen to that cue, to be sure that it should not."
    elif judgement.verdict != "fail" and original.evidence == "words":
        yield f"A transcript with no times shows no fault of timing. {_ADD_AN_EXPECT}"
    elif judgement.verdict != "fail":
        yield f"No fault could be measured in the original call. {_ADD_AN_EXPECT}"
    timed_from_a_line = [name for name in _TIMED_FROM_A_LINES_END if name in judgement.thresholds]
    if timed_from_a_line and any(phrase.ends_in_noise for phrase in original.caller.phrases):
        yield (
            f"Noise behind the caller can make the original's {' and '.join(timed_from_a_line)} "
            f"read {LOST_SOUND_MS} ms long, or more. The scenario's own calls are not affected."
        )
    if left_out:
        times = ", ".join(map(clock, left_out[:10])) + ", ..." * (len(left_out) > 10)
        yield f"Left out what the caller said at {times}: it has no words to say, or no turn of the agent's to go by."
    if guesses := [played for played in filter(is_cue, original.steps) if played.action.kind_is_a_guess]:
        times = ", ".join(clock(options.start_ms + original.agent.ms(played.line.start)) for played in guesses[:10])
        yield f"The short sound at {times} was not made out, and is taken for a backchannel. Listen to it."
    if options.rules and not any(draft.answers for draft in drafts):
        yield "No row of questions and answers could be told apart by its words, so there are no rules."
    for until in (draft.step["until"]["contains"] for draft in drafts[-1:] if draft.answers):
        yield f'The dialogue ends when the agent says "{until}". If that was the fault, write what it should say.'
    if any(draft.answers for draft in drafts):
        yield "The rules listen for words as they were recognised. Hold them against the questions above them."
    if not options.transcribe and judgement.verdict != "fail" and original.evidence == "sides":
        yield f"{without_transcripts()}, a repeated answer and other faults in the words are not looked for."
    if original.language not in ("en", None) and not options.persona:
        persona = worded("--persona", program="persona", page="persona")
        yield f'The call is in "{original.language}". Without a {persona} of that language, it is heard as English.'
    if options.revoice:
        yield "Digits and e-mail addresses are replaced, and names and streets are not. Read it before you commit it."
