"""The refill dialogue against the reference agent's interview, for tests and the benchmark."""

from tests.support.virtual import behaviour_of, place_call

PIN = "7395"
ANSWERS = {"date of birth": "The first of March, 1970.", "prescription number": "6 0 5, 2 2 4", "PIN": "***#"}
RESPOND = {
    "respond": [
        {"when": {"matches": "repeat|say that again"}, "again": True},
        {"when": {"contains": "date of birth"}, "say": ANSWERS["date of birth"]},
        {"when": {"contains": "prescription number"}, "say": ANSWERS["prescription number"]},
        {"when": {"contains": "PIN"}, "dtmf": "{{secrets.pin}}#"},
    ],
    "until": {"contains": "refill is confirmed"},
    "max_turns": 8,
}
STEPS = [{"say": "I need a refill."}, RESPOND]


def refill_call(folder, seed, *, rate=8000, agent=None, **options):
    behaviour = behaviour_of(rate, interviews=True, seed=seed, **agent or {})
    return place_call(folder, STEPS, behaviour, rate=rate, seed=seed, **{"secrets": {"pin": PIN}} | options)


def answers_given(call):
    return [event.text for event in call.score.events if event.rule is not None]


def answers_wanted(call):
    """By the agent's own account of what it asked."""
    wanted = []
    for topic in call.agent.interview.asked[:-1]:
        wanted.append(wanted[-1] if topic == "again" else ANSWERS.get(topic))
    return wanted
