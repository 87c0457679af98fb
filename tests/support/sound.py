"""Test signals, and measurements that do not use the product's own."""

import itertools
import wave

import numpy as np

from simulator.spec.scenario.persona import Persona
from simulator.speech.lines import voiced_line


def speech(text, rate=8000, voice="en_US-ljspeech-medium"):
    return voiced_line(text, Persona(voice=voice), rate).signal.copy()


def silence(seconds, rate=8000):
    return np.zeros(round(seconds * rate), np.float32)


def tone(seconds, hz=440, amplitude=0.2, rate=8000):
    return (amplitude * np.cos(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def write_wav(path, signal, rate=8000):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((signal * 32767).astype("<i2").tobytes())
    return path


def read_wav(path):
    with wave.open(path if hasattr(path, "read") else str(path)) as file:
        pcm = np.frombuffer(file.readframes(file.getnframes()), "<i2")
        return pcm.reshape(-1, file.getnchannels()) / 32768, file.getframerate()


def first_sound_ms(channel, rate, after_ms):
    start = round(after_ms * rate / 1000)
    return (start + np.flatnonzero(np.abs(channel[start:]) > 0.0005)[0]) * 1000 / rate


def snr_db(caller_channel, rate, lines_ms):
    """The power that the lines add, against the power everywhere else."""
    in_line = np.zeros(len(caller_channel), bool)
    for start_ms, end_ms in lines_ms:
        in_line[round(start_ms * rate / 1000) : round(end_ms * rate / 1000)] = True
    noise = np.mean(caller_channel[~in_line] ** 2)
    return float(10 * np.log10(np.mean(caller_channel[in_line] ** 2) / noise - 1))


def keys_in(pcm, rate):
    """A DTMF receiver: two tones of ITU-T Q.23 hold nearly all the energy, for 60 ms or more."""
    hz, size = np.array([697, 770, 852, 941, 1209, 1336, 1477, 1633]), rate // 50
    frames = pcm[: len(pcm) // size * size].reshape(-1, size).astype(float)
    energy = np.abs(frames @ np.exp(2j * np.pi * np.outer(np.arange(size), hz) / rate)) ** 2 * 2 / size
    share = energy / ((frames**2).sum(axis=1, keepdims=True) + 1e4)
    pad = ("123A", "456B", "789C", "*0#D")
    heard = "".join(
        pad[low.argmax()][high.argmax()] if low.max() + high.max() > 0.8 and min(low.max(), high.max()) > 0.2 else " "
        for low, high in zip(share[:, :4], share[:, 4:], strict=True)
    )
    return "".join(key for key, run in itertools.groupby(heard) if key != " " and len(list(run)) >= 3)
