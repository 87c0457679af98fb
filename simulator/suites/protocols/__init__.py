"""One file for each published protocol, with its trials and its tables."""

from simulator.suites.protocols import duplexact, echochain, fdb, m3, mtr

SUITES = {each.SUITE.name: each.SUITE for each in (echochain, duplexact, mtr, m3, fdb)}
TRIAL_RULES = {f"{suite.name}/{name}": rule for suite in SUITES.values() for name, rule in suite.trials.items()}
