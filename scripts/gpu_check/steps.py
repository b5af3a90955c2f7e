"""The steps, in order of what they would teach: whether the checks and the times are right first, and speed last."""

import json
import re
import shutil
import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from processes import Command
from runner import Failed, Runner, Skipped, Step, no_notes
from sources import ROOT

Record = dict[str, Any]

TIMED = {"ok", "abandoned", "unstable"}
SHORT_VALIDATION = "--validation-time 0.1s"


@dataclass(frozen=True)
class Example:
    name: str
    search_seconds: int
    small_size: str | None = None  # the options of a rehearsal, which leaves out the examples that take long to compile
    member: str = ""  # the options that select one member of a family


EXAMPLES = (
    Example("scale", 10, small_size="--size n=300"),
    Example("reduce", 10, small_size="--size n=300"),
    Example("layer_norm", 10, small_size="--size rows=3 --size columns=8"),
    Example("softmax", 20, small_size="--size rows=3 --size columns=32"),
    Example("attention", 15, member="--key type=__half --key head=128"),
    Example("conv2d", 15),
    Example("gemm", 20),
    Example("scan", 30, member="--key type=int"),
)


def examples(run: Runner) -> list[Example]:
    """Builds those that this run uses."""
    chosen = [each for each in EXAMPLES if each.small_size or not run.is_rehearsal]
    run.build(*(f"tune_{each.name}" for each in chosen))
    return chosen


def tuner(run: Runner, name: str, command: str, *, on_gpu: str = "", rehearsed: str = "") -> list[str | Path]:
    """An example's command, with the options for a GPU or those for a rehearsal."""
    options = " ".join([on_gpu, *(each.member for each in EXAMPLES if each.name == name)])
    if run.is_rehearsal:
        options = f"{rehearsed} {next(each.small_size for each in EXAMPLES if each.name == name)}"
    return [run.tree / f"bin/tune_{name}", command, "--quiet", *options.split()]


def bench_command(run: Runner, name: str, on_gpu: str = "--time 1s") -> list[str | Path]:
    return tuner(run, name, "bench", on_gpu=on_gpu, rehearsed="--samples 3 --processes 1")


def records_in(file: Path, kind: str) -> list[Record]:
    found = []
    for line in file.read_text().splitlines() if file.exists() else []:
        try:
            found.append(json.loads(line))
        except json.JSONDecodeError:
            continue  # a job that was cut may have left half a line
    return [each for each in found if each["type"] == kind]


def require_benchmark(run: Runner, target: str) -> None:
    if run.is_rehearsal and not run.has_target(target):
        raise Skipped("this build has no benchmarks")
    run.build(target)


def judge_test(output: str) -> str:
    if re.search(r"No tests ran|No test cases matched|\*\*\*Skipped|\(Disabled\)", output):
        raise Failed("it ran nothing")
    return ""


def run_tests(run: Runner, label: str, *, seconds_each: int, rehearsed: str) -> None:
    """Runs one test at a time, since they share the device. A rehearsal takes those whose names hold `rehearsed`."""
    for name in run.tests_labelled(label):
        if rehearsed in name or not run.is_rehearsal:
            exactly = "^" + re.sub(r"[][().*+?^$|\\]", r"\\\g<0>", name) + "$"
            command = run.ctest("-R", exactly, "--no-tests=error", "--verbose")
            run.job(name, command, seconds=seconds_each, judge=judge_test)


def backend(run: Runner) -> None:
    run.build("cuda_tests")
    run_tests(run, "cuda", seconds_each=2, rehearsed="the backend contract")


def device(run: Runner) -> None:
    run.build("device_test_programs")
    run_tests(run, "device", seconds_each=40, rehearsed="a static pool")


def timing_of(result: Record) -> str:
    if result.get("whole_device"):
        return "on the whole device"
    return "ungated" if result.get("ungated") else "gated"


def timing_line(name: str, results: list[Record]) -> str:
    ways = " and ".join(sorted({timing_of(each) for each in results}))
    return f"{name}: timed {ways}, at best {1000 * min(each['time_ms'] for each in results):.2f} us"


