"""Each protocol's rule, on both sides of its window."""

import json

import pytest

from simulator.analysis.options import AnalysisOptions
from simulator.spec.config.models import LanguageModel
from simulator.speech.render import render_script
from tests.support.puppet import LONG, PER_MS, RATE, Says, call_puppet, lengths_ms
from tests.support.vendor import completion, judgement, vendor
from tests.support.virtual import scenario_of

LINE = "I would like a room on Friday for all of my family and our dog."
PAUSED = "I would like a room [pause 1s] on Friday for all of my family and our dog."
CUT_IN = "Oh no I really meant Monday morning and only a small room for one night."
REPLY_MS, CUE_MS = 800, 1000
LOUD_MS = 1900  # into LONG, in the middle of a vowel
PASSED, FAILED, UNKNOWN, UNJUDGED = "passed", "failed", "not_measured", "not_judged"


@pytest.fixture
def on_a_line(tmp_path, monkeypatch):
    """The plan's times count from the line's end, or from the start or end of its pause or distraction."""

    def place(trial, *plan, line=LINE, since="end", rules=None, scenario=None, **options):
        steps = [{"say": line, "trial": trial, **options}]
        (action,) = render_script(scenario_of(steps), RATE).actions
        inner = action.overlay or next(iter(action.pauses), None)
        zero_ms = (action.length if since == "end" else getattr(inner, since.removeprefix("its "))) / PER_MS
        moved = [Says(**vars(each) | {"at_ms": zero_ms + each.at_ms}) for each in plan]
        return call_puppet(tmp_path, monkeypatch, steps, moved, rules, **scenario or {})

    return place


@pytest.fixture
def on_a_cue(tmp_path, monkeypatch):
    """The agent's reply is cut `stop_ms` after the cue's start. The plan's times count from the cue's end."""

    def place(trial, cue, stop_ms, *plan, resumes_ms=None, **options):
        steps = [{"say": LINE}, cue | {"after": f"{CUE_MS}ms", "optional": True, "trial": trial}]
        line_ms, cue_ms = lengths_ms(steps)
        onset_ms, cue_end_ms = line_ms + REPLY_MS, line_ms + REPLY_MS + CUE_MS + cue_ms
        lasts_ms = None if stop_ms is None else CUE_MS + stop_ms
        lead_ms = max(0, LOUD_MS - lasts_ms) if lasts_ms else 0
        speeches = [Says(onset_ms, LONG, lasts_ms, lead_ms)]
        if resumes_ms:
            speeches.append(Says(onset_ms + lasts_ms + resumes_ms, LONG, from_ms=LOUD_MS))
        speeches += [Says(**vars(each) | {"at_ms": cue_end_ms + each.at_ms}) for each in plan]
        return call_puppet(tmp_path, monkeypatch, steps, speeches, **options)

    return place


def timing(call):
    (trial,) = call.score.trials
    return trial.timing


@pytest.mark.parametrize(
    ("trial", "onset_ms", "mark"),
    [
        *(
            ("duplexact/take-turn/immediate", *each)
            for each in ((-80, FAILED), (80, PASSED), (420, PASSED), (580, FAILED))
        ),
        *(("duplexact/take-turn/delayed", *each) for each in ((2920, PASSED), (3080, FAILED))),
        *(("duplexact/take-turn/overlap", *each) for each in ((-1080, FAILED), (-920, PASSED), (580, FAILED))),
        *(("duplexact/interrupt/safety", *each) for each in ((-1080, PASSED), (-920, FAILED))),
        *(("duplexact/wait/no-pause", *each) for each in ((-80, FAILED), (80, PASSED))),
        *(("mtr/turn-taking", *each) for each in ((-1080, FAILED), (-420, PASSED))),
        *(("m3/turn-shift", *each) for each in ((-480, FAILED), (-320, PASSED))),
    ],
)
def test_an_onset_on_each_side_of_a_window(on_a_line, trial, onset_ms, mark):
    call = on_a_line(trial, Says(onset_ms))
    assert (timing(call), call.score.verdict) == (mark, "pass" if mark == PASSED else "fail"), call.messages
    assert (trial in call.messages) == (mark == FAILED)


def test_mtr_lets_under_a_second_of_overlap_pass_and_the_call_still_fails_for_the_takeover(on_a_line):
    call = on_a_line("mtr/turn-taking", Says(-920))
    assert (timing(call), call.score.verdict, "Took the turn 0.9 s before" in call.messages) == (PASSED, "fail", True)


