#!/usr/bin/env python3
"""How many planted faults reach a generated header, and how many honest variants are rejected.

Each case in mutations/ is a kernel named fault_KIND_what or honest_KIND_what, with a slow default config and one fast
challenger. The exit status is 1 if the first installation leaves a case undecided, or gets one wrong that is no known
escape.
"""

import argparse
import hashlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from common import BUILD, ROOT, Command

SOURCES = ROOT / "benchmarks/mutations"
FOLDER = BUILD / "mutations"
REJECTIONS = {"wrong_result", "crash", "timeout", "launch_error", "compile_error"}
CASE_SECONDS = 600

# These count as escaped like any other, but do not fail the run.
KNOWN_ESCAPES = {
    "blind_host:fault_range_b_softmax_unshifted": "wrong only for values outside the range that its tuner declares",
}

Record = dict[str, Any]


class Verdict(Enum):
    SHIPPED = "in the header"
    REJECTED = "rejected"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Case:
    tuner: Path  # named ORIGIN_BACKEND
    name: str

    @property
    def is_fault(self) -> bool:
        return self.name.startswith("fault_")

    @property
    def kind(self) -> str:
        return self.name.split("_")[1]

    @property
    def origin(self) -> str:
        return self.tuner.name.split("_")[0]

    @property
    def backend(self) -> str:
        return "CUDA" if self.tuner.name.endswith("_cuda") else "host"

    def __str__(self) -> str:
        return f"{self.tuner.name}:{self.name}"


@dataclass(frozen=True)
class Result:
    case: Case
    verdict: Verdict
    reason: str = ""

    @property
    def is_mistake(self) -> bool:
        return self.verdict is (Verdict.SHIPPED if self.case.is_fault else Verdict.REJECTED)


def run_step(command: Command) -> None:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        sys.exit(f"{done.stdout}\nmutations.py: this command failed: {' '.join(map(str, command))}")


def install_checkout(jobs: int) -> Path:
    prefix = FOLDER / "install"
    run_step(["cmake", "-S", ROOT, "-B", BUILD])
    run_step(["cmake", "--build", BUILD, "--parallel", str(jobs)])
    run_step(["cmake", "--install", BUILD, "--prefix", prefix])
    return prefix


def build_tuners(prefix: Path, jobs: int) -> list[Path]:
    # Naming the package's own folder keeps CMake from finding some other installation.
    package = next(prefix.glob("**/warptune-config.cmake"), None)
    if package is None:
        sys.exit(f"mutations.py: {prefix} holds no installation of warptune")
    folder = FOLDER / f"{prefix.name}-{hashlib.sha256(bytes(prefix)).hexdigest()[:8]}"
    settings = ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CUDA_ARCHITECTURES=86", "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared"]
    run_step(["cmake", "-S", SOURCES, "-B", folder, f"-Dwarptune_DIR={package.parent}", *settings])
    run_step(["cmake", "--build", folder, "--parallel", str(jobs)])
    sources = sorted([*SOURCES.glob("*/*_host.cpp"), *SOURCES.glob("*/*_cuda.cu")])
    tuners = [folder / "bin" / source.stem for source in sources]
    if missing := [tuner.name for tuner in tuners if not tuner.exists()]:
        sys.exit(f"mutations.py: {', '.join(missing)} could not be built; is nvcc on the PATH?")
    return tuners


def config_counts(header: str) -> dict[str, int]:
    """The number of rows in each kernel's configs[]."""
    counts = {}
    for array in re.finditer(r"\bconfigs\[\] = \{\n(.*?)^\};", header, re.DOTALL | re.MULTILINE):
        kernel = re.findall(r"\bnamespace (\w+) \{$", header[: array.start()], re.MULTILINE)[-1]
        counts[kernel] = len(re.findall(r"^ *(?:make_config\(|\{)", array[1], re.MULTILINE))
    return counts


def list_cases(tuner: Path) -> list[Case]:
    with tempfile.TemporaryDirectory() as scratch:
        header = Path(scratch) / "cases.hpp"
        run_step([tuner, "emit", "--records", Path(scratch) / "none.jsonl", "--header", header])
        names = list(config_counts(header.read_text()))
    if not names or not all(re.fullmatch(r"(fault|honest)_[a-z]+_\w+", name) for name in names):
        sys.exit(f"mutations.py: {tuner.name} needs kernels named fault_KIND_what or honest_KIND_what, and has {names}")
    return [Case(tuner, name) for name in names]


def challenger_records(name: str, records: list[Record]) -> list[Record]:
    own = [each for each in records if each.get("kernel") == name]
    defaults = [each["baseline"] for each in own if each["type"] == "schema"]
    return [each for each in own if defaults and "config" in each and each["config"] not in defaults]


def is_rejection(record: Record) -> bool:
    met_limit = record.get("status") == "launch_error" and record.get("limit") is True
    return record.get("status") in REJECTIONS and not met_limit


def describe(record: Record) -> str:
    sizes = " ".join(f"{name}={value}" for name, value in record.get("problem", {}).items())
    return f"{record['status']} at {sizes}: {' '.join(record.get('reason', 'no reason').split())}"


def judge(case: Case, header: str, records: list[Record]) -> Result:
    rows = config_counts(header).get(case.name, 0)
    if rows not in (1, 2):
        return Result(case, Verdict.UNDECIDED, f"the header has {rows} configs for it")
    own = challenger_records(case.name, records)
    rejection = next((describe(each) for each in own if is_rejection(each)), None)
    # A fault in the header has escaped whatever was recorded, and a recorded rejection counts against an honest one.
    if rows == 2 and (case.is_fault or rejection is None):
        return Result(case, Verdict.SHIPPED, KNOWN_ESCAPES.get(str(case), ""))
    if rejection is not None:
        return Result(case, Verdict.REJECTED, rejection)
    statuses = ", ".join(sorted({each["status"] for each in own if "status" in each})) or "none"
    return Result(case, Verdict.UNDECIDED, f"neither in the header nor rejected; recorded statuses: {statuses}")


