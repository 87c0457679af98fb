"""The routes of a service whose only target is down, so that its runs end at once."""

import hashlib
import http.client
import io
import json
import socket
import time
from contextlib import closing
from urllib.parse import urlsplit

import av
import numpy as np
import pytest
from openapi_spec_validator import validate

from tests.support import live
from tests.support.live import ONE_LINE, wait_for, write_config, write_scenario
from tests.support.sound import speech, write_wav

RUN = {"target": "down", "scenarios": ["call"], "transcribe": False}


@pytest.fixture(scope="module")
def backend():
    with live.backend() as server:
        yield server


@pytest.fixture(scope="module")
def idle(tmp_path_factory, backend):
    folder = tmp_path_factory.mktemp("idle")
    down = f"sip:agent@127.0.0.1:{live.free_port()}"
    targets = {"down": down, "slow": {"url": down, "ready_timeout": "5m", "max_calls": 1}}
    yearly = {"yearly": RUN | {"cron": "0 9 29 2 *", "timezone": "Asia/Tokyo"}}
    write_config(
        folder,
        targets,
        backend.url,
        schedules=yearly,
        alerts={"on-call": {"kind": "slack", "url": backend.url}},
        service={"max_queued_runs": 3},
    )
    write_scenario(folder / "scenarios", ONE_LINE)
    write_scenario(folder, ONE_LINE, "private")
    write_wav(folder / "private.wav", speech("Hello."))
    with live.service(folder, token="token") as service:
        yield service


def field_of(reply):
    status, problem = reply
    assert problem["status"] == status
    return status, problem["errors"][0]["field"]


def exchange(service, method, path, body=None, headers=None):
    """With the reply's headers. A body that is an iterator is sent in chunks."""
    with closing(http.client.HTTPConnection(urlsplit(service.url).netloc, timeout=150)) as connection:
        connection.request(method, path, body, {"Authorization": "Bearer token"} | (headers or {}))
        reply = connection.getresponse()
        return reply.status, reply.headers, reply.read()


def run_with(members):
    return f"{json.dumps(RUN)[:-1]}, {members}}}".encode()


def test_the_description_is_valid_and_the_token_guards_every_route_in_it_that_holds_data(idle):
    validate(description := idle.get("/openapi.json"))
    wrong = {"Authorization": "Bearer nope"}
    routes = [(method.upper(), path) for path, methods in description["paths"].items() for method in methods]
    unguarded = [path for method, path in routes if idle.request(path, None, wrong, method)[0] != 401]
    assert (unguarded, ("POST", "/v1/runs") in routes) == (["/", *["/session"] * 3, "/healthz", "/readyz"], True)


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"target": "sip:someone@127.0.0.1:9"}, "target"),
        ({"target": "dwon"}, "target"),
        ({"scenarios": ["../private.json"]}, "scenarios[0]"),
        ({"scenarios": ["private.json"]}, "scenarios[0]"),
        ({"scenarios": ["${HOME}"]}, "scenarios[0]"),
        *(
            ({"scenarios": [{"steps": [{"say": "Hi.", "audio": audio}]}]}, "scenarios[0].steps[0].audio")
            for audio in ("../private.wav", "http://127.0.0.1:9/a.wav", f"sha256:{'0' * 64}", "sha256:../../a")
        ),
        (
            {"scenarios": [{"variants": [{"scenario": {"steps": [{"say": "Hi.", "audio": "../private.wav"}]}}]}]},
            "scenarios[0].variants[0].scenario.steps[0].audio",
        ),
        ({"scenarios": [{"steps": [{"wait": 3}]}]}, "scenarios[0].steps[0].wait"),
        ({"thresholds": ["backend.scors.csat: min>1"]}, "thresholds.backend.scors.csat"),
        ({"repeat": 100_001}, "repeat"),
        ({"thresholds": {"stop_latency": "max<1"}}, "thresholds.stop_latency"),
    ],
)
def test_a_run_or_a_schedule_is_confined_and_its_problem_names_the_field(idle, change, field):
    assert field_of(idle.request("/v1/runs", RUN | change)) == (422, field)
    assert field_of(idle.request("/v1/schedules", RUN | change | {"name": "a", "cron": "@daily"})) == (422, field)


