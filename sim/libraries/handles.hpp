// The handles and descriptors of all libraries, in one table that the world owns.
//
// A front declares each type of handle once, with the value that stands behind it:
//
//   inline constexpr HandleType<cudnnHandle_t, Context> kHandles{"cuDNN handle"};
//
// As with the device's handles, a value never moves and outlives its handle. Using a handle that
// is destroyed, invented or of another type is a finding, and fails the call.
#pragma once

#include <any>
#include <utility>

#include "sim/device/handles.hpp"

namespace heddle::sim::libraries {

// What a bad handle throws. No other part of a library's call fails with this code.
inline constexpr cudaError_t kBadHandleError = cudaErrorInitializationError;

struct HandleEntry : device::Handled {
  std::any value;
};

// The entries of one type of handle. `type` tells types apart, and `noun` names it in reports.
device::HandleTable<HandleEntry>& entries_of(const void* type, const char* noun);

template <typename Handle, typename Value>
class HandleType {
 public:
  explicit constexpr HandleType(const char* noun) : noun_(noun) {}
  HandleType(const HandleType&) = delete;  // Its address identifies the type.
  HandleType& operator=(const HandleType&) = delete;

  Handle create() const {
    std::any value = std::make_any<Value>();  // First, since a constructor may fail the call.
    HandleEntry& entry = entries_of(this, noun_).create();
    entry.value = std::move(value);
    return entry.handle<Handle>();
  }

  Value& get(Handle handle) const { return std::any_cast<Value&>(entry_of(handle).value); }

  // Whether it is, or once was, a handle of this type.
  bool knows(const void* handle) const { return entries_of(this, noun_).find(handle) != nullptr; }

  // Returns the value that the handle had.
  Value& destroy(Handle handle) const {
    HandleEntry& entry = entry_of(handle);
    entry.destroy();
    return std::any_cast<Value&>(entry.value);
  }

 private:
  HandleEntry& entry_of(Handle handle) const { return entries_of(this, noun_).get(handle); }

  const char* noun_;
};

}  // namespace heddle::sim::libraries
