"""What `simulator.run`, `simulator.score` and the commands of the same names share."""
