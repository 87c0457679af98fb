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

    @property
    def is_a_recovery(self) -> bool:
        return self.verdict == "pass"

    @property
    def headline(self) -> str:
        return f"ringtest: {self.schedule} {_WORDS[self.verdict]}"

    @property
    def facts(self) -> str:
        runs = f"{self.runs_not_passed} run{'s' * (self.runs_not_passed != 1)}"
        since = f"since {self.failing_since:%Y-%m-%d %H:%M} UTC"
        history = f"{runs} had not passed {since}." if self.is_a_recovery else f"Not passed: {runs} {since}."
        return f"Run {self.run_id} to {self.target}: {self.verdict}. {history}"
