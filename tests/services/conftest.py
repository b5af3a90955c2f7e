"""Records for the tests that use a real browser and a real Prometheus."""

import json
import os
import subprocess

import pytest

HOSTILE = '=</script><img src=x onerror="window.hacked=1">\\"\'{{data}}'


def warptune(*arguments):
    return subprocess.run([os.environ["WARPTUNE"], *arguments], check=True, capture_output=True, text=True).stdout


def result(kernel, device, day, time, **more):
    at = f"2026-03-{day:02}T10:00:00.000000Z"
    return {
        "warptune": 1, "type": "benchmark", "kernel": kernel, "device": {"name": device, "arch": 86},
        "problem": {"n": 4096}, "cache": "cold", "code": "c", "toolchain": "nvcc", "source": "measured", "at": at,
        "subject": "tuned", "config": {"block": 256}, "status": "ok", "time_ms": time,
        "samples_ms": [time * (1 + (i - 10) / 2000) for i in range(21)], "commit": f"c{day}", "run": at,
        "work": {"items": 4096, "bytes": 1e6, "flops": 4e6}, "peaks": {"bytes_per_second": 9e11, "flops_per_second": 3e13},
        "resources": {"registers": 64, "block": 256, "occupancy_percent": 66.7}, **more,
    }  # fmt: skip


@pytest.fixture(scope="session")
def records(tmp_path_factory):
    """Six commits, of which the last makes blur on the A10 slower by half; and an imported tuning run."""
    folder = tmp_path_factory.mktemp("records")
    lines = [
        result(kernel, device, day, 0.3 if (kernel, device, day) == ("blur", "A10", 6) else 0.2)
        for day in range(1, 7)
        for kernel in ("blur", "sharpen", HOSTILE)
        for device in ("A10", "A40")
    ]
    lines.append(result("sharpen", "Model", 6, 0.1, source="simulated"))
    (folder / "r.jsonl").write_text("".join(json.dumps(each) + "\n" for each in lines))
    rows = [f"{a},{b},{1 + a / b},ok" if a * b < 40 else f"{a},{b},,crash" for a in range(1, 9) for b in range(1, 9)]
    (folder / "blur__L4.csv").write_text("a,b,time_ms,status\n" + "\n".join(rows))
    return [folder / "r.jsonl", folder / "blur__L4.csv"]


@pytest.fixture(scope="session")
def many_sizes(tmp_path_factory):
    """An imported kernel at 48 sizes, whose best tile follows m."""
    sizes = [(2**i, 64 * 3**j, k) for i in range(8) for j in range(3) for k in (64, 512)]
    rows = [f"{m},{n},{k},{tile},{n * k * (m / tile + tile)}" for m, n, k in sizes for tile in (1, 4, 16)]
    file = tmp_path_factory.mktemp("sizes") / "gemm__L4.csv"
    file.write_text("size:m,size:n,size:k,tile,time_ns\n" + "\n".join(rows))
    return file
