#!/usr/bin/env python3
"""How often compare errs, and what a large report costs. Arguments pick parts: compare, report."""

import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import TOOL, build, seconds
from playwright.sync_api import sync_playwright


def record(index: int, commit: int, samples: list[float]) -> str:
    at = f"2026-01-01T{commit // 3600:02}:{commit // 60 % 60:02}:{commit % 60:02}.000000Z"
    where = {"kernel": f"k{index // 20}", "device": {"name": f"card {index % 4}", "arch": 86}, "at": at, "run": at}
    rest = {"problem": {"n": index}, "cache": "cold", "code": "c", "toolchain": "nvcc", "source": "measured"}
    result = {"subject": "tuned", "config": {"block": 256}, "status": "ok", "commit": f"c{commit}"}
    times = {"time_ms": statistics.median(samples), "samples_ms": samples, "work": {"bytes": 1e6, "flops": 1e7}}
    return json.dumps({"warptune": 1, "type": "benchmark", **where, **rest, **result, **times}) + "\n"


def noisy(centre: float, count: int) -> list[float]:
    return [round(random.gauss(centre, 0.02 * centre), 5) for _ in range(count)]


def compare(folder: Path) -> None:
    def failures(ratio: float, samples: int) -> int:
        for commit, centre in enumerate((1, ratio)):
            (folder / f"{commit}").write_text("".join(record(i, commit, noisy(centre, samples)) for i in range(50)))
        answer = subprocess.run([TOOL, "compare", folder / "0", folder / "1", "--json"], capture_output=True).stdout
        return sum(each["verdict"] == "fail" for each in json.loads(answer)["results"])

    for samples in (5, 10, 30, 120):
        alarms = sum(failures(1, samples) > 0 for _ in range(300))
        caught = sum(failures(1.1, samples) for _ in range(40))
        print(
            f"{samples} samples: {alarms} of 300 unchanged suites fail; {caught} of 2000 slow-downs of 10% are caught"
        )


def page_seconds(page: Path) -> tuple[float, float]:
    """The time to the first view, and the longest time to change to another."""
    with sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        times = []
        for view in ("attention", "kernels", "history", "hotspots", "roofline", "occupancy", "tuning"):
            start = time.perf_counter()
            tab.goto(f"{page.as_uri()}#view={view}")
            tab.wait_for_selector(f"#to-{view}[aria-current]")
            times.append(time.perf_counter() - start)
    return times[0], max(times[1:])


def report(folder: Path) -> None:
    records, page = folder / "r.jsonl", folder / "r.html"
    for results, commits in ((1000, 10), (1000, 100), (100_000, 1)):
        records.write_text("".join(record(i, c, noisy(1, 20)) for c in range(commits) for i in range(results)))
        command: list[str | Path] = [TOOL, "report", records, "--output", page]
        parse = "import json, sys; [json.loads(line) for line in open(sys.argv[1])]"
        ours, peer = seconds(command, [sys.executable, "-c", parse, records], rounds=3)
        memory = int(subprocess.run(["time", "-f", "%M", *command], capture_output=True).stderr) / 1024
        first, other = page_seconds(page)
        print(
            f"{results} results at {commits} commits: {ours:.2f} s, {memory:.0f} MiB; Python only parses in {peer:.2f} s"
        )
        print(
            f"  the page has {page.stat().st_size / 1e6:.1f} MB, opens in {first:.2f} s, changes view in {other:.2f} s"
        )


if __name__ == "__main__":
    parts = {"compare": compare, "report": report}
    random.seed(1)
    build("warptune_tool")
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch))
