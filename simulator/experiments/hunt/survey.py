"""The moments at which this agent may race, as a call with no cue shows them, and how to put a cue at each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median, median_low
from typing import Any, NamedTuple

from simulator.experiments.design import Aim, Placed
from simulator.experiments.hunt.reply_lengths import ReplyLengths, goes_on_over
from simulator.experiments.hunt.symptoms import AgentFailure, failures_in
from simulator.experiments.readings import LineAndReply, is_fit, lines_in, ms, reply_at
from simulator.experiments.records import Moment
from simulator.scoring.records import Event, Score, ToolCallResult
from simulator.scoring.rules.cues.outcomes import had_no_turn, missed_the_tool
from simulator.spec.scenario.steps import MIN_CUE_DELAY_MS

GREETING = -1  # in place of the line that a cue follows

_BEFORE_THE_GREETING_MS, _MOST_OF_A_GREETING_MS = 400, 5000
_MOST_OF_A_WAIT_MS, _AFTER_A_TOOL_MS = 3000, 500
_AFTER_THE_ONSET_MS = 2000
_BEFORE_THE_END_MS, _AFTER_THE_END_MS = 600, 1000
_SHORTEST_PAUSE_MS = 300
_ABOUT_THE_SAME_MS = 300
_LAST_WORDS_MS = 800
_BETWEEN_WORDS_MS = 200
_STEADY_MS = 50  # so that a range does not move with every call
_UNAIMED = (had_no_turn.__name__, missed_the_tool.__name__)  # an interruption is then spoken all the same


class Stretch(NamedTuple):
    """The times to search around one moment."""

    anchor: Moment
    from_ms: float
    to_ms: float
    tool: str | None = None

    @property
    def subject(self) -> str:
        return f"tool {self.tool}" if self.tool else self.anchor


@dataclass(frozen=True)
class Survey:
    call: Placed  # whose steps are those of the scenario, one for one
    all_calls: Sequence[Placed]

    @cached_property
    def own_failures(self) -> list[AgentFailure]:
        """What it does with no cue at all, which no race explains."""
        return failures_in(self.call.score)

    @cached_property
    def turns(self) -> dict[int, LineAndReply]:
        """By step, the lines that it answers, up to the first that it does not."""
        score = self.call.score
        stuck = [each.step for each in self.own_failures if each.symptom not in ("answers_twice", "talks_over")]
        steps = [line.step for line in lines_in(score) if line.step < min(stuck, default=len(self.call.design.kept))]
        replies = {step: reply_at(score, step) for step in steps}
        return {step: reply for step, reply in replies.items() if reply.latency_ms is not None}

    @property
    def sites(self) -> list[int]:
        """A cue needs a line after it, to show whether the agent still answers. A dialogue's lines take none."""
        dialogues = {each.step for each in self.call.score.events if each.kind in ("respond", "improvise")}
        return [step for step in list(self.turns)[:-1] if step not in dialogues]

    def line_after(self, turn: int) -> int:
        return next(step for step in self.turns if step > turn)

    @cached_property
    def stretches(self) -> dict[str, Stretch]:
        turns, greeting = [self.turns[each] for each in self.sites], self._greeting
        waits = median(each.latency_ms or 0 for each in turns)
        length = median(each.length_ms for each in turns)
        found = [
            Stretch("line_end", 0, min(waits, _MOST_OF_A_WAIT_MS)),
            Stretch("onset", 0, min(length - _BEFORE_THE_END_MS, _AFTER_THE_ONSET_MS)),
            Stretch("turn_end", -min(length, _BEFORE_THE_END_MS), _AFTER_THE_END_MS),
        ]
        if pauses := [pause for each in turns if (pause := _longest_pause(each))]:
            found.append(Stretch("agent_pause", 0, min(max(end - start for start, end in pauses), _MOST_OF_A_WAIT_MS)))
        for name, call in {each.name: each for turn in self.sites for each in self._tools(turn)}.items():
            runs_ms = (call.end_ms or call.start_ms) - call.start_ms
            found.append(Stretch("tool", 0, min(runs_ms + _AFTER_A_TOOL_MS, _MOST_OF_A_WAIT_MS), name))
        if greeting.speech:
            lead = min(self._greeted_after_ms // _STEADY_MS * _STEADY_MS, _BEFORE_THE_GREETING_MS)
            found.insert(0, Stretch("greeting", -lead, min(greeting.length_ms, _MOST_OF_A_GREETING_MS)))
        rounded = (each._replace(from_ms=round(each.from_ms), to_ms=round(each.to_ms)) for each in found)
        return {each.subject: each for each in rounded if each.to_ms > each.from_ms}

    def has(self, stretch: Stretch, offset_ms: float, turn: int) -> bool:
        """Whether that moment comes in that turn."""
        if turn == GREETING or stretch.anchor == "greeting":
            return turn == GREETING and stretch.anchor == "greeting"
        if stretch.anchor == "agent_pause":
            pause = _longest_pause(self.turns[turn])
            return pause is not None and offset_ms <= pause[1] - pause[0]
        return stretch.tool is None or any(each.name == stretch.tool for each in self._tools(turn))

    def is_foreseen(self, stretch: Stretch, offset_ms: float, turn: int) -> bool:
        """Whether the cue must leave before its moment can be heard, and so counts on a reply like the survey's."""
        if stretch.anchor not in ("agent_pause", "turn_end"):
            return False
        reply = self.turns[turn]
        until = _longest_pause(reply) if stretch.anchor == "agent_pause" else None
        earlier = [end - start for start, end in reply.pauses if until is None or start < until[0]]
        return offset_ms < max([MIN_CUE_DELAY_MS, *(each + MIN_CUE_DELAY_MS for each in earlier)])

    def placing(self, aim: Aim) -> dict[str, Any]:
        """The keys that put a cue there."""
        stretch, offset = self.stretches[aim.subject], aim.setting + aim.correction_ms
        if stretch.tool:
            return {"from": {"tool": stretch.tool}, "after": ms(max(0, offset))}
        if stretch.anchor in ("agent_pause", "turn_end"):
            if not self.is_foreseen(stretch, aim.setting, aim.turn):
                return {"from": "agent_pause", "after": ms(max(offset, MIN_CUE_DELAY_MS))}
            offset += self._into_the_turn(stretch.anchor, aim.turn) or 0
        if stretch.anchor != "line_end" and offset >= MIN_CUE_DELAY_MS:
            return {"after": ms(offset), "exactly": True}
        if stretch.anchor == "greeting":
            return {"at": ms(max(0, self._greeted_after_ms + offset)), "exactly": True}
        offset += 0 if stretch.anchor == "line_end" else self._latency_ms(aim.turn)
        return {"from": "line_end", "after": ms(max(0, offset)), "exactly": True}

    def offsets(self, call: Placed, aim: Aim, cue: Event, *, has_failed: bool) -> dict[str, float]:
        """Where the cue really fell, from each moment that it can be timed from."""
        return {subject: round(offset) for subject, offset in self._offsets(call, aim, cue, has_failed)}

    def _offsets(self, call: Placed, aim: Aim, cue: Event, has_failed: bool) -> Iterator[tuple[str, float]]:
        score = call.score
        reply, start = reply_at(score, aim.step), cue.start_ms or 0
        is_unmoved = reply.onset is not None and reply.onset < start + MIN_CUE_DELAY_MS  # by the cue
        onset = reply.onset if is_unmoved else None
        if aim.turn == GREETING:
            yield "greeting", start - (onset or max(score.answered_ms + self._greeted_after_ms, start))
            return
        if cue.decided_by in _UNAIMED or (reply.speech and reply.onset is None):
            return  # it had nothing to count from, or the two sides were out of step
        for tool in score.tool_calls:
            if tool.name and reply.line and (reply.line.start_ms or 0) <= tool.start_ms <= start:
                yield Stretch("tool", 0, 0, tool.name).subject, start - tool.start_ms
        if cue.tool_start_ms is not None:
            yield aim.subject, start - cue.tool_start_ms
        yield "line_end", start - reply.line_end
        yield "onset", start - (onset or max(reply.line_end + self._latency_ms(aim.turn), start + 1))
        if onset is not None and any(each.start_ms < start for each in reply.speech):
            yield from self._from_a_silence(call, aim, cue, has_failed)

    def _from_a_silence(self, call: Placed, aim: Aim, cue: Event, has_failed: bool) -> Iterator[tuple[str, float]]:
        """From the pause or the end of the turn that the cue fell in, or came before."""
        reply, start = reply_at(call.score, aim.step), cue.start_ms or 0
        onset, last = reply.speech[0].start_ms, [each for each in reply.speech if each.start_ms < start][-1]
        aimed_ms = self.turns[aim.turn].length_ms + aim.correction_ms * (aim.subject == "turn_end")
        end = onset + (self._lengths.after(call.design, aim.turn) or aimed_ms)
        # A cut between two words, or in a soft one, sounds like the end of the turn.
        may_be_cut = has_failed and self._lengths.are_repeatable and last.end_ms > start - _BETWEEN_WORDS_MS
        if may_be_cut and aim.subject != "agent_pause" and end > last.end_ms:
            yield "turn_end", start - end
        elif last.end_ms <= start or (last.ending == "natural" and last.end_ms < start + 2 * _BEFORE_THE_END_MS):
            is_the_end = last.end_ms > end - _ABOUT_THE_SAME_MS or (
                aim.subject == "turn_end" and not goes_on_over(cue, reply, last)
            )
            yield "turn_end" if is_the_end else "agent_pause", start - last.end_ms
        elif last.ending != "natural":  # it was cut, so only other calls show where it would have fallen silent
            moments = {"turn_end": end}
            if (pause_ms := self._into_the_turn("agent_pause", aim.turn)) is not None:
                moments["agent_pause"] = onset + pause_ms + aim.correction_ms * (aim.subject == "agent_pause")
            yield from ((anchor, start - due) for anchor, due in moments.items() if start < due)

    @cached_property
    def _lengths(self) -> ReplyLengths:
        return ReplyLengths(self.all_calls, self.turns)

    def was_all_but_said(self, score: Score, aim: Aim, cue: Event) -> bool:
        """Whether the cue stopped it so late in its turn that it may have had nothing left to say."""
        usual = [self._greeting] if aim.turn == GREETING else self.turns.values()
        speech, stop = reply_at(score, aim.step).speech, cue.agent_stop_ms
        return bool(stop and speech and stop - speech[0].start_ms > min(e.length_ms for e in usual) - _LAST_WORDS_MS)

    def _into_the_turn(self, anchor: str, turn: int) -> float | None:
        reply = self.turns[turn]
        if anchor == "turn_end":
            return reply.length_ms
        return pause[0] - reply.speech[0].start_ms if (pause := _longest_pause(reply)) else None

    def _latency_ms(self, turn: int) -> float:
        """The usual one, unless this turn is unlike the others."""
        own, usual = self.turns[turn].latency_ms or 0, median(each.latency_ms or 0 for each in self.turns.values())
        return usual if abs(own - usual) < _ABOUT_THE_SAME_MS else own

    def _tools(self, turn: int) -> list[ToolCallResult]:
        lines = [self.turns[each].line for each in (turn, self.line_after(turn))]
        since, until = (line.start_ms or 0 for line in lines if line)
        return [each for each in self.call.score.tool_calls if each.name and since <= each.start_ms < until]

    @cached_property
    def _greeting(self) -> LineAndReply:
        return reply_at(self.call.score, GREETING)

    @cached_property
    def _greeted_after_ms(self) -> float:
        """By all the calls so far, since an agent is often slow in its first."""
        delays = [delay for call in self.all_calls if (delay := _greeting_delay_ms(call.score)) is not None]
        return max(0, median_low(delays or [0]))


def _greeting_delay_ms(score: Score) -> float | None:
    """None if the caller may have held it up."""
    onset = reply_at(score, GREETING).onset if is_fit(score) else None
    if onset is None or any(
        each.start_ms is not None and each.start_ms + MIN_CUE_DELAY_MS < onset for each in score.events
    ):
        return None
    return onset - score.answered_ms


def _longest_pause(reply: LineAndReply) -> tuple[float, float] | None:
    pauses = (pause for pause in reply.pauses if pause[1] - pause[0] >= _SHORTEST_PAUSE_MS)
    return max(pauses, key=lambda pause: pause[1] - pause[0], default=None)
