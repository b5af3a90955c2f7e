#!/usr/bin/env python3
"""How well ranks that only wait share a search, and what a result costs the coordinator. It needs mpirun."""

import json
import os
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

from common import BUILD, Command, build

TUNE: Command = [BUILD / "benchmarks/bin/tune_waiting", "tune", "--quiet"]


def as_rank(folder: Path, command: list[str]) -> int:
    """Runs one rank with a device of its own, as on a machine of its own, and notes the processor time that it took."""
    own = folder / os.environ["OMPI_COMM_WORLD_RANK"]
    own.mkdir()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ | {"WARPTUNE_LOCK_DIR": str(own)}), 0)
    (own / "seconds").write_text(str(usage.ru_utime + usage.ru_stime))
    return os.waitstatus_to_exitcode(status)


def run(workers: int, *options: str) -> tuple[float, float, int, float]:
    """The seconds of the search and of the whole command, the results, and rank 0's processor time."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ranks = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", str(workers + 1)]
        launcher = [*ranks, sys.executable, __file__, scratch] if workers > 0 else []
        start = time.perf_counter()
        subprocess.run([*launcher, *TUNE, "--records", folder / "r.jsonl", *options], check=True, capture_output=True)
        whole = time.perf_counter() - start
        records = [json.loads(line) for line in (folder / "r.jsonl").read_text().splitlines()]
        times = [datetime.fromisoformat(each["at"]) for each in records if each["type"] in ("schema", "measurement")]
        used = float((folder / "0/seconds").read_text()) if workers > 0 else 0
    return (times[-1] - times[0]).total_seconds(), whole, len(times) - 1, used


if __name__ == "__main__":
    if len(sys.argv) > 1:
        sys.exit(as_rank(Path(sys.argv[1]), sys.argv[2:]))
    build("tune_waiting")
    alone, alone_whole, count, _ = run(0)
    print(f"one process searches {count} candidates in {alone:.1f} s, of {alone_whole:.1f} s in all")
    for workers in (4, 16):
        search, whole, _, _ = run(workers)
        print(f"{workers} workers search in {search:.1f} s: {alone / search / workers:.1%} efficiency;", end=" ")
        print(f"{whole:.1f} s with starting and confirming: {alone_whole / whole / workers:.1%}")
    few, many = (run(2, "--size", "microseconds=" + ",".join(map(str, range(1, sizes + 1)))) for sizes in (1, 21))
    cost = (many[3] - few[3]) / (many[2] - few[2])
    print(f"a result costs rank 0 {1e3 * cost:.3f} ms of processor time, so it can take {1 / cost:,.0f} a second")
