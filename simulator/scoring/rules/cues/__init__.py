"""Did the agent yield to a cue, or hold? `tries` says what was seen, `probabilities` weighs it, `outcomes` decides."""
