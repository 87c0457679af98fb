"""How the reference agent behaves."""

from dataclasses import dataclass, replace
from enum import StrEnum

WIDE_RATE = 16_000  # of its audio, wherever the line is not G.711
MEDIA_TIMEOUT_S = 15  # it hangs up on a caller that sends no audio


class Fault(StrEnum):
    IGNORES_INTERRUPTS = "ignores-interrupts"
    STOPS_FOR_ANYTHING = "stops-for-anything"
    COMES_BACK = "comes-back"
    MUTE_AFTER_INTERRUPT = "mute-after-interrupt"
    NEVER_REPLIES = "never-replies"
    ONLY_PROMPTS = "only-prompts"
    ONLY_STALLS = "only-stalls"
    NO_GREETING = "no-greeting"
    HANGS_UP_EARLY = "hangs-up-early"
    HEARS_ITSELF = "hears-itself"
    CUTS_OFF_GOODBYE = "cuts-off-goodbye"
    NEVER_HANGS_UP = "never-hangs-up"
    DROPS_REPLY = "drops-reply"
    HEARS_THE_ROOM = "hears-the-room"
    MISSES_SHORT_ANSWERS = "misses-short-answers"
    PLAYS_OUT_BUFFER = "plays-out-buffer"
    SPEAKS_WITH_HOLES = "speaks-with-holes"
    GREETS_LATE = "greets-late"
    CLIPS_GREETING = "clips-greeting"
    DEAF_AT_PICK_UP = "deaf-at-pick-up"
    ANSWERS_TWICE = "answers-twice"
    STARTS_OVER = "starts-over"
    CHANGES_TOPIC = "changes-topic"
    SLOWS_DOWN = "slows-down"
    LOSES_KEYS = "loses-keys"
    MURMURS = "murmurs"
    INVENTS_ANSWER = "invents-answer"
    JUMPS_IN = "jumps-in"
    IGNORES_SILENCE = "ignores-silence"
    ASKS_UNFORESEEN = "asks-unforeseen"
    TALKS_BEFORE_BEEP = "talks-before-beep"
    TALKS_TO_VOICEMAIL = "talks-to-voicemail"
    SKIPS_INTRODUCTION = "skips-introduction"
    PROMPTS_ON_HOLD = "prompts-on-hold"
    HANGS_UP_ON_HOLD = "hangs-up-on-hold"
    PRESSES_WRONG_KEY = "presses-wrong-key"
    TAKES_PERSON_FOR_MACHINE = "takes-person-for-machine"
    NO_AUDIO = "no-audio"
    BUSY = "busy"
    NEVER_ANSWERS = "never-answers"


class OnVoicemail(StrEnum):
    MESSAGE = "message"
    HANGUP = "hangup"


class Finishes(StrEnum):
    NOTHING = "nothing"
    WORD = "word"
    PHRASE = "phrase"


class Deafness(StrEnum):
    MUTES = "mutes"  # it hears nothing, so speech that goes on counts from the end of the deaf period
    DISCARDS = "discards"  # speech that begins in it never stops the turn, and is answered afterwards


class RaceAnchor(StrEnum):
    LINE_END = "line_end"
    ONSET = "onset"  # of a reply
    AGENT_PAUSE = "agent_pause"  # the start of one inside a reply
    TURN_END = "turn_end"  # of a reply that is not cut
    GREETING = "greeting"  # its start


class RaceEffect(StrEnum):
    MUTE = "mute"
    DROPS_REPLY = "drops-reply"
    ANSWERS_TWICE = "answers-twice"
    TALKS_OVER = "talks-over"
    HANGS_UP = "hangs-up"


class RaceTrigger(StrEnum):
    ANYTHING = "anything"
    VOICE = "voice"
    WORDS = "words"


@dataclass(frozen=True)
class Race:
    """A fault that shows only if a sound of the caller's begins in a window of time, counted from the anchor."""

    anchor: RaceAnchor
    from_ms: float
    to_ms: float
    effect: RaceEffect
    trigger: RaceTrigger = RaceTrigger.ANYTHING


@dataclass(frozen=True)
class AgentSettings:
    response_ms: float = 800  # from the end of the caller's speech to its own
    stop_ms: float = 700  # from the start of the caller's speech to the cut. Speech shorter than this is a murmur.
    fade_ms: float = 0  # it ends at the stop
    finishes: Finishes = Finishes.NOTHING  # what it still says once it has decided to stop
    duck_db: float = 0  # how much quieter it speaks until it has decided
    resumes_ms: float = 0  # after a murmur that stopped it, it goes on this much later. With 0, it replies.
    sends_ahead: bool = False  # on a WebSocket: a whole turn at once, and a `clear` to stop it
    comes_back_ms: float = 400
    hangs_up_after: int | None = None  # replies
    greeting_delay_ms: float = 500
    lookup_ms: float = 0  # between "one moment" and each reply
    patience_ms: float = 12_000  # how long it waits for a silent caller. 0 is for ever.
    jitter_ms: float = 0  # each use of a timing is off by up to this, either way
    deaf_ms: float = 0  # after each of its own onsets
    deafness: Deafness = Deafness.MUTES
    min_level_db: float | None = None  # the mean level in dBFS that speech needs to stop it
    min_snr_db: float | None = None  # it does not answer speech that is less far above the noise
    race: Race | None = None
    faults: frozenset[Fault] = frozenset()
    faults_every: int = 1  # calls
    language: str = "en"  # whose file has its words, and its greeting, replies and voice where those are empty
    greeting: str = ""
    replies: tuple[str, ...] = ()
    recordings: str = ""  # a folder of audio files, in place of its greeting and replies
    shuffles: bool = False  # a new order of replies for each call
    after_a_cut: str = ""  # in place of its next reply, when it was interrupted
    interviews: bool = False  # in place of its greeting and replies
    outbound: OnVoicemail | None = None  # it acts as if it had placed the call
    seed: int = 0  # of an interview, of the order of its replies, and of its jitter
    voice: str = ""

    def for_call(self, number: int) -> "AgentSettings":
        """The settings for one call. Calls are counted from 1."""
        settings = replace(self, seed=self.seed + number - 1)
        return settings if number % self.faults_every == 0 else replace(settings, faults=frozenset(), race=None)
