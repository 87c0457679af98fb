"""A scripted stand-in for an OpenAI-compatible server, on loopback. It proves our side alone."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.requests.append((self.path, self.headers, json.loads(body) if body[:1] == b"{" else body))
            status, reply = replies.pop(0) if len(replies) > 1 else replies[0]
            content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Type", "audio/pcm" if isinstance(reply, bytes) else "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
