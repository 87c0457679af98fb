"""The wheel holds all that the commands read, so that they work away from a checkout."""

import os
import subprocess
import sys

import pytest

from tests.support.docs import ROOT
from tests.support.packages import unpack_wheel


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    return unpack_wheel(ROOT, tmp_path_factory.mktemp("site packages"))


def files_in(folder):
    return {file.relative_to(folder) for file in folder.rglob("*") if file.is_file() and file.suffix != ".pyc"}


@pytest.mark.parametrize(
    ("source", "shipped"),
    [
        ("simulator", "simulator"),
        ("pytest_ringtest", "pytest_ringtest"),
        ("personas", "simulator/builtin/personas"),
        ("scenarios", "simulator/builtin/scenarios"),
    ],
)
def test_every_file_is_shipped(unpacked, source, shipped):
    assert len(files := files_in(ROOT / source)) > 5
    assert files - files_in(unpacked / shipped) == set()


def test_the_commands_work_from_it_in_an_empty_folder(unpacked, tmp_path):
    def python(*words):
        environment = os.environ | {"PYTHONPATH": str(unpacked)}
        done = subprocess.run([sys.executable, *words], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert python("-c", "from simulator.spec.loading.library import BUILT_IN; print(BUILT_IN)").startswith(
        str(unpacked)
    )
    python("-m", "simulator", "init")
    assert "ok  scenarios/" in python("-m", "simulator", "check")
    assert 'scenario "smoke"' in python("-m", "simulator", "check", "smoke")
