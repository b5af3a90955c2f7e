"""The files that the steps build and run: their hash, and the copy that is built."""

import hashlib
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = ("benchmarks", "build-deps", "cmake", "examples", "include", "scripts", "src", "tests", "tools")
FILES = ("CMakeLists.txt", "pyproject.toml", "setup.py")


def files_in(root: Path) -> list[Path]:
    found = [each for folder in FOLDERS for each in (root / folder).rglob("*")] + [root / each for each in FILES]
    names = [each.relative_to(root) for each in found if each.is_file()]
    return sorted(name for name in names if "__pycache__" not in name.parts)


def source_hash() -> str:
    digest = hashlib.sha256()
    for name in files_in(ROOT):
        digest.update(bytes(name) + b"\0" + (ROOT / name).read_bytes())
    return digest.hexdigest()[:12]


def update_copy(copy: Path) -> None:
    """Writes only the files whose content differs.

    Sending the sources to a remote machine may give every file a new time, and a build of those would start again.
    """
    names = files_in(ROOT)
    for name in set(files_in(copy)).difference(names):
        (copy / name).unlink()
    for name in names:
        original, twin = ROOT / name, copy / name
        if not twin.is_file() or twin.read_bytes() != original.read_bytes():
            twin.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(original, twin)
