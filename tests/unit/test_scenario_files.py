import json
from pathlib import Path

import pytest

from simulator.spec.errors import InputError
from simulator.spec.loading.library import BUILT_IN, Library
from simulator.spec.scenario.scenario import Scenario
from tests.support.sound import tone, write_wav

pytestmark = pytest.mark.usefixtures("in_tmp")


def load(content):
    Path("a.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Library(Path.cwd()).scenarios("a.yaml")[0].scenario


@pytest.mark.parametrize(
    ("content", "line", "mend"),
    [
        ("steps:\n  - say: Hi.\n  - interupt: No.\n", 3, 'unknown step "interupt". Did you mean "interrupt"?'),
        ("steps:\n  - interrupt: No.\n    after: 1.2\n", 3, "Write 1.2s or 1.2ms"),
        ("steps:\n  - interrupt: No.\n    after: 1,2s\n", 3, "has a comma"),
        ("steps:\n  - interrupt: No.\n    after: soon\n", 3, "not a duration"),
        ("steps:\n  - interrupt: No.\n    after: 100ms\n", 3, "at least 250ms"),
        ("steps:\n  - interrupt: No.\n    aftr: 1s\n", 3, 'Did you mean "after"?'),
        ("steps:\n  - interrupt: No.\n  - after: 1s\n", 3, 'Remove the "- "'),
        ("steps:\n  - say: Hi.\n    wait: 1s\n", 3, "one verb"),
        ("steps:\n  - say: Hi.\n    say: Ho.\n", 3, "already set on line 2"),
        ("steps:\n  - say:\n", 2, "is empty"),
        ("steps:\n  - say: a [pause 2] b\n", 2, "has no unit"),
        ("steps:\n  - say: a [laughs] b\n", 2, "read aloud"),
        ("steps:\n  - say: a [pause 2s]\n", 2, "both sides"),
        ("steps:\n  - say: Born on {{dob}}\n", 2, 'the variable "dob" has no value'),
        ("steps:\n  - say: Listen: this is it\n", 2, "double quotes"),
        ("steps:\n\t- say: Hi.\n", 2, "spaces, not tabs"),
        ('steps:\n  - say: "Hi.\n  - say: Ho.\n', 2, "quotes"),
        ("steps:\n  - say: Hi.\n    audio: gone.wav\n", 3, 'no file "gone.wav"'),
        ("steps:\n  - distract: {sound: couch}\n", 2, 'Did you mean "cough"?'),
        ("steps:\n  - distract: {}\n", 2, "one of"),
        ("steps:\n  - dtmf: 1234 #\n", 2, "double quotes"),
        ("steps:\n  - dtmf: #9\n", 2, "double quotes"),
        ("steps:\n  - dtmf: *9\n", 2, "double quotes"),
        ("steps:\n  - dtmf: 12e\n", 2, '"E" is not a key'),
        ("steps:\n  - dtmf: 1\n    within: 1s\n", 3, 'Add an "after"'),
        ("steps:\n  - hangup\n  - say: Hi.\n", 1, "never run"),
        ("steps: []\n", 1, "at least one step"),
        ("steps:\n" + "  - say: Hi.\n" * 1001, 1, "limit is 1,000"),
        ("persona: huried-commuter\nsteps: [hangup]\n", 1, 'Did you mean "hurried-commuter"?'),
        ("persona:\n  language: fr\nsteps: [hangup]\n", 2, 'does not speak "fr"'),
        ("noise: {bed: caffe}\nsteps: [hangup]\n", 1, 'Did you mean "cafe"?'),
        ("noise: {bed: cafe, snr_db: nan}\nsteps: [hangup]\n", 1, "finite"),
        ("steps: [hangup]\nthresholds:\n  stop_latency_ms: p90<600\n", 3, "p(90)<600"),
        ("steps: [hangup]\nthresholds:\n  answered: rate>95\n", 3, "0.95"),
        ("steps:\n  - say: My order is #123 please\n", 2, "start of a comment"),
        ("steps:\n  - say: Press the # key\n", 2, "start of a comment"),
        ("steps:\n  - say: Hi.\n  - expect:\n      contains: order no.  #5\n", 4, "start of a comment"),
        ("vars:\n  order: number #5\nsteps: [hangup]\n", 2, "start of a comment"),
        ("vars: {a: Hello, world}\nsteps: [hangup]\n", 1, "holds a comma in quotes"),
        ("steps:\n  - say: Hi.\n  - expect: {contains: [1,500]}\n", 3, 'splits "1,500"'),
        ("steps: [hangup]\nthresholds:\n  stop_latency_ms: [max<1,000]\n", 3, 'splits "max<1,000"'),
        ("steps:\n  - say: \u201cListen: this is it\u201d\n", 2, "Curly quotes"),
        ("steps:\n  - say: Hi.\n  - expect: {not_contains: [\u201cno, never\u201d]}\n", 3, "Curly quotes"),
        ('steps:\n  - say: Hi.\n  - expect: {matches: "\\byes"}\n', 3, "single quotes"),
        ('steps:\n  - say: Hi.\n  - expect: {matches: "\\d+"}\n', 3, "single quotes"),
        ("steps:\n  - say: Hi\n      - hangup\n", 2, 'joins "- hangup"'),
        ("steps:\n  - say: &then what\n", 2, "as an anchor"),
        ("steps:\n  - say: ! what\n", 2, "as a tag"),
        ("steps:\n  - say: Hi.\n  - expect:\n      contains: a\n      dtmf:\n", 5, "is empty"),
        ("verify:\nsteps: [hangup]\n", 1, "is empty"),
        ("steps:\n\xa0\xa0- say: Hi.\n", 2, "no-break"),
        ("steps:\n  \u2013 say: Hi.\n", 1, 'with a "- " before each item'),
        ("steps:\n  -say: Hi.\n", 1, 'with a "- " before each item'),
        ("steps:\n  - say: \xe9\n\x1a", 3, "U+001A"),
        ("steps: [hangup]\n---\nsteps: [hangup]\n", 3, "second document"),
        ("```yaml\nsteps: [hangup]\n```\n", 1, "Markdown fence"),
        ("steps: &all [*all]\n", 1, "as an alias"),
        (b"steps:\n  - say: caf\xe9\n", 2, "UTF-8"),
        ("steps:\n  - say: room #4\n".encode("utf-16"), 2, "start of a comment"),
        ("steps:\r\n  - say: Hi.\r\n  - say: room #4\r\n", 3, "start of a comment"),
        ("steps:\n  - say: Hi.\n  \u2013 say: Ho.\n", 3, "not valid YAML"),
        ("matrix: {sum: [1,500 dollars]}\nsteps: [say: '{{sum}}']\n", 1, 'splits "1,500 dollars"'),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_wrong_file_names_its_line_and_the_mend(content, line, mend):
    with pytest.raises(InputError) as error:
        load(content)
    assert str(error.value).startswith(f"a.yaml:{line}: ")
    assert mend in str(error.value)


@pytest.mark.parametrize("text", ["yes", "no", "0800", "7:30", "1.50", "true", "2026-01-02"])
def test_a_line_is_never_retyped(text):
    assert load(f"steps:\n  - say: {text}\n").steps[0].text == text


def test_keys_are_never_retyped_and_survive_being_stored():
    scenario = load("steps:\n  - dtmf: 012#  # the PIN\n  - dtmf: 007\n    after: 1s\n")
    assert [step.text for step in scenario.steps] == ["012#", "007"]
    assert type(scenario).model_validate_json(scenario.model_dump_json()) == scenario


@pytest.mark.parametrize(
    "typed",
    [
        "steps:\n  - say: \u201cUn café.\u201d\n  - dtmf: \u2018012#\u2019\n",
        "steps:\t\n  - say:\tUn café.\t\n\t\n  - dtmf: 012#\n",
        "steps:\n  - say: Un cafe\u0301. # a comment\n  - dtmf: 012# # another\n",
        "---\nsteps:\n  - say: Un\n      café.\n  - dtmf: !!str 012#\n---\n",
        '{"$schema": "x.json",\n\t"steps": [{"say":"Un caf\\u00e9."}, {"dtmf": "012#"}]}',
    ],
)
def test_files_read_the_same_however_they_were_typed(typed):
    assert load(typed) == load("steps:\n  - say: Un café.\n  - dtmf: 012#\n")


@pytest.mark.parametrize("text", ["\u201cYes\u201d or \u201cno\u201d", "I\u2019d like a#1", "At 7:30, or a:b"])
def test_quotes_and_signs_inside_a_line_are_kept(text):
    assert load(f"steps:\n  - say: {text}  # and this is not\n").steps[0].text == text


def test_a_pattern_from_a_word_processor_matches_a_transcript():
    (step,) = load("steps:\n  - expect: {matches: I\u2019m at\xa0the cafe\u0301}\n").steps
    assert step.expect.matches == ["I'm at the café"]


def test_json_may_escape_any_character():
    about = "\U0001f600 \\ud83d\\ude00"
    assert load(json.dumps({"about": about, "steps": ["hangup"]})).about == about


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\n"), ("utf-8", "\r\n"), ("utf-16", "\r\n"), ("utf-16", "\r")]
)
def test_files_read_the_same_however_they_were_saved(encoding, newline):
    content = "steps:\n  - say: Un café.\n  - wait: 1.5 s\n"
    assert load(content.replace("\n", newline).encode(encoding)) == load(content)


def test_utf_16_with_no_byte_order_mark_is_refused_by_name():
    with pytest.raises(InputError, match="UTF-16 with a byte order mark"):
        load("steps: [hangup]\n".encode("utf-16-le"))


def test_an_alias_bomb_is_refused():
    levels = "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 12))
    with pytest.raises(InputError, match="limit of 100,000 values"):
        load("a0: &a0 x\n" + levels)


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        (f"about: &a {'x' * 500_000}\ntags: [{'*a, ' * 90_000}]", "100,000 values"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(40)), "30 levels"),
        ("- " * 400_000, "30 levels"),
    ],
    ids=["long text", "deep aliases", "deep lists"],
)
def test_what_would_fill_the_memory_or_the_stack_is_refused(content, limit):
    with pytest.raises(InputError, match=f"limit of {limit}"):
        load(content)


