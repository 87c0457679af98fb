"""Calls to SIP programs that we did not write. The cases in tests/sip_peers run together, once."""

import asyncio
import json

import pytest
from filelock import FileLock

from tests.sip_peers import finding_the_way, killed, listening, mischief, with_baresip, with_kamailio, with_sipp
from tests.sip_peers.lab import cases_in
from tests.sip_peers.running import assert_passed, run_all

pytestmark = pytest.mark.timeout(400)
NAMES = cases_in(finding_the_way, killed, listening, mischief, with_baresip, with_kamailio, with_sipp)


@pytest.fixture(scope="module")
def found(shared_folder, program):
    for name in ("sipp", "baresip", "kamailio"):
        program(name)
    folder = shared_folder / "sip"
    with FileLock(shared_folder / "sip.lock"):
        if not folder.exists():
            folder.mkdir()
            (folder / "found.json").write_text(json.dumps(asyncio.run(run_all(folder, NAMES))))
    return json.loads((folder / "found.json").read_text())


@pytest.mark.parametrize("name", NAMES)
def test_the_peer_is_content(found, name):
    assert_passed(found, name)


def test_no_call_leaves_a_socket_open_or_an_error_unhandled(found):
    assert (found["unhandled"], found["left"]) == ([], [])
