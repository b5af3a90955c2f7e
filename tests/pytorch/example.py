import torch
import warptune_torch

warptune_torch.install()

with warptune_torch.record("trace.csv"):
    values = torch.empty(1000, device="cuda")
print(torch.cuda.memory_allocated(), warptune_torch.stats()["peak_reserved_bytes"])
