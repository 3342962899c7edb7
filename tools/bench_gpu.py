"""Measures the runtime on a GPU beside PyTorch, on the same inputs, and compares their results.

usage: python3 tools/bench_gpu.py RUNTIME_BENCH [chain|topk|pooling|custom-op|resnet ...]
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

DEVICE = "cuda"
ROUNDS = 7
Step = Callable[[], Tensor]


def milliseconds(step: Callable[[], object], steps: int) -> float:
    """As tests/bench/runtime.cpp times: the median of some rounds after a first one."""
    rounds = []
    for _ in range(1 + ROUNDS):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(steps):
            step()
        torch.cuda.synchronize()
        rounds.append((time.perf_counter() - start) * 1000 / steps)
    return statistics.median(rounds[1:])


def as_cuda_graph(step: Step) -> Callable[[], None]:
    for _ in range(3):
        step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


class Results:
    """What runtime_bench printed and saved."""

    def __init__(self, command: list[str], folder: str) -> None:
        self.folder = Path(folder)
        run = subprocess.run(command, stdout=subprocess.PIPE, text=True)
        self.times = {name: float(ms) for name, ms in map(str.split, run.stdout.splitlines())}
        self.wrong = run.returncode != 0

    def load(self, name: str) -> Tensor:
        return torch.from_numpy(np.load(self.folder / f"{name}.npy")).to(DEVICE)

    def report(self, name: str, peer: float, expected: Tensor, allowed: float, note: str) -> None:
        error = float((self.load(name) - expected).abs().max() / expected.abs().max())
        right = error <= allowed
        self.wrong |= not right
        own = self.times[name]
        print(
            f"{name:22} {own:8.3f} ms, PyTorch {peer:8.3f} ms, ratio {own / peer:5.2f}; "
            f"error {error:.1e}{'' if right else ' WRONG'}{note and '; '}{note}",
            flush=True,
        )


def chain(results: Results) -> None:
    start = results.load("chain.x")

    def step() -> Tensor:
        x = start
        for _ in range(10_000):
            x = x + 1
        return x

    results.report("chain", milliseconds(step, 1), step(), 0, "")


class ResNet:
    """ResNet-50 v1 with the names of properties/workloads/resnet.cpp."""

    def __init__(self, results: Results, layout: torch.memory_format) -> None:
        self.weights = {
            path.stem.removeprefix("resnetv10_"): results.load(path.stem)
            for path in results.folder.glob("resnetv10_*.npy")
        }
        for name, weight in self.weights.items():
            if weight.dim() == 4:
                self.weights[name] = weight.contiguous(memory_format=layout)

    def parameters(self, stage: str, index: int) -> tuple[Tensor, Tensor | None, list[Tensor]]:
        names = ("running_mean", "running_var", "gamma", "beta")
        return (
            self.weights[f"{stage}conv{index}_weight"],
            self.weights.get(f"{stage}conv{index}_bias"),
            [self.weights[f"{stage}batchnorm{index}_{name}"] for name in names],
        )

    def layer(
        self, x: Tensor, key: tuple[str, int], stride: int, relu: bool, add: Tensor | None = None
    ) -> Tensor:
        weight, bias, norm = self.parameters(*key)
        y = functional.conv2d(x, weight, bias, stride, weight.shape[2] // 2)
        y = functional.batch_norm(y, *norm, eps=1e-5)
        if add is not None:
            y += add
        return y.relu_() if relu else y

    def __call__(self, x: Tensor) -> Tensor:
        x = functional.max_pool2d(self.layer(x, ("", 0), 2, True), 3, 2, 1)
        for number, depth in enumerate((3, 4, 6, 3), 1):
            stage, index = f"stage{number}_", 0
            for unit in range(depth):
                stride = 2 if unit == 0 and number > 1 else 1
                body = self.layer(x, (stage, index), stride, True)
                body = self.layer(body, (stage, index + 1), 1, True)
                if unit == 0:
                    x = self.layer(x, (stage, index + 3), stride, False)
                x = self.layer(body, (stage, index + 2), 1, True, x)
                index += 4 if unit == 0 else 3
        dense = self.weights["dense0_weight"], self.weights["dense0_bias"]
        return functional.linear(x.mean((2, 3)), *dense)


class FoldedResNet(ResNet):
    """The same, with batch norm folded by hand and cuDNN's fused convolutions."""

    def __init__(self, results: Results) -> None:
        super().__init__(results, torch.channels_last)
        self.folded: dict[tuple[str, int], tuple[Tensor, Tensor]] = {}

    def layer(
        self, x: Tensor, key: tuple[str, int], stride: int, relu: bool, add: Tensor | None = None
    ) -> Tensor:
        if key not in self.folded:
            weight, bias, (mean, variance, gamma, beta) = self.parameters(*key)
            scale = gamma / (variance + 1e-5).sqrt()
            shift = ((0 if bias is None else bias) - mean) * scale + beta
            self.folded[key] = weight * scale[:, None, None, None], shift
        weight, shift = self.folded[key]
        geometry = [stride] * 2, [weight.shape[2] // 2] * 2, [1, 1], 1
        if not relu:
            return functional.conv2d(x, weight, shift, *geometry)
        if add is None:
            return torch.cudnn_convolution_relu(x, weight, shift, *geometry)
        return torch.cudnn_convolution_add_relu(x, weight, add, 1, shift, *geometry)


def resnet(results: Results) -> None:
    plain = ResNet(results, torch.contiguous_format)
    last = ResNet(results, torch.channels_last)
    for batch, steps in ((1, 100), (32, 30)):
        x = results.load(f"resnet-{batch}.x")
        turned = x.contiguous(memory_format=torch.channels_last)
        nchw, nhwc, folded = (
            milliseconds(as_cuda_graph(partial(network, images)), steps)
            for network, images in ((plain, x), (last, turned), (FoldedResNet(results), turned))
        )
        note = f"PyTorch NCHW {nchw:.3f}, NHWC {nhwc:.3f}, folded and fused by hand {folded:.3f}"
        results.report(f"resnet-{batch}", min(nchw, nhwc), plain(x), 5e-3, note)


def topk(results: Results) -> None:
    for rows in (1, 1024):
        name = f"topk-{rows}"
        x = results.load("topk.x").reshape(rows, -1)
        indices = results.load(f"{name}.indices")
        distinct = bool((indices.sort().values.diff() > 0).all())
        right = distinct and torch.equal(x.gather(1, indices), results.load(name))
        results.wrong |= not right
        peer = milliseconds(partial(x.topk, 10), 20)
        results.report(name, peer, x.topk(10).values, 0, "" if right else "WRONG indices")


def pooling(results: Results) -> None:
    images = results.load("pool.x")
    copy = milliseconds(partial(torch.empty_like(images).copy_, images), 50)
    bandwidth = 2 * images.nbytes / copy
    print(f"a device copy moves {bandwidth / 1e9:.2f} TB/s")
    kinds: dict[str, Callable[[Tensor], Tensor]] = {
        "2x2-max": lambda x: functional.max_pool2d(x, 2),
        "2x2-avg": lambda x: functional.avg_pool2d(x, 2),
        "global-max": lambda x: x.amax((2, 3), keepdim=True),
        "global-avg": lambda x: x.mean((2, 3), keepdim=True),
    }
    for layout in ("NCHW", "NHWC"):
        x = images if layout == "NCHW" else images.contiguous(memory_format=torch.channels_last)
        for kind, pool in kinds.items():
            name = f"pool-{layout}-{kind}"
            y = pool(x) if layout == "NCHW" else pool(x).permute(0, 2, 3, 1)
            share = (x.nbytes + y.nbytes) / results.times[name] / bandwidth
            peer = milliseconds(partial(pool, x), 50)
            results.report(name, peer, y, 1e-5, f"{share:.0%} of a copy's bandwidth")


def custom_op(results: Results) -> None:
    a, b = results.load("custom-op.a"), results.load("custom-op.b")
    ways: list[Step] = [
        lambda: torch.bmm(a, b).amax(-1, keepdim=True),
        lambda: (a * b).amax(-1, keepdim=True),
    ]
    peer = min(milliseconds(way, 3) for way in ways)
    results.report("custom-op", peer, ways[1](), 0, "")


WORKS = {"chain": chain, "topk": topk, "pooling": pooling, "custom-op": custom_op, "resnet": resnet}


def main() -> int:
    names = sys.argv[2:] or list(WORKS)
    if len(sys.argv) < 2 or not set(names) <= set(WORKS):
        sys.exit(__doc__)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = True
    torch.backends.cuda.matmul.allow_tf32 = True
    with tempfile.TemporaryDirectory() as folder, torch.inference_mode():
        results = Results([sys.argv[1], folder, *names], folder)
        cudnn = torch.backends.cudnn.version()
        print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, cuDNN {cudnn}")
        for name in names:
            try:
                WORKS[name](results)
            except (OSError, KeyError, RuntimeError) as error:
                print(f"{name} failed: {error}; the runtime took {results.times}")
                results.wrong = True
        return int(results.wrong)


if __name__ == "__main__":
    sys.exit(main())
