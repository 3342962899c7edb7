// Trains one dense layer to give zeros, with the tensor runtime.
#include <cstdio>

#include "runtime/runtime.hpp"

using namespace heddle::runtime;

int main() {
  Runtime runtime;
  const BlockPtr network = dense(4);
  network->initialize(runtime);
  const Array inputs = uniform(runtime, {8, 16});

  std::vector<float> losses;
  for (int step = 0; step < 3; ++step) {
    Array loss;
    {
      const Recording recording;
      const Array outputs = (*network)(inputs);
      loss = mean(outputs * outputs);
    }
    backward(loss);
    for (const ParameterPtr& parameter : network->parameters()) {
      parameter->value() -= 0.1F * parameter->gradient();
    }
    losses.push_back(loss.to_vector()[0]);
    std::printf("loss %g\n", losses.back());
  }
  return losses.back() < losses.front() ? 0 : 1;
}
