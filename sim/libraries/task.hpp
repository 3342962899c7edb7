// A library's work on a stream, in its most general form: any number of views that are read or
// written, and a function that does the arithmetic.
//
//   Task task;
//   const size_t from = task.add(View::vector(input, Element::kFloat, count), Use::kRead);
//   const size_t to = task.add(View::vector(output, Element::kHalf, count), Use::kWrite);
//   task.compute = [=](const Arrays& arrays) { arrays.write(to, arrays.read<float>(from)); };
//   enqueue(stream, std::move(task));
//
// Exactly the elements of the views are touched. They are checked for alignment, bounds, lifetime,
// races and missing values before `compute` runs. In footprint mode it does not run, and what is
// written becomes unknown. operation.hpp has a shorter form for work with one result.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "sim/device/library.hpp"
#include "sim/libraries/view.hpp"

namespace heddle::sim::libraries {

using device::Use;

struct Operand {
  View view;  // It may be empty.
  Use use = Use::kRead;
  int64_t alignment = 1;  // In bytes, where the library needs more than an element's size.
};

// A result that becomes alpha * value + beta * what it held.
struct Blended {
  View view;
  double alpha = 1;
  double beta = 0;
};

// The memory of a task's operands while it runs. Operands are named by their index.
class Arrays {
 public:
  Arrays(std::span<const Operand> operands, std::vector<std::byte*> data)
      : operands_(operands), data_(std::move(data)) {}

  // The host address of the view's first element. Null if the view is empty or scratch space.
  std::byte* data(size_t operand) const { return data_[operand]; }

  // A packed copy of the elements. T is float or double.
  template <typename T>
  std::vector<T> read(size_t operand) const {
    std::vector<T> room;
    const std::span<const T> values = gather(operands_[operand].view, data_[operand], room);
    if (room.empty()) room.assign(values.begin(), values.end());
    return room;
  }

  // element = alpha * value + beta * element. A beta other than zero needs Use::kUpdate.
  template <typename T>
  void write(size_t operand, const std::vector<T>& values, double alpha = 1,
             double beta = 0) const {
    blend<T>(operands_[operand].view, data_[operand], values, alpha, beta);
  }

 private:
  std::span<const Operand> operands_;
  std::vector<std::byte*> data_;
};

struct Task {
  std::vector<Operand> operands;
  // It runs on the stream, once for each launch of a graph that captured it. So it must own what it
  // captures, and must not throw or block. Operands may overlap: read all, then write.
  std::function<void(const Arrays&)> compute;

  // Returns the operand's index.
  size_t add(const View& view, Use use) {
    operands.push_back({view, use});
    return operands.size() - 1;
  }
  size_t add(const Blended& result) {
    return add(result.view, result.beta == 0 ? Use::kWrite : Use::kUpdate);
  }
};

// Adds the task to the stream, or to its capture, as work named after the present call.
void enqueue(device::Stream& stream, Task task);

// The same for work whose operands depend on values in device memory. `work` makes its tasks when
// the stream gets there, and passes them to `run_now`. `inputs` are the views that it will read, as
// far as they are known.
void enqueue_deferred(device::Stream& stream, std::vector<View> inputs,
                      std::function<void(device::Stream&)> work);

// Alpha or beta: its value or, if `address` is not zero, where on the device the stream reads it.
struct Scalar {
  double value = 0;
  Address address = 0;
  Element element = Element::kFloat;
};

// These access the program's host memory at once, as the running thread.
Scalar read_host_scalar(const void* pointer, Element element);
void write_host_scalar(void* pointer, Element element, double value);

// The functions from here on are for use within work that `stream` is running.

// An input with no values may be one that another agent has yet to write. Letting that agent go
// first reports the race, which is the cause, and not the uninitialised read.
bool should_let_others_go(const device::Stream& stream, const std::vector<View>& inputs);

// Returns false if the device has faulted, now or before.
bool run_now(device::Stream& stream, const Task& task);

// `unknown` stands for a value that footprint mode has not computed.
double value_of(device::Stream& stream, const Scalar& scalar, double unknown);

// Entry `index` of an array of pointers on the device.
Address pointer_at(device::Stream& stream, Address array, int64_t index);

}  // namespace heddle::sim::libraries
