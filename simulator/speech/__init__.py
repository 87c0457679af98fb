"""Everything that is rendered before dialling: voices, sounds and the clip cache."""
