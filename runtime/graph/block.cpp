#include "runtime/graph/block.hpp"

#include <algorithm>
#include <unordered_set>

#include "runtime/array/invoke.hpp"
#include "runtime/array/mode.hpp"
#include "runtime/array/runtime.hpp"
#include "runtime/base/error.hpp"

namespace heddle::runtime {
namespace {

// Inputs of ever new shapes must not grow the cache, least of all its static arenas, for ever.
constexpr size_t kMostVariants = 8;

}  // namespace

Arrays Block::run(const Arrays& inputs) {
  if (!hybrid_ || this_mode.tracer != nullptr) return forward(inputs);
  const Variant& variant = variant_for(inputs);
  Arrays all = inputs;
  for (const auto& fetch : variant.captures) all.push_back(fetch());
  return variant.graph->run(all);
}

Array Block::operator()(const Array& input) {
  const Arrays outputs = run({input});
  if (outputs.size() != 1) reject("this block has ", outputs.size(), " outputs; use `run`");
  return outputs[0];
}

const Block::Variant& Block::variant_for(const Arrays& inputs) {
  Variant wanted{.types = types_of(inputs), .training = this_mode.training};
  for (const Array& input : inputs) wanted.devices.push_back(input.device());
  if (!inputs.empty()) wanted.runtime = inputs[0].runtime().link();
  const auto found = std::ranges::find_if(variants_, [&](const Variant& known) {
    return known.types == wanted.types && known.devices == wanted.devices &&
           known.training == wanted.training && known.runtime == wanted.runtime;
  });
  if (found != variants_.end()) {
    std::rotate(found, found + 1, variants_.end());
    return variants_.back();
  }
  Graph graph = trace([this](const Arrays& stand_ins) { return forward(stand_ins); }, inputs);
  wanted.captures = std::move(graph.captures);
  wanted.graph = std::make_shared<CachedGraph>("a hybridized block", std::move(graph),
                                               hybrid_.value_or(GraphOptions()));
  if (variants_.size() == kMostVariants) variants_.erase(variants_.begin());
  return variants_.emplace_back(std::move(wanted));
}

void Block::hybridize(GraphOptions options) {
  hybrid_ = options;
  variants_.clear();
}

std::vector<ParameterPtr> Block::parameters() const {
  std::vector<ParameterPtr> all = parameters_;
  std::unordered_set<const Parameter*> seen;
  for (const BlockPtr& child : children_) {
    for (const ParameterPtr& parameter : child->parameters()) {
      if (seen.insert(parameter.get()).second) all.push_back(parameter);
    }
  }
  return all;
}

void Block::initialize(Runtime& runtime, Device device) {
  for (const ParameterPtr& parameter : parameters()) parameter->initialize(runtime, device);
}

void Block::move_to(Device device) {
  for (const ParameterPtr& parameter : parameters()) parameter->move_to(device);
  forget_graphs();
}

void Block::forget_graphs() {
  variants_.clear();
  for (const BlockPtr& child : children_) child->forget_graphs();
}

ParameterPtr Block::add_parameter(std::string name, std::optional<Shape> shape) {
  return parameters_.emplace_back(std::make_shared<Parameter>(std::move(name), shape));
}

void Block::adopt(std::shared_ptr<Block> child) {
  if (!child) reject("a block's child cannot be null");
  children_.push_back(std::move(child));
}

}  // namespace heddle::runtime
