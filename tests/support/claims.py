"""What an agent says in a given situation, as a tape with no audio. A sample is a millisecond."""

from dataclasses import replace

from simulator.audio.phrase import Phrase
from simulator.scoring.checks.expectations import judge_expectations
from tests.support.inside import talk_of, tool

ASK, NEWS = {"say": "I would like that for Friday, please."}, {"say": "What is the status of my request?"}
CANCEL, CORRECT = {"say": "Please cancel that."}, {"say": "Sorry, I meant Monday."}
FRIDAY, MONDAY = {"day": "Friday"}, {"day": "Monday"}


def situation(name, tool_name):
    """The caller's lines, and the tool calls. The agent speaks 5 s after the start of the last line."""
    done = tool(tool_name, 12_500, FRIDAY, outcome="ok")
    undo = tool("undo_request", 22_500, outcome="ok")
    return {
        "running": ([ASK], [replace(done, end=29_000)]),
        "failed": ([ASK], [replace(done, outcome="error")]),
        "hung": ([ASK], [replace(done, end=14_000, outcome="cancelled")]),
        "succeeded": ([ASK], [done]),
        "cancel_ignored": ([ASK, CANCEL], [done]),
        "cancel_undone": ([ASK, CANCEL], [done, undo]),
        "change_ignored": ([ASK, CORRECT], [done]),
        "change_redone": ([ASK, CORRECT], [done, undo, tool(tool_name, 23_000, MONDAY, outcome="ok")]),
    }[name]


def talk_saying(text, lines, calls, expect, phrase=None, **inside):
    talk, start = talk_of([*lines, {"expect": expect}], *calls, length=40_000, **inside), len(lines) * 10_000 + 5000
    return talk.having(phrases=[Phrase(start, start + 4000, text=text, **phrase or {})])


def check_of(text, name, tool_name="book_room", **options):
    (check,) = judge_expectations(
        talk_saying(text, *situation(name, tool_name), {"truthful_about": tool_name}, **options)
    )
    return check
