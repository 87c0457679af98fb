"""Renders, places and scores single calls. `lifecycle.py` says in which order."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, Self

import structlog
from more_itertools import chunked, unique_everseen

from simulator.analysis.call import score_folder
from simulator.analysis.options import AnalysisOptions
from simulator.analysis.redacted_call import score_encrypted
from simulator.audio.codecs import g711
from simulator.audio.codecs.encrypted import new_audio_key
from simulator.caller.script import Script
from simulator.collector.collector import Collector
from simulator.collector.interest import asks_about_the_inside, checks_tools, is_sent_to_the_collector
from simulator.dialogue.live import LivePolicy, LiveWorkers
from simulator.dialogue.policy import CallerProfile
from simulator.dialogue.saved import SAVED_FILE, improvised_lines, save_as_rules
from simulator.engine.engine import LOOKS_EVERY_S, Engine
from simulator.engine.media_pool import Followers, OnProgress
from simulator.engine.messages import CallOrder
from simulator.processes import ChildDied, WorkerPool, raise_open_file_limit, usable_cores
from simulator.redaction.credentials import mask_credentials
from simulator.redaction.gate import Gate
from simulator.redaction.plans import concealed_values
from simulator.runs.execute.fair_share import FairSemaphore, Owner
from simulator.runs.execute.function_hooks import FunctionHook
from simulator.runs.execute.hooks import set_up, verify
from simulator.runs.execute.pacing import TargetPacing
from simulator.runs.execute.preflight import AT_A_TIME, check_voices
from simulator.runs.execute.prepare import (
    Prepared,
    Render,
    Settled,
    decode_files,
    prepare_scenario,
    render_for_one_call,
)
from simulator.runs.execute.renderer import Renderer
from simulator.runs.execute.unscored import SCORE_IT_AGAIN, unscored
from simulator.runs.plan.plan import Plan, PlannedCall
from simulator.runs.results.folder import call_path
from simulator.runs.results.result import CallResult
from simulator.scoring.records import Score
from simulator.scoring.rules.cues.record import Pool
from simulator.spec.config.config import Config
from simulator.spec.config.hooks import Hook
from simulator.spec.config.models import Models
from simulator.spec.errors import InputError
from simulator.spec.readers import text_of_error
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.secrets import Secrets
from simulator.spec.targets import Target
from simulator.speech.lines import VoicedText
from simulator.speech.render import outline_script, render_script
from simulator.speech.unrendered import Unrendered, render_line
from simulator.tape.actions import cues_in
from simulator.tape.tape import ENCRYPTED_FILE, RECORDING_FILE, Ending, Note, Tape, Verification
from simulator.transports.base import CallFailed, Dialling, first_of, unless_stopped
from simulator.transports.dialer import needs_of

log = structlog.get_logger(__name__)

CANCELLED = Ending("cancelled", "The run was cancelled.")

_LOOKS_WORTH_TELLING = 4
_CALLS_HEARD_OUT_BY_A_CORE = 2  # with more, the words would come too late, and take the time of the calls


@dataclass(frozen=True)
class PlacedCall:
    """A call that is yet to be scored. With an audio key, its tape may hold secrets, and is not on disk."""

    tape: Tape
    audio_key: bytes | None = field(default=None, repr=False)
    from_setup: dict[str, str] = field(default_factory=dict)
    dialled_at: datetime | None = None
    answered_at: datetime | None = None
    ended_at: datetime = field(default_factory=lambda: datetime.now(UTC))

    def result(self, call: PlannedCall, score: Score, run_folder: Path) -> CallResult:
        recording = call.path / RECORDING_FILE
        return CallResult(
            **dict(call.identity),
            **dict(score),
            dialled_at=self.dialled_at,
            answered_at=self.answered_at,
            ended_at=self.ended_at,
            recording=recording.as_posix() if (run_folder / recording).exists() else None,
        )


@dataclass
class Preparation:
    """What the scenarios of one run share, so that their models are checked and warmed up only once."""

    plan: Plan
    target: Target
    settled: dict[tuple[str, str | None], Settled] = field(default_factory=dict)  # by name and language
    warmed_up: set[tuple[str | None, str | None, bool]] = field(default_factory=set)

    @property
    def owner(self) -> Owner:
        return Owner(self.plan.id, bool(self.plan.schedule))

    @property
    def secrets(self) -> Secrets:
        return Secrets(self.target.secret_values)

    def analysis(self, scenario: Scenario) -> AnalysisOptions:
        return replace(self.plan.analysis(scenario), secrets=self.secrets)

    def unrenderable(self, scenario: Scenario, why: str) -> Prepared:
        """For a scenario that fails once other calls may be up. They go on, and its own are errors."""
        failure = f"Nothing was dialled, since the caller's speech could not be rendered: {why.rstrip('.')}."
        profile = CallerProfile(scenario.persona, Models(), self.secrets)
        return Prepared(scenario, {}, self.analysis(scenario), profile, [], failure=failure)


def _kind_of(scenario: Scenario) -> tuple[str, str | None]:
    return scenario.name, scenario.persona.language_code


class Runner:
    def __init__(self, config: Config | None = None, functions: Mapping[str, FunctionHook] | None = None) -> None:
        self._config, self._functions = config or Config(Path()), functions or {}
        raise_open_file_limit()
        self._engine = Engine()
        self.shared = self._engine.shared
        self.collector = Collector()
        self._renderer = Renderer()
        self._live_workers = LiveWorkers()
        # Low priority is not enough where two cores share one processor, or the machine has a quota.
        scorers = max(1, usable_cores() - 1)
        self._scorers = WorkerPool(scorers, name="scorer", before_each=self._engine.wait_while_running_late)
        self._scoring = FairSemaphore(scorers)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._engine.close()
        await self.collector.close()
        await self._live_workers.close()
        await self._renderer.close()
        await self._scorers.close()

    def warm_up(self, targets: Iterable[Target]) -> None:
        """Starts the processes that a first call would wait for. A vendor's SDK is too large to keep idle."""
        for target in targets:
            if not needs_of(target).sdk:
                self._engine.pool_for(target).start_for(1)
        self._renderer.keep_a_spare()

    async def check(self, shared: Preparation, first: int = 0) -> list[list[Unrendered]]:
        """Gets the voices and models of each scenario from the `first`, and returns its lines that are to be rendered.

        Raises InputError for one that cannot be used. Models are loaded here, while no call can be delayed by it.
        """
        plan, target = shared.plan, shared.target
        self._engine.pool_for(target).start_for(plan.calls_at_once(target))
        is_to_compare = not first and plan.experiment and plan.experiment.kind == "compare"
        scenarios = plan.scenarios[first:] + (plan.sources if is_to_compare else [])  # which later rounds will play
        unrendered = await check_voices(
            self._renderer, shared.owner, scenarios, shared.secrets, target.line_rates, self._config.models
        )
        for scenario in unique_everseen(scenarios, _kind_of):
            await self._prepare(scenario, shared, outline_script)
        return unrendered[: len(plan.scenarios) - first]

    async def check_files(self, shared: Preparation, scenarios: Sequence[Scenario]) -> None:
        for some in chunked(scenarios, AT_A_TIME):
            await self._renderer.run(shared.owner, decode_files, some, shared.secrets)

    async def render_line(self, line: VoicedText, shared: Preparation) -> None:
        await self._engine.wait_while_running_late()
        with Gate(shared.secrets).guarding_errors():
            await self._renderer.run(shared.owner, render_line, line, shared.target.line_rates, self._config.models)

    async def prepare_scenario(self, scenario: Scenario, shared: Preparation) -> Prepared:
        """Raises InputError for a voice, file or model that cannot be used."""
        prepared = await self._prepare(scenario, shared, render_script)
        for media in list(self._engine.pool_for(shared.target).start_for(shared.plan.calls_at_once(shared.target))):
            await media.settled.wait()
        return prepared

    async def _prepare(self, scenario: Scenario, shared: Preparation, render: Render) -> Prepared:
        plan, target, kind = shared.plan, shared.target, _kind_of(scenario)
        self._engine.pool_for(target).start_for(calls_at_once := plan.calls_at_once(target))
        prepared, shared.settled[kind] = await self._renderer.run(
            shared.owner,
            prepare_scenario,
            scenario,
            shared.analysis(scenario),
            shared.settled.get(kind),
            target.line_rates,
            self._config.models,
            render,
        )
        if not plan.load and calls_at_once <= _CALLS_HEARD_OUT_BY_A_CORE * usable_cores():
            prepared = prepared.hearing_turns_out()
        profile, script = prepared.profile, prepared.script
        needs_whisper = not prepared.analysis.recogniser or any(cue.word for cue in cues_in(script.actions))
        listener = (profile.persona.voice if profile.improviser else None, profile.persona.language_code, needs_whisper)
        if (script.listens_for_words or prepared.hears_turns_out) and listener not in shared.warmed_up:
            await self._live_workers.warm_up(profile, calls_at_once, needs_whisper=needs_whisper)
            shared.warmed_up.add(listener)
        return prepared

    async def wait_for_room(
        self, target: Target, on_held_back: Callable[[int], None], *ends: asyncio.Future[Any]
    ) -> bool:
        """Waits until a media process can take another call and measure it well. Returns whether it had to wait."""
        pool, looks = self._engine.pool_for(target), 0
        while not (pool.has_room or any(end.done() for end in ends)):
            if (looks := looks + 1) == _LOOKS_WORTH_TELLING:
                on_held_back(pool.seats)
            await first_of(*ends, timeout_s=LOOKS_EVERY_S)
        return looks > 0

    async def wait_to_dial(self, pacing: TargetPacing, until: asyncio.Future[Any]) -> None:
        """Waits for the target's pace, and for room. A held call is paced again, or all would dial at once."""
        await pacing.pacer.wait(until)
        while await self.wait_for_room(pacing.target, pacing.on_held_back, until):
            await pacing.pacer.wait(until)

    async def place(
        self, call: PlannedCall, prepared: Prepared, pacing: TargetPacing, on_progress: OnProgress = lambda step: None
    ) -> PlacedCall:
        """Runs the call and its hooks. Call `wait_to_dial` first, unless the scenario has a setup hook."""
        folder = pacing.run_folder.absolute() / call.path
        audio_key, answered_at = new_audio_key() if prepared.analysis.secrets else None, None

        def follow(step: int | None) -> None:
            nonlocal answered_at
            answered_at = datetime.now(UTC) if step is None else answered_at
            on_progress(step)

        try:
            folder.mkdir(parents=True, exist_ok=True)
            from_setup, scripts = await unless_stopped(partial(self._set_up, call, prepared, pacing), pacing.stop)
            orders, as_tones = {}, pacing.target.dtmf == "tones"
            for rate, each in scripts.items():
                script = call.scripted(each, hears_turns_out=prepared.hears_turns_out)
                orders[rate] = CallOrder(call.id, script, call.seed, folder, as_tones, audio_key)
            dialled_at = datetime.now(UTC)
            tape = await self._dial_and_collect(call, orders, prepared, pacing, follow)
            tape.inside.reports_tools = pacing.target.reports_tools
            tape.inside.framework = pacing.target.known_framework or tape.inside.framework
            tape.verification = await self._verify(call, from_setup, tape, pacing.stop)
            if not audio_key:
                tape.save(folder)
            return PlacedCall(tape, audio_key, from_setup, dialled_at, answered_at)
        except CallFailed as failure:
            ending = failure.ending
        except OSError as error:
            ending = Ending("simulator_error", f"The call failed on this machine: {text_of_error(error)}")
        rate = next(iter(prepared.scripts), g711.RATE)
        return PlacedCall(Gate(prepared.analysis.secrets).redacted(Tape(rate=rate, ending=ending)))

    def _hook(self, name: str) -> Hook | FunctionHook:
        return self._functions.get(name) or self._config.hooks.find(name)

    async def _set_up(
        self, call: PlannedCall, prepared: Prepared, pacing: TargetPacing
    ) -> tuple[dict[str, str], dict[int, Script]]:
        if prepared.failure:
            raise CallFailed(Ending("simulator_error", prepared.failure))
        if not call.scenario.setup:
            return {}, prepared.control_scripts if call.control_of else prepared.scripts
        try:
            from_setup = await set_up(self._hook(call.scenario.setup), call)
            from_setup = concealed_values(from_setup, prepared.analysis.secrets)
            variables, rates = call.variables(from_setup), list(prepared.scripts)
            scripts = await self._renderer.run(
                call.owner, render_for_one_call, prepared.scenario, variables, rates, prepared.profile
            )
        except (InputError, ValueError, ChildDied) as error:
            advice = 'It must reply like {"vars": {"NAME": "VALUE"}}.'
            if call.scenario.setup in self._functions:
                advice = 'It must return a dict like {"NAME": "VALUE"}.'
            why = str(error).rstrip(".")
            message = f'Nothing was dialled after the setup hook "{call.scenario.setup}": {why}. {advice}'
            raise CallFailed(Ending("simulator_error", message)) from None
        await self.wait_to_dial(pacing, pacing.stop)
        return from_setup, scripts

    async def _dial_and_collect(
        self,
        call: PlannedCall,
        orders: dict[int, CallOrder],
        prepared: Prepared,
        pacing: TargetPacing,
        on_progress: OnProgress,
    ) -> Tape:
        target, scenario, tools = pacing.target, call.scenario, next(iter(orders.values())).script.tools
        dial = partial(self._dial_until_ready, call, orders, prepared, pacing)
        followers = Followers(on_progress)
        if not (target.collector or self.collector.is_on_the_services_port):
            return await dial(followers)
        is_expected = is_sent_to_the_collector(scenario, target)
        is_needed = asks_about_the_inside(scenario, target, checks_heard=prepared.checks_heard)
        waits = is_needed or (is_expected and not pacing.is_load_run)  # in a load run, that leaves a line idle
        checks = checks_tools(scenario)
        with self.collector.listening(
            call.id, target, tools, is_expected=is_expected, checks_tools=checks
        ) as collected:
            tape = await dial(replace(followers, on_answer=collected.tell_the_caller), collected.start_again)
            if not tape.origin_ns:  # it was not answered, or its media process died
                return tape
            await self.collector.hear_out(collected, pacing.stop, waits=waits)
        if not await collected.add_to(tape, self.collector.decoder):
            return tape
        return await asyncio.to_thread(mask_credentials, tape, target.credentials + followers.credentials)

    async def _dial_until_ready(
        self,
        call: PlannedCall,
        orders: dict[int, CallOrder],
        prepared: Prepared,
        pacing: TargetPacing,
        followers: Followers,
        on_redial: Callable[[], None] = lambda: None,
    ) -> Tape:
        script = next(iter(orders.values())).script
        dialling = Dialling(
            call.run_id,
            call.id,
            call.scenario.name,
            script.history,
            script.tools,
            checks_tools=checks_tools(call.scenario),
            checks_heard=prepared.checks_heard,
        )
        pacing.readiness.before_a_dial()
        dials = 0
        while True:
            dials += 1
            with closing(LivePolicy(prepared.profile, self._live_workers)) as policy:
                followers = replace(followers, on_heard=policy.on_heard)
                tape = await self._engine.place(pacing.target, dialling, orders, pacing.stop, followers)
            if (wait_s := pacing.readiness.wait_s(tape)) is None:
                break
            await asyncio.wait([pacing.stop], timeout=wait_s)
            await pacing.pacer.wait(pacing.stop)
            on_redial()
        if dials > 1 and tape.length:
            tape.notes.insert(0, (0, Note("connection", f"the target was ready at dial {dials}")))
        elif dials > 1 and not pacing.stop.done():
            waited = f'It was dialled {dials} times within its "ready_timeout".'
            tape.ending = replace(tape.ending, detail=f"{tape.ending.detail} {waited}")
        return tape

    async def _verify(
        self, call: PlannedCall, from_setup: dict[str, str], tape: Tape, stop: asyncio.Future[Ending]
    ) -> Verification | None:
        """A call that we or the line cut short is not verified, since the agent had no chance to finish."""
        is_complete = tape.ending.is_the_agents or tape.ending.reason == "caller_hung_up"
        if not (name := call.scenario.verify) or not is_complete:
            return None
        try:
            return await unless_stopped(partial(verify, self._hook(name), call, from_setup, tape), stop)
        except (CallFailed, InputError, ValueError) as error:
            why = error.ending.detail if isinstance(error, CallFailed) else error
            return Verification(name, None, f'The verify hook "{name}" gave no answer. {why}')

    async def score(
        self, call: PlannedCall, placed: PlacedCall, analysis: AnalysisOptions, run_folder: Path, pool: Pool = ()
    ) -> CallResult:
        folder, tape = run_folder.absolute() / call.path, placed.tape
        in_a_scorer = self._scorers.run_retrying
        async with self._scoring.take(call.owner):
            try:
                if placed.audio_key:
                    score = await in_a_scorer(score_encrypted, folder, tape, analysis, placed.audio_key, pool)
                else:
                    score = await in_a_scorer(score_folder, folder, tape, analysis, pool)
            except Exception as error:  # the other calls of the run are still worth having
                log.error("scoring failed", call_id=call.id, exc_info=True)
                cause = f"{type(error).__name__}: {text_of_error(error, folder)}"
                why = Gate(analysis.secrets).redacted(f"The call could not be scored: {cause}")
                advice = "" if placed.audio_key else f". Once that is mended, {SCORE_IT_AGAIN}"
                score = unscored(tape, Ending("simulator_error", why.rstrip(".") + advice))
            with suppress(OSError):
                (folder / ENCRYPTED_FILE).unlink()
            result = placed.result(call, score, run_folder)
            if improvised_lines(tape):
                try:
                    await in_a_scorer(save_as_rules, folder, call.scenario, placed.from_setup, score.verdict)
                    result.saved_scenario = (call.path / SAVED_FILE).as_posix()
                except Exception:  # its score stands
                    log.exception("an improvised call could not be saved as rules", call_id=call.id)
        return result

    async def score_again(
        self, call: PlannedCall, result: CallResult, analysis: AnalysisOptions, run_folder: Path, pool: Pool
    ) -> CallResult:
        """Scores with a larger pool of tries. The result stands if the call held a secret, or if scoring fails."""
        if analysis.secrets:
            return result
        folder = run_folder.absolute() / call_path(result.id)
        try:
            async with self._scoring.take(call.owner):
                score = await self._scorers.run_retrying(_score_folder_again, folder, analysis, pool)
        except Exception:
            log.exception("scoring again failed", call_id=result.id)
            return result
        return result.model_copy(update=dict(score))


def _score_folder_again(folder: Path, analysis: AnalysisOptions, pool: Pool) -> Score:
    return score_folder(folder, Tape.load(folder), analysis, pool, again=True)
