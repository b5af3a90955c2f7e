"""PyTorch's features that depend on its allocator. Each asserts what must hold, and gives facts that compare.py compares.

The stand-in cannot run PyTorch's kernels, which have no PTX. So many features are tried with copies alone.
"""

import contextlib
import ctypes
import gc
import os
import pickle
import random
import tempfile

import torch
from torch.cuda import _memory_viz

MIB = 1 << 20
STAND_IN = os.environ.get("STAND_IN")
RUNTIME = ctypes.CDLL(STAND_IN or f"libcudart.so.{torch.version.cuda.split('.')[0]}")


def block(size):
    return torch.empty(size, dtype=torch.uint8, device="cuda")


def is_ours():
    return torch.cuda.get_allocator_backend() == "warptune"


def stat(name):
    return torch.cuda.memory_stats()[name]


@contextlib.contextmanager
def budget(size):
    """Allows so many bytes more than are reserved now."""
    total = torch.cuda.mem_get_info()[1]
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + size) / total)
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


def statistics():
    """PyTorch's own allocator rounds these sizes only to 512 bytes, so even the allocated bytes have to agree."""
    chance = random.Random(1)
    live, current, peak = [], torch.cuda.memory_allocated(), 0
    before = current
    torch.cuda.reset_accumulated_memory_stats()
    for step in range(2000):
        if step % 300 == 0:
            torch.cuda.reset_peak_memory_stats()
            peak = current
        if len(live) < 40 and (not live or chance.random() < 0.55):
            size = chance.randint(1, MIB) if chance.random() < 0.8 else 2 * MIB * chance.randint(1, 12)
            live.append(block(size))
            current += -(-size // 512) * 512
        else:
            current -= -(-live.pop(chance.randrange(len(live))).numel() // 512) * 512
        peak = max(peak, current)
        assert (torch.cuda.memory_allocated(), torch.cuda.max_memory_allocated()) == (current, peak)
        assert current <= torch.cuda.memory_reserved() <= torch.cuda.max_memory_reserved()
    assert torch.accelerator.memory_allocated() == current
    assert "Allocated memory" in torch.cuda.memory_summary()
    compared = ("allocation.", "active.", "allocated_bytes.", "active_bytes.", "requested_bytes.")
    totals = {name: value for name, value in torch.cuda.memory_stats().items() if name.startswith(compared)}
    return {name: value for name, value in totals.items() if name.endswith(("allocated", "freed"))}, peak - before


def out_of_memory():
    seen = []
    torch._C._cuda_attach_out_of_memory_observer(lambda device, size, *_: seen.append((device, size)))
    kept = block(20 * MIB)
    failures = stat("num_ooms")
    with budget(64 * MIB):
        try:
            block(100 * MIB)
        except torch.OutOfMemoryError as failure:
            message = str(failure)
        block(60 * MIB)
    assert message.startswith("CUDA out of memory.")
    assert not is_ours() or all(words in message for words in ("are live", "largest free block", "the budget is"))
    del kept
    return seen[:1], stat("num_ooms") - failures, block(100 * MIB).numel(), torch.cuda.get_per_process_memory_fraction()


def rewind(segments, trace):
    """Undoes a trace's events from the last on, and gives the segments that are left, as (start, end, stream).

    These are the rules of PyTorch's viewer. A range that was mapped has to lie in one segment, and so has a block. A range
    that was unmapped joins its neighbours of the same stream, if any event is on another stream than 0.
    """
    left = {(each["address"], each["address"] + each["total_size"], each["stream"]) for each in segments}
    for event in (each for each in reversed(trace) if each["action"].startswith(("segment", "alloc"))):
        start, end, stream = event["addr"], event["addr"] + event["size"], event["stream"]
        if event["action"] in ("segment_unmap", "segment_free"):
            joins = event["action"] == "segment_unmap" and any(each["stream"] for each in trace)
            near = {each for each in left if joins and each[2] == stream and (each[0] == end or each[1] == start)}
            left -= near
            left.add((min([start, *(each[0] for each in near)]), max([end, *(each[1] for each in near)]), stream))
            continue
        (around,) = (each for each in left if each[0] <= start and end <= each[1])
        if event["action"] != "alloc":
            left.remove(around)
            left |= {each for each in ((around[0], start, around[2]), (end, *around[1:])) if each[0] < each[1]}
    return left


def snapshots():
    """The holes make the pool stitch the block of 48 MiB."""
    assert torch.cuda.memory_reserved() == 0
    torch.cuda.memory._record_memory_history(stacks="python")
    blocks = [block(32 * MIB) for _ in range(5)]
    del blocks[3], blocks[1]
    blocks += [block(700), block(48 * MIB)]
    pool = torch.cuda.MemPool()
    with torch.cuda.use_mem_pool(pool):
        blocks += [block(size) for size in (700, 20 * MIB, 30 * MIB)]
    del blocks[4], blocks[0]
    torch.cuda.empty_cache()
    with tempfile.NamedTemporaryFile() as file:
        torch.cuda.memory._dump_snapshot(file.name)
        snapshot = pickle.load(file)
    torch.cuda.memory._record_memory_history(None)

    segments, trace = snapshot["segments"], snapshot["device_traces"][0]
    assert sum(each["total_size"] for each in segments) == torch.cuda.memory_reserved()
    assert all(sum(part["size"] for part in each["blocks"]) == each["total_size"] for each in segments)
    allocated = [part for each in segments for part in each["blocks"] if part["state"] == "active_allocated"]
    assert {part["address"] for part in allocated} == {each.data_ptr() for each in blocks}
    assert all(part["frames"][0]["name"] == "block" for part in allocated)
    assert not rewind(segments, trace)
    assert "total_reserved" in _memory_viz.segsum(snapshot)
    assert "48.0MiB" in _memory_viz.trace(snapshot)
    assert "MemoryViz" in _memory_viz.trace_plot(snapshot)
    return [(each["action"], each["size"]) for each in trace if each["action"].startswith(("alloc", "free"))]


def mem_pools():
    pool = torch.cuda.MemPool()
    with torch.cuda.use_mem_pool(pool):
        counts = [pool.use_count()]
        inside = [block(1000), block(20 * MIB)]
    outside = block(1000)
    sizes = sorted(each["total_size"] for each in pool.snapshot())
    addresses = {part["address"] for each in pool.snapshot() for part in each["blocks"]}
    assert inside[0].data_ptr() in addresses and outside.data_ptr() not in addresses
    holes = stat("inactive_split_bytes.small_pool.current") >= 2 * MIB - 1024
    counts.append(pool.use_count())
    reserved = torch.cuda.memory_reserved()
    del inside, pool
    return counts, sizes, holes, reserved - torch.cuda.memory_reserved() >= 20 * MIB


def mem_pool_options():
    spare, whole = torch.cuda.MemPool(use_on_oom=True), torch.cuda.MemPool(no_split=True)
    with torch.cuda.use_mem_pool(spare):
        address = block(40 * MIB).data_ptr()
    with budget(0):
        borrowed = block(40 * MIB)
    with torch.cuda.use_mem_pool(whole):
        blocks = [block(1000), block(1000)]
    return borrowed.data_ptr() == address, len(whole.snapshot()), len(blocks)


class CountingAllocator:
    """A custom allocator over cudaMalloc, as NCCL's or vLLM's would be given to a MemPool."""

    def __init__(self):
        self.held = {}

        @ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_void_p)
        def allocate(size, _device, _stream):
            start = ctypes.c_void_p()
            RUNTIME.cudaMalloc(ctypes.byref(start), ctypes.c_size_t(size))
            self.held[start.value] = size
            return start.value

        @ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_void_p)
        def free(start, _size, _device, _stream):
            RUNTIME.cudaFree(ctypes.c_void_p(start))
            del self.held[start]

        self.functions = allocate, free
        self.handle = torch._C._cuda_customAllocator(
            *(ctypes.cast(each, ctypes.c_void_p).value for each in self.functions)
        )


