"""Runs the builds and jobs of a step, each once, until the deadline."""

import json
import os
import re
import shlex
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from processes import Command, run_for
from progress import JobResult, Progress
from sources import ROOT, update_copy

# A job counts as hung after some times its expected time. The longest limit still fits into one invocation.
HUNG_FACTOR = 6
SHORTEST_LIMIT_SECONDS = 60
LONGEST_LIMIT_SECONDS = 420


class OutOfTime(Exception):
    """The step goes on in the next invocation."""


class Skipped(Exception):
    """This machine lacks something that the step needs."""


class Failed(Exception):
    """A job's judge has rejected its results, or a step cannot go on."""


# A judge gets the output of a job that exited with 0. It gives the summary's text, or raises Failed.
Judge = Callable[[str], str]


def whole_output(output: str) -> str:
    return output


def no_notes(_output: str) -> str:
    return ""


@dataclass(frozen=True)
class Step:
    name: str
    budget_seconds: int
    purpose: str
    run: Callable[["Runner"], None]
    needs: str | None = None  # the step whose records it reads


class Runner:
    """`rehearsed_tree` is a finished build, whose programs then run on its stand-in. Nothing is written there."""

    def __init__(self, folder: Path, progress: Progress, deadline: float, rehearsed_tree: Path | None) -> None:
        self.folder = folder
        self.tree = rehearsed_tree or folder / "build"
        self.is_rehearsal = rehearsed_tree is not None
        self._progress = progress
        self._deadline = deadline
        self._step = ""
        self._is_configured = self.is_rehearsal
        self._has_run_a_job = False
        self._environment = {"WARPTUNE_CACHE_DIR": str(folder / "cache"), **os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
        if self.is_rehearsal:
            self._environment["LD_LIBRARY_PATH"] = str(self.tree / "stand-in")
            self._environment["WARPTUNE_STAND_IN"] = self.architecture()
            self._environment["WARPTUNE_LOCK_DIR"] = str(folder)

    def run_step(self, step: Step) -> None:
        own = self._progress.of(step.name)
        if own.finished:
            return
        self._require_time()
        print(f"== {step.name}", flush=True)
        self._step = step.name
        (self._progress.results / step.name).mkdir(parents=True, exist_ok=True)
        start = time.monotonic()
        try:
            step.run(self)
        except Skipped as reason:
            own.skipped_because = str(reason)
        except Failed as reason:
            self._record("the step", JobResult(self._progress.sources, is_check=False, failure=str(reason)))
        finally:
            own.seconds += time.monotonic() - start
        own.finished = True
        self._progress.save()

    def file(self, job: str, suffix: str = ".jsonl", *, step: str | None = None) -> Path:
        """A file of that job, which goes into the archive."""
        return self._progress.file(step or self._step, job, suffix)

    def job(self, name: str, command: Command, *, seconds: float, judge: Judge = whole_output) -> None:
        """Runs a check that is expected to take `seconds`, unless it has a result. A failure does not end the step."""
        if name in self._progress.of(self._step).jobs:
            return
        # A job that is cut has to start again, so one that will not fit is left for the next invocation.
        if self._has_run_a_job and seconds > self._seconds_left():
            raise OutOfTime
        self._has_run_a_job = True
        limit = min(max(HUNG_FACTOR * seconds, SHORTEST_LIMIT_SECONDS), LONGEST_LIMIT_SECONDS)
        self._attempt(name, command, limit, judge, is_check=True)

    def build(self, *targets: str) -> None:
        """Builds as much of these as compiles. A rehearsal only checks that they exist."""
        if unknown := [each for each in targets if not self.has_target(each)]:
            raise Failed(f"the build has no target {', '.join(unknown)}")
        if self.is_rehearsal:
            return
        keep_going = ["-k", "0"] if (self.tree / "build.ninja").exists() else ["-k"]
        cores = len(os.sched_getaffinity(0))
        command: Command = ["cmake", "--build", self.tree, f"-j{cores}", "--target", *targets, "--", *keep_going]
        self._attempt(f"build {targets[0]}", command, float("inf"), no_notes, is_check=False)

    def has_target(self, name: str) -> bool:
        self._configure()
        return f"/{name}.dir\n" in (self.tree / "CMakeFiles/TargetDirectories.txt").read_text()

    def architecture(self) -> str:
        """That of the build, as in "90"."""
        self._configure()
        found = re.search(r"^CMAKE_CUDA_ARCHITECTURES:\w+=(\d+)", (self.tree / "CMakeCache.txt").read_text(), re.M)
        return found[1] if found else ""

    def output_of(self, command: Command) -> str | None:
        """Asks a quick question. The answer is None if the command fails."""
        log = self.folder / "answer.txt"
        status = self._run(command, SHORTEST_LIMIT_SECONDS, log)
        return log.read_text(errors="replace") if status == 0 else None

    def ctest(self, *options: str) -> Command:
        """ctest writes into its folder, and a rehearsal may itself be a test of the tree. So it gets another folder."""
        folder = self.folder / "ctest"
        folder.mkdir(exist_ok=True)
        (folder / "CTestTestfile.cmake").write_text(f"subdirs([==[{self.tree}]==])\n")
        return ["ctest", "--test-dir", folder, *options]

    def tests_labelled(self, label: str) -> list[str]:
        listing = self.output_of(self.ctest("-L", f"^{label}$", "--show-only=json-v1")) or "{}"
        try:
            return [test["name"] for test in json.loads(listing).get("tests", [])]
        except json.JSONDecodeError as error:
            raise Failed(f"ctest did not list the tests: {listing[:200]}") from error

    def _configure(self) -> None:
        if self._is_configured:
            return
        copy = self.folder / "source"
        update_copy(copy)
        options = [f"-DWARPTUNE_{name}=ON" for name in ("BUILD_TESTS", "BUILD_BENCHMARKS", "TEST_ON_GPU")]
        options.append(f"-DCMAKE_PREFIX_PATH={copy}/build-deps")
        if cutlass := os.environ.get("CUTLASS_INCLUDE_DIR"):
            options.append(f"-DCUTLASS_INCLUDE_DIR={cutlass}")
        elif (ROOT / "build-deps/cutlass").is_dir():
            options.append(f"-DCUTLASS_INCLUDE_DIR={copy}/build-deps/cutlass/include")
        if shutil.which("ninja"):
            options.append("-GNinja")
        command: Command = ["cmake", "-S", copy, "-B", self.tree, *options]
        if not self._attempt("configure", command, LONGEST_LIMIT_SECONDS, no_notes, is_check=False):
            raise Failed("CMake could not configure the build")
        self._is_configured = True

    def _attempt(self, name: str, command: Command, limit: float, judge: Judge, *, is_check: bool) -> bool:
        log = self.file(name, ".log")
        start = time.monotonic()
        status = self._run(command, limit, log)
        output = log.read_text(errors="replace")
        result = JobResult(self._progress.sources, is_check)
        try:
            if status is None:
                raise Failed(f"still running after {limit:.0f} s")
            if status != 0:
                raise Failed(f"exit status {status}")
            result.notes = judge(output)
        except Failed as reason:
            result.failure = str(reason)
            result.notes = "\n".join(line[:300] for line in output.splitlines()[-20:])
        log.write_text(f"$ {shlex.join(map(str, command))}\n{output}\n[{time.monotonic() - start:.1f} s]\n")
        self._record(name, result)
        return not result.failure

    def _record(self, name: str, result: JobResult) -> None:
        self._progress.of(self._step).jobs[name] = result
        self._progress.save()
        print(f"{name}: FAILED, {result.failure}" if result.failure else f"{name}: ok", flush=True)

    def _run(self, command: Command, limit: float, log: Path) -> int | None:
        self._require_time()
        left = self._seconds_left()
        status = run_for(min(limit, left), command, log, self._environment)
        if status is None and left < limit:
            raise OutOfTime
        return status

    def _seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def _require_time(self) -> None:
        if self._seconds_left() <= 0:
            raise OutOfTime
