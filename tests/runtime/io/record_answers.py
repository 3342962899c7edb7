#!/usr/bin/env python3
"""Records what MXNet computes for a small case of every operator, and its gradients.

Needs `pip install mxnet==1.9.1 numpy==1.23.5`. It writes, beside itself:

  answers.tsv     one case a line: its name, a tab, and MXNet's symbol JSON
  answers.params  for each case NAME/in/VARIABLE, NAME/out/N, NAME/head/N (the gradient given to
                  output N), NAME/gradient/VARIABLE and NAME/after/VARIABLE (moving statistics)

A case whose name ends in "-inference" is run outside training, and has no gradients.
"""

import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mxnet as mx
import numpy as np

S = mx.sym
Shapes = dict[str, tuple[int, ...]]
Case = tuple[str, Any, Shapes]

x, y, z = S.var("x"), S.var("y"), S.var("z")
positive = S.var("positive")  # The name of a variable decides its values: see `draw`.
index = S.var("index")
MATRIX: Shapes = {"x": (3, 4)}
CUBE: Shapes = {"x": (2, 3, 4)}
IMAGE: Shapes = {"x": (2, 4, 5, 6)}


def elementwise() -> Iterator[Case]:
    for name in "relu sigmoid tanh exp square abs negative identity".split():
        yield name, getattr(S, name)(x), MATRIX
    for name in "log sqrt reciprocal".split():
        yield name, getattr(S, name)(positive), {"positive": (3, 4)}
    for kind in "relu sigmoid tanh softrelu".split():
        yield f"Activation-{kind}", S.Activation(x, act_type=kind), MATRIX
    yield "LeakyReLU", S.LeakyReLU(x, slope=0.1), MATRIX
    yield "LeakyReLU-prelu", S.LeakyReLU(x, act_type="prelu", name="p"), CUBE
    yield "clip", S.clip(x, -0.5, 0.25), MATRIX
    yield "scalars", S.Group([x + 2, x - 2, 2 - x, x * 3, x / 3, 3 / (x + 2)]), MATRIX
    yield "same-shapes", S.Group([x + y, x - y, x * y, x / (y + 2)]), {"x": (5,), "y": (5,)}
    for name in "add sub mul div maximum minimum equal greater".split():
        symbol = getattr(S, f"broadcast_{name}")(x, y + 2 if name == "div" else y)
        yield f"broadcast_{name}", symbol, {"x": (2, 1, 4), "y": (1, 3, 4)}
    yield "add_n", S.add_n(x, y, x), {"x": (5,), "y": (5,)}
    yield "Cast-inference", S.Cast(S.Cast(x * 9, dtype="int32"), dtype="float32"), MATRIX
    yield "Dropout-inference", S.Dropout(x, p=0.5), MATRIX
    yield "BlockGrad", S.BlockGrad(x) * x, MATRIX


def rearranging() -> Iterator[Case]:
    for number, shape in enumerate([(0, -1), (-3, 0), (-2,), (0, 0, -4, 2, -1), (4, -1, 2)]):
        yield f"Reshape-{number}", S.Reshape(x, shape=shape), CUBE
    yield "Flatten", S.Flatten(x), CUBE
    yield "expand_dims-squeeze", S.squeeze(S.expand_dims(x, axis=-1), axis=0), {"x": (1, 3)}
    yield "slice", S.slice(x, begin=(1, None, -3), end=(2, 2, None)), CUBE
    yield "slice-steps", S.slice(x, begin=(None,) * 3, end=(None,) * 3, step=(1, 2, -1)), CUBE
    yield "slice_axis", S.slice_axis(x, axis=-1, begin=1, end=None), CUBE
    yield "transpose", S.Group([S.transpose(x), S.transpose(x, axes=(0, 2, 1))]), CUBE
    yield "broadcast_to", S.broadcast_to(x, shape=(0, 3, 4)), {"x": (2, 1, 4)}
    yield "Concat", S.Concat(x, y, x, dim=1), {"x": (2, 3, 2), "y": (2, 1, 2)}
    yield "stack", S.stack(x, y, axis=1), {"x": (2, 3), "y": (2, 3)}
    for axis, mode in [(0, "clip"), (1, "wrap")]:
        yield f"take-{mode}", S.take(x, index, axis=axis, mode=mode), CUBE | {"index": (2, 3)}
    yield "topk-values", S.topk(x, k=2, ret_typ="value"), CUBE
    both = S.topk(x, k=3, axis=1, ret_typ="both", is_ascend=True)
    yield "topk-both-inference", both, CUBE
    yield "topk-flat-inference", S.topk(x, k=5, axis=None), CUBE


def reducing() -> Iterator[Case]:
    for name in "sum mean max min".split():
        reduce = getattr(S, name)
        parts = [reduce(x), reduce(x, axis=(0, 2), keepdims=True), reduce(x, axis=1, exclude=True)]
        yield name, S.Group(parts), CUBE
    yield "softmax", S.Group([S.softmax(x), S.softmax(x, axis=1, temperature=2.0)]), CUBE
    yield "log_softmax", S.log_softmax(x, axis=0), CUBE
    yield "SoftmaxActivation", S.SoftmaxActivation(x, mode="channel"), CUBE
    yield "SoftmaxOutput-inference", S.SoftmaxOutput(x, name="s"), MATRIX


