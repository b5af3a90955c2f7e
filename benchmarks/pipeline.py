#!/usr/bin/env python3
"""How soon a search that has to compile gets near the best. Every time that it prints is MODELLED.

    pipeline.py DATA clock                        the pipeline on a modelled clock
    pipeline.py FOLDER spaces [DEVICES]           the same with 16 jobs, for each recorded space of a folder
    pipeline.py DATA sizes PEER [KERNEL [SEEDS]]  real nvcc and a modelled GPU: three sizes of a kernel
    pipeline.py DATA macros PEER                  the same, for a sweep of a kernel that is written with macros

DATA is a folder as recorded_kernels.py describes it, and PEER is another checkout of warptune. FOLDER holds
KERNEL__GPU.csv or KERNEL__GPU.json.gz files.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

from common import BUILD, ROOT, TOOL, build, geometric_means, output, space_name
from recorded_kernels import Kernel, Values, build_tuners

PROBLEMS = {
    "transpose": "rows=200000,columns=72",
    "stencil": "nx=384,ny=384,nz=256",
    "nbody": "n=16384",
    "softmax": "rows=8192,columns=1024",
    "hgemm": "m=4096,n=4096,k=4096",
}
MACHINES = [(1, "1.3,0.3"), (2, "1.3,0.3"), (16, "1.3,0.3"), (64, "1.3,0.3"), (16, "20,30")]
NEVER_SECONDS = 200.0  # what a search counts as if it does not get near the best
FOLDER = BUILD / "benchmarks/recorded"

Result = tuple[float, Values, Values]  # when it came, its problem and its config


def clock(data: Path) -> None:
    build("warptune_tool")
    print("| jobs | compile seconds |", " | ".join(PROBLEMS), "| geometric mean | least busy | strategy, ms a config |")
    for jobs, costs in MACHINES:
        replay = ["--json", "--seeds=10", f"--jobs={jobs}", f"--compile-seconds={costs}"]
        runs = [
            output([TOOL, "replay", data / f"spaces/{kernel}__h100.csv.gz", f"--size={size}", *replay])
            for kernel, size in PROBLEMS.items()
        ]
        times = [each["seconds_to_99"] or math.inf for each in runs]
        cells = [f"{each:.1f}" for each in (*times, statistics.geometric_mean(times))]
        cells.append(f"{min(each['busy_share'] for each in runs):.0%}")
        cells.append(f"{max(each['strategy_ms_per_evaluation'] for each in runs):.2f}")
        print(f"| {jobs} | {costs} |", " | ".join(cells), "|", flush=True)


def replay_space(file: Path, devices: str | None) -> list[float]:
    options = ["--json", "--jobs=16", "--compile-seconds=1.3,0.3", "--budget=1000", "--seeds=10"]
    if devices is not None:
        options.append(f"--devices={devices}")
    replayed = output([TOOL, "replay", file, *options])
    near_best = replayed["seconds_to_99"]
    if near_best is None:
        near_best = NEVER_SECONDS
    return [near_best, replayed["seconds_to_header"], replayed["busy_share"]]


def print_space(title: str, row: Sequence[float]) -> None:
    near_best, header, busy = row
    print(f"| {title} | {near_best:.1f} | {header:.1f} | {busy:.0%} |", flush=True)


def spaces(folder: Path, devices: str | None = None) -> None:
    files = sorted([*folder.glob("*__*.csv"), *folder.glob("*__*.json.gz")], key=space_name)
    if not files:
        raise SystemExit(f"pipeline.py: {folder} holds no KERNEL__GPU.csv or KERNEL__GPU.json.gz")
    build("warptune_tool")
    print("| space | seconds_to_99 | seconds_to_header | busy_share |")
    rows = {}
    with ThreadPoolExecutor(2) as pool:
        for file, row in zip(files, pool.map(lambda each: replay_space(each, devices), files), strict=True):
            rows[space_name(file)] = row
            print_space(space_name(file), row)
    for title, means in geometric_means(rows).items():
        print_space(title, means)


def results(side: str, kernel: Kernel, options: list[str]) -> list[Result]:
    """Tunes with an empty cache."""
    with tempfile.TemporaryDirectory() as scratch:
        records = Path(scratch) / "records.jsonl"
        environment = os.environ | {"WARPTUNE_CACHE_DIR": scratch}
        environment["RECORDED_TIMES"] = str(FOLDER / side / f"{kernel.target}.times")
        command = [str(FOLDER / side / f"build/tune_{kernel.target}"), "tune", "--quiet", f"--records={records}"]
        start = time.time()
        subprocess.run(command + options, env=environment, stdout=subprocess.DEVNULL, check=True)
        return [
            (
                datetime.fromisoformat(each["at"]).timestamp() - start,
                tuple(each["problem"].values()),
                tuple(each["config"].values()),
            )
            for each in map(json.loads, records.read_text().splitlines())
            if each["type"] == "measurement"
        ]


def seconds_to_99(kernel: Kernel, runs: list[list[Result]]) -> float:
    """When the mean over the runs has reached 0.99 of the optimum at each of the three sizes."""
    fractions = {problem: [0.0] * len(runs) for _, problem, _ in runs[0]}
    optima = {problem: min(kernel.times[problem].values()) for problem in fractions}
    for (moment, problem, config), run in sorted((each, run) for run, own in enumerate(runs) for each in own):
        fractions[problem][run] = max(fractions[problem][run], optima[problem] / kernel.times[problem][config])
        if min(map(statistics.fmean, fractions.values())) >= 0.99:
            return moment
    return math.inf


def sizes(kernel: Kernel, seeds: int) -> None:
    runs: dict[str, list[list[Result]]] = {"ours": [], "peer": []}
    for seed in range(1, seeds + 1):
        for side, own in runs.items():
            own.append(results(side, kernel, [f"--seed={seed}"]))
            alone = seconds_to_99(kernel, own[-1:])
            print(
                f"seed {seed}, {side}: 0.99 after {alone:.1f} s, and the end after {own[-1][-1][0]:.1f} s", flush=True
            )
    ours, peer = (seconds_to_99(kernel, each) for each in runs.values())
    print(
        f"three sizes of {kernel.name} reach a mean of 0.99 after {ours:.1f} s, and {peer:.1f} s with the peer", end=""
    )
    peer_end = max(each[-1][0] for each in runs["peer"])
    print(f": {peer / ours:.2f} times sooner" if peer < math.inf else f": over {peer_end / ours:.2f} times sooner")


def macros(kernel: Kernel, variants: int = 200) -> None:
    one_size = [f"--size={name}={value}" for name, value in zip(kernel.sizes, next(iter(kernel.times)), strict=True)]
    each = {}
    for side in ("ours", "peer"):
        moments = [
            moment for moment, _, _ in results(side, kernel, ["--strategy=random", f"--budget={variants}", *one_size])
        ]
        assert len(moments) == variants
        each[side] = 1e3 * moments[-1] / variants
    print(
        f"{variants} variants of {kernel.name}, as macros: {each['ours']:.0f} ms each, and {each['peer']:.0f} ms",
        end="",
    )
    print(f" with the peer: {each['peer'] / each['ours']:.2f} times as fast")


def with_peer(data: Path, part: str, peer: str, name: str = "stencil", seeds: str = "5") -> None:
    kernels = [Kernel(data, name), Kernel(data, "transpose", as_macros=True)]
    for side, checkout in (("ours", ROOT), ("peer", Path(peer).resolve())):
        build_tuners(checkout, FOLDER / side, kernels)
    return sizes(kernels[0], int(seeds)) if part == "sizes" else macros(kernels[1])


def main() -> None:
    match sys.argv[1:]:
        case [data, "clock"]:
            clock(Path(data).resolve())
        case [folder, "spaces", *devices] if len(devices) <= 1:
            spaces(Path(folder).resolve(), *devices)
        case [data, "sizes" | "macros" as part, peer, *rest] if len(rest) <= 2:
            with_peer(Path(data).resolve(), part, peer, *rest)
        case _:
            raise SystemExit(__doc__)


if __name__ == "__main__":
    main()
