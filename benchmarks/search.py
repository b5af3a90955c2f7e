#!/usr/bin/env python3
"""Replays the default strategy on recorded spaces: search.py FOLDER [CURVE.svg]

The folder holds KERNEL__GPU.csv files, and kernel_tuner_baseline.csv with the columns space, strategy, evaluations and
mean_fraction_of_optimum. Drawing the curve needs matplotlib.
"""

import csv
import math
import os
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from statistics import fmean

from common import TOOL, build, output

BUDGETS = (10, 25, 50, 100, 200)
Curve = list[float]


def kernel_of(space: Path) -> str:
    return space.stem.split("__")[0]


def siblings(space: Path) -> list[Path]:
    return [each for each in sorted(space.parent.glob(f"{kernel_of(space)}__*.csv")) if each != space]


@cache
def ranks(space: Path) -> list[int]:
    """Each row's place by time. All files of one kernel have the same rows in the same order."""
    times = [float(row["time_ms"] or math.inf) for row in csv.DictReader(space.read_text().splitlines())]
    places = {row: place for place, row in enumerate(sorted(range(len(times)), key=times.__getitem__))}
    return [places[row] for row in range(len(times))]


def least_similar(space: Path) -> Path:
    """The other GPU with the lowest Spearman correlation."""
    return max(
        siblings(space), key=lambda other: sum((a - b) ** 2 for a, b in zip(ranks(space), ranks(other), strict=True))
    )


def replay(space: Path, priors: list[Path], options: list[str]) -> Curve:
    command = [str(TOOL), "replay", str(space), "--json", "--budget=200", "--seeds=20", *options]
    return list(output(command + [f"--prior={each}" for each in priors])["curve"])


def kernel_tuner_best(folder: Path) -> list[float]:
    """At each budget, the mean over the spaces of whichever strategy is best there."""
    results: dict[int, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in csv.DictReader((folder / "kernel_tuner_baseline.csv").read_text().splitlines()):
        results[int(row["evaluations"])][row["strategy"]].append(float(row["mean_fraction_of_optimum"]))
    return [max(map(fmean, results[budget].values())) for budget in BUDGETS]


def draw(curves: dict[str, Curve], peer: list[float], file: str) -> None:
    import matplotlib.pyplot as plt  # type: ignore[import-not-found, unused-ignore]

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "warptune", "font.family": "sans-serif"})
    figure, axes = plt.subplots(figsize=(7.5, 4.2), layout="constrained")
    for name, colour in (("other GPUs as priors", "#1b7837"), ("no prior", "#2166ac"), ("random", "#999999")):
        axes.plot(range(5, 201), curves[name][4:], color=colour, label=f"warptune, {name}")
    axes.plot(BUDGETS, peer, "o--", color="#b35806", label="Kernel Tuner's best strategy at each budget")
    axes.set(
        xscale="log",
        xlabel="Evaluations",
        ylabel="Best time in the space / best time found",
        xlim=(5, 210),
        ylim=(0.6, 1.005),
    )
    axes.set_xticks((5, *BUDGETS), [str(each) for each in (5, *BUDGETS)])
    axes.minorticks_off()
    axes.grid(color="#e5e5e5")
    axes.legend(loc="lower right")
    figure.savefig(file, metadata={"Date": None, "Creator": None})


def main(folder: Path) -> None:
    spaces = sorted(folder.glob("*__*.csv"))
    none: dict[Path, list[Path]] = {each: [] for each in spaces}
    every = {each: siblings(each) for each in spaces}
    settings = {
        "no prior": (none, []),
        "no prior, batches of 8": (none, ["--batch=8"]),
        "other GPUs as priors": (every, []),
        "other GPUs as priors, batches of 8": (every, ["--batch=8"]),
        "least similar GPU as prior": ({each: [least_similar(each)] for each in spaces}, []),
        **{name: (none, [f"--strategy={name}"]) for name in ("genetic", "local", "random")},
    }

    def show(name: str, figures: list[float]) -> None:
        print(f"| {name} | " + " | ".join(f"{each:.4f}" for each in figures) + " |", flush=True)

    peer = kernel_tuner_best(folder)
    show("Kernel Tuner's best strategy at each budget", peer)
    curves: dict[str, Curve] = {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for name, (priors, options) in settings.items():
            found = list(pool.map(replay, spaces, priors.values(), [options] * len(spaces)))
            curves[name] = [fmean(step) for step in zip(*found, strict=True)]
            show(name, [curves[name][budget - 1] for budget in BUDGETS])
            for kernel in sorted(set(map(kernel_of, spaces))) if name == "no prior" else []:
                own = [curve for space, curve in zip(spaces, found, strict=True) if kernel_of(space) == kernel]
                show(f"... {kernel} alone", [fmean(curve[budget - 1] for curve in own) for budget in BUDGETS])
    if len(sys.argv) > 2:
        draw(curves, peer, sys.argv[2])


if __name__ == "__main__":
    build("warptune_tool")
    main(Path(sys.argv[1]))
