"""A web page in Chromium, with the caller as its microphone."""
