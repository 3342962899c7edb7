"""Writes or checks a kept list of a library's functions, from which its stand-in is built.

    list_exports.py SOURCE LIST           add the functions of SOURCE to LIST
    list_exports.py SOURCE LIST --check   fail if LIST lacks any of them

SOURCE is a real shared library. For the driver, which a toolkit does not include, it is cuda.h.
LIST is a file such as sim/abi/exports/libcufft.txt: sorted names, one a line. Names are only ever
added, so that one list serves every release.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

SKIPPED = 77  # The status by which CTest knows a skipped test.


def functions_of_library(path: Path) -> set[str]:
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", path], text=True)
    return set(re.findall(r" (?:T |W (?!_))(\w+)", listing)) - {"_init", "_fini"}


def functions_of_driver_header(path: Path) -> set[str]:
    """Includes the names that macros add: numbered versions, and per-thread default streams."""
    text = path.read_text()
    names = set(re.findall(r"[\s(](cu[A-Z]\w+)", text))
    for suffix, name in re.findall(r"__CUDA_API_(PTDS|PTSZ)\((cu\w+)", text):
        names.add(f"{name}_{suffix.lower()}")
    return names


def functions_of(source: Path) -> set[str]:
    if source.suffix == ".h":
        return functions_of_driver_header(source)
    return functions_of_library(source)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("source", type=Path)
    parser.add_argument("list", type=Path)
    parser.add_argument(
        "--check", action="store_true", help=f"write nothing; exit {SKIPPED} if SOURCE is absent"
    )
    arguments = parser.parse_args()
    source: Path = arguments.source
    kept_list: Path = arguments.list

    if not source.is_file():
        print(f"{source} is not installed.", file=sys.stderr)
        return SKIPPED if arguments.check else 1
    functions = functions_of(source)
    if not functions:
        print(f"{source} has no functions. Name a shared library, or cuda.h.", file=sys.stderr)
        return 1
    kept = set(kept_list.read_text().split()) if kept_list.exists() else set()
    missing = sorted(functions - kept)
    if not arguments.check:
        kept_list.write_text("".join(f"{name}\n" for name in sorted(kept | functions)))
        print(f"Added {len(missing)} names to {kept_list}.")
    elif missing:
        print(f"{kept_list} lacks {', '.join(missing)}.", file=sys.stderr)
        print(f"Run: python3 tools/list_exports.py {source} {kept_list}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
