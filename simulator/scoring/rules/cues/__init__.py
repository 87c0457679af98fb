"""Did the agent yield to a cue, or hold? `tries` says what was seen, `chances` weighs it, and `outcomes` decides."""
