"""Completion in each real shell, by the Tab key on a terminal; and the man page, in mandoc."""

import contextlib
import os
import pty
import select
import subprocess

import pytest

from harness import HAILER, PATIENCE_S, environment, eventually

# How each shell starts, and loads its script from the current folder.
SHELLS = {
    "bash": ("bash --norc -i", "source ./_hailer"),
    "zsh": ("zsh -f -i", "fpath=($PWD $fpath); autoload compinit; compinit -u -D"),
    "fish": ("fish --no-config -i", "source ./_hailer"),
}
COMPLETED = {
    "ser\t": "serve",
    "sto\tprun\t": "store prune",
    "serve --driver-t\t": "serve --driver-ttl",
    "trips --rider-\t": "trips --rider-uuid",
    "cells feed 0 --af\t": "cells feed 0 --after",
    "sim --compare --trips morn\t": "sim --compare --trips morning.csv",
    "audit --data mor\t": "audit --data more",
    "completion fi\t": "completion fish",
}


class Terminal:
    def __init__(self, command, folder):
        self._ours, theirs = pty.openpty()
        self._process = subprocess.Popen(
            ["setsid", "--ctty", *command.split()],
            cwd=folder,
            env=environment(
                {"HOME": str(folder), "TERM": "vt100", "PATH": f"{folder}/bin:{os.defpath}"}
            ),
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
        )
        os.close(theirs)

    def enter(self, keys, result):
        """Types a line, and waits for the file that it writes."""
        result.write_text("")
        os.write(self._ours, f"{keys}\n".encode())

        def written():
            while select.select([self._ours], [], [], 0)[0]:
                print(os.read(self._ours, 4096))
            text = result.read_text()
            return text.endswith("\n") and text

        return eventually(written)

    def close(self):
        self._process.kill()
        self._process.wait()
        os.close(self._ours)


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(shell, hailer, tmp_path):
    (tmp_path / "_hailer").write_text(hailer("completion", shell).stdout)
    (tmp_path / "morning.csv").touch()
    (tmp_path / "more").mkdir()
    (tmp_path / "bin").mkdir()
    # In place of the program stands one that only notes its arguments.
    (tmp_path / "bin/hailer").write_text('#!/bin/sh\necho "$*" >result\n')
    (tmp_path / "bin/hailer").chmod(0o755)

    start, load = SHELLS[shell]
    with contextlib.closing(Terminal(start, tmp_path)) as terminal:
        terminal.enter(f"{load}; hailer loaded", tmp_path / "result")
        got = {keys: terminal.enter(f"hailer {keys}", tmp_path / "result") for keys in COMPLETED}
    assert {keys: line.rstrip("=/\n") for keys, line in got.items()} == COMPLETED


def test_the_man_page_is_sound_roff():
    page = subprocess.run([HAILER, "man"], capture_output=True, check=True).stdout
    done = subprocess.run(
        ["mandoc", "-Werror", "-Tascii"],
        input=page,
        capture_output=True,
        timeout=PATIENCE_S,
        check=True,
    )
    assert done.stderr == b""
    assert b"hailer-trips" in done.stdout
