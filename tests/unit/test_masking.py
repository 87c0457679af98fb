import pytest

from simulator.redaction.credentials import mask_credentials
from simulator.tape.actions import SayAction
from simulator.tape.tape import Ending, PlayedStep, Tape


@pytest.mark.parametrize("before", ["", "Bearer ", "token%3D", "tok_"])
def test_an_issued_token_is_masked_whatever_it_follows(before):
    tape = Tape(rate=8000, ending=Ending("rejected", f"It said: {before}eyJhbGciOiJ9.hush.sig now"))
    detail = mask_credentials(tape, []).ending.detail
    assert (detail.endswith("*** now"), "eyJ" in detail, "hush" in detail) == (True, False, False)


def test_a_password_that_is_a_common_word_stays_in_the_callers_own_lines():
    line = SayAction(0, "A table by the window, please.")
    tape = Tape(
        rate=8000, ending=Ending("rejected", "Wrong: window"), actions=(line,), steps=[PlayedStep(line, 0, None)]
    )
    masked = mask_credentials(tape, ["window"])
    assert (masked.ending.detail, masked.actions, masked.steps[0].action) == ("Wrong: ***", (line,), line)
