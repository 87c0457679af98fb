"""No container is started. The files are checked by their own tools, and the compose services run as processes."""

import json
import os
import shutil
import subprocess
import urllib.parse
import urllib.request
from contextlib import suppress
from functools import partial
from pathlib import Path

import kubernetes_validate
import pytest
from ruamel.yaml import YAML

from simulator.cli.check import check_files
from tests.support import live, servers
from tests.support.cluster import Cluster
from tests.support.live import ONE_LINE, wait_for
from tests.support.sound import speech, write_wav

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def output_of(*command, cwd=ROOT):
    keys = {"RINGTEST_API_TOKEN": "token", "POSTGRES_PASSWORD": "password"}
    done = subprocess.run(command, cwd=cwd, env=os.environ | keys, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_compose_files_are_valid(tool):
    files = ["-f", "docker-compose.yml", "-f", "deploy/compose.rtp-ports.yml"]
    services = json.loads(output_of(tool("docker-compose"), *files, "config", "--format", "json"))["services"]
    mounted = [
        each["source"] for service in services.values() for each in service.get("volumes", ()) if each["type"] == "bind"
    ]
    assert (len(services["worker"]["ports"]), all(map(os.path.exists, mounted))) == (100, True)


def test_the_manifests_fit_the_schemas_of_kubernetes(tool, monkeypatch):
    resources = list(YAML(typ="safe").load_all(output_of(tool("kubectl"), "kustomize", DEPLOY / "kubernetes")))
    for resource in resources:
        kubernetes_validate.validate(resource, "1.33", strict=True)
    assert [each["kind"] for each in resources].count("Deployment") == 2
    monkeypatch.setenv("DATABASE_URL", "postgresql://127.0.0.1/ringtest")
    monkeypatch.setenv("STORAGE_URL", "s3://bucket")
    check_files([], 1, DEPLOY / "kubernetes/ringtest.yaml")


def test_each_alert_rule_fires_on_its_fault_and_not_otherwise(program):
    output_of(program("promtool"), "check", "config", "--syntax-only", DEPLOY / "prometheus/prometheus.yml")
    assert "SUCCESS" in output_of(program("promtool"), "test", "rules", DEPLOY / "prometheus/rules.test.yml")


def test_the_example_workflow_fits_the_action(tool, tmp_path):
    for folder in (".git", ".github/workflows"):
        (tmp_path / folder).mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", tmp_path)
    workflow = (ROOT / "examples/ci/github.yml").read_text().replace("OWNER/ringtest@COMMIT", "./")
    (tmp_path / ".github/workflows/voice.yml").write_text(workflow)
    assert output_of(tool("actionlint"), cwd=tmp_path) == ""


def start_prometheus(cluster, program, services):
    config = YAML(typ="safe").load(DEPLOY / "prometheus/prometheus.yml")
    (job,) = config["scrape_configs"]
    assert job.pop("dns_sd_configs")[0]["names"] == ["api", "worker"]
    (cluster.folder / "token").write_text("token")
    job |= {
        "authorization": {"credentials_file": "token"},
        "static_configs": [{"targets": [each.url[7:] for each in services]}],
    }
    config |= {"global": dict.fromkeys(config["global"], "2s"), "rule_files": [str(DEPLOY / "prometheus/rules.yml")]}
    (cluster.folder / "prometheus.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{live.free_port(live.TCP)}"
    command = [
        program("prometheus"),
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=series",
        f"--web.listen-address={address}",
    ]
    cluster.enter_context(live.background(command, cluster.folder / "prometheus.log", cwd=cluster.folder))

    def query(expression):
        url = f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
        with suppress(OSError), urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
            return [each for each in json.load(reply)["data"]["result"] if each["value"][1] != "NaN"]

    return query


@pytest.mark.timeout(600)
def test_the_compose_topology_monitors_the_agent_and_fills_every_panel(tmp_path, postgres, program, monkeypatch):
    compose = YAML(typ="safe").load(ROOT / "docker-compose.yml")["services"]
    with Cluster(tmp_path, postgres) as cluster, live.backend() as backend:
        agent = cluster.enter_context(live.agent(tmp_path))
        config = (DEPLOY / "config/ringtest.yaml").read_text().replace("sip:agent@agent:5060", agent.sip)
        config = config.replace("/recordings", "recordings").replace("*/5 * * * *", "* * * * * *")
        config += f"backends: {{b: {{kind: webhook, url: '{backend.url}', secret: abcd}}}}\n"
        (tmp_path / "ringtest.yaml").write_text(config)
        monkeypatch.setenv("DATABASE_URL", cluster.database)
        services = [
            cluster.start(f"{name}{replica}", compose[name]["command"][2], token="token")
            for name in ("api", "worker")
            for replica in range(compose[name].get("deploy", {}).get("replicas", 1))
        ]
        query = start_prometheus(cluster, program, services)
        wait_for(lambda: len(query("ringtest_workers == 2") or ()) == 3)
        wait_for(lambda: query('ringtest_schedule_last_verdict{verdict="pass"} == 1'), 200)
        panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
        for expression in (target["expr"] for panel in panels for target in panel["targets"]):
            wait_for(partial(query, expression.replace("$target", ".*").replace("$window", "1h")))
        agent.process.terminate()
        wait_for(lambda: query('ALERTS{alertname="VoiceAgentDoesNotPass", verdict="error", alertstate="firing"}'), 200)


@pytest.mark.timeout(400)
def test_with_a_bucket_no_process_needs_anothers_disk(tmp_path, postgres, agent, tool):
    tool("weed")
    with servers.s3_server(tmp_path) as bucket, Cluster(tmp_path, postgres) as cluster:
        cluster.configure({"it": agent.sip}, service={"storage": bucket, "lease": "8s"})
        api, doomed = cluster.start("api", "api"), cluster.start("doomed", "worker")
        (tmp_path / "scenarios").mkdir()
        clip = write_wav(tmp_path / "scenarios/hello.wav", speech("Good morning."))
        spoken = ONE_LINE | {"steps": [{"say": "Good morning.", "audio": clip.name}]}
        run_id = api.start_run(target="it", scenarios=[{"steps": [{"wait": "2m"}]}, spoken])
        clip.unlink()
        wait_for(lambda: max(live.recorded_seconds(tmp_path), default=0) > 7)
        doomed.process.kill()
        cluster.start("other", "worker")
        run = api.finished_run(run_id)
        assert [call["end_reason"] for call in run["calls"]] == ["worker_lost", "caller_hung_up"]
        lost, whole = (api.get(f"/v1/runs/{run_id}/{call['recording']}") for call in run["calls"])
        assert len(lost) > 2 * 32_000
        assert api.request("/v1/replays?name=again&agent_channel=right&transcribe=false", whole)[0] == 201
        replayed = api.finished_run(api.start_run(target="it", scenarios=["again"]))
        assert (replayed["calls"][0]["end_reason"], api.get("/v1/replays")) == (
            "caller_hung_up",
            {"replays": ["again"]},
        )
        assert [api.request(path, method="DELETE")[0] for path in ("/v1/replays/again", f"/v1/runs/{run_id}")] == [
            204,
            204,
        ]
        assert api.request("/v1/runs", {"target": "it", "scenarios": ["again"]})[0] == 422
        wait_for(lambda: not live.recorded_seconds(tmp_path / "other"))
    assert not any(bucket["secret_access_key"] in log.read_text() for log in tmp_path.glob("*.log") if log.stem != "s3")
