"""What has run so far. It is saved after each job, so that the next invocation goes on from there."""

import json
import re
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class JobResult:
    sources: str  # their hash when the job ran
    is_check: bool  # a build is none
    failure: str = ""
    notes: str = ""


@dataclass
class StepProgress:
    seconds: float = 0
    finished: bool = False
    skipped_because: str = ""
    jobs: dict[str, JobResult] = field(default_factory=dict)

    @property
    def checks(self) -> list[JobResult]:
        return [job for job in self.jobs.values() if job.is_check]

    @property
    def failed(self) -> bool:
        ran_nothing = self.finished and not self.skipped_because and not self.checks
        return ran_nothing or any(job.failure for job in self.jobs.values())

    @property
    def verdict(self) -> str:
        if not self.finished:
            return "unfinished" if self.seconds > 0 else "not started"
        if self.failed:
            return "FAILED"
        return "skipped" if self.skipped_because else "passed"


class Progress:
    def __init__(self, folder: Path, is_rehearsal: bool) -> None:
        self.results = folder / "results"
        self._file = self.results / "progress.json"
        saved = json.loads(self._file.read_text()) if self._file.exists() else {}
        self.is_rehearsal: bool = saved.get("is_rehearsal", is_rehearsal)
        self.sources: str = saved.get("sources", "")
        self.machines: list[str] = saved.get("machines", [])
        self._steps = {name: StepProgress(**step) for name, step in saved.get("steps", {}).items()}
        for name, step in self._steps.items():
            step.jobs = {job: JobResult(**result) for job, result in saved["steps"][name]["jobs"].items()}

    def of(self, step: str) -> StepProgress:
        return self._steps.setdefault(step, StepProgress())

    def file(self, step: str, job: str, suffix: str) -> Path:
        return self.results / step / (re.sub(r"\W+", "-", job, flags=re.ASCII).strip("-")[:200] + suffix)

    def save(self) -> None:
        saved = {"is_rehearsal": self.is_rehearsal, "sources": self.sources, "machines": self.machines}
        steps = {name: asdict(step) for name, step in self._steps.items()}
        self.results.mkdir(parents=True, exist_ok=True)
        draft = self._file.with_suffix(".new")
        draft.write_text(json.dumps({**saved, "steps": steps}, indent=1))
        draft.replace(self._file)

    def forget(self, step: str) -> None:
        self._steps.pop(step, None)
        shutil.rmtree(self.results / step, ignore_errors=True)

    def note_sources(self, sources: str) -> None:
        """After an edit, all that failed or was skipped gets another try, without the records that it left."""
        if sources == self.sources:
            return
        self.sources = sources
        for name, step in self._steps.items():
            if step.failed or step.skipped_because:
                step.finished = False
                step.skipped_because = ""
            for job in [job for job, result in step.jobs.items() if result.failure]:
                del step.jobs[job]
                self.file(name, job, ".jsonl").unlink(missing_ok=True)