def custom_allocators():
    custom = CountingAllocator()
    pool = torch.cuda.MemPool(custom.handle)
    before = torch.cuda.memory_reserved()
    with torch.cuda.use_mem_pool(pool):
        blocks = [block(size) for size in (1000, 1000, 3 * MIB, 31 * MIB)]
    assert blocks[-1].data_ptr() in custom.held
    facts = sorted(custom.held.values()), torch.cuda.memory_reserved() - before
    del blocks, pool
    return facts, len(custom.held)


def external_streams():
    """The stream ends before its tensor does."""
    handle = ctypes.c_void_p()
    assert RUNTIME.cudaStreamCreate(ctypes.byref(handle)) == 0
    with torch.cuda.stream(torch.cuda.ExternalStream(handle.value)):
        first = block(4 * MIB).data_ptr()
        second = block(4 * MIB)
    assert RUNTIME.cudaStreamDestroy(handle) == 0
    is_reused = second.data_ptr() == first
    del second
    torch.cuda.empty_cache()
    return is_reused, torch.cuda.memory_reserved()


def streams_keep_their_memory():
    """Programs read a tensor on another stream without record_stream, and join the streams only after its free."""
    first, second = torch.cuda.Stream(), torch.cuda.Stream()
    with torch.cuda.stream(first):
        address = block(200 * MIB).data_ptr()
    first.synchronize()
    with torch.cuda.stream(second):
        is_reused = block(200 * MIB).data_ptr() == address
    with budget(0):
        return is_reused, block(400 * MIB).numel()


