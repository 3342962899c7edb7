#include "sim/libraries/tensor_graph.hpp"

#include <algorithm>

#include "sim/libraries/misuse.hpp"

namespace heddle::sim::libraries {
namespace {

// The packed values of a tensor with the sizes `from`, repeated to fill `sizes`.
template <typename T>
std::span<const T> broadcast_values(const std::vector<T>& values, const Extents& from,
                                    const Extents& sizes, std::vector<T>& room) {
  View view = {0, sizeof(T) == sizeof(float) ? Element::kFloat : Element::kDouble, sizes,
               packed_strides(from)};
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (from[axis] == 1) view.strides[axis] = 0;
  }
  return gather(view, reinterpret_cast<const std::byte*>(values.data()), room);
}

template <typename T>
std::vector<T> result_of(const TensorGraph& graph, const GraphStep& step,
                         const std::vector<std::vector<T>>& values) {
  const Extents& sizes = graph.tensors[step.output].view.sizes;
  std::vector<T> result(product_of(sizes));
  if (step.convolution) {
    convolve<T>(step.pass, *step.convolution, values[step.first], values[step.second], result);
    const std::vector<T>& before = values[step.output];
    for (size_t index = 0; index < result.size(); ++index) {
      result[index] = step.alpha * result[index] + (before.empty() ? 0 : step.beta * before[index]);
    }
    return result;
  }
  std::array<std::vector<T>, 2> room;
  const auto expand = [&](size_t tensor, std::vector<T>& place) {
    return broadcast_values(values[tensor], graph.tensors[tensor].view.sizes, sizes, place);
  };
  std::ranges::transform(
      expand(step.first, room[0]), expand(step.beta == 0 ? step.first : step.second, room[1]),
      result.begin(), [&](double first, double second) {
        return step.function(step.alpha * first, step.beta == 0 ? 0 : step.beta * second);
      });
  return result;
}

// Each tensor is the operand with its own index.
template <typename T>
void run(const TensorGraph& graph, const std::vector<Scalar>& bindings,
         const std::vector<std::optional<Use>>& uses, const Arrays& arrays) {
  std::vector<std::vector<T>> values(graph.tensors.size());
  for (size_t index = 0; index < values.size(); ++index) {
    if (graph.tensors[index].is_by_value) {
      values[index] = {static_cast<T>(bindings[index].value)};
    } else if (uses[index] != Use::kWrite) {
      values[index] = arrays.read<T>(index);
    }
  }
  for (const GraphStep& step : graph.steps) {
    values[step.output] = result_of(graph, step, values);
    arrays.write(step.output, values[step.output]);
  }
}

}  // namespace

Task task_of(std::shared_ptr<const TensorGraph> graph, std::vector<Scalar> bindings) {
  // A tensor that only a zero factor multiplies is not read.
  std::vector<std::optional<Use>> uses(graph->tensors.size());
  for (const GraphStep& step : graph->steps) {
    uses[step.first] = uses[step.first].value_or(Use::kRead);
    if (step.convolution || step.beta != 0)
      uses[step.second] = uses[step.second].value_or(Use::kRead);
    uses[step.output] = step.convolution && step.beta != 0 ? Use::kUpdate : Use::kWrite;
  }
  Task task;
  bool is_wide = false;
  for (size_t index = 0; index < uses.size(); ++index) {
    const GraphTensor& tensor = graph->tensors[index];
    View view =
        tensor.is_virtual || tensor.is_by_value || !uses[index] ? View::none() : tensor.view;
    view.address = bindings[index].address;
    task.add(view, uses[index].value_or(Use::kRead));
    is_wide = is_wide || tensor.view.element == Element::kDouble;
  }
  for (const GraphStep& step : graph->steps) {
    const auto view = [&](size_t tensor) { return task.operands[tensor].view; };
    if (step.convolution)
      check_not_in_place(view(step.output), {view(step.first), view(step.second)});
  }
  task.compute = [graph = std::move(graph), bindings = std::move(bindings), uses,
                  is_wide](const Arrays& arrays) {
    (is_wide ? run<double> : run<float>)(*graph, bindings, uses, arrays);
  };
  return task;
}

}  // namespace heddle::sim::libraries
