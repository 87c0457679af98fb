import pytest

from simulator.redaction.credentials import mask_credentials
from simulator.tape.tape import Ending, Tape


@pytest.mark.parametrize("before", ["", "Bearer ", "token%3D", "tok_"])
def test_an_issued_token_is_masked_whatever_it_follows(before):
    tape = Tape(rate=8000, ending=Ending("rejected", f"It said: {before}eyJhbGciOiJ9.hush.sig now"))
    detail = mask_credentials(tape, []).ending.detail
    assert (detail.endswith("*** now"), "eyJ" in detail, "hush" in detail) == (True, False, False)
