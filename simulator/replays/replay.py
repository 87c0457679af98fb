"""Makes one call's scenario in a folder that appears whole, or not at all."""

import math
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from pydantic import BaseModel, Field, field_serializer

from simulator.analysis.recordings.sides import AgentChannel
from simulator.replays.clips import Clips
from simulator.replays.drafting import Draft, Drafter
from simulator.replays.original import Original, ReplayOptions
from simulator.replays.rules import with_rules
from simulator.replays.scenario_text import scenario_text
from simulator.replays.sources import Source, read_original
from simulator.replays.warnings import warnings_about
from simulator.replays.what_went_wrong import OriginalVerdict, judge_original
from simulator.scoring.records import Finding, Score, Verdict
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.file_names import as_text
from simulator.spec.loading.library import Library
from simulator.spec.readers import named_file, named_option, worded
from simulator.spec.scenario.scenario import MAX_STEPS, Scenario
from simulator.tape.actions import GREETING_WAIT_MS

SCENARIO_FILE = "scenario.yaml"


class ReplayTurn(BaseModel):
    """One thing that the caller said or did, and the scenario's step for it."""

    step: int
    rule: int | None = None
    kind: str
    text: str
    start_ms: float  # in the original recording
    end_ms: float
    original_step: int = Field(exclude=True)


class Replay(BaseModel):
    name: str
    source: str
    scenario: Path | None = None  # None if it was not kept, or could not be made
    error: str | None = None
    original_verdict: Verdict | None = None  # under the new scenario
    findings: list[Finding] = []
    thresholds: dict[str, list[str]] = {}
    turns: list[ReplayTurn] = []
    agent_channel: AgentChannel | None = None
    warnings: list[str] = []
    original: Score | None = Field(None, exclude=True)  # None where nothing could be measured

    @field_serializer("scenario", when_used="json-unless-none")
    def _scenario_as_text(self, path: Path) -> str:
        return as_text(path)


def make_replay(
    source: Source, options: ReplayOptions, out: Path, library: Library, *, only_if_it_fails: bool = False
) -> Replay:
    """Raises InputError. `library` is where the persona is looked up."""
    name = options.name or re.sub("[{}]", "", as_text(out.resolve().name))[:200] or "replay"
    with _staging(out) as staging:
        folder, scratch = staging / "scenario", staging / "scratch"
        folder.mkdir()
        scratch.mkdir()
        original = read_original(source, options, scratch)
        judgement = judge_original(original, options.thresholds, options.start_ms, options.recogniser)
        findings = [each.model_copy(update={"at_ms": each.at_ms + options.start_ms}) for each in judgement.findings]
        made = Replay(
            name=name,
            source=as_text(source.shown),
            original_verdict=judgement.verdict,
            findings=findings,
            agent_channel=original.agent_channel,
            original=None if original.evidence == "words" else judgement.score,
        )
        if only_if_it_fails and judgement.verdict != "fail":
            return made
        drafts, left_out = _write(name, original, judgement, options, folder)
        try:
            library.scenario_file(folder / SCENARIO_FILE)
        except InputError as error:
            messages = (f"gives no valid scenario: {each.field}: {each.message}" for each in error.problems)
            raise InputError(*(Problem(message, source.shown) for message in messages)) from None
        folder.replace(out)
    made.scenario, made.thresholds = out / SCENARIO_FILE, judgement.thresholds
    made.turns = list(_turns(drafts, original, options.start_ms))
    made.warnings = [*original.warnings, *warnings_about(original, judgement, options, drafts, left_out)]
    return made


def require_room(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(Problem(f"{out} is there already, and nothing is overwritten. Choose a new folder.", "--out"))


@contextmanager
def _staging(out: Path) -> Iterator[Path]:
    """A temporary folder next to `out`, since a rename cannot cross disks."""
    require_room(out)
    new_parents, staging = [each for each in out.absolute().parents if not each.exists()], None
    try:
        out.absolute().parent.mkdir(parents=True, exist_ok=True)
        yield (staging := Path(mkdtemp(prefix=".replay-", dir=out.absolute().parent)))
    except OSError as error:
        raise InputError(Problem(f"cannot write {named_file(out)}: {error.strerror}", "--out")) from None
    finally:
        if staging:
            shutil.rmtree(staging, ignore_errors=True)
        with suppress(OSError):  # those that hold the result stay
            for each in new_parents:
                each.rmdir()


def _write(
    name: str, original: Original, judgement: OriginalVerdict, options: ReplayOptions, folder: Path
) -> tuple[list[Draft], list[float]]:
    """Writes the scenario. Returns its steps, and the times of what had to be left out."""
    clips = Clips(original, folder)
    drafter = Drafter(original, options, clips)
    drafts, last_words = list(drafter.drafts(judgement.steps_at_fault)), drafter.last_words()
    played = [draft.played for draft in drafts if draft.played]
    if options.rules:
        drafts = list(with_rules(drafts, last_words, original.language))
    if len(drafts) > MAX_STEPS:
        start, end = named_option("--start"), named_option("--end")
        advice = worded(f"Take a part with {start} and {end}.", page="Upload a part of it.")
        raise InputError(f"the call has {len(drafts):,} steps, and the limit is {MAX_STEPS:,}. {advice}")
    if not played:
        raise InputError("none of the caller's words could be made out, so a persona has nothing to say")
    noise = None
    if not options.revoice:
        noise = clips.rest_of_the_track(played) if options.original_clock else clips.background()
    # Our caller waits out each turn, and so takes longer than the real one did.
    limit_s = min(7200, 2 * original.length / original.rate + 5 * len(played))
    needs_more_time = limit_s * 1000 > Scenario.model_fields["time_limit"].default
    head = {
        "name": name,
        "persona": options.persona,
        "noise": noise,
        "greeting": None if options.original_clock else _greeting(original, options),
        "time_limit": f"{math.ceil(limit_s / 60)}m" if needs_more_time else None,
    }
    foot = {
        "thresholds": {key: each[0] if len(each) == 1 else each for key, each in judgement.thresholds.items()},
        "reasons": judgement.reasons,
    }
    (folder / SCENARIO_FILE).write_text(scenario_text(head, drafts, last_words, foot), encoding="utf-8")
    return drafts, [options.start_ms + original.agent.ms(piece.line.start) for piece in drafter.left_out]


def _greeting(original: Original, options: ReplayOptions) -> str | None:
    """A greeting that was slow to come must be waited for, or the first line would run into it."""
    first, line = original.agent.phrase_after(0), original.steps[0].line
    is_late = first and original.agent.samples(GREETING_WAIT_MS) * 0.8 < first.start < line.start
    return "required" if is_late and not options.start_ms and original.evidence != "words" else None


def _turns(drafts: Sequence[Draft], original: Original, start_ms: float) -> Iterator[ReplayTurn]:
    for step, whole in enumerate(drafts):
        for rule, draft in enumerate(whole.answers) if whole.answers else [(None, whole)]:
            if draft.played:
                (kind, text), span = next(iter(draft.step.items())), draft.played.line
                start, end = (start_ms + original.agent.ms(edge) for edge in span)
                text = text if isinstance(text, str) else str(next(iter(text.values())))
                source = draft.played.action.step
                yield ReplayTurn(
                    step=step, rule=rule, kind=kind, text=text, start_ms=start, end_ms=end, original_step=source
                )
