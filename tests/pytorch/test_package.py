"""The installed warptune_torch under real PyTorch, on the stand-in that $STAND_IN names. scripts/toolchains runs this."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
INSTALL = "import torch, warptune_torch; warptune_torch.install()"


@pytest.fixture
def python(tmp_path):
    """Runs outside the checkout. Of the three devices, only the first two are peers."""
    stand_in = Path(os.environ["STAND_IN"])
    on_stand_in = {"LD_PRELOAD": str(stand_in), "LD_LIBRARY_PATH": str(stand_in.parent / "driver")}

    def run(*arguments, **variables):
        environment = {**os.environ, **on_stand_in, "WARPTUNE_STAND_IN": "86;86;90", **variables}
        command = [sys.executable, "-B", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return run


def test_each_feature_agrees_with_pytorch_s_own_allocator(python):
    ended = python(HERE / "compare.py")
    print(ended.stdout)
    assert ended.returncode == 0, ended.stderr
    assert "skipped" not in ended.stdout


def test_the_manual_s_example_writes_a_trace_with_the_settings_applied(python, tmp_path):
    ended = python(HERE / "example.py", WARPTUNE_POOL="budget 64MB, reserve 8MB")
    assert ended.stdout.split() == ["4096", str(8 << 20)], ended.stderr
    assert "alloc,0,4000,0,512" in (tmp_path / "trace.csv").read_text()


def test_install_may_come_twice_and_turns_off_nccl_s_registration(python):
    ended = python(
        "-c", f"{INSTALL}; torch.cuda.init(); {INSTALL}; import os; print(os.environ['NCCL_GRAPH_REGISTER'])"
    )
    assert ended.stdout == "0\n", ended.stderr


@pytest.mark.parametrize(
    ("code", "variables", "refusal"),
    [
        (f"import torch; torch.__version__ = '2.99.0'; {INSTALL}", {}, "and this is 2.99.0. Build it again"),
        (f"import torch; torch.cuda.init(); {INSTALL}", {}, "install() has to come before the first use of CUDA"),
        (INSTALL, {"WARPTUNE_POOL": "lots"}, "WARPTUNE_POOL: the pool settings 'lots'"),
        (INSTALL, {"NCCL_GRAPH_REGISTER": "1"}, "NCCL_GRAPH_REGISTER=1 lets NCCL register"),
        (f"{INSTALL}; torch.cuda.caching_allocator_delete(4096)", {}, "is no block of warptune's allocator"),
    ],
)
def test_what_cannot_be_safe_is_refused_at_once(python, code, variables, refusal):
    ended = python("-c", code, **variables)
    assert ended.returncode == 1
    assert refusal in ended.stderr
