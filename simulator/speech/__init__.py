"""Speech synthesis and recognition: voices, sounds, the clip cache, Whisper, and where their models come from."""
