"""Measures the simulator's speed on host threads, beside its peers in the same run."""

import json
import subprocess
import time
from pathlib import Path

BUILD = Path("build/bench")
HEDDLE = "build/bin/heddle"
SOURCE = "tests/bench/threads.cpp"
ROUNDS = 3


def compile_programs() -> None:
    BUILD.mkdir(exist_ok=True)
    for name, command in {
        "probed": [HEDDLE, "c++", "-std=c++20", SOURCE],
        "tsan": ["g++", "-std=c++20", "-fsanitize=thread", SOURCE],
        "relacy": ["g++", "-std=c++17", "-w", "tests/bench/threads_relacy.cpp"],
    }.items():
        subprocess.run([*command, "-O2", "-o", str(BUILD / name)], check=True)


def best_seconds(command: list[str]) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return min(times)


def peer_rate(peer: str, program: str, executions: int) -> float:
    # ThreadSanitizer cannot start under the wide address randomisation of recent kernels.
    command = ["setarch", "-R", str(BUILD / peer), program, str(executions)]
    return executions / best_seconds(command)


def heddle_rate(arguments: list[str], executions: int, jobs: int = 1) -> float:
    options = ["--strategy", "random", "--runs", str(executions), "--jobs", str(jobs)]
    options += ["--json", str(BUILD / "report.json")]
    command = [HEDDLE, "check", *options, "--", str(BUILD / "probed"), *arguments]
    return executions / best_seconds(command)


def steps_a_second(threads: int) -> float:
    rate = heddle_rate(["scaled", str(threads), "50"], 20_000 // threads)
    steps: int = json.loads((BUILD / "report.json").read_text())["coverage"]["steps"]
    return rate * steps


def main() -> None:
    compile_programs()
    for program in ("counter", "buffer"):
        rate = heddle_rate([program], 100_000)
        print(f"{program}: {rate:,.0f} executions/s")
        for peer, executions in (("relacy", 100_000), ("tsan", 500)):
            other = peer_rate(peer, program, executions)
            print(f"  {rate / other:.2f} x {peer} ({other:,.0f}/s)")
    gain = heddle_rate(["counter"], 200_000, jobs=2) / heddle_rate(["counter"], 200_000)
    print(f"--jobs 2: {gain:.2f} x --jobs 1")
    print(f"a step with 200 threads: {steps_a_second(20) / steps_a_second(200):.1f} x one with 20")


if __name__ == "__main__":
    main()
