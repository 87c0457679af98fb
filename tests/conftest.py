import hashlib
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from simulator.agent.phrases import speech_in
from simulator.spec.scenario.persona import Persona
from simulator.spec.targets import TRANSPORTS
from simulator.speech.piper import synthesise
from simulator.speech.whisper_files import model_folder
from tests.support import servers
from tests.support.namespace import namespace
from tests.support.transcripts import remember_transcripts

pytest_plugins = ["pytester"]
pytest.register_assert_rewrite("tests.sip_peers")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
remember_transcripts()


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """The same for every worker."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session", autouse=True)
def _own_cache_and_no_keys():
    os.environ["RINGTEST_CACHE"] = os.environ.get("RINGTEST_TEST_CACHE") or str(_cache_for_this_source())
    kinds = [each.target for each in TRANSPORTS.built_in().values()]
    variables = {name for kind in kinds for names in kind.environment.values() for name in names}
    for name in ("RINGTEST_API_TOKEN", "RINGTEST_HOOK_SECRET", *variables):
        os.environ.pop(name, None)


def _cache_for_this_source():
    """Every run of the same source shares one, and a stale clip or transcript never hides a change."""
    root = Path(__file__).parent.parent
    sources = [*sorted((root / "simulator").rglob("*.py")), root / "constraints.txt"]
    cache = root / "build" / "test-cache" / hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:16]
    for stale in set(cache.parent.glob("*")) - {cache}:
        shutil.rmtree(stale, ignore_errors=True)
    return cache


def _missing(what):
    (pytest.fail if os.environ.get("RINGTEST_REQUIRE_PROGRAMS") else pytest.skip)(what)


@pytest.fixture(scope="session")
def program():
    os.environ["PATH"] += ":/usr/sbin"  # where Debian puts Kamailio
    return lambda name: shutil.which(name) or _missing(f"{name} is not installed")


@pytest.fixture(scope="session")
def tool():
    """A program that Debian lacks, and that .ci/run can get only with micromamba."""
    missing = pytest.fail if os.environ.get("RINGTEST_REQUIRE_TOOLS") else pytest.skip
    return lambda name: shutil.which(name) or missing(f"{name} is not installed")


@pytest.fixture(scope="module")
def in_namespace(program):
    """The words that run a command where it can reach nothing but itself."""
    program("unshare")
    for voice in (speech_in("en").voice, Persona().voice):  # nothing can be downloaded there
        synthesise("Hello.", voice, 1)
    model_folder()
    with namespace() as enter:
        yield enter or _missing("this machine makes no network namespace")


@pytest.fixture(scope="session")
def postgres(program):
    servers.put_postgres_on_the_path()
    program("initdb")
    with servers.postgres() as server:
        yield server


@pytest.fixture
def recordings():
    if "RINGTEST_RECORDINGS" not in os.environ:
        pytest.skip("RINGTEST_RECORDINGS does not name a folder of real calls")
    return Path(os.environ["RINGTEST_RECORDINGS"])


@pytest.fixture
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path
