#!/usr/bin/env python3
"""Replays a family's one search, and a table's search against a heuristic: families.py PART FILE...

search FILE...     each FILE is of a family; the peer searches each member alone, with as many measurements
heuristic FILE...  each FILE is of one kernel; the peer searches without a heuristic

Each FILE is a CSV of results, perhaps gzipped, whose last two columns are time_ms and status.
"""

import csv
import gzip
import math
import statistics
import sys
from pathlib import Path
from typing import Any

from common import TOOL, output, space_name
from tables import Results

FOR_EACH_MEMBER = 60
SEEDS_BY_BUDGET = {300: 10, 3000: 3}


def replay(file: Path, measurements: int, *options: str) -> Any:
    return output([TOOL, "replay", file, "--table", "--measurements", str(measurements), *options, "--json"])


def members_of(file: Path) -> list[str]:
    """Each as the value of --key."""
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt") as text:
        rows = csv.DictReader(text)
        keys = (",".join(f"{name[4:]}={row[name]}" for name in row if name.startswith("key:")) for row in rows)
        return sorted(set(keys))


def search(file: Path) -> None:
    members = members_of(file)
    together = replay(file, FOR_EACH_MEMBER * len(members))
    alone = [replay(file, FOR_EACH_MEMBER, "--key", each) for each in members]
    peer = math.exp(
        statistics.fmean([math.log(each["untuned_fraction"]) for each in alone], [each["sizes"] for each in alone])
    )
    print(
        f"{space_name(file)}, {len(members)} members: alone {peer:.4f}, one search {together['untuned_fraction']:.4f}"
        f" (ratio {together['untuned_fraction'] / peer:.3f}), p5 {together['untuned_p5']:.3f},"
        f" stated {together['stated_fraction']:.3f}, worst seed {min(together['fractions']):.4f}"
    )


def median_config(file: Path) -> str:
    """The config that half of all others beat over all sizes."""
    results = Results(file)
    configs = sorted({config for times in results.times.values() for config in times})
    timed = [sizes for sizes in results.sizes if min(results.times[sizes].values()) < math.inf]
    configs.sort(key=lambda config: sum(math.log(results.share(sizes, config)) for sizes in timed))
    names = results.titles[results.count : -2]
    return ",".join(f"{name}={value}" for name, value in zip(names, configs[len(configs) // 2], strict=True))


def heuristic(file: Path) -> None:
    heuristics = {"good": str(file), "poor": median_config(file)}
    for measurements, count in SEEDS_BY_BUDGET.items():
        seeds = ("--seeds", str(count))
        peer = replay(file, measurements, *seeds)
        error = statistics.stdev(peer["fractions"]) / math.sqrt(count)
        print(
            f"{space_name(file)}, {measurements} measurements: {peer['untuned_fraction']:.4f} +- {error:.4f} with none"
        )
        for name, given in heuristics.items():
            score = replay(file, measurements, *seeds, "--heuristic", given)
            table, own = score["untuned_fraction"], score["heuristic_fraction"]
            print(
                f"  {name}: the heuristic {own:.4f}, the table {table:.4f}; {table / own:.4f} of the heuristic,"
                f" {table / peer['untuned_fraction']:.4f} of none, worst speed-up {score['worst_speedup']:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    parts = {"search": search, "heuristic": heuristic}
    if len(sys.argv) < 3 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    for argument in sys.argv[2:]:
        parts[sys.argv[1]](Path(argument))
