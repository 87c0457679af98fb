"""Reasons to doubt a call, or a part of it. `score.py` gives each its reason in the table of `verdicts.py`."""

from collections.abc import Iterator

from simulator.audio.phrase import span_over
from simulator.audio.samples import FRAME_MS, Samples, Span
from simulator.languages.metric_rules import lacking_rule
from simulator.scoring.checks.check import Check
from simulator.scoring.checks.expectations import judge_expectations
from simulator.scoring.checks.outbound import line_before
from simulator.scoring.conversation import Conversation
from simulator.scoring.exchanges import Exchange
from simulator.scoring.inside.tool_calls import blind_spot, may_have_called
from simulator.scoring.metrics.answers import may_be_stuck, same_reply
from simulator.scoring.records import Finding
from simulator.scoring.rules.intelligibility import judge_turn
from simulator.scoring.rules.joined_late import excuse_for_joining_late, unheard_greeting
from simulator.scoring.rules.late_replies import possible_prompt
from simulator.scoring.rules.open_cues import open_cue
from simulator.scoring.rules.unprompted_stops import has_died_at, last_words_of_a_reply
from simulator.spec.scenario.expectation import SIGNAL_CHECKS
from simulator.tape.actions import CueAction, HangupAction, MachineAction, SayAction, cues_in, expects
from simulator.tape.tape import is_cue

STALL_MS = 100  # a frame this late leaves a hole that the agent hears
LATE_AT_EDGE_MS = 20

_NOTICEABLE_ECHO_DB = -40
_SHORTEST_GREETING_MS = 400
_ROOM_FOR_A_STOP_MS = 1000
_TOO_SOON_TO_MISS_MS = 2500  # a reply that a line on a clock cuts off sooner is no loss


def late_running(talk: Conversation) -> Finding | None:
    """A few late frames move no figure, unless one falls on an edge that a figure is measured from."""
    timeline = talk.timeline
    edges = [edge for exchange in talk.exchanges for edge in _measured_edges(exchange)]
    margin = timeline.samples(LATE_AT_EDGE_MS)
    for late in sorted(talk.tape.late_frames, key=lambda late: -late.length):
        on_an_edge = any(late.start - margin <= edge <= late.start + margin for edge in edges)
        if late.length > timeline.samples(STALL_MS) or (late.length > margin and on_an_edge):
            message = (
                f"ringtest itself ran {timeline.ms(late.length):.0f} ms late, so this call is not measured. "
                "Lower the concurrency, or use a less busy machine."
            )
            return talk.finding("simulator", late.start, message)
    return None


def spoken_on_hold(talk: Conversation) -> Finding | None:
    """The first line said on hold. No audio may be sent then, so the agent is not blamed for what follows."""
    for each in talk.spoken:
        if any(hold.overlap(each.line) for hold in talk.tape.holds):
            message = (
                f"The agent had the call on hold, so it could not hear {each.quoted} "
                'If the hold is meant, raise the "timeout" of this step.'
            )
            return talk.finding("simulator", each.line.start, message, each.action.step)
    return None


def missed_a_tool(talk: Conversation) -> Finding | None:
    """The first cue that was meant for a moment of a tool call, and missed it. What follows tests something else."""
    last_tries = {cue.action.step: cue for cue in talk.cues if cue.action.tool and not cue.action.is_optional}
    for cue in last_tries.values():
        if cue.reaction and cue.reaction.rule == "missed_the_tool" and may_have_called(talk, cue.action.tool):
            return open_cue(talk, cue)
    return None


def unseen_choice(talk: Conversation) -> Finding | None:
    """The first menu at which the agent may have pressed keys that never reached us. It then expects another call."""
    for check in judge_expectations(talk):
        line = line_before(talk, check.action) if check.kind == "dtmf" and check.is_met is None else None
        if line and isinstance(line.action, MachineAction):
            return talk.finding("simulator", check.at, check.message, check.action.step)
    return None


def lost_in_an_outage(talk: Conversation) -> Finding | None:
    """The first greeting, reply or stop that may have been lost. From there on, the two sides may be out of step."""
    tape = talk.tape

    def lost(at: Samples, outage: Span, what: str, step: int | None = None) -> Finding:
        message = f"{talk.seconds(outage.length)} of the agent's audio was lost, which may have held {what}"
        return talk.finding("network", at, message, step)

    first_line = talk.lines[0].line.start if talk.lines else tape.length
    greeting = talk.opening.greeting
    greeted_by = min(greeting.start, first_line) if greeting else first_line
    is_timed = tape.greeting == "required" or (tape.greeting == "optional" and greeted_by < first_line)
    if is_timed and (outage := talk.outage_in(Span(tape.answered_at, greeted_by))):
        return lost(tape.answered_at, outage, "its greeting.")
    for each in talk.exchanges:
        if each.outcome == "held" and (outage := _outage_over_a_stop(talk, each)):
            return lost(each.line.start, outage, f"a stop for {each.quoted}", each.action.step)
        if each.judges_reply and (each.reply is not None or not each.answered):
            until = each.reply or min(each.line.end + each.action.timeout, each.listened_until)
            if outage := talk.outage_in(Span(each.line.end, until)):
                return lost(each.line.end, outage, f"its reply to {each.quoted}", each.action.step)
    return None


