"""The rules that apply to every call. `verdicts` decides the call, and `cues/outcomes` decides each cue."""
