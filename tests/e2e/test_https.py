"""TLS on the server's own port: every protocol, bad files, and a new certificate on SIGHUP."""

import json
import signal
import socket
import ssl
import subprocess
from contextlib import closing

import pytest

from certificates import RSA, Authority, Pair
from harness import PATIENCE_S, Reply, eventually
from secured import Https, ride_over_every_protocol
from tokens import GUARDED


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def pair(authority):
    return authority.issue()


@pytest.fixture
def secured(serve, authority, pair):
    return Https(serve(*GUARDED, *pair.flags), authority)


def hang_up(server, expected):
    """Sends SIGHUP, and waits for the log to say `expected` once more."""
    before = server.log.count(expected)
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: server.log.count(expected) > before)


def test_every_protocol_runs_over_tls(secured, proto, socket_loop):
    ride_over_every_protocol(secured, proto, socket_loop)


def test_alpn_and_versions(secured, authority):
    def shake_hands(*offers, version=ssl.TLSVersion.TLSv1_3, ciphers="ALL:@SECLEVEL=0"):
        context = authority.client(*offers)
        context.maximum_version = version
        context.set_ciphers(ciphers)
        with closing(secured.connect(context)) as connection:
            return connection.sock.selected_alpn_protocol(), connection.sock.version()

    assert shake_hands() == (None, "TLSv1.3")
    assert shake_hands("http/1.1", "h2") == ("h2", "TLSv1.3")
    assert shake_hands("http/1.1", version=ssl.TLSVersion.TLSv1_2) == ("http/1.1", "TLSv1.2")
    with pytest.raises(ssl.SSLError, match="alert"):
        shake_hands("imap")
    with pytest.raises(ssl.SSLError, match="HANDSHAKE_FAILURE"):
        shake_hands(version=ssl.TLSVersion.TLSv1_2, ciphers="ECDHE:!AESGCM:!CHACHA20")

    curl = ["curl", "-sS", "--cacert", authority.certificate, "-w", " %{http_version}"]
    assert subprocess.check_output([*curl, f"{secured.url}/healthz"]).endswith(b" 2")


def test_strangers_to_tls_are_told_or_dropped(secured):
    assert "https://" in secured.server.get("/healthz").problem(400)
    with socket.create_connection(("127.0.0.1", secured.port), PATIENCE_S) as garbled:
        garbled.sendall(b"\x16\x03\x01\x00\x04junk")
        assert garbled.recv(1) == b"\x15"  # An alert.
    assert secured.get("/healthz").status == 200


def test_sighup_takes_a_new_chain_and_keeps_connections(secured, authority, pair, tmp_path):
    with closing(secured.connect()) as old:
        fresh = Authority(tmp_path, authority).issue(kind=RSA)
        fresh.certificate.replace(pair.certificate)
        fresh.key.replace(pair.key)
        hang_up(secured.server, "using the certificate")
        assert pair.certificate.read_text().startswith(secured.certificate())
        old.request("GET", "/healthz")
        assert Reply(old.getresponse()).status == 200


def test_a_bad_reload_keeps_the_old_certificate(secured, authority, pair):
    before = secured.certificate()
    other = authority.issue(stem="other")
    other.certificate.replace(pair.certificate)  # A renewal that is half done.
    hang_up(secured.server, "is not the key of")
    pair.key.unlink()
    hang_up(secured.server, "No such file")
    assert secured.certificate() == before

    other.key.replace(pair.key)
    hang_up(secured.server, "using the certificate")
    assert secured.certificate() == pair.certificate.read_text() != before


def test_sighup_without_a_certificate_is_harmless(server):
    hang_up(server, "ignoring SIGHUP")
    assert server.get("/healthz").status == 200


def test_unusable_files_are_named_before_a_store_is_made(hailer, authority, pair, tmp_path):
    locked, data = tmp_path / "locked.key", tmp_path / "data"
    lock = ["openssl", "pkey", "-aes128", "-passout", "pass:word"]
    subprocess.run([*lock, "-in", pair.key, "-out", locked], check=True)
    cases = {
        "both or neither": pair.flags[:2],
        "No such file": Pair(tmp_path / "missing", pair.key).flags,
        "expected certificates in PEM": Pair(pair.key, pair.key).flags,
        "expected a private key": Pair(pair.certificate, pair.certificate).flags,
        "no passphrase": Pair(pair.certificate, locked).flags,
        "is not the key of": Pair(authority.certificate, pair.key).flags,
    }
    for cause, flags in cases.items():
        done = hailer("serve", "--listen", "127.0.0.1:0", "--data", data, *flags)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert not data.exists()


def test_our_own_clients_verify_the_server(serve, hailer, authority, pair, tmp_path):
    port = serve(*pair.flags).port
    misnamed = serve(*authority.issue("DNS:other.test", "other").flags).port
    city = ("--drivers", 50, "--rate", 20, "--duration", "500ms", "--speedup", 2000)
    ours, stranger = authority.certificate, Authority(tmp_path).certificate

    def call(command, port, roots):
        return hailer(*command, "--json", "--url", f"https://127.0.0.1:{port}", "--ca-file", roots)

    for command in (("load", *city), ("ring",)):
        done = call(command, port, ours)
        assert done.returncode == 0, done.stderr
        assert json.loads(done.stdout)
        for refused in (call(command, port, stranger), call(command, misnamed, ours)):
            assert refused.returncode == 1
            assert "--ca-file" in refused.stderr or "certificate" in refused.stderr