def _outage_over_a_stop(talk: Conversation, cue: Exchange) -> Span | None:
    """Lost audio that may hide a stop. A hole never splits a phrase, so a stop inside one reads as a hold."""
    assert isinstance(cue.action, CueAction)
    outage = talk.outage_in(Span(cue.line.start, cue.line.start + cue.action.window))
    if outage and cue.action.takes_turn:
        return outage if outage.end >= cue.line.end else None  # else it was heard over the line
    return outage if outage and outage.length >= talk.timeline.samples(_ROOM_FOR_A_STOP_MS) else None


def excuse_for(fault: Finding, talk: Conversation) -> str:
    """Why the connection, and not the agent, may have caused this fault. Empty if it cannot have."""
    is_an_absence = fault.metric in ("answered", "expectation", "dialogue_completed", "greeting_latency_ms")
    if is_an_absence and talk.observed.had_sound_on_hold and fault.at_ms < talk.timeline.ms(talk.tape.holds[-1].end):
        return "Sound came while the call was on hold, which is not counted as the agent's, and may have been."
    if fault.metric == "greeting_latency_ms" and talk.tape.early_packets * FRAME_MS >= _SHORTEST_GREETING_MS:
        return "Audio came before the answer, which is not recorded, and may have been the greeting."
    return talk.tape.line_report.excuse or excuse_for_joining_late(fault, talk)


def _measured_edges(exchange: Exchange) -> Iterator[Samples]:
    if exchange.span and is_cue(exchange.played):
        yield exchange.span.start
    if exchange.span and exchange.reply is not None:
        yield from (exchange.span.end, exchange.reply)
    if exchange.stop is not None:
        yield exchange.stop


def greeted_over_our_line(talk: Conversation) -> Finding | None:
    """The agent may not have heard the caller's first line, so it is not blamed for what follows."""
    opening = talk.opening
    if not (opening.is_late and opening.greeting):
        return None
    message = (
        f"The agent first spoke after {talk.seconds(opening.greeting.start - talk.tape.answered_at)}, when the caller "
        "had begun. That seems to be its greeting, and no reply."
    )
    return talk.finding("simulator", opening.until, message, talk.lines[0].action.step)


def left_in_our_control(talk: Conversation) -> Finding | None:
    control = talk.tape.control
    if not (control and talk.tape.ending.is_the_agents and talk.unsaid):
        return None
    if any(line.line.start > control.start for line in talk.lines):
        return None
    message = "The agent left while the caller stayed silent, to hear whether it has an idle prompt."
    return talk.finding("simulator", control.start, message, talk.unsaid[0].step)


def possible_prompts(talk: Conversation) -> Iterator[Finding]:
    for line in talk.lines:
        if line.may_be_a_prompt and line.reply is not None and line.action.expects_reply:
            heard = " ".join(phrase.text or "" for phrase in possible_prompt(line, talk.timeline)).strip()
            what = f'"{heard}"' if heard else "a few words that were not made out"
            message = (
                f"After {line.quoted} it waited {talk.seconds(line.reply - line.line.end)} and said {what}, "
                "which may be an idle prompt and no reply."
            )
            yield talk.finding("simulator", line.reply, message, line.action.step)


def turns_cut_into(talk: Conversation) -> Iterator[Finding]:
    for say in talk.exchanges:
        if say.may_have_resumed:
            message = (
                f'The agent spoke over {say.quoted} It may only have paused in its own turn. Set a longer "turn_gap".'
            )
            yield talk.finding("simulator", say.line.start, message, say.action.step)


