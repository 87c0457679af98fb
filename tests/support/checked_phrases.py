"""Seeded sentences that an agent might say, each with words that are in it and a near twin that is not."""

import random
from typing import NamedTuple

import numpy as np

from simulator.audio.codecs.g711 import PCMU
from simulator.audio.dsp.levels import active_level_db, gain
from simulator.audio.samples import to_pcm, to_signal
from tests.support.line import background

RATE = 8000
NAMES = (
    "Jensen Johnson, Kerry Terry, Miller Millard, Patel Powell, Morgan Martin, Harris Harrison, Walker Walters, "
    "Sandra Sarah, Brown Brand, Daniel Dennis, Garcia Marcia, Nelson Wilson, Peters Peterson, Helen Ellen, "
    "Carter Parker, Murphy Murray, Lopez Lewis, Singh Smith, Bennett Barrett, Collins Rollins, Maria Marina, "
    "Turner Tucker, Nguyen Newman, Cooper Hooper"
)
DAYS = "Sunday Monday, Tuesday Thursday, Saturday Sunday, Friday Monday, Wednesday Tuesday"
MONTHS = "March May, June July, September December, November December, January February, April August"
AMOUNTS = "fifteen fifty, thirteen thirty, sixteen sixty, fourteen forty, nine five, seven eleven, two three"
WORDS = (
    ("Your {} is confirmed, and it will be ready by noon.", "{} is confirmed", "refill refund, booking parking"),
    ("I have {} your appointment for you.", "{} your appointment", "moved approved, cancelled handled"),
    ("The {} will call you back this afternoon.", "{}", "pharmacist physicist, nurse bursar, engineer volunteer"),
    ("We have sent the {} to your home address.", "sent the {}", "invoice notice, parcel passport, receipt recipe"),
    ("Your prescription for {} is ready to collect.", "{}", "lisinopril lidocaine, metformin metoprolol"),
    ("Your card has been {}, so there is nothing more to do.", "has been {}", "charged changed, blocked unlocked"),
)
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")


class Checked(NamedTuple):
    kind: str
    said: str
    there: str
    not_there: str


def _pair(pairs, chance):
    return chance.sample(chance.choice(pairs.split(", ")).split(), 2)


def _filled(kind, sentence, check, pairs, chance):
    said, twin = _pair(pairs, chance)
    return Checked(kind, sentence.format(said), check.format(said), check.format(twin))


def _name(chance):
    sentences = ("I have you booked with Doctor {} next week.", "Thank you, {}, I have found your account.")
    return _filled("name", chance.choice((*sentences, "The booking is under the name {}.")), "{}", NAMES, chance)


def _day(chance):
    if chance.random() < 0.5:
        sentences = ("Your table is booked for {} evening.", "We can deliver it on {}.", "{} is free, if that suits.")
        return _filled("day", chance.choice(sentences), "{}", DAYS, chance)
    (month, other_month), (day, other_day) = _pair(MONTHS, chance), chance.sample(range(9), 2)
    twin = chance.choice([f"{other_month} {day + 1}", f"{month} {other_day + 1}"])
    return Checked(
        "day", f"I have {month} {_ORDINALS[day]}, nineteen seventy. Is that right?", f"{month} {day + 1}", twin
    )


def _digits(chance):
    if chance.random() < 0.4:
        sentence, check = chance.choice(
            [("That comes to {} dollars.", "{} dollars"), ("It takes {} minutes.", "{} minutes")]
        )
        return _filled("digit", sentence, check, AMOUNTS, chance)
    code = [chance.randrange(1, 10), *chance.choices(range(10), k=5)]
    twin, at = list(code), chance.randrange(6)
    twin[at] = chance.choice([digit for digit in range(1, 10) if digit != code[at]])
    groups = ", ".join(" ".join(_DIGITS[digit] for digit in group) for group in (code[:3], code[3:]))
    return Checked("digit", f"Your reference is {groups}.", *("".join(map(str, each)) for each in (code, twin)))


def _word(chance):
    return _filled("word", *chance.choice(WORDS), chance)


def checked_phrase(seed):
    return (_name, _day, _digits, _word)[seed % 4](random.Random(seed))


def on_g711(speech, snr_db=None, seed=0, bed="office-ambience"):
    """With a second of the line before and after."""
    signal = np.pad(speech, RATE)
    if snr_db is not None:
        noise = background(bed, RATE).take(random.Random(seed).randrange(10**6) + np.arange(len(signal)), mode="wrap")
        signal = signal + noise * gain(active_level_db(speech, RATE) - snr_db)
    return to_signal(PCMU.decode(PCMU.encode(to_pcm(signal)).tobytes()))
