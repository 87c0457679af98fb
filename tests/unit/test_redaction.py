"""The gate, on records and logs."""

import enum
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import pytest

from simulator.redaction.gate import Gate
from simulator.redaction.mentions import masked_text, masked_together
from simulator.runs.results.result import CallResult
from simulator.scoring.records import Sample
from simulator.spec.secrets import Secrets
from simulator.tape.tape import Ending, SipMessage, Tape
from tests.support.results import call

SECRETS = Secrets({"pin": "4821", "word": "Rosebud", "member": "AB-12CD", "name": "Ann"})


@pytest.mark.parametrize(
    "heard",
    [
        *("4821", "48-21", "4, 8, 2, 1", "Four. Eight. Two. One", "forty-eight twenty-one", "for a 8 to 1", "48.21"),
        *("4,821", "four thousand eight hundred and twenty-one", "4829", "4 8 5 1", "821", "904821"),
        *("rosebud", "Rose Bud", "R-O-S-E-B-U-D", "Rosebut", "A B 1 2 C D", "ab twelve cd", "Ann"),
    ],
)
def test_a_secret_is_masked_however_it_is_written(heard):
    assert masked_text(f"I have {heard}.", SECRETS, "en") == "I have ***."


@pytest.mark.parametrize(
    "heard", ["I cannot do that for you, to be honest.", "At 4 or 8, on the 22nd.", "A rose for 48."]
)
def test_other_words_and_numbers_stay(heard):
    assert masked_text(heard, SECRETS, "en") == heard


def test_a_secret_is_found_around_other_words_and_where_a_quote_was_cut_short():
    assert masked_text("Was that 48, followed by 21?", SECRETS, "en") == "Was that ***, followed by ***?"
    assert SECRETS.masked('Heard: "It is Roseb..."') == 'Heard: "It is ***..."'


def test_a_secret_is_found_across_phrases():
    assert masked_together(["It is four.", "8, 2", "One. Right?"], SECRETS, "en") == [
        "It is ***.",
        "***",
        "***. Right?",
    ]


@pytest.mark.parametrize(
    "quote",
    [
        *("four eight two one", "['4', '8', '2', '1']", '["four", "eight", "two", "one"]', "[4, 8, 2 and 1]"),
        *("4%208%202%201", "4%2C8%2C2%2C1", "%34%38%32%31", "four+eight+two+one", "4%25208%25202%25201"),
        *("%5B%274%27%2C+%278%27%2C+%272%27%2C+%271%27%5D", r"\u0034\u0038\u0032\u0031", "cuatro ocho dos uno"),
        *("Rose%20bud", "%52osebud", "ending in 21", "it starts with forty-eight"),
    ],
)
def test_an_error_from_the_far_end_loses_a_secret_however_it_quotes_it(quote):
    tape = Gate(SECRETS).redacted(Tape(rate=8000, ending=Ending("rejected", f"HTTP 403. Wrong: {quote} (retry)")))
    start, _, end = tape.ending.detail.partition("***")
    assert start.rstrip("[]'\" %5B27") in (
        "HTTP 403. Wrong:",
        "HTTP 403. Wrong: ending in",
        "HTTP 403. Wrong: it starts with",
    )
    assert end.lstrip("[]'\" %5D27") == "(retry)"


def test_a_date_is_masked_in_another_order():
    assert masked_text("Not 1 March 1970, nor March the first.", Secrets({"born": "1970-03-01"})) == "Not ***, nor ***."


def test_a_field_that_nobody_has_listed_is_covered():
    class Pair(NamedTuple):
        text: str

    @dataclass(frozen=True)
    class Remark:
        pairs: tuple[Pair, ...]

    class Newer(CallResult):
        summary: str
        remarks: dict[str, list[Remark]]

    before = Newer(**dict(call()), summary="PIN 4821", remarks={"Rosebud": [Remark((Pair("4 8 2 1"),))]})
    after = Gate(SECRETS).redacted(before)
    assert (after.summary, after.remarks) == ("PIN ***", {"***": [Remark((Pair("***"),))]})
    assert (before.summary, after.events) == ("PIN 4821", before.events)


def test_ids_paths_enums_names_and_numbers_stay_whole():
    class Mood(enum.StrEnum):
        GOOD = "pass"

    @dataclass
    class Record:
        mood: Mood
        verdict: Literal["pass", "fail"] | None
        file: Path
        count: int
        texts: list[object]

    call_id = "20261231-174821-0a4821ff-4821"
    texts = [call_id, f"calls/{call_id}/recording.wav", "127.0.0.1:4821", "tag=9f3a4821c07b55de", "After 482 ms"]
    texts += ["550e8400-4821-41d4-a716-446655440000", Sample(metric="stop_latency_ms", value=4821, at_ms=4821, step=0)]
    texts += [SipMessage(0, False, "10.48.2.1:5060", "SIP/2.0 482 Loop Detected\nContent-Length: 821")]
    record = Record(Mood.GOOD, "pass", Path("4821/pass.wav"), 4821, texts)
    gate = Gate(Secrets({"pin": "4821", "a": "pass", "b": "latency", "c": "recording"}))
    assert gate.redacted(record) is record
    assert gate.redacted([f"{call_id}: 4821", "pass"]) == [f"{call_id}: ***", "***"]


@pytest.mark.parametrize(
    ("finding", "shown"),
    [
        ('Heard: "Thank you. I heard rows but. Anything else?"', 'Heard: "Thank you. *** Anything else?"'),
        ('Heard: "Thank you. I heard ro..."', 'Heard: "Thank you. ***..."'),
        ('"rows" may have been "Thank you". Set "turn_gap".', '"***" may have been "Thank you". Set "turn_gap".'),
        ("Its last words were I heard rows but.", "Its last words were ***"),
    ],
)
def test_a_finding_quotes_nothing_that_is_withheld(finding, shown):
    gate = Gate(SECRETS, "en", {"I heard rows but.": "***"}, frozenset({"Thank you.", "Anything else?"}))
    assert gate.redacted(finding) == shown


@pytest.mark.parametrize("set_up", ["configure_logging(verbose=True, as_json=True)", "logging.basicConfig()", ""])
def test_no_log_line_holds_a_secret_whoever_writes_it(set_up):
    program = f"""
import logging, structlog
from simulator.logs import configure_logging
from simulator.redaction.gate import Gate
from simulator.spec.secrets import Secrets
{set_up}
Gate(Secrets({{"pin": "4821"}}))
try:
    raise ValueError("bad " + str(4820 + 1))
except ValueError:
    structlog.get_logger("simulator").exception("ours", said=["four eight two one"], calls=4822)
    logging.getLogger("library").exception("theirs: %s", "4%208%202%201")
"""
    log = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stderr
    assert (log.count("ValueError: bad ***"), "['***']" in log, "theirs: ***" in log, "4822" in log) == (2, *[True] * 3)
    assert "4821" not in log
