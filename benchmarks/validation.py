"""What validation adds to a run of `tune` on the matmul example: validation.py OTHER_TUNE_MATMUL

The argument is that example's tuner as another commit builds it. The two take turns, each with an empty compile cache
and the same seeds.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from common import BUILD, build, output

SEEDS = range(1, 6)


def tune(tuner: Path, seed: int) -> tuple[float, Any]:
    """The wall time in seconds, and the summary."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WARPTUNE_CACHE_DIR"] = f"{folder}/cache"
        files = ["--records", f"{folder}/matmul.jsonl", "--header", f"{folder}/matmul_tuned.hpp"]
        start = time.perf_counter()
        summary = output([tuner, "tune", "--json", "--quiet", "--seed", str(seed), *files])
        return time.perf_counter() - start, summary


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build("tune_matmul")
    print("seed   other    this   ratio   validating   configs   sizes   launches")
    others, owns, shares = [], [], []
    for seed in SEEDS:
        other, _ = tune(Path(sys.argv[1]), seed)
        own, summary = tune(BUILD / "bin/tune_matmul", seed)
        passed = [each for each in summary["validations"] if each["status"] == "ok"]
        if not passed:
            sys.exit("validation.py: nothing was validated")
        others.append(other)
        owns.append(own)
        shares.append(summary["validating_share"])
        sizes = sum(len(each["passed"]) for each in passed)
        launches = sum(each["launches"] for each in passed)
        print(
            f"{seed:4} {other:5.1f} s {own:5.1f} s {own / other:7.3f} {summary['seconds']['validating']:10.1f} s"
            f" {len(passed):9} {sizes:7} {launches:10}"
        )
    print(
        f"all seeds: {sum(owns) / sum(others):.3f} times as long; validating is {statistics.mean(shares):.1%} of a run"
    )


if __name__ == "__main__":
    main()
