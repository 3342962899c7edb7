// Arrays as memory: making them, and moving their bytes.
#include "runtime/array/array.hpp"

#include "runtime/array/chunk.hpp"
#include "runtime/array/invoke.hpp"

namespace heddle::runtime {
namespace {

void copy_bytes(void* to, const void* from, size_t bytes, Stream& stream) {
  if (bytes == 0 || to == from) return;
  check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream.handle()),
             "cudaMemcpyAsync");
}

Request transfer(const char* name, Device device, std::vector<Use> uses) {
  return {.name = name, .lane = Lane::kCopy, .device = device.ordinal(), .uses = std::move(uses)};
}

// A copy is an operator too, so that it can be recorded and traced.
class CopyTo final : public Operator {
 public:
  explicit CopyTo(Device device) : Operator("copy_to", Form::kOwnPush), device_(device) {}

  Types infer(const Types& inputs) const override { return inputs; }
  Device result_device(Device /*input*/) const override { return device_; }

  Arrays push(const Arrays& inputs, const Types& outputs) const override {
    Array result = Array::unwritten(inputs[0].runtime(), device_, outputs[0]);
    push_copy(inputs[0], result);
    return {result};
  }

  Arrays gradient(const Backward& pass) const override {
    return {pass.output_gradients[0].copy_to(pass.inputs[0].device())};
  }

 private:
  Device device_;
};

}  // namespace

void push_copy(const Array& from, const Array& to) {
  const Operand source(from);
  const Operand target(to);
  Request request = transfer("copy", to.device().is_gpu() ? to.device() : from.device(),
                             {source.read(), target.write()});
  if (from.device() == to.device() && to.device().is_gpu()) request.lane = Lane::kCompute;
  to.runtime().engine().push(std::move(request), [source, target](Run& run) {
    target.buffer->allocate(*run.stream, "a copy");
    copy_bytes(target.data(), source.data(), target.type.bytes(), *run.stream);
  });
}

Array Array::unwritten(Runtime& runtime, Device device, const Type& type) {
  return {std::make_shared<Chunk>(runtime, device, type.bytes()), 0, type};
}

Array Array::from_bytes(Runtime& runtime, std::shared_ptr<const void> data, size_t bytes,
                        const Type& type, Device device) {
  if (bytes != type.bytes()) {
    reject("an array of ", type, " takes ", type.shape.size(), " values, and got ",
           bytes / size_of(type.dtype));
  }
  Array result = unwritten(runtime, device, type);
  const Operand target(result);
  runtime.engine().push(transfer("copy from the host", device, {target.write()}),
                        [target, data = std::move(data)](Run& run) {
                          target.buffer->allocate(*run.stream, "a copy");
                          copy_bytes(target.data(), data.get(), target.type.bytes(), *run.stream);
                          run.stream->synchronize();  // `data` dies with this body.
                        });
  return result;
}

Chunk& Array::chunk() const {
  if (!chunk_) reject("this array is undefined: nothing was assigned to it");
  return *chunk_;
}

Device Array::device() const {
  return chunk().device;
}

Runtime& Array::runtime() const {
  return chunk().runtime();
}

Array Array::copy_to(Device device) const {
  return invoke(std::make_shared<CopyTo>(device), {*this})[0];
}

void Array::assign(const Array& source) const {
  source.chunk();  // Throws if it is undefined.
  if (source.type() != type_) reject("cannot assign ", source.type(), " to ", type_);
  push_copy(prepare_change(*this, source), *this);
}

void Array::wait() const {
  runtime().engine().wait(Operand(*this).buffer->variable);
}

// An array that could not be allocated must throw its own error before the host tries the same.
void Array::prepare_to_read(DType dtype) const {
  if (dtype != type_.dtype) reject("cannot read an array of ", type_, " as ", name_of(dtype));
  constexpr size_t kLarge = size_t{1} << 20;
  if (type_.bytes() >= kLarge) wait();
}

void Array::read_bytes(std::span<std::byte> destination) const {
  if (destination.size() != type_.bytes()) {
    reject("cannot read an array of ", type_, " into ", destination.size(), " bytes");
  }
  const Operand source(*this);
  Engine& engine = runtime().engine();
  engine.push_and_wait(transfer("copy to the host", device(), {source.read()}), [&](Run& run) {
    copy_bytes(destination.data(), source.data(), destination.size(), *run.stream);
  });
}

}  // namespace heddle::runtime
