// ResNet-50 v1 at batch 1, hybridized. `resnet_bench PASSES` waits for that many forward passes.
#include "properties/workloads/resnet.hpp"

#include <string>

#include "runtime/array/runtime.hpp"
#include "runtime/graph/symbol_block.hpp"
#include "runtime/operators/functions.hpp"

int main(int count, char** arguments) {
  using namespace heddle::runtime;
  if (count != 2) return 2;
  Runtime runtime({.autotune = false});
  SymbolBlock network(heddle::workloads::resnet_v1({3, 4, 6, 3}, 64, 1000));
  network.initialize(runtime, Device::gpu());
  network.hybridize();
  const Array image = uniform(runtime, {1, 3, 224, 224});
  for (int passes = std::stoi(arguments[1]); passes > 0; --passes) {
    network(image);
    runtime.wait_all();
  }
}
