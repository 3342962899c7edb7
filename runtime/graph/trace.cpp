#include "runtime/graph/trace.hpp"

#include "runtime/array/chunk.hpp"
#include "runtime/array/mode.hpp"
#include "runtime/base/defects.hpp"

namespace heddle::runtime {
namespace {

class Trace;

// A step and its outputs point at each other, until the trace ends.
struct TracedStep final : Step {
  TracedStep() : Step(Kind::kTraced) {}

  const Trace* owner = nullptr;
  int first_value = 0;
  Arrays outputs;
};

class Trace final : public Tracer {
 public:
  Trace() = default;
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  ~Trace() override {
    for (const auto& step : steps_) {
      step->owner = nullptr;
      if (!planted(Defect::kTraceCycle)) step->outputs.clear();
    }
  }

  Arrays add(const OperatorPtr& op, const Arrays& inputs, const Types& types) override {
    graph_.allow_tf32 = inputs[0].runtime().options().allow_tf32;
    Graph::Node node{op};
    for (const Array& input : inputs) node.inputs.push_back(value_of(input));
    const Device device = op->result_device(inputs[0].device());
    Arrays results;
    for (const Type& type : types) results.push_back(stand_in(inputs[0].runtime(), device, type));
    const Arrays& outputs = add_step(results);
    for (const Array& output : outputs) node.outputs.push_back(value_of(output));
    graph_.nodes.push_back(std::move(node));
    return outputs;
  }

  Array add_input(const Array& array) {
    Array input = add_step({array})[0];
    graph_.inputs.push_back(value_of(input));
    return input;
  }

  Array add_capture(const Array& current, std::function<Array()> fetch) {
    graph_.captures.push_back(std::move(fetch));
    return add_input(current);
  }

  Graph finish(const Arrays& results) {
    for (const Array& result : results) graph_.outputs.push_back(value_of(result));
    return std::move(graph_);
  }

 private:
  const Arrays& add_step(const Arrays& arrays) {
    const auto& step = steps_.emplace_back(std::make_shared<TracedStep>());
    step->owner = this;
    step->first_value = static_cast<int>(graph_.values.size());
    for (const Array& array : arrays) {
      graph_.values.push_back({array.type(), array.device()});
      step->outputs.push_back(array.with_origin({step, static_cast<int>(step->outputs.size())}));
    }
    return step->outputs;
  }

  int value_of(const Array& array) {
    if (array.origin().is(Step::Kind::kTraced)) {
      const auto& step = static_cast<const TracedStep&>(*array.origin().step);
      if (step.owner == this) return step.first_value + array.origin().output;
    }
    return value_of(add_capture(array, [array] { return array; }));
  }

  Graph graph_;
  std::vector<std::shared_ptr<TracedStep>> steps_;
};

}  // namespace

Types Graph::types_of(const std::vector<int>& numbers) const {
  Types types;
  for (const int number : numbers) types.push_back(values[number].type);
  return types;
}

Graph trace(const std::function<Arrays(const Arrays&)>& code, const Arrays& arguments) {
  Trace recorder;
  const ModeGuard mode({.training = this_mode.training, .tracer = &recorder});
  Arrays inputs;
  for (const Array& argument : arguments) inputs.push_back(recorder.add_input(argument));
  return recorder.finish(code(inputs));
}

Array stand_in(Runtime& runtime, Device device, const Type& type) {
  return {std::make_shared<Chunk>(runtime, device, nullptr), 0, type};
}

Array capture(const Array& current, std::function<Array()> fetch) {
  return static_cast<Trace&>(*this_mode.tracer).add_capture(current, std::move(fetch));
}

}  // namespace heddle::runtime
