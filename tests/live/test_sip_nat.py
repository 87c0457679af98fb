"""SIP calls across a real NAT, through Kamailio and rtpengine. The cases run together, once."""

import json
import subprocess
import sys

import pytest
from filelock import FileLock

from tests.far_ends.targets import ROOT
from tests.sip_peers import beyond_a_nat
from tests.sip_peers.lab import cases_in
from tests.sip_peers.running import assert_passed

pytestmark = pytest.mark.timeout(400)


@pytest.fixture(scope="module")
def found(shared_folder, program, in_namespace):
    for name in ("sipp", "kamailio", "rtpengine", "nft"):
        program(name)
    folder = shared_folder / "nat"
    with FileLock(shared_folder / "nat.lock"):
        if not folder.exists():
            folder.mkdir()
            with (folder / "ringtest.log").open("w") as log:
                command = [*in_namespace, sys.executable, "-m", "tests.sip_peers", folder]
                subprocess.run(command, cwd=ROOT, stdout=log, stderr=log)
    assert (folder / "found.json").exists(), (folder / "ringtest.log").read_text()
    return json.loads((folder / "found.json").read_text())


@pytest.mark.parametrize("name", cases_in(beyond_a_nat))
def test_a_call_across_a_nat(found, name):
    assert_passed(found, name)


def test_no_call_leaves_a_socket_open_or_an_error_unhandled(found):
    assert (found["unhandled"], found["left"]) == ([], [])
