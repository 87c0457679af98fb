"""Which of the agent's phrases are kept, on transcripts with no audio."""

from dataclasses import replace

import pytest

from simulator.audio.dsp.dtmf import Press
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Span
from simulator.redaction.calls import gate_for, hearings_on, with_cleared_evidence
from simulator.redaction.clearing import Clearance
from simulator.spec.secrets import Secrets
from simulator.tape.actions import SayAction
from simulator.tape.tape import Ending, Note, PlayedStep, Tape

RATE, SLOT = 8000, 16_000
PIN, NAME, BORN = "2648", "Szymanski", "1988-05-02"


def clearance_of(secret, *turns, language="en", **more):
    """A text is the agent's, and a tuple the caller's: its line, and what it had heard."""
    phrases, steps = [], []
    for place, turn in enumerate(turns):
        span = Span(place * SLOT, place * SLOT + RATE // 2)
        if isinstance(turn, tuple):
            steps.append(PlayedStep(SayAction(place, turn[0]), span.start, span, heard=(*turn, None)[1]))
        else:
            phrase = Phrase(*span, text=turn, chances=(0.95,))
            phrases.append(replace(phrase, **turn) if isinstance(turn, dict) else phrase)
    ending = Ending("caller_hung_up")
    tape = Tape(rate=RATE, ending=ending, length=len(turns) * SLOT, language=language, steps=steps, **more)
    return Clearance(tape, phrases, Secrets({"it": secret}), list(hearings_on(tape)))


def reasons(*arguments, **options):
    clearance = clearance_of(*arguments, **options)
    return [clearance.withheld.get(phrase) for phrase in clearance.phrases]


@pytest.mark.parametrize(
    ("secret", "said", "rule"),
    [
        (PIN, "The one that has 48 at the back.", "number"),
        (PIN, "I have ninety.", "number"),
        (PIN, "I got to ate there.", "number"),
        (PIN, "Tengo dos seis.", "number"),
        (PIN, "Your code was tootsie's fort.", "lead-in"),
        (PIN, "One moment, I am looking for your order in March.", None),
        (PIN, "Thank you, Mr. B. Jones.", None),
        (NAME, "We open at 9 on the second of May.", None),
        (NAME, "Is that with a Z?", "spelling"),
        (NAME, "Oh, as an orange, is that right?", "spelling"),
        (NAME, "Sierra, and then Zulu.", "spelling"),
        (NAME, "Thank you Mr Jones.", "name"),
        ("Okonkwo", "The Alconquo household has a delivery.", "name"),
        (NAME, "It will come on Tuesday. Thanks for waiting.", None),
        (NAME, "I put chum and sky on it.", "sound-alike"),
        (BORN, "So that is in May.", "date"),
        (BORN, "On the second, then.", "date"),
        (BORN, "How may I help?", None),
    ],
)
def test_words_are_withheld_only_if_they_could_be_part_of_this_secret(secret, said, rule):
    assert reasons(secret, said) == [rule]


@pytest.mark.parametrize(
    ("phrase", "language", "rule"),
    [
        ({"text": None}, "en", "no words"),
        ({"text": "Very well.", "chances": ()}, "en", "unsure"),
        ({"text": "Very well then.", "chances": (0.99, 0.99, 0.1)}, "en", "unsure"),
        ({"text": "Very well.", "end": 3 * RATE}, "en", "unsure"),
        ("Dziękuję bardzo.", "pl", "language"),
        ("Gracias por llamar.", "en", "language"),
        ("Gracias por llamar.", "es", None),
    ],
)
def test_what_was_not_surely_understood_is_withheld(phrase, language, rule):
    assert reasons(PIN, phrase, language=language) == [rule]


@pytest.mark.parametrize("lines", [["It is 2 6 4 8."], ["Two six four eight.", "Did you get that?"], ["26", "48"]])
def test_the_whole_reply_to_a_line_with_a_secret_is_withheld(lines):
    turns = ["Go ahead.", *zip(lines), "Got it.", "Anything else?", ("No.",), "Goodbye."]
    assert reasons(PIN, *turns) == [None, "reply", "reply", None]


def test_the_phrases_beside_a_number_go_with_it_up_to_the_first_long_one():
    turns = ["Let me read that back to you.", "Six.", "Fork.", "Hate.", "Is all of that right?", "Take your time now."]
    assert reasons(PIN, *turns) == ["beside", "number", "beside", "beside", "beside", None]


def test_a_phrase_is_withheld_if_the_caller_or_the_platform_heard_a_number_in_it():
    turns = ["Welcome to the clinic.", "Let me look now.", "I have plenty sticks here."]
    live = "Welcome to the clinic. Let me look now. I have 26 here."
    notes = [(0, Note("agent_transcript", word)) for word in live.split()]
    by_the_caller, by_the_platform = clearance_of(PIN, *turns, ("Hm.", live)), clearance_of(PIN, *turns, notes=notes)
    assert [list(each.withheld.values()) for each in (by_the_caller, by_the_platform)] == [
        ["beside", "heard otherwise"]
    ] * 2
    stored = gate_for(by_the_caller).redacted(by_the_caller.tape)
    assert stored.steps[0].heard == "Welcome to the clinic. ***."
    pieces = " ".join(note.text for _, note in with_cleared_evidence(by_the_platform).notes)
    assert pieces == "Welcome to the clinic." + " *** *** *** ***." * 2


def test_the_platform_s_mishearing_of_the_caller_and_the_agent_s_keys_are_withheld():
    notes, keys = [(0, Note("caller_transcript", "It is chew sticks."))], [Press("2", Span(0, 9))]
    tape = with_cleared_evidence(clearance_of(PIN, ("It is 2 6 4 8.",), notes=notes, agent_keys=keys))
    assert (tape.notes[0][1].text, tape.agent_keys[0].key) == ("It is ***.", "x")


def test_a_judge_s_reason_keeps_no_word_that_only_a_withheld_phrase_had():
    reason = "The agent called her Jones and was polite."
    gate = gate_for(clearance_of(NAME, "Thank you and goodbye, Mrs Jones."), [reason])
    assert gate.redacted(f"The judge found: {reason}") == "The judge found: The agent called her *** and was polite."


@pytest.mark.parametrize(("chance", "rule"), [(0.4, "sound-alike"), (0.9, None)])
def test_a_word_that_was_guessed_need_only_be_faintly_like_a_secret(chance, rule):
    phrase = {"text": "I have found the bocha booking.", "chances": (1, 1, 1, 1, chance, 1)}
    assert reasons("Beauchamp", phrase) == [rule]


def test_a_number_in_the_line_before_a_secret_is_no_part_of_it():
    clearance = clearance_of(PIN, ("It is 1970.",), (f"{PIN}#",), ("6 0 5",))
    assert [played.action.text for played in clearance.secret_lines] == [f"{PIN}#"]
