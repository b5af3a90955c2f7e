"""The PyTorch allocator's entry points on the stand-in, called through ctypes as PyTorch calls them."""

import ctypes
import json
import multiprocessing
import os
import runpy
import subprocess
import sys
import types
from concurrent.futures import ProcessPoolExecutor
from ctypes import byref, c_double, c_size_t, c_uint64, c_void_p
from functools import cached_property
from pathlib import Path

import pytest
import warptune_torch
from conftest import warptune

MIB = 1 << 20


class GraphPool(ctypes.Structure):
    _fields_ = [("first", c_uint64), ("second", c_uint64)]


class Process:
    """Both libraries, with PyTorch's part played by hand."""

    def __init__(self):
        self.runtime = ctypes.CDLL(os.environ["STAND_IN"])
        self.library = ctypes.CDLL(warptune_torch.LIBRARY)
        self.library.warptune_torch_allocate.restype = c_void_p
        self.runtime.warptune_cuda_calls.restype = c_uint64

    def cuda(self, name, *arguments):
        assert self.runtime[name](*arguments) == 0, name

    def stream(self):
        made = c_void_p()
        self.cuda("cudaStreamCreateWithFlags", byref(made), 1)
        return made

    def allocate(self, size, stream=None, device=0):
        return c_void_p(self.library.warptune_torch_allocate(c_size_t(size), device, stream))

    def free(self, block, stream=None, device=0):
        self.library.warptune_torch_free(block, c_size_t(0), device, stream)

    def fill(self, block, value, stream=None):
        self.cuda("cudaMemsetAsync", block, value, c_size_t(1), stream)

    def copy(self, target, source, stream):
        self.cuda("cudaMemcpyAsync", target, source, c_size_t(1), 4, stream)

    def read(self, block):
        seen = ctypes.c_ubyte()
        self.cuda("cudaDeviceSynchronize")
        self.cuda("cudaMemcpy", byref(seen), block, c_size_t(1), 4)
        return seen.value

    @cached_property
    def empty_filter(self):
        """A std::function that holds nothing is all zeros, and is passed by its address."""
        return ctypes.create_string_buffer(64)

    def capture(self, pool, stream, work):
        graph, executable = c_void_p(), c_void_p()
        self.library.warptune_torch_begin_capture(0, pool, self.empty_filter)
        self.cuda("cudaStreamBeginCapture", stream, 0)
        result = work()
        self.cuda("cudaStreamEndCapture", stream, byref(graph))
        self.library.warptune_torch_end_capture(0, pool)
        self.cuda("cudaGraphInstantiate", byref(executable), graph, c_uint64(0))
        self.cuda("cudaGraphDestroy", graph)
        return executable, result


def play(scenario, environment, arguments):
    os.environ.update(environment)
    scenario(Process(), *arguments)


def in_new_process(scenario, *arguments, **environment):
    """The library's pools last as long as its process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        child.submit(play, scenario, environment, arguments).result()


def allocates(process):
    assert process.allocate(0).value is None
    assert warptune_torch.stats()["reserved_bytes"] == 0
    blocks = [process.allocate(size) for size in (1, 700, 3 * MIB)]
    assert [block.value % 512 for block in blocks] == [0, 0, 0]
    now = warptune_torch.stats()
    assert (now["live_bytes"], now["reserved_bytes"], now["budget_bytes"]) == (701 + 3 * MIB, 4 * MIB, 64 * MIB)
    calls = process.runtime.warptune_cuda_calls()
    for block in blocks:
        process.free(block)
    process.free(process.allocate(MIB))
    assert process.runtime.warptune_cuda_calls() == calls
    process.library.warptune_torch_empty_cache()
    assert warptune_torch.stats()["reserved_bytes"] == 0


def test_the_default_stream_allocates_aligned_blocks_with_no_cuda_call():
    in_new_process(allocates, WARPTUNE_POOL="best-fit, budget 64MB")


def reads_on_a_second_stream(process, device, recorded):
    """The reader's copy is still queued when the block is freed, and the next owner overwrites it."""
    result = process.allocate(1)
    block = process.allocate(1)
    process.fill(block, 1)
    process.cuda("cudaDeviceSynchronize")
    process.cuda("cudaSetDevice", device)
    reader = process.stream()
    process.copy(result, block, reader)
    if recorded:
        process.library.warptune_torch_record_stream(block, reader)
        process.library.warptune_torch_record_stream(c_void_p(4096), reader)
    process.free(block)
    process.cuda("cudaSetDevice", 0)
    process.fill(process.allocate(1), 2)
    assert process.read(result) == (1 if recorded else 2)


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize("device", [0, 1])
def test_record_stream_makes_a_second_stream_safe(device, recorded):
    in_new_process(reads_on_a_second_stream, device, recorded, WARPTUNE_STAND_IN="86;86")


