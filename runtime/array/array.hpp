// An Array is a handle to dense, row-major memory on one device. Copies of a handle, and views,
// share the memory.
//
// Calls on arrays push work and return. Only `wait` and `to_vector` block, and they throw whatever
// went wrong on the way to the array. Threads may share memory freely, each through its own handle
// or through one that none of them assigns to.
//
// Members that are built-in operators, such as `reshape` and `+=`, are defined beside those.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/array/shape.hpp"
#include "runtime/base/device.hpp"

namespace heddle::runtime {

class Chunk;
class Runtime;

// What made an array, while gradients are being recorded or a block is being traced.
struct Step {
  enum class Kind : uint8_t { kRecorded, kTraced };

  explicit Step(Kind step_kind) : kind(step_kind) {}
  virtual ~Step() = default;

  const Kind kind;
};

struct Origin {
  std::shared_ptr<Step> step;
  int output = 0;

  bool is(Step::Kind kind) const { return step && step->kind == kind; }
};

class Array {
 public:
  Array() = default;  // Refers to nothing, and can only be assigned to.
  Array(const Array&) = default;
  Array(Array&&) = default;
  // Points the handle elsewhere. On a temporary, as in `x.rows(0, 1) = y`, that would change
  // nothing, so it does not compile: use `assign`.
  Array& operator=(const Array&) & = default;
  Array& operator=(Array&&) & = default;

  template <typename T = float>
  static Array from_vector(Runtime& runtime, std::vector<T> values, const Shape& shape,
                           Device device = Device::gpu()) {
    const auto owner = std::make_shared<std::vector<T>>(std::move(values));
    return from_bytes(runtime, {owner, owner->data()}, owner->size() * sizeof(T),
                      {shape, DTypeOf<T>::value}, device);
  }

  bool defined() const { return chunk_ != nullptr; }
  const Type& type() const { return type_; }
  const Shape& shape() const { return type_.shape; }
  DType dtype() const { return type_.dtype; }
  int64_t size() const { return type_.shape.size(); }
  Device device() const;
  Runtime& runtime() const;

  // Views. `reshape` takes -1 for one extent that follows from the others.
  Array reshape(const Extents& extents) const;
  Array rows(int64_t begin, int64_t end) const;

  // Copies, to new memory.
  Array copy() const { return copy_to(device()); }
  Array copy_to(Device device) const;

  // Changes in place, seen through every handle. They are not recorded for gradients. `assign`
  // takes an array of the same type on any device; the others broadcast `other`.
  void assign(const Array& source) const;
  const Array& operator+=(const Array& other) const;
  const Array& operator-=(const Array& other) const;
  const Array& operator*=(const Array& other) const;

  void wait() const;

  template <typename T = float>
  std::vector<T> to_vector() const {
    prepare_to_read(DTypeOf<T>::value);
    std::vector<T> values(static_cast<size_t>(size()));
    read_bytes(std::as_writable_bytes(std::span(values)));
    return values;
  }

  // From now on `backward` leaves a gradient for this handle and its later copies.
  void attach_gradient();
  // What the last `backward` that reached this array left; zeros before that.
  Array gradient() const;
  // The same memory, cut off from what is recorded.
  Array detach() const;

  // The rest is internal.
  Array(std::shared_ptr<Chunk> chunk, size_t offset, const Type& type, Origin origin = {})
      : chunk_(std::move(chunk)), offset_(offset), type_(type), origin_(std::move(origin)) {}

  // An array that the caller must push a write to before anything reads it.
  static Array unwritten(Runtime& runtime, Device device, const Type& type);

  // Keeps `data` until it has been copied.
  static Array from_bytes(Runtime& runtime, std::shared_ptr<const void> data, size_t bytes,
                          const Type& type, Device device);
  // Copies all `type().bytes()` to the host, and waits for that.
  void read_bytes(std::span<std::byte> destination) const;

  Chunk& chunk() const;
  size_t offset() const { return offset_; }
  const Origin& origin() const { return origin_; }
  Array with_origin(Origin origin) const { return {chunk_, offset_, type_, std::move(origin)}; }
  Array view(size_t offset, const Type& type) const { return {chunk_, offset_ + offset, type}; }
  bool shares_memory() const { return chunk_.use_count() > 1; }

 private:
  void prepare_to_read(DType dtype) const;

  std::shared_ptr<Chunk> chunk_;
  size_t offset_ = 0;
  Type type_;
  Origin origin_;
};

using Arrays = std::vector<Array>;

}  // namespace heddle::runtime
