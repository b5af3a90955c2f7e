#!/usr/bin/env python3
"""How often compare errs on real runs of a host kernel: gate.py [REPEATS...]

Run it on an otherwise idle machine. REPEATS are records of unchanged runs on a GPU, which are compared too.
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from common import BUILD, TOOL, build

TUNER = BUILD / "benchmarks/bin/tune_gate"
TRIES = 20


def verdicts(old: Path, new: Path) -> list[dict[str, Any]]:
    answer = subprocess.run([TOOL, "compare", old, new, "--json"], capture_output=True).stdout
    return list(json.loads(answer)["results"])


def report(title: str, comparisons: list[list[dict[str, Any]]]) -> None:
    failed = sum(any(each["verdict"] == "fail" for each in results) for results in comparisons)
    each = Counter(result["verdict"] for results in comparisons for result in results)
    print(f"{title}: {failed} of {len(comparisons)} comparisons fail; results: {dict(each.most_common())}", flush=True)


def real_runs(folder: Path, title: str, slower: str = "") -> None:
    def bench(name: str, slowed: str) -> Path:
        output = folder / f"{title} {name}.jsonl"
        command: list[str | Path] = [TUNER, "bench", "--records", folder / "tuning.jsonl", "--output", output]
        subprocess.run(command, check=True, capture_output=True, env=os.environ | {"SLOWER": slowed})
        return output

    report(title, [verdicts(bench(f"{i} old", ""), bench(f"{i} new", slower)) for i in range(TRIES)])


def recorded_runs(folder: Path, files: list[Path]) -> None:
    pairs = list(itertools.permutations(files, 2))
    report("recorded, unchanged", [verdicts(old, new) for old, new in pairs])
    slowed = []
    for old, new in pairs:
        records = [json.loads(line) for line in new.read_text().splitlines()]
        for at, each in enumerate(records):
            if each["type"] != "benchmark":
                continue
            slow = each | {"time_ms": 1.1 * each["time_ms"], "samples_ms": [1.1 * t for t in each["samples_ms"]]}
            lines = (json.dumps(record) + "\n" for record in [*records[:at], slow, *records[at + 1 :]])
            (folder / "slow.jsonl").write_text("".join(lines))
            slowed.append(verdicts(old, folder / "slow.jsonl"))
    report("recorded, one result made 10% slower", slowed)


def main(folder: Path) -> None:
    build("warptune_tool", "tune_gate")
    if len(sys.argv) > 2:
        recorded_runs(folder, [Path(each) for each in sys.argv[1:]])
    subprocess.run([TUNER, "tune", "--records", folder / "tuning.jsonl"], check=True, capture_output=True)
    real_runs(folder, "quiet, unchanged")
    real_runs(folder, "quiet, every config 10% slower", "all")
    real_runs(folder, "quiet, the tuned config 10% slower", "tuned")
    # Compilers come and go, and use caches and memory, as other jobs on a CI runner do.
    compile_often = "while :; do echo '#include <regex>' | c++ -O2 -xc++ -fsyntax-only -; done"
    loads = [subprocess.Popen(["sh", "-c", compile_often]) for _ in os.sched_getaffinity(0)]
    try:
        real_runs(folder, "every core loaded, unchanged")
    finally:
        for each in loads:
            each.kill()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
