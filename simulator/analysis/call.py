"""From a call's saved audio to its observations, which are saved beside it, and its score."""

import wave
from contextlib import suppress
from pathlib import Path

from simulator.analysis.judge import with_judgements
from simulator.analysis.options import AnalysisOptions
from simulator.analysis.second_opinions import with_fits, with_unclear_turns_heard_again
from simulator.analysis.sentences import ends_on_an_odd_cut, with_full_stops
from simulator.analysis.sound import hear
from simulator.analysis.words import with_second_hearings, with_words
from simulator.audio.codecs.files import read_recording, resample
from simulator.audio.samples import Pcm, Signal, to_signal
from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics import all_metrics
from simulator.scoring.metrics.custom import CustomMetric
from simulator.scoring.observations import Observations
from simulator.scoring.records import Score
from simulator.scoring.rules.cues.record import Pool
from simulator.scoring.rules.doubts import late_running
from simulator.scoring.score import HELD_TO_THE_END, score_call, score_without_audio
from simulator.speech.failures import ModelFailed
from simulator.suites import mark_trials
from simulator.tape.tape import OBSERVATIONS_FILE, RECORDING_FILE, Ending, Tape

_MOST_MISSING_S = 0.1  # of a recording's end


def score_folder(
    folder: Path,
    tape: Tape,
    options: AnalysisOptions,
    pool: Pool = (),
    *,
    again: bool = False,
    recording: str = RECORDING_FILE,
) -> Score:
    """`again` starts from the saved observations, and listens only for what a new outcome needs."""
    try:
        channels, rate = read_recording(folder / recording)
    except (OSError, EOFError, ValueError, wave.Error):
        if tape.ending.reason in HELD_TO_THE_END:
            raise
        return score_without_audio(tape)
    talk, _ = observe(tape, channels, rate, options, pool, _saved_observations(folder) if again else None)
    if recording == RECORDING_FILE:
        save_observations(talk, folder)
    return score_call(talk, options.waived, options.limits)


def save_observations(talk: Conversation, folder: Path) -> None:
    with suppress(OSError):  # they can be made again from the recording
        (folder / OBSERVATIONS_FILE).write_text(talk.observed.model_dump_json(), encoding="utf-8")


def _saved_observations(folder: Path) -> Observations | None:
    with suppress(OSError, ValueError):
        return Observations.model_validate_json((folder / OBSERVATIONS_FILE).read_bytes())
    return None


def observe(
    tape: Tape, channels: Pcm, rate: int, options: AnalysisOptions, pool: Pool = (), known: Observations | None = None
) -> tuple[Conversation, Signal]:
    """Runs the models. Returns the conversation, and the agent's audio with its echo and holds taken out."""
    caller, agent = (resample(to_signal(channel), rate, tape.rate) for channel in channels.T)
    tape = tape.model_copy(update={"length": tape.length or len(agent)})  # a crash leaves only the recording
    recorded_s, length_s = len(agent) / tape.rate, tape.length / tape.rate
    if tape.ending.reason in HELD_TO_THE_END and recorded_s < length_s - _MOST_MISSING_S:
        why = f"The recording holds only {recorded_s:.1f} s of the call's {length_s:.1f} s."
        tape.ending = Ending("simulator_error", why)
    observed, agent = hear(tape, caller, agent, known)
    talk, is_judged = Conversation(tape, observed, pool, mark_trials), tape.ending.reason in HELD_TO_THE_END
    # A call in which we ran late is not measured, and a machine that is behind should not start Whisper for it.
    is_measured = is_judged and not late_running(talk)
    weighs_words = is_measured and (options.weighs_words(tape) or ends_on_an_odd_cut(talk))
    was_refused = bool(observed.phrases) and tape.answered_at == tape.length  # its early media may say why
    talk = with_full_stops(talk, agent) if weighs_words else talk
    try:
        talk = with_words(talk, agent, options) if is_judged or was_refused or options.secrets else talk
        talk = with_full_stops(talk, agent) if weighs_words else talk  # its words may raise more doubts
        if is_judged and not options.recogniser:
            talk = with_unclear_turns_heard_again(with_fits(with_second_hearings(talk, agent), agent), agent)
    except ModelFailed as failure:
        talk = talk.having(failure=str(failure))
    else:
        talk = with_judgements(talk, options.judge, options.secrets, agent) if options.judge and is_judged else talk
    return with_custom_readings(talk, caller, agent) if is_measured else talk, agent


def with_custom_readings(talk: Conversation, caller: Signal, agent: Signal) -> Conversation:
    custom = [metric for metric in all_metrics().values() if isinstance(metric, CustomMetric)]
    return talk.having(readings={each.name: each.listen(talk, caller, agent) for each in custom}) if custom else talk
