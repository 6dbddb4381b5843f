"""Prometheus's own tools on /metrics, the rules and the dashboard."""

import contextlib
import json
import re
import subprocess

import pytest

from harness import ROOT, Server, eventually
from scrape import Scrape
from throwaway import free_port

RULES = ROOT / "deploy/prometheus"
DASHBOARD = json.loads((ROOT / "deploy/grafana/hailer.json").read_text())
VARIABLES = {"$job": ".*", "$instance": ".*", "$__rate_interval": "5m", "$__range": "1h"}
# These show only failures, or parts that a lone server lacks.
MAY_BE_EMPTY = re.compile(r'code=~"5\.\.".*\)\)$|> 0$|hailer_(ring|redis|relay|sink)_')


def promtool(*arguments, text=None):
    command = [ROOT / ".deps/bin/promtool", *arguments]
    done = subprocess.run(
        command, input=text, cwd=RULES, capture_output=True, text=True, timeout=120, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_config_and_the_rules_are_valid():
    promtool("check", "config", "prometheus.yml")


def test_each_alert_fires_on_its_trouble_alone():
    alerts = re.findall(r"- alert: (\w+)", (RULES / "alerts.yml").read_text())
    assert set(re.findall(r"alertname: (\w+)", (RULES / "alerts_test.yml").read_text())) == {
        *alerts
    }
    promtool("test", "rules", "alerts_test.yml")


def test_a_servers_metrics_pass_the_lint(server):
    server.trip_in("BILLED")
    promtool("check", "metrics", text=Scrape(server).text)


@pytest.fixture
def prometheus(server, tmp_path, cleanup):
    """A real one that scrapes `server`. It is a Server only for its get()."""
    target = {"targets": [f"127.0.0.1:{server.port}"]}
    config = {
        "global": {"scrape_interval": "1s"},
        "scrape_configs": [{"job_name": "hailer", "static_configs": [target]}],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))
    client = Server(tmp_path)
    client.port = free_port()
    command = [ROOT / ".deps/bin/prometheus", f"--web.listen-address=127.0.0.1:{client.port}"]
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"]
    process = cleanup.enter_context(subprocess.Popen([*command, *flags], cwd=tmp_path))
    cleanup.callback(process.kill)

    def is_ready():
        with contextlib.suppress(ConnectionError):
            return client.get("/-/ready").status == 200

    eventually(is_ready)
    return client


def test_each_panel_of_the_dashboard_has_data(server, prometheus):
    def series(query):
        for variable, value in VARIABLES.items():
            query = query.replace(variable, value)
        return prometheus.get("/api/v1/query", query=query).json()["data"]["result"]

    server.trip_in("BILLED")
    queries = [one["expr"] for panel in DASHBOARD["panels"] for one in panel.get("targets", [])]
    for query in queries:
        eventually(lambda query=query: series(query) or MAY_BE_EMPTY.search(query))
