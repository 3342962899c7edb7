"""Compares a whole network with MXNet, on machines that need share only small files.

  whole_network.py export NAME          Gluon's network as NAME-symbol.json (needs MXNet)
  whole_network.py draw SYMBOL PARAMS   weights for an exported symbol, the same on every machine
  whole_network.py record SYMBOL PARAMS 1,3,224,224 FOLDER
                                        an input and MXNet's outputs (needs MXNet)
  whole_network.py compare SYMBOL PARAMS FOLDER COMMAND...
                                        runs COMMAND, which ends in heddle-workloads, on that input
"""

import ast
import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ALLOWED = 1e-4


def export(name: str) -> None:
    import mxnet as mx

    network = mx.gluon.model_zoo.vision.get_model(name)
    network.initialize()
    network(mx.nd.zeros((1, 3, 224, 224)))
    graph = json.loads(network(mx.sym.var("data")).tojson())
    parameters = network.collect_params()
    for node in graph["nodes"]:
        if node["name"] in parameters:
            node["attrs"]["__shape__"] = str(parameters[node["name"]].shape)
    Path(f"{name}-symbol.json").write_text(json.dumps(graph))


def draw(symbol: str, params: str) -> None:
    random = np.random.RandomState(0)  # NumPy promises never to change this generator.
    arrays, names = [], []
    for node in json.loads(Path(symbol).read_text())["nodes"]:
        name = node["name"]
        if node["op"] != "null" or name == "data":
            continue
        shape = ast.literal_eval(node["attrs"]["__shape__"])
        reach = (3 / np.prod(shape[1:])) ** 0.5 if len(shape) > 1 else 0.2
        values = random.uniform(-reach, reach, shape) + name.endswith(("gamma", "_var"))
        header = struct.pack(f"<Iii{len(shape)}qiii", 0xF993FAC9, 0, len(shape), *shape, 1, 0, 0)
        arrays.append(header + values.astype("<f4").tobytes())
        key = (("aux:" if name.endswith(("_mean", "_var")) else "arg:") + name).encode()
        names.append(struct.pack("<Q", len(key)) + key)
    count = struct.pack("<Q", len(arrays))
    magic = struct.pack("<QQ", 0x112, 0)
    Path(params).write_bytes(b"".join([magic, count, *arrays, count, *names]))


def record(symbol: str, params: str, shape: str, folder: str) -> None:
    import mxnet as mx

    x = np.random.RandomState(1).uniform(-1, 1, ast.literal_eval(shape)).astype("f4")
    executor = mx.sym.load(symbol).simple_bind(mx.cpu(), data=x.shape, grad_req="null")
    weights = {name.split(":")[-1]: array for name, array in mx.nd.load(params).items()}
    executor.copy_params_from(weights, weights, allow_extra_params=True)
    Path(folder).mkdir(exist_ok=True)
    np.save(f"{folder}/x.npy", x)
    for index, output in enumerate(executor.forward(is_train=False, data=mx.nd.array(x))):
        np.save(f"{folder}/y{f'.{index}' if index else ''}.npy", output.asnumpy())


def compare(symbol: str, params: str, folder: str, *command: str) -> None:
    with tempfile.TemporaryDirectory() as own:
        files = ["--symbol", symbol, "--params", params, "--input", f"{folder}/x.npy"]
        subprocess.run([*command, "model", *files, "--output", f"{own}/y.npy"], check=True)
        differences = []
        for path in Path(folder).glob("y*.npy"):
            expected = np.load(path)
            actual = np.load(Path(own, path.name))
            differences.append(np.abs(actual - expected).max() / np.abs(expected).max())
    print(f"{symbol}: the largest difference is {np.max(differences):.1e} of the largest element")
    sys.exit(0 if np.max(differences) <= ALLOWED else 1)


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in ("export", "draw", "record", "compare"):
        sys.exit(__doc__)
    globals()[sys.argv[1]](*sys.argv[2:])
