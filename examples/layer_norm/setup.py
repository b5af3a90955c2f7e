"""Builds the layer norm as a PyTorch operator, on a committed header."""

import os

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

warptune = os.path.abspath(os.environ.get("WARPTUNE", "third_party/warptune"))
extension = CUDAExtension(
    "tuned_ops", ["layer_norm_op.cu"], include_dirs=[f"{warptune}/include"], depends=["layer_norm_tuned.hpp"]
)
setup(name="tuned_ops", ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
