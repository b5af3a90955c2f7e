#!/usr/bin/env python3
"""How good and how cheap learned tables are: tables.py PART [FILE...]

score FILE...     holds out a quarter of each file's sizes in turn, emits a header from the rest, compiles it and asks it
search FILE...    the same with the headers of "replay --table", which pays for 3,000 measurements
dispatch FILE...  times dispatch; the files need three sizes, and the parameters block_m and block_n
emit              times emit on 1,000 sizes by 1,000 configs
matmul            takes the matmul example from a captured log to a table, for real

Each FILE is a CSV of results, perhaps gzipped, whose last two columns are time_ms and status.
"""

import csv
import gzip
import itertools
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from common import BUILD, ROOT, TOOL, Command, build, output, seconds

Row = tuple[int, ...]
FOLDS = 4


def printed(command: Command, folder: Path | None = None) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True, cwd=folder).stdout


class Results:
    def __init__(self, file: Path) -> None:
        self.name = file.name.split(".")[0]
        self.file = file
        with (gzip.open if file.suffix == ".gz" else open)(file, "rt") as text:
            self.titles, *self.rows = csv.reader(text)
        self.count = sum(title.startswith("size:") for title in self.titles)
        self.times: dict[Row, dict[Row, float]] = {}
        for row in self.rows:
            config = tuple(map(int, row[self.count : -2]))
            self.times.setdefault(self.sizes_of(row), {})[config] = float(row[-2]) if row[-1] == "ok" else math.inf
        self.sizes = sorted(self.times)

    def sizes_of(self, row: list[str]) -> Row:
        return tuple(map(int, row[: self.count]))

    def share(self, sizes: Row, config: Row) -> float:
        return max(0.1, min(self.times[sizes].values()) / self.times[sizes].get(config, math.inf))

    def emit(self, folder: Path, held_out: set[Row], name: str = "table") -> tuple[Path, float]:
        """A header from the other sizes, and the share that it states."""
        given, header = folder / f"{self.name}.csv", folder / f"{name}.hpp"
        with given.open("w") as text:
            csv.writer(text).writerows([self.titles, *(row for row in self.rows if self.sizes_of(row) not in held_out)])
        header.unlink(missing_ok=True)
        return header, output([TOOL, "emit", given, "--output", header, "--json"])["tables"][0]["untuned_fraction"]

    def ask(self, header: Path, fold: int) -> list[float]:
        """The shares that the compiled header reaches at the fold's sizes."""
        asked = self.sizes[fold::FOLDS]
        members = " << ' ' << ".join(f"c.{name}" for name in self.titles[self.count : -2])
        rows = ", ".join(f"{{{', '.join(map(str, each))}}}" for each in asked)
        source = header.with_suffix(".cpp")
        source.write_text(
            f'#include <iostream>\n#include "{header.name}"\nstatic_assert(std::size(table::configs) <= 12);\n'
            f"int main() {{ for (const table::sizes& at : std::initializer_list<table::sizes>{{{rows}}}) {{\n"
            f"  const auto c = table::lookup({{table::groups[0].arch, table::groups[0].name}}, at).config;\n"
            f"  std::cout << {members} << '\\n'; }} }}\n"
        )
        printed(["g++", "-std=c++17", source, "-o", source.with_suffix("")])
        configs = [tuple(map(int, line.split())) for line in printed([source.with_suffix("")]).splitlines()]
        return [self.share(sizes, config) for sizes, config in zip(asked, configs, strict=True)]

    def nearest(self) -> list[float]:
        """The peer: each held-out size takes the winner of the nearest other one."""
        logs = [[math.log(value) for value in sizes] for sizes in self.sizes]
        shares = []
        for place, sizes in enumerate(self.sizes):
            others = (i for i in range(len(logs)) if i % FOLDS != place % FOLDS)
            near = self.times[
                self.sizes[min(others, key=lambda i: sum(abs(a - b) for a, b in zip(logs[i], logs[place])))]
            ]
            shares.append(self.share(sizes, min(near, key=near.__getitem__)))
        return shares


def figures(shares: list[float]) -> list[float]:
    return [statistics.geometric_mean(shares), statistics.quantiles(shares, n=20, method="inclusive")[0]]


def show(title: str, values: list[float]) -> None:
    print(f"{title:20}" + "".join(f"{value:9.3f}" for value in values), flush=True)


def score(folder: Path, files: list[Results]) -> None:
    print(f"{'':20}  nearest       p5    table       p5   stated  by folds")
    lines = []
    for results in files:
        shares, stated = [], []
        for fold in range(FOLDS):
            header, claim = results.emit(folder, set(results.sizes[fold::FOLDS]))
            shares += results.ask(header, fold)
            stated.append(claim)
        lines.append(
            [*figures(results.nearest()), *figures(shares), results.emit(folder, set())[1], statistics.mean(stated)]
        )
        show(results.name, lines[-1])
    show("mean", [statistics.mean(column) for column in zip(*lines, strict=True)])