def test_an_idempotency_key_starts_one_run_and_no_variable_is_expanded(idle):
    body, key = RUN | {"labels": {"home": "${HOME}"}}, {"Idempotency-Key": "build-17"}
    (_, first), (_, again) = (idle.request("/v1/runs", body, key) for _ in range(2))
    assert (first["id"], first["labels"]) == (again["id"], {"home": "${HOME}"})
    assert idle.request("/v1/runs", body | {"repeat": 2}, key)[0] == 409
    run = idle.finished_run(first["id"])
    assert (run["verdict"], [call["end_reason"] for call in run["calls"]]) == ("error", ["unreachable"])


def test_runs_and_calls_are_paged_and_filtered(idle):
    ids = [idle.finished_run(idle.start_run(**RUN, repeat=n, labels={"pr": 7, "n": n}))["id"] for n in (1, 2, 3)]
    first = idle.get("/v1/runs?label=pr=7&verdict=error&limit=2")
    last = idle.get(f"/v1/runs?label=pr=7&limit=2&cursor={first['next']}")
    assert ([run["id"] for run in first["runs"] + last["runs"]], last["next"]) == (ids[::-1], None)
    assert [len(idle.get(f"/v1/runs?label=pr=7&{also}")["runs"]) for also in ("label=n=2", "verdict=pass")] == [1, 0]
    calls = idle.get(f"/v1/runs/{ids[2]}/calls?limit=2")
    rest = idle.get(f"/v1/runs/{ids[2]}/calls?cursor={calls['next']}")
    assert calls["calls"] + rest["calls"] == idle.get(f"/v1/runs/{ids[2]}")["calls"]
    assert field_of(idle.request("/v1/runs?verdict=passed")) == (400, "verdict")
    assert [idle.request(f"/v1/runs/{ids[0]}", method=method)[0] for method in ("DELETE", "GET")] == [204, 404]


def test_a_full_queue_is_refused_and_a_cancel_makes_room(idle):
    ids = [idle.start_run(**RUN | {"target": "slow"}) for _ in range(3)]
    status, problem = idle.request("/v1/runs", RUN)
    assert (status, "max_queued_runs" in problem["detail"]) == (429, True)
    wait_for(lambda: b'ringtest_queued_calls{target="slow"} 2.0' in idle.get("/metrics"))
    assert idle.request(f"/v1/runs/{ids[0]}", method="DELETE")[0] == 409
    for run_id in reversed(ids):
        assert idle.request(f"/v1/runs/{run_id}/cancel", method="POST")[0] == 200
    runs = [idle.get(f"/v1/runs/{run_id}?wait=100") for run_id in ids]
    assert [(run["status"], run["verdict"] == "pass") for run in runs] == [("cancelled", False)] * 3
    idle.finished_run(idle.start_run(**RUN))


@pytest.mark.parametrize("request_line", ["POST /v1/runs", f"PUT /v1/clips/{'0' * 64}", "POST /v1/replays"])
def test_an_oversized_body_is_refused_before_it_is_sent(idle, request_line):
    with socket.create_connection(("127.0.0.1", urlsplit(idle.url).port), 60) as connection:
        headers = "Host: a\r\nAuthorization: Bearer token\r\nContent-Length: 2000000000"
        connection.sendall(f"{request_line} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ('"thresholds": ["answered: rate>=1"], "thresholds": []', '"thresholds" is given twice'),
        ('"labels": {"a": NaN}', "NaN is not a number"),
        ('"labels": {"a": -Infinity}', "-Infinity is not a number"),
    ],
)
def test_json_that_could_be_read_in_two_ways_is_refused(idle, members, cause):
    status, problem = idle.request("/v1/runs", run_with(members))
    assert (status, cause in problem.get("detail", "")) == (400, True)


def test_a_number_keeps_its_digits_as_text_and_a_byte_order_mark_is_skipped(idle):
    _, run = idle.request("/v1/runs", b"\xef\xbb\xbf" + run_with('"rate": 2.50, "labels": {"version": 1.10}'))
    assert idle.finished_run(run["id"])["labels"] == {"version": "1.10"}
    assert field_of(idle.request("/v1/runs", run_with('"rate": 1e999'))) == (422, "rate")


@pytest.mark.parametrize("request_line", ["POST /v1/runs", f"PUT /v1/clips/{'0' * 64}", "POST /v1/replays"])
def test_a_body_that_is_not_in_its_stated_encoding_is_the_clients_fault(idle, request_line):
    status, _, problem = exchange(idle, *request_line.split(), b"plain words", {"Content-Encoding": "gzip"})
    assert (status, b"Content-Encoding" in problem) == (400, True)


