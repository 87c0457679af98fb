"""Works out what an agent's spans mean, and keeps only what scoring uses."""

from simulator.collector.reading.names import has_ended
from simulator.collector.reading.trace import read_trace

__all__ = ["has_ended", "read_trace"]
