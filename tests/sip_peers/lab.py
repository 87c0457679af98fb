"""What each case works with: ports, programs, and one Runner that places every case's calls."""

import asyncio
import inspect
import itertools
import json
import os
import re
import signal
import socket
import subprocess
from contextlib import AsyncExitStack, ExitStack, suppress
from pathlib import Path

import psutil
import trustme

from simulator.runs.execute.pacing import TargetPacing
from simulator.runs.execute.runner import Preparation
from simulator.runs.plan.plan import plan_run
from simulator.spec.config.config import load_config
from simulator.spec.config.run_request import RunOptions
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Loaded
from tests.support.virtual import scenario_of

CASES = {}
LINE = {"say": "Good morning.", "reply": False}

_BLOCK = 4  # SIPp takes its media port and the one two above it
_ports = itertools.cycle(
    range(30_000, 32_768, _BLOCK)
)  # above other tests' ports, and below those the system hands out


def case(*variants):
    """Registers `async def check(lab, *variant)`, once for each variant."""

    def register(check):
        for variant in variants or [()]:
            arguments = variant if isinstance(variant, tuple) else (variant,)
            CASES["-".join([check.__name__, *map(str, arguments)])] = check, arguments
        return check

    return register


def cases_in(*modules):
    return [name for name, (check, _) in CASES.items() if inspect.getmodule(check) in modules]


# After a stall of 500 ms a request is rightly sent again, and SIPp gives up if that crosses its answer.
_REPEAT_CROSSED_ITS_ANSWER = re.compile(r"while expecting 'ACK' \(index \d+\), received 'INVITE |an unexpected CANCEL")


class RanLate(Exception):
    """The machine was too busy, which is no fault of SIP's."""


class Shared:
    def __init__(self, runner, folder, enter):
        self.enter = enter
        self.runner, self.prepared, self.numbers = runner, {}, itertools.count(1)
        authority = trustme.CA()
        self.ca_file, self.cert_file = str(folder / "ca.pem"), str(folder / "cert.pem")
        authority.cert_pem.write_to_path(self.ca_file)
        authority.issue_cert("localhost", "127.0.0.1").private_key_and_cert_chain_pem.write_to_path(self.cert_file)


class Lab(AsyncExitStack):
    def __init__(self, shared, folder):
        super().__init__()
        folder.mkdir()
        self.shared, self.folder = shared, folder
        self.enter = shared.enter if shared else ()  # the words before each program's command

    def on_leaving(self, action):
        (self.push_async_callback if inspect.iscoroutinefunction(action) else self.callback)(action)

    def port(self):
        """The first of four free ports. Until the case ends, the last is held over TCP, so no other run takes them.

        Give a program every port that it opens. One that picks its own may take a port that is not yet in use.
        """
        for port in itertools.islice(_ports, 1000):
            with suppress(OSError), ExitStack() as claim, ExitStack() as checks:
                claim.enter_context(socket.socket()).bind(("", port + _BLOCK - 1))
                for each in range(port, port + _BLOCK):
                    checks.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(("", each))
                for each in range(port, port + _BLOCK - 1):
                    checks.enter_context(socket.socket()).bind(("", each))
                self.enter_context(claim.pop_all())
                return port
        raise AssertionError("no ports are free")

    async def start(self, command, name, port=None):
        """Returns once it has opened that port."""
        with (self.folder / f"{name}.log").open("a") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            process = subprocess.Popen(
                list(map(str, [*self.enter, *command])), cwd=self.folder, process_group=0, **streams
            )
        self.callback(_end_with_its_children, process)
        if port:
            has_open = _is_open_in_its_namespace if self.enter else _has_open
            await self.until(lambda: process.poll() is not None or has_open(process, port))
            assert not process.poll(), self.log(name)
        return process

    def log(self, name):
        return (self.folder / f"{name}.log").read_text(errors="replace")

    async def until(self, condition, seconds=40):
        async with asyncio.timeout(seconds):
            while not (result := condition()):
                await asyncio.sleep(0.1)
        return result

    async def succeeds(self, process):
        await self.until(lambda: process.poll() is not None)
        errors = [file.read_text() for file in self.folder.glob("*errors.log")]
        if process.returncode and any(_REPEAT_CROSSED_ITS_ANSWER.search(text) for text in errors):
            raise RanLate(errors)
        assert process.returncode == 0, [text[-1500:] for text in errors]

    async def prepare(self, target, steps=(LINE,), hooks=None, **options):
        """The target is read from a config file, as a user's would be."""
        (self.folder / "ringtest.yaml").write_text(json.dumps({"targets": {"t": target}, "hooks": hooks or {}}))
        target = load_config(self.folder / "ringtest.yaml").named_target("t")
        scenario = scenario_of(list(steps), **{"greeting": "none", "turn_gap": "600ms"} | options)
        plan = plan_run("t", [Loaded(scenario, Document({}))], RunOptions(transcribe=False), Document({}))
        key, shared = (scenario.model_dump_json(), *target.line_rates), self.shared
        if key not in shared.prepared:
            shared.prepared[key] = asyncio.create_task(
                shared.runner.prepare_scenario(plan.scenarios[0], Preparation(plan, target))
            )
        return target, plan, await shared.prepared[key]

    async def call(self, target, steps=(LINE,), *, stop=None, on_progress=lambda step: None, **options):
        target, plan, prepared = await self.prepare(target, steps, **options)
        call, runner = plan.call(0, next(self.shared.numbers)), self.shared.runner
        stop = stop or asyncio.get_running_loop().create_future()
        placed = await runner.place(call, prepared, TargetPacing.to(target, self.folder, stop), on_progress)
        result = await runner.score(call, placed, prepared.analysis, self.folder)
        if "ringtest itself ran" in messages_of(result):
            raise RanLate(messages_of(result))
        return result

    def ladder(self, result):
        return (self.folder / "calls" / result.id / "sip.txt").read_text()


def messages_of(result):
    return " ".join(finding.message for finding in result.findings)


def rungs_of(result):
    """As "> INVITE" and "< 200", less the 100s and any repeats."""
    rungs = [f"{'>' if rung.sent else '<'} {rung.message.split()[0]}" for rung in result.sip_ladder]
    return [rung for rung, _ in itertools.groupby(rung for rung in rungs if rung != "< 100")]


def notes_of(result, kind):
    return [event.text for event in result.line_events if event.kind == kind]


def assert_ended(result, end_reason, words=""):
    assert result.end_reason == end_reason, (messages_of(result), rungs_of(result))
    assert words in messages_of(result)
    if end_reason not in ("caller_hung_up", "agent_hung_up", "transferred", "cancelled"):
        assert (result.verdict, [finding.blame == "agent" for finding in result.findings]) == ("error", [False])


def _end_with_its_children(process):
    """Kamailio sometimes hangs on SIGTERM."""
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _has_open(process, port):
    try:
        family = [parent := psutil.Process(process.pid), *parent.children()]
        return any(each.laddr.port == port for member in family for each in member.net_connections("inet"))
    except psutil.Error:
        return False


def _is_open_in_its_namespace(process, port):
    """Over UDP. psutil sees only our own namespace."""
    with suppress(OSError):
        return f":{port:04X} " in Path(f"/proc/{process.pid}/net/udp").read_text()
    return False
