"""What `draft` returns, and `ringtest draft --from-prompt --json` prints."""

from pathlib import Path

from pydantic import BaseModel, computed_field


class QuotedInstruction(BaseModel):
    line: int  # of the prompt
    text: str


class DraftedScenario(BaseModel):
    file: Path
    kind: str
    covers: list[QuotedInstruction]
    checks_tools: bool
    was_repaired: bool


class DroppedDraft(BaseModel):
    kind: str
    reason: str


class DraftedSuite(BaseModel):
    language: str | None = None  # None if the model failed before it was known
    drafts: list[DraftedScenario] = []
    dropped: list[DroppedDraft] = []
    no_ground: dict[str, str] = {}  # by kind: why the prompt gives no ground for it, in the model's words
    missing: list[str] = []  # the kinds that have no draft for any other reason
    uncovered: list[QuotedInstruction] = []
    instructions: int = 0
    notes: list[str] = []
    error: str | None = None  # why the model could not be asked for the rest

    @computed_field  # type: ignore[prop-decorator]
    @property
    def repaired(self) -> int:
        return sum(each.was_repaired for each in self.drafts)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def is_complete(self) -> bool:
        return bool(self.drafts) and not (self.missing or self.error)
