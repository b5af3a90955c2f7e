"""Checks the library's headers: that folders include one way only, and that each header compiles alone.

usage: check_headers.py layers ROOT
       check_headers.py alone ROOT WORK_FOLDER COMPILER [FLAG...]
"""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from graphlib import TopologicalSorter
from pathlib import Path

INCLUDE = re.compile(r'^#include ([<"])(.+?)[>"]', re.MULTILINE)
MOST_PUBLIC_HEADERS = 40
# Roughly how long a library's header takes to parse, beside 1 for any other header.
PARSE_COST = {"nlohmann/json.hpp": 60, "fmt/format.h": 30, "filesystem": 20, "chrono": 15, "cuda_runtime.h": 5}

Includes = dict[str, list[str]]


def read_includes(library: Path) -> Includes:
    """What each header includes. The library's own headers are named by their paths below it, and others as <name>."""
    found: Includes = {}
    for path in sorted(each for each in library.rglob("*") if each.is_file()):
        own = found[path.relative_to(library).as_posix()] = []
        for opening, name in INCLUDE.findall(path.read_text()):
            if opening == '"':
                own.append(os.path.relpath(path.parent / name, library))
            else:
                own.append(name.removeprefix("warptune/") if name.startswith("warptune/") else f"<{name}>")
    return found


def layer_of(header: str) -> str:
    """A top-level header, a public folder with its own detail/, or a folder of detail/."""
    parts = header.split("/")
    return header if len(parts) == 1 else "/".join(parts[: 2 if parts[0] == "detail" else 1]) + "/"


def check_layers(root: Path, includes: Includes) -> list[str]:
    """The order is that of the first column of docs/architecture.md's first table, so the page cannot go stale."""
    tables = re.findall(r"(?:^\|.*\n?)+", (root / "docs/architecture.md").read_text(), re.MULTILINE)
    rows = re.findall(r"^\| (`.*?) \|", tables[0], re.MULTILINE)
    order = [name for row in rows for name in re.findall(r"`(.*?)`", row)]
    layers = {layer_of(header) for header in includes}
    faults = [f"docs/architecture.md has no row for {each}" for each in sorted(layers - set(order))]
    faults += [f"docs/architecture.md lists {each}, which does not exist" for each in order if each not in layers]
    if faults:
        return faults
    for header, names in includes.items():
        for name in (each for each in names if each in includes):
            if order.index(layer_of(name)) > order.index(layer_of(header)):
                faults.append(f"{header} includes {name}, but {layer_of(name)} comes after {layer_of(header)}")
            elif header.startswith("memory/") and not name.startswith("memory/"):
                faults.append(f"{header} includes {name}, but memory/ has to stand alone")
            elif name.endswith(".ipp"):
                faults.append(f"{header} includes {name}, which only a file in src/ may")
    public = [header for header in includes if "detail/" not in header]
    listed = (root / "docs/api.md").read_text()
    faults += [f"docs/api.md does not name {each}" for each in public if f"`<warptune/{each}>`" not in listed]
    if len(public) > MOST_PUBLIC_HEADERS:
        faults.append(f"{len(public)} headers are public, and at most {MOST_PUBLIC_HEADERS} should be")
    return faults


def check_alone(library: Path, includes: Includes, work: Path, compiler: list[str]) -> list[str]:
    """Each header is precompiled on top of the costliest header that it includes itself.

    So it sees nothing that it does not include, and the libraries are not parsed again for every header.
    """
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    reached: dict[str, set[str]] = {}
    results: dict[str, Future[str]] = {}

    def precompiled(header: str) -> str:
        return str(work / (header.replace("/", "-") + ".pch"))

    def compile_on(header: str, base: str | None) -> str:
        on_base = ["-include-pch", precompiled(base)] if base and not results[base].result() else []
        command = [*compiler, *on_base, "-xc++-header", str(library / header), "-o", precompiled(header)]
        ended = subprocess.run(command, capture_output=True, text=True, check=False)
        return "" if ended.returncode == 0 else f"{header} does not compile alone:\n{ended.stderr}"

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for header in TopologicalSorter(includes).static_order():
            reached[header] = {header}.union(*(reached[each] for each in includes.get(header, [])))
            if header in includes:
                own = [each for each in includes[header] if each in includes]
                costs = {each: sum(PARSE_COST.get(name.strip("<>"), 1) for name in reached[each]) for each in own}
                results[header] = pool.submit(compile_on, header, max(own, key=costs.__getitem__, default=None))
    shutil.rmtree(work)
    return [each.result() for each in results.values() if each.result()]


def main(check: str, root: str, work: str = "", *compiler: str) -> int:
    library = Path(root) / "include/warptune"
    includes = read_includes(library)
    if not includes:
        faults = [f"{library} holds no header"]
    elif check == "layers":
        faults = check_layers(Path(root), includes)
    else:
        faults = check_alone(library, includes, Path(work), list(compiler))
    print("\n".join(faults) or f"{len(includes)} headers pass")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
