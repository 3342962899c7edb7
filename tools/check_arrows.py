"""Checks that each folder includes only those that the architecture lets it. See ARROWS."""

import re
import subprocess
import sys
from pathlib import Path

SIM = ["sim/base", "sim/include"]
MODEL = [*SIM, "sim/core"]
TIMELINE = "sim/protocol/timeline.hpp"  # Plain data, which the scheduler fills in.
ANNOTATE = "sim/include/heddle/annotate.h"

# What the files under each folder may include, besides that folder. The detectors in sim/checks read
# the state of the models that call them, so those arrows go both ways.
ARROWS = {
    "kernels": [],
    "runtime": ["kernels", ANNOTATE],
    "properties": ["kernels", "runtime", *SIM],
    "examples": ["runtime", "sim/include"],
    "sim/include": [],
    "sim/base": [],
    "sim/report": SIM,
    "sim/protocol": [*SIM, "sim/report"],
    "sim/client": [*SIM, "sim/report"],
    "sim/core": [*SIM, TIMELINE],
    "sim/host": [*MODEL, "sim/checks"],
    "sim/ptx": [*SIM, "sim/checks"],
    "sim/device": [*MODEL, "sim/checks", "sim/host/services.hpp", "sim/ptx"],
    "sim/libraries": [*MODEL, "sim/device", "sim/host/services.hpp"],
    "sim/checks": [*MODEL, "sim/device", "sim/host", "sim/ptx"],
    "sim/search": [*MODEL, "sim/host", "sim/protocol", TIMELINE],
    "sim/abi": [
        *MODEL,
        *("sim/checks", "sim/device", "sim/host", "sim/libraries"),
        *("sim/protocol/check_hooks.hpp", "sim/worker/worker.hpp"),
    ],
    "sim/cli": [*SIM, "sim/protocol", "sim/ptx", "sim/report"],
    "tests": ["kernels", "runtime", "properties", "sim"],
}
INCLUDE = re.compile(r'#include ["<]((?:heddle|kernels|properties|runtime|sim|tests)/[^">]+)')


def problems_in(path: Path) -> list[str]:
    folder = next((name for name in ARROWS if path.is_relative_to(name)), None)
    if folder is None:
        return [f"{path}: its folder is not in ARROWS"]
    allowed = [folder, *ARROWS[folder]]
    return [
        f"{path}: {folder} may not include {name}"
        for name in INCLUDE.findall(path.read_text())
        if not any(map(Path(re.sub("^heddle/", "sim/include/heddle/", name)).is_relative_to, allowed))
    ]


def main() -> int:
    patterns = ["*.cpp", "*.hpp", "*.cu", "*.cuh", "*.c", "*.h"]
    listing = subprocess.check_output(
        ["git", "ls-files", "--cached", "--others", "--exclude-standard", *patterns], text=True
    )
    problems = [problem for name in listing.splitlines() for problem in problems_in(Path(name))]
    print("\n".join(problems), end="\n" if problems else "")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