def form(*parts):
    lines = (f'--cut\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n' for name, value in parts)
    return f"{''.join(lines)}--cut--\r\n".encode(), {"Content-Type": "multipart/form-data; boundary=cut"}


def test_an_option_or_a_file_that_is_given_twice_is_refused(idle):
    replies = [
        idle.request("/v1/runs?verdict=pass&verdict=fail"),
        idle.request("/v1/replays?end=1s&end=2s", b"audio"),
        idle.request("/v1/replays?end=1s", *form(("end", "2s"))),
        idle.request("/v1/replays", *form(("recording", "one"), ("recording", "two"))),
    ]
    assert list(map(field_of, replies)) == [(400, "verdict"), (400, "end"), (400, "end"), (400, "recording")]


def test_an_option_of_a_form_is_read_whole_when_it_comes_in_pieces(idle):
    body, headers = form(("name", "smoke and more words"))

    def slowly():
        for piece in body.partition(b" and more words"):
            yield piece
            time.sleep(0.2)

    status, _, problem = exchange(idle, "POST", "/v1/replays", slowly(), headers)
    assert field_of((status, json.loads(problem))) == (422, "name")  # "smoke" alone is taken, which is a 409


def test_a_clip_is_stored_only_if_it_is_audio_and_has_that_hash(idle, tmp_path):
    def put(content, named_as=None):
        return idle.request(f"/v1/clips/{hashlib.sha256(named_as or content).hexdigest()}", content, method="PUT")

    wav = write_wav(tmp_path / "a.wav", speech("Hello.")).read_bytes()
    assert [put(wav, b"other")[0], put(b"#EXTM3U\nhttp://127.0.0.1:9/")[0]] == [422, 422]
    status, clip = put(wav)
    assert put(wav) == (200, clip)
    run = idle.finished_run(idle.start_run(**RUN | {"scenarios": [{"steps": [{"say": "Hi.", **clip}]}]}))
    assert (status, run["error"], len(run["calls"])) == (201, None, 1)
    as_a_voice = {"persona": {"voice": f"{clip['audio']}/a.onnx"}, **ONE_LINE}
    assert idle.request("/v1/runs", RUN | {"scenarios": [as_a_voice]})[0] == 422


def test_an_experiment_states_its_budget_and_owes_no_delivery(idle):
    status, run = idle.request("/v1/runs", RUN | {"experiment": "compare", "against": ["down"], "budget": 30})
    assert (status, run["planned_calls"], len(idle.finished_run(run["id"])["calls"])) == (202, 30, 1)
    assert idle.get(f"/v1/deliveries?run_id={run['id']}")["deliveries"] == []


def test_only_the_files_of_a_runs_windows_are_served_as_such(idle):
    path = f"runs/{idle.finished_run(idle.start_run(**RUN))['id']}/windows"
    (audio := idle.log.parent / "ringtest-data" / path / "audio").mkdir(parents=True)
    (audio / "a b.wav").write_bytes(b"RIFF")
    assert idle.get(f"/v1/{path}") == {"files": ["windows/audio/a b.wav"]}
    assert idle.get(f"/v1/{path}/audio/a%20b.wav") == b"RIFF"
    assert [idle.request(f"/v1/{path}/{name}")[0] for name in ("1.yaml", "..%2Fresult.json")] == [404, 404]


@pytest.mark.parametrize(("scenarios", "repeat", "field"), [(11, 1, "scenarios[10]"), (1, 11, "repeat")])
def test_too_many_calls_are_refused_before_any_matrix_is_written_out(idle, scenarios, repeat, field):
    values = list(range(100))
    invalid_once_written_out = {"steps": [{"wait": "{{a}}{{b}}"}], "matrix": {"a": values, "b": values}}
    reply = idle.request("/v1/runs", RUN | {"scenarios": [invalid_once_written_out] * scenarios, "repeat": repeat})
    assert (field_of(reply), "the limit is 100,000" in reply[1]["detail"]) == ((422, field), True)


