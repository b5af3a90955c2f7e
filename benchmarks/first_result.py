"""Times a new project from configure to its first tuning result: first_result.py [OTHER_CHECKOUT]

The project is examples/scale, and it tunes one small size on the stand-in. With another checkout of warptune, the same
project is also timed on that, as a peer.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import BUILD, ROOT, Command

PROJECT = """cmake_minimum_required(VERSION 3.25)
project(new LANGUAGES CXX CUDA)
{get_warptune}
warptune_add_tuning(scale_tuning SOURCE tune_scale.cu RECORDS tuning/scale.jsonl HEADER scale_tuned.hpp MODE ON_DEMAND
                    TUNE_OPTIONS --size n=1000 HEADER_OPTIONS --allow-simulated)
"""
CONFIGURE = ["cmake", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CUDA_ARCHITECTURES=86"]
JOBS = f"-j{len(os.sched_getaffinity(0))}"


def timed(folder: Path, *commands: Command) -> tuple[float, float]:
    """The wall time and the processor time of the commands, in seconds."""
    environment = {**os.environ, "LD_LIBRARY_PATH": str(BUILD / "stand-in"), "WARPTUNE_STAND_IN": "86"}
    used = -sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    start = time.perf_counter()
    for command in commands:
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start, used + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def first_result(project: Path, get_warptune: str) -> tuple[float, float]:
    shutil.copytree(ROOT / "examples/scale", project)
    (project / "CMakeLists.txt").write_text(PROJECT.format(get_warptune=get_warptune))
    tune = ["cmake", "--build", "build", JOBS, "--target", "scale_tuning_tune"]
    times = timed(project, [*CONFIGURE, "-B", "build"], tune)
    if '"decision"' not in (project / "tuning/scale.jsonl").read_text():
        raise RuntimeError(f"{project} has no tuning result")
    return times


def measure(checkout: Path) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        install = timed(
            folder,
            [*CONFIGURE, "-S", checkout, "-B", "build", "-DWARPTUNE_BUILD_EXAMPLES=OFF"],
            ["cmake", "--build", "build", JOBS],
            ["cmake", "--install", "build", "--prefix", folder / "prefix"],
        )
        return {
            "installing, once": install,
            "find_package": first_result(folder / "a", f'find_package(warptune REQUIRED PATHS "{folder}/prefix")'),
            "add_subdirectory": first_result(folder / "b", f'add_subdirectory("{checkout}" warptune)'),
        }


def main() -> None:
    subprocess.run(["cmake", "--build", BUILD, "--target", "stand_in"], check=True, capture_output=True)
    ours = measure(ROOT)
    peer = measure(Path(sys.argv[1]).resolve()) if len(sys.argv) > 1 else {}
    for way, (wall, processor) in ours.items():
        beside = f"; the peer takes {peer[way][0]:.1f} s, ratio {wall / peer[way][0]:.2f}" if peer else ""
        print(f"{way}: {wall:.1f} s, and {processor:.1f} s of processor time{beside}")


if __name__ == "__main__":
    main()
