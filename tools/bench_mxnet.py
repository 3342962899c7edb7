"""The peer of resnet_bench: `bench_mxnet.py PASSES` runs ResNet-50 v1 at batch 1 on the CPU.

It prints the least processor time of a pass, in seconds.
"""

import sys
import time

import mxnet


def main() -> None:
    network = mxnet.gluon.model_zoo.vision.resnet50_v1()
    network.initialize()
    network.hybridize()
    image = mxnet.nd.random.uniform(shape=(1, 3, 224, 224))
    times = []
    for _ in range(int(sys.argv[1])):
        start = time.process_time()
        network(image).wait_to_read()
        times.append(time.process_time() - start)
    print(min(times))


if __name__ == "__main__":
    main()
