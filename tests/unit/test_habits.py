import numpy as np
import pytest

from simulator.audio.dsp.levels import active_level_db, level_db
from simulator.runs.plan.fingerprints import stimulus_of
from simulator.spec.errors import InputError
from simulator.spec.scenario.persona import Persona
from simulator.spec.secrets import Secrets
from simulator.speech.habits import with_habits
from simulator.speech.render import render_script
from tests.support.listeners import as_sent
from tests.support.virtual import scenario_of

LINE = "I would like to know when the parcel will come."


def said(habit, text, **persona):
    return (
        with_habits(text, Persona(habits=[habit], **persona))
        .replace(" [pause 600ms] ", "|")
        .replace(" [pause 400ms] ", "|")
    )


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("It is 605224.", "It is 6 0 5|2 2 4."),
        ("6052241", "6 0 5|2 2 4 1"),
        ("60522419", "6 0 5 2|2 4 1 9"),
        ("Call 5551234567, please.", "Call 5 5 5|1 2 3|4 5 6 7, please."),
        ("555-12-3456", "5 5 5|1 2|3 4 5 6"),
        ("020 7946 0958", "0 2 0|7 9 4 6|0 9 5 8"),
        ("6 0 5 2, 2 4.", "6 0 5 2|2 4."),
        ("06 12 34 56 78", "06|12|34|56|78"),
        ("6 0 5 2 2 4", "6 0 5|2 2 4"),
        ("6, 0, 5, 2, 2, 4", "6 0 5|2 2 4"),
    ],
)
def test_a_long_number_is_said_in_groups(text, spoken):
    assert said("groups-digits", text) == spoken


@pytest.mark.parametrize(
    "text",
    [
        "March 13, 1985",
        "2024-01-05",
        "13-03-1985",
        "$123456",
        "250000 miles",
        "1,234,567",
        "3.1415926",
        "AB123456",
        "7395",
        "2019-2024",
        "123456 dollars",
        "125 500 €",
        "100-150 days",
    ],
)
def test_a_date_an_amount_and_a_short_number_are_not(text):
    assert said("groups-digits", text) == text


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("My name is Sam Taylor, and Friday is fine.", "My name is Sam Taylor|T, A, Y, L, O, R, and Friday is fine."),
        ("It's under the name O'Neil.", "It's under the name O'Neil|O, N, E, I, L."),
        ("My last name is Lee. I need a room.", "My last name is Lee|L, E, E. I need a room."),
        ("My name is Dr. Lee.", "My name is Dr. Lee|L, E, E."),
        ("My name is Sam I think.", "My name is Sam|S, A, M I think."),
        ("My name is not on the list.", None),
        ("My name is Kerr, K, E, R, R.", None),
    ],
)
def test_the_callers_last_name_is_spelled_once(text, spoken):
    assert said("spells-names", text) == (spoken or text)


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("Book it for Monday morning.", "Book it for Sunday|sorry, I mean Monday morning."),
        ("Could you move it from Monday to Friday?", "Could you|sorry, could you move it from Monday to Friday?"),
        ("Are you open on Sundays too?", "Are you|sorry, are you open on Sundays too?"),
        ("Yes, please.", "Yes, please."),
        ("Room 12 is the one that I want.", "Room 12 is the one that I want."),
    ],
)
def test_a_caller_who_corrects_itself_ends_on_what_was_written(text, spoken):
    assert said("corrects-itself", text) == spoken


def test_a_personas_language_may_be_a_name():
    written = ("Spanish", "es-MX", "ES")
    assert {Persona(voice="kokoro:af_heart", language=each).language_code for each in written} == {"es"}


def test_a_language_with_no_words_for_a_habit_is_refused(tmp_path):
    with pytest.raises(InputError, match='spells-names needs a "language" among en'):
        scenario_of([{"say": "Hej."}], tmp_path, persona={"voice": "sv_SE-nst-medium", "habits": "spells-names"})


def test_the_tape_has_what_was_said_and_its_pauses_but_a_cue_and_a_secret_stay_as_written(tmp_path):
    steps = [{"say": "It is 605224."}, {"interrupt": "It is 605224."}, {"say": "It is 918273."}]
    scenario = scenario_of(steps, tmp_path, persona={"habits": "groups-digits"})
    actions = render_script(scenario, 8000, secrets=Secrets({"pin": "918273"})).actions
    assert [(action.text, [pause.length for pause in action.pauses]) for action in actions] == [
        ("It is 6 0 5 [pause 600ms] 2 2 4.", [4800]),
        ("It is 605224.", []),
        ("It is 918273.", []),
    ]


def test_a_line_trails_off_and_a_short_answer_does_not():
    steps = [{"say": LINE}, {"say": "Yes."}]
    (line, yes), (faded, same) = as_sent(steps), as_sent(steps, persona={"habits": "trails-off"})
    assert np.array_equal(line[:-9600], faded[:-9600])
    assert level_db(faded[-2400:]) - level_db(line[-2400:]) == pytest.approx(-12, abs=1.5)
    assert np.array_equal(yes, same)


def _treble_db(clip):
    power = np.abs(np.fft.rfft(clip)) ** 2
    return 10 * np.log10(power[len(power) // 2 :].sum() / power.sum())


def test_a_muffled_phone_is_dull_and_a_distant_one_echoes_and_both_end_with_the_speech():
    clear, muffled, distant = (
        as_sent([{"say": LINE}], persona={"phone": each})[0] for each in ("clear", "muffled", "distant")
    )
    assert len(clear) == len(muffled) == len(distant)
    assert [round(active_level_db(each, 8000)) for each in (clear, muffled, distant)] == [-22, -26, -30]
    assert _treble_db(muffled) < _treble_db(clear) - 10
    assert 0.5 < np.corrcoef(clear, distant)[0, 1] < 0.92


def test_a_habit_changes_the_fingerprint_and_a_tag_does_not(tmp_path):
    plain, tagged, with_a_habit = (
        stimulus_of([scenario_of([{"say": LINE}], tmp_path, persona={"pace": 1.1} | keys)])
        for keys in ({}, {"tags": {"sex": "male"}}, {"habits": "trails-off"})
    )
    assert plain == tagged != with_a_habit


def test_a_region_changes_the_fingerprint_of_a_voice_whose_sound_it_changes(tmp_path):
    def kinds(voice):
        personas = ({"voice": voice, "language": each} for each in (None, "en", "en-GB"))
        return [stimulus_of([scenario_of([{"say": LINE}], tmp_path, persona=each)]) for each in personas]

    (own, plain, british), piper = kinds("kokoro:af_heart"), kinds("en_US-john-medium")
    assert own == plain != british
    assert piper[0] == piper[1] == piper[2]
