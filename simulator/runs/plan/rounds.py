"""An experiment is a run whose plan grows. When its calls have all ended, it adds a round of others."""

from collections.abc import Iterator, Mapping, Sequence

from simulator.experiments.compare.differences import LEAST_PAIRS
from simulator.experiments.compare.trades import FULL_SCENARIO
from simulator.experiments.design import ExperimentKind, ExperimentSpec, SearchState
from simulator.experiments.engine import next_round
from simulator.experiments.lines import built_in_scenario, lines_for
from simulator.experiments.probes.names import PROBES
from simulator.redaction.walk import texts_in
from simulator.runs.plan.plan import Plan, plan_run
from simulator.runs.results.result import CallResult, placed_in
from simulator.spec.config.run_request import RunOptions
from simulator.spec.errors import InputError, Problem, unknown
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Loaded
from simulator.spec.scenario.persona import Persona
from simulator.spec.scenario.threshold import Threshold
from simulator.spec.secrets import Secrets
from simulator.spec.targets import Target

DEFAULT_BUDGETS: dict[ExperimentKind, int] = {"probe": 40, "hunt": 80, "compare": 40}  # compare's is for each target
MAX_BUDGET = 1_000

_LEAST_BUDGET = 2  # the first call holds no trial


def plan_experiment(
    kind: ExperimentKind,
    targets: Sequence[tuple[str, Target]],
    scenarios: Sequence[Loaded],
    options: RunOptions,
    source: Document,
    *,
    budget: int | None = None,
    only: Sequence[str] = (),
    persona: Persona | None = None,
) -> Plan:
    """Plans its first round. `targets` have the names that results show. `persona` is for the built-in scenario."""
    if budget is None:
        budget = min(MAX_BUDGET, max(DEFAULT_BUDGETS[kind], len(scenarios)) * len(targets))
    names = [name for name, _ in targets]
    spec = ExperimentSpec(kind=kind, budget=budget, targets=_told_apart(names), only=list(dict.fromkeys(only)))
    if problems := _problems_in(spec, scenarios, options, source):
        raise InputError(*problems)
    scenarios = scenarios or [Loaded(built_in_scenario(kind, persona or Persona()), source)]
    if kind != "compare":
        lines_for(scenarios[0].scenario.persona)
    _require_no_secret_of_the_others([target for _, target in targets], scenarios, options, source)
    _require_the_same_words([target for _, target in targets], scenarios)
    name, dialled = targets[0]
    plan = plan_run(name, scenarios, options.model_copy(update={"thresholds": {}}), source, dialled)
    plan.options = plan.options.model_copy(update={"thresholds": options.thresholds})
    plan.target_params = {name: plan.options.vars[name] for _, target in targets for name in target.params}
    plan.experiment, plan.targets, plan.terms = spec, names, {}
    plan.sources, plan.source_params, plan.scenarios, plan.params = plan.scenarios, plan.params, [], []
    add_a_round(plan, [])
    return plan


def from_the_start(plan: Plan) -> Plan:
    """An experiment's plan as it was before any call. Any other plan has not changed."""
    if plan.experiment:
        add_a_round(plan := plan.model_copy(update={"scenarios": [], "params": [], "designs": []}), [])
    return plan


def add_a_round(plan: Plan, calls: Sequence[CallResult]) -> bool:
    """`calls` are all of the plan's, in order. Returns False if the run is over, as any but an experiment is."""
    if (spec := plan.experiment) is None:
        return False
    state = SearchState(spec, placed_in(calls), plan.options.thresholds, plan.seed, plan.options.concurrency)
    wanted = next_round(state, plan.sources)
    for scenario, design in wanted:
        plan.scenarios.append(scenario.model_copy(update={"retries": 0}))  # the search decides what is tried again
        plan.params.append(plan.source_params[design.source])
        plan.designs.append(design)
        plan.target = plan.targets[design.target]
    return bool(wanted)


def _told_apart(names: Sequence[str]) -> list[str]:
    """A target may be compared with itself, and URLs that differ only in their query are shown alike."""
    return [f"{name} ({place + 1})" if name in names[:place] else name for place, name in enumerate(names)]


