"""Times the judging of a table of 12 configs for three targets, beside the application's own compile: judging.py

It needs no GPU. Each example gets a table whose rows are made up, since only their configs matter here. Then a function
that nothing calls is added to the kernel's header, and the table is judged with an empty cache.
"""

import json
import os
import random
import resource
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from common import BUILD, ROOT, Command, build, output

EXAMPLES = ["gemm", "scan", "scale"]
TARGETS = [80, 89, 90]
CONFIGS = 12
ROUNDS = 3

PROJECT = """cmake_minimum_required(VERSION 3.25)
project(judged LANGUAGES CXX CUDA)
add_subdirectory("{root}" warptune)
warptune_add_tuning(tuning SOURCE {name}/tune_{name}.cu RECORDS records.jsonl HEADER {name}_tuned.hpp MODE COMMITTED
                    TUNER tuner HEADER_OPTIONS --allow-simulated)
add_executable(app {name}/{name}_app.cu)
target_link_libraries(app PRIVATE tuning warptune::warptune)
set_target_properties(app PROPERTIES EXPORT_COMPILE_COMMANDS ON)
"""

SCAN_APP = """#include <warptune/launch.cuh>
#include "scan_tuned.hpp"
int main() {
  const auto run = [](auto c) { return scan<decltype(c), int>(nullptr, nullptr, nullptr, 0, nullptr); };
  return scan_tuned::dispatch<int>(warptune::current_gpu(), {0}, run);
}
"""


def timed(command: Command, folder: Path) -> tuple[float, float]:
    """The wall time and the processor time, in seconds."""
    used = -sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start, used + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def configs_of(schema: dict[str, Any], tuner: Path) -> list[dict[str, Any]]:
    """The default config, and a seeded sample of the space."""
    draw = random.Random(1)
    chosen = [schema["baseline"]]
    while len(chosen) < CONFIGS:
        config = {each["name"]: draw.choice(each["values"]) for each in schema["parameters"]}
        pin = ",".join(f"{name}={value}" for name, value in config.items())
        emit: Command = [tuner, "emit", "--header", os.devnull, "--namespace", "any", "--pin", pin]
        if config not in chosen and subprocess.run(emit, check=False, capture_output=True).returncode == 0:
            chosen.append(config)
    return chosen


def made_up_rows(schema: dict[str, Any], configs: list[dict[str, Any]]) -> str:
    lines = []
    for arch in TARGETS:
        for place, config in enumerate(configs):
            record = {
                "warptune": 1,
                "type": "measurement",
                "kernel": schema["kernel"],
                "problem": dict.fromkeys(schema["sizes"], 256 * (place + 1)),
                "config": config,
                "status": "ok",
                "time_ms": 1,
                "device": {"name": f"Made-up sm_{arch}", "arch": arch},
                "source": "simulated",
                "code": schema["code"],
            }
            if "keys" in schema:
                record |= {"warptune": 2, "keys": schema["keys"]}
            lines.append(json.dumps(record) + "\n")
    return "".join(lines)


def give_scan_a_table(folder: Path) -> None:
    """The example has one config for each type. Here it has one type, and a config for each size."""
    tuner = folder / "tune_scan.cu"
    tuner.write_text(tuner.read_text().replace("int, long long, float", "int").replace(".per_target()", ""))
    (folder / "scan_app.cu").write_text(SCAN_APP)


def prepare(name: str, project: Path) -> None:
    shutil.copytree(ROOT / "examples", project)
    give_scan_a_table(project / "scan")
    (project / "CMakeLists.txt").write_text(PROJECT.format(root=ROOT, name=name))
    records = project / "records.jsonl"
    records.write_text('{"warptune":1,"type":"note"}\n')
    architectures = ";".join(f"{each}-real" for each in TARGETS)
    options = ["-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_CUDA_ARCHITECTURES={architectures}"]
    timed(["cmake", "-G", "Ninja", "-B", "build", f"-DWARPTUNE_PREBUILT={BUILD / 'prebuilt'}", *options], project)
    timed(["ninja", "-C", "build", "tuning_header"], project)
    schema = json.loads(records.read_text().splitlines()[-1])
    records.write_text(json.dumps(schema) + "\n" + made_up_rows(schema, configs_of(schema, project / "build/tuner")))
    timed(["ninja", "-C", "build", "tuning_header"], project)


def measure(name: str, folder: Path) -> None:
    project = folder / name
    cache = folder / "cache"
    os.environ["WARPTUNE_CACHE_DIR"] = str(cache)
    prepare(name, project)
    commands = json.loads((project / "build/compile_commands.json").read_text())
    compile_app = shlex.split(next(each["command"] for each in commands if each["file"].endswith("_app.cu")))
    header = project / f"{name}_tuned.hpp"
    judge: Command = [project / "build/tuner", "emit", "--records", project / "records.jsonl", "--header", header]
    judge = [*judge, "--allow-simulated", "--json"]
    times: dict[str, list[tuple[float, float]]] = {"application": [], "judging": [], "rebuilding the tuner": []}
    for round_number in range(ROUNDS):
        with (project / name / f"{name}.cuh").open("a") as source:
            source.write(f"inline int unrelated_{round_number}() {{ return 1; }}\n")
        shutil.rmtree(cache)
        times["rebuilding the tuner"].append(timed(["ninja", "-C", "build", "tuner"], project))
        times["judging"].append(timed(judge, project))
        times["application"].append(timed(compile_app, project / "build"))
        summary = output(judge)
        if summary["stale"] != 0 or summary["entries"] != CONFIGS * len(TARGETS):
            raise RuntimeError(f"the table of {name} is not whole and current: {summary}")
    medians = {step: [statistics.median(each) for each in zip(*all_, strict=True)] for step, all_ in times.items()}
    peer_wall, peer_processor = medians["application"]
    for step, (wall, processor) in medians.items():
        ratios = f"ratios {wall / peer_wall:.2f} and {processor / peer_processor:.2f}"
        print(f"{name}, {step}: {wall:.1f} s, and {processor:.1f} s of processor time; {ratios}", flush=True)


def main() -> None:
    build("warptune_prebuilt")
    with tempfile.TemporaryDirectory() as folder:
        for name in EXAMPLES:
            measure(name, Path(folder))


if __name__ == "__main__":
    main()
