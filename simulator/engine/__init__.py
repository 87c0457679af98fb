"""Places calls and keeps the real-time clock. Start at engine.py for signalling, and at batch.py for the 20 ms tick."""
