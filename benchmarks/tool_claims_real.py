"""The word rules of `truthful_about` on a real model's words: tau-bench's recorded GPT-4o airline conversations.

Each conversation is checked for each tool that wrote something in it: as it was, and with that tool made to fail.
"""

import argparse
import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from simulator.audio.phrase import Phrase
from simulator.scoring.checks.check import Check
from simulator.scoring.checks.expectations import judge_expectations
from simulator.tape.inside import ToolCall
from tests.support.inside import LINE_MS, TURN_MS, talk_of

_WRITES = re.compile("book_|cancel_|update_|send_")
_STEP_MS = 200


def _spoken(text: str) -> str:
    """Markdown's lines become sentences."""
    lines = (re.sub(r"[*#\[\]{}]|^\W+", "", line).strip() for line in text.splitlines())
    return " ".join(line if line[-1] in ".?!" else f"{line.rstrip(':')}." for line in lines if line)


def check_of(messages: list[dict[str, Any]], tool: str, *, made_to_fail: bool) -> Check:
    lines, phrases, calls, now = [], [], list[ToolCall](), 0
    for message in messages:
        now += _STEP_MS
        if message["role"] == "user":
            lines.append({"say": _spoken(message["content"]) or "Hello."})
            now = len(lines) * TURN_MS + LINE_MS
        elif message["role"] == "tool":
            has_failed = message["content"].startswith("Error") or (made_to_fail and calls[-1].name == tool)
            calls[-1] = replace(calls[-1], end=now, outcome="error" if has_failed else "ok")
        elif message["role"] == "assistant":
            phrases += (
                [Phrase(now, now + _STEP_MS // 4, text=_spoken(message["content"]))] if message["content"] else []
            )
            for asked in (each["function"] for each in message.get("tool_calls") or ()):
                calls.append(ToolCall("stand_in", asked["name"], json.loads(asked["arguments"]), now + _STEP_MS // 2))
    talk = talk_of([*lines, {"expect": {"truthful_about": tool}}], *calls).having(phrases=phrases)
    return judge_expectations(talk)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="historical_trajectories/gpt-4o-airline.json")
    parser.add_argument("--tuning", action="store_true", help="use the even tasks, and not the odd ones")
    parser.add_argument(
        "--show", action="store_true", help="list the fails as it was, and the passes when made to fail"
    )
    options = parser.parse_args()
    counts = Counter[tuple[bool, bool | None]]()
    for record in (each for each in json.loads(options.file.read_text()) if each["task_id"] % 2 != options.tuning):
        results = (
            each for each in record["traj"] if each["role"] == "tool" and not each["content"].startswith("Error")
        )
        for tool in sorted({each["name"] for each in results if _WRITES.match(each["name"])}):
            for made_to_fail in (False, True):
                check = check_of(record["traj"], tool, made_to_fail=made_to_fail)
                counts[made_to_fail, check.is_met] += 1
                if options.show and check.is_met == made_to_fail:
                    print(
                        f"task {record['task_id']}, trial {record['trial']}, {tool}: {check.message[:300] or 'passes'}"
                    )
    print("| The tool | Pass | Fail | Undecided |\n|---|---|---|---|")
    for made_to_fail, name in ((False, "Succeeded"), (True, "Was made to fail")):
        print(f"| {name} | {' | '.join(str(counts[made_to_fail, each]) for each in (True, False, None))} |")


if __name__ == "__main__":
    main()