def search(folder: Path, files: list[Results]) -> None:
    seeds = range(101, 111)  # the search's constants were chosen with other seeds
    print(f"{'':20}    table       p5   stated    least")
    for results in files:
        options = ["--measurements", "3000", "--seed", str(seeds[0]), "--seeds", str(len(seeds))]
        replay = output([TOOL, "replay", results.file, "--table", *options, "--headers", folder, "--json"])
        runs = [
            figures(
                [share for fold in range(FOLDS) for share in results.ask(folder / f"seed_{seed}_fold_{fold}.hpp", fold)]
            )
            for seed in seeds
        ]
        show(results.name, [*map(statistics.mean, zip(*runs, strict=True)), replay["stated_fraction"], min(runs)[0]])
        print(f"  at most {replay['measurements']} measurements and {replay['compiled']} variants")


def dispatch(folder: Path, files: list[Results]) -> None:
    for results in files:
        header, _ = results.emit(folder, set(), "learned")
        rows = header.read_text().partition("constexpr table_row ")[2].partition("[")[0]
        options = ["-std=c++20", "-O2", f"-I{folder}", f"-DDEVICE_ROWS={rows}"]
        printed(["g++", *options, ROOT / "benchmarks/rule_cost.cpp", "-o", folder / "cost"])
        print(f"{results.name}\n{printed([folder / 'cost'])}", end="")


def emit(folder: Path, _: list[Results]) -> None:
    """The times are made up: whole waves of tiles, with 2% of noise."""
    rng = random.Random(1)
    tiles = [16, 32, 64, 128, 256]
    configs = list(itertools.product(tiles, tiles, tiles, range(1, 9)))
    results, records, header = folder / "gemm__H100.csv", folder / "gemm.jsonl", folder / "t.hpp"
    with results.open("w") as text:
        text.write("size:m,size:n,size:k,block_m,block_n,block_k,stages,time_ms\n")
        for index in range(1000):
            m, n, k = int(2 ** rng.uniform(0, 13)), 64 * int(2 ** rng.uniform(0, 8)), 64 + 16 * index
            for rows, columns, depth, stages in configs:
                steps = math.ceil(math.ceil(m / rows) * math.ceil(n / columns) / 132) * (math.ceil(k / depth) + stages)
                cost = 4e3 + steps * (depth * (rows * columns / 512 + (rows + columns) / 16) + 200 / stages)
                text.write(f"{m},{n},{k},{rows},{columns},{depth},{stages},{1e-6 * cost * rng.uniform(1, 1.02):.6g}\n")
    printed([TOOL, "import", results, "--output", records])
    for file, parse in ((results, "csv.reader(text)"), (records, "map(json.loads, text)")):
        ours, peer = seconds(
            ["sh", "-c", f"rm -f '{header}'; '{TOOL}' emit '{file}' --output '{header}'"],
            [sys.executable, "-c", f"import csv, json\ntext = open('{file}')\nfor _ in {parse}: pass"],
            rounds=3,
        )
        print(
            f"emit from {file.suffix}: {ours:.1f} s; Python, only parsing the file: {peer:.1f} s; ratio {ours / peer:.1f}"
        )


def matmul(folder: Path, _: list[Results]) -> None:
    build("tune_matmul", "matmul_server")
    os.environ["WARPTUNE_CACHE_DIR"] = str(folder / "cache")
    print("captured:", printed([BUILD / "bin/matmul_server", "1"], folder), end="")
    shared = ["--records", "r.jsonl", "--sizes", "matmul.sizes.csv", "--quiet"]
    start = time.perf_counter()
    print(printed([BUILD / "bin/tune_matmul", "tune", *shared, "--header", "matmul_tuned.hpp"], folder), end="")
    print(f"tuned in {time.perf_counter() - start:.0f} s")
    example = ROOT / "examples/matmul"
    flags = ["-std=c++20", "-O3", "-DNDEBUG", "-march=native", "-ffp-contract=fast", f"-I{folder}", f"-I{example}"]
    printed(["g++", *flags, example / "matmul_server.cpp", "-o", folder / "server"])
    for seed in "234":
        print(f"with the table, seed {seed}:", printed([folder / "server", seed]), end="")
    print(printed([BUILD / "bin/tune_matmul", "bench", *shared, "--fresh", "60"], folder).splitlines()[-1])


if __name__ == "__main__":
    parts: dict[str, Callable[[Path, list[Results]], None]] = {
        each.__name__: each for each in (score, search, dispatch, emit, matmul)
    }
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        parts[sys.argv[1]](Path(scratch), [Results(Path(each)) for each in sys.argv[2:]])
