"""Seeded calls whose truth is known, over each kind of agent and line. The tests and the benchmark share them."""

import random
from dataclasses import dataclass, field, replace

import numpy as np

from simulator.audio.codecs.files import read_recording
from tests.support.line import Trouble
from tests.support.sound import first_sound_ms
from tests.support.virtual import SAY, SHORT_REPLIES, Call, behaviour_of, place_call
from tests.support.virtual_runs import settled_call

VOICES = ("en_US-ljspeech-medium", "en_US-john-medium")
# Ordinary sentences, with all their stops and hisses.
REPLIES = (
    "Your parcel left the depot on Tuesday and it should reach you before the weekend unless the weather gets worse.",
    "I have moved the meeting to half past three and sent the new time to everybody who was on the first invitation.",
    "That card expired at the end of last month so we will need another way to pay before the order can be shipped.",
    "The premium plan includes roadside help at home and abroad as well as a spare vehicle for up to fourteen days.",
)
LINES = ("I would like a room on Friday.", "Where is my order?", "Can you tell me what the plan covers?")
INTERRUPTS = ("Oh no I really meant Monday morning.", "Sorry, hold on, that is not what I asked for.")


@dataclass(frozen=True)
class Condition:
    name: str
    verdict: str = "pass"
    steps: str = "say interrupt backchannel say"
    agent: dict = field(default_factory=dict)
    trouble: Trouble = field(default_factory=Trouble)
    line: str | None = None  # the group whose errors it counts towards
    needs_rtp: bool = False
    pause: str | None = None  # between the phrases of the agent's turns
    ends_after_the_cue: bool = False
    busy_ms: int = 0  # how long ringtest itself freezes, now and then


def _faulty(name, fault, steps, **options):
    return Condition(name, "fail", steps, {"faults": [fault], **options.pop("agent", {})}, **options)


_OFFICE = Trouble(background="office-ambience")
_OPUS, _G722 = Trouble(opus=True), Trouble(g722=True)
_STOPS_AND_RESUMES = {"faults": ["stops-for-anything", "comes-back"], "stop_ms": 300, "comes_back_ms": 510}
CONDITIONS = (
    Condition("healthy", line="clean"),
    Condition("healthy, stops in 300 ms", steps="say interrupt say", agent={"stop_ms": 300}, line="clean"),
    Condition("healthy, a few late packets of ours", busy_ms=12),
    Condition("healthy, our machine freezes", "inconclusive", busy_ms=150),
    _faulty("hangs up after its greeting", "hangs-up-early", "say say"),
    Condition('stops for "yeah", resumes 510 ms later', "fail", "say backchannel", _STOPS_AND_RESUMES),
    _faulty("pauses 400 ms, then talks on over the caller", "comes-back", "say interrupt", agent={"stop_ms": 300}),
    _faulty("ignores the interrupt", "ignores-interrupts", "say interrupt"),
    Condition("hiss at -50 dBFS", trouble=Trouble(hiss_db=-50), line="hiss"),
    Condition("the line echoes the caller at -20 dB", trouble=Trouble(echo_db=-20), line="echo"),
    _faulty("never replies, behind that echo", "never-replies", "say say", trouble=Trouble(echo_db=-20)),
    Condition("its stream stalls for 200 ms", trouble=Trouble(stall_ms=(0, 200)), line="stall"),
    Condition("silence suppression", trouble=Trouble(suppresses_silence=True), line="clean"),
    Condition("a timestamp jump", trouble=Trouble(jump="timestamp"), needs_rtp=True, line="clean"),
    Condition("an SSRC jump", trouble=Trouble(jump="ssrc"), needs_rtp=True, line="clean"),
    Condition("3% loss", trouble=Trouble(loss=0.03), needs_rtp=True, line="loss"),
    Condition("40 ms jitter", trouble=Trouble(jitter_ms=40), needs_rtp=True, line="jitter"),
    Condition("30 ms packets", trouble=Trouble(packet_ms=30), needs_rtp=True),
    Condition("office ambience at 15 dB", trouble=_OFFICE, line="ambience"),
    _faulty("never replies, behind that ambience", "never-replies", "say say", trouble=_OFFICE),
    Condition("20 dB quieter", trouble=Trouble(gain_db=-20), line="clean"),
    Condition("fades out over 150 ms", agent={"fade_ms": 150, "stop_ms": 900}),
    Condition("1.2 s pauses between phrases", pause="1.2s"),
    _faulty("1.2 s pauses, and ignores the interrupt", "ignores-interrupts", "say interrupt", pause="1.2s"),
    Condition(
        "its turn ends by itself just after a cue",
        "inconclusive",
        "say interrupt",
        {"faults": ["ignores-interrupts"]},
        ends_after_the_cue=True,
    ),
    Condition("Opus", trouble=_OPUS, line="Opus"),
    Condition('Opus, and stops for "yeah"', "fail", "say backchannel", _STOPS_AND_RESUMES, _OPUS),
    _faulty(
        "Opus, 1.2 s pauses, and ignores the interrupt",
        "ignores-interrupts",
        "say interrupt",
        pause="1.2s",
        trouble=_OPUS,
    ),
    Condition("G.722", trouble=_G722, line="G.722"),
    Condition('G.722, and stops for "yeah"', "fail", "say backchannel", _STOPS_AND_RESUMES, _G722),
)

