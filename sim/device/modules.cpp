#include "sim/device/modules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "sim/base/demangle.hpp"
#include "sim/core/observer.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"
#include "sim/process/heap.hpp"
#include "sim/ptx/load/fat_binary.hpp"

namespace heddle::sim::device {
namespace {

// The first bytes of an ELF file, of a fat binary, and of the wrapper that nvcc puts around one.
constexpr const char* kElfMagic = "\177ELF";
constexpr const char* kFatBinaryMagic = "\x50\xed\x55\xba";
constexpr const char* kWrapperMagic = "\xb1\x43\x62\x46";

bool has_magic(const char* bytes, const char* magic) {
  return std::strncmp(bytes, magic, std::strlen(magic)) == 0;
}

struct Symbol {
  FatBinary* binary = nullptr;
  std::string_view name;
};

struct Registry {
  HandleTable<FatBinary> binaries{HandleKind::kModule, "module", cudaErrorInvalidResourceHandle};
  HandleTable<Function> functions{HandleKind::kKernel, "kernel", cudaErrorInvalidResourceHandle};
  std::unordered_map<const void*, Function*> stubs;
  std::unordered_map<const void*, Symbol> symbols;
};

Registry& registry() {
  return state<Registry>();
}

// A cache on the persistent heap. Parsing is slow and depends on no setting, so it outlives worlds.
struct ParsedModules {
  std::map<const void*, std::unique_ptr<ptx::Module>> registered;
  // By their PTX, since another execution may load something else from the same address.
  std::map<std::vector<std::string>, std::unique_ptr<ptx::Module>> loaded;
};

// Runs `body`, which may change modules, and turns its failure into a refusal.
template <typename Body>
auto in_persistent_memory(const Body& body) {
  std::string problem;
  try {
    const PersistentScope scope;
    return body();
  } catch (const ptx::LoadError& error) {
    problem = error.what();
  }
  report_and_stop({Cause::kModuleNotLoadable, problem, {checks::calling_thread()}});
}

ptx::Module& module_of(FatBinary& binary) {
  if (binary.module == nullptr) {
    binary.module = in_persistent_memory([&] {
      std::unique_ptr<ptx::Module>& module =
          persistent<ParsedModules>(PersistentRoot::kModules).registered[binary.image];
      if (module == nullptr) module = ptx::Module::load(binary.image);
      return module.get();
    });
  }
  return *binary.module;
}

[[noreturn]] void refuse_missing(std::string_view noun, std::string_view name) {
  refuse(Cause::kSymbolWithoutPtx,
         fmt::format("the {} {}, which the program's PTX lacks", noun, name));
}

size_t variable_index(FatBinary& binary, std::string_view name) {
  const std::span<const ptx::Variable> variables = module_of(binary).variables();
  const auto variable = std::ranges::find(variables, name, &ptx::Variable::name);
  if (variable == variables.end()) refuse_missing("variable", name);
  return variable - variables.begin();
}

Allocation& allocate_variable(const ptx::Variable& variable, bool managed, int device) {
  Allocation* allocation = machine().memory.allocate(
      managed ? MemoryKind::kManagedVariable : MemoryKind::kVariable, device,
      std::max<uint64_t>(variable.size, 1), access_of_call(Access::kWrite, Activity::kAllocate));
  require(allocation != nullptr, cudaErrorMemoryAllocation);
  if (sites().detailed()) allocation->name = demangle(variable.name);
  if (allocation->contents) allocation->contents->set_defined(allocation->range, true);
  return *allocation;
}

}  // namespace

FatBinary& register_binary(const void* image) {
  FatBinary& binary = registry().binaries.create();
  binary.image = image;
  return binary;
}

FatBinary& load_image(const void* image) {
  const char* bytes = static_cast<const char*>(image);
  if (has_magic(bytes, kElfMagic)) {
    refuse(Cause::kModuleOfMachineCode, "a module of machine code");
  }
  FatBinary& binary = register_binary(nullptr);
  binary.module = in_persistent_memory([&] {
    const bool is_fat = has_magic(bytes, kFatBinaryMagic) || has_magic(bytes, kWrapperMagic);
    const std::vector<std::string> texts =
        is_fat ? ptx::extract_ptx(image) : std::vector<std::string>{bytes};
    std::unique_ptr<ptx::Module>& module =
        persistent<ParsedModules>(PersistentRoot::kModules).loaded[texts];
    if (module == nullptr) module = ptx::Module::load_text(texts);
    return module.get();
  });
  return binary;
}

FatBinary& binary_named(const void* handle) {
  return registry().binaries.get(handle);
}

Function& register_function(FatBinary& binary, const void* stub, const char* name) {
  Function& function = registry().functions.create();
  function.binary = &binary;
  function.stub = stub;
  function.name = name;
  observe_kernel(name, stub);
  // Several modules can hold one template's kernel. The linker kept the first host function.
  if (stub != nullptr) registry().stubs.emplace(stub, &function);
  return function;
}

void register_variable(FatBinary& binary, const void* host_variable, const char* name) {
  registry().symbols.emplace(host_variable, Symbol{&binary, name});
}

void register_managed_variable(FatBinary& binary, void** pointer, const char* name) {
  binary.managed_pointers.emplace_back(pointer, name);
}

Function* find_function(const void* stub_or_handle) {
  if (Function* function = registry().functions.find(stub_or_handle)) return function;
  const auto stub = registry().stubs.find(stub_or_handle);
  return stub == registry().stubs.end() ? nullptr : stub->second;
}

Function& function_named(const void* stub_or_handle) {
  Function* function = find_function(stub_or_handle);
  if (function == nullptr) fail(cudaErrorInvalidResourceHandle);
  // Looking up an unloaded module reports the misuse and fails the call.
  if (function->binary->destroyed()) binary_named(function->binary->handle<void*>());
  if (function->kernel == nullptr) {
    ptx::Module& module = module_of(*function->binary);
    function->kernel = in_persistent_memory([&] { return module.prepare(function->name); });
    if (function->kernel == nullptr) refuse_missing("kernel", function->name);
  }
  return *function;
}

Function& function_in(FatBinary& binary, std::string_view name) {
  ptx::Module& module = module_of(binary);
  const ptx::Kernel* kernel = in_persistent_memory([&] { return module.prepare(name); });
  require(kernel != nullptr, cudaErrorSymbolNotFound);
  Function*& function = binary.found[kernel];
  if (function == nullptr) {
    function = &register_function(binary, nullptr, kernel->name.c_str());
    function->kernel = kernel;
  }
  return *function;
}

Allocation& variable_in(FatBinary& binary, std::string_view name) {
  const std::span<const ptx::Variable> variables = module_of(binary).variables();
  require(std::ranges::count(variables, name, &ptx::Variable::name) > 0, cudaErrorSymbolNotFound);
  return *machine().memory.find(
      load_variables(binary, current_device())[variable_index(binary, name)]);
}

const std::vector<Address>& load_variables(FatBinary& binary, const Device& device) {
  const auto [loaded, fresh] = binary.variable_addresses.try_emplace(device.ordinal);
  std::vector<Address>& addresses = loaded->second;
  if (!fresh) return addresses;

  const ptx::Module& module = module_of(binary);
  const std::span<const ptx::Variable> variables = module.variables();
  std::vector<std::pair<size_t, Allocation*>> created;
  for (size_t index = 0; index < variables.size(); ++index) {
    const bool managed = variables[index].managed;
    if (managed && binary.managed_addresses.contains(index)) {
      addresses.push_back(binary.managed_addresses[index]);
      continue;
    }
    Allocation& allocation = allocate_variable(variables[index], managed, device.ordinal);
    addresses.push_back(allocation.range.begin);
    created.emplace_back(index, &allocation);
    if (managed) binary.managed_addresses[index] = allocation.range.begin;
  }
  for (const auto& [index, allocation] : created) {
    module.initialize(index, addresses,
                      {allocation->bytes(allocation->range), variables[index].size});
  }
  for (const auto& [pointer, name] : binary.managed_pointers) {
    *pointer = reinterpret_cast<void*>(addresses[variable_index(binary, name)]);
  }
  return addresses;
}

Allocation& variable_named(const void* host_variable) {
  const auto symbol = registry().symbols.find(host_variable);
  Address address = reinterpret_cast<Address>(host_variable);  // A managed one names itself.
  if (symbol != registry().symbols.end()) {
    const auto [binary, name] = symbol->second;
    address = load_variables(*binary, current_device())[variable_index(*binary, name)];
  }
  Allocation* allocation = machine().memory.find(address);
  require(allocation != nullptr && allocation->is_variable() &&
              (allocation->on_host() || symbol != registry().symbols.end()),
          cudaErrorInvalidSymbol);
  return *allocation;
}

void unload_modules(int device) {
  for (const auto& binary : registry().binaries.all()) binary->variable_addresses.erase(device);
  for (const auto& function : registry().functions.all()) {
    function->dynamic_shared_limits.erase(device);
  }
}

}  // namespace heddle::sim::device
