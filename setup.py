"""Builds warptune_torch against the PyTorch of the Python that runs pip."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

OLDEST_PYTORCH = (2, 11)

QUESTION = """
import json, torch
from torch.utils import cpp_extension
print(json.dumps({"version": torch.__version__, "cuda": torch.version.cuda, "folder": torch.__path__[0],
                  "toolkit": cpp_extension.CUDA_HOME, "cxx11_abi": torch.compiled_with_cxx11_abi()}))
"""


def ask_pytorch() -> dict[str, Any]:
    """pip hides the user's packages from a build by two variables. A new Python without them sees PyTorch."""
    unhidden = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONNOUSERSITE")}
    for environment in (dict(os.environ), unhidden):
        asked = subprocess.run([sys.executable, "-c", QUESTION], env=environment, capture_output=True, text=True)
        if asked.returncode == 0:
            return dict(json.loads(asked.stdout.splitlines()[-1]))
    cause = asked.stderr.strip().splitlines()[-1]
    sys.exit(f"warptune_torch needs PyTorch to build ({cause}). Install it first, and give uv --no-build-isolation.")


def require_usable(pytorch: dict[str, Any]) -> None:
    if tuple(map(int, re.findall(r"\d+", pytorch["version"])[:2])) < OLDEST_PYTORCH:
        sys.exit(f"warptune_torch needs PyTorch 2.11 or later, and this is {pytorch['version']}.")
    if not pytorch["cuda"]:
        sys.exit(f"warptune_torch needs a PyTorch that was built for CUDA, and this is {pytorch['version']}.")
    major = pytorch["cuda"].split(".")[0]
    if not pytorch["toolkit"] or not any(Path(pytorch["toolkit"]).glob(f"lib*/libcudart.so.{major}")):
        sys.exit(f"warptune_torch needs a toolkit of CUDA {major}, as this PyTorch does. Set CUDA_HOME to its folder.")


class BuildAgainstPytorch(build_ext):  # type: ignore[misc]
    def build_extension(self, extension: Extension) -> None:
        pytorch = ask_pytorch()
        require_usable(pytorch)
        for folder in (pytorch["folder"], pytorch["toolkit"]):
            extension.extra_compile_args += ["-isystem", f"{folder}/include"]
            extension.library_dirs += [f"{folder}/lib", f"{folder}/lib64"]
        extension.define_macros.append(("_GLIBCXX_USE_CXX11_ABI", str(int(pytorch["cxx11_abi"]))))
        # As one unit, since most of a compile's time goes to PyTorch's headers.
        unit = Path(self.build_temp, "allocator.cpp")
        unit.parent.mkdir(parents=True, exist_ok=True)
        unit.write_text("".join(f'#include "{Path(each).resolve()}"\n' for each in extension.sources))
        extension.sources = [str(unit)]
        super().build_extension(extension)
        Path(self.get_ext_fullpath(extension.name)).with_name("built_for.txt").write_text(pytorch["version"])


LIBRARY = Extension(
    "warptune_torch._allocator",
    sources=sorted(map(str, Path("src/torch/c10").glob("*.cpp"))),
    include_dirs=["include"],
    libraries=["c10", "c10_cuda", "torch_cuda", "cudart"],
    extra_compile_args=["-std=c++20", "-O2", "-g0", "-fvisibility=hidden"],
    extra_link_args=["-Wl,-z,nodelete"],  # tensors call it until the process ends
    language="c++",
)

# A fresh folder, since what an earlier build left may be for another PyTorch.
with tempfile.TemporaryDirectory() as scratch:
    setup(
        version=re.findall(r"project\(warptune VERSION (\S+)", Path("CMakeLists.txt").read_text())[0],
        ext_modules=[LIBRARY],
        cmdclass={"build_ext": BuildAgainstPytorch},
        options={"build": {"build_base": scratch}},
    )
