#include "sim/core/modules.hpp"

#include <link.h>

#include <algorithm>
#include <span>

namespace heddle::sim {
namespace {

int describe_module(dl_phdr_info* info, size_t /*size*/, void* modules) {
  LoadedModule module{.path = info->dlpi_name, .bias = info->dlpi_addr, .extent = {~Address{0}, 0}};
  for (const Elf64_Phdr& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
    if (segment.p_type == PT_TLS && info->dlpi_tls_data != nullptr) {
      module.thread_locals = Range::at(info->dlpi_tls_data, segment.p_memsz);
    }
    if (segment.p_type != PT_LOAD) continue;
    const Range range = Range::sized(info->dlpi_addr + segment.p_vaddr, segment.p_memsz);
    module.extent = {std::min(module.extent.begin, range.begin),
                     std::max(module.extent.end, range.end)};
    if ((segment.p_flags & PF_W) != 0) module.writable.push_back(range);
  }
  static_cast<std::vector<LoadedModule>*>(modules)->push_back(std::move(module));
  return 0;
}

}  // namespace

std::vector<LoadedModule> loaded_modules() {
  std::vector<LoadedModule> modules;
  dl_iterate_phdr(describe_module, &modules);
  return modules;
}

std::optional<LoadedModule> module_at(Address address) {
  for (LoadedModule& module : loaded_modules()) {
    if (module.extent.contains(address)) return std::move(module);
  }
  return std::nullopt;
}

Range own_module() {
  static constinit Range extent;
  if (extent.empty()) extent = module_at(reinterpret_cast<Address>(&extent))->extent;
  return extent;
}

uint64_t module_generation() {
  uint64_t generation = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* result) {
        *static_cast<uint64_t*>(result) = info->dlpi_adds + info->dlpi_subs;
        return 1;
      },
      &generation);
  return generation;
}

}  // namespace heddle::sim
