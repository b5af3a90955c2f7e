"""Times the compile of a tuner's source with one member and with 200, built in and on demand: members.py

Each has a space of four configs. The figures are processor time; a short one is the least of three runs.
"""

import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

from common import ROOT

SOURCE = """#include <warptune/warptune.hpp>
struct tiles {{ int block = 32; }};
#ifdef __CUDACC__
template <class T, int Offset, int Block> __global__ void add(T* y, const T* x, int n) {{
  const int i = blockIdx.x * Block + threadIdx.x;
  if (i < n) y[i] = x[i] + Offset;
}}
#define CALL(...) p.launch([](tiles c, int m) {{ return warptune::shape{{m / c.block + 1, c.block}}; }}, __VA_ARGS__)
#else
template <class T, int Offset, int Block> void add(T* y, const T* x, int n) {{
  for (int first = 0; first < n; first += Block) {{
    for (int i = first; i < n && i < first + Block; ++i) y[i] = x[i] + Offset;
  }}
}}
#define CALL p.call
#endif
constexpr auto space = warptune::space(warptune::param("block", &tiles::block, {{32, 64, 128, 256}}));
constexpr auto members =
    warptune::family(warptune::key<{types}>("type"), warptune::key("offset", warptune::range(1, {last}))){ending};
WARPTUNE_FAMILY(sum, members, (class T, int Offset), space, add<T, Offset, config.block>)(warptune::problem& p) {{
  const int n = p.size("n", {{1000}});
  auto x = p.input<T>(n);
  auto y = p.output<T>(n);
  p.reference([](T* out, const T* in, int m) {{ while (m-- > 0) out[m] = in[m] + Offset; }}, y, x, n);
  return CALL(y, x, n);
}}
"""
FAMILIES = {
    "one member": SOURCE.format(types="float", last=1, ending=""),
    "200 on demand": SOURCE.format(types="float, double", last=100, ending=".on_demand()"),
    "200 built in": SOURCE.format(types="float, double", last=100, ending=""),
}
COMPILERS = {"g++": ("tune.cpp", []), "nvcc": ("tune.cu", ["-arch=sm_86"])}


def compile_seconds(compiler: str, source: str) -> float:
    name, options = COMPILERS[compiler]
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / name).write_text(source)
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [compiler, "-std=c++20", "-O3", f"-I{ROOT}/include", *options, "-c", name]
        subprocess.run(command, cwd=folder, check=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    for compiler in filter(shutil.which, COMPILERS):
        for family, source in FAMILIES.items():
            seconds = min(compile_seconds(compiler, source) for _ in range(1 if family == "200 built in" else 3))
            print(f"{compiler}, {family}: {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    main()
