"""The options for analysing and scoring each call of a run."""

from collections.abc import Collection
from dataclasses import dataclass, field

from simulator.spec.config.models import LanguageModel, Plugin
from simulator.spec.secrets import Secrets
from simulator.tape.tape import Tape


@dataclass(frozen=True)
class AnalysisOptions:
    waived: Collection[str] = ()  # rates that a threshold judges, in place of the rule that one miss fails
    transcribe: bool = False  # the whole call, and not only what `expect` checks
    needs_words: bool = False  # a metric needs the words of the whole call
    limits: tuple[tuple[str, str], ...] = ()  # thresholds for which one bad sample is worth a finding
    needs_heard: bool = False  # a threshold needs the agent's own transcript of the caller
    checks_distractions: bool = True  # for an answer to one, which takes the words of all that came before it
    judge: LanguageModel | None = None
    recogniser: Plugin | None = None  # else Whisper
    secrets: Secrets = field(default_factory=Secrets)

    def weighs_words(self, tape: Tape) -> bool:
        """Whether Whisper settles doubts. With `--no-transcribe`, a simulated call is placed again instead."""
        return self.transcribe or not tape.is_simulated

    @property
    def thresholded(self) -> set[str]:
        """The metrics whose findings are misses that a threshold must see."""
        return {*self.waived, *(metric for metric, _ in self.limits)}
