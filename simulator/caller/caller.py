"""The caller: a state machine that is woken by speech edges and its own timer, and answers with orders.

The script runs as a generator. Each `yield` names the sample at which to wake, and any edge wakes it sooner,
so every wait sits in a loop that checks its condition again. Edges are reported late and carry their true
time, so deadlines count from the edge and not from now.
"""

from dataclasses import replace
from itertools import zip_longest

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Samples, Span
from simulator.audio.timeline import SpeechTimeline
from simulator.caller.cue_retries import LiveTry, has_settled, next_move, what_followed
from simulator.caller.dialogue_steps import DialogueSteps
from simulator.caller.machine_steps import MachineSteps
from simulator.caller.script import Script
from simulator.caller.turn_taking import EDGE_LAG_MS, STILL_GOING, HangUp, Order, Waiting
from simulator.spec.scenario.steps import MAY_BE_IN_SILENCE, MIN_CUE_DELAY_MS
from simulator.tape.actions import (
    GREETING_WAIT_MS,
    IDLE_MS,
    Action,
    CueAction,
    DialogueAction,
    ExpectAction,
    HangupAction,
    MachineAction,
    SayAction,
    SpokenAction,
    WaitAction,
)
from simulator.tape.tape import PlayedStep, spoken_steps

REQUIRED_GREETING_MS = 10_000
WORD_END_UNCERTAINTY_MS = 200

_Aim = tuple[Samples | None, Samples | None]  # when a cue is due, and how sure that is. None if it cannot land.


