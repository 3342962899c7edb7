#include "runtime/array/invoke.hpp"

#include "runtime/array/chunk.hpp"
#include "runtime/array/mode.hpp"
#include "runtime/array/record.hpp"
#include "runtime/base/defects.hpp"

namespace heddle::runtime {
namespace {

class Adhoc final : public Operator {
 public:
  Adhoc(const char* name, std::function<void(const Launch&)> forward)
      : Operator(name), forward_(std::move(forward)) {}

  Types infer(const Types& /*inputs*/) const override { return {}; }
  void forward(const Launch& launch) const override { forward_(launch); }

 private:
  std::function<void(const Launch&)> forward_;
};

struct Withdraw {
  void operator()(Pool* pool) const { pool->withdraw(bytes); }
  size_t bytes;
};

// Scratch space counts as announced until its operation has run or been skipped.
std::unique_ptr<Pool, Withdraw> announce_workspace(Runtime& runtime, Pool& pool, size_t bytes) {
  if (bytes == 0) return nullptr;
  if (pool.announce(bytes)) runtime.engine().settle();
  return {&pool, Withdraw{bytes}};
}

void check_same_place(const Array& first, const Array& other) {
  if (&other.runtime() != &first.runtime()) reject("its arrays belong to different runtimes");
  if (other.device() != first.device()) {
    reject("its arrays are on ", first.device(), " and ", other.device(), "; use copy_to");
  }
}

Arrays run_now(const OperatorPtr& op, const Arrays& inputs, const Types& types) {
  const Operator::Form form = op->form(this_mode.training);
  if (form == Operator::Form::kView) return {inputs[0].view(0, types[0])};
  if (form == Operator::Form::kOwnPush) return op->push(inputs, types);
  Arrays outputs;
  outputs.reserve(types.size());
  for (const Type& type : types) {
    outputs.push_back(Array::unwritten(inputs[0].runtime(), inputs[0].device(), type));
  }
  push_forward(op, inputs, outputs);
  return outputs;
}

}  // namespace

Operand::Operand(const Array& array)
    : buffer(&array.chunk().buffer()), offset(array.offset()), type(array.type()) {
  if (array.origin().is(Step::Kind::kTraced)) {
    reject("a hybridized block cannot read its inputs' values, change them in place or keep them");
  }
}

Use Operand::read() const {
  return {&buffer->variable, Access::kRead};
}

Use Operand::write() const {
  const bool whole = type.bytes() == buffer->allocation.bytes;
  return {&buffer->variable, whole ? Access::kOverwrite : Access::kWrite};
}

void* Operand::data() const {
  return buffer->at(offset);
}

Types types_of(const Arrays& arrays) {
  Types types;
  types.reserve(arrays.size());
  for (const Array& array : arrays) types.push_back(array.type());
  return types;
}

Types check_call(const Operator& op, const Arrays& inputs) {
  try {
    if (inputs.empty()) reject("got no input");
    for (const Array& input : inputs) check_same_place(inputs[0], input);
    const Operator::Form form = op.form(this_mode.training);
    const bool launches = form == Operator::Form::kKernel || form == Operator::Form::kInPlace;
    if (launches && !inputs[0].device().is_gpu()) {
      reject("computes only on a GPU, and its arrays are on the host; use copy_to");
    }
    return op.infer(types_of(inputs));
  } catch (const InvalidArgument& error) {
    reject(op.name(), ": ", error.what());
  }
}

Arrays invoke(const OperatorPtr& op, const Arrays& inputs) {
  const Types types = check_call(*op, inputs);
  if (this_mode.tracer != nullptr) return this_mode.tracer->add(op, inputs, types);
  if (op->form(this_mode.training) == Operator::Form::kComposite) return op->push(inputs, types);
  Arrays outputs = run_now(op, inputs, types);
  if (this_mode.recording) record(op, inputs, outputs);
  return outputs;
}

void push_forward(const OperatorPtr& op, const Arrays& inputs, const Arrays& outputs) {
  const Array& anchor = outputs.empty() ? inputs.at(0) : outputs[0];
  Runtime& runtime = anchor.runtime();
  Storage& storage = runtime.storage(anchor.device());
  const bool training = this_mode.training;
  Request request{.name = op->name(), .lane = Lane::kCompute, .device = anchor.device().ordinal()};
  std::vector<Operand> operands;
  operands.reserve(inputs.size() + outputs.size());
  request.uses.reserve(operands.capacity());
  for (const Array& input : inputs) {
    const bool updated = op->updates(operands.size(), training);
    if (updated && input.chunk().read_only) reject(op->name(), ": would update a read-only array");
    request.uses.push_back(operands.emplace_back(input).read());
    if (updated) request.uses.back().access = Access::kWrite;
  }
  for (const Array& output : outputs) {
    request.uses.push_back(operands.emplace_back(output).write());
    if (planted(Defect::kWriteDeclaredRead) && !inputs.empty() &&
        &output.chunk() == &inputs[0].chunk()) {
      request.uses.back().access = Access::kRead;
    }
  }
  auto workspace = announce_workspace(runtime, storage.pool, op->workspace(types_of(inputs)));
  request.lingers = !workspace;
  request.body_memory = {std::as_bytes(std::span(operands)),
                         std::span(reinterpret_cast<const std::byte*>(op.get()), sizeof(Operator))};

  runtime.engine().push(std::move(request), [op, &runtime, &storage, training,
                                             count = inputs.size(), operands = std::move(operands),
                                             workspace = std::move(workspace)](Run& run) {
    std::vector<Tensor> tensors;
    tensors.reserve(operands.size());
    for (const Operand& operand : operands) {
      if (tensors.size() >= count) operand.buffer->allocate(*run.stream, op->name());
      tensors.push_back({operand.type, operand.data(), operand.buffer->variable.last_write()});
    }
    const std::span<const Tensor> all(tensors);
    op->forward(
        {runtime, *run.stream, storage.scratch, training, all.first(count), all.subspan(count)});
    check_cuda(cudaGetLastError(), op->name());
  });
}

void push_launch(const char* name, const Arrays& inputs, const Arrays& outputs,
                 std::function<void(const Launch&)> forward) {
  push_forward(std::make_shared<Adhoc>(name, std::move(forward)), inputs, outputs);
}

Array compute(const char* name, const Arrays& inputs, const Type& output,
              std::function<void(const Launch&)> forward) {
  if (!inputs.at(0).device().is_gpu()) reject(name, ": computes only on a GPU; use copy_to");
  Array result = Array::unwritten(inputs[0].runtime(), inputs[0].device(), output);
  push_launch(name, inputs, {result}, std::move(forward));
  return result;
}

Array prepare_change(const Array& target, const Array& source) {
  if (&target.runtime() != &source.runtime()) reject("the arrays belong to different runtimes");
  if (this_mode.tracer != nullptr) reject("a hybridized block cannot change an array in place");
  if (target.chunk().read_only) reject("a user-defined operator cannot change its inputs");
  if (this_mode.recording && (wants_gradient(target) || wants_gradient(source))) {
    reject("a change in place cannot be recorded; make a new array, or stop recording first");
  }
  ++target.chunk().version;
  const bool overlap = &target.chunk() == &source.chunk() &&
                       source.offset() < target.offset() + target.type().bytes() &&
                       target.offset() < source.offset() + source.type().bytes();
  const bool same = source.offset() == target.offset() && source.type() == target.type();
  return overlap && !same ? source.copy() : source;
}

}  // namespace heddle::runtime