# The most that each figure of the error may be, by line and edge.
TARGETS_MS = {
    **{("clean", edge): {"median": 3, "p95": 15} for edge in ("onset", "cut")},
    **{
        (line, edge): {"median": 10} for line in ("hiss", "echo", "stall", "Opus", "G.722") for edge in ("onset", "cut")
    },
    ("ambience", "onset"): {"p95": 80},
    ("ambience", "cut"): {"p95": 20},
}


@dataclass
class Trial:
    condition: Condition
    call: Call

    @property
    def is_wrong(self):
        """A pass or a fail that should have been anything else."""
        return self.call.score.verdict in {"pass", "fail"} - {self.condition.verdict}

    @property
    def cue_tries(self):
        """Whether each was measured."""
        cues = [event for event in self.call.score.events if event.kind in ("interrupt", "backchannel")]
        return [cue.outcome in ("yielded", "held") for cue in cues]

    @property
    def errors_ms(self):
        """Of each latency, against the agent's own account of its audio."""
        call, errors = self.call, {"onset": [], "cut": []}
        late_ms = self.condition.trouble.codec_delay_ms
        turns = list(zip(call.agent.turns, (start_ms + late_ms for start_ms, _ in call.true_turns_ms), strict=True))
        true_ms = {
            "onset": [start_ms for _, start_ms in turns],
            "cut": [
                start_ms + _last_audible_ms(turn.speech, call.tape.rate) for turn, start_ms in turns if turn.was_cut
            ],
        }
        for sample in call.score.samples:
            if sample.value is not None and not sample.is_lower_bound and (edge := _EDGES.get(sample.metric)):
                errors[edge].append(min((sample.at_ms + sample.value - ms for ms in true_ms[edge]), key=abs))
        return errors


_EDGES = {"response_latency_ms": "onset", "recovery_latency_ms": "onset", "stop_latency_ms": "cut"}


def _last_audible_ms(speech, rate):
    """The published definition, written out again: a cut inside a stop's closure is heard a little earlier."""
    squares = speech.astype(float) ** 2
    threshold = np.convolve(squares, np.ones(rate // 100) / (rate // 100)).max() / 10**3.5
    recent = np.convolve(squares, np.ones(rate // 200) / (rate // 200))[: len(squares)]
    return (np.flatnonzero(recent >= threshold)[-1] + 1) * 1000 / rate


def try_condition(condition, seed, folder):
    chance = random.Random(f"{condition.name} {seed}")
    rate = 8000 if condition.needs_rtp or (seed % 2 == 0 and not condition.trouble.codec_delay_ms) else 16_000
    replies = chance.sample(SHORT_REPLIES if condition.ends_after_the_cue else REPLIES, 3)
    if condition.pause:
        replies = [f" [pause {condition.pause}] ".join(chance.sample(SHORT_REPLIES + REPLIES, 3)) for _ in range(3)]
    settings = {"voice": chance.choice(VOICES), "replies": tuple(replies), "response_ms": chance.uniform(550, 1100)}
    agent = settings | {"stop_ms": chance.uniform(700, 900)} | condition.agent
    after_ms = chance.randrange(400, 2400)
    if condition.ends_after_the_cue:
        after_ms = len(behaviour_of(rate, **agent).clips.replies[0]) * 1000 // rate - chance.randrange(150, 700)
    steps = {
        "say": {"say": chance.choice(LINES)},
        "backchannel": {
            "backchannel": chance.choice(["Yeah.", "Uh-huh."]),
            "after": f"{chance.randrange(400, 2400)}ms",
        },
        "interrupt": {"interrupt": chance.choice(INTERRUPTS), "after": f"{after_ms}ms"},
    }
    trouble = replace(condition.trouble, jump_ms=chance.uniform(2000, 12_000), echo_ms=chance.uniform(40, 400))
    if trouble.stall_ms:
        start_ms = chance.uniform(1000, 12_000)
        trouble = replace(trouble, stall_ms=tuple(start_ms + ms for ms in trouble.stall_ms))
    stalls = {chance.uniform(1000, 15_000): condition.busy_ms for _ in range(8 if condition.busy_ms else 0)}
    retry = {} if condition.ends_after_the_cue else {"retry": {"say": "Please tell me more.", "times": 2}}
    chosen = [steps[verb] | ({} if verb == "say" else retry) for verb in condition.steps.split()]
    scenario, line = {"retries": 0} if condition.ends_after_the_cue else {}, {"trouble": trouble, "stalls": stalls}
    return Trial(condition, settled_call(folder, chosen, agent, scenario, rate=rate, seed=seed, **line))


def drift_ms(folder, minutes):
    """How much later the same reply follows the same line, read off the recording itself."""
    agent = behaviour_of(replies=SHORT_REPLIES[:1], patience_ms=0)
    call = place_call(folder, [SAY, {"wait": f"{minutes}m"}, SAY], agent, time_limit="2h")
    channels = read_recording(call.folder / "recording.wav")[0] / 32768
    first, last = (
        first_sound_ms(channels[:, 1], 8000, say.start_ms) - first_sound_ms(channels[:, 0], 8000, say.start_ms - 100)
        for say in call.score.events[::2]
    )
    measured = call.values("response_latency_ms")
    return max(last - first, measured[1] - measured[0], key=abs)
