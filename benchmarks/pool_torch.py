#!/usr/bin/env python3
"""A small transformer under each of PyTorch's allocators and warptune's: pool_torch.py FOLDER [DEVICE].

FOLDER holds warptune_torch.py. Each allocator gets a process, which trains on batches of varying length that a second
stream prepares, and then replays two graphs that share memory. The results have to agree. With "cpu" as the device,
only the model's own code is tried.
"""

import json
import math
import os
import subprocess
import sys
import time
from typing import Any

ALLOCATORS = {
    "native": "",
    "expandable segments": "expandable_segments:True",
    "cudaMallocAsync": "backend:cudaMallocAsync",
    "warptune": "",
}
LENGTHS = [64, 448, 192, 512, 96, 320, 256, 480]


def train(model: Any, device: str) -> float:
    import torch

    optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
    side = torch.cuda.Stream() if device == "cuda" else None
    total = torch.zeros((), device=device)
    for length in LENGTHS:
        with torch.cuda.stream(side):
            tokens = torch.arange(16 * length, device=device).view(16, length) * 7 % 1000
        if side is not None:
            torch.cuda.current_stream().wait_stream(side)
            tokens.record_stream(torch.cuda.current_stream())
        loss = torch.nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        total += loss.detach()
    return float(total)


def graphs_agree(model: Any) -> bool:
    """Other tensors come and go between the launches, and would spoil memory that the graphs had lost."""
    import torch

    shared = torch.cuda.graph_pool_handle()
    captured = []
    with torch.no_grad():
        for length in (256, 64):
            tokens = torch.zeros(4, length, dtype=torch.long, device="cuda")
            model(tokens)
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, pool=shared):
                output = model(tokens)
            captured.append((graph, tokens, output))
        for value, (graph, tokens, output) in enumerate(captured * 2):
            expected = model(tokens.fill_(value))
            witness = torch.ones(1 << 24, device="cuda")
            graph.replay()
            if not (torch.allclose(output, expected, atol=1e-3) and bool((witness == 1).all())):
                return False
    return True


def measure(allocator: str, device: str) -> dict[str, Any]:
    import torch
    import warptune_torch

    if allocator == "warptune":
        warptune_torch.install()
    torch.manual_seed(1)
    layers = [torch.nn.TransformerEncoderLayer(256, 4, 1024, dropout=0, batch_first=True) for _ in range(4)]
    model = torch.nn.Sequential(torch.nn.Embedding(1000, 256), *layers, torch.nn.Linear(256, 1000)).to(device)
    seconds = []
    for _ in range(3 if device == "cuda" else 1):
        start = time.perf_counter()
        loss = train(model, device)
        seconds.append(time.perf_counter() - start)
    if device != "cuda":
        return {"loss": loss, "seconds": seconds, "ratio": math.nan, "graphs": True}
    if allocator == "warptune":
        ratio = warptune_torch.stats()["peak_reserved_bytes"] / warptune_torch.stats()["peak_live_bytes"]
    else:
        ratio = torch.cuda.max_memory_reserved() / torch.cuda.max_memory_allocated()
    return {"loss": loss, "seconds": seconds, "ratio": ratio, "graphs": graphs_agree(model.eval())}


def compare(folder: str, device: str) -> bool:
    losses = []
    passed = True
    for allocator, setting in ALLOCATORS.items():
        environment = {**os.environ, "PYTORCH_CUDA_ALLOC_CONF": setting}
        command = [sys.executable, __file__, folder, device, allocator]
        ended = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=False)
        if ended.returncode != 0:
            print(f"{allocator:20} FAILED with status {ended.returncode}")
            passed = False
            continue
        result = json.loads(ended.stdout)
        losses.append(result["loss"])
        agrees = math.isclose(losses[0], losses[-1], rel_tol=1e-3) and result["graphs"]
        passed = passed and agrees
        passes = ", ".join(f"{each:.3f}" for each in result["seconds"])
        verdict = "the results agree" if agrees else f"WRONG RESULTS: {result}"
        print(f"{allocator:20} on {device}: reserved over live {result['ratio']:.3f}, passes {passes} s, {verdict}")
    return passed


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    if len(sys.argv) == 4:
        print(json.dumps(measure(sys.argv[3], sys.argv[2])))
    else:
        sys.exit(0 if compare(sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else "cuda") else 1)
