import pytest

from tests.support.real_calls import REAL_CHECKS


@pytest.mark.parametrize("check", REAL_CHECKS)
def test_real_recordings_agree_with_their_labels(recordings, check):
    rows = list(check(recordings))
    assert rows
    assert [row for row in rows if not row.is_right] == []
