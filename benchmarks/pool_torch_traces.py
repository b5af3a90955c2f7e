#!/usr/bin/env python3
"""Replays allocation traces as empty tensors, under PyTorch's allocators and warptune's: pool_torch_traces.py TRACE...

It needs warptune_torch installed. It launches no kernel, so it also runs on the stand-in, with the variables that
tests/pytorch/test_package.py sets and WARPTUNE_STAND_IN_GIB=80.
A figure is the peak reserved bytes over the peak requested bytes.
"""

import csv
import json
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

ALLOCATORS = {"native": "", "expandable segments": "expandable_segments:True", "warptune": ""}


def waste_of(trace: str) -> float | None:
    """None if the device has too little memory for the trace."""
    import torch

    live: dict[str, object] = {}
    with Path(trace).open() as file:
        for row in csv.DictReader(file):
            if row["op"] == "free":
                del live[row["id"]]
                continue
            try:
                live[row["id"]] = torch.empty(int(row["bytes"]), dtype=torch.uint8, device="cuda")
            except torch.OutOfMemoryError:
                return None
    return float(torch.cuda.max_memory_reserved() / torch.cuda.memory_stats()["requested_bytes.all.peak"])


def replay_under(allocator: str, traces: list[str]) -> list[float | None]:
    """A process can have only one allocator."""
    environment = {**os.environ, "PYTORCH_CUDA_ALLOC_CONF": ALLOCATORS[allocator]}
    return list(json.loads(subprocess.check_output([sys.executable, __file__, allocator, *traces], env=environment)))


def compare(traces: list[str]) -> None:
    print(f"{'':24}", *(f"{each:>20}" for each in ALLOCATORS))
    for trace, *figures in zip(traces, *(replay_under(each, traces) for each in ALLOCATORS)):
        print(f"{Path(trace).stem:24}", *(f"{each:20.3f}" if each else f"{'out of memory':>20}" for each in figures))


if __name__ == "__main__":
    if sys.argv[1] not in ALLOCATORS:
        compare(sys.argv[1:])
    else:
        import warptune_torch

        if sys.argv[1] == "warptune":
            warptune_torch.install()
        # An allocator remembers its peaks, so each trace gets a fresh process.
        with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as processes:
            print(json.dumps(processes.map(waste_of, sys.argv[2:], chunksize=1)))
