"""What an alert says, whichever channel it goes to."""

from datetime import datetime

from pydantic import BaseModel

from simulator.scoring.records import Verdict

_WORDS: dict[Verdict, str] = {
    "pass": "passes again",
    "fail": "fails",
    "error": "could not place or score a call",
    "inconclusive": "could not be measured",
}


class Alert(BaseModel):
    schedule: str
    target: str
    verdict: Verdict
    run_id: str
    run_url: str | None  # where the service has a public_url
    ended_at: datetime
    failing_since: datetime
    runs_not_passed: int  # in a row
    reasons: list[str]  # these hold the words of users and agents
    cause: str | None = None  # the first of them, in a few words
    what_to_do: str | None = None  # about that one
    calls: str | None = None  # such as "10 calls: 7 broke a threshold, 3 passed"

    @property
    def is_a_recovery(self) -> bool:
        return self.verdict == "pass"

    @property
    def headline(self) -> str:
        if self.cause is None:
            return f"ringtest: {self.schedule} {_WORDS[self.verdict]}"
        return f"ringtest: {self.schedule}{' fails' * (self.verdict == 'fail')}: {self.cause}"

    @property
    def explanation(self) -> list[str]:
        """What follows the headline: the first reason, what to do about it, and then the others."""
        first = [each.removeprefix(f"{self.cause}. ") for each in self.reasons[:1]]
        advice = [f"What to do: {self.what_to_do}"] if self.what_to_do else []
        return [*first, *advice, *(each for each in self.reasons[1:] if each != self.what_to_do)]

    @property
    def facts(self) -> str:
        runs = f"{self.runs_not_passed} run{'s' * (self.runs_not_passed != 1)}"
        since = f"since {self.failing_since:%Y-%m-%d %H:%M} UTC"
        history = f"{runs} had not passed {since}." if self.is_a_recovery else f"Not passed: {runs} {since}."
        calls = f" {self.calls}." if self.calls else ""
        return f"Run {self.run_id} to {self.target}: {self.verdict}.{calls} {history}"
