"""scripts/gpu-check: a rehearsal on the stand-in, and its rules on a machine of pretended programs."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ("scale", "reduce", "layer_norm", "softmax", "attention", "conv2d", "gemm", "scan")
UNFINISHED = 4


def gpu_check(root, out, *arguments, **variables):
    """Each invocation gets an empty $OUT."""
    shutil.rmtree(out, ignore_errors=True)
    environment = {**os.environ, "OUT": str(out), **variables}
    command = [root / "scripts/gpu-check", *arguments]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def verdicts(summary):
    return dict(re.findall(r"^(\w+): (passed|FAILED|skipped|unfinished|not started)\b", summary, re.MULTILINE))


def archived(out):
    with tarfile.open(out / "results.tar.gz") as archive:
        return {each.name.removeprefix("results/"): archive.extractfile(each).read().decode() for each in archive}


def test_a_rehearsal_goes_on_after_its_deadline_and_skips_only_what_the_stand_in_cannot_run(tmp_path):
    build, out = Path(os.environ["WARPTUNE_BUILD"]), tmp_path / "out"
    arguments = ["--rehearse", build, "--folder", tmp_path / "a folder"]
    assert gpu_check(ROOT, out, *arguments, "--deadline", "1").returncode == UNFINISHED
    ended = gpu_check(ROOT, out, *arguments)
    summary = (out / "summary.txt").read_text()
    assert ended.returncode == 0, summary
    assert summary.startswith("REHEARSAL on the CUDA stand-in. No GPU ran any of this")

    has_benchmarks = "WARPTUNE_BUILD_BENCHMARKS:BOOL=ON" in (build / "CMakeCache.txt").read_text()
    skipped = {"torch", "hopper"} if has_benchmarks else {"torch", "hopper", "mutations", "pool"}
    steps = "backend device timing tune validate mutations torch hopper pool bench race".split()
    assert list(verdicts(summary).items()) == [(step, "skipped" if step in skipped else "passed") for step in steps]
    assert "direct: timed gated" in summary
    assert "scale on Simulated" in summary.split("validate, lookup scale:")[1].splitlines()[1]
    assert "sum_before, beside thrust: timed " in summary

    assert sorted(each.name for each in out.iterdir()) == ["results.tar.gz", "summary.txt"]
    files = archived(out)
    assert files["summary.txt"] == summary
    assert {name.split("/")[0] for name in files if name.endswith(".log")} == set(steps) - skipped
    assert {"timing/honest-cold.jsonl", "tune/softmax.jsonl", "bench/dashboard.html"} <= set(files)
    assert '"unmapped_pages":true' in files["tune/scale.jsonl"]

    assert gpu_check(ROOT, out, "--folder", tmp_path / "a folder").returncode == 2


class Machine:
    """A checkout that holds only the scripts, with a pretended GPU, CMake and tuners, which log their calls."""

    def __init__(self, root):
        self.root = root
        self.out = root / "out"
        self.tree = root / "build-gpu/build"
        shutil.copytree(ROOT / "scripts", root / "scripts")
        self.write("CMakeLists.txt", "")
        targets = ["cuda_tests", "tune_honest", *(f"tune_{each}" for each in EXAMPLES)]
        self.write(self.tree / "CMakeFiles/TargetDirectories.txt", "".join(f"/{each}.dir\n" for each in targets))
        self.write(self.tree / "CMakeCache.txt", "CMAKE_CUDA_ARCHITECTURES:STRING=90\n")
        self.write(self.tree / "CTestTestfile.cmake", "")
        self.program("bin/nvidia-smi", "echo 'GPU 0: A pretended card (UUID: secret)'")
        self.program("bin/cmake", f'echo "$@" >>"{root}/builds"')
        for each in EXAMPLES:
            self.tuner(each, f"echo '{each} was tuned'")

    def write(self, name, text):
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def program(self, name, body):
        self.write(name, f"#!/bin/sh\n{body}\n").chmod(0o700)

    def tuner(self, name, body):
        self.program(self.tree / f"bin/tune_{name}", f'echo {name} >>"{self.root}/calls"\n{body}')

    def check(self, *arguments):
        self.write("calls", "")
        return gpu_check(self.root, self.out, *arguments, PATH=f"{self.root}/bin:{os.environ['PATH']}")

    def read(self, name):
        return (self.root / name).read_text()

    @property
    def calls(self):
        return self.read("calls").split()

    @property
    def summary(self):
        return self.read("out/summary.txt")


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path / "a checkout")


def is_running(process):
    try:
        return ") Z " not in Path(f"/proc/{process}/stat").read_text()
    except OSError:
        return False


def test_the_deadline_cuts_a_job_and_the_same_command_goes_on_from_there(machine):
    # Like ninja's compilers, its child has a process group of its own. It also ignores the polite signal.
    machine.tuner(
        "reduce", f"exec bash -c \"set -m; trap '' TERM; sleep 600 & echo \\$! >'{machine.root}/child'; wait\""
    )
    assert machine.check("tune", "--deadline", "4").returncode == UNFINISHED
    assert machine.calls == ["scale"], "a job that will not fit is left for the next invocation"

    ended = machine.check("tune", "--deadline", "4")
    assert ended.returncode == UNFINISHED
    assert ended.stdout.endswith("Not finished: tune. Run the same command again to go on.\n")
    assert machine.calls == ["reduce"]
    assert not is_running(int(machine.read("child")))
    assert verdicts(machine.summary)["tune"] == "unfinished"

    machine.tuner("reduce", "true")
    assert machine.check("tune").returncode == 0
    assert machine.calls == list(EXAMPLES[1:])
    assert "scale was tuned" in archived(machine.out)["tune/scale.log"]
    assert "A pretended card, " in machine.summary
    assert "secret" not in machine.summary and "REHEARSAL" not in machine.summary


def test_a_step_builds_only_its_own_targets_and_fails_if_it_ran_nothing(machine):
    assert machine.check("backend").returncode == 1
    assert "backend: FAILED, since it ran no check" in machine.summary
    assert re.findall("--target (.*) --", machine.read("builds")) == ["cuda_tests"]


def test_tests_are_chosen_by_label_and_one_that_ran_nothing_fails(machine):
    tests = {"a (plain) test [1+1]?": ("cuda", "fine"), "empty": ("cuda", "No tests ran"), "other": ("cuda_not", "")}
    lines = [
        f'add_test("{name}" echo "{output}")\nset_tests_properties("{name}" PROPERTIES LABELS {label})\n'
        for name, (label, output) in tests.items()
    ]
    machine.write(machine.tree / "CTestTestfile.cmake", "".join(lines))
    assert machine.check("backend").returncode == 1
    assert "backend: FAILED, 1 of 2 checks ok" in machine.summary
    assert "FAILED backend, empty: it ran nothing" in machine.summary


def test_a_step_goes_on_past_a_failure_and_an_edit_runs_only_that_again(machine):
    machine.tuner("scale", "echo 'scale went wrong' >&2; exit 1")
    assert machine.check("tune").returncode == 1
    assert "FAILED tune, scale: exit status 1\n  scale went wrong" in machine.summary
    assert "scan was tuned" in machine.summary

    machine.tuner("scale", "true")
    assert (machine.check("tune").returncode, machine.calls) == (1, [])
    machine.write("src/mended.cpp", "")
    assert (machine.check("tune").returncode, machine.calls) == (0, ["scale"])
    assert "7 ran on older sources" in machine.summary

    assert (machine.check("--forget", "tune").returncode, machine.calls) == (0, [])
    assert (machine.check("tune").returncode, machine.calls) == (0, list(EXAMPLES))


def test_sources_that_are_sent_again_keep_their_times_in_the_build(machine):
    copy = machine.root / "build-gpu/source/src"
    for name in ("same", "edited", "removed"):
        machine.write(f"src/{name}", "old")
    machine.check("backend")
    os.utime(copy / "same", (1, 1))
    machine.write("src/same", "old")
    machine.write("src/edited", "new")
    (machine.root / "src/removed").unlink()
    machine.check("backend")
    assert {each.name: each.read_text() for each in copy.iterdir()} == {"same": "old", "edited": "new"}
    assert (copy / "same").stat().st_mtime == 1


def test_an_honest_function_that_is_refused_fails_the_timing(machine):
    refusal = '{"type":"measurement","kernel":"k","config":{},"status":"wrong_result","reason":"another stream"}'
    machine.program(machine.tree / "tests/bin/tune_honest", f"for last; do :; done; echo '{refusal}' >\"$last\"")
    assert machine.check("timing").returncode == 1
    assert "FAILED timing, honest cold: k {} has the status wrong_result: another stream" in machine.summary


@pytest.mark.parametrize("has_torch", [True, False])
def test_pytorch_and_cutlass_skip_where_they_are_missing_and_fail_where_they_fail(machine, has_torch):
    answer = '[ "$1" = -c ]' if has_torch else "false"
    machine.program("bin/python3", f'[ "$1" = -B ] && exec "{sys.executable}" "$@"\n{answer}')
    assert machine.check("torch", "hopper").returncode == (1 if has_torch else 0)
    assert verdicts(machine.summary)["torch"] == ("FAILED" if has_torch else "skipped")
    assert "hopper: skipped, since there is no CUTLASS" in machine.summary


def test_nothing_runs_without_a_gpu_or_with_an_unknown_step(machine):
    assert machine.check("tuen").returncode == 2
    machine.program("bin/nvidia-smi", "exit 9")
    assert (machine.check().returncode, machine.calls) == (3, [])


def test_the_manual_has_the_budgets_and_they_fit_into_three_invocations(machine):
    budgets = re.findall(r"^  (\w+) +(\d+) s ", machine.check("--help").stdout, re.MULTILINE)
    assert budgets == re.findall(r"^\| `(\w+)` \| (\d+) \|", (ROOT / "docs/gpu-check.md").read_text(), re.MULTILINE)
    assert 0 < sum(int(seconds) for _, seconds in budgets) <= 3 * 520
