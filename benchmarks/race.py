#!/usr/bin/env python3
"""warptune and Kernel Tuner tune the same kernels over the same spaces: race.py [c] [opencl] [--sweep-only].

Every run starts with empty compiler caches, and checks each candidate's answer. It takes about 25 minutes.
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
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from common import BUILD, ROOT, Command, build, output

PEER = [BUILD / "peers/bin/python", ROOT / "benchmarks/race/peer.py"]
STRATEGIES = ["bayes_opt", "genetic_algorithm", "dual_annealing", "random_sample"]
SEEDS = {"c": range(1, 12), "opencl": range(1, 6)}
Config = frozenset[tuple[str, int]]


@dataclass
class Run:
    seconds: float = 0
    seen: dict[Config, float] = field(default_factory=dict)  # when each config's result came
    times: dict[Config, float] = field(default_factory=dict)  # as this tuner measured them
    answer: Any = None

    def reaches(self, good: set[Config]) -> float:
        return min((at for config, at in self.seen.items() if config in good), default=math.inf)


def watch(command: Command, good: set[Config], limit: float = math.inf) -> Run:
    """Runs a tuner whose last argument is its log, until it ends, has measured a good config, or is out of time."""
    run = Run()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as printed:
        log = Path(folder) / "log.jsonl"
        log.touch()
        caches = dict.fromkeys(["POCL_CACHE_DIR", "WARPTUNE_CACHE_DIR", "XDG_CACHE_HOME", "TMPDIR"], folder)
        start = time.perf_counter()
        environment = os.environ | caches | {"PYOPENCL_NO_CACHE": "1", "PYTHONWARNINGS": "ignore"}
        tuner = subprocess.Popen([*command, log], stdout=printed, cwd=folder, env=environment, start_new_session=True)
        with log.open() as lines:
            ended, text = False, ""
            while not ended and run.reaches(good) == math.inf and run.seconds < limit:
                time.sleep(0.02)
                ended = tuner.poll() is not None
                *whole, text = (text + lines.read()).split("\n")
                for record in map(json.loads, whole):
                    if record["type"] == "start":
                        start = time.perf_counter()
                    elif record["type"] == "measurement":
                        config = frozenset(record["config"].items())
                        run.seen.setdefault(config, time.perf_counter() - start)
                        run.times[config] = record.get("time_ms", math.inf)
                run.seconds = time.perf_counter() - start
        if not ended:
            os.killpg(tuner.pid, signal.SIGKILL)
            tuner.wait()
            time.sleep(0.5)  # its compilers end
        elif tuner.returncode != 0:
            raise SystemExit(f"{command} failed")
        elif not good:
            printed.seek(0)
            run.answer = json.load(printed)
    return run


def text(seconds: float, limit: float) -> str:
    return f"{seconds:.1f} s" if seconds < math.inf else f"over {limit:.0f} s"


def race(kind: str, sweep_only: bool) -> None:
    seeds = SEEDS[kind]
    build(f"tune_race_{kind}")
    tuner = BUILD / f"benchmarks/bin/tune_race_{kind}"
    configs = [
        each["config"] for each in output([tuner, "plan", "--budget", "9999", "--json"])["kernels"][0]["candidates"]
    ]
    space = json.dumps({name: sorted({each[name] for each in configs}) for name in configs[0]})
    tune: Command = [tuner, "tune", "--json", "--quiet", "--cache", "warm"]

    ours = watch([*tune, "--strategy", "exhaustive", "--records"], set())
    theirs = watch([*PEER, "tune", kind, space, "default", "1"], set())
    theirs.times = {frozenset(config.items()): time for config, time in theirs.answer}
    assert ours.times.keys() == theirs.times.keys() and max(ours.times.values()) < math.inf
    print(f"{kind}: a sweep of {len(configs)} configs takes {ours.seconds:.1f} s, and {theirs.seconds:.1f} s", end=" ")
    print(f"with Kernel Tuner: {theirs.seconds / ours.seconds:.2f} times", flush=True)

    leaders = [sorted(run.times, key=run.times.__getitem__)[: max(12, len(configs) // 12)] for run in (ours, theirs)]
    winners = [frozenset(ours.answer["results"][0]["config"].items()), leaders[1][0]]
    judged = list({*winners, *leaders[0], *leaders[1]})
    true = dict(
        zip(judged, output([*PEER, "judge", kind, json.dumps([dict(sorted(each)) for each in judged])]), strict=True)
    )
    good = {config for config in judged if true[config] <= 1.05 * min(true.values())}
    print(f"  the winners truly take {true[winners[0]]:.2f} ms and {true[winners[1]]:.2f} ms;", end=" ")
    print(f"the best takes {min(true.values()):.2f} ms, and {len(good)} configs are within 5% of it", flush=True)
    if sweep_only:
        return

    reached = [watch([*tune, "--time", "1h", "--seed", str(seed), "--records"], good).reaches(good) for seed in seeds]
    usual = statistics.median(reached)
    limit = min(2 * usual, theirs.seconds)
    print(f"  within 5%: warptune {usual:.1f} s, the median of", ", ".join(f"{each:.1f}" for each in reached))
    print(
        f"    Kernel Tuner's default {theirs.reaches(good):.1f} s: {theirs.reaches(good) / usual:.2f} times", flush=True
    )
    for strategy in STRATEGIES:
        times: list[float] = []
        for seed in seeds:
            decided = times.count(math.inf) > len(seeds) // 2  # the median is then past the limit
            command: Command = [*PEER, "tune", kind, space, strategy, str(seed)]
            times += [] if decided else [watch(command, good, limit).reaches(good)]
        median = sorted(times + [math.inf] * len(seeds))[len(seeds) // 2]
        ratio = f"{median / usual:.2f}" if median < math.inf else f"over {limit / usual:.2f}"
        print(
            f"    {strategy} {text(median, limit)}: {ratio} times; of",
            ", ".join(text(each, limit) for each in times),
            flush=True,
        )


if __name__ == "__main__":
    if not PEER[0].exists():
        subprocess.run([sys.executable, "-m", "venv", BUILD / "peers"], check=True)
    packages = ["kernel_tuner==1.5.0", "pyopencl", "scikit-learn"]
    subprocess.run([PEER[0], "-m", "pip", "install", "-q", *packages], check=True)
    for each in [word for word in sys.argv[1:] if not word.startswith("-")] or ["c", "opencl"]:
        race(each, "--sweep-only" in sys.argv)
