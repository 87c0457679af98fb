"""Which setting of an agent's framework governs a probe or a finding."""
