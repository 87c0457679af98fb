# For a machine that cannot get Piper's German voice. Kokoro was not trained on German.
voice: kokoro:if_sara
language: de
