"""Measures the simulator's speed, beside its peers in the same run. `bench.py [PART...]`.

Commands that are compared take turns on one core, and each gets its least processor time. If
HEDDLE_BASELINE names the build folder of another commit, each run of Heddle is also compared with it.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

OWN = Path("build/bench")
PROGRAMS = Path("build/tests/programs")
SOURCES = Path("tests/bench")
HEDDLE = "build/bin/heddle"
REPORT = OWN / "report.json"
ROUNDS = int(os.environ.get("HEDDLE_ROUNDS", "5"))
BASELINE = os.environ.get("HEDDLE_BASELINE")
ONE_CORE = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]

Command = list[object]


@dataclass
class Cost:
    seconds: float  # Of processor time, with all child processes.
    wall_seconds: float
    resident_kib: int  # Of the largest process.


def cost_of(command: Command) -> Cost:
    # The usage of our own child would count the memory that it had while it was still Python.
    words = ["time", "--format=%M", f"--output={OWN}/memory.txt", *map(str, command)]
    with open(OWN / "output.txt", "w+") as output:
        start = time.perf_counter()
        child = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        wall_seconds = time.perf_counter() - start
        if status != 0:
            output.seek(0)
            sys.exit(f"{' '.join(words)} failed:\n{output.read()}")
    resident_kib = int((OWN / "memory.txt").read_text())
    return Cost(usage.ru_utime + usage.ru_stime, wall_seconds, resident_kib)


def with_baseline(command: Command) -> Command:
    """The same check by the other build's `heddle`, of the other build's program."""
    return [
        Path(str(BASELINE), Path(str(word)).relative_to("build"))
        if word == HEDDLE or Path(str(word)).parent == PROGRAMS
        else word
        for word in command
    ]


def compare_with_baseline(command: Command) -> None:
    """Runs both builds at once on one core, so that the machine's changing speed affects both."""
    ratios = []
    for _ in range(ROUNDS):
        children = [
            subprocess.Popen(
                [*ONE_CORE, *map(str, one)], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
            )
            for one in (with_baseline(command), command)
        ]
        ends = [os.wait4(child.pid, 0) for child in children]
        if any(status != 0 for _, status, _ in ends):
            sys.exit(f"{' '.join(map(str, command))} failed beside the baseline")
        old, new = (usage.ru_utime + usage.ru_stime for _, _, usage in ends)
        ratios.append(new / old)
    program = " ".join(Path(str(word)).name for word in command[command.index("--") + 1 :])
    print(f"[{statistics.median(ratios):.3f} x the baseline's time: {program}]")


def least_costs(*commands: Command, pinned: bool = True) -> list[Cost]:
    for command in commands:
        if BASELINE and command[0] == HEDDLE:
            compare_with_baseline(command)
    prefix: Command = [*ONE_CORE] if pinned else []
    rounds = [[cost_of(prefix + command) for command in commands] for _ in range(ROUNDS)]
    return [min(costs, key=lambda c: c.seconds if pinned else c.wall_seconds) for costs in zip(*rounds)]


def check(runs: int, program: str, *arguments: object, options: str = "--jobs 1") -> Command:
    search = ["--strategy", "random", "--seed", 1, "--runs", runs, "--json", REPORT]
    return [HEDDLE, "check", *search, *options.split(), "--", PROGRAMS / program, *arguments]


def run(program: str, *arguments: object) -> Command:
    return [HEDDLE, "run", "--", PROGRAMS / program, *arguments]


def threads() -> None:
    for name, flags in {
        "tsan": ["-std=c++20", "-fsanitize=thread", SOURCES / "threads.cpp"],
        "relacy": ["-std=c++17", "-w", SOURCES / "threads_relacy.cpp"],
    }.items():
        cost_of(["g++", "-O2", *flags, "-o", OWN / name])
    many, few = 200_000, 1000
    for program in ("counter", "buffer"):
        ours, relacy, tsan = least_costs(
            check(many, "threads_bench", program),
            [OWN / "relacy", program, many],
            # ThreadSanitizer cannot start under the wide address randomisation of recent kernels.
            ["setarch", "-R", OWN / "tsan", program, few],
        )
        rate = many / ours.seconds
        print(f"{program}: {rate:,.0f} executions/s")
        for peer, other in (("Relacy", many / relacy.seconds), ("TSan", few / tsan.seconds)):
            print(f"  {rate / other:.2f} x {peer} ({other:,.0f}/s)")


