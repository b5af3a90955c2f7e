"""Kernel Tuner's side of the race, and the neutral harness. Both run where Kernel Tuner and PyOpenCL are installed.

peer.py tune KIND SPACE STRATEGY SEED LOG appends each result to LOG; peer.py judge KIND CONFIGS prints true times.
"""

import ctypes
import functools
import importlib
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

numpy: Any = importlib.import_module("numpy")
HERE = Path(__file__).resolve().parent
SOURCES = {"c": HERE / "gemm.c", "opencl": HERE.parent.parent / "examples/sgemm/sgemm.cl"}
FLAGS = ["-O3", "-DNDEBUG", "-march=native", "-std=c++20"]  # those of warptune's tuner
N = 512
Config = dict[str, int]


def matrices() -> list[Any]:
    a, b = numpy.random.default_rng(1).uniform(-1, 1, (2, N, N)).astype(numpy.float32)
    return [numpy.zeros_like(a), a, b]


def tune(kind: str, space: dict[str, list[int]], strategy: str, seed: int, log: Path) -> None:
    kernel_tuner: Any = importlib.import_module("kernel_tuner")
    observers: Any = importlib.import_module("kernel_tuner.observers")

    def note(record: dict[str, Any]) -> None:
        with log.open("a") as lines:
            print(json.dumps(record), file=lines)

    class Watcher(observers.BenchmarkObserver):  # type: ignore[misc]
        def register_configuration(self, params: Config) -> None:
            self.config = {name: int(params[name]) for name in space}

        def get_results(self) -> Config:
            note({"type": "measurement", "config": self.config})
            return {}

    random.seed(seed)
    numpy.random.seed(seed)
    data = matrices()
    arguments = data + [numpy.int32(N)] * (1 if kind == "c" else 3)
    options: dict[str, Any] = {"lang": "C", "compiler": "g++", "compiler_options": FLAGS}
    if kind == "opencl":
        grid = {"grid_div_x": ["group_x", "columns"], "grid_div_y": ["group_y", "rows"]}
        options = {"lang": "OpenCL", "block_size_names": ["group_x", "group_y"], **grid}
    if strategy != "default":
        importlib.import_module(f"kernel_tuner.strategies.{strategy}")  # else that comes after the clock's start
        size = numpy.prod([len(each) for each in space.values()])
        options |= {"strategy": strategy, "strategy_options": {"max_fevals": int(size)}}
    note({"type": "start"})  # the clock starts here, so Python's start and imports are not counted
    answer = [data[1] @ data[2]] + [None] * (len(arguments) - 1)
    name = "gemm" if kind == "c" else "sgemm"
    results, _ = kernel_tuner.tune_kernel(
        name, SOURCES[kind].read_text(), (N, N), arguments, space, answer=answer, atol=1e-3, quiet=True,
        observers=[Watcher()], **options,
    )  # fmt: skip
    print(json.dumps([[{name: int(each[name]) for name in space}, float(each["time"])] for each in results]))


def c_timer(config: Config, folder: Path, data: list[Any]) -> Callable[[], float]:
    library = folder / ("_".join(map(str, config.values())) + ".so")
    macros = [f"-D{name}={value}" for name, value in config.items()]
    subprocess.run(["g++", *FLAGS, *macros, "-shared", "-fPIC", SOURCES["c"], "-o", library], check=True)
    function = ctypes.CDLL(str(library)).gemm
    function.restype = ctypes.c_float
    return functools.partial(function, *(ctypes.c_void_p(each.ctypes.data) for each in data), N)


def opencl_timers(configs: list[Config], data: list[Any]) -> list[Callable[[], float]]:
    cl: Any = importlib.import_module("pyopencl")
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=each) for each in data]

    def run(kernel: Any, c: Config) -> float:
        sizes = (N // c["columns"], N // c["rows"]), (c["group_x"], c["group_y"])
        event = kernel(queue, *sizes, *buffers, *[numpy.int32(N)] * 3)
        event.wait()
        return float(event.profile.end - event.profile.start) / 1e6

    def built(config: Config) -> Any:
        return cl.Program(context, SOURCES["opencl"].read_text()).build([f"-D{k}={v}" for k, v in config.items()]).sgemm

    return [functools.partial(run, built(each), each) for each in configs]


def judge(kind: str, configs: list[Config]) -> list[float]:
    """Each one's median over rounds in random order, of its time relative to its round's, which cancels drift."""
    data = []
    for each in matrices():
        room = numpy.zeros(N * N + 1024, numpy.float32)
        data.append(room[-room.ctypes.data % 4096 // 4 :][: N * N])  # starts on a page
        data[-1][:] = each.ravel()
    with tempfile.TemporaryDirectory() as folder:
        timers = (
            [c_timer(each, Path(folder), data) for each in configs] if kind == "c" else opencl_timers(configs, data)
        )
    rounds: list[list[float]] = []
    end = time.monotonic() + 30
    while len(rounds) < 31 or (time.monotonic() < end and len(rounds) < 101):
        times = {i: timers[i]() for i in random.sample(range(len(timers)), len(timers))}
        rounds.append([times[i] for i in range(len(timers))])
    levels = [statistics.median(each) for each in rounds]
    relative = [[time / level for time in each] for each, level in zip(rounds, levels, strict=True)]
    return [statistics.median(each) * statistics.median(levels) for each in zip(*relative, strict=True)]


if __name__ == "__main__":
    if sys.argv[1] == "judge":
        print(json.dumps(judge(sys.argv[2], json.loads(sys.argv[3]))))
    else:
        tune(sys.argv[2], json.loads(sys.argv[3]), sys.argv[4], int(sys.argv[5]), Path(sys.argv[6]))
