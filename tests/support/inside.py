"""Calls with the agent's own reports, as a tape with no audio. A sample is a millisecond."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Span
from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics import hearing, replies
from simulator.scoring.observations import Observations
from simulator.scoring.score import score_call
from simulator.speech import render
from simulator.speech.lines import RenderedLine
from simulator.tape.actions import SpokenAction
from simulator.tape.inside import Inside, ToolCall
from simulator.tape.tape import Ending, Note, PlayedStep, Tape
from tests.support.virtual import scenario_of

TURN_MS, LINE_MS = 10_000, 2000


def tool(name, at, args=None, source="stand_in", **more):
    return ToolCall(source, name, args, at, **{"end": at + 100} | more)


def talk_of(steps, *tool_calls, heard=(), length=None, habits=(), **inside):
    """Line n starts at n * TURN_MS, counted from 1, and its reply 3 s later. `heard` holds (moment, text)."""
    with patch.object(render, "_clip", return_value=RenderedLine("", np.full(LINE_MS, 0.1, np.float32))):
        actions = render.render_script(scenario_of(steps, persona={"habits": list(habits)}), 1000).actions
    lines = [each for each in actions if isinstance(each, SpokenAction)]
    played = [PlayedStep(each, n * TURN_MS, Span(0, LINE_MS).shifted(n * TURN_MS)) for n, each in enumerate(lines, 1)]
    length = length or (len(lines) + 1) * TURN_MS
    tape = Tape(rate=1000, length=length, audio_until=length, ending=Ending("caller_hung_up"), greeting="none")
    tape.actions, tape.steps, tape.inside = actions, played, replace(Inside(list(tool_calls)), **inside)
    tape.notes = [(at, Note("caller_transcript", text)) for at, text in heard]
    phrases = [Phrase(each.line.end + 1000, each.line.end + 4000) for each in played]
    return Conversation(tape, Observations(phrases=[each for each in phrases if each.end < length]))


def score_of(*arguments, **options):
    return score_call(talk_of(*arguments, **options), (), metrics=(replies.expectation, hearing.heard_word_error))


def messages_of(score):
    return " ".join(each.message for each in score.findings)
