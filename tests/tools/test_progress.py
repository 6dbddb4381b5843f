"""The progress of long work, on a real terminal."""

import contextlib
import os
import pty
import re
import subprocess

from harness import HAILER, PATIENCE_S, environment


def on_terminal(*arguments):
    """What a command writes to a terminal that is its standard error, and to its output."""
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [HAILER, *arguments], env=environment(), stdout=subprocess.PIPE, stderr=theirs, text=True
    ) as process:
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while piece := terminal.read(4096):  # Its end is EIO.
                shown += piece
        output, _ = process.communicate(timeout=PATIENCE_S)
    assert process.returncode == 0, shown
    return shown.decode(), output


def test_progress_is_drawn_on_a_terminal_and_wiped(hailer):
    study = ("sim", "--drivers", "20", "--duration", "1m")
    shown, output = on_terminal(*study)
    assert re.search(r"\[[# ]{20}\] +\d+% trial 1 of 1", shown)
    assert shown.endswith("\r\033[K")
    piped = hailer(*study)
    assert "\033" not in piped.stderr + piped.stdout + output