class Caller(DialogueSteps, MachineSteps):
    def __init__(self, script: Script, answered_at: Samples) -> None:
        super().__init__(script)
        self._answered_at = answered_at
        self._control: Span | None = None
        self._timed_actions = [each for each in script.actions if not isinstance(each, ExpectAction) or each.waits]
        self._steps = self._follow_script()

    def wake(self, now: Samples) -> list[Order]:
        """`now` is the start of the next frame to be sent. Call this when `wake_at` is before that frame's end."""
        self._now = now
        limit = self._answered_at + self._script.time_limit
        if self._has_come(limit):
            return [HangUp("time_limit")]
        wake_at = next(self._steps, None)
        if wake_at is None:
            return [HangUp("caller_hung_up")]
        self.wake_at = min(wake_at, limit)
        orders, self._orders = self._orders, []
        return orders

    def control_until(self, end: Samples) -> Span | None:
        return self._control and Span(self._control.start, min(self._control.end, end))

    def _follow_script(self) -> Waiting[None]:
        actions = self._timed_actions
        opens = self._script.greeting == "none" or isinstance(actions[0], CueAction | MachineAction)
        if not (opens or _has_a_time(actions[0])):
            yield from self._await_greeting()
        for action, following in zip_longest(actions, actions[1:]):
            match action:
                case _ if isinstance(action, SpokenAction) and action.at is not None:
                    # The call's own clock starts on the last frame before the answer.
                    yield from self._sleep_until(due := action.at + self._answered_at // self._frame * self._frame)
                    yield from self._perform(PlayedStep(action, due, None))
                case SayAction():
                    yield from self._leave_a_control(action)
                    yield from self._take_turn(action)
                case MachineAction():
                    yield from self._perform(PlayedStep(action, (yield from self._await_turn_end(action)), None))
                case ExpectAction() if action.condition.wants("dtmf") and self._follows_a_machine:
                    yield from self._await_a_choice(action)
                case ExpectAction():
                    yield from self._listen_on(action)
                case WaitAction():
                    yield from self._stay_silent(action)
                case DialogueAction():
                    yield from self._leave_a_control(action)
                    if not (yield from self._converse(action)):
                        return
                case HangupAction():
                    yield self._now + self._frame  # the frame that ends the last line has yet to leave
                    self.steps.append(PlayedStep(action, self._now, Span(self._now, self._now)))
                    return
                case _:
                    yield from self._cue_until_measured(action)
            if isinstance(action, MachineAction) and action.takes_a_message:
                yield from self._record_a_message(action)
            if isinstance(action, CueAction) and action.is_exact and not isinstance(following, CueAction):
                yield from self._await_the_rest(action)
            if not (self._has_given_up or (following and _comes_before_the_reply(following))):
                yield from self._await_reply()
            if self._has_given_up:
                return
        yield from self._leave_a_control(self._script.closing)
        yield from self._await_turn_end(self._script.closing)

    def _await_greeting(self) -> Waiting[None]:
        script = self._script
        optional = self._samples(GREETING_WAIT_MS + script.greeted_after_ms)
        optional = min(optional, max(script.time_limit // 4, self._samples(IDLE_MS)))
        patience = self._samples(REQUIRED_GREETING_MS) if script.greeting == "required" else optional
        yield from self._await_speech(self._answered_at, patience)

    def _leave_a_control(self, action: Action) -> Waiting[None]:
        """Stays silent once, to hear any idle prompt. Not after a turn so late that it may be a prompt itself."""
        turn = self._agents_turn
        if not (self._script.control_ms and turn) or self._control:
            return
        if self._lines and turn[0].start - self._last_line.end >= self._samples(IDLE_MS):
            return
        yield from self._await_turn_end(action)
        count, since = len(self._phrases), self._phrases[-1].end
        self._control = Span(since, since + self._samples(self._script.control_ms))
        while len(self._phrases) == count and not self._has_come(self._control.end):
            yield self._control.end

    def _take_turn(self, action: SayAction) -> Waiting[None]:
        due = yield from self._await_turn_end(action, self._script.reaction)
        if action.file:
            yield from self._sleep_until(due := due - action.file.start)
        yield from self._perform(PlayedStep(action, due, None))
        if action.file:
            yield from self._sleep_until(self._last_line.start + action.file.end)

    def _stay_silent(self, action: WaitAction) -> Waiting[None]:
        start = yield from self._await_turn_end(action)
        self.steps.append(PlayedStep(action, start, Span(start, start + action.length)))
        self._turn_opener = None
        yield from self._sleep_until(start + action.length)

    def _listen_on(self, action: ExpectAction) -> Waiting[None]:
        """Stays for as long as an expected silence lasts, or an expected hang-up, transfer or key may take."""
        silent_since = self._last_step_end
        start = yield from self._await_turn_end(action)
        silent_since = max([silent_since, *(phrase.end for phrase in self._phrases[-1:])])
        least = max(start, silent_since + action.silence + self._samples(EDGE_LAG_MS))
        least = max(least, self._last_line.end + action.hold)
        span = Span(start, max(least, silent_since + action.timeout))
        self.steps.append(PlayedStep(action, start, span))
        self._turn_opener = None
        if (keys := action.condition.wants("dtmf")) and not action.condition.ends_the_call:
            since = 0 if action.checks_whole_call else self._last_line.start
            while not self._has_come(span.end) and sum(key.span.start >= since for key in self._keys) < len(keys):
                yield span.end
            self.steps[-1] = PlayedStep(action, start, Span(start, max(least, self._now)))
            span = Span(start, (yield from self._await_turn_end(action)))  # one key too many may follow
        yield from self._sleep_until(span.end)

    def _cue_until_measured(self, action: CueAction) -> Waiting[None]:
        first_move = move = self._samples(self._script.moves_ms.get(action.step, 0))
        seen: list[LiveTry] = []
        usual_stop = self._samples(self._script.usual_stops_ms.get(action.step, 0))
        for _ in range(action.retry_times):
            assert action.retry is not None
            yield from self._cue(action, move, is_last_try=False)
            if action.anchor in MAY_BE_IN_SILENCE:
                yield from self._await_reply()
            seen.append((yield from self._watch(action, self.steps[-1])))
            if has_settled(seen, usual_stop, self._script.rate):
                return
            move = first_move + next_move(action, first_move, seen, self._script.rate)
            yield from self._await_reply()
            if not self._has_given_up:
                yield from self._take_turn(action.retry)
            if not _comes_before_the_reply(action):
                yield from self._await_reply()
            if self._has_given_up:
                return
        yield from self._cue(action, move, is_last_try=True)

    def _watch(self, action: CueAction, cue: PlayedStep[Action]) -> Waiting[LiveTry]:
        closes_at = cue.span.start + action.window + self._samples(EDGE_LAG_MS) if cue.span else 0
        while True:
            seen = what_followed(action, cue, SpeechTimeline(self._script.rate, self._phrases))
            if seen.was_cut or self._has_come(closes_at):
                return seen
            yield closes_at

    def _cue(self, action: CueAction, move: Samples, *, is_last_try: bool) -> Waiting[None]:
        aimed = replace(action, after=action.after + move)
        if action.word:
            plan = yield from self._aim_at_word(aimed)
        elif action.tool:
            plan = yield from self._aim_at_tool(aimed)
        else:
            aim = {"onset": self._aim_at_speech, "line_end": self._aim_after_line, "agent_pause": self._aim_at_pause}
            due, uncertainty = yield from aim[action.anchor](aimed)
            plan = PlayedStep(action, due, None, uncertainty)
        plan = replace(plan, action=action, moved=move)
        if plan.due is not None and plan.due_uncertainty is not None:
            yield from self._perform(plan)
            is_in_a_wait = action.anchor in ("agent_pause", "tool") and not self._precedes_a_tool_cue(action)
            if is_in_a_wait and not action.takes_turn:  # the rest may be a lookup away
                yield from self._await_speech(plan.due, action.timeout)
        elif action.takes_turn and is_last_try:  # spoken all the same, so that the dialogue goes on
            yield from self._perform(replace(plan, due=self._now))
        else:
            self.steps.append(plan)

    def _await_the_rest(self, action: CueAction) -> Waiting[None]:
        """If a sound leaves the agent silent, it has the cue's timeout to go on. Pipecat takes 6 s."""
        if (sound := self.steps[-1].span) and not action.takes_turn:
            yield from self._sleep_until(reacted := sound.start + action.window)
            yield from self._await_speech(reacted, action.timeout)

    def _precedes_a_tool_cue(self, action: CueAction) -> bool:
        later = (each for each in self._timed_actions if each.step > action.step)
        return isinstance(following := next(later, None), CueAction) and bool(following.tool)

    def _aim_at_word(self, action: CueAction) -> Waiting[PlayedStep]:
        if (opener := (yield from self._await_opener(action))) is None:
            return PlayedStep(action, None, None)
        plan = yield from self._await_word(action, opener.start)
        if plan.spotted is None:
            return plan
        due, uncertainty = yield from self._aim_at_speech(action, plan.spotted.word.end)
        uncertainty = None if uncertainty is None else self._samples(WORD_END_UNCERTAINTY_MS)
        return replace(plan, due=due, due_uncertainty=uncertainty)

    def _aim_at_tool(self, action: CueAction) -> Waiting[PlayedStep]:
        """The agent has the step's timeout to begin, and as long again after what it says first."""
        line, began = self._last_line, self._now
        while True:
            calls = (each for each in self._tools.values() if each.name == action.tool)
            starts = [each.start for each in calls if each.start >= line.start or not self._lines]
            if starts:
                yield from self._sleep_until(due := min(starts) + action.after)
                return PlayedStep(action, due, None, 0, tool_start=min(starts))
            spoken = [each.end for each in self._phrases if each.start < began + action.timeout]
            if self._has_come(given_up_at := min(max([began, *spoken]) + action.timeout, STILL_GOING)):
                return PlayedStep(action, None, None)
            yield given_up_at

    def _aim_at_speech(self, action: CueAction, anchor: Samples | None = None) -> Waiting[_Aim]:
        due = None
        while opener := (yield from self._await_opener(action)):
            phrase = self._phrases[-1]
            due = max((opener.start if anchor is None else anchor) + action.after, self._own_end or 0)
            if action.is_exact:
                if self._has_come(due):
                    return due, opener.start_uncertainty
                yield due
            elif self._agent_is_speaking:
                due = max(due, phrase.start + self._samples(MIN_CUE_DELAY_MS))
                if self._has_come(due):
                    return due, opener.start_uncertainty
                yield due
            elif self._has_come(over_at := phrase.end + self._turn_gap(action)):
                break
            else:
                yield min(over_at, self._ask_for_last_words(action))
        return due, None

    def _aim_after_line(self, action: CueAction) -> Waiting[_Aim]:
        due = max(self._last_line.end + action.after, self._own_end or 0)
        yield from self._sleep_until(due)
        if action.is_exact:
            return due, 0
        has_replied = bool(self._phrases) and self._phrases[-1].end > self._last_line.end
        return due, None if self._agent_is_speaking or (has_replied and not action.takes_turn) else 0

    def _aim_at_pause(self, action: CueAction) -> Waiting[_Aim]:
        while (yield from self._await_opener(action)):
            due = max(self._phrases[-1].end + action.after, self._own_end or 0)
            if self._has_come(due):
                return due, self._phrases[-1].end_uncertainty
            yield due
        return None, None

    def _await_opener(self, action: CueAction) -> Waiting[Phrase | None]:
        awaited_a_reply = any(played.action.expects_reply for played in spoken_steps(self.steps[-1:]))
        if self._turn_opener is None and not (awaited_a_reply and self._unanswered_in_a_row):
            self._turn_opener = yield from self._await_speech(self._now, action.timeout)
        return None if self._turn_opener is None else self._phrases[self._turn_opener]


def _has_a_time(action: Action) -> bool:
    return isinstance(action, SpokenAction) and action.at is not None


def _comes_before_the_reply(action: Action) -> bool:
    """Whether this step goes ahead without waiting for the agent to answer the line before it."""
    follows_the_line = isinstance(action, CueAction) and action.anchor in ("line_end", "tool")
    awaits_a_tool = isinstance(action, DialogueAction) and bool(action.until.wants("tool"))
    return follows_the_line or awaits_a_tool or isinstance(action, HangupAction) or _has_a_time(action)
