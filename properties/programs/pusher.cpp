#include "properties/programs/pusher.hpp"

#include <algorithm>

#include "properties/programs/model.hpp"
#include "runtime/array/invoke.hpp"
#include "runtime/array/mode.hpp"

namespace heddle::programs {
namespace {

using namespace heddle::runtime;

Array prefix(const Array& array, int64_t length) {
  return array.rows(0, std::min(length, array.size()));
}

Array on(Device device, const Array& array) {
  return array.device() == device ? array : array.copy_to(device);
}

Array on_gpu(const Array& array) {
  return on(Device::gpu(array.device().ordinal()), array);
}

// Both cut to the shorter, and on one GPU.
Arrays side_by_side(const Array& a, const Array& b) {
  const Array left = on_gpu(prefix(a, b.size()));
  return {left, on(left.device(), prefix(b, a.size()))};
}

class UserCode final : public CustomOperator {
 public:
  UserCode(Flavour flavour, int index) : flavour_(flavour), index_(index) {}

  static Array call(Flavour flavour, int index, const Arrays& inputs) {
    return call_custom(std::make_shared<UserCode>(flavour, index), inputs)[0];
  }

  const char* name() const override { return "generated user code"; }

  Arrays forward(const Arrays& inputs) const override {
    if (flavour_ == Flavour::kNestsAThrower) return {call(Flavour::kThrows, index_, inputs)};
    const bool nests = flavour_ == Flavour::kNests || flavour_ == Flavour::kNestsAndWaits;
    const Array result = nests ? call(Flavour::kPlain, index_, inputs) : inputs[0] + inputs[1] + 1;
    if (flavour_ == Flavour::kThrows) throw UserError(index_);
    if (flavour_ == Flavour::kWaitsForAll) result.runtime().wait_all();
    if (flavour_ != Flavour::kWaits && flavour_ != Flavour::kNestsAndWaits) return {result};
    return {Array::from_vector(result.runtime(), result.to_vector(), result.shape())};
  }

  Arrays backward(const Backward& pass) const override {
    return {pass.output_gradients[0], pass.output_gradients[0]};
  }

 private:
  Flavour flavour_;
  int index_;
};

// A built-in operator as its author would write it, with a workspace of any size.
class Stage final : public Operator {
 public:
  Stage(const Instruction& step, int index) : Operator("stage"), step_(step), index_(index) {}

  Types infer(const Types& inputs) const override { return inputs; }

  size_t workspace(const Types& inputs) const override {
    return step_.asks_too_much() ? size_t{1} << 45
                                 : inputs[0].bytes() + step_.number * size_t{4096};
  }

  void forward(const Launch& launch) const override {
    const Tensor& x = launch.inputs[0];
    const auto copy = [&](void* to, const void* from) {
      check_cuda(cudaMemcpyAsync(to, from, x.bytes(), cudaMemcpyDefault, launch.cuda_stream()),
                 "cudaMemcpyAsync");
    };
    try {
      const Scratch::Lease lease(launch.scratch, workspace({x}), launch.stream);
      void* far_end = lease.at(workspace({x}) - x.bytes());
      copy(far_end, x.data);
      copy(launch.outputs[0].data, far_end);
    } catch (const OutOfMemory&) {
      // The model expects this one, and tells errors apart by their instruction.
      if (step_.asks_too_much()) throw UserError(index_);
      throw;
    }
  }

