"""`simulator.run`, `simulator.score` and `simulator.replay`, which the commands use too. Start at `run`."""
