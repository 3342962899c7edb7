// The simulator's side of the checks of array indices.
#include <fmt/core.h>

#include <string_view>

#include "sim/abi/export.hpp"
#include "sim/abi/probes/hooks.hpp"
#include "sim/host/thread.hpp"

using namespace heddle::sim;
using heddle::probes::CheckedType;
using heddle::probes::IndexCheck;

namespace {

std::string_view name_of_type(const CheckedType* type) {
  return reinterpret_cast<const char*>(type + 1);
}

// A struct may end with an array of one element, or of none, and be given room for more. In C any
// last array may, so there probes.specs leaves those unchecked.
bool may_be_flexible(std::string_view array) {
  const std::string_view length = array.substr(std::min(array.find('['), array.size()));
  return length.starts_with("[0]") || length.starts_with("[1]");
}

std::string index_as_text(const CheckedType& type, uintptr_t value) {
  const unsigned bits = 1U << (type.shape / 2);
  if (bits > 64) return std::to_string(*reinterpret_cast<const int64_t*>(value));
  if (type.shape % 2 == 0) return std::to_string(value);
  return std::to_string(static_cast<int64_t>(value << (64 - bits)) >> (64 - bits));
}

void report_index(const std::string& index, const std::string& array, const void* caller) {
  const SiteId site = sites().detailed()
                          ? sites().call(host::self().frame, reinterpret_cast<Address>(caller))
                          : SiteId::kNone;
  report({Cause::kHostIndexOutOfBounds,
          fmt::format("The index {} lies outside {}.", index, array),
          {party(host::self(), Role::kActs, "uses the index", site)}});
}

}  // namespace

HEDDLE_EXPORT void heddle_probe_bad_index(const IndexCheck* check, uintptr_t index,
                                          const void* caller) {
  if (inside_simulator()) return;
  const SimulatorScope simulator;
  const std::string_view array = name_of_type(check->array);
  if (may_be_flexible(array)) return;
  report_index(index_as_text(*check->index, index), fmt::format("an array of type {}", array),
               caller);
}

// For a program that is linked with the real UBSan.
HEDDLE_EXPORT void __ubsan_handle_out_of_bounds(void* check, void* index) {
  heddle_probe_bad_index(static_cast<IndexCheck*>(check), reinterpret_cast<uintptr_t>(index),
                         __builtin_return_address(0));
}

HEDDLE_EXPORT void heddle_probe_bad_subscript(size_t index, size_t length, const void* caller) {
  if (inside_simulator()) return;
  const SimulatorScope simulator;
  report_index(std::to_string(static_cast<int64_t>(index)),
               fmt::format("a std::array of length {}", length), caller);
}
