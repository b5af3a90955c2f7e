#!/usr/bin/env python3
"""The pool's figures: pool.py FOLDER [waste] [speed] [costs], where FOLDER holds traces with one stream."""

import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from common import BUILD, TOOL, build, output

MIB = 1 << 20


def write_decoding(path: Path, streams: int) -> Path:
    """Eight requests at a time. Each token makes activations, and replaces each layer's keys with longer ones."""
    chance = random.Random(1)
    rows: list[str] = []

    def allocate(size: int, stream: int) -> str:
        block = f"{len(rows)},{size},{stream}"
        rows.append(f"alloc,{block}")
        return block

    keys: list[list[str]] = [[] for _ in range(8)]
    tokens, left = [0] * 8, [0] * 8
    for step in range(2400):
        slot, stream = step % 8, step % streams
        if left[slot] == 0:
            rows += [f"free,{block}" for block in keys[slot]]
            tokens[slot], left[slot] = chance.randint(16, 2000), chance.randint(10, 120)
            keys[slot] = [allocate(tokens[slot] * 16384, stream) for _ in range(6)]
        tokens[slot], left[slot] = tokens[slot] + 1, left[slot] - 1
        for layer, old in enumerate(keys[slot]):
            activations = [allocate(size, stream) for size in (24576, tokens[slot] * 128)]
            keys[slot][layer] = allocate(tokens[slot] * 16384, stream)
            rows += [f"free,{block}" for block in (old, *activations)]
    rows += [f"free,{block}" for blocks in keys for block in blocks]
    path.write_text("\n".join(["op,id,bytes,stream", *rows]))
    return path


def write_growth(path: Path, step: int) -> Path:
    """Takes 1 GiB in blocks of one size."""
    path.write_text("\n".join(["op,id,bytes", *(f"alloc,{at},{step}" for at in range(0, 1024 * MIB, step))]))
    return path


def replay(trace: Path, *options: str) -> Any:
    return output([TOOL, "pool", trace, "--json", "--alignment", "512", *options])


def driver_time(trace: Path) -> None:
    run = replay(trace, "--strategy", "best-fit")
    passes = ", ".join(f"{each:.1f}" for each in run["modelled_driver_ms"])
    print(f"  {trace.stem:24} reserved {run['reserved_over_live']:.3f}, modelled driver time {passes} ms")


def waste(title: str, traces: list[Path]) -> None:
    for upstream in ("range", "chunks"):
        print(f"{title}, on {upstream}: geometric mean / worst")
        for runs in zip(*(replay(each, "--upstream", upstream)["strategies"] for each in traces)):
            ratios = [run["reserved_over_live"] for run in runs]
            least = [run["smallest_budget_bytes"] / run["peak_live_bytes"] for run in runs]
            warm = sum(run["warm_upstream_calls"] for run in runs)
            print(f"  {runs[0]['strategy']:17} reserved {geometric_mean(ratios):.3f} / {max(ratios):.3f}", end=", ")
            print(f"smallest budget {geometric_mean(least):.3f} / {max(least):.3f}, {warm} calls once warm")
    print(f"{title}, best-fit on range: three passes")
    for each in traces:
        driver_time(each)


def speed(traces: list[Path], *options: str) -> None:
    """RMM is a peer if scripts/test has installed it."""
    build("pool_speed")
    rows: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    command: list[str | Path] = [BUILD / "benchmarks/bin/pool_speed", *options, *traces]
    for line in subprocess.check_output(command, text=True).splitlines():
        name, threads, pool, time = line.split("\t")
        rows[Path(name).stem, threads][pool] = float(time)
    pools = list(next(iter(rows.values())))
    for threads in sorted({threads for _, threads in rows}):
        rows["geometric mean of the traces", threads] = {
            pool: geometric_mean(rows[each.stem, threads][pool] for each in traces) for pool in pools
        }
    unit = "registered" if options else "best-fit"
    print(f"{'ns for each operation (ratio)':32} threads", *(f"{pool:>16}" for pool in pools))
    for (name, threads), times in rows.items():
        print(f"{name:38} {threads}", *(f"{time:8.1f} ({time / times[unit]:5.2f})" for time in times.values()))


if __name__ == "__main__":
    found = [each for each in sorted(Path(sys.argv[1]).glob("*.csv")) if each.read_text().startswith("op,")]
    parts = sys.argv[2:] or ["waste", "speed", "costs"]
    if "waste" in parts:
        build("warptune_tool")
        waste(f"{len(found)} traces", found)
        with tempfile.TemporaryDirectory() as scratch:
            for count in (1, 4):
                waste(f"decoding on {count} streams", [write_decoding(Path(scratch) / "decoding.csv", count)])
            print("growing by 1 GiB")
            for size in (1024, 64, 16, 1):
                driver_time(write_growth(Path(scratch) / f"in blocks of {size} MiB.csv", size * MIB))
    if "speed" in parts:
        speed(found)
    if "costs" in parts:
        speed(found, "--recorded-costs")
