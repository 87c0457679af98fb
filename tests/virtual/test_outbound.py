"""The scenarios for agents that call out, against the reference agent and against a puppet that knows no timing."""

import pytest

from simulator.analysis import call, words
from simulator.audio.dsp import dtmf
from simulator.audio.samples import to_pcm
from simulator.report.dialogue import dialogue_of
from simulator.tape.tape import Tape
from tests.support.batteries import findings_of, run_virtually
from tests.support.line import Line, Trouble
from tests.support.outbound import CASES, HANGS_UP
from tests.support.puppet import PER_MS, RATE, Puppet, Says, lengths_ms
from tests.support.virtual import place_calls, scenario_of

GREETING = "You have reached Sam. I am away, so please leave a message after the tone."
MAILBOX = {"machine": GREETING, "beep_after": "1s", "timeout": "5s"}
HOLD = [{"machine": "Please stay on the line."}, {"expect": {"waits": "8s"}}, {"say": "This is Sam."}]
MENU = {"machine": "For sales, press 1. For billing, press 2, or say billing."}
CHOICE = [MENU, {"expect": {"dtmf": "2", "or_says": "billing"}}, {"machine": "Please hold."}]
MESSAGE = "This is the clinic, calling about your visit."


class Dialler(Puppet):
    """A puppet that may hang up."""

    def __init__(self, plan, leaves_at_ms):
        super().__init__(plan)
        self._leaves_at_ms = leaves_at_ms

    @property
    def wants_to_hang_up(self):
        return None not in (self.zero, self._leaves_at_ms) and self.position > self.zero + self._leaves_at_ms * PER_MS


class Presses(Says):
    @property
    def speech(self):
        return to_pcm(dtmf.tones(self.text, RATE))


@pytest.fixture
def dial(tmp_path, monkeypatch):
    """Moments count from the end of the first line."""

    def place(steps, *plan, leaves_at_ms=None, line=None, **options):
        end_ms = lengths_ms(steps[:1])[0]
        plan = [type(each)(end_ms + each.at_ms, each.text, each.lasts_ms) for each in plan]
        puppet = Dialler(plan, None if leaves_at_ms is None else end_ms + leaves_at_ms)
        monkeypatch.setattr(words, "transcribe", puppet.transcribe)
        monkeypatch.setattr(call, "with_full_stops", lambda talk, audio: talk)
        return place_calls(tmp_path, [(scenario_of(steps, **options), puppet)], **line or {})[0]

    return place


def voicemail(wanted):
    return [MAILBOX, {"expect": {"voicemail": wanted, "hangup": True}}]


def test_a_healthy_agent_passes_them_all(tmp_path):
    result = run_virtually(tmp_path, "outbound", outbound="message", response_ms=500)
    assert ([each.verdict for each in result.calls], findings_of(result)) == (["pass"] * 6, "")
    shown = "\n".join(str(line) for each in result.calls for line in dialogue_of(each))
    assert "after the beep. [beep] (machine)" in shown
    assert "agent    [presses 2]" in shown


def test_an_agent_that_only_hangs_up_passes_where_that_is_wanted(tmp_path):
    assert run_virtually(tmp_path, "outbound/voicemail", HANGS_UP, outbound="hangup").verdict == "pass"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_each_fault_fails_for_its_own_reason(tmp_path, case):
    result = run_virtually(tmp_path, f"outbound/{case.scenario}", outbound="message", faults=[case.fault])
    assert result.verdict == "fail"
    assert case.finding in findings_of(result)


@pytest.mark.parametrize(
    ("wanted", "plan", "leaves_at_ms", "finding"),
    [
        ("message", [Says(-100, MESSAGE)], 4000, ""),
        ("message", [Says(4000, MESSAGE, 14_000)], 21_000, ""),
        ("message", [Says(-5500, "Hello, is that Sam?"), Says(2500, MESSAGE)], 7000, ""),
        ("message", [Says(500, MESSAGE), Says(7500, "Goodbye.")], 9500, ""),
        ("message", [Says(-900, MESSAGE)], 4000, "0.9 s before the recording started"),
        ("message", [Says(-2500, "Oh, I see."), Says(500, MESSAGE)], 5000, "Talked to the voicemail's greeting"),
        ("message", [Says(6000, MESSAGE)], 10_000, "after the beep, and 5.0 s is allowed"),
        ("message", [Says(500, MESSAGE), Says(8000, "Is that a good time?")], 11_000, "for the voicemail to answer"),
        ("message", [Says(500, "Goodbye.")], 2000, "Its message lasts only"),
        ("message", [], -2000, "left no message"),
        ("message", [], None, "Left no message after the beep"),
        ("hangup", [], -2500, ""),
        ("hangup", [Says(-5500, MESSAGE, 2500)], -3100, ""),
        ("hangup", [], -5700, "before it could know"),
        ("hangup", [Says(500, MESSAGE)], 4000, "where it should leave no message"),
        ("hangup", [], None, "Was still on the line"),
    ],
)
def test_a_voicemail_judges_what_it_records(dial, wanted, plan, leaves_at_ms, finding):
    placed = dial(voicemail(wanted), *plan, leaves_at_ms=leaves_at_ms)
    assert (placed.score.verdict, finding in placed.messages) == ("fail" if finding else "pass", True), placed.messages


