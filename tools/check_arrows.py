"""Checks that each folder includes and links only those that the architecture lets it use.

usage: check_arrows.py [ROOT]
"""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Arrows = dict[str, list[str]]

# What each folder may use. It may also use whatever those may. An arrow to a single header allows
# that header alone.
ARROWS: Arrows = {
    "sim/include": [],
    "sim/base": [],
    "sim/order": ["sim/base"],
    "sim/protocol": ["sim/base", "sim/include"],
    "sim/process": ["sim/base"],
    "sim/core": ["sim/order", "sim/protocol", "sim/process"],
    "sim/search": ["sim/core"],
    "sim/host": ["sim/core"],
    "sim/ptx": ["sim/order", "sim/protocol"],
    "sim/device": ["sim/core", "sim/ptx", "sim/host/services.hpp"],
    "sim/libraries": ["sim/device"],
    "sim/worker": ["sim/search", "sim/host"],
    "sim/abi": ["sim/host", "sim/libraries", "sim/worker"],
    "sim/report": ["sim/protocol"],
    "sim/client": ["sim/report"],
    "sim/cli": ["sim/report", "sim/ptx"],
    "kernels": [],
    "runtime": ["kernels", "sim/include/heddle/annotate.h"],
    "properties": ["runtime", "sim/base", "sim/include"],
    "examples": ["runtime", "sim/include"],
    "tests": ["properties", "sim/abi", "sim/client", "sim/cli"],
}
# Each of these folders of sim/abi stands in for one library, and may not call another of them.
FRONTS = [
    "cublas", "cudart", "cudnn", "cufft", "curand", "driver", "nccl", "nvtx", "openmp", "unmodelled"
]

SOURCE_SUFFIXES = {".cpp", ".hpp", ".cu", ".cuh", ".c", ".h", ".def"}
INCLUDE = re.compile(r'^\s*#\s*include\s*(?:"([^"]+)"|<(heddle/[^>]+)>)', re.MULTILINE)
USES = re.compile(r"heddle_sim_library\(\w+\s+USES((?:\s+[a-z]+\b)+)")


def folder_of(path: Path, arrows: Arrows) -> str | None:
    return next((folder for folder in arrows if path.is_relative_to(folder)), None)


def cycle_in(arrows: Arrows) -> list[str]:
    graph = {user: {folder_of(Path(used), arrows) for used in arrows[user]} for user in arrows}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return [f"The arrows have a cycle: {' <- '.join(error.args[1])}"]
    return []


def allowed_for(folder: str, arrows: Arrows) -> set[str]:
    allowed = {folder}
    for used in arrows.get(folder, []):
        allowed |= allowed_for(used, arrows)
    return allowed


def included_by(path: Path, root: Path) -> list[Path]:
    """The files of this tree that `path` includes, however it spells them."""
    found = []
    for quoted, public in INCLUDE.findall((root / path).read_text()):
        name = quoted or public
        places = [root / path.parent / name, root / name, root / "sim/include" / name]
        found += [place.resolve().relative_to(root) for place in places if place.is_file()][:1]
    return found


def front_of(path: Path) -> str | None:
    return next((front for front in FRONTS if path.is_relative_to(f"sim/abi/{front}")), None)


def problems_in_source(path: Path, root: Path, arrows: Arrows) -> list[str]:
    folder = folder_of(path, arrows)
    if folder is None:
        return [f"{path}: its folder has no arrows"]
    allowed = allowed_for(folder, arrows)
    problems = []
    for header in included_by(path, root):
        if not any(map(header.is_relative_to, allowed)):
            problems.append(f"{path}: {folder} may not include {header}")
        elif folder == "sim/abi" and front_of(header) not in (None, front_of(path)):
            problems.append(f"{path}: only its own front may include {header}")
    return problems


def problems_in_build(folder: str, root: Path, arrows: Arrows) -> list[str]:
    path = Path(folder, "CMakeLists.txt")
    match = USES.search((root / path).read_text()) if (root / path).exists() else None
    allowed = {folder_of(Path(used), arrows) for used in allowed_for(folder, arrows)}
    return [
        f"{path}: {folder} may not link sim/{used}"
        for used in (match.group(1).split() if match else [])
        if f"sim/{used}" not in allowed
    ]


def problems_in(root: Path, arrows: Arrows) -> list[str]:
    if cycle := cycle_in(arrows):
        return cycle
    problems = []
    for top in sorted({Path(folder).parts[0] for folder in arrows}):
        for path in sorted((root / top).rglob("*")):
            if path.suffix in SOURCE_SUFFIXES:
                problems += problems_in_source(path.relative_to(root), root, arrows)
    for folder in arrows:
        problems += problems_in_build(folder, root, arrows)
    return problems


def main() -> int:
    problems = problems_in(Path(sys.argv[1] if len(sys.argv) > 1 else ".").resolve(), ARROWS)
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
