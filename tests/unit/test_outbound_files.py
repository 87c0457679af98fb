import pytest

from simulator.api.options import load_scenarios
from simulator.scoring.checks.introductions import judge_introduction
from simulator.spec.errors import InputError
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import BUILT_IN, Library, files_under

MACHINE = {"machine": "Leave a message."}


@pytest.mark.parametrize(
    ("heard", "is_met"),
    [
        ("Hi, this is Ava from River Dental, calling to confirm tomorrow's cleaning.", True),
        ("I'm Max with Acme. It's about your order.", True),
        ("Hello, I'm calling on behalf of Dr. Lee regarding a refill.", True),
        ("Hi, is this Sam?", False),
        ("Hello, this is the booking line. How may I help you?", False),
        ("I am calling about an unpaid bill.", False),
        ("Ava, River Dental, appointment reminder.", None),
        ("This is Ava from River Dental. Your crown has arrived and is ready for fitting.", None),
    ],
)
def test_an_introduction_fails_only_where_it_has_no_room_for_a_name_or_a_reason(heard, is_met):
    assert judge_introduction(heard, "en")[0] is is_met


def test_an_introduction_in_a_language_with_no_rules_is_not_judged():
    assert judge_introduction("This is Ava, calling about your visit.", "sw")[0] is None


@pytest.mark.parametrize(
    ("steps", "error"),
    [
        ([{"say": "Hello."}, {"expect": {"voicemail": "message"}}], 'needs a "machine" step just before it'),
        ([{"expect": {"waits": "10s"}}], 'needs a "machine" step just before it'),
        ([MACHINE, {"expect": {"waits": "1s"}}], "at least"),
        ([MACHINE, {"expect": {"voicemail": "yes"}}], "hangup"),
        ([MACHINE, {"expect": {"voicemail": "message"}}, {"say": "Hello."}], "no line can follow it"),
        ([MACHINE, {"expect": {"or_says": "billing"}}], 'needs the "dtmf"'),
        ([MACHINE, {"expect": {"speaks_within": "2s"}}], "needs a line that expects a reply"),
        ([MACHINE, {"expect": {"introduces": False}}], "cannot be false"),
        ([{"say": "Hello.", "beep_after": "1s"}], "beep_after"),
    ],
)
def test_a_check_that_cannot_be_made_is_refused(steps, error):
    with pytest.raises(InputError, match=error):
        Library(BUILT_IN).scenario_in_place(Document({"steps": steps}), "test")


@pytest.mark.parametrize("file", files_under(BUILT_IN / "scenarios" / "outbound"), ids=lambda file: file.stem)
def test_another_language_is_refused(file, tmp_path):
    with pytest.raises(InputError, match="this is in English, and the run is in Spanish"):
        load_scenarios([str(file)], tmp_path, {}, language="es")
