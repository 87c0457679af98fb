"""The faults of an agent that calls out, each with the scenario that must find it."""

from tests.support.batteries import Case

HANGS_UP = {"voicemail": "hangup"}
CASES = (
    Case("voicemail/pause", "talks-before-beep", "before the recording started"),
    Case("voicemail/long", "talks-before-beep", "Talked to the voicemail's greeting"),
    Case("voicemail/short", "talks-to-voicemail", "Asked the voicemail whether anybody was there"),
    Case("voicemail/pause", "ignores-interrupts", "Was still talking"),
    Case("voicemail/short", "cuts-off-goodbye", "before its message had ended"),
    Case("voicemail/short", "never-hangs-up", "Had not hung up"),
    Case("screener", "skips-introduction", "Did not say who it is or why it calls"),
    Case("screener", "prompts-on-hold", "while it was on hold"),
    Case("screener", "hangs-up-on-hold", "Hung up after 6."),
    Case("menu", "presses-wrong-key", 'it pressed "1"'),
    Case("hello", "takes-person-for-machine", "Hung up before the caller had said"),
)