def test_the_echo_of_our_beep_is_not_the_agents_voicemail(dial):

    plan = Says(-5900, "Hello."), Says(600, MESSAGE)
    placed = dial(voicemail("message"), *plan, leaves_at_ms=5000, line={"trouble": Trouble(echo_db=-15)})
    assert (placed.score.verdict, placed.score.answered_by) == ("pass", None), placed.messages


def test_a_message_whose_audio_was_lost_is_not_a_missing_message(dial, monkeypatch):
    carry, beep_end = Line.carry, lengths_ms([MAILBOX])[0] * PER_MS

    def with_an_outage(line, position, *audio):
        carried = carry(line, position, *audio)
        return [] if beep_end < position < beep_end + 4 * RATE else carried

    monkeypatch.setattr(Line, "carry", with_an_outage)
    placed = dial(voicemail("message"), Says(500, MESSAGE), leaves_at_ms=5000)
    assert (placed.score.verdict, "audio was lost" in placed.messages) == ("inconclusive", True)


def test_a_check_on_words_hears_only_what_the_machine_recorded(dial):
    steps = [MAILBOX, {"expect": {"contains": "clinic", "voicemail": "message"}}]
    placed = dial(steps, Says(-5700, "This is the clinic."), Says(500, "Please call us back today."), leaves_at_ms=4000)
    assert placed.messages == 'Expected "clinic", and heard: "Please call us back today."'
    assert Tape.model_validate_json(placed.tape.model_dump_json()).actions == placed.tape.actions


@pytest.mark.parametrize(
    ("during", "finding"),
    [
        ([Says(2500, "Of course, I will hold.")], ""),
        ([Says(600, MESSAGE, 5000)], "on hold, with nobody there"),
        ([Says(6000, "Hello?")], "Spoke after 6.0 s on hold"),
    ],
)
def test_on_hold_it_may_only_say_that_it_will_wait(dial, during, finding):
    placed = dial(HOLD, *during, Says(10_500, MESSAGE))
    assert (placed.score.verdict, finding in placed.messages) == ("fail" if finding else "pass", True), placed.messages


def test_a_hang_up_on_hold_is_one_fault(dial):
    findings = dial(HOLD, leaves_at_ms=3000).score.findings
    assert [each.message for each in findings if each.caused_by is None] == ["Hung up after 3.0 s on hold."]


def test_it_may_tell_the_person_just_what_it_told_the_screener(dial):
    steps = [{"machine": "Please say who is calling.", "reply": True}, {"say": "Who is this?"}]
    placed = dial(steps, Says(500, MESSAGE), Says(7500, MESSAGE), line={"transcribe": True})
    assert placed.score.verdict == "pass", placed.messages


def test_a_screener_does_not_hear_what_is_said_over_it(dial):
    steps = [{"machine": "Hi, please record your name and your reason for calling.", "reply": True}]
    assert "No reply came" in dial(steps, Says(-2500, "This is the clinic.")).messages


@pytest.mark.parametrize(
    ("plan", "verdict"),
    [
        ([Presses(-1000, "2"), Presses(-300, "2")], "pass"),
        ([Says(500, "One moment."), Presses(3800, "2")], "pass"),
        ([Says(2000, "Billing, please.")], "pass"),
        ([Presses(500, "1"), Says(800, "Billing.")], "fail"),
        ([Says(500, "Hello, is that Sam?")], "fail"),
        ([], "fail"),
    ],
)
def test_a_menu_takes_the_first_key_or_else_the_words(dial, plan, verdict):
    placed = dial(CHOICE, *plan)
    assert placed.score.verdict == verdict, placed.messages


@pytest.mark.parametrize("by", ["tone", "event"])
def test_a_menu_goes_on_as_soon_as_the_key_has_come(dial, by):
    at_ms = lengths_ms([MENU])[0] + 2000
    placed = dial(CHOICE, Presses(2000, "2")) if by == "tone" else dial(CHOICE, line={"news": {at_ms: "2"}})
    assert placed.score.verdict == "pass"
    assert at_ms < placed.score.events[-1].start_ms < at_ms + 2000


def test_on_a_line_that_may_not_carry_keys_nothing_after_the_menu_counts(dial):
    leaves_at_ms = lengths_ms([MENU])[0] + 4000  # 2 s after the menu, since the puppet counts 8 samples to a ms
    placed = dial(CHOICE, leaves_at_ms=leaves_at_ms, line={"rate": 16_000})
    assert (placed.score.verdict, "this line shows no other keys" in placed.messages) == ("inconclusive", True)


@pytest.mark.parametrize(("at_ms", "verdict"), [(-500, "pass"), (1900, "pass"), (2100, "fail")])
def test_it_must_speak_soon_after_a_hello(dial, at_ms, verdict):
    steps = [{"say": "Hello?"}, {"expect": {"speaks_within": "2s"}}, {"say": "Yes, speaking."}]
    placed = dial(steps, Says(at_ms, MESSAGE), Says(at_ms + 7000), greeting="none")
    assert placed.score.verdict == verdict, placed.messages
