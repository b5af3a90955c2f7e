"""The lint's checks of headers fail where they should."""

import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check_headers.py"
SOUND = {
    "include/warptune/detail/low/a.hpp": "#pragma once\nstruct a {};\n",
    "include/warptune/detail/high/b.hpp": "#pragma once\n#include <warptune/detail/low/a.hpp>\nstruct b : a {};\n",
    "include/warptune/top.hpp": "#pragma once\n#include <warptune/detail/high/b.hpp>\n",
    "docs/architecture.md": "| `detail/low/` | x |\n| `detail/high/`, `top.hpp` | y |\n",
    "docs/api.md": "`<warptune/top.hpp>`",
}


def check(folder, changes, *arguments):
    for name, text in {**SOUND, **changes}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    ended = subprocess.run([sys.executable, SCRIPT, *arguments], cwd=folder, capture_output=True, text=True)
    return ended.returncode, ended.stdout


def test_folders_include_one_way(tmp_path):
    assert check(tmp_path, {}, "layers", ".") == (0, "3 headers pass\n")
    backwards = {"include/warptune/detail/low/a.hpp": '#include "../high/b.hpp"\n'}
    assert check(tmp_path, backwards, "layers", ".") == (
        1,
        "detail/low/a.hpp includes detail/high/b.hpp, but detail/high/ comes after detail/low/\n",
    )
    assert "does not name top.hpp" in check(tmp_path, {"docs/api.md": ""}, "layers", ".")[1]
    assert "no row for detail/new/" in check(tmp_path, {"include/warptune/detail/new/c.hpp": ""}, "layers", ".")[1]


def test_a_header_sees_only_what_it_includes(tmp_path):
    alone = ("alone", ".", "work", "clang++-22", "-Iinclude")
    assert check(tmp_path, {}, *alone)[0] == 0
    leaning = {"include/warptune/detail/high/c.hpp": "#include <warptune/detail/low/a.hpp>\nstruct c : b {};\n"}
    status, said = check(tmp_path, leaning, *alone)
    assert status == 1
    assert said.startswith("detail/high/c.hpp does not compile alone")
