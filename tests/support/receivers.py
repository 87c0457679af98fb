"""Stand-ins for the scoring vendors and GitHub, written from their SDKs and docs. They prove our side alone."""

import json

from tests.support.http_server import http_server


def receiver(answer):
    """`answer(request)` gives JSON, or a status with JSON and perhaps headers."""

    def as_json(request):
        reply = answer(request)
        status, content, *headers = reply if isinstance(reply, tuple) else (200, reply)
        return status, json.dumps(content).encode(), dict(*headers)

    return http_server(as_json)


def roark(request):
    def metric(slug, *values):
        return {"slug": slug, "values": [{"captureStatus": "SUCCESS", "context": "CALL"} | each for each in values]}

    if request.method == "POST":
        return 201, {"data": {"id": "roark-1"}}
    path, _, query = request.path.partition("?")
    assert path == "/v1/call/roark-1/metrics"
    talk = metric(
        "talk_share",
        {"participantRole": "agent", "value": 0.7},
        {"participantRole": "customer", "value": 0.3},
    )
    others = [metric("mood", {"value": "calm"}), metric("gap", {"context": "SEGMENT", "value": 9})]
    valueless = [
        metric("lost", {"captureStatus": "ERROR"}),
        metric("refund", {"captureStatus": "NOT_APPLICABLE"}),
        metric("pace", {"captureStatus": "DATA_MISSING", "participantRole": "customer"}),
    ]
    return {"data": [metric("resolved", {"value": True}), talk, *others, *valueless * (query == "status=all")]}


def coval(request):
    def metric(metric_id, value, status="COMPLETED"):
        return {"metric_id": metric_id, "value": value, "status": status}

    return {
        "/audio:upload": {"upload_id": "upl_1", "upload_url": f"http://{request.headers['Host']}/bucket?sig=a%2Fb"},
        "/bucket?sig=a%2Fb": {},
        "/conversations/uploaded:submit": {"uploaded_conversation": {"conversation_id": "c1", "status": "PENDING"}},
        "/conversations/uploaded/c1": {"uploaded_conversation": {"status": "COMPLETED"}},
        "/conversations/uploaded/c1/metrics": {"metrics": [metric("m1", "YES")], "next_page_token": "p 2"},
        "/conversations/uploaded/c1/metrics?page_token=p%202": {
            "metrics": [metric("m2", 1.5), metric("m3", 0, "FAILED")]
        },
    }[request.path]


def cekura(request):
    if request.path == "/observability/v1/observe/":
        return 201, {"id": 17}
    assert request.path == "/observability/v2/call-logs/17/"
    return {
        "status": "success",
        "evaluation": {"metrics": [{"name": "Instruction Follow", "score": 5}, {"name": "CSAT", "score": None}]},
    }


class Github:
    def __init__(self):
        self.issues, self.comments = [], []

    def __call__(self, request):
        number, _, below = (
            request.path.partition("?")[0].removeprefix("/repos/acme/agent/issues").strip("/").partition("/")
        )
        if below:
            self.comments.append(request.body["body"])
            return 201, {}
        if number:
            self.issues[int(number) - 1] |= request.body or {}
            return self.issues[int(number) - 1]
        if request.method == "GET":
            return [issue for issue in reversed(self.issues) if issue["state"] == "open"]
        self.issues.append(request.body | {"number": len(self.issues) + 1, "state": "open"})
        return 201, self.issues[-1]
