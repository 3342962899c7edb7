// The interface of an operator. An instance holds its parsed attributes and never changes, so one
// instance serves any number of calls, threads and graphs.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/array/array.hpp"
#include "runtime/engine/stream.hpp"

namespace heddle::runtime {

class Scratch;

// An array as a kernel sees it.
struct Tensor : Type {
  void* data = nullptr;
  Mark written;  // Differs whenever the values at `data` may. Empty for one inside a graph.

  float* floats() const { return static_cast<float*>(data); }
};

// What `Operator::forward` is given. Its inputs are ready on the stream, and its outputs allocated.
struct Launch {
  Runtime& runtime;
  Stream& stream;
  Scratch& scratch;
  bool training;
  std::span<const Tensor> inputs;
  std::span<const Tensor> outputs;

  cudaStream_t cuda_stream() const;
};

// What `Operator::gradient` is given.
struct Backward {
  Arrays inputs;
  Arrays outputs;
  Arrays output_gradients;
  std::vector<bool> wanted;  // For each input.
  bool training = false;     // At the time of the forward call.
};

class Operator {
 public:
  enum class Form : uint8_t {
    kKernel,     // `forward` enqueues GPU work.
    kInPlace,    // Likewise, and its output may lie just where an input of the same type does.
    kView,       // Its output is its input under another shape.
    kOwnPush,    // `push` gives the engine operations of its own.
    kComposite,  // `push` invokes other operators, which record their own gradients.
  };

  explicit Operator(const char* name, Form form = Form::kKernel) : name_(name), form_(form) {}
  virtual ~Operator() = default;

  const char* name() const { return name_; }
  virtual Form form(bool /*training*/) const { return form_; }

  // The types of the outputs. Throws InvalidArgument for inputs that it cannot take.
  virtual Types infer(const Types& inputs) const = 0;
  // The shape that input `index` must have beside this first input, if that follows: a weight's.
  virtual std::optional<Shape> parameter_shape(size_t index, const Shape& data) const;
  virtual Device result_device(Device input) const { return input; }
  // Whether it also writes this input, as batch norm does its moving averages.
  virtual bool updates(size_t input, bool training) const;
  // Scratch bytes that `forward` cannot do without.
  virtual size_t workspace(const Types& inputs) const;

  // In a hybridized block it may be recorded as part of a CUDA graph, and then not be called again:
  // so it only enqueues work, which depends on nothing but the launch.
  virtual void forward(const Launch& launch) const;
  virtual Arrays push(const Arrays& inputs, const Types& outputs) const;

  // One array for each input; undefined where it is zero or not wanted.
  virtual Arrays gradient(const Backward& pass) const;

 private:
  const char* name_;
  Form form_;
};

using OperatorPtr = std::shared_ptr<const Operator>;

// Checks for `infer`.
void expect_count(const Types& inputs, size_t count);
void expect_floats(const Types& inputs, size_t count);
void expect_shape(const char* what, const Shape& actual, const Shape& expected);
// Holds the inputs after the first to `op.parameter_shape`.
void expect_parameters(const Operator& op, const Types& inputs,
                       std::initializer_list<const char*> names);

}  // namespace heddle::runtime
