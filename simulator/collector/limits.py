"""The limits on what an agent may send. Each call has its own allowance."""

MAX_EXPORT_BYTES = 20 * 2**20  # once inflated, as the OTLP specification recommends
MAX_TOOL_REQUEST_BYTES = 1_000_000
MAX_SPANS = 20_000  # of one call
MAX_SPANS_BYTES = 64_000_000
MAX_WAITING_EXPORTS = 100  # of one sender
TOOL_REQUESTS_PER_S = 50
MAX_RUNNING_TOOLS = 100
EXPORTS_PER_S = 200

_BURST_S = 2


class TokenBucket:
    def __init__(self, per_s: float) -> None:
        self._per_s, self._tokens, self._filled_ns = per_s, per_s * _BURST_S, 0

    def take(self, now_ns: int, cost: float = 1) -> bool:
        gained = max(0, now_ns - self._filled_ns) / 1e9 * self._per_s
        self._tokens, self._filled_ns = min(self._tokens + gained, self._per_s * _BURST_S), max(now_ns, self._filled_ns)
        if is_allowed := self._tokens >= cost:
            self._tokens -= cost
        return is_allowed
