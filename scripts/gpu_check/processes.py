"""Runs a command for a limited time, and leaves none of its processes behind."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

Command = Sequence[str | Path]

GRACE_SECONDS = 3
NOT_FOUND = 127


def descendants(leader: int) -> list[int]:
    """The living processes of a POSIX session. Its process group would miss the compilers that ninja starts."""
    found = []
    for file in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError):
            state, _parent, _group, owner = file.read_bytes().rsplit(b")", 1)[1].split()[:4]
            if int(owner) == leader and state != b"Z":
                found.append(int(file.parent.name))
    return found


def end_all(leader: int) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        for each in descendants(leader):
            with contextlib.suppress(ProcessLookupError):
                os.kill(each, number)
        end = time.monotonic() + GRACE_SECONDS
        while descendants(leader) and time.monotonic() < end:
            time.sleep(0.02)


def run_for(seconds: float, command: Command, log: Path, environment: Mapping[str, str]) -> int | None:
    """The exit status, or None if the time ran out. Both of the command's outputs go into the log."""
    with log.open("w") as output:
        try:
            child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment, start_new_session=True
            )
        except OSError as error:
            print(error, file=output)
            return NOT_FOUND
    try:
        return child.wait(seconds)
    except subprocess.TimeoutExpired:
        return None
    finally:
        end_all(child.pid)
        child.poll()
