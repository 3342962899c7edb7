#include "runtime/graph/foreach.hpp"

#include <algorithm>

#include "runtime/array/invoke.hpp"
#include "runtime/array/mode.hpp"
#include "runtime/array/record.hpp"
#include "runtime/base/defects.hpp"
#include "runtime/base/error.hpp"
#include "runtime/graph/cached_graph.hpp"
#include "runtime/operators/functions.hpp"

namespace heddle::runtime {
namespace {

Arrays joined(Arrays first, std::span<const Array> second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

LoopResult split_result(const Arrays& all, size_t state_count) {
  const auto states = all.end() - static_cast<ptrdiff_t>(state_count);
  return {{all.begin(), states}, {states, all.end()}};
}

Extents row_extents(const Shape& data) {
  return data.rank() == 1 ? Extents{1} : Extents(data.begin() + 1, data.end());
}

int64_t count_steps(const Arrays& data) {
  if (data.empty()) reject("foreach: needs at least one data array");
  for (const Array& array : data) {
    if (array.shape().rank() == 0 || array.shape()[0] == 0 ||
        array.shape()[0] != data[0].shape()[0]) {
      reject("foreach: its data should have equally many rows, at least one; got ", data[0].shape(),
             " and ", array.shape());
    }
  }
  return data[0].shape()[0];
}

LoopResult checked_step(const LoopBody& body, const Arrays& rows, const Arrays& states) {
  LoopResult result = body(rows, states);
  if (types_of(result.states) != types_of(states)) {
    reject("foreach: its body should return states of the number and types that it got");
  }
  return result;
}

LoopResult run_loop(const LoopBody& body, const Arrays& data, Arrays states) {
  std::vector<Arrays> outputs;
  const int64_t steps = count_steps(data);
  for (int64_t step = 0; step < steps; ++step) {
    Arrays rows;
    for (const Array& array : data) {
      rows.push_back(array.rows(step, step + 1).reshape(row_extents(array.shape())));
    }
    LoopResult result = checked_step(body, rows, states);
    if (step == 0) outputs.resize(result.outputs.size());
    if (outputs.size() != result.outputs.size()) {
      reject("foreach: its body should return equally many outputs at every step");
    }
    for (size_t at = 0; at < outputs.size(); ++at) outputs[at].push_back(result.outputs[at]);
    states = std::move(result.states);
  }
  LoopResult whole{.states = std::move(states)};
  for (const Arrays& parts : outputs) whole.outputs.push_back(stack(parts));
  return whole;
}

// Its inputs are the data, the states, and what the body captured.
class Loop final : public Operator {
 public:
  Loop(Graph body, size_t data_count, size_t state_count, Types results)
      : Operator("foreach", Form::kComposite),
        body_("a step of foreach", std::move(body)),
        data_count_(data_count),
        state_count_(state_count),
        results_(std::move(results)) {}

  Types infer(const Types& /*inputs*/) const override { return results_; }

  // What a backward pass needs of each step is recorded with that call's results, if they lead to a
  // gradient, and dies with them. The loop itself keeps nothing.
  Arrays push(const Arrays& inputs, const Types& /*outputs*/) const override {
    const auto all = std::span(inputs);
    const auto captured = all.subspan(data_count_ + state_count_);
    const bool pruned = std::ranges::none_of(inputs, wants_gradient);
    const auto step = [&](const Arrays& rows, const Arrays& states) {
      const Arrays results = body_.run(joined(joined(rows, states), captured));
      if (planted(Defect::kLoopKeepsRecords) && this_mode.recording && pruned) {
        records_.push_back(results);
      }
      return split_result(results, state_count_);
    };
    const LoopResult result = run_loop(step, joined({}, all.first(data_count_)),
                                       joined({}, all.subspan(data_count_, state_count_)));
    return joined(result.outputs, result.states);
  }

 private:
  CachedGraph body_;
  size_t data_count_;
  size_t state_count_;
  Types results_;
  mutable std::vector<Arrays> records_;  // Only with the defect.
};

LoopResult trace_loop(const LoopBody& body, const Arrays& data, const Arrays& states) {
  const int64_t steps = count_steps(data);
  Arrays rows;
  for (const Array& array : data) {
    const Type type{row_extents(array.shape()), array.dtype()};
    rows.push_back(stand_in(array.runtime(), array.device(), type));
  }
  Graph graph = trace(
      [&](const Arrays& arguments) {
        const LoopResult given = split_result(arguments, states.size());
        const LoopResult result = checked_step(body, given.outputs, given.states);
        return joined(result.outputs, result.states);
      },
      joined(rows, states));

  Types results;
  for (const int output : graph.outputs) {
    Type type = graph.values[output].type;
    if (results.size() + states.size() < graph.outputs.size()) {
      Extents extents = type.shape.extents();
      extents.insert(extents.begin(), steps);
      type.shape = extents;
    }
    results.push_back(type);
  }
  Arrays inputs = joined(data, states);
  for (const auto& fetch : graph.captures) inputs.push_back(fetch());
  const auto loop = std::make_shared<Loop>(std::move(graph), data.size(), states.size(), results);
  return split_result(invoke(loop, inputs), states.size());
}

}  // namespace

LoopResult foreach(const LoopBody& body, const Arrays& data, const Arrays& states) {
  return this_mode.tracer != nullptr ? trace_loop(body, data, states)
                                     : run_loop(body, data, states);
}

}  // namespace heddle::runtime