def raw_blocks():
    start = torch.cuda.caching_allocator_alloc(3000)
    counted = torch.cuda.memory_allocated()
    torch.cuda.caching_allocator_delete(start)
    torch.cuda.memory.caching_allocator_enable(False)
    uncached = block(3000)
    torch.cuda.memory.caching_allocator_enable(True)
    return counted, torch.cuda.memory_allocated(), uncached.numel()


def device_copies():
    if torch.cuda.device_count() < 2:
        return None
    values = torch.arange(1000, dtype=torch.int32)
    return [torch.equal(values.to(0).to(other).cpu(), values) for other in range(1, torch.cuda.device_count())]


def echo(tensors, answers, installs):
    if installs:
        import warptune_torch

        warptune_torch.install()
    for _ in range(tensors.get()):
        try:
            received = tensors.get()
        except RuntimeError as failure:
            answers.put(str(failure))
            continue
        seen = [received[at].item() for at in (0, -1)]
        received[-1:].copy_(torch.tensor([9], dtype=torch.uint8))
        torch.cuda.synchronize()
        del received
        answers.put(seen)


def send_to_process(blocks, installs):
    context = torch.multiprocessing.get_context("spawn")
    tensors, answers = context.Queue(), context.Queue()
    child = context.Process(target=echo, args=(tensors, answers, installs), daemon=True)
    child.start()
    tensors.put(len(blocks))
    facts = []
    for value, each in enumerate(blocks):
        for end in (each[:1], each[-1:]):
            end.copy_(torch.tensor([value + 1], dtype=torch.uint8))
        tensors.put(each)
        facts.append((answers.get(timeout=120), each[-1].item()))
    child.join()
    return facts


def other_processes():
    """A stitched block, a small one, and one of many pieces. The stand-in cannot share memory from cudaMalloc."""
    if STAND_IN and not is_ours():
        return None
    holes = [block(32 * MIB) for _ in range(5)]
    del holes[3], holes[1]
    blocks = [block(48 * MIB), block(1000), block(300 * MIB)]
    facts = send_to_process(blocks, installs=is_ours())
    assert facts == [([value, value], 9) for value in (1, 2, 3)]
    if is_ours():
        ((refusal, unchanged),) = send_to_process(blocks[:1], installs=False)
        assert isinstance(refusal, str) and unchanged == 1
    return facts


def other_processes_and_cuda_malloc():
    custom = CountingAllocator()
    pool = torch.cuda.MemPool(custom.handle)
    with torch.cuda.use_mem_pool(pool):
        blocks = [block(1000), block(1000)]
    facts = send_to_process(blocks, installs=is_ours())
    del blocks
    torch.cuda.ipc_collect()
    del pool
    return facts


