"""The reference agent: known timing, and a switch for each fault."""
