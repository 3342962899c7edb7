"""Runs the five incidents at full size on a real GPU of 80 GB: clean, under compute-sanitizer, and
20 times with each defect. It prints every outcome with its count. Nothing here is timed.

usage: python3 tools/check_gpu.py HEDDLE_WORKLOADS [clean|sanitizer|defects ...]
"""

import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait

RUNS = 20
PATIENCE = 100  # Seconds.
HANG = 25  # Seconds after which a run that should take two or three counts as hung.

WORKLOADS = ("custom-op", "foreach-take", "topk", "symbol-block --wait", "slice-pool")
# The arguments, the defect, and how many runs may share the card. A batch of 1,000 fits no card.
DEFECTS = (
    ("custom-op --batch 1000", "skip-completion", RUNS),
    ("foreach-take", "loop-keeps-records", 2),
    ("topk", "workspace-int32", 2),
    ("symbol-block", "exit-without-drain", 3),
    ("slice-pool", "trace-cycle", 2),
)


def outcome(command: list[str], seconds: int) -> tuple[str, str]:
    """The status and the output."""
    try:
        run = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=seconds
        )
    except subprocess.TimeoutExpired as expired:
        return f"killed after {seconds} s", (expired.stdout or b"").decode()
    return f"status {run.returncode}", run.stdout


def run_once(command: list[str]) -> bool:
    status, output = outcome(command, PATIENCE)
    print(f"{' '.join(command)}: {status}\n{output[-3000:]}", flush=True)
    return status == "status 0"


def count_outcomes(command: list[str], runs: int, together: int) -> None:
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(together) as pool:
        for status, output in pool.map(outcome, [command] * runs, [HANG] * runs):
            live = re.findall(r"live ([\d.]+ \w+)", output)
            growth = f"live {live[0]} to {live[-1]}; " if len(live) > 1 else ""
            errors = re.findall(r"^error: .*", output, re.MULTILINE)
            telling = (errors or output.splitlines() or ["no output"])[-1]
            counts[f"{status}; {growth}{telling.split('; live')[0]}"] += 1
    rows = "".join(f"  {count} of {runs}: {what}\n" for what, count in counts.most_common())
    print(f"{' '.join(command)}\n{rows}", flush=True)


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    parts = sys.argv[2:] or ["clean", "sanitizer", "defects"]

    def workload(arguments: str) -> list[str]:
        return [sys.argv[1], *arguments.split(), "--size", "full"]

    commands = [workload(name) for name in WORKLOADS if "clean" in parts]
    if "sanitizer" in parts:
        sanitizer = ["compute-sanitizer", "--error-exitcode", "1", "--leak-check", "full"]
        commands += [sanitizer + workload(f"{name} --no-verify") for name in WORKLOADS]
    with ThreadPoolExecutor(len(commands) + 2 * len(DEFECTS)) as pool:
        runs = [pool.submit(run_once, command) for command in commands]
        # These take 17 GB each, which the defects' many processes need too.
        wait(run for run, command in zip(runs, commands) if "custom-op" in command)
        for arguments, defect, together in DEFECTS if "defects" in parts else ():
            command = workload(f"{arguments} --no-verify")
            pool.submit(count_outcomes, command, 2, 1)
            pool.submit(count_outcomes, [*command, "--defect", defect], RUNS, together)
        return 0 if all(run.result() for run in runs) else 1


if __name__ == "__main__":
    sys.exit(main())
