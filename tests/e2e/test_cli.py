"""Commands, settings and exit codes."""

import re
import socket

import pytest

from harness import ROOT


@pytest.fixture
def try_to_serve(hailer, tmp_path):
    """Runs a server that is expected to refuse to start."""

    def run(*flags, listen="127.0.0.1:0", data=tmp_path / "refused", env=None):
        return hailer("serve", "--listen", listen, "--data", data, *flags, env=env, timeout=30)

    return run


@pytest.fixture
def taken_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        yield holder.getsockname()[1]


def test_help_and_version(hailer):
    overview, serve, version = hailer("--help"), hailer("serve", "--help"), hailer("--version")
    assert overview.returncode == serve.returncode == version.returncode == 0
    assert all(command in overview.stdout for command in ("serve", "load", "audit"))
    assert all(flag in serve.stdout for flag in ("--listen", "--data", "--offer-timeout"))
    assert re.search(r"\d+\.\d+\.\d+", version.stdout)


def test_an_unknown_command_is_wrong_usage(hailer):
    done = hailer("fly")
    assert done.returncode == 2
    assert "fly" in done.stderr


@pytest.mark.parametrize(
    "flags",
    [["--no-such-flag"], ["--driver-ttl"], ["--driver-ttl", "soon"], ["--driver-ttl", "-1s"]],
)
def test_a_bad_flag_is_named(try_to_serve, flags):
    done = try_to_serve(*flags)
    assert done.returncode == 2
    assert flags[0].lstrip("-") in done.stderr


def test_a_bad_variable_is_named(try_to_serve):
    done = try_to_serve(env={"HAILER_DRIVER_TTL": "soon"})
    assert done.returncode == 2
    assert "HAILER_DRIVER_TTL" in done.stderr


def test_a_range_is_written_out(hailer):
    assert "expected 1 to 1000000\n" in hailer("demo", "--drivers", "0").stderr


def test_a_comment_may_follow_a_value(hailer, tmp_path):
    config = tmp_path / "hailer.conf"
    config.write_text(f"data = {tmp_path}/store#1  # on the SSD\n")
    assert f"{tmp_path}/store#1/hailer.db" in hailer("audit", "--config", config).stderr


def test_a_typo_in_the_config_file_is_named(try_to_serve, tmp_path):
    config = tmp_path / "hailer.conf"
    config.write_text("driver-tll = 5s\n")
    done = try_to_serve("--config", config)
    assert done.returncode == 2
    assert "driver-tll" in done.stderr


@pytest.mark.parametrize(
    ("flag", "variable", "line"),
    [
        pytest.param(None, None, "200ms", id="file"),
        pytest.param(None, "200ms", "300s", id="variable over file"),
        pytest.param("200ms", "300s", "300s", id="flag over both"),
    ],
)
def test_where_a_setting_comes_from(serve, tmp_path, flag, variable, line):
    config = tmp_path / "hailer.conf"
    config.write_text(f"# How long a rider waits.\n\nsearch-timeout = {line}\n")
    flags = ["--search-timeout", flag] if flag else []
    env = {"HAILER_SEARCH_TIMEOUT": variable} if variable else {}
    server = serve("--config", config, *flags, env=env)
    assert server.await_trip(server.book(), state="UNFULFILLED")


@pytest.mark.sqlite
def test_a_second_server_on_one_folder_is_refused(server, try_to_serve):
    done = try_to_serve(data=server.data)
    assert done.returncode == 1
    assert str(server.data) in done.stderr
    assert server.trip_in("BILLED")


def test_a_taken_port_is_a_failure(try_to_serve, taken_port):
    done = try_to_serve(listen=f"127.0.0.1:{taken_port}")
    assert done.returncode == 1
    assert str(taken_port) in done.stderr
    assert "--listen" in done.stderr


def test_sigterm_ends_a_server_that_has_clients(server, websocket, events, http2):
    websocket(server, "/driver?id=driver")
    websocket(server, "/rider?lat=1&lng=1")
    events(server)
    http2.reply(http2.send("GET", "/v1/drivers"))
    trip = server.trip_in("ACCEPTED")
    server.stop()
    server.start()
    assert server.trip(trip)["state"] == "ACCEPTED"


def test_the_configuration_page_ends_with_the_settings_table(hailer):
    table = hailer("settings").stdout
    assert "`--driver-ttl TIME` | `HAILER_DRIVER_TTL` | `10s`" in table
    assert (ROOT / "docs/configuration.md").read_text().endswith(table)
