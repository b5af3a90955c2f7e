#!/usr/bin/env python3
"""How soon a search that has to compile gets near the best. Every time that it prints is MODELLED.

    pipeline.py DATA clock                        the scheduler on a modelled clock
    pipeline.py DATA sizes PEER [KERNEL [SEEDS]]  real nvcc and a modelled GPU: three sizes of a kernel
    pipeline.py DATA macros PEER                  the same, for a sweep of a kernel that is written with macros

DATA is a folder as recorded_kernels.py describes it, and PEER is another checkout of warptune.
"""

import json
import math
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from common import BUILD, ROOT, TOOL, build, output
from recorded_kernels import Kernel, Values, build_tuners

PROBLEMS = {
    "transpose": "rows=200000,columns=72",
    "stencil": "nx=384,ny=384,nz=256",
    "nbody": "n=16384",
    "softmax": "rows=8192,columns=1024",
    "hgemm": "m=4096,n=4096,k=4096",
}
MACHINES = [(1, "1.3,0.3"), (2, "1.3,0.3"), (16, "1.3,0.3"), (64, "1.3,0.3"), (16, "20,30")]
FOLDER = BUILD / "benchmarks/recorded"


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


def results(side: str, kernel: Kernel, options: list[str]) -> Iterator[tuple[float, Values, Values]]:
    """Tunes with an empty cache, and gives each result's moment, problem and config. Closing it ends the tuner."""
    with tempfile.TemporaryDirectory() as scratch:
        records = Path(scratch) / "records.jsonl"
        records.touch()
        environment = os.environ | dict.fromkeys(["WARPTUNE_CACHE_DIR", "TMPDIR"], scratch)
        environment["RECORDED_TIMES"] = str(FOLDER / side / f"{kernel.target}.times")
        command = [str(FOLDER / side / f"build/tune_{kernel.target}"), "tune", "--quiet", f"--records={records}"]
        start = time.perf_counter()
        with (
            subprocess.Popen(command + options, env=environment, stdout=subprocess.DEVNULL) as tuner,
            records.open() as lines,
        ):
            try:
                ended, text = False, ""
                while not ended:
                    time.sleep(0.05)
                    ended = tuner.poll() is not None
                    *whole, text = (text + lines.read()).split("\n")
                    for each in (record for record in map(json.loads, whole) if record["type"] == "measurement"):
                        yield (
                            time.perf_counter() - start,
                            tuple(each["problem"].values()),
                            tuple(each["config"].values()),
                        )
            finally:
                tuner.send_signal(signal.SIGINT)
        if tuner.returncode != 0:
            raise SystemExit(f"{command} failed")


def seconds_to_99(side: str, kernel: Kernel, seed: int) -> float:
    """Until each of the three sizes has had a config within 0.99 of its best."""
    reached: set[Values] = set()
    for moment, problem, config in results(side, kernel, [f"--seed={seed}"]):
        if min(kernel.times[problem].values()) >= 0.99 * kernel.times[problem][config]:
            reached.add(problem)
        if len(reached) == 3:
            return moment
    return math.inf


def sizes(kernel: Kernel, seeds: int) -> None:
    times: dict[str, list[float]] = {"ours": [], "peer": []}
    for seed in range(1, seeds + 1):
        for side, own in times.items():
            own.append(seconds_to_99(side, kernel, seed))
        print(f"seed {seed}: {times['ours'][-1]:.1f} s, and the peer {times['peer'][-1]:.1f} s", flush=True)
    ours, peer = (statistics.median(each) for each in times.values())
    print(
        f"three sizes of {kernel.name} reach 0.99 after a median of {ours:.1f} s, and {peer:.1f} s with the peer",
        end="",
    )
    print(f": {peer / ours:.2f} times sooner")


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


def main(data: str, part: str, peer: str = "", name: str = "stencil", seeds: str = "5") -> None:
    folder = Path(data).resolve()
    if part == "clock":
        return clock(folder)
    kernels = [Kernel(folder, name), Kernel(folder, "transpose", as_macros=True)]
    for side, checkout in (("ours", ROOT), ("peer", Path(peer).resolve())):
        build_tuners(checkout, FOLDER / side, kernels)
    return sizes(kernels[0], int(seeds)) if part == "sizes" else macros(kernels[1])


if __name__ == "__main__":
    if sys.argv[2:] != ["clock"] and (len(sys.argv) < 4 or sys.argv[2] not in ("sizes", "macros")):
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
