"""The files for Docker, Compose, Kubernetes and GitHub, none of which runs here.

Each goes through its own checker. Then hailer is started with each container's very arguments and
variables, on a network that leads nowhere, and must answer that container's probes.
"""

import contextlib
import json
import os
import re
import socket
import subprocess
from urllib.parse import urlsplit

import pytest
import yaml

from harness import HAILER, ROOT, eventually, run
from mysql_servers import FLAVORS, PASSWORD, Host, template
from ring_client import Client
from ring_network import HUB, isolated

TOOLS = ROOT / ".deps/bin"
DOCKERFILE = (ROOT / "Dockerfile").read_text()
IMAGE_VARIABLES = dict(re.findall(r"(HAILER_\w+)=(\S+)", DOCKERFILE))
SECRET = "the secret of a deployment, long enough"


def tool(name, *arguments, **variables):
    command, env = [TOOLS / name, *arguments], os.environ | variables
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def manifests():
    return tool("kubectl", "kustomize", "deploy/kubernetes")


@contextlib.contextmanager
def container(arguments, variables, log):
    """Gives a function that waits for a path to get one of some statuses."""
    ours = {name for name in variables if name.startswith("HAILER_")}
    assert ours <= set(re.findall(r"HAILER_\w+", run("settings").stdout))

    def status(url):
        assert process.poll() is None, log.read_text()
        with contextlib.suppress(ConnectionError):
            return Client(url.hostname, url.port).call(url.path)[0]

    with log.open("w") as output:
        process = subprocess.Popen([HAILER, *arguments], env=variables, stderr=output)
    try:
        yield lambda url: eventually(lambda: status(urlsplit(url)))
    finally:
        process.kill()
        process.wait()


def test_the_dockerfile_passes_hadolint():
    tool("hadolint", "Dockerfile")


def test_the_workflow_passes_actionlint():
    tool("actionlint", ".github/workflows/ci.yml")


def test_the_manifests_fit_the_schemas_of_kubernetes(manifests, tmp_path):
    (tmp_path / "all.yaml").write_text(manifests)
    report = tool("kubernetes-validate", "--strict", tmp_path / "all.yaml")
    assert report.count("passed for resource") == manifests.count("\nkind: "), report


def test_the_images_have_this_version(manifests):
    tag = run("--version").stdout.split()[1]
    texts = manifests + (ROOT / "deploy/compose.yaml").read_text()
    assert set(re.findall(r"image: \S*hailer:(.*)", texts)) == {tag}


@isolated
def test_the_compose_service_becomes_healthy(tmp_path):
    flags = ["--file", "deploy/compose.yaml", "config", "--format", "json"]
    service = json.loads(tool("docker-compose", *flags, HAILER_SECRET=SECRET))["services"]["hailer"]
    assert service["volumes"][0]["target"] == IMAGE_VARIABLES["HAILER_DATA"]
    variables = IMAGE_VARIABLES | service["environment"] | {"HAILER_DATA": str(tmp_path / "data")}
    with container(service["command"], variables, tmp_path / "log") as status:
        eventually(lambda: status(service["healthcheck"]["test"][-1]) == 200)
        assert status(f"http://{HUB}:{service['ports'][0]['target']}/v1/ring") == 401


@pytest.fixture
def pod(manifests, tmp_path):
    """`with pod(name)` runs a Deployment's containers, and gives each with its status function."""
    template(FLAVORS["mariadb"])
    objects = list(yaml.safe_load_all(manifests))
    (config,) = (each["data"]["hailer.conf"] for each in objects if each["kind"] == "ConfigMap")
    deployments = {
        each["metadata"]["name"]: each for each in objects if each["kind"] == "Deployment"
    }

    def start(spec):
        values = {"POD_IP": HUB, "HAILER_MYSQL_PASSWORD": PASSWORD}
        variables = {each["name"]: values.get(each["name"], SECRET) for each in spec["env"]}
        mount = spec["volumeMounts"][0]["mountPath"]
        arguments = [
            re.sub(r"\$\((\w+)\)", lambda name: variables[name[1]], word).replace(
                mount, str(tmp_path)
            )
            for word in spec["args"]
        ]
        return container(arguments, IMAGE_VARIABLES | variables, tmp_path / f"{spec['name']}.log")

    @contextlib.contextmanager
    def started(name):
        with Host("mariadb") as database, contextlib.ExitStack() as stack:

            def our_shard(_):
                return f"{database.address}/{database.create_shard().database}"

            ours = re.sub(r"db\d\.example\.com/\w+", our_shard, config)
            (tmp_path / "hailer.conf").write_text(re.sub(r"\w+\.example\.com", "127.0.0.1", ours))
            specs = deployments[name]["spec"]["template"]["spec"]["containers"]
            yield [(spec, stack.enter_context(start(spec))) for spec in specs]

    return started


@isolated
def test_a_node_answers_its_probes(pod):
    with pod("hailer") as [(spec, status)]:
        ports = {port["name"]: port["containerPort"] for port in spec["ports"]}
        for kind in ("startupProbe", "livenessProbe", "readinessProbe"):
            probe = spec[kind]["httpGet"]
            url = f"http://{HUB}:{ports[probe['port']]}{probe['path']}"
            eventually(lambda url=url: status(url) == 200)
        assert status(f"http://{HUB}:{ports['http']}/v1/ring") == 401
        socket.create_connection((HUB, ports["ring"])).close()


@isolated
def test_the_relay_and_the_sinks_start_and_wait_for_kafka(pod):
    with pod("hailer-export") as containers:
        for spec, status in containers:
            assert status(spec["readinessProbe"]["exec"]["command"][-1]) in (200, 503)
