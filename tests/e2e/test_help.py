"""Help, suggestions, and the files that come from the table of settings."""

import re
import shlex
import subprocess

import pytest

from harness import HAILER, run


@pytest.fixture(scope="module")
def helps():
    """Each subcommand's help, by its name."""
    names = re.findall(r"^  ([a-z0-9]+(?: [a-z0-9]+)?)  +[A-Z]", run("--help").stdout, re.M)
    assert {"serve", "trips list", "cells get", "store move", "sink opensearch"} <= set(names)
    return {name: run(*name.split(), "--help").stdout for name in names}


def flags_in(text):
    return re.findall(r"^  (--[a-z0-9-]+)", text, re.M)


def test_every_example_parses(helps, hailer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret").write_text("s" * 32)
    (tmp_path / "hailer.conf").write_text(hailer("config").stdout)
    # Operands are counted after all else is read, so a surplus stops a command before it runs.
    surplus = [f"surplus{n}" for n in range(4)]
    for name, text in helps.items():
        examples = re.findall(r"^  hailer ([^|>\n]*)", text, re.M)
        assert examples, name
        optional = re.search(r"Usage: .*", text)[0].replace("[FLAGS]", "").count("[")
        for example in examples:
            assert example.startswith(name)
            done = hailer(*shlex.split(example.replace("/etc/hailer/", "")), *surplus)
            first = re.search(r"surplus(\d): one argument too many", done.stderr)
            assert first, f"{example}: {done.stderr}"
            assert int(first[1]) <= optional, f"{example} lacks an operand"


def test_help_is_asked_for_in_the_usual_ways(helps, hailer):
    for words in (["help", "cells", "get"], ["cells", "get", "-h"], ["cells", "get", "a", "-h"]):
        done = hailer(*words)
        assert (done.returncode, done.stdout) == (0, helps["cells get"])
    assert "hailer store move --" in hailer("store", "--help").stdout
    bare = hailer()
    assert (bare.returncode, bare.stdout, bare.stderr) == (2, "", hailer("help").stdout)


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("sevre", "Did you mean `hailer serve`?"),
        ("backup", "Did you mean `hailer store backup`?"),
        ("store prnue", "Did you mean `hailer store prune`?"),
        ("serve --drivr-ttl 5s", "did you mean --driver-ttl?"),
        ("serve -listen 127.0.0.1:0", "did you mean --listen?"),
        ("trips --rider ada", "did you mean --rider-uuid?"),
        ("sim --xylophone", "--xylophone: no such flag\n"),
        ("cells get", "expected ROW [COLUMN [REF]]"),
        ("completion csh", "expected bash, zsh or fish"),
    ],
)
def test_a_slip_gets_advice(hailer, typed, advice):
    done = hailer(*typed.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert advice in done.stderr


def test_a_mistyped_setting_gets_advice(hailer, tmp_path):
    config = tmp_path / "hailer.conf"
    config.write_text("\nofer_timeout = 5s\n")
    done = hailer("sim", "--config", config)
    assert f"{config}:2: ofer_timeout: no such setting; did you mean offer-timeout?" in done.stderr

    done = hailer("config", env={"HAILER_DRIVER_TLL": "5s", "HAILER_SERVICE_HOST": "a"})
    assert (
        done.stderr == "hailer: HAILER_DRIVER_TLL is no setting; did you mean HAILER_DRIVER_TTL?\n"
    )


@pytest.mark.parametrize("slip", ["--mysql-pasword=hunter2", "mysql://me:hunter2@127.0.0.1/db"])
def test_a_slip_does_not_echo_a_password(hailer, slip):
    done = hailer("audit", slip)
    assert done.returncode == 2
    assert "hunter2" not in done.stderr


def test_a_config_file_may_name_the_secrets_of_other_commands(hailer, tmp_path):
    config = tmp_path / "hailer.conf"
    config.write_text(f"secret-file = {tmp_path / 'unreadable'}\nduration = 10s\ndrivers = 5\n")
    assert hailer("sim", "--config", config).returncode == 0
    assert "unreadable" in hailer("token", "--config", config).stderr


@pytest.mark.sqlite
def test_the_config_has_each_setting_and_its_defaults_serve(helps, hailer, serve, tmp_path):
    text = hailer("config").stdout
    names = re.findall(r"^#([a-z0-9-]+) = ", text, re.M)
    assert ["--config", *(f"--{name}" for name in names)] == flags_in(helps["serve"])
    config = tmp_path / "hailer.conf"
    config.write_text(re.sub(r"^#([a-z0-9-]+ = [^<])", r"\1", text, flags=re.M))
    assert "\ndriver-ttl = 10s\n" in config.read_text()
    assert serve("--config", config).get("/readyz").status == 200


def test_the_man_page_has_each_command_and_flag(helps, hailer):
    page = hailer("man").stdout.replace("\\&", "").replace("\\-", "-")
    for name, text in helps.items():
        assert f".SS hailer {name} " in page
        assert all(f".TP\n\\fB{flag}" in page for flag in flags_in(text))


def test_output_that_cannot_be_written_is_a_failure():
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [HAILER, "man"], stdout=full, stderr=subprocess.PIPE, text=True, check=False
        )
    assert done.returncode == 1
    assert "cannot write the output" in done.stderr
