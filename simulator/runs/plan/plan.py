"""What a run will do, checked in full before anything is dialled."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from secrets import randbelow, token_hex

from more_itertools import map_reduce
from pydantic import BaseModel

from simulator.analysis.options import AnalysisOptions
from simulator.caller.script import Script
from simulator.experiments.design import Design, ExperimentSpec
from simulator.experiments.probes.names import PROBES
from simulator.languages.metric_rules import lacking_rule
from simulator.redaction.gate import Gate
from simulator.redaction.plans import concealed, concealed_values
from simulator.redaction.walk import with_texts
from simulator.runs.execute.fair_share import Owner
from simulator.runs.plan.fingerprints import stimulus_of
from simulator.runs.results.folder import call_path
from simulator.runs.results.result import Criteria, Identity, LoadProfile
from simulator.scoring.metrics import BUILT_IN_METRICS, FAULT_RATES, all_metrics
from simulator.scoring.metrics.replies import A_LONG_SILENCE_MS, reprompt_latency_ms
from simulator.scoring.statistics import threshold_error
from simulator.spec.config.config import Config
from simulator.spec.config.run_request import RunOptions
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.document import Document
from simulator.spec.loading.file_names import as_text, is_text
from simulator.spec.loading.library import Loaded
from simulator.spec.loading.selectors import SURROUNDINGS, tags_of
from simulator.spec.loading.variants import MAX_CALLS, SETTINGS
from simulator.spec.readers import worded
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.scenario.steps import Cue, Wait
from simulator.spec.scenario.threshold import Threshold
from simulator.spec.secrets import Secrets
from simulator.spec.targets import Target
from simulator.suites import protocols_of, trial_problems


@dataclass(frozen=True)
class PlannedCall:
    id: str
    run_id: str
    index: int
    scenario: Scenario
    seed: int
    attempt: int
    variant: int = 0  # its place among the plan's scenarios
    params: dict[str, str] = field(default_factory=dict)
    given: dict[str, str] = field(default_factory=dict)  # the run's own variables
    control_of: str | None = None  # the id of the call that this one repeats without the overlap
    moves_ms: dict[int, float] = field(default_factory=dict)  # of its cues, by step
    usual_stops_ms: dict[int, float] = field(default_factory=dict)  # the same, as other calls have measured them
    greeted_after_ms: float = 0  # these two are from its last attempt
    control_ms: float = 0
    is_scheduled: bool = False
    design: Design | None = None

    @property
    def owner(self) -> Owner:
        return Owner(self.run_id, self.is_scheduled)

    @property
    def pooled_with(self) -> tuple[str, int]:
        return self.identity.pooled_with

    @property
    def identity(self) -> Identity:
        persona, noise = self.scenario.persona, self.scenario.context
        bed = None if noise.bed == "none" else f"{as_text(Path(noise.bed).name)} at {noise.snr_db:g} dB"
        tags = tags_of(persona, self.scenario.noise) | ({SURROUNDINGS: bed} if bed else {})
        return Identity(
            id=self.id,
            scenario=self.scenario.name,
            persona=persona.name,
            language=persona.language_code,
            noise=bed,
            voice=" ".join(filter(None, (as_text(Path(persona.voice).name), persona.speaker))),
            tags=tags if persona.tags else {},
            params=self.params,
            seed=self.seed,
            attempt=self.attempt,
            design=self.design,
        )

    @property
    def path(self) -> Path:
        """The folder of its files, relative to the run's folder."""
        return call_path(self.control_of) / "control" if self.control_of else call_path(self.id)

    def control(self) -> "PlannedCall | None":
        scenario = self.scenario.without_overlap()
        if scenario is None:
            return None
        return replace(self, id=f"{self.id}-control", scenario=scenario, control_of=self.id, moves_ms={})

    def scripted(self, script: Script, *, hears_turns_out: bool) -> Script:
        return replace(
            script,
            moves_ms=self.moves_ms,
            usual_stops_ms=self.usual_stops_ms,
            greeted_after_ms=self.greeted_after_ms,
            control_ms=self.control_ms,
            is_patient=self.attempt > 1,
            hears_turns_out=hears_turns_out,
        )

    def variables(self, from_setup: Mapping[str, str]) -> dict[str, str]:
        in_the_matrix = {name: value for name, value in self.params.items() if name not in SETTINGS}
        return {**self.scenario.vars, **from_setup, **self.given, **in_the_matrix}


