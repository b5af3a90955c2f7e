"""warptune's memory pool as PyTorch's CUDA allocator. Call install() before the first use of CUDA."""

import contextlib
import ctypes
import os
from collections.abc import Iterator
from pathlib import Path

LIBRARY = str(Path(__file__).with_name("libwarptune_torch.so"))

# PyTorch's setter for each hook, and the library's function.
HOOKS = {
    "set_record_stream_fn": "warptune_torch_record_stream",
    "set_reset_fn": "warptune_torch_empty_cache",
    "set_memory_fraction_fn": "warptune_torch_set_fraction",
    "set_begin_allocate_to_pool": "warptune_torch_begin_capture",
    "set_end_allocate_to_pool_fn": "warptune_torch_end_capture",
    "set_release_pool": "warptune_torch_release_graph",
}


def _call(name: str, *arguments: object) -> None:
    function = ctypes.CDLL(LIBRARY)[name]
    function.restype = ctypes.c_char_p
    if failure := function(*arguments):
        raise RuntimeError(os.fsdecode(failure))


def install() -> None:
    """Gives each device a pool, with the settings in WARPTUNE_POOL, such as "budget 20GB"."""
    import torch  # first, so that the library finds PyTorch's CUDA runtime

    _call("warptune_torch_check_settings")
    allocator = torch.cuda.memory.CUDAPluggableAllocator(LIBRARY, "warptune_torch_allocate", "warptune_torch_free")
    for setter, name in HOOKS.items():
        getattr(allocator.allocator(), setter)(ctypes.cast(ctypes.CDLL(LIBRARY)[name], ctypes.c_void_p).value)
    torch.cuda.memory.change_current_allocator(allocator)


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
