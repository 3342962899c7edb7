#include "sim/process/modules.hpp"

#include <link.h>

#include <algorithm>
#include <span>

namespace heddle::sim {
namespace {

std::string_view names_in(const Elf64_Dyn* entry, Address bias) {
  Range table;
  for (; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) table.begin = entry->d_un.d_ptr;
    if (entry->d_tag == DT_STRSZ) table.end = entry->d_un.d_val;
  }
  // The loader has added the bias, except where the table is read-only.
  return {reinterpret_cast<const char*>(table.begin < bias ? table.begin + bias : table.begin),
          table.end};
}

// The compiler's start files give every module an empty _fini, and one destructor that runs those
// of the module's exit handlers that are left.
bool has_own_destructors(const LoadedModule& module) {
  const auto* entry = static_cast<const Elf64_Dyn*>(module.dynamic_section);
  if (entry == nullptr) return false;
  constexpr std::string_view kMarker = "\xf3\x0f\x1e\xfa";                     // endbr64
  constexpr std::string_view kEmpty = "\x48\x83\xec\x08\x48\x83\xc4\x08\xc3";  // sub, add, ret
  const size_t given = module.symbol_names.find("__cxa_finalize") != std::string_view::npos ? 1 : 0;
  for (; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_FINI_ARRAYSZ && entry->d_un.d_val > given * sizeof(Address)) return true;
    if (entry->d_tag != DT_FINI) continue;
    const char* code = reinterpret_cast<const char*>(module.bias + entry->d_un.d_ptr);
    if (std::string_view(code, kMarker.size()) == kMarker) code += kMarker.size();
    if (std::string_view(code, kEmpty.size()) != kEmpty) return true;
  }
  return false;
}

int describe_module(dl_phdr_info* info, size_t /*size*/, void* modules) {
  LoadedModule module{.path = info->dlpi_name, .bias = info->dlpi_addr, .extent = {~Address{0}, 0}};
  module.thread_local_index = info->dlpi_tls_modid;
  for (const Elf64_Phdr& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
    if (segment.p_type == PT_TLS && info->dlpi_tls_data != nullptr) {
      module.thread_locals = Range::at(info->dlpi_tls_data, segment.p_memsz);
    }
    if (segment.p_type == PT_DYNAMIC) {
      const auto* entries = reinterpret_cast<Elf64_Dyn*>(info->dlpi_addr + segment.p_vaddr);
      module.symbol_names = names_in(entries, info->dlpi_addr);
      module.dynamic_section = entries;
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

bool any_module_has_destructors() {
  return std::ranges::any_of(loaded_modules(), has_own_destructors);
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
