#include "sim/core/observer.hpp"

#include "sim/core/world.hpp"

namespace heddle::sim {

Observer& observer() {
  return state<Observer>();
}

void observe_kernel(std::string_view name, const void* host_function) {
  observer().kernels.push_back({name, reinterpret_cast<Address>(host_function)});
}

void observe_launch(const std::string& name) {
  observer().launched_kernels.insert(&name);
}

void observe_failed_call(std::string_view call, std::string_view error) {
  std::vector<Observer::FailedCall>& failed = observer().failed_calls;
  for (const Observer::FailedCall& earlier : failed) {
    if (earlier.call == call && earlier.error == error) return;
  }
  failed.push_back({std::string(call), std::string(error), sites().always_here()});
}

void observe_variable(std::string_view name) {
  if (!observer().variables.contains(name)) observer().variables.emplace(name);
}

}  // namespace heddle::sim
