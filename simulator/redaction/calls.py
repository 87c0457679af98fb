"""The gate for one call's records, which knows what was said in it and what of that is cleared."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from simulator.audio.dsp.dtmf import Press
from simulator.audio.samples import Span
from simulator.redaction.clearing import Clearance, OtherTranscript
from simulator.redaction.composition import could_hold_keys
from simulator.redaction.gate import Gate
from simulator.redaction.inside import cleared_inside, our_own_words
from simulator.redaction.languages import WORD, plain, words_in
from simulator.redaction.mentions import masked_lines, without_words
from simulator.redaction.suspicion import suspicion_of
from simulator.redaction.walk import texts_in
from simulator.spec.secrets import MASK
from simulator.tape.tape import Tape

MASKED_KEY = "x"

_KEY_IN_INFO = re.compile(r"(?is)(application/dtmf.*?\n\r?\n).+")  # one key in each, so no search would find a PIN
_LONGEST_LITTLE_WORD = 3


def hearings_on(tape: Tape) -> Iterator[OtherTranscript]:
    """What the caller heard live, and the transcript that the agent's platform sent, perhaps a word at a time."""
    since = 0
    for played in tape.steps:
        if played.heard:
            yield OtherTranscript([played.heard], Span(since, played.span.end if played.span else tape.length))
        if played.span and played.action.takes_turn:
            since = played.span.start
    yield _transcript(tape, "agent_transcript")


def _transcript(tape: Tape, kind: str) -> OtherTranscript:
    return OtherTranscript([note.text for _, note in tape.notes if note.kind == kind], Span(0, tape.length))


def gate_for(clearance: Clearance, remarks: Iterable[str] = ()) -> Gate:
    """`remarks` are what others wrote about the speech, such as a judge's reasons."""
    tape, secrets = clearance.tape, clearance.secrets
    withheld = {
        piece: shown
        for hearing in clearance.hearings
        for piece, shown in zip(hearing.pieces, clearance.cleared_part(hearing), strict=True)
        if piece != shown
    }
    withheld |= {phrase.text: MASK for phrase in clearance.withheld if phrase.text}
    lines = [played.action.text for played in tape.spoken]
    pairs = zip(lines, masked_lines(lines, secrets, tape.language), strict=True)
    withheld |= {line: shown for line, shown in pairs if line != shown}
    cleared = {phrase.text or "" for phrase in clearance.phrases if phrase not in clearance.withheld}
    own = {text for text in texts_in((tape.actions, lines)) if text not in withheld or text in lines}
    cleared |= {secrets.masked(withheld.get(text, text)) for text in own}
    unsaid = {word for said in withheld for word in words_in(said)} - set(words_in(" ".join(cleared)))

    def is_telling(word: str) -> bool:
        return word in unsaid and (len(word) > _LONGEST_LITTLE_WORD or bool(suspicion_of(word, secrets, tape.language)))

    for remark in remarks:
        shown = without_words(remark, [(found, is_telling(plain(found[0]))) for found in WORD.finditer(remark)])
        withheld = ({remark: shown} if shown != remark else {}) | withheld
    return Gate(secrets, tape.language, withheld, frozenset(cleared))


def with_cleared_evidence(clearance: Clearance) -> Tape:
    """The tape without what gives a secret away only when put together: single keys, and transcripts in pieces."""
    tape, hides_keys = clearance.tape, could_hold_keys(clearance.secrets)
    transcripts = {
        "agent_transcript": iter(clearance.cleared_part(_transcript(tape, "agent_transcript"))),
        "caller_transcript": iter(our_own_words(_transcript(tape, "caller_transcript").pieces, clearance)),
    }
    notes = [
        (at, note._replace(text=next(transcripts[note.kind])) if note.kind in transcripts else note)
        for at, note in tape.notes
    ]
    keys = [Press(MASKED_KEY, each.span) if hides_keys else each for each in tape.agent_keys]
    messages = [replace(each, text=_KEY_IN_INFO.sub(rf"\1{MASK}", each.text)) for each in tape.sip_messages]
    trace = tape.trace and replace(tape.trace, inside=cleared_inside(tape.trace.inside, clearance))
    inside = {"inside": cleared_inside(tape.inside, clearance), "trace": trace}
    return tape.model_copy(update={"notes": notes, "agent_keys": keys, "sip_messages": messages, **inside})