def judge_honest(records: Path, _output: str) -> str:
    """Every candidate has to be timed. A default pool that releases its memory would show in the notes' times."""
    measured = records_in(records, "measurement")
    if not measured:
        raise Failed("it measured nothing")
    results = defaultdict(list)
    for each in measured:
        if each["status"] not in TIMED:
            raise Failed(f"{each['kernel']} {each['config']} has the status {each['status']}: {each.get('reason')}")
        if "time_ms" in each:
            results[each["kernel"]].append(each)
    for decision in records_in(records, "decision"):
        for each in decision.get("baselines", []):
            results[f"{decision['kernel']}, beside {each['name']}"].append(each)
    return "\n".join(timing_line(name, results[name]) for name in sorted(results))


def timing(run: Runner) -> None:
    run.build("tune_honest", "tune_reduce")
    for cache in ("cold", "warm"):
        name = f"honest {cache}"
        options = ["--quiet", "--cache", cache, *SHORT_VALIDATION.split()]
        command: Command = [run.tree / "tests/bin/tune_honest", "tune", *options, "--records", run.file(name)]
        run.job(name, command, seconds=20, judge=partial(judge_honest, run.file(name)))

    # The sum of 64 MiB shows the flush. On an H100, CUB took 33 us after one that writes, and 24 us in Nsight Compute.
    summing = bench_command(run, "reduce", on_gpu="--time 1s --size n=16777216")
    for cache in ("cold", "warm"):
        run.job(f"sum {cache}", [*summing, "--cache", cache, "--output", run.file(f"sum {cache}")], seconds=5)
    unchanged: Command = [*summing, "--against", run.file("sum cold"), "--output", run.file("sum again")]
    run.job("sum again", unchanged, seconds=5)


def tune(run: Runner) -> None:
    for each in examples(run):
        on_gpu = f"--time {each.search_seconds}s"
        command = tuner(run, each.name, "tune", on_gpu=on_gpu, rehearsed=f"--budget 3 {SHORT_VALIDATION}")
        run.job(each.name, [*command, "--records", run.file(each.name)], seconds=each.search_seconds + 15)


def judge_validations(records: Path, output: str) -> str:
    validations = records_in(records, "validation")
    passed = [each for each in validations if each["status"] == "ok"]
    if not passed:
        raise Failed("the records hold no config that has passed")
    if not any(each.get("unmapped_pages") for each in passed):
        raise Failed("no config ran beside unmapped pages")
    return output


def look_up(run: Runner, example: str, sizes: str) -> None:
    """Asks for the tuned device's config at sizes that were not tuned."""
    records = run.file(example, step="tune")
    measured = records_in(records, "measurement")
    device_name = measured[0]["device"]["name"] if measured else "unknown"
    options = ["--device", device_name, "--size", sizes, *(["--allow-simulated"] if run.is_rehearsal else [])]
    run.job(f"lookup {example}", [run.tree / "bin/warptune", "lookup", records, *options], seconds=2)


def validate(run: Runner) -> None:
    run.build("warptune_tool")
    for each in examples(run):
        records = run.file(each.name, step="tune")
        command = tuner(run, each.name, "validate", on_gpu="--validation-time 0.5s", rehearsed=SHORT_VALIDATION)
        run.job(each.name, [*command, "--records", records], seconds=25, judge=partial(judge_validations, records))
    look_up(run, "scale", "n=2000000000")
    look_up(run, "softmax", "rows=777,columns=100000")


def mutations(run: Runner) -> None:
    """The blind cases are left out: their challengers need not be faster on a GPU, and only a winner is validated."""
    require_benchmark(run, "planted_cuda")
    command: Command = [sys.executable, ROOT / "benchmarks/mutations.py", "--on-gpu"]
    command = [*command, "--tuner", run.tree / "benchmarks/bin/planted_cuda"]
    groups = ["fault_tail_of_thread"] if run.is_rehearsal else ["honest_", "fault_[a-r]", "fault_[s-z]"]
    for group in groups:
        run.job(group, [*command, "--only", f":{group}"], seconds=60)


def torch(run: Runner) -> None:
    if run.is_rehearsal:
        raise Skipped("PyTorch's kernels do not run on the stand-in")
    if run.output_of(["python3", "-c", "import sys, torch; sys.exit(not torch.cuda.is_available())"]) is None:
        raise Skipped("there is no PyTorch here that finds the GPU")
    site = run.folder / "site"
    pip = ["python3", "-m", "pip", "install", "--no-index", "--no-build-isolation", "--upgrade"]
    run.job("installing", [*pip, "--target", site, ROOT], seconds=40, judge=no_notes)
    python: Command = ["env", f"PYTHONPATH={site}", "python3"]
    run.job("features", [*python, ROOT / "tests/pytorch/compare.py"], seconds=60)
    run.job("allocators", [*python, ROOT / "benchmarks/pool_torch.py"], seconds=40)


