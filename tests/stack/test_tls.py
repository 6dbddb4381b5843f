"""TLS to MySQL is verified, and never given up for plain text."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from certificates import Authority
from mysql_servers import USER, Host
from support import held_put, put, put_patiently, refusal


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def host(flavor, authority):
    """Its certificate is for 127.0.0.1, and Hailer's account works only over TLS."""
    with Host(flavor, authority.server_options("IP:127.0.0.1")) as started:
        started.sql(f"ALTER USER {USER}@'127.0.0.1' REQUIRE SSL")
        yield started


@pytest.fixture
def shard(host):
    return host.create_shard()


@pytest.fixture
def trusting(authority):
    return {"HAILER_MYSQL_CA": str(authority.certificate)}


def test_a_trusted_server_is_used(shard, serve, trusting):
    assert serve(shards=[shard], env=trusting).trip_in("BILLED")
    assert "Access denied" in refusal([shard], "--mysql-tls", "off")


def test_the_systems_authorities_are_the_default(shard, serve, authority):
    assert "TLS" in refusal([shard], "--mysql-tls", "on")
    env = {"HAILER_MYSQL_TLS": "on", "SSL_CERT_FILE": str(authority.certificate)}
    assert put(serve(shards=[shard], env=env), "row").status == 201


def test_a_slow_server_is_told_from_a_stopped_one(host, shard, serve, trusting):
    server = serve(shards=[shard], env=trusting)
    with held_put(server, shard, "slow") as reply:
        time.sleep(3)
    assert reply.result().status == 201
    host.pause()
    try:
        assert put(server, "row").status == 503
    finally:
        host.resume()
    assert put_patiently(server, "row").status in (200, 201)


def test_another_authority_is_refused(shard, tmp_path):
    assert "TLS" in refusal([shard], "--mysql-ca", Authority(tmp_path).certificate)


def test_another_name_is_refused(shard, authority):
    url = shard.url.replace("127.0.0.1", "localhost")
    assert "certificate" in refusal([], "--shard", url, "--mysql-ca", authority.certificate)


def test_a_server_without_tls_is_sent_nothing(new_host, flavor, authority):
    plain = new_host("--skip-ssl" if flavor == "mariadb" else "--tls-version=")
    with socket.create_connection(("127.0.0.1", plain.port)) as real:
        greeting = real.recv(4096)

    def greet_and_listen(listener):
        client, _ = listener.accept()
        with client:
            client.sendall(greeting)
            return client.recv(4096)

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        listener.settimeout(30)
        heard = pool.submit(greet_and_listen, listener)
        url = plain.create_shard().url.replace(f":{plain.port}", f":{listener.getsockname()[1]}")
        said = refusal([], "--shard", url, "--mysql-ca", authority.certificate)
    assert heard.result() == b""
    assert "the server does not support it" in said