def test_a_file_over_a_megabyte_is_refused():
    with pytest.raises(InputError, match="limit of 1 MB"):
        load("#" * 1_000_001)


def test_merge_keys_fill_in_options():
    scenario = load("steps:\n  - &first {interrupt: No., after: 2s}\n  - {<<: *first, interrupt: Stop.}\n")
    assert [(step.text, step.after) for step in scenario.steps] == [("No.", 2000), ("Stop.", 2000)]


def test_paths_are_relative_to_the_file_that_holds_them(in_tmp):
    (in_tmp / "suite/clips").mkdir(parents=True)
    clip = write_wav(in_tmp / "suite/clips/my line.wav", tone(1))
    (in_tmp / "suite/b.yml").write_text("steps:\n  - {say: Hi., audio: clips/my line.wav}\n")
    (loaded,) = Library(in_tmp).scenarios("suite")
    assert (loaded.scenario.name, loaded.scenario.steps[0].audio) == ("b", str(clip))


@pytest.mark.parametrize(
    ("name", "mend"),
    [
        ("booking", 'Did you mean the file "booking.yml"?'),
        ("zzz", "batteries, demo, outbound, smoke, suites, trade-offs."),
    ],
)
def test_an_unknown_scenario_gets_a_short_way_out(in_tmp, name, mend):
    (in_tmp / "booking.yml").write_text("steps: [hangup]\n")
    with pytest.raises(InputError) as refusal:
        Library(in_tmp).scenarios(name)
    assert str(refusal.value).endswith(mend)


