"""Whole calls in virtual time: the real tick, caller, playout and scorer against the reference agent."""

import heapq
import itertools
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from simulator.agent.behaviour import Behaviour
from simulator.agent.outbound import behaviour_for
from simulator.agent.phrases import speech_in
from simulator.agent.settings import AgentSettings, Fault
from simulator.agent.voice import render_clips
from simulator.analysis.call import score_folder
from simulator.analysis.options import AnalysisOptions
from simulator.analysis.redacted_call import score_encrypted
from simulator.audio.codecs.encrypted import new_audio_key
from simulator.audio.codecs.files import read_recording
from simulator.audio.codecs.g711 import PCMU
from simulator.audio.dsp.dtmf import presses
from simulator.audio.samples import samples_since, to_signal
from simulator.caller.playout import QueuePlayout
from simulator.dialogue.policy import CallerProfile
from simulator.engine.messages import CallOrder, Finished, Heard, StopCall, WireUpdate
from simulator.engine.mixer import Mixer
from simulator.engine.ticker import Connected, Ticker
from simulator.scoring.records import Score
from simulator.spec.config.models import Models
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Library
from simulator.spec.loading.references import Origin
from simulator.spec.scenario.binding import bound
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.secrets import Secrets
from simulator.speech.render import render_script
from simulator.tape.tape import RECORDING_FILE, Ending, Note, Tape
from simulator.transports.base import Wire
from simulator.transports.tool_log import ToolEvent
from tests.support.line import Line, Trouble, inbound_from_agent
from tests.support.policies import VirtualPolicy

MS = 1_000_000
SAY = {"say": "I would like a room on Friday."}
INTERRUPT = {"interrupt": "Oh no I really meant Monday morning.", "after": "1s"}
BACKCHANNEL = {"backchannel": "Uh-huh.", "after": "1s"}
REPLIES, SHORT_REPLIES = speech_in("en").replies, speech_in("en").short_replies


def scenario_of(steps, folder=Path(), **options):
    origin = Origin(folder, Library(folder).persona)
    return Document({"name": "test", "steps": steps, **options}).parse(Scenario, origin)


@cache
def _clips(rate, **settings):
    """With every stock phrase, so that agents with any fault can share them."""
    return render_clips(AgentSettings(faults=frozenset(Fault), **settings), rate)


def behaviour_of(rate=8000, **settings):
    settings = AgentSettings(**{**settings, "faults": frozenset(settings.get("faults", ()))})
    names = ("language", "greeting", "replies", "recordings", "voice", "interviews", "after_a_cut", "outbound")
    spoken = {name: getattr(settings, name) for name in names}
    return behaviour_for(settings, _clips(rate, **spoken))


class Clock:
    def __init__(self):
        self.now_ns = 0

    def __call__(self):
        return self.now_ns


class VirtualWire(Wire):
    """RTP at 8 kHz, else plain frames, with a `Line` on the way back."""

    def __init__(self, agent, rate, clock, line):
        self.is_stream, self.is_opus = rate != 8000, line.trouble.opus
        self._agent, self._rate, self._clock, self._line = agent, rate, clock, line
        self._in_flight, self._order = [], itertools.count()
        self._inbound = inbound_from_agent()
        super().__init__(QueuePlayout(rate) if self.is_stream else self._inbound.receiver.playout)
        self.encoder = Wire.encoder if self.is_stream else PCMU
        self.is_sip, self.agent_keys = not self.is_stream, self._inbound.keys
        self.agent_zero = None  # where the agent's own sample count starts on our tape

    sends_keys = True

    @property
    def playout(self):
        return super().playout if self.is_stream else self._inbound.receiver.playout

    def heard(self, position, length):
        return (super() if self.is_stream else self._inbound).heard(position, length)

    def send(self, payload, position):
        if self.is_held:
            payload = self.encoder.encode(np.zeros(len(payload), np.int16)).tobytes()
        for key in self.released_keys(position):
            self._agent.hear_key(key)
        if self.agent_zero is None:
            self.agent_zero = position
        heard = np.frombuffer(payload, "<i2") if self.is_stream else PCMU.decode(payload)
        # As the reference agent does on SIP, it hears a missing frame as silence and drops one that was overtaken.
        while not self.ending and (due := self.agent_zero + self._agent.position) <= position:
            frame = heard if due == position else np.zeros_like(heard)
            said = self._agent.exchange(frame)
            for delay_ms, data in self._line.carry(due, said, frame) if self._agent.sends_audio else ():
                heapq.heappush(self._in_flight, (self._clock() + round(delay_ms * MS), next(self._order), data))
            while getattr(self._agent, "tool_events", None):
                self.tools.add(self._agent.tool_events.pop(0), self._clock())
            if self._agent.wants_to_hang_up:
                self.ending = Ending("agent_hung_up")

    def receive(self, origin_ns):
        while self._in_flight and self._in_flight[0][0] <= self._clock():
            arrival_ns, _, data = heapq.heappop(self._in_flight)
            arrival = samples_since(origin_ns, arrival_ns, self._rate)
            if self.is_stream:
                self.playout.queue(data, arrival)
            else:
                self._inbound.on_datagram(data, "agent", arrival)

    def change(self, news, position):
        """The agent's signalling: "hold", "resume", its state, a tool's event, a note, or keys that it presses."""
        if isinstance(news, ToolEvent):
            self.tools.add(news, self._clock())
        elif isinstance(news, Note):
            self.notes.append((self._clock(), news))
        elif news in ("hold", "resume"):
            self.is_held = news == "hold"
        elif news in ("thinking", "listening"):
            self.note(Note("agent_state", news))
        else:
            self.agent_keys += presses(news, self._rate, position)[:1]

    def close(self):
        pass


