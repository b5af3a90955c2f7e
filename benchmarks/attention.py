#!/usr/bin/env python3
"""Tunes the attention example's twin for the CPU, and times it beside its heuristic at fresh sizes: attention.py

It starts with no records and an empty compile cache. Run it on a quiet machine.
"""

import os
import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from common import BUILD, Command, build, output

TUNER = BUILD / "bin/tune_host_attention"
FRESH_SIZES = 20
LEAST_DIFFERENCE = 1.02


def fields_text(fields: dict[str, Any]) -> str:
    return " ".join(f"{name}={value}" for name, value in fields.items())


def summary(results: Sequence[dict[str, Any]]) -> str:
    speedups = [each["speedup"] for each in results]
    faster = sum(each > LEAST_DIFFERENCE for each in speedups)
    slower = sum(each < 1 / LEAST_DIFFERENCE for each in speedups)
    worst = min(results, key=lambda each: each["speedup"])
    return (
        f"{statistics.geometric_mean(speedups):.3f}x, faster at {faster} and slower at {slower} of {len(speedups)}; "
        f"best {max(speedups):.2f}x, worst {worst['speedup']:.2f}x at {fields_text(worst['problem'])}"
    )


def main(folder: Path) -> None:
    build("tune_host_attention")
    os.environ["WARPTUNE_CACHE_DIR"] = str(folder / "cache")
    shared: Command = ["--records", folder / "r.jsonl", "--quiet", "--json"]
    start = time.perf_counter()
    tuned = output([TUNER, "tune", *shared, "--validation-time", "0.1s"])
    print(f"{tuned['measured']} measurements, tuned in {time.perf_counter() - start:.0f} s", flush=True)
    stated = {fields_text(each["keys"]): each["over_heuristic"]["speedup"] for each in tuned["tables"]}

    tables = output([TUNER, "bench", *shared, "--fresh", str(FRESH_SIZES)])["tables"]
    print("the table's speed-up over the heuristic at fresh sizes; a difference under 2% counts as none")
    for table in tables:
        member = fields_text(table["keys"])
        states = f"{stated[member]:.2f}x" if member in stated else "nothing"
        print(f"{member:23} {summary(table['results'])}; the header states {states}")
    print(f"{'all members':23} {summary([each for table in tables for each in table['results']])}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
