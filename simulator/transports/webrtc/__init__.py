"""WebRTC on aiortc, with any signalling. Start at wire.py."""
