#!/usr/bin/env python3
"""Holds `warptune occupancy` to launches that Nsight Compute reported, and times it: occupancy.py OBSERVED.csv

The file's columns are arch, block, registers, static_shared, dynamic_shared, blocks_per_sm and occupancy_percent.
"""

import csv
import sys
from pathlib import Path

from common import TOOL, build, output, seconds

FLAGS = {
    "arch": "arch",
    "block": "block",
    "registers": "registers",
    "shared": "static_shared",
    "dynamic-shared": "dynamic_shared",
}


def agrees(row: dict[str, str]) -> bool:
    answer = output([TOOL, "occupancy", "--json", *(f"--{flag}={row[column]}" for flag, column in FLAGS.items())])
    same_blocks = answer["blocks_per_sm"] == int(row["blocks_per_sm"])
    return bool(same_blocks and abs(answer["occupancy_percent"] - float(row["occupancy_percent"])) < 0.01)


if __name__ == "__main__":
    build("warptune_tool")
    rows = list(csv.DictReader(Path(sys.argv[1]).read_text().splitlines()))
    wrong = [row for row in rows if not agrees(row)]
    print(f"{len(rows) - len(wrong)} of {len(rows)} observed launches agree", *wrong, sep="\n")
    ours, empty = seconds(
        [TOOL, "occupancy", "--arch=A100", "--block=256", "--registers=64", "--target=75", "--plot"],
        ["true"],
        rounds=101,
    )
    print(
        f"an answer with advice and pictures takes {1e3 * ours:.1f} ms; an empty process {1e3 * empty:.1f} ms; ratio {ours / empty:.1f}"
    )
    sys.exit(1 if wrong else 0)