def gaps_in_evidence(talk: Conversation) -> Iterator[Finding]:
    """Why a call in which the agent did nothing wrong still cannot pass."""
    tape = talk.tape
    if tape.ending.reason == "time_limit":
        message = 'The call reached its "time_limit" before the scenario ended.'
        if talk.turns and (talking := span_over(talk.turns[-1]).length) > tape.length / 2:
            message += f" The agent had held the turn for {talk.seconds(talking)}."
        yield talk.finding("simulator", tape.length, message)
        return
    if not talk.timeline.phrases and not expects(tape.actions, *SIGNAL_CHECKS, "voicemail"):
        yield talk.finding("simulator", tape.length, "The agent never spoke, so nothing was measured.")
        return
    yield from filter(None, [unheard_greeting(talk)])
    if (last := last_words_of_a_reply(talk)) and has_died_at(talk, last) is None:
        message = "Its last reply ends on a cut, and it is not clear that it was complete."
        yield talk.finding("simulator", last.end, message)
    if may_be_stuck(talk):
        lack = lacking_rule(same_reply.name, [talk.language])
        yield talk.finding("simulator", talk.lines[-1].line.end, f"It gave one reply to every line, and {lack}.")
    for turn in talk.turns:
        is_intelligible, flaw = judge_turn(talk, turn)
        if is_intelligible is None and flaw:
            yield talk.finding("simulator", turn[0].start, f"This turn may not be intelligible. {flaw}.")
    for check in judge_expectations(talk):
        if check.is_met is None and not check.is_left_out and not _lacks_a_report(talk, check):
            yield talk.finding("simulator", check.at, check.message, check.action.step)
    if tape.ending.reason == "caller_hung_up" and talk.unsaid and not talk.has_left_a_dialogue:
        message = f'The caller gave up waiting for replies before it had said "{talk.unsaid[0].text}"'
        yield talk.finding("simulator", tape.length, message, talk.unsaid[0].step)
    steps = (action for action in tape.actions if not isinstance(action, HangupAction))
    has_only_optional_cues = all(isinstance(action, CueAction) and action.is_optional for action in steps)
    has_measured = any(each.is_measured_cue or each.judges_reply for each in talk.exchanges)
    if tape.is_simulated and has_only_optional_cues and not has_measured:
        why = "No cue landed" if cues_in(tape.actions) else "The scenario has no line, cue or check"
        yield talk.finding("simulator", tape.length, f"{why}, so nothing was measured.")
    if tape.is_simulated:
        yield from _unheard_replies(talk)
    elif not any(exchange.judges_reply or exchange.reaction for exchange in talk.exchanges):
        message = "The recording holds no line of the caller's whose reply or overlap could be measured."
        yield talk.finding("simulator", tape.length, message)


def gaps_in_reports(talk: Conversation) -> Iterator[Finding]:
    """Checks that the agent's own reports leave open. The audio is whole, so its figures stand."""
    for check in judge_expectations(talk):
        if check.is_met is None and not check.is_left_out and _lacks_a_report(talk, check):
            yield talk.finding("simulator", check.at, check.message, check.action.step)


def _lacks_a_report(talk: Conversation, check: Check) -> bool:
    return check.kind in ("tool", "heard", "acts_once") or (check.kind == "truthful_about" and bool(blind_spot(talk)))


def _unheard_replies(talk: Conversation) -> Iterator[Finding]:
    actions = talk.tape.actions
    before_hangup = {action.step for action in actions[-2:-1] if isinstance(actions[-1], HangupAction)}
    whole = (line for line in talk.lines if line.is_whole and line.action.step not in before_hangup)
    expecting = [line for line in whole if line.action.expects_reply]
    says = [line for line in expecting if isinstance(line.action, SayAction)]
    if says and all(say.collided for say in says):
        message = "The agent began speaking together with every line, so no reply was measured."
        yield talk.finding("simulator", says[0].line.start, message)
    for say in talk.of_kind(SayAction)[:1] if talk.tape.greeting == "none" else ():
        speech = talk.timeline.speech_after(say.line.start, say.line)
        if say.collided and speech and say.is_in_a_pause(speech.start):
            message = f"The agent began in a thinking pause of {say.quoted}, but that may have been its greeting."
            yield talk.finding("simulator", speech.start, message, say.action.step)
    for line in expecting:
        if line.outcome not in (None, "yielded") or line.answered is not None:
            continue
        following = next((each for each in talk.lines if each.line.start > line.line.start), None)
        if following and isinstance(following.action, CueAction) and following.action.tool:
            continue  # it does not wait for the reply
        waited = line.listened_until - line.line.end
        if not (following and following.action.at is not None):
            message = f"The caller took some other sound for a reply to {line.quoted}, and did not wait for one."
        elif waited >= talk.timeline.samples(_TOO_SOON_TO_MISS_MS) or not any(each.judges_reply for each in expecting):
            message = f'No reply to {line.quoted} had come after {talk.seconds(waited)}, when the next "at" was due.'
        else:
            continue
        yield talk.finding("simulator", line.line.end, message, line.action.step)


def line_trouble(talk: Conversation) -> Iterator[Finding]:
    if talk.tape.is_simulated and talk.tape.audio_until is None and talk.tape.length > talk.tape.rate:
        usual = "Unless the agent is mute, check for a NAT or a firewall in its way."
        yield talk.finding("network", 0, f"No audio arrived at all. {talk.tape.line_report.silence_advice or usual}")
    if dead := talk.dead_line:
        message = (
            f"The agent's packets stopped {talk.seconds(dead.length)} before the call ended. "
            "They had come in silence too, so its media or the network has failed."
        )
        yield talk.finding("network", dead.start, message)
    if talk.tape.line_caveat:
        yield talk.finding("network", 0, talk.tape.line_caveat)
    if (echo := talk.observed.echo) and echo.gain_db > _NOTICEABLE_ECHO_DB and talk.lines:
        message = (
            f"The caller's voice is in the agent's channel, at {echo.gain_db:.0f} dB after "
            f"{talk.timeline.ms(echo.delay):.0f} ms. It was taken out before measuring."
        )
        yield talk.finding("network", talk.lines[0].line.start, message)
