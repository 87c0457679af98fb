"""Turns a call's tape and observations into samples, findings and a verdict. It reads no audio and runs no model.

Start at `score.py`. To learn why a call failed, look up its `decided_by` in `rules/verdicts.py`, its finding's
`metric` in `metrics/`, and a cue's `decided_by` in `rules/cues/outcomes.py`.
"""
