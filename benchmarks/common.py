"""What the benchmarks share: where the programs are, and how a command is timed."""

import json
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
TOOL = BUILD / "bin/warptune"

Command = Sequence[str | Path]


def build(*targets: str) -> None:
    subprocess.run(
        ["cmake", "-S", ROOT, "-B", BUILD, "-DWARPTUNE_BUILD_BENCHMARKS=ON"], check=True, capture_output=True
    )
    subprocess.run(["cmake", "--build", BUILD, "--target", *targets], check=True, capture_output=True)


def output(command: Command) -> Any:
    """The JSON that a command prints."""
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def seconds(*commands: Command, rounds: int = 5) -> list[float]:
    """Each command's median wall time. They take turns, so that drift falls on all alike."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(rounds):
        for command, own in zip(commands, times, strict=True):
            start = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            own.append(time.perf_counter() - start)
    return [statistics.median(each) for each in times]
