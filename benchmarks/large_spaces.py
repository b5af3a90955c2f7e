#!/usr/bin/env python3
"""What large spaces cost. Arguments pick parts: space, strategy, compile, exchange.

The parts space and exchange run Kernel Tuner too, so they need `pip install kernel_tuner`.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from common import BUILD, ROOT, TOOL, build, output, seconds

PROGRAM = BUILD / "benchmarks/bin/large_search"


def space(_: Path) -> None:
    from kernel_tuner.searchspace import Searchspace  # type: ignore[import-not-found, import-untyped, unused-ignore]

    ours = output([PROGRAM, "space"])
    values = {"k": [16, 32, 64], "unroll": [2, 4, 8]} | {
        flag: [0, 1] for flag in ("stride_m", "stride_n", "stage_a", "stage_b")
    }
    rules = ["k % unroll == 0"]
    for axis in "mn":
        values |= {axis: [16, 32, 64, 128, 256], f"vector_{axis}": [1, 2, 4, 8]}
        for role in ("threads", "loaders"):
            values[f"{role}_{axis}"] = [4, 8, 16, 32]
            rules.append(f"{axis} % ({role}_{axis} * vector_{axis}) == 0")
        rules += [
            f"threads_m * threads_n >= loaders_{axis}",
            f"k % max(1, threads_m * threads_n // loaders_{axis}) == 0",
        ]
    start = time.perf_counter()
    size = Searchspace(values, rules, 1024).size
    peer = time.perf_counter() - start
    print(
        f"{ours['raw']:,} points, {ours['configs']:,} configs: ready in {ours['seconds']:.3f} s and {ours['mebibytes']:.0f} MiB"
    )
    print(f"  Kernel Tuner finds {size:,} in {peer:.1f} s; ratio {peer / ours['seconds']:.0f}")


def strategy(_: Path) -> None:
    times = output([PROGRAM, "strategy"])
    print(
        f"200 evaluations of 100,000 configs: {times['auto_ms']:.2f} ms each; the genetic algorithm {times['genetic_ms']:.4f} ms"
    )


def compile_one(folder: Path, example: str, kernel: str, alone: list[str]) -> None:
    """The peer compiles just the kernel's header with one instantiation, to the same kind of file."""
    os.environ["WARPTUNE_CACHE_DIR"] = str(folder / example)
    plan: list[str | Path] = [
        BUILD / f"bin/tune_{example}",
        "plan",
        "--json",
        "--arch=sm_86",
        "--jobs=1",
        f"--kernel={kernel}",
    ]
    start = time.perf_counter()
    planned: dict[str, Any] = output(plan)["kernels"][0]
    ours = (time.perf_counter() - start) / planned["compiled"]
    commands: list[list[str | Path]] = []
    for number, each in enumerate(planned["candidates"][::8]):
        members = (
            f".{name} = {f'block_sum::{value}' if isinstance(value, str) else value}"
            for name, value in each["config"].items()
        )
        source = folder / f"{example}{number}.cu"
        source.write_text(
            f'#include "{example}.cuh"\nvoid* use = (void*)&{kernel}<{example}_config{{{", ".join(members)}}}>;\n'
        )
        includes = [f"-I{ROOT}/include", f"-I{ROOT}/examples/{example}"]
        commands.append(
            ["nvcc", "-std=c++20", "-O3", "-DNDEBUG", "-arch=sm_86", *includes, *alone, source, "-o", folder / "out"]
        )
    peer = sum(seconds(*commands, rounds=1)) / len(commands)
    print(
        f"{kernel}: {1e3 * ours:.0f} ms for each of {planned['compiled']} variants; one nvcc run each: {1e3 * peer:.0f} ms; ratio {peer / ours:.1f}"
    )
    print(f"  a second run compiles {output(plan)['kernels'][0]['compiled']}")


def compile_cost(folder: Path) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    compile_one(folder, "conv2d", "conv2d_forward", ["-cubin"])
    compile_one(folder, "conv2d", "conv2d_backward", ["-cubin"])
    compile_one(folder, "reduce", "reduce", ["-shared", "-Xcompiler=-fPIC", "-cudart=shared"])


def exchange(folder: Path) -> None:
    from kernel_tuner import tune_kernel  # type: ignore[import-not-found, import-untyped, unused-ignore]

    (folder / "in.csv").write_text(
        "block_size_x,tile,time_ms,status\n32,1,3,ok\n32,2,,compile_error\n64,1,1.5,ok\n64,2,2,ok\n"
    )
    subprocess.run(
        [TOOL, "import", folder / "in.csv", "--kernel=k", "--size=n=100", "--output", folder / "r.jsonl"], check=True
    )
    subprocess.run(
        [TOOL, "export", folder / "r.jsonl", "--format=kernel-tuner", "--output", folder / "cache.json"], check=True
    )
    values = {"block_size_x": [32, 64], "tile": [1, 2]}
    results, environment = tune_kernel(
        "k",
        "__global__ void k() {}",
        100,
        [],
        values,
        cache=str(folder / "cache.json"),
        simulation_mode=True,
        quiet=True,
    )
    best = environment["best_config"]
    if (len(results), best["block_size_x"], best["tile"], best["time"]) != (4, 64, 1, 1.5):
        sys.exit(f"Kernel Tuner misreads the exported cache: {results}")
    print("Kernel Tuner replays the exported cache, and finds its best config")


if __name__ == "__main__":
    parts = {"space": space, "strategy": strategy, "exchange": exchange, "compile": compile_cost}
    build("large_search", "warptune_tool", "tune_conv2d", "tune_reduce")
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch))
