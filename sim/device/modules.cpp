#include "sim/device/modules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "sim/base/demangle.hpp"
#include "sim/core/observer.hpp"
#include "sim/device/gpu_choice.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"
#include "sim/process/heap.hpp"
#include "sim/ptx/load/cubin.hpp"
#include "sim/ptx/load/directives.hpp"
#include "sim/ptx/load/image_choice.hpp"

namespace heddle::sim::device {
namespace {

// The first bytes of an ELF file, of a fat binary, and of the wrapper that nvcc puts around one.
constexpr const char* kElfMagic = "\177ELF";
constexpr const char* kFatBinaryMagic = "\x50\xed\x55\xba";
constexpr const char* kWrapperMagic = "\xb1\x43\x62\x46";

// That of CUDA 13.5. Whoever has so new a compiler also has a driver that takes its PTX.
constexpr int kNewestPtxVersion = 95;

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

// A cache on the persistent heap. Parsing is slow, so its results outlive worlds.
struct ParsedModules {
  // By their address, and the name of the GPU.
  std::map<std::pair<const void*, std::string_view>, std::unique_ptr<ptx::Module>> registered;
  // By their contents, since another execution may load something else from the same address.
  std::map<ptx::DeviceCode, std::unique_ptr<ptx::Module>> loaded;
};

// Runs `body`, which reads device code, and turns its failure into a refusal.
template <typename Body>
auto or_refuse(const Body& body) {
  std::string problem;
  try {
    return body();
  } catch (const ptx::LoadError& error) {
    problem = error.what();
  }
  report_and_stop({Cause::kModuleNotLoadable, problem, {checks::calling_thread()}});
}

// The same for a body that may change modules.
template <typename Body>
auto in_persistent_memory(const Body& body) {
  return or_refuse([&] {
    const PersistentScope scope;
    return body();
  });
}

ptx::FatBinary images_at(const void* image) {
  return or_refuse([&] { return ptx::read_fat_binary(image); });
}

// The program gets the driver's error, and the report says which GPU would do.
[[noreturn]] void fail_for_misfit(const ptx::FatBinary& images, cudaError_t code) {
  note(ptx::describe_misfit(images, settled_gpu()));
  fail(code);
}

ptx::Module& module_of(FatBinary& binary) {
  if (binary.module == nullptr) {
    const GpuProfile& gpu = settled_gpu();
    if (lacks_image(binary)) {
      fail_for_misfit(images_at(binary.image), cudaErrorNoKernelImageForDevice);
    }
    binary.module = in_persistent_memory([&] {
      std::unique_ptr<ptx::Module>& module =
          persistent<ParsedModules>(PersistentRoot::kModules).registered[{binary.image, gpu.name}];
      if (module == nullptr) {
        module = ptx::Module::load(ptx::device_code_for(ptx::read_fat_binary(binary.image), gpu));
      }
      return module.get();
    });
  }
  return *binary.module;
}

ptx::Header header_of(const char* text) {
  return or_refuse([&] {
    ptx::Lexer lexer(text, 0);
    return ptx::read_header(lexer);
  });
}

ptx::DeviceCode code_in_cubin(std::string_view cubin) {
  ptx::DeviceCode code = {ptx::ptx_in_cubin(cubin), std::string(cubin),
                          ptx::architecture_of_cubin(cubin)};
  if (code.texts.empty()) refuse(Cause::kModuleOfMachineCode, "a module of machine code");
  return code;
}

// Machine code runs only on GPUs of its own major version, whatever its PTX could do.
ptx::FatBinary images_of_cubin(const ptx::DeviceCode& code) {
  const auto variant =
      std::max(header_of(code.texts[0].c_str()).target.variant, ptx::Target::Variant::kFamily);
  return {.objects = {{{.is_ptx = true, .target = {code.machine_architecture, variant}}}}};
}

// Fails the call if the driver does not know its version.
ptx::FatBinary images_in_text(const char* text) {
  const ptx::Header header = header_of(text);
  if (!machine().gpu.is_idealized) {
    require(header.version <= kNewestPtxVersion, cudaErrorUnsupportedPtxVersion);
    require(header.version >= ptx::first_version_with(header.target), cudaErrorInvalidPtx);
  }
  return {.objects = {{{.is_ptx = true, .target = header.target}}}};
}

// If --gpu or the program's own kernels say which GPU it is for, code that this GPU cannot run gets
// the driver's error. Otherwise the code helps to choose the GPU, or is refused if that is too
// late.
const GpuProfile& gpu_to_load(const ptx::FatBinary& images, cudaError_t misfit) {
  const bool is_known = !settings().gpu.empty() || !registry().stubs.empty();
  const GpuProfile& gpu = settled_gpu(is_known ? nullptr : &images);
  const ptx::Fit fit = ptx::fit_of(images, gpu);
  if (fit == ptx::Fit::kRuns) return gpu;
  if (fit == ptx::Fit::kLacksImage && is_known) fail_for_misfit(images, misfit);
  report_and_stop(
      {Cause::kModuleNotLoadable, ptx::describe_misfit(images, gpu), {checks::calling_thread()}});
}

[[noreturn]] void refuse_missing(const FatBinary& binary, std::string_view noun,
                                 std::string_view name) {
  // Under -rdc, it may be in an object file whose PTX does not suit the GPU.
  if (binary.image != nullptr) {
    std::string problem = ptx::describe_misfit(images_at(binary.image), settled_gpu());
    if (!problem.empty()) {
      report_and_stop({Cause::kModuleNotLoadable, std::move(problem), {checks::calling_thread()}});
    }
  }
  refuse(Cause::kSymbolWithoutPtx,
         fmt::format("the {} {}, which the program's PTX lacks", noun, name));
}

size_t variable_index(FatBinary& binary, std::string_view name) {
  const std::span<const ptx::Variable> variables = module_of(binary).variables();
  const auto variable = std::ranges::find(variables, name, &ptx::Variable::name);
  if (variable == variables.end()) refuse_missing(binary, "variable", name);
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
  ptx::DeviceCode code;
  if (has_magic(bytes, kElfMagic)) {
    code = code_in_cubin(ptx::cubin_at(bytes));
    gpu_to_load(images_of_cubin(code), cudaErrorNoKernelImageForDevice);
  } else if (has_magic(bytes, kFatBinaryMagic) || has_magic(bytes, kWrapperMagic)) {
    const ptx::FatBinary images = images_at(image);
    const GpuProfile& gpu = gpu_to_load(images, cudaErrorNoKernelImageForDevice);
    code = or_refuse([&] { return ptx::device_code_for(images, gpu); });
  } else {
    gpu_to_load(images_in_text(bytes), cudaErrorInvalidPtx);
    code.texts = {bytes};
  }
  FatBinary& binary = register_binary(nullptr);
  binary.module = in_persistent_memory([&] {
    std::unique_ptr<ptx::Module>& module =
        persistent<ParsedModules>(PersistentRoot::kModules).loaded[code];
    if (module == nullptr) module = ptx::Module::load(code);
    return module.get();
  });
  return binary;
}

std::vector<std::string> ptx_to_link(const std::string& input, int architecture) {
  return or_refuse([&] { return ptx::ptx_in_link_input(input, architecture); });
}

FatBinary& binary_named(const void* handle) {
  return registry().binaries.get(handle);
}

void unload_image(FatBinary& binary) {
  binary.destroy();
  if (machine().gpu.is_idealized) return;
  Memory& memory = machine().memory;
  for (const auto& [device, addresses] : binary.variable_addresses) {
    for (const Address address : addresses) {
      Allocation* variable = memory.find(address);
      if (variable == nullptr || !variable->held) continue;
      memory.release(*variable);
      memory.end_life(*variable, access_of_call(Access::kWrite, Activity::kFree));
    }
  }
}

std::vector<const void*> registered_images() {
  std::vector<const void*> images;
  for (const auto& binary : registry().binaries.all()) {
    if (binary->image != nullptr) images.push_back(binary->image);
  }
  return images;
}

bool lacks_image(const FatBinary& binary) {
  return binary.module == nullptr && !settings().gpu.empty() &&
         ptx::fit_of(images_at(binary.image), settled_gpu()) == ptx::Fit::kLacksImage;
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
    if (function->kernel == nullptr) refuse_missing(*function->binary, "kernel", function->name);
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
    current_device().loading.load(*binary, current_device());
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