def captures(process):
    stream, shared = process.stream(), GraphPool(0, 1)

    def step(value):
        scratch, output = process.allocate(30 * MIB, stream), process.allocate(1, stream)
        process.fill(scratch, value, stream)
        process.copy(output, scratch, stream)
        process.free(scratch, stream)
        return output

    graphs = [process.capture(shared, stream, lambda value=value: step(value)) for value in (3, 4)]
    assert warptune_torch.stats()["reserved_bytes"] == 32 * MIB
    other = process.allocate(30 * MIB)
    process.fill(other, 9)
    process.cuda("cudaDeviceSynchronize")
    for executable, _ in graphs:
        process.cuda("cudaGraphLaunch", executable, stream)
    assert [process.read(block) for block in (graphs[0][1], graphs[1][1], other)] == [3, 4, 9]
    process.free(other)
    for executable, output in graphs:
        process.library.warptune_torch_empty_cache()
        assert warptune_torch.stats()["graph_bytes"] >= 30 * MIB
        process.free(output, stream)
        process.library.warptune_torch_release_graph(0, shared)
        process.cuda("cudaGraphExecDestroy", executable)
    process.library.warptune_torch_empty_cache()
    assert warptune_torch.stats()["reserved_bytes"] == 0


def test_graphs_of_one_pool_share_memory_and_give_it_back():
    in_new_process(captures)


def reads_a_deleted_graph_s_output(process, emptied_first):
    """The copy is still queued on a stream that the allocator was never told of."""
    stream, reader, shared = process.stream(), process.stream(), GraphPool(0, 1)
    result = process.allocate(2 * MIB)
    executable, output = process.capture(shared, stream, lambda: process.allocate(2 * MIB, stream))
    process.fill(output, 1)
    process.cuda("cudaDeviceSynchronize")
    process.cuda("cudaGraphExecDestroy", executable)
    process.library.warptune_torch_release_graph(0, shared)
    if emptied_first:
        process.library.warptune_torch_empty_cache()
    process.copy(result, output, reader)
    process.free(output, stream)
    successor = process.allocate(2 * MIB, stream)
    process.fill(successor, 2, stream)
    process.cuda("cudaStreamSynchronize", stream)
    assert (successor.value, process.read(result)) == (output.value, 1)


@pytest.mark.parametrize("emptied_first", [True, False])
def test_a_graph_s_output_is_safe_on_any_stream_and_returns_when_memory_runs_short(emptied_first):
    in_new_process(reads_a_deleted_graph_s_output, emptied_first, WARPTUNE_POOL="4MB")


def frees_while_its_user_is_captured(process):
    stream, status, graph = process.stream(), ctypes.c_int(), c_void_p()
    block = process.allocate(1, stream)
    process.cuda("cudaSetDevice", 1)
    user = process.stream()
    process.library.warptune_torch_record_stream(block, user)
    process.cuda("cudaStreamBeginCapture", user, 0)
    process.free(block, stream)
    process.cuda("cudaStreamIsCapturing", stream, byref(status))
    assert status.value == 0
    process.cuda("cudaStreamEndCapture", user, byref(graph))
    process.library.warptune_torch_empty_cache()
    assert warptune_torch.stats()["reserved_bytes"] == 0


def test_a_free_draws_no_stream_into_another_device_s_capture():
    in_new_process(frees_while_its_user_is_captured, WARPTUNE_STAND_IN="86;86")


def frees_in_a_capture(process):
    stream = process.stream()
    block = process.allocate(1, stream)
    process.cuda("cudaSetDevice", 1)
    process.library.warptune_torch_record_stream(block, process.stream())
    process.cuda("cudaSetDevice", 0)
    process.capture(GraphPool(0, 1), stream, lambda: process.free(block, stream))
    assert warptune_torch.stats()["live_blocks"] == 0


