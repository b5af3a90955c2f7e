#!/usr/bin/env python3
"""The device time that a sweep of 150 candidates takes, and how fast the config is that it ships.

Two builds of the live engine tune the same candidates on a virtual clock, which advances by launch times that were
recorded on GPUs. So every figure is MODELLED. A config's true time is the median of its ten recorded launches.

A cost is the device time over the sum of the candidates' true times, so 1 is one launch of each. Every launch before
validation counts. A share is the best candidate's true time over that of the config that ships.
"""

import argparse
import gzip
import hashlib
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from statistics import fmean, median

from common import BUILD, ROOT, Command, build, geometric_means, space_name

TUNER = "tune_recorded_launches"
CANDIDATES = 150
FROM_BEST_TENTH = 90
RECORDED_LAUNCHES = 10
RUN_SECONDS = 120  # the tuner's own time limits follow the virtual clock, and would never end a real hang
COLUMNS = ("search", "peer", "with confirming", "peer", "device time ratio", "share", "peer", "share ratio")

Times = list[float]  # one config's recorded launches, in milliseconds


@dataclass(frozen=True)
class Launch:
    worker: int
    date: float
    config: int
    time_ms: float


@dataclass(frozen=True)
class Score:
    search_cost: float
    total_cost: float  # with confirming
    share: float


def run_step(command: Command) -> None:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        sys.exit(f"{done.stdout}\nlaunches.py: this command failed: {' '.join(map(str, command))}")


def build_tuner(prefix: Path | None) -> Path:
    """Links the tuner with an installation's engine, or else with this checkout's."""
    if prefix is None:
        build(TUNER)
        return BUILD / "benchmarks/bin" / TUNER
    prefix = prefix.resolve()
    package = next(prefix.glob("*/warptune/cmake/warptune-config.cmake"), None)
    if package is None:
        sys.exit(f"launches.py: {prefix} holds no installation of warptune")
    folder = BUILD / "launches" / f"{prefix.name}-{hashlib.sha256(bytes(prefix)).hexdigest()[:8]}"
    run_step(["cmake", "-S", ROOT / "benchmarks/launches", "-B", folder, f"-Dwarptune_DIR={package.parent}"])
    run_step(["cmake", "--build", folder])
    return folder / "bin" / TUNER


def read_space(file: Path) -> list[Times]:
    """The configs that were timed, with the fastest first."""
    with gzip.open(file) as text:
        recorded = [each.get("times", [])[:RECORDED_LAUNCHES] for each in json.load(text)["cache"].values()]
    timed = [each for each in recorded if len(each) == RECORDED_LAUNCHES]
    if len(timed) < 10 * FROM_BEST_TENTH:
        sys.exit(f"launches.py: {file} needs {10 * FROM_BEST_TENTH} configs with {RECORDED_LAUNCHES} times each")
    return sorted(timed, key=median)


def draw_candidates(space: list[Times], seed: int) -> list[Times]:
    """The first is the default config, which has the median time among them. The others are in a random order."""
    chance = random.Random(seed)
    tenth = len(space) // 10
    drawn = chance.sample(space[:tenth], FROM_BEST_TENTH) + chance.sample(space[tenth:], CANDIDATES - FROM_BEST_TENTH)
    drawn.sort(key=median)
    default = drawn.pop(CANDIDATES // 2)
    chance.shuffle(drawn)
    return [default, *drawn]


def launches_before_validation(folder: Path) -> list[Launch]:
    """Validation starts when the decision is recorded."""
    records = map(json.loads, (folder / "records.jsonl").read_text().splitlines())
    decided = max(datetime.fromisoformat(each["at"]).timestamp() for each in records if each["type"] == "decision")
    lines = map(str.split, (folder / "launched.txt").read_text().splitlines())
    launches = [Launch(int(worker), float(date), int(config), float(time)) for worker, date, config, time in lines]
    return [each for each in launches if each.date < decided]


def search_launches(launches: list[Launch]) -> list[Launch]:
    """A worker belongs to the search if it is the first to launch some config."""
    first_workers: dict[int, int] = {}
    for each in launches:
        first_workers.setdefault(each.config, each.worker)
    if len(first_workers) != CANDIDATES:
        sys.exit(f"launches.py: the sweep launched only {len(first_workers)} of {CANDIDATES} candidates")
    workers = set(first_workers.values())
    return [each for each in launches if each.worker in workers]


def tune(tuner: Path, candidates: list[Times], seed: int) -> Score:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "launches.txt").write_text("".join(" ".join(map(str, each)) + "\n" for each in candidates))
        command: list[str | Path] = [tuner, "tune", "--quiet", "--strategy=exhaustive", f"--seed={seed}"]
        command += ["--records=records.jsonl", "--header=tuned.hpp", "--defines=shipped.h"]
        environment = os.environ | {"WARPTUNE_LOCK_DIR": scratch, "WARPTUNE_CACHE_DIR": f"{scratch}/cache"}
        subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True, timeout=RUN_SECONDS)
        launches = launches_before_validation(folder)
        (shipped,) = re.findall(r"^#define id (\d+)$", (folder / "shipped.h").read_text(), re.MULTILINE)
    true_ms = [median(each) for each in candidates]
    return Score(
        search_cost=sum(each.time_ms for each in search_launches(launches)) / sum(true_ms),
        total_cost=sum(each.time_ms for each in launches) / sum(true_ms),
        share=min(true_ms) / true_ms[int(shipped)],
    )


def mean_score(tuner: Path, space: list[Times], seeds: int) -> Score:
    scores = [tune(tuner, draw_candidates(space, seed), seed) for seed in range(1, seeds + 1)]
    return Score(
        search_cost=fmean(each.search_cost for each in scores),
        total_cost=fmean(each.total_cost for each in scores),
        share=fmean(each.share for each in scores),
    )


def compare(ours: Score, peer: Score) -> list[float]:
    """The cells of COLUMNS."""
    costs = [ours.search_cost, peer.search_cost, ours.total_cost, peer.total_cost, ours.total_cost / peer.total_cost]
    return [*costs, ours.share, peer.share, ours.share / peer.share]


def print_row(title: str, row: Sequence[float]) -> None:
    digits = (2, 2, 2, 2, 3, 4, 4, 4)
    cells = [f"{value:.{places}f}" for value, places in zip(row, digits, strict=True)]
    print(f"| {title} |", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder of Kernel Tuner caches with times, as KERNEL__GPU.json.gz")
    parser.add_argument("peer", type=Path, help="the prefix of an installation of warptune to compare with")
    parser.add_argument("seeds", type=int, nargs="?", default=20, help="draws from each space; default: 20")
    parser.add_argument("--ours", type=Path, metavar="PREFIX", help="an installation; default: this checkout's build")
    options = parser.parse_args()
    files = sorted(options.data.glob("*__*.json.gz"), key=space_name)
    if not files:
        parser.error(f"{options.data} holds no KERNEL__GPU.json.gz")
    if options.seeds < 1:
        parser.error("seeds must be at least 1")
    peer = build_tuner(options.peer)
    ours = build_tuner(options.ours)
    print("| space |", " | ".join(COLUMNS), "|")
    rows = {}
    for file in files:
        space = read_space(file)
        row = compare(mean_score(ours, space, options.seeds), mean_score(peer, space, options.seeds))
        rows[space_name(file)] = row
        print_row(space_name(file), row)
    for title, means in geometric_means(rows).items():
        print_row(title, means)


if __name__ == "__main__":
    main()