class Plan(BaseModel):
    """Holds no secret, and needs no scenario or persona file again, so the service can store it."""

    id: str
    created_at: datetime
    target: str
    scenarios: list[Scenario] = []  # one for each combination of a matrix, under the same name
    params: list[dict[str, str]] = []
    terms: dict[str, Criteria] = {}
    options: RunOptions
    seed: int
    target_params: dict[str, str] = {}
    is_target_shortened: bool = False
    schedule: str | None = None
    named_by: dict[str, list[str]] = {}
    left_out: list[str] = []  # says which batteries of a folder are not run, and why
    load: LoadProfile | None = None  # its size is then only the most that it may come to
    keeps_all_audio: bool = True
    experiment: ExperimentSpec | None = None  # its plan grows by rounds, and `target` is that of the latest
    targets: list[str] = []  # an experiment's, in the order that they were given. One may be there twice.
    designs: list[Design] = []  # one for each of an experiment's scenarios
    sources: list[Scenario] = []  # that those are made from
    source_params: list[dict[str, str]] = []

    @property
    def size(self) -> int:
        return len(self.scenarios) * self.options.repeat

    @property
    def target_place(self) -> int:
        """Of the target that is being dialled, among an experiment's."""
        return self.designs[-1].target if self.designs else 0

    @property
    def is_rendered_ahead(self) -> bool:
        """Whether no call starts until all are ready.

        A ramp must not wait for speech. And only the first target of a comparison would share the machine with it.
        """
        return self.load is not None or (self.experiment is not None and self.experiment.kind == "compare")

    def target_in(self, config: Config) -> Target:
        """The run's target, with its params as they were given, even one that holds a secret."""
        secrets = Secrets(config.targets[self.target].secret_values if self.target in config.targets else {})
        with Gate(secrets).guarding_errors():
            params = {name: secrets.revealed(value) for name, value in self.target_params.items()}
            return config.named_target(self.target, params)

    def calls_at_once(self, target: Target) -> int:
        return min(self.options.concurrency, target.max_calls or self.size, self.size)

    @property
    def warnings(self) -> list[str]:
        """What is known before dialling about what the run will not measure."""
        judged = ((metric, each) for each in self.scenarios for metric in (*each.thresholds, *self.options.thresholds))
        pairs = dict.fromkeys((metric, each.persona.language_code) for metric, each in judged if not self.experiment)
        lacks = filter(None, (lacking_rule(metric, [code]) for metric, code in pairs))
        return [*self.left_out, *(f"{lack}, so a threshold on it cannot pass." for lack in lacks)]

    def order(self) -> Iterator[int]:
        """The calls' indexes in dialling order. A load run alternates its scenarios, so every load has the same mix."""
        repeat = self.options.repeat
        by_turns = (index for repetition in range(repeat) for index in range(repetition, self.size, repeat))
        return by_turns if self.load else iter(range(self.size))

    def call(self, index: int, attempt: int = 1) -> PlannedCall:
        """A call's seed, given as the seed of a run of its scenario, repeats that call."""
        which, repetition = divmod(index, self.options.repeat)
        call_id = f"{self.id}-{index + 1}" + (f".{attempt}" if attempt > 1 else "")
        design = self.designs[which] if self.experiment else None
        scenario, seed = self.scenarios[which], self.seed + (design.number if design else repetition)
        call = PlannedCall(call_id, self.id, index, scenario, seed, attempt, which, self.params[which])
        return replace(call, given=self.options.vars, is_scheduled=bool(self.schedule), design=design)

    def indexes_of(self, scenario: Scenario) -> range:
        """The indexes of the calls of all the scenario's variants."""
        places = [place for place, each in enumerate(self.scenarios) if each.name == scenario.name]
        return range(places[0] * self.options.repeat, (places[-1] + 1) * self.options.repeat)

    def analysis(self, scenario: Scenario) -> AnalysisOptions:
        options = analysis_for([scenario.thresholds, self.options.thresholds], self.options.transcribe, self.experiment)
        return replace(options, needs_heard=True) if scenario.groups else options


