"""Checks warptune on a real GPU, with no network. The same command goes on where it stopped. See docs/gpu-check.md."""

import argparse
import contextlib
import os
import re
import signal
import sys
import time
from enum import IntEnum
from pathlib import Path

from progress import Progress
from runner import OutOfTime, Runner, Step
from sources import source_hash
from steps import STEPS
from summary import details, overview, write_results

# Stopping the last job and writing the archive come after it, and all has to end within 9 minutes.
DEADLINE_SECONDS = 520


class Status(IntEnum):
    PASSED = 0
    FAILED = 1
    BAD_USAGE = 2
    NO_GPU = 3
    UNFINISHED = 4


class NoGpu(Exception):
    pass


def parse_options() -> argparse.Namespace:
    table = "".join(f"\n  {step.name:<10}{step.budget_seconds:>4} s  {step.purpose}" for step in STEPS)
    parser = argparse.ArgumentParser(
        prog="scripts/gpu-check",
        description=__doc__,
        epilog=f"steps, with their budgets on 16 cores:{table}\n\n'scripts/gpu-check pack' collects what they need.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("steps", nargs="*", metavar="STEP", help="default: all")
    parser.add_argument("--deadline", type=float, default=DEADLINE_SECONDS, metavar="SECONDS", help="stop after this")
    parser.add_argument("--folder", type=Path, help="for the build and the progress; default: build-gpu")
    parser.add_argument("--forget", action="store_true", help="only delete these steps' results")
    parser.add_argument("--rehearse", type=Path, metavar="BUILD", help="use this finished build and its stand-in")
    options = parser.parse_args()
    if unknown := set(options.steps).difference(step.name for step in STEPS):
        parser.error(f"there is no step '{min(unknown)}'")
    if options.rehearse:
        options.rehearse = options.rehearse.resolve()
        if not any(options.rehearse.glob("stand-in/libcudart.so*")):
            parser.error(f"{options.rehearse} holds no stand-in; scripts/test builds it")
    options.folder = (options.folder or Path("build-gpu/rehearsal" if options.rehearse else "build-gpu")).resolve()
    return options


def steps_to_run(names: list[str]) -> list[Step]:
    needed = [step.needs for step in STEPS if step.name in names]
    return [step for step in STEPS if not names or step.name in names or step.name in needed]


def describe_machine(runner: Runner) -> str:
    devices = [f"the stand-in for sm_{runner.architecture()}"] if runner.is_rehearsal else []
    if not devices:
        devices = re.findall(r"^GPU \d+: [^(\n]*[^(\s]", runner.output_of(["nvidia-smi", "-L"]) or "", re.M)
    if not devices:
        raise NoGpu
    toolkit = re.findall(r"V(\d[\d.]+)", runner.output_of(["nvcc", "--version"]) or "")
    cores = f"{len(os.sched_getaffinity(0))} cores"
    return ", ".join([time.strftime("%F"), *devices, *(f"nvcc {each}" for each in toolkit), cores])


def ending(progress: Progress, steps: list[Step]) -> tuple[Status, str]:
    unfinished = ", ".join(step.name for step in steps if not progress.of(step.name).finished)
    failed = ", ".join(step.name for step in steps if progress.of(step.name).failed)
    if unfinished:
        so_far = f" These have failed so far: {failed}." if failed else ""
        return Status.UNFINISHED, f"Not finished: {unfinished}. Run the same command again to go on.{so_far}"
    if failed:
        return Status.FAILED, f"Finished. These steps FAILED: {failed}."
    return Status.PASSED, "Finished, and no step failed."


def run_steps(options: argparse.Namespace, progress: Progress, deadline: float) -> Status:
    steps = steps_to_run(options.steps)
    options.folder.mkdir(parents=True, exist_ok=True)
    runner = Runner(options.folder, progress, deadline, options.rehearse)
    progress.note_sources(source_hash())
    for each in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, signal.default_int_handler)
    with contextlib.suppress(OutOfTime, KeyboardInterrupt):
        machine = describe_machine(runner)
        if machine not in progress.machines:
            progress.machines.append(machine)
        for step in steps:
            runner.run_step(step)
    progress.save()

    status, last_words = ending(progress, steps)
    head = f"{overview(progress, STEPS)}\n\n{last_words}\n"
    out = Path(os.environ.get("OUT") or options.folder / "out")
    write_results(progress, f"{head}\n{details(progress, STEPS)}\n", out)
    print(f"\nThe results so far are in {out}: summary.txt and results.tar.gz.\n{head}", end="")
    return status


def main() -> Status:
    start = time.monotonic()
    options = parse_options()
    is_rehearsal = options.rehearse is not None
    progress = Progress(options.folder, is_rehearsal)
    if progress.is_rehearsal != is_rehearsal:
        print(f"gpu-check: a rehearsal and a GPU's run cannot share the folder {options.folder}", file=sys.stderr)
        return Status.BAD_USAGE
    if options.forget:
        for name in options.steps or [step.name for step in STEPS]:
            progress.forget(name)
        progress.save()
        return Status.PASSED
    try:
        return run_steps(options, progress, start + options.deadline)
    except NoGpu:
        print("gpu-check: nvidia-smi finds no GPU; '--rehearse build' runs the steps on the stand-in", file=sys.stderr)
        return Status.NO_GPU


if __name__ == "__main__":
    sys.exit(main())