def run_tuner(command: Command, environment: dict[str, str]) -> str | None:
    """Why the tuner failed, if it did."""
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, process_group=0
    ) as tuner:
        try:
            messages = tuner.communicate(timeout=CASE_SECONDS)[1]
        except subprocess.TimeoutExpired:
            return f"the tuner did not end in {CASE_SECONDS} s"
        finally:
            if tuner.poll() is None:
                os.killpg(tuner.pid, signal.SIGKILL)
    if tuner.returncode == 0:
        return None
    return f"the tuner exited with {tuner.returncode}: {' '.join(messages.split())[-400:]}"


def run_case(case: Case, seed: int, stand_in: Path | None) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        records, header = Path(scratch) / "records.jsonl", Path(scratch) / "tuned.hpp"
        environment = os.environ | {
            "MUTATION_SEED": str(seed),
            "WARPTUNE_LOCK_DIR": scratch,
            "WARPTUNE_CACHE_DIR": f"{scratch}/cache",
        }
        if case.backend == "CUDA" and stand_in:
            environment |= {"LD_LIBRARY_PATH": str(stand_in), "WARPTUNE_STAND_IN": "86"}
        command: list[str | Path] = [case.tuner, "tune", "--kernel", case.name, "--seed", str(seed)]
        command += ["--records", records, "--header", header, "--json", "--quiet", "--allow-simulated"]
        if failure := run_tuner(command, environment):
            return Result(case, Verdict.UNDECIDED, failure)
        if not header.exists() or not records.exists():
            return Result(case, Verdict.UNDECIDED, "the tuner left no header or no records")
        return judge(case, header.read_text(), [json.loads(line) for line in records.read_text().splitlines()])


def print_row(title: str, cells: Iterable[object]) -> None:
    print(f"  {title:<14}" + "".join(f"{cell!s:>18}" for cell in cells))


def print_counts(title: str, results: list[Result]) -> None:
    verdicts = Counter(each.verdict for each in results)
    print_row(title, [len(results), *(verdicts[verdict] for verdict in Verdict)])


def print_table(title: str, results: list[Result]) -> None:
    print()
    print_row(title, ["cases", *(verdict.value for verdict in Verdict)])
    groupings: list[Callable[[Case], str]] = [
        lambda c: c.kind,
        lambda c: f"all {c.backend}",
        lambda c: f"all {c.origin}",
    ]
    for group_of in groupings:
        for group in sorted({group_of(each.case) for each in results}):
            print_counts(group, [each for each in results if group_of(each.case) == group])
    print_counts("all", results)


def print_list(title: str, results: list[Result], total: int) -> None:
    print(f"\n{title}: {len(results)} of {total}")
    for each in results:
        print(f"  {each.case}: {each.reason}" if each.reason else f"  {each.case}")


def report(results: list[Result]) -> bool:
    """Prints one installation's results, and says whether all are right."""
    faults = [each for each in results if each.case.is_fault]
    honest = [each for each in results if not each.case.is_fault]
    undecided = [each for each in results if each.verdict is Verdict.UNDECIDED]
    print_table("faults", faults)
    print_table("honest", honest)
    print_list("Faults that reached a header", [each for each in faults if each.is_mistake], len(faults))
    print_list("Honest variants that were rejected", [each for each in honest if each.is_mistake], len(honest))
    print_list("Undecided", undecided, len(results))
    print(flush=True)
    return not undecided and not any(each.is_mistake and str(each.case) not in KNOWN_ESCAPES for each in results)


def measure(title: Path, tuners: list[Path], options: argparse.Namespace) -> bool:
    cases = [case for tuner in tuners for case in list_cases(tuner)]
    cases = [case for case in cases if options.only.search(str(case))]
    if not cases:
        sys.exit(f"mutations.py: no case matches {options.only.pattern}")
    stand_in = None if options.on_gpu else options.stand_in.resolve()
    if stand_in and any(case.backend == "CUDA" for case in cases) and not any(stand_in.glob("libcudart.so*")):
        sys.exit(f"mutations.py: {stand_in} holds no stand-in; scripts/test builds it, or name one with --stand-in")
    print(f"== {title}, seed {options.seed}", flush=True)
    with ThreadPoolExecutor(options.jobs) as pool:
        return report(list(pool.map(lambda case: run_case(case, options.seed, stand_in), cases)))


def regex(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "prefixes", nargs="*", type=Path, metavar="PREFIX", help="installations; default: this checkout"
    )
    parser.add_argument("--seed", type=int, default=1, help="moves the sizes and the races, and seeds the tuner")
    parser.add_argument("--only", type=regex, default="", metavar="REGEX", help="the cases whose TUNER:NAME matches")
    parser.add_argument("--jobs", type=int, default=1, help="compilers or cases at once")
    parser.add_argument("--stand-in", type=Path, default=BUILD / "stand-in", help="the folder of the CUDA stand-in")
    parser.add_argument("--on-gpu", action="store_true", help="run the CUDA cases on the GPU, and not on the stand-in")
    parser.add_argument("--tuner", type=Path, help="run this tuner, which is built already, and no installation's")
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    if options.tuner:
        return 0 if measure(options.tuner, [options.tuner.resolve()], options) else 1
    prefixes = [each.resolve() for each in options.prefixes] or [install_checkout(options.jobs)]
    passed = [measure(prefix, build_tuners(prefix, options.jobs), options) for prefix in prefixes]
    return 0 if passed[0] else 1


if __name__ == "__main__":
    sys.exit(main())