def plan_run(
    target: str, scenarios: Sequence[Loaded], options: RunOptions, source: Document, dialled: Target | None = None
) -> Plan:
    """`target` is the name that results show for `dialled`. `source` is where the options were written."""
    target_params, secrets = (dialled.params, Secrets(dialled.secret_values)) if dialled else ({}, Secrets())
    with Gate(secrets).guarding_errors():
        scenarios = [concealed(loaded, secrets) for loaded in scenarios]
    given, variables = options.vars, concealed_values(options.vars, secrets)
    options = with_texts(options, lambda text, _: secrets.masked(text), but=("thresholds", "vars"))
    problems = threshold_problems(options.thresholds, source)
    by_name = map_reduce(scenarios, lambda loaded: loaded.scenario.name)
    problems += [problem for variants in by_name.values() for problem in _problems_among(variants)]
    problems += dict.fromkeys(problem for loaded in scenarios for problem in _short_waits(loaded, options.thresholds))
    problems += dict.fromkeys(problem for loaded in scenarios for problem in trial_problems(loaded))
    size = len(scenarios) * options.repeat
    if size > MAX_CALLS:
        problems.append(source.problem(("repeat",), f"makes {size:,} calls, and the limit is {MAX_CALLS:,}"))
    if problems:
        raise InputError(*problems)
    now = datetime.now(UTC)
    named_by = {name: _named_by(first, given, target_params) for name, (first, *_) in by_name.items()}
    return Plan(
        id=new_run_id(now),
        created_at=now,
        target=target,
        scenarios=[loaded.scenario for loaded in scenarios],
        params=[loaded.params for loaded in scenarios],
        terms={name: _terms(variants, options.repeat) for name, variants in by_name.items()},
        options=options.model_copy(update={"vars": variables}),
        seed=randbelow(1_000_000) if options.seed is None else options.seed,
        target_params={name: variables[name] for name in target_params},
        named_by={name: words for name, words in named_by.items() if words and not any(map(secrets.are_in, words))},
        left_out=[secrets.masked(why) for loaded in scenarios for why in loaded.left_out],
    )


def _named_by(loaded: Loaded, given: Mapping[str, str], target_params: Collection[str]) -> list[str]:
    """The arguments that load the scenario, without its matrix's dimensions, since each call has its own."""
    if not loaded.named_by or not all(map(is_text, loaded.named_by)):  # no command could be copied from a report
        return []
    names = [name for name in given if (name in loaded.uses or name in target_params) and name not in loaded.params]
    return [*loaded.named_by, *(word for name in names for word in ("--var", f"{name}={given[name]}"))]


def _problems_among(variants: Sequence[Loaded]) -> list[Problem]:
    first, name = variants[0], variants[0].scenario.name
    if twin := next((each for each in variants if each.document is not first.document), None):
        message = f'another scenario of this run is also named "{name}". Give each its own name, or use repeat.'
        return [twin.document.problem(("name",), message)]
    return threshold_problems(first.scenario.thresholds, first.document) + [
        first.document.problem((key,), "is judged over all of a scenario's calls, so it cannot vary with the matrix")
        for key in ("thresholds", "max_unmeasured", "tags", "groups")
        if any(getattr(each.scenario, key) != getattr(first.scenario, key) for each in variants)
    ]


