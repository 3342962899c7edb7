#include "sim/libraries/operation.hpp"

#include <algorithm>
#include <memory>

#include "sim/base/assert.hpp"
#include "sim/device/capture.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"

namespace heddle::sim::libraries {
namespace {

using device::Stream;

template <typename T, typename Function>
void compute(const Operation& operation, const Function& arithmetic, double alpha, double beta,
             const std::function<std::byte*(size_t)>& data) {
  std::vector<T> result(operation.output.count());
  if (operation.reads_inputs(alpha)) {
    std::vector<std::vector<T>> room(operation.inputs.size());
    std::vector<std::span<const T>> inputs;
    for (size_t index = 0; index < room.size(); ++index) {
      inputs.push_back(gather(operation.inputs[index], data(index + 1), room[index]));
    }
    arithmetic(inputs, result);
  }
  blend<T>(operation.output, data(0), result, alpha, beta);
}

bool needs_double(const Operation& operation) {
  const auto is_wide = [](const View& view) { return view.element > Element::kFloat; };
  return is_wide(operation.output) || std::ranges::any_of(operation.inputs, is_wide);
}

// The result goes to `host_result`, if there is one, and not to the output's address.
void run_once(Stream& stream, const Operation& operation, double alpha, double beta,
              std::byte* host_result) {
  Task task;
  task.add(host_result == nullptr ? operation.output : View::bytes(nullptr, 0),
           beta == 0 ? Use::kWrite : Use::kUpdate);
  if (operation.reads_inputs(alpha)) {
    for (const View& input : operation.inputs) task.add(input, Use::kRead);
  }
  task.add(View::bytes(operation.workspace), Use::kScratch);
  task.compute = [&](const Arrays& arrays) {
    const auto data = [&](size_t view) {
      return view == 0 && host_result != nullptr ? host_result : arrays.data(view);
    };
    if (needs_double(operation)) {
      compute<double>(operation, operation.arithmetic.in_double, alpha, beta, data);
    } else {
      compute<float>(operation, operation.arithmetic.in_float, alpha, beta, data);
    }
  };
  run_now(stream, task);
}

void run(Stream& stream, const Operation& operation, std::byte* host_result) {
  const auto works = [&] { return stream.device().failure == cudaSuccess; };
  const double alpha = value_of(stream, operation.alpha, 1);
  const double beta = value_of(stream, operation.beta, 0);
  if (operation.pointer_count == 0) return run_once(stream, operation, alpha, beta, host_result);

  for (int64_t index = 0; index < operation.pointer_count && works(); ++index) {
    Operation entry = operation;
    const auto follow = [&](View& view) { view.address = pointer_at(stream, view.address, index); };
    follow(entry.output);
    if (operation.reads_inputs(alpha)) std::ranges::for_each(entry.inputs, follow);
    run_once(stream, entry, alpha, beta, nullptr);
  }
}

void submit(Stream& stream, Operation operation, std::shared_ptr<double> host_result) {
  HEDDLE_ASSERT(operation.arithmetic.in_float && operation.arithmetic.in_double);
  HEDDLE_ASSERT(operation.pointer_count >= 0);
  std::vector<View> inputs = operation.inputs;
  enqueue_deferred(
      stream, std::move(inputs),
      [operation = std::move(operation), cell = std::move(host_result)](Stream& runner) {
        run(runner, operation, reinterpret_cast<std::byte*>(cell.get()));
      });
}

}  // namespace

Arithmetic identity() {
  return Arithmetic([](auto inputs, auto result) { std::ranges::copy(inputs[0], result.begin()); });
}

void enqueue(Stream& stream, Operation operation) {
  if (operation.output.count() != 0) submit(stream, std::move(operation), nullptr);
}

double evaluate(Stream& stream, Operation operation) {
  HEDDLE_ASSERT(operation.output.count() == 1 && operation.pointer_count == 0);
  device::forbid_in_capture(stream);
  const Element element = operation.output.element;
  operation.output = {.element = element};
  const auto cell = std::make_shared<double>();
  submit(stream, std::move(operation), cell);
  device::synchronize_stream(stream);
  return load(element, cell.get());
}

}  // namespace heddle::sim::libraries
