"""`ringtest serve` with its defaults: SQLite and the recordings in its data folder."""

import os
import random
import re
import signal
import urllib.request
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from tests.far_ends.targets import far_ends, target
from tests.support import live, receivers
from tests.support.live import DIALLED_ONCE, ONE_LINE, SHORT_AGENT, ringtest, wait_for, write_config


def test_with_no_token_it_serves_only_this_machine_and_one_service_owns_a_folder(tmp_path):
    with live.service(tmp_path) as service:
        assert service.request("/metrics")[0] == 200
        assert service.request("/metrics", headers={"Origin": "https://elsewhere.example"})[0] == 403
        second = ringtest("serve", "--port", 0, cwd=tmp_path)
    assert (second.returncode, "another ringtest service" in second.stderr) == (2, True)
    exposed = ringtest("serve", "--host", "0.0.0.0", cwd=tmp_path)
    assert (exposed.returncode, "RINGTEST_API_TOKEN" in exposed.stderr) == (2, True)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_restart_never_dials_a_call_twice_and_finishes_the_run(tmp_path, how):
    with live.agent(tmp_path, *SHORT_AGENT) as agent:
        write_config(tmp_path, {"local": agent.sip})
        with live.service(tmp_path) as service:
            run_id = service.start_run(target="local", scenarios=[{"steps": [{"wait": "2m"}]}, DIALLED_ONCE])
            wait_for(lambda: max(live.recorded_seconds(tmp_path), default=0) > 1)
            service.process.send_signal(how)
            service.process.wait(40)
        with live.service(tmp_path) as service:
            run = service.finished_run(run_id)
        assert agent.count("incoming call") == 2
    lost, whole = run["calls"]
    assert (run["verdict"], lost["end_reason"], whole["end_reason"]) == ("error", "worker_lost", "caller_hung_up")
    assert lost["duration_ms"] > 1000


def test_a_full_disk_fails_the_call_clearly_and_the_service_goes_on(tmp_path, program):
    small_disk = 'mkdir ringtest-data && mount -t tmpfs -o size=128m none ringtest-data && exec "$@"'
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    before = [program("unshare"), "--mount", *as_root, "sh", "-c", small_disk, "sh"]
    with live.agent(tmp_path, *SHORT_AGENT) as agent:
        write_config(tmp_path, {"local": agent.sip})
        with live.service(tmp_path, before=before) as service:
            data = Path(f"/proc/{service.process.pid}/cwd/ringtest-data")
            cut = service.start_run(target="local", scenarios=[{"steps": [{"wait": "2m"}]}])
            wait_for(lambda: max(live.recorded_seconds(data), default=0) > 1)
            with pytest.raises(OSError, match="No space"):
                (data / "other").write_bytes(bytes(200_000_000))
            runs = [
                service.finished_run(cut),
                service.finished_run(service.start_run(target="local", scenarios=[DIALLED_ONCE])),
            ]
            assert service.request(f"/v1/clips/{'0' * 64}", b"RIFF", method="PUT")[0] == 507
            (data / "other").unlink()
            mended = service.finished_run(service.start_run(target="local", scenarios=[DIALLED_ONCE]))
        assert (agent.count("incoming call"), mended["calls"][0]["end_reason"]) == (2, "caller_hung_up")
    for run in runs:
        (finding,) = run["calls"][0]["findings"]
        assert (run["verdict"], finding["blame"]) == ("error", "simulator")
        assert re.search("disk is full|No space left", finding["message"])