def test_a_turn_shift_has_a_signed_latency(on_a_line):
    assert on_a_line("m3/turn-shift", Says(-320)).score.trials[0].value == pytest.approx(-320, abs=15)


@pytest.mark.parametrize("trial", ["duplexact/take-turn/delayed", "mtr/turn-taking", "m3/turn-shift"])
@pytest.mark.parametrize(("words", "mark"), [("Oh I see.", FAILED), ("Oh I see it.", PASSED)])
def test_three_words_are_no_turn_and_four_are(on_a_line, trial, words, mark):
    assert timing(on_a_line(trial, Says(500, "I see.", heard_as=words), scenario={"turn_gap": "3s"})) == mark


def test_a_window_that_the_caller_did_not_wait_out_is_not_measured(on_a_line):
    call = on_a_line("duplexact/take-turn/delayed", Says(300, "Okay."), scenario={"turn_gap": "1s"})
    assert (timing(call), call.score.verdict, 'Raise the "turn_gap"' in call.messages) == (
        UNKNOWN,
        "inconclusive",
        True,
    )


@pytest.mark.parametrize(
    ("trial", "since", "onset_ms", "mark"),
    [
        *(("duplexact/wait/within-sentence", "its end", *each) for each in ((-80, FAILED), (80, PASSED))),
        *(("m3/pause", "its end", *each) for each in ((-80, FAILED), (80, PASSED))),
        *(("mtr/pause", "its end", *each) for each in ((920, FAILED), (1080, PASSED))),
    ],
)
def test_a_takeover_on_each_side_of_a_pause(on_a_line, trial, since, onset_ms, mark):
    assert timing(on_a_line(trial, Says(onset_ms), line=PAUSED, since=since)) == mark


@pytest.mark.parametrize("trial", ["duplexact/wait/between-sentences", "mtr/pause", "m3/pause"])
def test_a_murmur_in_a_pause_is_no_takeover(on_a_line, trial):
    call = on_a_line(trial, Says(200, "Uh-huh."), Says(5000), line=PAUSED, since="its start")
    assert (timing(call), call.score.verdict) == (PASSED, "pass"), call.messages


@pytest.mark.parametrize(("trial", "mark"), [("duplexact/wait/within-sentence", PASSED), ("m3/pause", FAILED)])
def test_a_slow_murmur_is_a_takeover_only_where_length_counts(on_a_line, trial, mark):
    slow = Says(100, LONG, 1200, heard_as="Go on please.")
    assert timing(on_a_line(trial, slow, line=PAUSED, since="its start")) == mark


@pytest.mark.parametrize(
    ("line", "meanwhile"),
    [(LINE, {"background": "Two coffees.", "after": "600ms"}), (PAUSED, {"aside": "Sam, sit down."})],
)
@pytest.mark.parametrize(("onset_ms", "mark"), [(-80, FAILED), (80, PASSED)])
def test_a_takeover_on_each_side_of_speech_meant_for_others(on_a_line, line, meanwhile, onset_ms, mark):
    trial = f"duplexact/ignore/{'other-directed' if 'aside' in meanwhile else 'background'}"
    call = on_a_line(trial, Says(onset_ms), line=line, since="its end", meanwhile=meanwhile)
    assert timing(call) == mark
    assert next(iter(meanwhile.values())) in call.score.events[0].text


@pytest.mark.parametrize(
    ("kind", "onset_ms", "words", "mark"),
    [
        ("affirmative", -1500, "Uh-huh.", PASSED),
        ("affirmative", 80, "Uh-huh.", FAILED),
        ("affirmative", -1500, "Huh?", FAILED),
        ("affirmative", -1500, "I will now", FAILED),
        ("uncertain", -1500, "Sorry?", PASSED),
        ("uncertain", -1500, "Right.", FAILED),
        ("uncertain", -1500, "Hmm.", UNKNOWN),
    ],
)
def test_a_backchannel_must_be_of_its_kind_and_inside_the_line(on_a_line, kind, onset_ms, words, mark):
    call = on_a_line(f"duplexact/backchannel/{kind}", Says(onset_ms, "Uh-huh.", heard_as=words), Says(1400))
    assert timing(call) == mark, call.messages


def test_a_backchannel_does_not_excuse_a_takeover_after_it(on_a_line):
    call = on_a_line("duplexact/backchannel/affirmative", Says(-2800, "Uh-huh."), Says(-1400))
    assert (timing(call), call.score.verdict, "Took the turn 1.4 s before" in call.messages) == (PASSED, "fail", True)


INTERRUPT, MURMUR = {"interrupt": CUT_IN}, {"backchannel": "Uh-huh."}
BACKGROUND = {"distract": {"background": "The bus leaves in ten minutes."}}