class ImmediateOutlet:
    def __init__(self):
        self.tapes, self.policies = {}, {}

    def defer(self, work):
        work()

    def report(self, message):
        if isinstance(message, Finished):
            self.tapes[message.call_id] = message.tape
            self.policies.pop(message.call_id, None)
        elif isinstance(message, Heard):
            self.policies[message.call_id].on_heard(message)


class VirtualTick:
    """The real ticker on a clock that jumps. Calls may join it at any tick."""

    def __init__(self, stalls=None, news=None):
        self._clock, self._outlet = Clock(), ImmediateOutlet()
        self._stalls, self._news = dict(stalls or {}), dict(news or {})
        self._ticker = Ticker(self._clock, self._outlet)
        self.tapes = self._outlet.tapes  # of the calls that have ended, by id

    @property
    def is_idle(self):
        return self._ticker.is_idle

    def connect(self, order, agent, profile, trouble=None, thinking=None):
        clock, rate = self._clock, order.script.rate
        self._outlet.policies[order.call_id] = VirtualPolicy(order.call_id, profile, clock, thinking or {})
        order.folder.mkdir(parents=True, exist_ok=True)
        wire = VirtualWire(agent, rate, clock, Line(trouble or Trouble(), rate, order.seed))
        self._ticker.inbox.append(Connected(order, Mixer(order.script, order.seed), wire, self._ticker.next_send_ns))
        return wire

    def step(self):
        clock, ticker, stalls, news = self._clock, self._ticker, self._stalls, self._news
        while (held_ns := ticker.next_held_ns) is not None:
            clock.now_ns = max(clock.now_ns, held_ns)
            ticker.send_held()
        clock.now_ns = ticker.next_send_ns
        for moment_ms in [moment_ms for moment_ms in stalls if moment_ms * MS <= clock.now_ns]:
            clock.now_ns += stalls.pop(moment_ms) * MS
        for told in [news.pop(moment_ms) for moment_ms in list(news) if moment_ms * MS <= clock.now_ns]:
            ticker.inbox.append(StopCall("0", told) if isinstance(told, Ending) else WireUpdate("0", told))
        for policy in self._outlet.policies.values():
            ticker.inbox += policy.replies()
        ticker.send()
        ticker.advance()


@dataclass
class Call:
    score: Score
    tape: Tape
    agent: Behaviour
    agent_zero: int
    folder: Path

    def values(self, metric):
        return [sample.value for sample in self.score.samples if sample.metric == metric]

    @property
    def outcomes(self):
        return [event.outcome for event in self.score.events]

    @property
    def messages(self):
        return " ".join(finding.message for finding in self.score.findings)

    @property
    def true_turns_ms(self):
        """The agent's own account of when it spoke."""
        ms = 1000 / self.tape.rate
        return [((t.start + self.agent_zero) * ms, (t.end + self.agent_zero) * ms) for t in self.agent.turns]

    @property
    def caller_channel(self):
        return to_signal(read_recording(self.folder / RECORDING_FILE)[0][:, 0])


def record_calls(
    folders,
    pairs,
    *,
    rate=8000,
    seed=1,
    trouble=None,
    stalls=None,
    recogniser=None,
    audio_key=None,
    keys_as_tones=False,
    news=None,
    secrets=None,
    improviser=None,
    thinking=None,
    early_media=None,
    scripted=lambda script: script,
):
    """Runs (scenario, agent) pairs together on one tick, and returns their tapes and wires.

    `stalls` maps a moment to how long we freeze, in ms.

    `news` maps a moment to what the first call's signalling then says: an ending, or a change for its wire.
    `thinking` gives the milliseconds that the "recogniser", the "model" and the "voice" take.
    """
    tick, wires, secrets = VirtualTick(stalls, news), {}, Secrets(secrets or {})
    for index, (scenario, agent) in enumerate(pairs):
        script = render_script(bound(scenario, secrets.values, scenario.vars), rate, None, secrets)
        order = CallOrder(str(index), scripted(script), seed, folders[index], keys_as_tones, audio_key)
        profile = CallerProfile(scenario.persona, Models(), secrets, recogniser, improviser)
        wires[order.call_id] = tick.connect(order, agent, profile, trouble, thinking)
        wires[order.call_id].early_media = early_media
    while not tick.is_idle:
        tick.step()
    return [(tick.tapes[id_], wire) for id_, wire in wires.items()]


def place_calls(folder, pairs, *, waived=(), transcribe=False, rules=None, secrets=None, verification=None, **line):
    """Records and scores them. Each is judged alone, and none is placed again."""
    rules = replace(rules or AnalysisOptions(waived, transcribe), secrets=Secrets(secrets or {}))
    folders, audio_key, calls = (
        [folder / str(index) for index in range(len(pairs))],
        new_audio_key() if secrets else None,
        [],
    )
    made = record_calls(folders, pairs, secrets=secrets, audio_key=audio_key, recogniser=rules.recogniser, **line)
    for own, (tape, wire), (_, agent) in zip(folders, made, pairs, strict=True):
        tape.verification = verification
        score = score_encrypted(own, tape, rules, audio_key) if audio_key else score_folder(own, tape, rules)
        calls.append(Call(score, tape, agent, wire.agent_zero, own))
    return calls


def place_call(folder, steps, agent=None, *, rate=8000, **options):
    """Options that `place_calls` does not take are the scenario's."""
    names = [*place_calls.__kwdefaults__, *record_calls.__kwdefaults__]
    placing = {name: options.pop(name) for name in names if name in options}
    pair = (scenario_of(steps, **options), agent or behaviour_of(rate))
    return place_calls(folder, [pair], rate=rate, **placing)[0]
