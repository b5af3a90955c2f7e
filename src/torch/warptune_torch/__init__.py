"""warptune's memory pool as PyTorch's CUDA allocator. Call install() before the first use of CUDA."""

import contextlib
import ctypes
import os
from collections.abc import Iterator
from pathlib import Path

import torch

__all__ = ["install", "record", "stats"]

_FOLDER = Path(__file__).parent
_BUILT_FOR = (_FOLDER / "built_for.txt").read_text().strip()

# The library derives from one of PyTorch's classes, whose layout changes between releases.
if str(torch.__version__) != _BUILT_FOR:
    raise ImportError(
        f"warptune_torch was built for PyTorch {_BUILT_FOR}, and this is {torch.__version__}. "
        "Build it again with 'pip install --force-reinstall --no-cache-dir', from the checkout or its URL."
    )

_LIBRARY = ctypes.CDLL(str(next(_FOLDER.glob("_allocator*.so"))))

# With these, NCCL registers a buffer's first piece of memory for good, although the pool maps and unmaps pieces.
_NCCL_REGISTRATION = (
    "NCCL_GRAPH_REGISTER",
    "TORCH_NCCL_USE_TENSOR_REGISTER_ALLOCATOR_HOOK",
    "NCCL_USE_TENSOR_REGISTER_ALLOCATOR_HOOK",
)


def _call(name: str, *arguments: object) -> None:
    function = _LIBRARY[name]
    function.restype = ctypes.c_char_p
    if failure := function(*arguments):
        raise RuntimeError(os.fsdecode(failure))


def install() -> None:
    """Gives each device a pool, with the settings in WARPTUNE_POOL, such as "budget 20GB"."""
    for name in _NCCL_REGISTRATION:
        if os.environ.get(name, "0").lower() not in ("0", "n", "no", "false"):
            raise RuntimeError(
                f"{name}={os.environ[name]} lets NCCL register tensors' memory, which is not safe with the pool. "
                "Unset it. To register buffers, allocate them in a MemPool that has NCCL's allocator."
            )
    _call("warptune_torch_install")
    os.environ["NCCL_GRAPH_REGISTER"] = "0"  # NCCL's default is 1


def stats(device: int = 0) -> dict[str, int]:
    """The pool's statistics, such as live_bytes and peak_reserved_bytes."""
    found: dict[str, int] = {}
    take = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_uint64)
    _call("warptune_torch_stats", device, take(lambda name, value: found.update({name.decode(): value})))
    return found


@contextlib.contextmanager
def record(path: str | os.PathLike[str], device: int = 0) -> Iterator[None]:
    """Writes the allocations that are made meanwhile as a trace for `warptune pool`."""
    _call("warptune_torch_record", device, os.fsencode(path))
    try:
        yield
    finally:
        _call("warptune_torch_record", device, None)
