import torch
import warptune_torch

warptune_torch.install()

with warptune_torch.record("trace.csv"):
    values = torch.ones(1000, device="cuda")
print(warptune_torch.stats()["peak_reserved_bytes"])
