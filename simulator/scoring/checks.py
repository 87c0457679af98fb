"""What no metric covers: the agent's other faults, and every reason to doubt a call."""

from collections.abc import Iterator

from simulator.audio.samples import Samples
from simulator.scoring.conversation import Conversation, Exchange
from simulator.scoring.metrics.replies import pause_taken_over
from simulator.scoring.records import Blame, Finding

STALL_MS = 100  # a frame this late leaves a hole that the agent hears
LATE_AT_EDGE_MS = 20


def _finding(talk: Conversation, blame: Blame, at: Samples, message: str, step: int | None = None) -> Finding:
    return Finding(blame=blame, at_ms=talk.floor.ms(at), message=message, step=step)


def other_faults(talk: Conversation) -> Iterator[Finding]:
    """These fail a call whatever thresholds are set."""
    tape = talk.floor.tape
    for say in talk.of_kind("say"):
        if say.takeover is not None and pause_taken_over(talk, say) is None:
            message = f'Took the turn {talk.seconds(say.line.end - say.takeover)} before the end of "{say.action.text}"'
            yield _finding(talk, "agent", say.takeover, message, say.action.step)
    finished = {e.action.step for e in talk.exchanges if e.span and e.span.length == e.action.length}
    unsaid = [action for action in tape.actions if action.takes_turn and action.step not in finished]
    if tape.ending.reason == "agent_hung_up" and unsaid:
        message = f'Hung up before the caller had said "{unsaid[0].text}"'
        yield _finding(talk, "agent", tape.length, message, unsaid[0].step)


def late_running(talk: Conversation) -> Finding | None:
    """A few late frames move no figure, unless one falls on an edge that a figure is measured from."""
    floor = talk.floor
    edges = [edge for exchange in talk.exchanges for edge in _measured_edges(exchange)]
    margin = floor.samples(LATE_AT_EDGE_MS)
    for late in sorted(floor.tape.late_frames, key=lambda late: -late.length):
        on_an_edge = any(late.start - margin <= edge <= late.start + margin for edge in edges)
        if late.length > floor.samples(STALL_MS) or (late.length > margin and on_an_edge):
            message = (
                f"ringtest itself ran {floor.ms(late.length):.0f} ms late, so this call is not measured. "
                "Lower the concurrency, or use a less busy machine."
            )
            return _finding(talk, "simulator", late.start, message)
    return None


def _measured_edges(exchange: Exchange) -> Iterator[Samples]:
    if exchange.span and exchange.action.is_cue:
        yield exchange.span.start
    if exchange.span and exchange.reply is not None:
        yield from (exchange.span.end, exchange.reply)
    if exchange.reaction and exchange.reaction.stop is not None:
        yield exchange.reaction.stop


def unmeasured_cues(talk: Conversation) -> Iterator[Finding]:
    for cue in talk.exchanges:
        if cue.reaction is None or cue.is_measured_cue:
            continue
        if cue.due is None:
            why = "the agent did not begin a turn to speak over"
        elif cue.outcome == "not_landed":
            why = 'the agent was not speaking by then. Lower its "after", or ask for a longer answer'
        else:
            why = 'the agent fell silent, but may only have finished. Lower its "after", or ask for a longer answer'
        at = cue.span.start if cue.span else min(cue.due or talk.floor.tape.length, talk.floor.tape.length)
        message = f'The {cue.action.kind} "{cue.action.text}" was not measured: {why}.'
        yield _finding(talk, "simulator", at, message, cue.action.step)


def gaps_in_evidence(talk: Conversation) -> Iterator[Finding]:
    """Why a call in which the agent did nothing wrong still cannot pass."""
    tape = talk.floor.tape
    if tape.ending.reason == "time_limit":
        yield _finding(talk, "simulator", tape.length, 'The call reached its "time_limit" before the scenario ended.')
        return
    if not talk.floor.phrases:
        yield _finding(talk, "simulator", tape.length, "The agent never spoke, so nothing was measured.")
        return
    is_last = {action.step for action in tape.actions[-2:-1] if tape.actions[-1].kind == "hangup"}
    owed = [e for e in talk.of_kind("say") if e.action.owed_reply and e.action.step not in is_last]
    if owed and all(say.collided for say in owed):
        message = "The agent began speaking together with every line, so no reply was measured. Does the line echo?"
        yield _finding(talk, "simulator", owed[0].line.start, message)
    for exchange in talk.exchanges:
        action = exchange.action
        awaited = action.owed_reply and action.step not in is_last and exchange.outcome in (None, "yielded")
        if awaited and exchange.answered is None:
            message = f'The caller took some other sound for a reply to "{action.text}", and did not wait for one.'
            yield _finding(talk, "simulator", exchange.line.end, message, action.step)


def missing_audio(talk: Conversation) -> Iterator[Finding]:
    if talk.floor.tape.audio_until is None:
        message = "No audio arrived at all. Unless the agent is mute, check for a NAT or a firewall in its way."
        yield _finding(talk, "network", 0, message)
