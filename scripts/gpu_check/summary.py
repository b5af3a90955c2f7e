"""What an invocation leaves behind: summary.txt, and one archive of all the results so far."""

import io
import tarfile
import textwrap
from collections.abc import Sequence
from pathlib import Path

from progress import Progress
from runner import Step

MOST_LOG_BYTES = 512 * 1024
REHEARSAL = "REHEARSAL on the CUDA stand-in. No GPU ran any of this, and none of its times is a GPU's."


def verdict_line(progress: Progress, step: Step) -> str:
    own = progress.of(step.name)
    line = f"{step.name}: {own.verdict}"
    if own.skipped_because:
        return f"{line}, since {own.skipped_because}"
    if own.finished and not own.checks:
        return f"{line}, since it ran no check"
    if own.seconds == 0:
        return line
    passed = [job for job in own.checks if not job.failure]
    line += f", {len(passed)} of {len(own.checks)} checks ok, in {own.seconds:.0f} s of {step.budget_seconds} budgeted"
    if older := sum(job.sources != progress.sources for job in passed):
        line += f"; {older} ran on older sources"
    return line


def overview(progress: Progress, steps: Sequence[Step]) -> str:
    lines = [REHEARSAL] if progress.is_rehearsal else []
    lines += [*progress.machines, f"sources {progress.sources}", ""]
    return "\n".join(lines + [verdict_line(progress, step) for step in steps])


def details(progress: Progress, steps: Sequence[Step]) -> str:
    """The failures, and then the notes of the jobs that passed."""
    failures, notes = [], []
    for step in steps:
        for name, job in progress.of(step.name).jobs.items():
            text = textwrap.indent(job.notes.strip("\n"), "  ")
            if job.failure:
                failures.append(f"FAILED {step.name}, {name}: {job.failure}\n{text}")
            elif job.notes:
                notes.append(f"{step.name}, {name}:\n{text}")
    return "\n\n".join(failures + notes)


def shortened(log: bytes) -> bytes:
    """Keeps both ends of a long log, so that one talkative job cannot make the archive too large to fetch."""
    if len(log) <= MOST_LOG_BYTES:
        return log
    half = MOST_LOG_BYTES // 2
    return log[:half] + b"\n[...]\n" + log[-half:]


def write_results(progress: Progress, summary: str, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for folder in (out, progress.results):
        (folder / "summary.txt").write_text(summary)
    with tarfile.open(out / "results.tar.gz", "w:gz") as archive:
        for file in sorted(filter(Path.is_file, progress.results.rglob("*"))):
            content = shortened(file.read_bytes()) if file.suffix == ".log" else file.read_bytes()
            entry = archive.gettarinfo(file, f"results/{file.relative_to(progress.results)}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
