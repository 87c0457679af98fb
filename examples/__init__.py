"""Agents to try ringtest on. They run on this machine, and need no keys."""

import simulator  # noqa: F401  # before the frameworks import onnxruntime, since it turns off that one's telemetry
