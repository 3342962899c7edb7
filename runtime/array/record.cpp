#include "runtime/array/record.hpp"

#include <algorithm>

#include "runtime/array/chunk.hpp"
#include "runtime/array/mode.hpp"

namespace heddle::runtime {

// A long chain of records must not unwind by recursion.
Record::~Record() {
  Arrays orphans = std::move(inputs);
  while (!orphans.empty()) {
    const Array last = std::move(orphans.back());
    orphans.pop_back();
    if (!wants_gradient(last) || last.origin().step.use_count() > 1) continue;
    Arrays& earlier = static_cast<Record&>(*last.origin().step).inputs;
    std::ranges::move(earlier, std::back_inserter(orphans));
    earlier.clear();
  }
}

uint64_t Record::version() const {
  uint64_t sum = 0;
  for (const Array& input : inputs) sum += input.chunk().version;
  for (const Array& output : outputs) sum += output.chunk().version;
  return sum;
}

void record(const OperatorPtr& op, const Arrays& inputs, Arrays& outputs) {
  if (std::ranges::none_of(inputs, wants_gradient)) return;
  const auto made = std::make_shared<Record>();
  made->op = op;
  made->inputs = inputs;
  made->outputs = outputs;
  made->recorded_version = made->version();
  made->training = this_mode.training;
  for (size_t index = 0; index < outputs.size(); ++index) {
    if (outputs[index].dtype() != DType::kFloat32) continue;
    outputs[index] = outputs[index].with_origin({made, static_cast<int>(index)});
  }
}

void Array::attach_gradient() {
  chunk().buffer();  // Throws unless it has values.
  if (dtype() != DType::kFloat32) reject("only float32 has gradients, and this is ", type_);
  origin_ = {std::make_shared<Record>(), 0};
}

}  // namespace heddle::runtime
