#include "sim/abi/libc/real.hpp"

#include <utility>

#include "sim/abi/libc/rebinding.hpp"

namespace heddle::sim::libc {
namespace {

constinit const WantedFunction* first_wanted = nullptr;

}  // namespace

WantedFunction::WantedFunction(const char* name, void** address)
    : name(name), address(address), next(std::exchange(first_wanted, this)) {}

void* next_definition(const char* name) {
  const SimulatorScope simulator;
  return dlsym(RTLD_NEXT, name);
}

void find_real_functions() {
  for (const WantedFunction* wanted = first_wanted; wanted != nullptr; wanted = wanted->next) {
    *wanted->address = next_definition(wanted->name);
  }
  use_present_versions(first_wanted);
  // Only some versions of the C library have some of them, which is no error of the program's.
  while (dlerror() != nullptr) {
  }
}

}  // namespace heddle::sim::libc
