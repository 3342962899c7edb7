#include "sim/libraries/handles.hpp"

#include <deque>

#include "sim/base/assert.hpp"

namespace heddle::sim::libraries {
namespace {

// Each type gets a range of handle values of its own when the program first uses it.
struct LibraryHandles {
  std::deque<std::pair<const void*, device::HandleTable<HandleEntry>>> by_type;
};

}  // namespace

device::HandleTable<HandleEntry>& entries_of(const void* type, const char* noun) {
  auto& by_type = state<LibraryHandles>().by_type;
  for (auto& [known, entries] : by_type) {
    if (known == type) return entries;
  }
  const size_t number = static_cast<size_t>(device::HandleKind::kFirstFree) + by_type.size();
  HEDDLE_ASSERT(number <= UINT8_MAX);
  const auto kind = static_cast<device::HandleKind>(number);
  return by_type.emplace_back(type, device::HandleTable<HandleEntry>(kind, noun, kBadHandleError))
      .second;
}

}  // namespace heddle::sim::libraries
