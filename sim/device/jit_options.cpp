#include "sim/device/jit_options.hpp"

#include <fmt/core.h>

#include <span>

#include "sim/core/findings.hpp"
#include "sim/device/error.hpp"

namespace heddle::sim::device {
namespace {

// No compiler runs, so its logs are empty and it takes no time. Most options only tune it.
void apply_option(CUjit_option option, void*& value) {
  switch (option) {
    case CU_JIT_INFO_LOG_BUFFER:
    case CU_JIT_ERROR_LOG_BUFFER:
      if (value != nullptr) *static_cast<char*>(value) = '\0';
      return;
    case CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES:
    case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES:
    case CU_JIT_WALL_TIME:
      value = nullptr;
      return;
    case CU_JIT_TARGET:
    case CU_JIT_FALLBACK_STRATEGY:
    case CU_JIT_GLOBAL_SYMBOL_NAMES:
    case CU_JIT_GLOBAL_SYMBOL_ADDRESSES:
    case CU_JIT_GLOBAL_SYMBOL_COUNT:
    case CU_JIT_MAX_THREADS_PER_BLOCK:
    case CU_JIT_OVERRIDE_DIRECTIVE_VALUES:
      refuse(fmt::format("the CUjit_option {}", static_cast<int>(option)));
    default:
      require(static_cast<unsigned>(option) < CU_JIT_NUM_OPTIONS);
  }
}

}  // namespace

void apply_jit_options(unsigned count, const CUjit_option* options, void** values) {
  require(count == 0 || (options != nullptr && values != nullptr));
  for (unsigned index = 0; index < count; ++index) apply_option(options[index], values[index]);
}

void apply_load_options(const LoadOptions& given) {
  require(given.library_count == 0 || given.library_options != nullptr);
  apply_jit_options(given.count, given.options, given.values);
  for (const CUlibraryOption option : std::span(given.library_options, given.library_count)) {
    if (option == CU_LIBRARY_HOST_UNIVERSAL_FUNCTION_AND_DATA_TABLE) {
      refuse("CU_LIBRARY_HOST_UNIVERSAL_FUNCTION_AND_DATA_TABLE");
    }
    require(option == CU_LIBRARY_BINARY_IS_PRESERVED);
  }
}

}  // namespace heddle::sim::device