def test_a_block_that_another_device_used_can_be_freed_in_a_capture():
    in_new_process(frees_in_a_capture, WARPTUNE_STAND_IN="86;86")


def uses_two_devices(process):
    process.library.warptune_torch_set_fraction(c_double(0.25), 1)
    stream = process.stream()
    first, second = process.allocate(10, stream), process.allocate(20, device=1)
    assert [warptune_torch.stats(device)["live_bytes"] for device in (0, 1)] == [10, 20]
    assert [warptune_torch.stats(device).get("budget_bytes") for device in (0, 1)] == [None, 1024 * MIB]
    assert process.runtime.warptune_reaches(1, 0, first) == process.runtime.warptune_reaches(0, 1, second) == 1
    process.cuda("cudaSetDevice", 1)
    process.free(first, stream)
    assert warptune_torch.stats(0)["live_bytes"] == 0


def test_each_device_has_a_pool_that_its_peers_reach():
    in_new_process(uses_two_devices, WARPTUNE_STAND_IN="86;86")


def records(process, folder):
    with warptune_torch.record(folder / "trace.csv"):
        process.free(process.allocate(700))
    for path, cause in ((folder / "none" / "trace.csv", "No such file"), (Path("/dev/full"), "incomplete")):
        with pytest.raises(RuntimeError, match=cause), warptune_torch.record(path):
            process.allocate(1)
    with pytest.raises(RuntimeError, match="no CUDA device 7"), warptune_torch.record(folder / "other.csv", device=7):
        pass


def test_a_trace_has_the_alignment_and_replays(tmp_path):
    in_new_process(records, tmp_path)
    assert "alloc,0,700,0,512" in (tmp_path / "trace.csv").read_text()
    assert json.loads(warptune("pool", tmp_path / "trace.csv", "--json"))["peak_live_bytes"] == 700


def installs(process, folder):
    hooks, chosen = {}, []

    class Allocator:
        def __init__(self, path, *names):
            hooks.update({name: ctypes.CDLL(path)[name] for name in names})

        def allocator(self):
            return self

        def __getattr__(self, setter):
            return lambda address: hooks.update({setter: address})

    memory = types.SimpleNamespace(CUDAPluggableAllocator=Allocator, change_current_allocator=chosen.append)
    sys.modules["torch"] = types.SimpleNamespace(
        cuda=types.SimpleNamespace(memory=memory), ones=lambda count, device: process.allocate(4 * count)
    )
    with pytest.raises(RuntimeError, match="WARPTUNE_POOL: the pool settings 'lots'"):
        warptune_torch.install()
    assert not chosen
    os.environ["WARPTUNE_POOL"] = "reserve 8MB"
    warptune_torch.install()
    assert (len(chosen), len(hooks), process.runtime.warptune_cuda_calls()) == (1, 8, 0)

    os.chdir(folder)
    process.free(runpy.run_path(Path(__file__).parents[1] / "projects/torch_pool/main.py")["values"])
    ctypes.CFUNCTYPE(None)(hooks["set_reset_fn"])()
    assert (warptune_torch.stats()["peak_reserved_bytes"], warptune_torch.stats()["reserved_bytes"]) == (8 * MIB, 0)


def test_install_checks_the_settings_and_sets_each_hook_and_the_manual_s_example_runs(tmp_path):
    in_new_process(installs, tmp_path, WARPTUNE_POOL="lots")
    assert "alloc,0,4000,0,512" in (tmp_path / "trace.csv").read_text()


def test_a_lack_of_memory_is_an_exception_and_never_null():
    """Python cannot catch it here, where PyTorch would, so the process ends with its text."""
    code = "import test_torch; test_torch.Process().allocate(1 << 30)"
    environment = {**os.environ, "WARPTUNE_POOL": "8MB"}
    ended = subprocess.run(
        [sys.executable, "-Bc", code], cwd=Path(__file__).parent, env=environment, capture_output=True
    )
    assert b"CUDA out of memory. On device 0, the pool cannot allocate 1.00 GiB" in ended.stderr
