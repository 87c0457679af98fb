"""A scripted stand-in for an OpenAI-compatible server, on loopback. It proves our side alone."""

import json
from contextlib import contextmanager

from tests.support.http_server import http_server

KEY = "sk-hush-0123456789"


def completion(content):
    return 200, {"choices": [{"index": 0, "message": {"role": "assistant", "content": content}}]}


def judgement(verdict, reason="It said so."):
    return completion(json.dumps({"reason": reason, "verdict": verdict}))


REFUSAL = 401, {"error": {"message": f"Incorrect API key provided: {KEY}"}}


@contextmanager
def vendor(*replies):
    """Each reply is a status, and JSON or audio. The last is repeated."""
    replies = list(replies)

    def answer(_):
        status, reply = replies.pop(0) if len(replies) > 1 else replies[0]
        kind, content = (
            ("audio/pcm", reply) if isinstance(reply, bytes) else ("application/json", json.dumps(reply).encode())
        )
        return status, content, {"Content-Type": kind, "Retry-After-Ms": 1}

    with http_server(answer) as server:
        server.url += "/v1"
        yield server
