"""Beyond loopback: what a server asks for before it listens there, and HAProxy ending TLS.

Whatever names such an address runs in a network namespace of its own."""

import json
import re
import subprocess

import pytest

from certificates import Authority
from haproxy_servers import Proxy
from harness import Server, eventually, run
from ring_network import isolated, shell
from secured import Https, ride_over_every_protocol
from throwaway import free_port
from tokens import GUARDED, SECRET, as_service

OUTSIDE = "10.77.0.254"


def add_outside_address():
    shell(f"ip address add {OUTSIDE}/24 dev hub")


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", OUTSIDE])
@isolated
def test_it_takes_a_secret_and_tls(host, tmp_path):
    add_outside_address()
    certificate = Authority(tmp_path).issue().flags

    def refusal(*flags):
        done = run(
            "serve", "--listen", f"{host}:0", "--data", tmp_path / "data", *flags, timeout=30
        )
        assert done.returncode == 2
        return done.stderr

    for flags in ([], certificate, ["--behind-tls-proxy"]):
        assert "expected a secret" in refusal(*flags)
    assert "--behind-tls-proxy" in refusal("--secret", SECRET)
    assert not (tmp_path / "data").exists()

    subprocess.run(
        re.search("`(.*openssl.*?)`", refusal())[1], shell=True, cwd=tmp_path, check=True
    )
    assert "expected TLS" in refusal("--secret-file", tmp_path / "secret")


@pytest.mark.parametrize("scheme", ["https", "http"])
@isolated
def test_with_both_it_serves_those_who_have_a_token(scheme, tmp_path):
    add_outside_address()
    authority = Authority(tmp_path)
    tls = authority.issue(f"IP:{OUTSIDE}").flags if scheme == "https" else ["--behind-tls-proxy"]
    server = Server(tmp_path / "data", [*GUARDED, *tls])
    server.listen = "0.0.0.0:0"

    def status(*options):
        curl = ["curl", "-sS", "--noproxy", "*", "--cacert", authority.certificate, "-i"]
        url = f"{scheme}://{OUTSIDE}:{server.port}/v1/drivers"
        return int(subprocess.check_output([*curl, *options, url]).split()[1])

    try:
        server.start()
        assert status() == 401
        assert status("--oauth2-bearer", as_service(server).token) == 200
    finally:
        server.finish()


def test_haproxy_ends_tls(serve, proto, socket_loop, tmp_path, cleanup):
    authority, port = Authority(tmp_path), free_port()
    server = serve(*GUARDED, "--behind-tls-proxy")
    proxy = Proxy(f"127.0.0.1:{port}", [f"127.0.0.1:{server.port}"], authority.issue())
    cleanup.enter_context(proxy)
    eventually(proxy.in_service)
    front = Https(server, authority, port)

    ride_over_every_protocol(front, proto, socket_loop)
    assert front.request("GET", "/v1/drivers", None, {"authorization": ""}).problem(401)

    city = ("--drivers", 50, "--rate", 20, "--duration", "500ms", "--speedup", 2000, "--json")
    trust = ("--ca-file", authority.certificate, "--token", front.token)
    done = run("load", "--url", front.url, *trust, *city)
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)