 private:
  Instruction step_;
  int index_;
};

Arrays running_sums(const Arrays& data_and_start) {
  const auto step = [](const Arrays& rows, const Arrays& totals) {
    const Array total = rows[0] + totals[0];
    return LoopResult{{total}, {total}};
  };
  return foreach(step, {data_and_start[0]}, {data_and_start[1]}).outputs;
}

}  // namespace

std::vector<float> Pusher::run(const Instruction& step, int index, const SharedArrays& shared) {
  Array& first = slots_.at(step.first);
  switch (step.verb) {
    case Verb::kRead:
      return first.defined() ? first.to_vector() : std::vector<float>();
    case Verb::kWait:
      if (first.defined()) first.wait();
      break;
    case Verb::kWaitAll:
      runtime_.wait_all();
      break;
    case Verb::kEmptyCache:
      runtime_.empty_cache();
      break;
    case Verb::kDrop:
      first = {};
      break;
    case Verb::kShare:
      share(step, shared);
      break;
    case Verb::kAddInPlace:
    case Verb::kAssign:
      change(step);
      break;
    default:
      slots_.at(step.target) = make(step, index);
  }
  return {};
}

Array Pusher::get(int slot) {
  Array& found = slots_.at(slot);
  if (!found.defined()) found = full(runtime_, {kLengths.at(slot)}, static_cast<float>(slot + 1));
  return found;
}

Array Pusher::make(const Instruction& step, int index) {
  if (step.verb == Verb::kFill) {
    return full(runtime_, {step.length()}, static_cast<float>(step.number + 1));
  }
  if (step.verb == Verb::kUpload) {
    std::vector<float> values(step.length());
    for (size_t at = 0; at < values.size(); ++at) values[at] = static_cast<float>(at % 7);
    return Array::from_vector(runtime_, std::move(values), {step.length()});
  }
  const Array a = get(step.first);
  switch (step.verb) {
    case Verb::kAdd: {
      const Arrays pair = side_by_side(a, get(step.second));
      return pair[0] + pair[1];
    }
    case Verb::kScale:
      return 2 * on_gpu(a);
    case Verb::kView:
      return a.rows(step.number % a.size(), a.size());
    case Verb::kSum:
      if (a.size() < 4) return sum(on_gpu(a));
      return sum(prefix(on_gpu(a), a.size() / 4 * 4).reshape({2, -1, 2}), {0, 2});
    case Verb::kTopK: {
      const Array part = on_gpu(prefix(a, kSortedPrefix));
      return topk(part, std::min<int64_t>(part.size(), step.number + 1)).values;
    }
    case Verb::kStage:
      return invoke(std::make_shared<Stage>(step, index), {on_gpu(a)})[0];
    case Verb::kCustom:
      return UserCode::call(step.flavour(), index, side_by_side(a, get(step.second)));
    case Verb::kGradient:
      return gradient(on_gpu(a), step.number);
    case Verb::kHybrid:
      return block(step.number % 2 == 1)(on_gpu(a));
    case Verb::kLoop:
      return loop(on_gpu(prefix(a, kLoopedPrefix)), step.number);
    default: {
      const std::array devices = {Device::gpu(), Device::host(),
                                  Device::gpu(runtime_.gpu_count() - 1)};
      return a.copy_to(devices.at(step.number % devices.size()));
    }
  }
}

void Pusher::change(const Instruction& step) {
  const Array a = get(step.first);
  const Array b = get(step.second);
  const Array target = prefix(a, b.size());
  if (step.verb == Verb::kAssign) return target.assign(prefix(b, a.size()));
  const Arrays pair = side_by_side(a, b);
  if (!a.device().is_gpu()) return target.assign(pair[0] + pair[1]);
  target += pair[1];
}

void Pusher::share(const Instruction& step, const SharedArrays& shared) {
  const Array& target = shared.at(step.target % 2);
  const Array& other = shared.at(1 - step.target % 2);
  if (step.number % 3 == 1) return target.assign(other);
  target += step.number % 3 == 0 ? other : full(runtime_, {1}, static_cast<float>(step.number));
}

Array Pusher::gradient(const Array& at, int number) {
  Array x = at;
  x.attach_gradient();
  const Recording recording;
  if (number % 3 == 0) backward(x * x + x);
  if (number % 3 == 1) backward(UserCode::call(Flavour::kPlain, 0, {x, x}));
  if (number % 3 == 2) backward(block(false)(x));
  return x.gradient();
}

Array Pusher::loop(const Array& data, int number) {
  const ModeGuard mode({.recording = number / 2 % 2 == 1});
  const Arrays inputs = {data, zeros(runtime_, {1}, data.device())};
  if (number % 2 == 0) return running_sums(inputs)[0].reshape({-1});
  if (!loop_) {
    loop_ = function_block(running_sums);
    loop_->hybridize();
  }
  return loop_->run(inputs)[0].reshape({-1});
}

Block& Pusher::block(bool static_alloc) {
  BlockPtr& block = blocks_.at(static_alloc ? 1 : 0);
  if (!block) {
    block = function_block([](const Arrays& x) { return Arrays{relu(2 * x[0] + 1) + x[0]}; });
    block->hybridize({.static_alloc = static_alloc});
  }
  return *block;
}

}  // namespace heddle::programs
