"""The callers battery with four voices, against reference agents. The benchmark runs all of it."""

import pytest
import yaml

from simulator.spec.loading.library import CALLERS_BATTERY
from tests.support.batteries import findings_of, run_virtually
from tests.support.groups import group, worse_in

pytestmark = pytest.mark.slow

FOUR = ["home-worker", "cafe-regular", "speakerphone-manager", "nurse"]  # three are Piper's, which renders sooner
REPLIES = ("Very well I will arrange a new one.", "All is in order.")


def run_with(folder, changes, **agent):
    personas = [{"like": FOUR, "noise": "none"}, {"like": FOUR, "noise": "none"} | changes]
    file = folder / "callers.yaml"
    file.write_text(yaml.dump(yaml.safe_load(CALLERS_BATTERY.read_text()) | {"matrix": {"persona": personas}}))
    return run_virtually(folder, str(file), greeting="Hello, how may I help?", replies=REPLIES, **agent)


def test_an_agent_that_is_deaf_in_noise_fails_that_group_alone(tmp_path):
    result = run_with(tmp_path, {"noise": {"bed": "car", "snr_db": 10}}, min_snr_db=15)
    assert (result.verdict, worse_in(result.groups)) == ("fail", [("surroundings: car at 10 dB", "answered")])
    assert {each.answered.rate for each in result.groups if each.tag in ("accent", "sex")} == {0.5}  # none stands out


def test_an_agent_that_jumps_in_cuts_off_those_who_pause_and_a_patient_one_nobody(tmp_path):
    hasty = run_with(tmp_path, {"habits": ["groups-digits"]}, faults=["jumps-in"])
    assert (hasty.verdict, worse_in(hasty.groups)) == ("fail", [("habit: groups-digits", "cut_off")])
    patient = run_with(tmp_path, {"habits": ["groups-digits"]})
    assert (patient.verdict, findings_of(patient), worse_in(patient.groups)) == ("pass", "", [])
    assert group(patient, "habit: groups-digits").cut_off.lines == 8
