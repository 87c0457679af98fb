"""The `ringtest` fixture, and what it notes of each test's runs."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pytest

    from pytest_ringtest.watched_run import WatchedRun
    from simulator.api.options import GivenScenarios
    from simulator.spec.loading.python_data import DictScenario

_NO_TARGET = 'there is no target. Pass --ringtest-target, set "ringtest_target" in pytest\'s config, or give target=.'
_MAX_NAME_CHARACTERS = 150
_MAX_FOLDER_CHARACTERS = 60


@dataclass
class Placement:
    """The runs of one test, with those of its fixtures."""

    name: str  # of a dict that has none
    folder: Path  # of the test's file
    runs: list[WatchedRun] = field(default_factory=list)  # that no report has been made of yet
    refusals: list[BaseException] = field(default_factory=list)  # why a run gave no result


class Ringtest:
    def __init__(self, config: pytest.Config, current: Callable[[], Placement]) -> None:
        self._config, self._current = config, current

    def run(self, scenario: GivenScenarios, target: str | None = None, **options: Any) -> WatchedRun:
        """As `simulator.run`. If the run does not pass, nor does the test, unless it reads the result's `verdict`."""
        __tracebackhide__ = True
        import simulator

        with self._placing(scenario, target, options) as (arguments, keep):
            return keep(simulator.run(**arguments))

    async def run_async(self, scenario: GivenScenarios, target: str | None = None, **options: Any) -> WatchedRun:
        """As `run`. The test's loop goes on meanwhile, and an async `setup` or `verify` runs on it."""
        __tracebackhide__ = True
        import simulator

        with self._placing(scenario, target, options) as (arguments, keep):
            return keep(await simulator.run_async(**arguments))

    @contextmanager
    def _placing(
        self, scenario: GivenScenarios, target: str | None, options: dict[str, Any]
    ) -> Iterator[tuple[dict[str, Any], Callable[[Any], WatchedRun]]]:
        __tracebackhide__ = True
        from pytest_ringtest.watched_run import WatchedRun
        from simulator import FinishedRun, InputError
        from simulator.api.options import listed_scenarios

        placement = self._current()

        def keep(result: FinishedRun) -> WatchedRun:
            placement.runs.append(watched := WatchedRun.watching(result))
            return watched

        try:
            if not (target := target or self._config.getoption("ringtest_target") or self._ini("ringtest_target")):
                raise InputError(_NO_TARGET)
            name = re.sub(r"\{(?=\{)", "{ ", placement.name)[:_MAX_NAME_CHARACTERS]  # "{{" would be a variable
            listed = listed_scenarios(scenario, name, placement.folder)
            scenarios = [_beside_the_test(each, placement.folder) for each in listed]
            defaults = {"out": self._new_folder(placement.name), "config": self._config_file()}
            given = {key: value for key, value in options.items() if value is not None or key not in defaults}
            yield {"scenarios": scenarios, "target": target, **defaults, **given}, keep
        except BaseException as error:  # pytest-timeout's too
            placement.refusals.append(error)
            raise

    def _ini(self, name: str) -> str:
        return str(self._config.getini(name))

    def _path(self, option: str) -> Path | None:
        """A test may change the working directory, so none of these rests on it."""
        if given := self._config.getoption(option):
            return self._config.invocation_params.dir / str(given)
        beside = self._config.inipath.parent if self._config.inipath else self._config.rootpath
        return beside / given if (given := self._ini(option)) else None

    def _config_file(self) -> Path | None:
        from simulator.spec.config.config import DEFAULT_FILES

        folders = (Path.cwd(), self._config.invocation_params.dir, self._config.rootpath)
        files = (folder / name for folder in folders for name in DEFAULT_FILES)
        return self._path("ringtest_config") or next(filter(os.path.isfile, files), None)

    def _new_folder(self, name: str) -> Path:
        from simulator.api.options import RUNS_FOLDER

        plain = re.sub(r"[^A-Za-z0-9_]+", "-", name)[:_MAX_FOLDER_CHARACTERS].strip("-")
        runs = self._path("ringtest_out") or self._config.invocation_params.dir / RUNS_FOLDER
        return runs / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{plain}-{os.urandom(3).hex()}"


def _beside_the_test(scenario: str | DictScenario, folder: Path) -> str | DictScenario:
    """A bare name is left alone, since a folder of tests may share it."""
    is_a_path = isinstance(scenario, str) and bool(Path(scenario).suffix or scenario.startswith("."))
    return str(folder / str(scenario)) if is_a_path and os.path.exists(folder / str(scenario)) else scenario
