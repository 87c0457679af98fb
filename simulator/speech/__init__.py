"""Speech synthesis and recognition. Start at render.py for the caller's lines, and at recognition.py for Whisper."""
