#!/usr/bin/env python3
"""The processor time of commands on ten times the input, over that on the small one. Arguments pick commands."""

import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from common import TOOL, Command, build


def import_cache(folder: Path, count: int) -> Command:
    configs = [{"x": i % 32, "y": i // 32 % 32, "z": i // 1024} for i in range(count)]
    times = [[1 + random.random() for _ in range(4)] for _ in configs]
    cache = {
        ",".join(map(str, config.values())): config | {"time": statistics.mean(own), "times": own}
        for config, own in zip(configs, times, strict=True)
    }
    (folder / "cache.json").write_text(json.dumps({"tune_params_keys": list("xyz"), "cache": cache}))
    return [TOOL, "import", folder / "cache.json", "--output", folder / "out"]


def pool(folder: Path, count: int) -> Command:
    """Blocks of 256 bytes to 4 MiB on four streams, of which a quarter are live at once."""
    lines, live = ["op,id,bytes,stream"], []
    for number in range(count):
        live.append(f"{number},{int(2 ** random.uniform(8, 22))},{random.randrange(4)}")
        lines.append("alloc," + live[-1])
        if len(live) > count // 4:
            lines.append("free," + live.pop(random.randrange(len(live))))
    (folder / "trace.csv").write_text("\n".join(lines))
    return [TOOL, "pool", folder / "trace.csv", "--strategy", "buddy"]


def results(folder: Path, count: int) -> Path:
    """All differ in their names, resources and runs, and a tenth are profiles."""

    def record(i: int) -> str:
        at = f"2026-01-01T00:00:00.{i:06}Z"
        samples = [round(random.uniform(1, 1.02), 5) for _ in range(10)]
        uses = {"block": 32 * (1 + i % 32), "registers": 16 + i // 32 % 48, "static_shared_bytes": i % 40_000}
        where = {"kernel": f"k{i % 7}", "problem": {"n": i}, "device": {"name": "A100", "arch": 80}, "at": at}
        mode = {"cache": "cold" if i % 10 else "profiled", "source": "measured", "run": at, "subject": "tuned"}
        result = {"status": "ok", "time_ms": statistics.median(samples), "samples_ms": samples, "resources": uses}
        return json.dumps({"warptune": 1, "type": "benchmark", **where, **mode, **result}) + "\n"

    (folder / "results.jsonl").write_text("".join(map(record, range(count))))
    return folder / "results.jsonl"


def check(folder: Path, count: int) -> Command:
    ways = ["kernel = k{k}\nproblem = n={n}", "name = k{k}/n={n}/*", "name = */n={n}/tuned\ndevice = *A100*"]
    selections = (ways[n % 3].format(k=n % 7, n=n) for n in range(count))
    (folder / "b.ini").write_text("".join(f"[b]\n{each}\nmax_latency = 2 ms\ncache = *\n" for each in selections))
    return [TOOL, "check", results(folder, count), "--budgets", folder / "b.ini"]


def report(folder: Path, count: int) -> Command:
    return [TOOL, "report", results(folder, count), "--output", folder / "out"]


def processor_seconds(command: Command, folder: Path) -> float:
    (folder / "out").unlink(missing_ok=True)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(name: str, make: Callable[[Path, int], Command], count: int) -> None:
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        runs = [(make(Path(first), count), Path(first)), (make(Path(second), 10 * count), Path(second))]
        rounds = [[processor_seconds(*each) for each in runs] for _ in range(5)]
    small, large = (statistics.median(each) for each in zip(*rounds, strict=True))
    print(f"{name}: {small:.3f} s at {count:,}, {large:.2f} s at {10 * count:,}: {large / small:.1f} times", flush=True)


if __name__ == "__main__":
    parts = {"import": (import_cache, 10_000), "pool": (pool, 5000), "check": (check, 1000), "report": (report, 10_000)}
    random.seed(1)
    build("warptune_tool")
    for part in sys.argv[1:] or parts:
        measure(part, *parts[part])
