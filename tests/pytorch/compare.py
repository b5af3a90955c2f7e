#!/usr/bin/env python3
"""Tries each of features.py under PyTorch's own allocator and under warptune's.

Each allocator gets a process. A feature passes if its assertions hold in both, and both give the same facts.
On the stand-in, $STAND_IN names its library.
"""

import json
import subprocess
import sys
import traceback

ALLOCATORS = ("native", "warptune")


def try_features(allocator):
    """Prints a line for each feature as it ends, so that a crash loses no others."""
    import features
    import torch
    import warptune_torch

    if allocator == "warptune":
        warptune_torch.install()
    torch.cuda.init()
    assert torch.cuda.get_allocator_backend() == allocator
    for feature in features.ANYWHERE + ([] if features.STAND_IN else features.ON_A_GPU):
        try:
            outcome = {"facts": feature()}
        except Exception:
            outcome = {"failure": traceback.format_exc()}
        print("feature", json.dumps([feature.__name__, outcome]), flush=True)
        features.clean_up()


def verdict_on(native, ours):
    for allocator, outcome in zip(ALLOCATORS, (native, ours)):
        if "failure" in outcome:
            return f"FAILED under {allocator}: {outcome['failure']}"
    if native["facts"] is None:
        return "skipped" if ours["facts"] is None else "passes, with nothing to compare"
    if native != ours:
        return f"FAILED: PyTorch's allocator gives {native['facts']}, and warptune's {ours['facts']}"
    return "agrees"


def compare():
    command = [sys.executable, __file__]
    running = [subprocess.Popen([*command, each], stdout=subprocess.PIPE, text=True) for each in ALLOCATORS]
    outputs = [each.communicate()[0].splitlines() for each in running]
    native, ours = (dict(json.loads(line[8:]) for line in lines if line.startswith("feature ")) for lines in outputs)
    ended = {"failure": "the process had ended"}
    verdicts = {name: verdict_on(native.get(name, ended), ours.get(name, ended)) for name in native | ours}
    for name, verdict in verdicts.items():
        print(f"{name:32} {verdict}")
    statuses = [each.returncode for each in running]
    if any(statuses):
        print(f"FAILED: the processes ended with the statuses {statuses}")
    return bool(verdicts) and not any(statuses) and not any(each.startswith("FAILED") for each in verdicts.values())


if __name__ == "__main__":
    if sys.argv[-1] in ALLOCATORS:
        try_features(sys.argv[-1])
    else:
        sys.exit(0 if compare() else 1)