def test_the_users_persona_comes_before_the_built_in_one(in_tmp):
    (in_tmp / "personas").mkdir()
    (in_tmp / "personas/hurried-commuter.yaml").write_text("pace: 0.6\n")
    assert load("persona: hurried-commuter\nsteps: [hangup]\n").persona.pace == 0.6


def test_a_wrong_persona_file_names_its_own_line(in_tmp):
    (in_tmp / "personas").mkdir()
    (in_tmp / "personas/p.yaml").write_text("pace: 1\npich_semitones: 2\n")
    with pytest.raises(InputError, match=r"personas/p.yaml:2: .*pitch_semitones"):
        load("persona: p\nsteps: [hangup]\n")


def test_a_stored_scenario_reads_back_whole():
    scenario = load(
        "persona: hurried-commuter\nnoise: none\nmax_unmeasured: 12.5%\nthresholds: {answered: rate>=1}\nsteps:\n"
        "  - {say: 'a [pause 1s] b', turn_gap: 2m}\n  - distract: {sound: door}\n  - wait: 0.5ms\n  - hangup:\n"
    )
    assert Scenario.model_validate_json(scenario.model_dump_json()) == scenario


def test_every_built_in_persona_loads():
    names = {file.stem for file in (BUILT_IN / "personas").iterdir()}
    assert {Library(Path.cwd()).persona(name).name for name in names} == names > {"hurried-commuter"}
