"""Results of calls with a few lines of dialogue, which no call was placed for."""

from simulator.runs.execute.redial import best_of
from simulator.scoring.records import Event, Finding, Sample, Speech
from tests.support.results import call

HELD = Finding(blame="agent", at_ms=7000, message="Was still talking.", metric="barge_in_success", is_fault=True)
MISSED = Finding(blame="simulator", at_ms=7000, message="The agent was not speaking just then. " * 4)
REFUSED = Finding(blame="network", at_ms=0, message="Cannot connect to 127.0.0.1:9: Connection refused.")


def talk(number, verdict="pass", reply_ms=800, **fields):
    figures = {"response_latency_ms": reply_ms, "stop_latency_ms": 300, "barge_in_success": verdict == "pass"}
    figures |= {"pitch_range_semitones": 9, "clipping_percent": 0, "heard_word_error": 0.25}
    at_ms = {"stop_latency_ms": 7000, "barge_in_success": 7000}
    samples = [Sample(metric=name, value=value, at_ms=at_ms.get(name, 5000), step=0) for name, value in figures.items()]
    speech = [(500, 2000, "Front desk."), (5000 + reply_ms, 9000, "We have a room.")]
    speech = [Speech(start_ms=start, end_ms=end, text=words) for start, end, words in speech]
    made = call(verdict, id=f"r-{number}", samples=samples, agent_speech=speech, duration_ms=10_000, **fields)
    made.events[0] = made.events[0].model_copy(update={"text": "No, Monday.", "start_ms": 7000, "end_ms": 8000})
    made.events.insert(0, Event(step=1, kind="say", text="A room on Friday.", start_ms=3000, end_ms=5000))
    return made


def redialled(number):
    first = talk(number, "inconclusive", decided_by="cue_open", findings=[MISSED])
    return first, best_of([first, talk(f"{number}.2", attempt=2)], ())