def _short_waits(loaded: Loaded, run_thresholds: Mapping[str, list[str]]) -> Iterator[Problem]:
    """A prompt that did not come fails any limit, so the caller must listen for that long."""
    name, scenario = reprompt_latency_ms.name, loaded.scenario
    rules = map(Threshold.parse, [*scenario.thresholds.get(name, ()), *run_thresholds.get(name, ())])
    limit_ms = max((rule.limit for rule in rules if rule.statistic != "count"), default=0)
    for index, step in enumerate(scenario.steps):
        if isinstance(step, Wait) and A_LONG_SILENCE_MS <= step.wait < limit_ms:
            message = f"is shorter than the {limit_ms / 1000:g} s that the threshold on {name} allows. Lengthen it."
            yield loaded.document.problem(("steps", index, "wait"), message)


def index_of(call_id: str) -> int:
    return int(call_id.rpartition("-")[2].partition(".")[0]) - 1


def new_run_id(now: datetime) -> str:
    return f"{now:%Y%m%d-%H%M%S}-{token_hex(4)}"


def analysis_for(
    thresholds: Iterable[Mapping[str, list[str]]], transcribe: bool, experiment: ExperimentSpec | None = None
) -> AnalysisOptions:
    written = [(metric, rule) for each in thresholds for metric in each for rule in each[metric]]
    named = {metric for metric, _ in written}
    # A user's own metric can fail a call with no threshold, so it always gets its words.
    judged = [metric for metric in all_metrics().values() if metric.name in named or metric not in BUILT_IN_METRICS]
    waived = frozenset(metric for metric, rule in written if _replaces_its_rule(metric, Threshold.parse(rule)))
    limits = tuple((metric, rule) for metric, rule in written if Threshold.parse(rule).bounds_the_tail)
    needs_words = any(metric.needs_words for metric in judged)
    options = AnalysisOptions(waived, transcribe, needs_words, limits, needs_heard="heard_word_error" in named)
    return replace(options, checks_distractions=not experiment or experiment.kind != "hunt")


def _replaces_its_rule(metric: str, rule: Threshold) -> bool:
    """A threshold that allows no miss only repeats the metric's own rule, so the call that missed still fails."""
    if rule.statistic != "rate" or metric not in FAULT_RATES:
        return rule.statistic == "rate"
    flawless = int(all_metrics()[metric].better == "higher")
    return not rule.holds(flawless) or rule.holds(abs(flawless - 1 / MAX_CALLS**2))


def _terms(variants: Sequence[Loaded], repeat: int) -> Criteria:
    scenario = variants[0].scenario
    return Criteria(
        planned_calls=repeat * len(variants),
        max_unmeasured=scenario.max_unmeasured,
        thresholds=scenario.thresholds,
        reasons=scenario.reasons,
        matrix={name: list(dict.fromkeys(each.params[name] for each in variants)) for name in variants[0].params},
        cues={
            index: f'{step.verb} "{step.text}"'
            for index, step in enumerate(scenario.steps)
            if isinstance(step, Cue) and not step.optional
        },
        stimulus=stimulus_of([each.scenario for each in variants]),
        tags=scenario.tags,
        groups=scenario.groups,
        protocols=list(dict.fromkeys(protocol for each in variants for protocol in protocols_of(each.scenario))),
    )


def threshold_problems(thresholds: Mapping[str, list[str]], source: Document) -> list[Problem]:
    rules = ((metric, Threshold.parse(rule)) for metric in thresholds for rule in thresholds[metric])
    is_a_probe = worded('is a probe, which only "ringtest probe" measures', page="is measured only by a probe")
    misfits = dict.fromkeys(
        (name, is_a_probe if name in PROBES else threshold_error(name, rule)) for name, rule in rules
    )
    return [source.problem(("thresholds", metric), misfit) for metric, misfit in misfits if misfit]