def _problems_in(
    spec: ExperimentSpec, scenarios: Sequence[Loaded], options: RunOptions, source: Document
) -> list[Problem]:
    found: list[tuple[tuple[str, ...], str]] = []
    if not _LEAST_BUDGET <= spec.budget <= MAX_BUDGET:
        found.append((("budget",), f"must be from {_LEAST_BUDGET} to {MAX_BUDGET:,} calls"))
    if options.repeat != 1:
        found.append((("repeat",), f"does not go with {spec.kind}, which decides that itself. Set its budget."))
    if spec.only and spec.kind != "probe":
        found.append((("only",), "is only for probe"))
    found += [(("only",), unknown("probe", name, PROBES)) for name in spec.only if name not in PROBES]
    if spec.kind == "probe" and scenarios:
        found.append((("scenarios",), "probe takes no scenario"))
    if spec.kind == "hunt" and len(scenarios) > 1:
        advice = "Name one file, and narrow any matrix with a variable."
        found.append((("scenarios",), f"hunt takes one scenario, and this is {len(scenarios)}. {advice}"))
    if spec.kind == "compare":
        found += _comparison_misfits(spec, len(scenarios))
    return [source.problem(*each) for each in found] + threshold_misfits(spec, options.thresholds, source)


def threshold_misfits(spec: ExperimentSpec, thresholds: Mapping[str, list[str]], source: Document) -> list[Problem]:
    misfits = ((name, _threshold_misfit(spec, name, rules)) for name, rules in thresholds.items())
    return [source.problem(("thresholds", name), misfit) for name, misfit in misfits if misfit]


def _comparison_misfits(spec: ExperimentSpec, scenarios: int) -> Iterator[tuple[tuple[str, ...], str]]:
    if not scenarios:
        yield ("scenarios",), f'compare needs a scenario, such as the built-in "{FULL_SCENARIO}"'
    if len(spec.targets) < 2 or len(set(spec.targets)) < len(spec.targets):
        yield ("target",), "compare needs two or more targets, each with a name of its own"
    if (least := max(LEAST_PAIRS, scenarios) * len(spec.targets)) > MAX_BUDGET:
        yield ("scenarios",), f"make {least:,} calls if each target hears each once, and the limit is {MAX_BUDGET:,}"
    elif 1 <= spec.budget < least:
        why = "play every scenario to each target" if scenarios > LEAST_PAIRS else "show any difference"
        yield ("budget",), f"is too small to {why}. That takes at least {least} calls."


def _require_the_same_words(targets: Sequence[Target], scenarios: Sequence[Loaded]) -> None:
    """A secret that was typed out becomes a template, which another target would fill with its own, or not at all."""
    for target in targets[1:]:
        own = Secrets(dict(targets[0].secret_values.items() - target.secret_values.items()))
        for each in scenarios if own else ():
            if any(map(own.are_in, texts_in((each.scenario, each.params)))):
                message = "holds a secret of the first target, which the others would hear."
                raise InputError(each.document.problem((), f"{message} Write it like {{{{secrets.pin}}}}."))


def _require_no_secret_of_the_others(
    targets: Sequence[Target], scenarios: Sequence[Loaded], options: RunOptions, source: Document
) -> None:
    """A plan hides the secrets of its first target. Another's would be stored, and said to every target."""
    message = "holds a secret of a target after the first. In a step, write it like {{secrets.pin}}."
    for target in targets[1:]:
        hidden = targets[0].secret_values.values()
        secrets = Secrets({name: value for name, value in target.secret_values.items() if value not in hidden})
        places = [(source, ("vars",), options.vars), (source, ("labels",), options.labels)]
        for document, path, data in [
            *places,
            *((each.document, (), (each.scenario, each.params)) for each in scenarios),
        ]:
            if secrets and any(map(secrets.are_in, texts_in(data))):
                raise InputError(document.problem(path, message))


def _threshold_misfit(spec: ExperimentSpec, name: str, rules: list[str]) -> str | None:
    if spec.kind != "probe":
        return f"{spec.kind} takes no thresholds"
    if name not in PROBES:
        return unknown("probe", name, PROBES)
    if spec.only and name not in spec.only:
        return "is not among the probes that were asked for, so it would not be measured"
    if any(Threshold.parse(rule).statistic in ("rate", "count") for rule in rules):
        return "is a probe, which has one value. Write a rule like min>=700 or max<900."
    return None