def products() -> Iterator[Case]:
    yield "FullyConnected", S.FullyConnected(x, num_hidden=5, name="f"), CUBE
    unflattened = S.FullyConnected(x, num_hidden=5, flatten=False, no_bias=True, name="f")
    yield "FullyConnected-unflattened", unflattened, CUBE
    for left in (False, True):
        for right in (False, True):
            a, b = (4, 3) if left else (3, 4), (5, 4) if right else (4, 5)
            flags = {"transpose_a": left, "transpose_b": right}
            yield f"dot-{left}-{right}", S.dot(x, y, **flags), {"x": a, "y": b}
            batched = S.batch_dot(x, y, **flags)
            yield f"batch_dot-{left}-{right}", batched, {"x": (2, *a), "y": (2, *b)}
    yield "batch_dot-outer", S.batch_dot(x, y), {"x": (2, 3, 1), "y": (2, 1, 4)}


def images() -> Iterator[Case]:
    convolutions: dict[str, dict[str, Any]] = {
        "plain": {"kernel": (3, 2)},
        "strided": {"kernel": (3, 3), "stride": (2, 1), "pad": (1, 2), "no_bias": True},
        "groups": {"kernel": (3, 3), "num_group": 2, "stride": (2, 2)},
        "depthwise": {"kernel": (3, 3), "num_group": 4, "pad": (1, 1), "stride": (2, 2)},
        "dilated": {"kernel": (2, 2), "dilate": (2, 3)},
    }
    for name, options in convolutions.items():
        yield f"Convolution-{name}", S.Convolution(x, num_filter=4, name="c", **options), IMAGE
    windows: dict[str, dict[str, Any]] = {
        "padded": {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1)},
        "full": {"kernel": (2, 3), "stride": (2, 2), "pooling_convention": "full"},
        "global": {"kernel": (1, 1), "global_pool": True},
        "nhwc": {"kernel": (2, 2), "stride": (2, 2), "layout": "NHWC"},
    }
    small: Shapes = {"x": (1, 2, 5, 6)}
    for name, options in windows.items():
        for kind in ("max", "avg", "sum"):
            yield f"Pooling-{kind}-{name}", S.Pooling(x, pool_type=kind, **options), small
    unpadded = S.Pooling(x, pool_type="avg", count_include_pad=False, **windows["padded"])
    yield "Pooling-avg-without-padding", unpadded, small
    for mode in ("", "-inference"):
        yield f"BatchNorm{mode}", S.BatchNorm(x, name="b"), CUBE
        learned = S.BatchNorm(x, fix_gamma=False, eps=1e-5, axis=2, momentum=0.8, name="b")
        yield f"BatchNorm-learned{mode}", learned, CUBE
    frozen = S.BatchNorm(x, fix_gamma=False, use_global_stats=True, name="b")
    yield "BatchNorm-frozen", frozen, CUBE


def loops() -> Iterator[Case]:
    def recurrent(row: Any, states: list[Any]) -> tuple[Any, list[Any]]:
        state = S.tanh(row * z + states[0])
        return state * 2, [state]

    outputs, states = S.contrib.foreach(recurrent, x, [y])
    yield "foreach", S.Group([outputs, states[0]]), {"x": (4, 3), "y": (3,), "z": (3,)}
    indices, _ = S.contrib.foreach(lambda d, i: (d + i, i + 4), index, S.var("zero"))
    yield "foreach-take", S.take(x, indices), {"x": (12, 2), "index": (3,), "zero": (1,)}


def draw(name: str, shape: tuple[int, ...], random: np.random.RandomState) -> Any:
    if name == "index":
        return mx.nd.array(random.randint(0, 4, shape))
    if name == "zero":
        return mx.nd.zeros(shape)
    offset = 2 if name == "positive" or name.endswith("_var") else 0
    return mx.nd.array(random.uniform(-1, 1, shape) + offset)


def record(name: str, symbol: Any, shapes: Shapes) -> dict[str, Any]:
    random = np.random.RandomState(zlib.crc32(name.encode()))
    training = not name.endswith("-inference")
    wanted = {v: "null" if v in ("index", "zero") else "write" for v in symbol.list_arguments()}
    executor = symbol.simple_bind(mx.cpu(), grad_req=wanted if training else "null", **shapes)
    arrays = {}
    for variable, array in (executor.arg_dict | executor.aux_dict).items():
        array[:] = arrays[f"in/{variable}"] = draw(variable, array.shape, random)
    outputs = executor.forward(is_train=training)
    arrays |= {f"out/{number}": output.copy() for number, output in enumerate(outputs)}
    if training:
        heads = [draw("head", output.shape, random) for output in outputs]
        executor.backward(heads)
        arrays |= {f"head/{number}": head for number, head in enumerate(heads)}
        arrays |= {f"gradient/{v}": g for v, g in executor.grad_dict.items() if g is not None}
        arrays |= {f"after/{v}": array for v, array in executor.aux_dict.items()}
    return {f"{name}/{key}": array for key, array in arrays.items()}


def main() -> None:
    folder = Path(__file__).parent
    lines = []
    arrays: dict[str, object] = {}
    for family in (elementwise, rearranging, reducing, products, images, loops):
        for name, symbol, shapes in family():
            graph = json.dumps(json.loads(symbol.tojson()), separators=(",", ":"))
            lines.append(f"{name}\t{graph}\n")
            arrays |= record(name, symbol, shapes)
    (folder / "answers.tsv").write_text("".join(lines))
    mx.nd.save(str(folder / "answers.params"), arrays)
    print(f"{len(lines)} cases from MXNet {mx.__version__}")


if __name__ == "__main__":
    main()
