"""Many tests give Whisper the very same audio. It is deterministic, so it is asked once in a run of the suite."""

import hashlib
import pickle
from functools import wraps

from simulator.analysis import sentences
from simulator.speech import hearing, live_recognition, recognition
from simulator.speech.cache import remembered


def _once(function):
    @wraps(function)
    def ask(*arguments):
        key = hashlib.sha256(pickle.dumps(arguments)).hexdigest()
        return pickle.loads(
            bytes.fromhex(remembered([function.__name__, key], lambda: pickle.dumps(function(*arguments)).hex()))
        )

    return ask


def remember_transcripts():
    recognition.words_by_clip = _once(recognition.words_by_clip)
    for name in ("recognise_quickly", "recognise_last_words", "recognise_with_hints", "timed_words"):
        setattr(live_recognition, name, _once(getattr(live_recognition, name)))
    hearing.hear, hearing.fits = _once(hearing.hear), _once(hearing.fits)
    sentences.chance_of_a_full_stop = _once(sentences.chance_of_a_full_stop)
