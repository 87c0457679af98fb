"""The rules that apply to every call. Start at `verdicts.py` for the call, and `cues/outcomes.py` for each cue."""