def hopper(run: Runner) -> None:
    if run.is_rehearsal:
        raise Skipped("the stand-in has no tensor cores")
    if run.architecture() != "90":
        raise Skipped("there is no sm_90 card here")
    if not run.has_target("tune_hopper_gemm"):
        raise Skipped("there is no CUTLASS here; 'scripts/gpu-check pack' collects it")
    run.build("tune_hopper_gemm")
    records = run.file("tune")
    command = tuner(run, "hopper_gemm", "tune", on_gpu="--budget 6 --batch 1")
    run.job("tune", [*command, "--records", records], seconds=120)
    if records.exists():
        # The build makes the application's header from the records that it finds there.
        (run.tree / "tuning").mkdir(exist_ok=True)
        shutil.copy(records, run.tree / "tuning/hopper_gemm.jsonl")
    run.build("hopper_gemm_app")
    run.job("application", [run.tree / "bin/hopper_gemm_app"], seconds=5)


def pool(run: Runner) -> None:
    require_benchmark(run, "pool_on_gpu")
    run.job("speed", [run.tree / "benchmarks/bin/pool_on_gpu"], seconds=10)


def bench(run: Runner) -> None:
    run.build("warptune_tool")
    files = []
    for each in examples(run):
        records = run.file(each.name, step="tune")
        files.append(records)
        if each.name in ("softmax", "attention"):
            # A table has too many sizes to time them all.
            run.job(each.name, [*bench_command(run, each.name, on_gpu="--fresh 12"), "--records", records], seconds=20)
        else:
            run.job(each.name, [*bench_command(run, each.name), "--records", records], seconds=15)
    report: Command = [run.tree / "bin/warptune", "report", *filter(Path.exists, files)]
    run.job("dashboard", [*report, "--output", run.file("dashboard", ".html")], seconds=5, judge=no_notes)


def race(run: Runner) -> None:
    example = "scale" if run.is_rehearsal else "gemm"
    run.build(f"tune_{example}")

    def with_cache(name: str, command: str, *options: str) -> Command:
        rehearsed = f"--budget 2 {SHORT_VALIDATION}" if command == "tune" else "--budget 2"
        tuning = tuner(run, example, command, on_gpu="--time 8s", rehearsed=rehearsed)
        return ["env", f"WARPTUNE_CACHE_DIR={run.folder / 'race' / name}", *tuning, *options]

    def from_empty_cache(name: str, command: str, *options: str) -> Command:
        """The job itself empties the cache, since one that was cut would otherwise have a head start."""
        emptying: Command = ["sh", "-c", 'rm -rf "$0" && exec "$@"', run.folder / "race" / name]
        return [*emptying, *with_cache(name, command, *options)]

    run.job("pipeline", from_empty_cache("pipeline", "tune"), seconds=20)
    run.job("in order", from_empty_cache("in-order", "tune", "--repeatable"), seconds=20)
    run.job("one job", from_empty_cache("one-job", "tune", "--jobs", "1"), seconds=20)
    run.job("filling the cache", from_empty_cache("filled", "compile"), seconds=15)
    run.job("filled cache", with_cache("filled", "tune"), seconds=20)


STEPS = (
    Step("backend", 120, "the tests labelled cuda", backend),
    Step("device", 360, "the tests labelled device", device),
    Step("timing", 50, "honest host functions, the flush, and a repeated benchmark", timing),
    Step("tune", 190, "tunes each CUDA example", tune),
    Step("validate", 90, "validates the examples' winners afresh, and looks them up", validate, needs="tune"),
    Step("mutations", 170, "planted faults, and honest variants beside them", mutations),
    Step("torch", 140, "PyTorch's features and a small model, under its allocators and the pool", torch),
    Step("hopper", 270, "tunes and runs the CUTLASS example", hopper),
    Step("pool", 20, "the pool's speed beside cudaMalloc and cudaMallocAsync", pool),
    Step("bench", 70, "benchmarks each example, and makes a dashboard", bench, needs="tune"),
    Step("race", 80, "the pipeline against --repeatable, one job and a filled cache", race),
)
