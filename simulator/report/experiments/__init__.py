"""How a probe, a hunt and a comparison are shown."""
