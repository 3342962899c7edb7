// The host code that nvcc generates races on two globals of its own, which no program can help and
// which only ever get one value. Neither has a name to go by, so each is known by that value.
#include "sim/device/checks/detectors.hpp"
#include "sim/device/driver.hpp"
#include "sim/device/modules.hpp"
#include "sim/host/services.hpp"

namespace heddle::sim::checks {
namespace {

// Any but zero would do. This one is seldom in a program's own data.
constexpr char kManagedVariablesReady = static_cast<char>(0xa7);

constinit bool has_managed_variables = false;

// Unless it is optimised, each <<<>>> stores its kernel's address in a global that nothing reads.
bool is_store_of_a_launch(Address address) {
  return address % sizeof(void*) == 0 &&
         device::find_function(*reinterpret_cast<const void* const*>(address)) != nullptr &&
         !device::this_thread().configurations.empty();
}

// Each use of a __managed__ variable reads this flag and writes it back.
bool is_flag_of_managed_variables(Address address) {
  return has_managed_variables && *reinterpret_cast<const char*>(address) == kManagedVariablesReady;
}

}  // namespace

void excuse_generated_code() {
  host::excuse_races_where([](Address address) {
    const bool is_global = !address_map::kEverything.contains(address);
    return is_global && (is_store_of_a_launch(address) || is_flag_of_managed_variables(address));
  });
}

char flag_for_managed_variables() {
  has_managed_variables = true;
  return kManagedVariablesReady;
}

}  // namespace heddle::sim::checks
