#!/usr/bin/env python3
"""The pool's waste and speed: pool.py FOLDER [waste] [speed], where FOLDER holds traces that end with nothing live."""

import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

from common import BUILD, ROOT, TOOL, build, output

RMM = ["librmm-cu13==25.10.0", "rapids-logger==0.1.19"]  # later pools are compiled against a runtime of their own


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


def waste(title: str, traces: list[Path]) -> None:
    for upstream in ("range", "chunks"):
        print(f"{title}, on {upstream}: geometric mean / worst")
        for runs in zip(
            *(output([TOOL, "pool", each, "--json", "--upstream", upstream])["strategies"] for each in traces)
        ):
            ratios = [run["reserved_over_live"] for run in runs]
            least = [run["smallest_budget_bytes"] / run["peak_live_bytes"] for run in runs]
            warm = sum(run["warm_upstream_calls"] for run in runs)
            print(f"  {runs[0]['strategy']:17} reserved {geometric_mean(ratios):.3f} / {max(ratios):.3f}", end=", ")
            print(f"smallest budget {geometric_mean(least):.3f} / {max(least):.3f}, {warm} calls once warm")


def rmm_options() -> list[str]:
    folder = BUILD / "rmm"
    if not folder.exists():
        subprocess.run([BUILD / "venv/bin/pip", "install", "-q", "--no-deps", "--target", folder, *RMM], check=False)
    return [f"-DWARPTUNE_RMM_WHEELS={folder}"] if folder.exists() else []


def speed(traces: list[Path]) -> None:
    subprocess.run(["cmake", "-S", ROOT, "-B", BUILD, *rmm_options()], check=True, capture_output=True)
    build("pool_speed")
    rows: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for line in subprocess.check_output([BUILD / "benchmarks/bin/pool_speed", *traces], text=True).splitlines():
        name, threads, pool, time = line.split("\t")
        rows[Path(name).stem, threads][pool] = float(time)
    pools = list(next(iter(rows.values())))
    for threads in "12":
        rows["geometric mean of the traces", threads] = {
            pool: geometric_mean(rows[each.stem, threads][pool] for each in traces) for pool in pools
        }
    print(f"{'ns for each operation (ratio)':32} threads", *(f"{pool:>16}" for pool in pools))
    for (name, threads), times in rows.items():
        print(f"{name:38} {threads}", *(f"{time:8.1f} ({time / times['best-fit']:5.2f})" for time in times.values()))


if __name__ == "__main__":
    found = [each for each in sorted(Path(sys.argv[1]).glob("*.csv")) if each.read_text().startswith("op,")]
    parts = sys.argv[2:] or ["waste", "speed"]
    if "waste" in parts:
        build("warptune_tool")
        waste(f"{len(found)} traces", found)
        with tempfile.TemporaryDirectory() as scratch:
            for count in (1, 4):
                waste(f"decoding on {count} streams", [write_decoding(Path(scratch) / "decoding.csv", count)])
    if "speed" in parts:
        speed(found)
