#!/usr/bin/env python3
"""The engine's own costs and the quality of its decisions. Arguments pick parts: cost, dispatch, compile, decisions."""

import json
import sys
import tempfile
from datetime import datetime
from pathlib import Path

from common import BUILD, ROOT, build, output, seconds

TUNER = BUILD / "benchmarks/bin/tune_synthetic"


def cost(folder: Path) -> None:
    records = folder / "records.jsonl"
    tune = f"rm -f '{records}'; '{TUNER}' tune --kernel trivial --records '{records}' --header '{folder}/t.hpp'"
    ours, peer = seconds(["sh", "-c", tune], ["sh", "-c", "for i in $(seq 500); do /bin/true; done"])
    lines = map(json.loads, records.read_text().splitlines())
    stamps = [datetime.fromisoformat(each["at"]).timestamp() for each in lines if each["type"] == "measurement"]
    each_ms = 1e3 * (stamps[-1] - stamps[0]) / (len(stamps) - 1)
    print(f"engine: {each_ms:.2f} ms from one candidate's record to the next, the candidate's own launches included")
    print(f"  starting an empty process for each would take {peer * 2:.2f} ms; ratio {each_ms / (peer * 2):.2f}")
    print(f"  the whole run, with start, warm-up, confirming and the header: {ours * 2:.2f} ms for each candidate")


def dispatch(_: Path) -> None:
    times = output([BUILD / "benchmarks/bin/dispatch_cost"])
    ours, peer = times["dispatch_ns"], times["maps_ns"]
    print(f"dispatch: {ours:.1f} ns; std::map and std::function: {peer:.1f} ns; ratio {ours / peer:.2f}")
    print(f"  on a device that was not tuned: {times['related_ns']:.1f} ns")


def compile_time(folder: Path) -> None:
    nvcc: list[str | Path] = ["nvcc", "-std=c++20", "-O2", f"-I{ROOT}/include", "-c", "-o", folder / "out.o"]
    sources = {
        "empty": "",
        "ours": "#include <warptune/warptune.hpp>\n",
        "cub": "#include <cub/block/block_reduce.cuh>\n",
    }
    for name, text in sources.items():
        (folder / f"{name}.cu").write_text(text)
    empty, ours, cub = seconds(*([*nvcc, folder / f"{name}.cu"] for name in sources))
    print(f"including warptune adds {ours - empty:.2f} s to nvcc's {empty:.2f} s")
    print(f"  cub::BlockReduce adds {cub - empty:.2f} s; ratio {(ours - empty) / (cub - empty):.2f}")
    space = ROOT / "benchmarks/large_space.cu"
    filtered, listed = seconds([*nvcc, space], [*nvcc, "-DLISTED", space], rounds=1)
    print(
        f"100,000 points filtered to 256: {filtered:.1f} s; the 256 listed: {listed:.1f} s; ratio {filtered / listed:.1f}"
    )


def decisions(_: Path) -> None:
    for kernel, right, meaning in (
        ("identical", 0, "the default config stays"),
        ("one_faster", 57, "the 10% faster one wins"),
    ):
        runs = (output([TUNER, "tune", "--json", "--kernel", kernel, "--seed", str(seed)]) for seed in range(20))
        count = sum(each["results"][0]["config"]["id"] == right for each in runs)
        print(f"100 candidates, {kernel}: {meaning} in {count} of 20 runs")


if __name__ == "__main__":
    parts = {"cost": cost, "dispatch": dispatch, "compile": compile_time, "decisions": decisions}
    build("tune_synthetic", "dispatch_cost")
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch))
