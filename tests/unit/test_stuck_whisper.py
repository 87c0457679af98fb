import numpy as np
import pytest

from simulator.speech.recognition import is_stuck


@pytest.mark.parametrize(
    ("text", "stuck"),
    [("dov'è " * 40, True), ("No, no, no, no. Not that one.", False), ("It is " + "0 " * 14, False)],
)
def test_one_word_over_and_over_is_a_loop_even_at_a_speakers_pace(text, stuck):
    assert is_stuck(text, np.zeros(16_000 * 12, np.float32)) == stuck
