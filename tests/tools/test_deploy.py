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
    """Gives a function that waits for a URL to answer with a given status."""
    ours = {name for name in variables if name.startswith("HAILER_")}
    assert ours <= set(re.findall(r"HAILER_\w+", run("settings").stdout))

    def status(url):
        assert process.poll() is None, log.read_text()
        with contextlib.suppress(ConnectionError):
            return Client(url.hostname, url.port).call(url.path)[0]

    with log.open("w") as output:
        process = subprocess.Popen([HAILER, *arguments], env=variables, stderr=output)
    try:
        yield lambda url, wanted: eventually(lambda: status(urlsplit(url)) == wanted)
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
    with container(service["command"], variables, tmp_path / "log") as answers:
        answers(service["healthcheck"]["test"][-1], 200)
        answers(f"http://{HUB}:{service['ports'][0]['target']}/v1/ring", 401)


def pod_container(spec, folder):
    """HUB is the pod's address and all of the headless Service. Its ConfigMap is in `folder`."""
    values = {"POD_IP": HUB, "HAILER_MYSQL_PASSWORD": PASSWORD}
    variables = {each["name"]: values.get(each["name"], SECRET) for each in spec["env"]}
    mount = spec["volumeMounts"][0]["mountPath"]

    def expanded(word):
        word = re.sub(r"\$\((\w+)\)", lambda name: variables[name[1]], word)
        return word.replace(mount, str(folder)).replace("=hailer-ring:", f"={HUB}:")

    arguments = map(expanded, spec["args"])
    return container(arguments, IMAGE_VARIABLES | variables, folder / f"{spec['name']}.log")


def localised(config, database):
    def our_shard(_):
        return f"{database.address}/{database.create_shard().database}"

    config = re.sub(r"db\d\.example\.com/\w+", our_shard, config)
    return re.sub(r"\w+\.example\.com", "127.0.0.1", config) + "s3-endpoint = http://127.0.0.1\n"


@pytest.fixture
def _empty_database():
    """Made here and not in the isolated child, which would leave it behind."""
    template(FLAVORS["mariadb"])


@pytest.mark.usefixtures("_empty_database")
@isolated
def test_the_pods_answer_their_probes(manifests, tmp_path):
    objects = list(yaml.safe_load_all(manifests))
    (config,) = (each["data"]["hailer.conf"] for each in objects if each["kind"] == "ConfigMap")
    pods = [each["spec"]["template"] for each in objects if each["kind"] == "Deployment"]
    node, *exporters = (spec for pod in pods for spec in pod["spec"]["containers"])
    ports = {port["name"]: port["containerPort"] for port in node["ports"]}

    with Host("mariadb") as database, contextlib.ExitStack() as pod:
        (tmp_path / "hailer.conf").write_text(localised(config, database))
        with pod_container(node, tmp_path) as answers:
            for kind in ("startupProbe", "livenessProbe", "readinessProbe"):
                probe = node[kind]["httpGet"]
                answers(f"http://{HUB}:{ports[probe['port']]}{probe['path']}", 200)
            answers(f"http://{HUB}:{ports['http']}/v1/ring", 401)
            socket.create_connection((HUB, ports["ring"])).close()
        started = [pod.enter_context(pod_container(each, tmp_path)) for each in exporters]
        for exporter, answers in zip(exporters, started, strict=True):
            answers(exporter["readinessProbe"]["exec"]["command"][-1], 503)  # No Kafka.
