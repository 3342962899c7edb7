#include "sim/abi/libc/rebinding.hpp"

#include <gnu/libc-version.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>
#include <span>
#include <unordered_map>

#include "sim/abi/libc/real.hpp"
#include "sim/base/system_call.hpp"
#include "sim/process/address_map.hpp"
#include "sim/process/modules.hpp"

namespace heddle::sim::libc {
namespace {

// 0 if the module has no such entry. The loader has already made addresses absolute.
Address dynamic_value(const LoadedModule& module, int64_t tag) {
  for (const auto* entry = static_cast<const Elf64_Dyn*>(module.dynamic_section);
       entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_ptr;
  }
  return 0;
}

// The symbols that a module exports, which are those that its GNU hash table covers.
std::span<Elf64_Sym> exports_of(const LoadedModule& module) {
  auto* symbols = reinterpret_cast<Elf64_Sym*>(dynamic_value(module, DT_SYMTAB));
  const auto* table = reinterpret_cast<const uint32_t*>(dynamic_value(module, DT_GNU_HASH));
  if (table == nullptr) return {};
  // Four words of header, a Bloom filter, and the first symbol of each bucket. Then comes a word
  // for each symbol, whose lowest bit marks the last of a bucket.
  const uint32_t first = table[1];
  const std::span buckets(table + 4 + 2 * table[2], table[0]);
  const uint32_t* chains = buckets.data() + buckets.size();
  uint32_t last = std::ranges::max(buckets);
  while ((chains[last - first] & 1) == 0) ++last;
  return {symbols + first, symbols + last + 1};
}

bool is_function(const Elf64_Sym& symbol) {
  const int type = ELF64_ST_TYPE(symbol.st_info);
  return symbol.st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC);
}

const char* symbol_name(const LoadedModule& module, const Elf64_Sym& symbol) {
  return &module.symbol_names[symbol.st_name];
}

bool has_replaced_functions(const LoadedModule& module) {
  const std::string_view file = std::string_view(module.path).substr(module.path.rfind('/') + 1);
  return file.starts_with("libc.so") || file.starts_with("libstdc++.so") ||
         file.starts_with("libgomp.so");
}

using Replacements = std::unordered_map<std::string_view, Address>;

void rebind(const LoadedModule& library, const Replacements& replacements) {
  // Some of the C library's functions are really the kernel's.
  const Range kernel_code = module_at(getauxval(AT_SYSINFO_EHDR)).value_or(LoadedModule{}).extent;
  const std::span<Elf64_Sym> symbols = exports_of(library);
  std::vector<std::pair<Elf64_Sym*, Address>> changes;
  for (Elf64_Sym& symbol : symbols) {
    const auto replacement = replacements.find(symbol_name(library, symbol));
    if (replacement == replacements.end() || !is_function(symbol)) continue;
    // If one of the program's libraries wraps the function, our replacement calls that wrapper,
    // which must still find the real one.
    const auto next = reinterpret_cast<Address>(next_definition(symbol_name(library, symbol)));
    if (library.extent.contains(next) || kernel_code.contains(next)) {
      changes.emplace_back(&symbol, replacement->second);
    }
  }
  const WritablePages writable(Range::at(symbols.data(), symbols.size_bytes()));
  for (const auto& [symbol, address] : changes) {
    symbol->st_value = address - library.bias;
    symbol->st_info = ELF64_ST_INFO(ELF64_ST_BIND(symbol->st_info), STT_FUNC);
  }
}

// A library that was linked without separate code has its tables on the pages of its functions.
int protection_at(Address address) {
  std::pair<Address, int> search = {address, PROT_READ};
  const auto visit = [](dl_phdr_info* info, size_t /*size*/, void* data) {
    auto& [wanted, protection] = *static_cast<std::pair<Address, int>*>(data);
    for (const Elf64_Phdr& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
      const Range range = Range::sized(info->dlpi_addr + segment.p_vaddr, segment.p_memsz);
      if (!range.contains(wanted)) continue;
      if ((segment.p_flags & PF_X) != 0) protection |= PROT_EXEC;
      // The loader makes part of the writable segment read-only once it has relocated it.
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0) protection |= PROT_WRITE;
      if (segment.p_type == PT_GNU_RELRO) protection &= ~PROT_WRITE;
    }
    return 0;
  };
  dl_iterate_phdr(visit, &search);
  return search.second;
}

}  // namespace

WritablePages::WritablePages(Range range)
    : pages_{range.begin / address_map::kPage * address_map::kPage,
             round_up(range.end, address_map::kPage)},
      protection_(protection_at(range.begin)) {
  system_call(SYS_mprotect, pages_.begin, pages_.size(), protection_ | PROT_WRITE);
}

WritablePages::~WritablePages() {
  system_call(SYS_mprotect, pages_.begin, pages_.size(), protection_);
}

void use_present_versions(const WantedFunction* list) {
  const LoadedModule library = *module_at(reinterpret_cast<Address>(&gnu_get_libc_version));
  const auto* symbols = reinterpret_cast<const Elf64_Sym*>(dynamic_value(library, DT_SYMTAB));
  const auto* versions = reinterpret_cast<const Elf64_Versym*>(dynamic_value(library, DT_VERSYM));
  constexpr Elf64_Versym kIsOld = 0x8000;
  std::unordered_map<std::string_view, Address> present;
  for (const Elf64_Sym& symbol : exports_of(library)) {
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (versions[&symbol - symbols] & kIsOld) == 0) {
      present.emplace(symbol_name(library, symbol), library.bias + symbol.st_value);
    }
  }
  for (const WantedFunction* wanted = list; wanted != nullptr; wanted = wanted->next) {
    const auto found = present.find(wanted->name);
    if (found != present.end() &&
        library.extent.contains(reinterpret_cast<Address>(*wanted->address))) {
      *wanted->address = reinterpret_cast<void*>(found->second);
    }
  }
}

void rebind_system_libraries() {
  const LoadedModule simulator = *module_at(own_module().begin);
  Replacements replacements;
  for (const Elf64_Sym& symbol : exports_of(simulator)) {
    if (!is_function(symbol)) continue;
    replacements.emplace(symbol_name(simulator, symbol), simulator.bias + symbol.st_value);
  }
  for (const LoadedModule& module : loaded_modules()) {
    if (has_replaced_functions(module)) rebind(module, replacements);
  }
  // Some old versions of functions cannot be looked up, which is no error of the program's.
  while (dlerror() != nullptr) {
  }
}

}  // namespace heddle::sim::libc
