"""Audio over a WebSocket, in any dialect. client.py opens the socket, and wire.py carries the call."""
