"""Runs clang-tidy on every C++ source of a configured build, each once.

Most of the time goes into headers, so it takes the build's unity files where there are any.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

Entry = dict[str, str]


def sources_of(entry: Entry) -> set[str]:
    path = Path(entry["file"])
    if path.parent.name != "Unity":
        return {str(path)}
    return set(re.findall(r'#include "(.*)"', path.read_text()))


def covering_entries(build: Path) -> list[Entry]:
    entries: list[Entry] = json.loads((build / "compile_commands.json").read_text())
    entries = [entry for entry in entries if entry["file"].endswith((".cpp", ".cxx"))]
    covered: set[str] = set()
    chosen = []
    for entry in sorted(entries, key=lambda entry: -len(sources_of(entry))):
        if not sources_of(entry) <= covered:
            covered |= sources_of(entry)
            chosen.append(entry)
    return chosen


def main() -> int:
    entries = covering_entries(Path(sys.argv[1]))
    if len(sys.argv) > 2:
        entries = [e for e in entries if any(re.search(sys.argv[2], s) for s in sources_of(e))]
    with TemporaryDirectory() as database:
        Path(database, "compile_commands.json").write_text(json.dumps(entries))

        def is_clean(entry: Entry) -> bool:
            # The compiler's own warnings are gcc's to give, in the build.
            options = ["--quiet", "--config-file=.clang-tidy", "--extra-arg=-w", "-p", database]
            result = subprocess.run(
                ["clang-tidy", *options, entry["file"]], capture_output=True, text=True, check=False
            )
            if result.returncode != 0:
                print(result.stdout, result.stderr, flush=True)
            return result.returncode == 0

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            failures = list(pool.map(is_clean, entries)).count(False)
    print(f"clang-tidy: {failures} of {len(entries)} translation units have findings")
    return 1 if failures or not entries else 0


if __name__ == "__main__":
    sys.exit(main())
