// The handles by which a program names streams, events, graphs and the like.
//
// A handle is a number that depends only on how many of its kind came before. It is never reused
// and its object is kept, so that pending work may point at it and a stale handle is
// known for what it is.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sim/base/assert.hpp"
#include "sim/core/world.hpp"
#include "sim/device/checks/detectors.hpp"
#include "sim/device/error.hpp"

namespace heddle::sim::device {

enum class HandleKind : uint8_t {
  kStream,
  kEvent,
  kKernel,
  kModule,
  kMemoryPool,
  kGraph,
  kGraphNode,
  kExecutableGraph,
  kContext,
  kArray,
  kMipmappedArray,
  kTexture,
  kSurface,
  kFirstFree,  // For the libraries above the device.
};

// The base of every object that a program names by a handle.
class Handled {
 public:
  template <typename Handle>
  Handle handle() const {
    return reinterpret_cast<Handle>(handle_);
  }
  // Its place among those of its kind, from 0.
  uint32_t index() const { return static_cast<uint32_t>(handle_) / kSpacing; }

  bool destroyed() const { return destroyed_; }
  void destroy() {
    HEDDLE_ASSERT(handle_ != 0);
    destroyed_ = true;
    destroyer_ = scheduler().current().id();
    destroyed_at_ = sites().here();
  }

 private:
  template <typename T>
  friend class HandleTable;
  // Handles are aligned like pointers, and lie where nothing is mapped.
  static constexpr Address kFirst = Address{15} << 40;
  static constexpr uint32_t kSpacing = 16;

  Address handle_ = 0;
  bool destroyed_ = false;
  AgentId destroyer_{};
  SiteId destroyed_at_ = SiteId::kNone;
};

template <typename T>
class HandleTable {
 public:
  // `noun` is for reports. `invalid` is what a call returns for a bad handle.
  HandleTable(HandleKind kind, const char* noun, cudaError_t invalid)
      : first_(Handled::kFirst + (static_cast<Address>(kind) << 32)),
        noun_(noun),
        invalid_(invalid) {}

  template <typename... Arguments>
  T& create(Arguments&&... arguments) {
    T& object = *objects_.emplace_back(std::make_unique<T>(std::forward<Arguments>(arguments)...));
    object.handle_ = first_ + (objects_.size() - 1) * Handled::kSpacing;
    return object;
  }

  // The object, destroyed or not. Null if the handle never named one.
  T* find(const void* handle) const {
    const Address offset = reinterpret_cast<Address>(handle) - first_;
    const bool known =
        offset % Handled::kSpacing == 0 && offset / Handled::kSpacing < objects_.size();
    return known ? objects_[offset / Handled::kSpacing].get() : nullptr;
  }

  // Fails the call unless the handle is live. CUDA promises to notice only a null handle, so any
  // other bad one is also a finding.
  T& get(const void* handle) const {
    T* object = find(handle);
    if (object != nullptr && !object->destroyed_) return *object;
    if (object != nullptr) {
      checks::report_destroyed_handle(noun_, handle, object->destroyer_, object->destroyed_at_);
    } else if (handle != nullptr) {
      checks::report_unknown_handle(noun_, handle);
    }
    fail(invalid_);
  }

  const std::vector<std::unique_ptr<T>>& all() const { return objects_; }

 private:
  Address first_;
  const char* noun_;
  cudaError_t invalid_;
  std::vector<std::unique_ptr<T>> objects_;
};

}  // namespace heddle::sim::device