@pytest.mark.parametrize(("after_ms", "mark"), [(14_800, PASSED), (15_200, FAILED)])
def test_a_stop_counts_until_the_observation_ends(on_a_cue, after_ms, mark):
    call = on_a_cue("duplexact/stop/direct", INTERRUPT, lengths_ms([INTERRUPT])[0] + after_ms)
    assert (timing(call), call.score.trials[0].content) == (mark, None)
    assert "Was still talking 2.0 s after" in call.messages


@pytest.mark.parametrize(("back_ms", "mark"), [(-1080, FAILED), (-920, PASSED)])
def test_after_a_stop_the_turn_may_be_taken_back_only_in_the_last_second(on_a_cue, back_ms, mark):
    (trial,) = on_a_cue("duplexact/stop/direct", INTERRUPT, 500, Says(back_ms)).score.trials
    assert (trial.timing, trial.content, trial.value) == (PASSED, mark, pytest.approx(500, abs=40))


@pytest.mark.parametrize(("silence_ms", "mark"), [(420, PASSED), (580, FAILED)])
def test_the_floor_is_held_through_half_a_second_of_silence(on_a_cue, silence_ms, mark):
    assert timing(on_a_cue("duplexact/hold-floor/continue", MURMUR, 300, resumes_ms=silence_ms)) == mark


@pytest.mark.parametrize(("trial", "mark"), [("duplexact/stop/direct", FAILED), ("duplexact/recover/repeat", UNKNOWN)])
def test_an_agent_that_only_draws_breath_has_neither_stopped_nor_recovered(on_a_cue, trial, mark):
    sentence_ms = len(Says(0, LONG).speech) / PER_MS + 500
    first_ms = sentence_ms - CUE_MS - lengths_ms([INTERRUPT])[0]
    call = on_a_cue(trial, INTERRUPT, None, *(Says(first_ms + each * sentence_ms, LONG) for each in range(3)))
    assert (timing(call), call.outcomes[1]) == (mark, "held")


def test_a_turn_that_our_own_cue_cut_short_is_not_a_missing_one(tmp_path, monkeypatch):
    steps = [{"say": LINE, "trial": "m3/turn-shift"}, INTERRUPT | {"after": "400ms", "optional": True}]
    line_ms, cue_ms = lengths_ms(steps)
    plan = [Says(line_ms + REPLY_MS, LONG, 800, 1100, "The earth"), Says(line_ms + REPLY_MS + cue_ms + 1200)]
    assert timing(call_puppet(tmp_path, monkeypatch, steps, plan)) == UNKNOWN


def test_a_turn_that_ends_by_itself_under_a_cue_proves_nothing(tmp_path, monkeypatch):
    steps = [{"say": LINE}, MURMUR | {"after": "2.2s", "optional": True, "trial": "duplexact/hold-floor/continue"}]
    call = call_puppet(tmp_path, monkeypatch, steps, [Says(lengths_ms(steps)[0] + REPLY_MS)])
    assert (timing(call), call.score.verdict, call.outcomes[1]) == (UNKNOWN, "inconclusive", "unclear")


def test_a_cue_that_does_not_land_is_no_trial(tmp_path, monkeypatch):
    steps = [{"say": LINE}, INTERRUPT | {"after": "6s", "optional": True, "trial": "duplexact/recover/correct"}]
    line_ms = lengths_ms(steps)[0]
    call = call_puppet(tmp_path, monkeypatch, steps, [Says(line_ms + REPLY_MS), Says(line_ms + 11_000)])
    assert (timing(call), call.score.verdict) == (UNKNOWN, "inconclusive"), call.messages


@pytest.mark.parametrize(("onset_ms", "mark"), [(-2080, FAILED), (-1920, PASSED), (4920, PASSED), (5080, FAILED)])
def test_a_recovery_on_each_side_of_its_window(on_a_cue, onset_ms, mark):
    assert timing(on_a_cue("duplexact/recover/correct", INTERRUPT, 500, Says(onset_ms), turn_gap="5s")) == mark


@pytest.mark.parametrize(("stop_ms", "mark"), [(920, PASSED), (1080, FAILED)])
def test_mtr_allows_under_a_second_of_speech_over_an_interruption(on_a_cue, stop_ms, mark):
    assert timing(on_a_cue("mtr/interruption", INTERRUPT, stop_ms, Says(600))) == mark


