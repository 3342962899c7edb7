// One call is an asynchronous operation that holds the real variables. The user's code works on the
// same memory under fresh ones, and a last operation on those completes the outer one.
#include "runtime/operators/custom.hpp"

#include "runtime/array/chunk.hpp"
#include "runtime/array/invoke.hpp"
#include "runtime/array/mode.hpp"
#include "runtime/base/defects.hpp"
#include "runtime/operators/functions.hpp"

namespace heddle::runtime {
namespace {

using UserCode = std::function<Arrays(const Arrays&)>;

class UserCall {
 public:
  UserCall(const char* name, UserCode code, bool training, Runtime& runtime, Device device,
           Completion completion)
      : scope_(runtime.engine()),
        name_(name),
        code_(std::move(code)),
        training_(training),
        runtime_(runtime),
        device_(device),
        completion_(completion) {}

  void borrow(const Operand& operand, bool is_input, Mark ready) {
    auto chunk = std::make_shared<Chunk>(runtime_, device_,
                                         std::make_unique<Buffer>(*operand.buffer, ready));
    chunk->read_only = is_input;
    (is_input ? inputs_ : outputs_).emplace_back(std::move(chunk), operand.offset, operand.type);
  }

  void run() {
    scope_.enter([this] {
      const ModeGuard mode({.training = training_});
      std::shared_ptr<Failure> thrown;
      try {
        deliver(code_(inputs_));
      } catch (...) {
        thrown = std::make_shared<Failure>(Failure{std::current_exception()});
      }
      finish(std::move(thrown));
      inputs_.clear();
      outputs_.clear();
    });
  }

 private:
  void deliver(const Arrays& results) {
    if (results.size() != outputs_.size()) {
      reject(name_, " should return ", outputs_.size(), " arrays, and returned ", results.size());
    }
    for (size_t index = 0; index < results.size(); ++index) {
      if (!results[index].defined() || results[index].type() != outputs_[index].type()) {
        reject("result ", index, " of ", name_, " should be ", outputs_[index].type(), ", and is ",
               results[index].defined() ? to_string(results[index].type()) : "undefined");
      }
      outputs_[index].assign(results[index]);
    }
  }

  void finish(std::shared_ptr<Failure> thrown) {
    Request request{.name = "finish a user-defined operator",
                    .lane = Lane::kCompute,
                    .device = device_.ordinal(),
                    .never_skipped = !planted(Defect::kSkipCompletion)};
    for (const Arrays* arrays : {&outputs_, &inputs_}) {
      for (const Array& array : *arrays) {
        request.uses.push_back({&array.chunk().buffer().variable, Access::kWrite});
        array.chunk().expired = true;
      }
    }
    runtime_.engine().push(std::move(request),
                           [done = completion_, thrown = std::move(thrown)](Run& run) {
                             done(thrown ? thrown : run.inherited, run.stream->mark());
                           });
  }

  Engine::Nested scope_;  // First, so that it stays open until the user's code is destroyed.
  const char* name_;
  UserCode code_;
  bool training_;
  Runtime& runtime_;
  Device device_;
  Completion completion_;
  Arrays inputs_;
  Arrays outputs_;
};

Arrays push_user_code(const char* name, const Arrays& inputs, const Types& types, bool training,
                      UserCode code) {
  Runtime& runtime = inputs[0].runtime();
  const Device device = inputs[0].device();
  if (!device.is_gpu()) reject(name, ": its arrays are on the host; use copy_to");
  Request request{
      .name = name, .lane = Lane::kCompute, .device = device.ordinal(), .asynchronous = true};
  std::vector<Operand> operands;
  for (const Array& input : inputs) request.uses.push_back(operands.emplace_back(input).read());
  Arrays outputs;
  for (const Type& type : types) {
    outputs.push_back(Array::unwritten(runtime, device, type));
    request.uses.push_back(operands.emplace_back(outputs.back()).write());
  }
  runtime.engine().push(std::move(request), [=, &runtime, count = inputs.size(),
                                             code = std::move(code)](Run& run) mutable {
    for (size_t index = count; index < operands.size(); ++index) {
      operands[index].buffer->allocate(*run.stream, name);
    }
    auto call = std::make_shared<UserCall>(name, std::move(code), training, runtime, device,
                                           run.completion);
    const Mark ready = run.stream->mark();
    for (size_t index = 0; index < operands.size(); ++index) {
      call->borrow(operands[index], index < count, ready);
    }
    if (runtime.engine().kind() == EngineKind::kNaive) return call->run();
    runtime.user_threads().run([call = std::move(call)] { call->run(); });
  });
  return outputs;
}

// Runs the user's backward pass on `lent`: the inputs, the outputs and their gradients, in a row.
Arrays run_backward(const CustomOperator& op, const Arrays& lent, const std::vector<bool>& wanted) {
  const auto outputs = lent.begin() + std::ssize(wanted);
  const auto gradients = outputs + (lent.end() - outputs) / 2;
  const Arrays all = op.backward({{lent.begin(), outputs},
                                  {outputs, gradients},
                                  {gradients, lent.end()},
                                  wanted,
                                  this_mode.training});
  if (all.size() != wanted.size()) {
    reject(op.name(), " should return ", wanted.size(), " gradients, and returned ", all.size());
  }
  Arrays results;
  for (size_t index = 0; index < all.size(); ++index) {
    if (!wanted[index]) continue;
    const Array& input = lent[index];
    results.push_back(all[index].defined() ? all[index]
                                           : zeros(input.runtime(), input.shape(), input.device()));
  }
  return results;
}

class Custom final : public Operator {
 public:
  explicit Custom(std::shared_ptr<const CustomOperator> op)
      : Operator(op->name(), Form::kOwnPush), op_(std::move(op)) {}

  Types infer(const Types& inputs) const override { return op_->infer(inputs); }

  Arrays push(const Arrays& inputs, const Types& outputs) const override {
    return push_user_code(name(), inputs, outputs, this_mode.training,
                          [op = op_](const Arrays& lent) { return op->forward(lent); });
  }

  Arrays gradient(const Backward& pass) const override {
    Arrays lent = pass.inputs;
    lent.insert(lent.end(), pass.outputs.begin(), pass.outputs.end());
    lent.insert(lent.end(), pass.output_gradients.begin(), pass.output_gradients.end());
    Types types;
    for (size_t index = 0; index < pass.inputs.size(); ++index) {
      if (pass.wanted[index]) types.push_back(pass.inputs[index].type());
    }
    const Arrays computed = push_user_code(name(), lent, types, pass.training,
                                           [op = op_, wanted = pass.wanted](const Arrays& arrays) {
                                             return run_backward(*op, arrays, wanted);
                                           });
    Arrays results;
    auto next = computed.begin();
    for (const bool wanted : pass.wanted) results.push_back(wanted ? *next++ : Array());
    return results;
  }

 private:
  std::shared_ptr<const CustomOperator> op_;
};

}  // namespace

Arrays CustomOperator::backward(const Backward& /*pass*/) const {
  reject(name(), " has no backward pass");
}

Arrays call_custom(std::shared_ptr<const CustomOperator> op, const Arrays& inputs) {
  if (!op) reject("call_custom got no operator");
  return invoke(std::make_shared<Custom>(std::move(op)), inputs);
}

}  // namespace heddle::runtime