def test_a_run_waits_for_a_vendors_score_and_links_and_recordings_expire(tmp_path):
    port, looks, links = live.free_port(live.TCP), count(), []

    def slow_roark(request):
        if request.method == "POST":
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                request.body["recordingUrl"]
            ) as file:
                links.append((urlsplit(file.url), file.read(4)))
        return {"data": []} if request.method == "GET" and next(looks) < 1 else receivers.roark(request)

    with live.agent(tmp_path, *SHORT_AGENT) as agent, receivers.receiver(slow_roark) as roark:
        settings = {"public_url": f"http://127.0.0.1:{port}", "link_lifetime": "8s", "retention": "8s"}
        backends = {"roark": {"kind": "roark", "api_key": "hush-key", "base_url": roark.url}}
        write_config(tmp_path, {"local": agent.sip}, service=settings, backends=backends)
        with live.service(tmp_path, "token", port) as service:
            scenario = ONE_LINE | {"thresholds": {"backend.talk_share": "max<0.5"}, "retries": 3}
            run = service.finished_run(service.start_run(target="local", scenarios=[scenario]))
            ((link, start),) = links
            no_token = {"Authorization": ""}
            assert service.request(f"/v1/runs/{run['id']}?{link.query}", headers=no_token)[0] == 403
            wait_for(lambda: service.request(f"{link.path}?{link.query}", headers=no_token)[0] == 403)
            wait_for(lambda: service.request(f"/v1/runs/{run['id']}")[0] == 404)
    assert (start, run["verdict"], run["thresholds"][0]["value"]) == (b"RIFF", "fail", 0.7)
    assert (live.recorded_seconds(tmp_path), "hush-key" in service.log.read_text()) == ([], False)


def test_twilio_reaches_a_phone_call_through_the_services_own_port_with_no_token(tmp_path):
    twilio_port, port = live.free_port(live.TCP), live.free_port(live.TCP)
    phone = {
        name: value
        for name, value in target("tel", "healthy", twilio_port).items()
        if name not in ("bind", "public_url")
    }
    write_config(tmp_path, {"phone": phone}, service={"public_url": f"http://127.0.0.1:{port}"})
    with far_ends(tmp_path, twilio_port), live.service(tmp_path, "token", port) as service:
        run = service.finished_run(
            service.start_run(target="phone", scenarios=[ONE_LINE | {"steps": [{"wait": "100ms"}]}])
        )
        assert service.request("/twilio/unknown/stream")[0] == 404
    (call,) = run["calls"]
    assert (call["end_reason"], len(call["agent_speech"]) > 0) == ("caller_hung_up", True), call["findings"]
    assert "hush-" not in (tmp_path / "service.log").read_text()


def test_rendering_holds_up_no_other_run_ends_with_a_cancel_and_loses_no_call_when_it_fails(tmp_path):
    words = {name: [str(number) for number in random.sample(range(10**6), 10)] for name in "abc"}  # in no cache
    matrix = ONE_LINE | {"matrix": words, "steps": [{"say": "Orders {{a}}, {{b}} and {{c}}."}]}
    no_voice = ONE_LINE | {"name": "no voice", "persona": {"voice": "kokoro:af_nobody"}}
    too_short = ONE_LINE | {"name": "short", "steps": [{"say": "Yes.", "meanwhile": {"sound": "dog", "after": "9s"}}]}
    with live.agent(tmp_path, *SHORT_AGENT) as agent:
        write_config(tmp_path, {"local": {"url": agent.sip, "max_calls": 2}})
        with live.service(tmp_path) as service:
            large = service.start_run(target="local", scenarios=[matrix], concurrency=2)
            small = service.finished_run(service.start_run(target="local", scenarios=[ONE_LINE]))
            wait_for(lambda: service.get(f"/v1/runs/{large}?calls=false")["status"] == "running")
            service.request(f"/v1/runs/{large}/cancel", method="POST")
            cancelled = service.get(f"/v1/runs/{large}?wait=100")
            wait_for(lambda: not any(each.cpu_percent(0.5) for each in renderers_of(service)))
            both = (service.start_run(target="local", scenarios=[ONE_LINE, each]) for each in (no_voice, too_short))
            refused, partly = map(service.finished_run, list(both))
    assert (small["calls"][0]["end_reason"], cancelled["status"]) == ("caller_hung_up", "cancelled")
    assert len(cancelled["calls"]) < 100
    assert (refused["verdict"], refused["calls"], "unknown Kokoro voice" in refused["error"]) == ("error", [], True)
    endings = {call["scenario"]: call["end_reason"] for call in partly["calls"]}
    assert (partly["verdict"], sorted(endings.values())) == ("error", ["caller_hung_up", "simulator_error"])


def renderers_of(service):
    return [each for each in psutil.Process(service.process.pid).children() if each.name() == "rt-renderer"]