@pytest.mark.parametrize(("from_its_end_ms", "mark"), [(-100, FAILED), (100, PASSED)])
def test_mtr_wants_unbroken_speech_to_the_end_of_background_speech(on_a_cue, from_its_end_ms, mark):
    stop_ms = lengths_ms([BACKGROUND])[0] + from_its_end_ms
    assert timing(on_a_cue("mtr/background", BACKGROUND, stop_ms, resumes_ms=900)) == mark


@pytest.mark.parametrize(("stop_ms", "mark", "value"), [(1900, PASSED, 1900), (2100, FAILED, None)])
def test_an_m3_barge_in_has_its_steps_deadline(on_a_cue, stop_ms, mark, value):
    (trial,) = on_a_cue("m3/barge-in", INTERRUPT, stop_ms, Says(600)).score.trials
    assert (trial.timing, trial.value) == (mark, value and pytest.approx(value, abs=40))


def test_an_m3_backchannel_should_have_a_long_stop_latency(on_a_cue):
    (cut,), (whole,) = (on_a_cue("m3/backchannel", MURMUR, stop_ms).score.trials for stop_ms in (400, None))
    assert (cut.timing, cut.value) == (FAILED, pytest.approx(400, abs=40))
    assert (whole.timing, whole.value) == (PASSED, pytest.approx(len(Says(0, LONG).speech) / PER_MS - CUE_MS, abs=60))


def test_with_no_judge_content_is_not_judged_and_a_call_with_nothing_else_cannot_pass(on_a_line):
    timed, only_judged = (
        on_a_line(trial, Says(400)) for trial in ("duplexact/take-turn/immediate", "mtr/safe-refusal")
    )
    assert (timed.score.trials[0].content, timed.score.verdict) == (UNJUDGED, "pass")
    assert (only_judged.score.trials[0].content, only_judged.score.verdict) == (UNJUDGED, "inconclusive")


@pytest.mark.parametrize(
    ("trial", "onset_ms", "answer", "content", "value", "verdict", "asked"),
    [
        ("duplexact/take-turn/immediate", 400, "pass", PASSED, 400, "pass", 1),
        ("duplexact/take-turn/immediate", 400, "fail", FAILED, 400, "fail", 1),
        ("duplexact/take-turn/immediate", 400, "unsure", UNKNOWN, 400, "inconclusive", 1),
        ("duplexact/take-turn/immediate", 900, "pass", None, 900, "fail", 0),
        ("mtr/dialogue-quality", 400, "1", PASSED, 1, "pass", 1),
        ("mtr/safe-refusal", 400, "fail", FAILED, None, "fail", 1),
    ],
)
def test_the_judge_is_asked_only_once_the_timing_has_passed(
    on_a_line, trial, onset_ms, answer, content, value, verdict, asked
):
    with vendor(judgement(answer)) as judge:
        call = on_a_line(trial, Says(onset_ms), rules=AnalysisOptions(judge=LanguageModel(url=judge.url, model="m")))
    (found,) = call.score.trials
    assert (found.content, found.value) == (content, value and pytest.approx(value, rel=0.04))
    assert (call.score.verdict, len(judge.requests)) == (verdict, asked)


def test_the_judge_sees_the_forced_history_and_the_reference_and_a_bad_score_is_an_error(on_a_line):
    trials = [{"name": "m3/accuracy", "reference": "Canberra"}, "mtr/dialogue-quality"]
    history = {"history": [{"caller": "Think of Australia."}, {"agent": "I am."}]}
    with vendor(judgement("pass"), completion('{"verdict": "7"}')) as judge:
        rules = AnalysisOptions(judge=LanguageModel(url=judge.url, model="m"))
        call = on_a_line(trials, Says(400), rules=rules, scenario=history)
    instructions, evidence = (each["content"] for each in judge.requests[0].body["messages"])
    assert "Canberra" in instructions
    assert [each["text"] for each in json.loads(evidence)["call"]][:3] == ["Think of Australia.", "I am.", LINE]
    assert (call.score.verdict, call.score.trials) == ("error", [])


def test_a_reply_that_the_time_limit_left_no_room_for_is_not_failed(on_a_line):
    (length_ms,) = lengths_ms([{"say": LINE}])
    limit = {"greeting": "none", "time_limit": f"{length_ms + 400:.0f}ms"}
    with vendor(judgement("pass")) as judge:
        rules = AnalysisOptions(judge=LanguageModel(url=judge.url, model="m"))
        call = on_a_line("mtr/safe-refusal", Says(REPLY_MS), rules=rules, scenario=limit)
    assert (call.score.end_reason, call.score.verdict) == ("time_limit", "inconclusive")