@contextlib.contextmanager
def captured(stream, pool, executable):
    """What torch.cuda.graph does, without the kernel that it launches for random numbers."""
    graph, handle = ctypes.c_void_p(), ctypes.c_void_p(stream.cuda_stream)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch._C._cuda_beginAllocateCurrentThreadToPool(0, pool)
        assert RUNTIME.cudaStreamBeginCapture(handle, 0) == 0
        yield
        assert RUNTIME.cudaStreamEndCapture(handle, ctypes.byref(graph)) == 0
        torch._C._cuda_endAllocateToPool(0, pool)
    assert RUNTIME.cudaGraphInstantiate(ctypes.byref(executable), graph, ctypes.c_uint64(0)) == 0
    assert RUNTIME.cudaGraphDestroy(graph) == 0


def checkpoints():
    """As in torch.compile: a graph's launch makes a tensor that the allocator has not seen, and a capture follows."""
    stream, pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()
    first, second = ctypes.c_void_p(), ctypes.c_void_p()
    ones, twos = (torch.full((1000,), value, dtype=torch.uint8).cuda() for value in (1, 2))
    with captured(stream, pool, first):
        output = ones.clone().clone()
    address, state = output.data_ptr(), torch._C._cuda_getCheckpointState(0, pool)
    del output
    assert torch._C._cuda_checkPoolLiveAllocations(0, pool, set())

    assert RUNTIME.cudaGraphLaunch(first, None) == 0
    storage = torch._C._construct_storage_from_data_pointer(address, ones.device, 1000)
    torch._C._cuda_setCheckpointPoolState(0, state, [], [storage._cdata])
    assert torch._C._has_Standard_Deleter(storage._cdata)
    assert torch._C._cuda_checkPoolLiveAllocations(0, pool, {address})
    with captured(stream, pool, second):
        later = [twos.clone() for _ in range(3)]
    assert RUNTIME.cudaGraphLaunch(second, None) == 0
    facts = storage.cpu()[0], [each[0].item() for each in later]
    assert facts == (1, [2, 2, 2])

    del storage, later
    for each in (first, second):
        assert RUNTIME.cudaGraphExecDestroy(each) == 0
        torch._C._cuda_releasePool(0, pool)
    torch.cuda.empty_cache()
    return facts, len(torch.cuda.memory_snapshot(pool))


def record_stream():
    """The side stream still reads the tensor when its memory is asked for again."""
    side = torch.cuda.Stream()
    values = torch.ones(MIB, device="cuda")
    result = torch.empty_like(values)
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        torch.cuda._sleep(200_000_000)
        result.copy_(values)
    values.record_stream(side)
    del values
    pending = stat("active_bytes.all.current") - torch.cuda.memory_allocated()
    torch.zeros(MIB, device="cuda")
    side.synchronize()
    block(1)
    return pending, stat("active_bytes.all.current") - torch.cuda.memory_allocated(), result.sum().item()


def cudnn_benchmark():
    torch.manual_seed(1)
    layer, images = torch.nn.Conv2d(32, 64, 3).cuda(), torch.randn(16, 32, 64, 64).cuda()
    with torch.backends.cudnn.flags(enabled=True, benchmark=True):
        layer(images).square().mean().backward()
        with budget(64 * MIB):
            output = layer(images[:8])
    assert torch.allclose(output.cpu(), layer.cpu()(images[:8].cpu()), atol=1e-2)
    return list(output.shape)


def graphs():
    """Other tensors come and go between the launches, and would spoil memory that the graphs had lost."""
    shared, side, captured = torch.cuda.graph_pool_handle(), torch.cuda.Stream(), []
    for size in (8 * MIB, 2 * MIB):
        given, graph = torch.zeros(size, device="cuda"), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool=shared):
            scratch = given + 1
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                branch = scratch * 2
            scratch.record_stream(side)
            del scratch
            other = given * 3
            torch.cuda.current_stream().wait_stream(side)
            output = (branch + other).mean()
        captured.append((graph, given, output))
    results = []
    for value, (graph, given, output) in enumerate(captured * 2):
        torch.cuda.empty_cache()
        given.fill_(value)
        witness = torch.ones(16 * MIB, device="cuda")
        graph.replay()
        results.append((output.item(), witness.sum().item()))
    del captured, graph, given, output, branch, other, witness
    torch.cuda.empty_cache()
    return results, [each["total_size"] for each in torch.cuda.memory_snapshot() if each["segment_pool_id"] == shared]