def test_a_clip_over_two_hours_is_refused_though_it_states_no_length(idle):
    flac = io.BytesIO()
    with av.open(flac, "w", format="flac") as container:
        stream = container.add_stream("flac", rate=100, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 100 * 7300), np.int16), format="s16", layout="mono")
        silence.rate = 100
        container.mux([*stream.encode(silence), *stream.encode(None)])
    flac.getbuffer()[22:26] = bytes(4)  # the count of samples, as a writer to a pipe leaves it
    path = f"/v1/clips/{hashlib.sha256(flac.getvalue()).hexdigest()}"
    status, problem = idle.request(path, flac.getvalue(), method="PUT")
    assert (status, problem.get("detail")) == (422, "The body is longer than the limit of 2 hours")


def test_schedules_are_created_changed_and_deleted_but_not_those_of_the_config(idle):
    schedule = RUN | {"name": "leap", "cron": "0 0 29 2 *", "alert": "on-call"}
    assert [idle.request("/v1/schedules", schedule)[0] for _ in range(2)] == [201, 409]
    leap, yearly = idle.get("/v1/schedules")["schedules"]
    assert yearly["state"]["next_tick"].endswith("-02-29T00:00:00Z")
    assert idle.request("/v1/schedules/leap", leap | {"repeat": 2}, method="PUT")[1]["repeat"] == 2
    _, paused = idle.request("/v1/schedules/leap", {"paused": True}, method="PATCH")
    assert (paused["repeat"], paused["state"]["next_tick"]) == (2, None)
    idle.request("/v1/schedules/leap", {"alert": {"confirm": 2}}, method="PATCH")
    assert idle.get("/v1/schedules/leap")["alert"] == {"to": ["on-call"], "confirm": 2, "repeat_after": None}
    assert [idle.request(f"/v1/schedules/{name}", method="DELETE")[0] for name in ("yearly", "leap", "leap")] == [
        409,
        204,
        404,
    ]


def test_a_put_says_whether_it_made_the_schedule(idle):
    schedule = RUN | {"cron": "0 0 29 2 *"}
    statuses = [idle.request("/v1/schedules/new", schedule, method=method)[0] for method in ("PUT", "PUT", "DELETE")]
    assert statuses == [201, 200, 204]


def test_a_range_is_served_only_to_a_plain_get_and_one_past_the_end_is_told_the_length(idle):
    run = idle.finished_run(idle.start_run(**RUN))
    path = f"/v1/runs/{run['id']}/calls/{run['calls'][0]['id']}/sip.txt"
    whole, part = idle.get(path), {"Range": "bytes=2-5"}
    assert exchange(idle, "GET", path, None, part)[::2] == (206, whole[2:6])
    assert exchange(idle, "GET", path, None, part | {"If-Range": '"older"'})[::2] == (200, whole)
    status, headers, _ = exchange(idle, "HEAD", path, None, part)
    assert (status, headers["Content-Length"]) == (200, str(len(whole)))
    status, headers, _ = exchange(idle, "GET", path, None, {"Range": f"bytes={len(whole)}-"})
    assert (status, headers["Content-Range"]) == (416, f"bytes */{len(whole)}")


@pytest.mark.parametrize(
    ("method", "token", "header", "value"),
    [
        ("GET", "token", "Content-Type", "text/plain; version=0.0.4; charset=utf-8"),
        ("GET", "wrong", "WWW-Authenticate", 'Bearer realm="ringtest"'),
        ("POST", "token", "Allow", "GET,HEAD"),
    ],
)
def test_a_scraper_is_told_the_format_or_what_to_send_instead(idle, method, token, header, value):
    assert exchange(idle, method, "/metrics", None, {"Authorization": f"Bearer {token}"})[1][header] == value


def test_a_delivery_that_failed_is_listed_and_can_be_sent_again(idle, backend):
    backend.statuses.append(410)
    run_id = idle.finished_run(idle.start_run(**RUN))["id"]
    (failed,) = idle.get(f"/v1/deliveries?status=failed&run_id={run_id}")["deliveries"]
    assert (failed["backend"], failed["error"]) == ("scores", "HTTP 410")
    assert b'ringtest_unsent_deliveries{backend="scores",status="failed"} 1.0' in idle.get("/metrics")
    assert idle.request("/v1/deliveries/resend", {}) == (202, {"deliveries": 1})
    wait_for(lambda: idle.get(f"/v1/runs/{run_id}")["calls"][0]["deliveries"]["scores"]["status"] == "delivered")
    ids = [headers["webhook-id"] for headers, body in backend.received if json.loads(body)["data"]["run_id"] == run_id]
    assert (len(ids), len(set(ids))) == (2, 1)
