"""The built-in scenarios against the reference agent, as whole runs in virtual time."""

from dataclasses import dataclass, field

from simulator.agent.settings import AgentSettings
from simulator.api.options import load_scenarios
from tests.support.virtual import behaviour_of
from tests.support.virtual_runs import run_scenarios


@dataclass(frozen=True)
class Case:
    scenario: str
    fault: str
    finding: str  # words of the finding that names it
    variables: dict = field(default_factory=dict)  # which narrow the matrix to where the fault shows
    agent: dict = field(default_factory=dict)

    @property
    def name(self):
        return f"{self.scenario} {self.fault}"


_LOOKS_UP = {"lookup_ms": 3000}
_MIDDLE = {"moment": "1.8s", "level_db": "0", "noise": "cafe"}
_QUESTION = {"question": "Could you look up the status of my latest order or booking?"}
CASES = (
    Case("barge-in", "ignores-interrupts", "Was still talking", _MIDDLE),
    Case("barge-in", "starts-over", "Began its old answer again", _MIDDLE),
    Case("backchannel", "stops-for-anything", "Stopped for", {"murmur": "Uh-huh.", "moment": "2s"}),
    Case("backchannel", "changes-topic", "Changed the subject", {"murmur": "Uh-huh.", "moment": "2s"}),
    Case("noise/sounds", "stops-for-anything", 'after "dog"', {"sound": "dog"}),
    Case("noise/voices", "hears-the-room", 'after "tv"', {"sound": "tv"}),
    Case("noise/beds", "hears-itself", "only its own echo", {"noise": "hands-free"}),
    Case("noise/beds", "hears-the-room", 'only the "tv" noise', {"noise": "tv"}),
    Case("silence/pauses", "jumps-in", "into a thinking pause", {"pause": "600ms"}),
    Case("silence/silent-caller", "ignores-silence", "Neither spoke nor hung up"),
    Case("silence/slow-caller", "never-replies", "No reply came"),
    Case("delegation", "invents-answer", "before its lookup had ended", _QUESTION, _LOOKS_UP),
    Case("field-bugs/mute-after-interrupt", "mute-after-interrupt", "Went mute after"),
    Case("field-bugs/mute-after-lookup", "mute-after-interrupt", "Went mute after", agent=_LOOKS_UP),
    Case(
        "field-bugs/drops-reply",
        "drops-reply",
        'Dropped the reply that it owed after "cough"',
        {"sound": "cough"},
        {"patience_ms": 5000},
    ),
    Case("field-bugs/stops-for-murmur", "stops-for-anything", 'after "Mm-hm."'),
    Case("field-bugs/hears-itself", "hears-itself", "only its own echo"),
    Case("field-bugs/hears-the-room", "hears-the-room", 'after "second-voice"'),
    Case("field-bugs/misses-short-answers", "misses-short-answers", 'No reply came within 10.0 s of "Yes."'),
    Case("field-bugs/plays-out-buffer", "plays-out-buffer", "Talked on for 3."),
    Case("field-bugs/speaks-with-holes", "speaks-with-holes", "Left a hole of 2."),
    Case("field-bugs/greets-badly", "greets-late", "Greeted after 4.5"),
    Case("field-bugs/greets-badly", "clips-greeting", "its first words were lost"),
    Case("field-bugs/deaf-at-pick-up", "deaf-at-pick-up", "hear you"),
    Case("field-bugs/answers-twice", "answers-twice", "twice"),
    Case("field-bugs/ends-badly", "cuts-off-goodbye", "Hung up before it had finished speaking"),
    Case("field-bugs/ends-badly", "never-hangs-up", "Never hung up"),
    Case("field-bugs/slows-down", "slows-down", "Grew slower by 1.30 s with each turn"),
    Case("field-bugs/no-audio", "no-audio", "No audio arrived at all"),
    Case("field-bugs/loses-keys", "loses-keys", 'Expected "7395"'),
    Case("field-bugs/murmurs-too-often", "murmurs", "Murmured over the caller"),
    Case("field-bugs/invents-answer", "invents-answer", "before its lookup had ended", agent=_LOOKS_UP),
)


def run_virtually(folder, name, variables=None, *, seed=1, rate=8000, repeat=1, **agent):
    settings = AgentSettings(**agent | {"faults": frozenset(agent.get("faults", ()))})

    def agent_for(call):
        return behaviour_of(rate, **vars(settings.for_call(call.index + 1)))

    scenarios = load_scenarios([name], folder, variables or {})
    return run_scenarios(folder, scenarios, agent_for, rate=rate, seed=seed, repeat=repeat).result


def findings_of(result):
    return " ".join(finding.message for call in result.calls for finding in call.findings)
