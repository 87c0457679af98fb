"""A language is one data file: the shipped ones are valid, and a new one turns rules on with no other change."""

import re
import shutil
import textwrap

import pytest
import regex
from num2words import num2words
from pydantic import ValidationError

from simulator import languages
from simulator.languages import all_languages, language_for, needs_translation
from simulator.languages.model import Language, Matching
from simulator.redaction.languages import any_language, numbers_of
from simulator.redaction.suspicion import suspicion_of
from simulator.scoring.checks.revision_rules import classify
from simulator.scoring.checks.word_match import words_of
from simulator.scoring.metrics import replies, wording
from simulator.scoring.stock_phrases import is_a_notice
from simulator.spec.scenario.languages import foreign_language_in
from simulator.spec.scenario.persona import Persona
from simulator.spec.secrets import Secrets
from simulator.speech.hesitations import with_hesitations
from simulator.tape.actions import Revision
from tests.support.docs import PAGES
from tests.unit.test_wording import HOURS, readings

SHIPPED = sorted(file.stem for file in languages.FOLDER.glob("*.toml"))
ENGLISH = (languages.FOLDER / "en.toml").read_text(encoding="utf-8")
SWEDISH = textwrap.dedent(re.search(r"(?s)```toml\n(.*?) *```", PAGES["languages.md"])[1])
SWEDISH_REDACTION = """
[redaction]
months = "januari februari mars april maj juni juli augusti september oktober november december"
more_numbers = "dubbel hundra tusen"
like_digits = "en ett"
no_number = '\\ben sekund\\b'
like_letters = "be se de"
as_in = "som"
titles = "herr fru"
lead_in = '\\bslutar pa\\b'
common = "och att det"
"""


@pytest.fixture
def add(tmp_path, monkeypatch):
    """Writes a file into a copy of the folder."""
    monkeypatch.setattr(languages, "FOLDER", shutil.copytree(languages.FOLDER, tmp_path / "languages"))

    def forget():
        for cached in (languages._files, language_for, any_language, numbers_of):
            cached.cache_clear()

    def add(code, text):
        (languages.FOLDER / f"{code}.toml").write_bytes(text.encode())
        forget()

    yield add
    forget()


@pytest.mark.parametrize("code", SHIPPED)
def test_a_shipped_file_is_valid(code):
    language = language_for(code)
    assert language.name != code
    for script in language.scripts:
        regex.compile(rf"\p{{{script}}}")
    if language.converts_numbers:
        assert words_of(num2words(42, lang=code), code) == ["42"]
    if words := language.redaction:
        assert len(words.months) == 12
        assert 7 in numbers_of(code).values()
        assert 3 in numbers_of(code, "ordinal").values()


def test_english_has_every_section_since_the_others_fall_back_on_it():
    assert [key for key, value in language_for("en") if value is None] == []


def test_the_tables_in_the_docs_are_what_the_files_hold():
    def has(language, key):
        absent = Matching(code=language.code) if key == "matching" else Language.model_fields[key].default
        return getattr(language, key) != absent

    rows = dict(re.findall(r"(?m)^\| `\[?(\w+)\]?` \|.*\| ([a-z ]+) \|$", PAGES["languages.md"]))
    keys = Language.model_fields.keys() - {"code", "name", "priority"}
    assert rows == {key: " ".join(each.code for each in all_languages() if has(each, key)) for key in keys}


@pytest.mark.parametrize("saved", [SWEDISH, "\ufeff" + SWEDISH.replace("\n", "\r\n")], ids=["plain", "from Notepad"])
def test_the_file_in_the_docs_turns_on_its_rules_and_no_others(add, saved):
    said = ("Ett ögonblick, tack.", 2, "Vi har öppet från nio till fem alla dagar.")
    persona = {"voice": "sv_SE-nst-medium", "hesitations": "20%"}
    assert readings(wording.filler_reply, *said, language="sv") == []
    assert readings(replies.meaningful_latency_ms, *said, language="sv") == []
    with pytest.raises(ValidationError, match='needs a "language" among'):
        Persona(**persona)

    add("sv", saved)

    assert readings(wording.filler_reply, *said, language="sv") == [1]
    assert readings(wording.filler_reply, said[2], language="sv") == [0]
    assert readings(replies.meaningful_latency_ms, *said, language="sv") == [3900]
    assert ", öh," in with_hesitations("jag vill gärna boka ett bord till i morgon", Persona(**persona))
    assert readings(wording.early_claim_contradicted, *said, language="sv") == []
    assert readings(wording.filler_reply, *said, language="en") == [0]


def test_speech_is_cleared_only_in_a_language_with_a_redaction_section(add):
    def suspicions():
        texts = ("Vad kan jag hjälpa dig med?", "Fyra och sedan åtta.", "Den slutar på")
        return [suspicion_of(text, Secrets({"pin": "4821"}), "sv") for text in texts]

    add("sv", SWEDISH)
    assert suspicions() == ["language"] * 3
    add("sv", SWEDISH + SWEDISH_REDACTION)
    assert suspicions() == [None, "number", "lead-in"]


def test_a_file_with_every_section_turns_on_every_rule_with_its_own_words(add):
    def outcome():
        revision = Revision(("Saturday",), ("Friday",), ("table",))
        return classify(["Your table is booked for Saturday insteid o Friday."], revision, "", "sco").outcome

    metrics = (wording.early_claim_contradicted, wording.filler_reply, wording.topic_change)
    assert [readings(metric, HOURS, murmur_at=4, language="sco") for metric in metrics] == [[]] * 3
    assert (outcome(), needs_translation("sco"), is_a_notice("Please bide.", "sco")) == (None, True, False)

    own = ENGLISH.replace("converts_numbers = true", "").replace("instead of", "insteid o")
    add("sco", own.replace("please (hold", "please (bide"))

    assert [readings(metric, HOURS, murmur_at=4, language="sco") for metric in metrics] == [[0]] * 3
    assert (outcome(), needs_translation("sco"), is_a_notice("Please bide.", "sco")) == ("kept", False, True)
    assert not is_a_notice("Please bide.", "en")


def test_a_new_script_is_refused_for_other_voices(add):
    assert foreign_language_in("ሰላም", "en") is None
    add("am", 'name = "Amharic"\nscripts = "Ethiopic"')
    assert [foreign_language_in("ሰላም", code) for code in ("en", "am")] == ['the Ethiopic script ("ሰላም")', None]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SWEDISH.replace("lookup =", "lookups ="), r"fillers\.lookups\n +Extra inputs"),
        (SWEDISH.replace("promise =", "# "), r"fillers\.promise\n +Field required"),
        (SWEDISH.replace("while =", "moment ="), r'"while" is not in \[terms\]'),
        (SWEDISH.replace("{0,10}", "("), r"fillers\.lookup\n +Input should be a valid regular expression"),
        (SWEDISH.replace('"öh"', "öh"), "at line 2"),
        (re.sub(r"(?s)\[topics\].*?\n\n", "", ENGLISH), r"\[claims\] needs \[topics\] too"),
    ],
    ids=["unknown key", "missing key", "unknown term", "bad pattern", "bad TOML", "missing section"],
)
def test_a_faulty_file_is_named_with_the_cause(add, text, cause):
    add("sv", text)
    with pytest.raises(RuntimeError, match=rf"(?s)sv\.toml is not a valid language file.*{cause}"):
        language_for("sv")
