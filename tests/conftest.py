import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_clip_cache(tmp_path_factory):
    """Fresh for each run, so that a stale clip never hides a change in rendering. Workers share it."""
    base = tmp_path_factory.getbasetemp()
    os.environ["RINGTEST_CACHE"] = str((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache")
    os.environ.pop("RINGTEST_API_TOKEN", None)


@pytest.fixture
def program():
    def find(name):
        if path := shutil.which(name):
            return path
        missing = pytest.fail if os.environ.get("RINGTEST_REQUIRE_PROGRAMS") else pytest.skip
        return missing(f"{name} is not installed")

    return find


@pytest.fixture
def recordings():
    if "RINGTEST_RECORDINGS" not in os.environ:
        pytest.skip("RINGTEST_RECORDINGS does not name a folder of real calls")
    return Path(os.environ["RINGTEST_RECORDINGS"])


@pytest.fixture
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path
