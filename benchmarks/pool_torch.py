#!/usr/bin/env python3
"""A small transformer under each of PyTorch's allocators and warptune's, on a GPU. It needs warptune_torch installed.

Each allocator gets a process, which trains on batches of varying length that a second stream prepares, and then
replays graphs that share memory. The results have to agree. It also times the making of an empty tensor.
"""

import json
import math
import os
import subprocess
import sys
import time
import timeit
from typing import Any

ALLOCATORS = {
    "native": "",
    "expandable segments": "expandable_segments:True",
    "cudaMallocAsync": "backend:cudaMallocAsync",
    "warptune": "",
}
LENGTHS = [64, 448, 192, 512, 96, 320, 256, 480]


def train(model: Any) -> float:
    import torch

    optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
    side = torch.cuda.Stream()
    total = torch.zeros((), device="cuda")
    for length in LENGTHS:
        with torch.cuda.stream(side):
            tokens = torch.arange(16 * length, device="cuda").view(16, length) * 7 % 1000
        torch.cuda.current_stream().wait_stream(side)
        tokens.record_stream(torch.cuda.current_stream())
        loss = torch.nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        total += loss.detach()
    return float(total)


def replay_graphs(model: Any) -> tuple[bool, int]:
    """Whether they agree with the model, and the bytes that their captures added, the largest first."""
    import torch

    shared = torch.cuda.graph_pool_handle()
    captured = []
    with torch.no_grad():
        inputs = [torch.zeros(16, length, dtype=torch.long, device="cuda") for length in sorted(LENGTHS, reverse=True)]
        for tokens in inputs:
            model(tokens)
        torch.cuda.empty_cache()
        before = torch.cuda.memory_reserved()
        for tokens in inputs:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, pool=shared):
                output = model(tokens).amax(-1)
            captured.append((graph, tokens, output))
        added_bytes = torch.cuda.memory_reserved() - before
        for value, (graph, tokens, output) in enumerate(captured * 2):
            expected = model(tokens.fill_(value)).amax(-1)
            graph.replay()
            if not torch.allclose(output, expected, atol=1e-3):
                return False, added_bytes
    return True, added_bytes


def microseconds_for_a_tensor() -> float:
    """To make an empty tensor and free it, with Python's and PyTorch's own work."""
    import torch

    like = torch.empty(1000, device="cuda")
    return min(timeit.repeat(lambda: torch.empty_like(like), number=20_000, repeat=7)) / 20_000 * 1e6


def measure(allocator: str) -> dict[str, Any]:
    import torch
    import warptune_torch

    if allocator == "warptune":
        warptune_torch.install()
    torch.manual_seed(1)
    layers = [torch.nn.TransformerEncoderLayer(256, 4, 1024, dropout=0, batch_first=True) for _ in range(4)]
    model = torch.nn.Sequential(torch.nn.Embedding(1000, 256), *layers, torch.nn.Linear(256, 1000)).cuda()
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        loss = train(model)
        seconds.append(time.perf_counter() - start)
    result = {"loss": loss, "seconds": seconds, "reserved_bytes": torch.cuda.max_memory_reserved()}
    result["requested_bytes"] = torch.cuda.memory_stats()["requested_bytes.all.peak"]
    result["tensor_us"] = microseconds_for_a_tensor()
    result["graphs_agree"], result["graph_bytes"] = replay_graphs(model.eval())
    return result


def compare() -> bool:
    """The waste is over the bytes that the first allocator was asked for, since cudaMallocAsync does not count them."""
    first: dict[str, Any] = {}
    passed = True
    for allocator, setting in ALLOCATORS.items():
        environment = {**os.environ, "PYTORCH_CUDA_ALLOC_CONF": setting}
        ended = subprocess.run(
            [sys.executable, __file__, allocator], env=environment, stdout=subprocess.PIPE, check=False
        )
        if ended.returncode != 0:
            print(f"{allocator:20} FAILED with status {ended.returncode}")
            passed = False
            continue
        result = json.loads(ended.stdout)
        first = first or result
        agrees = math.isclose(first["loss"], result["loss"], rel_tol=1e-3) and result["graphs_agree"]
        passed = passed and agrees
        figures = [
            f"reserved over live {result['reserved_bytes'] / first['requested_bytes']:.3f}",
            f"passes {' '.join(f'{each:.3f}' for each in result['seconds'])} s",
            f"an empty tensor {result['tensor_us']:.2f} us",
            f"graphs {result['graph_bytes'] >> 20} MiB",
            "the results agree" if agrees else f"WRONG RESULTS: {result}",
        ]
        print(f"{allocator:20} {', '.join(figures)}")
    return passed


if __name__ == "__main__":
    if len(sys.argv) == 2:
        print(json.dumps(measure(sys.argv[1])))
    else:
        sys.exit(0 if compare() else 1)
