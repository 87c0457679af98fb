import pytest

from tests.support import live
from tests.support.cluster import Cluster


@pytest.fixture(params=["sqlite", "postgresql"])
def cluster(request, tmp_path):
    with Cluster(tmp_path, request.getfixturevalue("postgres") if request.param == "postgresql" else None) as made:
        yield made


@pytest.fixture
def agent(tmp_path):
    with live.agent(tmp_path, *live.SHORT_AGENT, "--patience", "0s") as running:
        yield running
