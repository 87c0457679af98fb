"""Audio: codecs/, dsp/ and vad/. Start at samples.py for the units, and at phrase.py for what the VAD finds."""