def generated() -> None:
    runs, restored, forked = 500, 0.0, 0.0
    seeds = range(1, 5)
    for seed in seeds:
        in_place, forking = least_costs(
            check(runs, "generated_bench", seed),
            check(runs, "generated_bench", seed, options="--jobs 1 --fork"),
        )
        restored += in_place.seconds
        forked += forking.seconds
    total = runs * len(seeds)
    print(f"generated programs: {total / restored:,.0f} executions/s")
    print(f"  {forked / restored:.2f} x forking ({total / forked:,.0f}/s)")


def kernels() -> None:
    for work, launches, loops in (("saxpy", 20, 200), ("product", 10, 20)):
        costs = least_costs(
            *(run("ptx_speed", work, "device", count) for count in (1, 1 + launches)),
            *([PROGRAMS / "ptx_speed", work, "host", count] for count in (1, 1 + loops)),
        )
        ours = (costs[1].seconds - costs[0].seconds) / launches
        host = (costs[3].seconds - costs[2].seconds) / loops
        print(f"{work}: {ours * 1e3:.1f} ms, {ours / host:.1f} x a host loop ({host * 1e3:.2f} ms)")


def resnet() -> None:
    peer = [*ONE_CORE, "build/mxnet/bin/python", "tools/bench_mxnet.py", "20"]
    mxnet = float(subprocess.check_output(peer, env=os.environ | {"OMP_NUM_THREADS": "1"}))
    print(f"ResNet-50 in MXNet: {mxnet * 1e3:.0f} ms")
    for mode, passes in (("run", 3), ("footprint", 50)):
        options = f"--jobs 1 --kernels {mode}"
        first, more = least_costs(
            *(check(1, "resnet_bench", count, options=options) for count in (2, 2 + passes))
        )
        ours = (more.seconds - first.seconds) / passes
        print(f"  --kernels {mode}: {ours * 1e3:.1f} ms, {ours / mxnet:.2f} x MXNet")


def jobs() -> None:
    one, two = least_costs(
        *(check(400_000, "threads_bench", "counter", options=f"--jobs {n}") for n in (1, 2)),
        pinned=False,
    )
    print(f"--jobs 2: {one.wall_seconds / two.wall_seconds:.2f} x --jobs 1")


def scaling() -> None:
    for work, count in (("steps", 1_000_000), ("allocations", 30_000), ("threads", 5_000_000)):
        small, large = least_costs(*(check(1, "scaling_bench", work, n * count) for n in (1, 10)))
        print(
            f"10 x {count:,} {work}: {large.seconds / small.seconds:.1f} x the time, "
            f"{large.resident_kib / small.resident_kib:.1f} x the memory"
        )
    step_seconds = []
    for count in (20, 200):
        runs = 40_000 // count
        (cost,) = least_costs(check(runs, "threads_bench", "scaled", count, 50))
        steps = json.loads(REPORT.read_text())["coverage"]["steps"]
        step_seconds.append(cost.seconds / runs / steps)
    print(f"a step among 200 threads: {step_seconds[1] / step_seconds[0]:.1f} x one among 20")
    for runs in (10_000, 1_000_000):
        cost = cost_of(check(runs, "threads_bench", "buffer"))
        print(f"{runs:,} executions: {cost.resident_kib:,} KiB")


def main() -> None:
    parts: list[Callable[[], None]] = [threads, generated, kernels, resnet, jobs, scaling]
    by_name = {part.__name__: part for part in parts}
    if unknown := [name for name in sys.argv[1:] if name not in by_name]:
        sys.exit(f"There is no part '{unknown[0]}'. The parts are {', '.join(by_name)}.")
    OWN.mkdir(exist_ok=True)
    for name in sys.argv[1:] or by_name:
        by_name[name]()
        sys.stdout.flush()


if __name__ == "__main__":
    main()
