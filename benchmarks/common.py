"""What the benchmarks share: where the programs are, how a command is timed, and how spaces are summed up."""

import json
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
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


def geometric_means(rows: Mapping[str, Sequence[float]]) -> dict[str, list[float]]:
    """Each column's mean over all spaces, and over those at even and odd places by name, counted from 0.

    Constants are chosen on the even half, so the odd half shows whether they hold elsewhere.
    """
    ordered = [rows[name] for name in sorted(rows)]
    groups = {"geometric mean": ordered, "even half": ordered[0::2], "odd half": ordered[1::2]}
    return {
        title: [statistics.geometric_mean(column) for column in zip(*group, strict=True)]
        for title, group in groups.items()
        if group
    }


def space_name(file: Path) -> str:
    """The KERNEL__GPU of a recorded space's file."""
    return file.name.split(".")[0]