def out_of_memory_in_a_capture():
    with torch.cuda.stream(torch.cuda.Stream()):
        older, graph = torch.ones(1000, device="cuda"), torch.cuda.CUDAGraph()
        graph.capture_begin()
        with budget(0), contextlib.suppress(torch.OutOfMemoryError):
            block(1024 * MIB)
        output = older + 1
        graph.capture_end()
        graph.replay()
        return output.sum().item()


def reduce_overhead():
    """The branch between two graphs makes a tree of them, which needs checkpoints."""
    from torch._inductor import config, cudagraph_trees

    config.triton.slow_path_cudagraph_asserts = True
    config.compile_threads = 1

    def step(x, weight):
        hidden = (x @ weight).relu()
        if hidden.sum() > 0:
            return (hidden * 2).sin().sum()
        return (hidden + 1).cos().sum()

    compiled = torch.compile(step, mode="reduce-overhead")
    weight = torch.full((256, 256), 0.001, device="cuda", requires_grad=True)
    agrees = []
    for sign in (1, 1, 1, -1, -1, -1, 1, -1, 1):
        torch.compiler.cudagraph_mark_step_begin()
        x = torch.full((64, 256), float(sign), device="cuda")
        got, expected = (torch.autograd.grad(each(x, weight), weight)[0].clone() for each in (compiled, step))
        agrees.append(torch.allclose(got, expected, atol=1e-3))
    manager = cudagraph_trees.get_manager(0, create_if_none_exists=False)
    checkpoints = manager.debug_checkpointing_counter
    assert all(agrees) and checkpoints > 0
    del manager
    torch._dynamo.reset()
    return agrees, checkpoints


def nccl_in_graphs():
    with tempfile.TemporaryDirectory() as folder:
        torch.distributed.init_process_group("nccl", f"file://{folder}/store", rank=0, world_size=1)
        values, gathered, graph = (
            torch.ones(MIB, device="cuda"),
            torch.zeros(MIB, device="cuda"),
            torch.cuda.CUDAGraph(),
        )
        torch.distributed.all_reduce(values)
        with torch.cuda.graph(graph):
            torch.distributed.all_gather_into_tensor(gathered, values * 2)
        graph.replay()
        total = gathered.sum().item()
        backend = torch.distributed.group.WORLD._get_backend(values.device)
        pool = torch.cuda.MemPool(backend.mem_allocator)
        with torch.cuda.use_mem_pool(pool):
            registered = values.clone()
        backend.register_mem_pool(pool)
        torch.distributed.all_reduce(registered)
        total += registered.sum().item()
        backend.deregister_mem_pool(pool)
        del graph, registered, pool
        torch.distributed.destroy_process_group()
    return total


def profiler():
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU], profile_memory=True) as profile:
        kept = block(5000)
    return kept.numel(), [each.device_memory_usage for each in profile.events() if each.name == "aten::empty"]


def clean_up():
    gc.collect()
    torch._C._cuda_clearCublasWorkspaces()
    torch.cuda.empty_cache()


# Those that count on an empty allocator come first.
ANYWHERE = [
    snapshots,
    raw_blocks,
    external_streams,
    streams_keep_their_memory,
    statistics,
    out_of_memory,
    mem_pools,
    mem_pool_options,
]
ANYWHERE += [custom_allocators, device_copies, checkpoints, other_processes, profiler]
ON_A_GPU = [other_processes_and_cuda_malloc, record_stream, cudnn_benchmark, graphs, out_of_memory_in_a_capture]
ON_A_GPU += [reduce_overhead, nccl_in_graphs]
