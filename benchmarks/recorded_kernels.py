"""Makes tuners for kernels whose whole spaces were recorded on a GPU. They compile for real, on a modelled device.

The data folder has kernels/NAME.cuh, spaces/NAME__h100.csv.gz, spaces/launches/NAME__h100.csv.gz and driver_costs.csv.
"""

import csv
import gzip
import math
import os
import re
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from common import ROOT

Values = tuple[int, ...]

PROJECT = """cmake_minimum_required(VERSION 3.25)
project(recorded LANGUAGES CXX CUDA)
add_subdirectory("{checkout}" warptune)
include_directories("{kernels}")
foreach(name {names})
  warptune_add_tuning(${{name}}_tuning SOURCE tune_${{name}}.cu RECORDS unused.jsonl HEADER ${{name}}_tuned.hpp)
  target_link_libraries(tune_${{name}} PRIVATE recorded_device)
endforeach()
add_library(recorded_device OBJECT "{root}/benchmarks/recorded_device.cpp")
target_link_libraries(recorded_device PRIVATE warptune::warptune)
"""

TUNER = """#include <warptune/warptune.hpp>

#include "launch_shape.cuh"
#include "{name}.cuh"

using config = {name}_config;
constexpr auto space = warptune::space({parameters}).where([](config c) {{ return allowed(c); }}).on_demand();

{declaration}(warptune::problem& p) {{
  const auto [{sizes}] = p.sizes({{{size_names}}}, {{{problems}}});
  const auto shape = [](config c, {size_parameters}) {{ return shape_of(c, {shape_sizes}); }};
  return p.launch(shape, p.output<{output}>(256 / sizeof({output})), {arguments});
}}
"""


def read_rows(file: Path) -> list[dict[str, str]]:
    with gzip.open(file, "rt") as lines:
        return list(csv.DictReader(lines))


def write_if_changed(file: Path, text: str) -> None:
    if not file.exists() or file.read_text() != text:
        file.write_text(text)


@dataclass
class Kernel:
    data: Path
    name: str
    as_macros: bool = False

    @property
    def target(self) -> str:
        return self.name + ("_macros" if self.as_macros else "")

    @cached_property
    def rows(self) -> list[dict[str, str]]:
        return read_rows(self.data / f"spaces/{self.name}__h100.csv.gz")

    @cached_property
    def sizes(self) -> list[str]:
        return [column.removeprefix("size:") for column in self.rows[0] if column.startswith("size:")]

    @cached_property
    def parameters(self) -> list[str]:
        return list(self.rows[0])[len(self.sizes) : -2]

    @cached_property
    def times(self) -> dict[Values, dict[Values, float]]:
        """For each problem, each config's time. A failure's is infinite."""
        times: dict[Values, dict[Values, float]] = {}
        for row in self.rows:
            problem = times.setdefault(tuple(int(row[f"size:{each}"]) for each in self.sizes), {})
            problem[tuple(int(row[each]) for each in self.parameters)] = float(row["time_ms"] or math.inf)
        return times

    @cached_property
    def source(self) -> str:
        return (self.data / f"kernels/{self.name}.cuh").read_text()

    @cached_property
    def types(self) -> list[str]:
        declared = re.findall(rf"\s{self.name}\((.*?)\) {{", self.source)[0].replace("__restrict__", "")
        return [each.rsplit(maxsplit=1)[0].strip() for each in declared.split(",")]

    def macro_file(self) -> str:
        """The kernel alone, with a macro for each member of its config."""
        start = self.source.index(f"template <{self.name}_config C>\n__global__")
        kernel = self.source[start : self.source.index("constexpr bool allowed")].split("\n", 1)[1]
        return re.sub(r"\bC\.(\w+)", lambda member: member[1].upper(), kernel)

    def tuner(self, problems: list[Values]) -> str:
        configs = self.times[problems[0]]
        parameters = [
            f'warptune::param("{name.upper() if self.as_macros else name}", &config::{name}, '
            f"{{{', '.join(map(str, sorted({each[place] for each in configs})))}}})"
            for place, name in enumerate(self.parameters)
        ]
        declaration = f"WARPTUNE_KERNEL({self.name}, space)"
        if self.as_macros:
            declaration = (
                f'WARPTUNE_MACRO_KERNEL({self.name}, space, "{self.target}.inc", void({", ".join(self.types)}))'
            )
        return TUNER.format(
            name=self.name,
            parameters=", ".join(parameters),
            declaration=declaration,
            sizes=", ".join(self.sizes),
            size_names=", ".join(f'"{each}"' for each in self.sizes),
            problems=", ".join("{" + ", ".join(map(str, each)) + "}" for each in problems),
            size_parameters=", ".join(f"int {each}" for each in self.sizes),
            shape_sizes=", ".join([*self.sizes, "1", "1"][:3]),
            output=self.types[0].rstrip("*"),
            arguments=", ".join(["nullptr"] * (len(self.types) - len(self.sizes) - 1) + self.sizes),
        )

    def device_table(self) -> str:
        """What recorded_device.cpp reads."""
        costs = dict(csv.reader((self.data / "driver_costs.csv").read_text().splitlines()))
        open_ms = (int(costs["first runtime call (driver start)"]) + int(costs["context creation"])) / 1e6
        lines = [f"{len(self.types) - len(self.sizes)} {len(self.sizes)} 90 132 {open_ms}"]
        for problem, times in self.times.items():
            for config, time in times.items():
                lines.append(" ".join(map(str, (time if time < math.inf else 0, 0, *problem, *config))))
        launches = read_rows(self.data / f"spaces/launches/{self.name}__h100.csv.gz")
        lines += sorted(
            {" ".join(["0", row["registers"] or "0", *(row[each] for each in self.parameters)]) for row in launches}
        )
        return "\n".join(lines) + "\n"


def build_tuners(checkout: Path, folder: Path, kernels: list[Kernel]) -> None:
    """Leaves folder/build/tune_TARGET, for three of each kernel's problems, and folder/TARGET.times."""
    folder.mkdir(parents=True, exist_ok=True)
    for kernel in kernels:
        problems = list(kernel.times)
        write_if_changed(folder / f"tune_{kernel.target}.cu", kernel.tuner(problems[:: len(problems) // 3][:3]))
        write_if_changed(folder / f"{kernel.target}.times", kernel.device_table())
        if kernel.as_macros:
            write_if_changed(folder / f"{kernel.target}.inc", kernel.macro_file())
    names = " ".join(each.target for each in kernels)
    project = PROJECT.format(checkout=checkout, kernels=kernels[0].data / "kernels", names=names, root=ROOT)
    write_if_changed(folder / "CMakeLists.txt", project)
    configure = ["cmake", "-G", "Ninja", "-B", "build", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CUDA_ARCHITECTURES=90"]
    subprocess.run([*configure, "-DWARPTUNE_ENGINE_FLAGS=-O1"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    build = ["cmake", "--build", "build", f"-j{len(os.sched_getaffinity(0))}", "--target"]
    ended = subprocess.run(
        [*build, *(f"tune_{each.target}" for each in kernels)], cwd=folder, capture_output=True, text=True, check=False
    )
    if ended.returncode != 0:
        raise SystemExit(ended.stdout)
