#include "sim/device/kernels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "sim/device/capture.hpp"
#include "sim/device/kernel_run.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::device {
namespace {

// A real stream's queue stalls the host at about this depth.
constexpr size_t kQueueDepth = 1021;
// PTX does not say how many registers a kernel takes. With this many, they never limit a launch.
constexpr int kRegistersPerThread = 32;

uint64_t volume(dim3 size) {
  return uint64_t{size.x} * size.y * size.z;
}

int max_threads(const Function& function) {
  const auto bound = static_cast<int>(function.kernel->max_threads);
  const int limit = machine().gpu.max_threads_per_block;
  return bound == 0 ? limit : std::min(bound, limit);
}

int dynamic_shared_limit(const Function& function, const Device& device) {
  const auto limit = function.dynamic_shared_limits.find(device.ordinal);
  if (limit != function.dynamic_shared_limits.end()) return limit->second;
  return std::max(0, machine().gpu.shared_bytes_per_block -
                         static_cast<int>(function.kernel->static_shared_bytes));
}

// Empty if the launch keeps every limit.
std::string broken_limit(const KernelLaunch& launch, const Function& function,
                         const Device& device) {
  const GpuProfile& gpu = machine().gpu;
  const dim3 grid = launch.grid;
  const dim3 block = launch.block;
  if (std::cmp_greater(std::max(block.x, block.y), gpu.max_threads_per_block) ||
      std::cmp_greater(block.z, gpu.max_block_depth) ||
      std::cmp_greater(volume(block), max_threads(function))) {
    return fmt::format("a block of {} x {} x {} threads exceeds the limit of {}, with {} along z",
                       block.x, block.y, block.z, max_threads(function), gpu.max_block_depth);
  }
  if (std::cmp_greater(grid.x, gpu.max_grid_width) ||
      std::cmp_greater(std::max(grid.y, grid.z), gpu.max_grid_height)) {
    return fmt::format("a grid of {} x {} x {} blocks exceeds the limit of {} x {} x {}", grid.x,
                       grid.y, grid.z, gpu.max_grid_width, gpu.max_grid_height,
                       gpu.max_grid_height);
  }
  if (launch.shared_bytes > static_cast<size_t>(dynamic_shared_limit(function, device))) {
    return fmt::format("{} bytes of dynamic shared memory exceed its limit of {}",
                       launch.shared_bytes, dynamic_shared_limit(function, device));
  }
  return "";
}

// Pointers may be members of structures, so every aligned word counts.
void watch_pointers(const std::vector<std::byte>& parameters) {
  for (size_t offset = 0; offset + sizeof(Address) <= parameters.size();
       offset += sizeof(Address)) {
    Address word = 0;
    std::memcpy(&word, &parameters[offset], sizeof word);
    if (!address_map::kDeviceAddresses.contains(word)) continue;
    if (const Allocation* allocation = machine().memory.find(word)) {
      checks::watch_for_pool(*allocation, {word, word});
    }
  }
}

[[noreturn]] void reject(const KernelLaunch& launch, const std::string& why, cudaError_t code) {
  if (launch.unchecked) checks::remember_failed_launch(find_function(launch.function)->name, why);
  fail(code);
}

}  // namespace

void apply_attribute(const LaunchAttribute& attribute, KernelLaunch& launch) {
  if (attribute.id == cudaLaunchAttributeCooperative) {
    launch.cooperative = attribute.cooperative;
  } else if (attribute.id == cudaLaunchAttributeClusterDimension && volume(attribute.cluster) > 1) {
    refuse("a launch in thread block clusters");
  } else if (attribute.id == cudaLaunchAttributeProgrammaticEvent ||
             attribute.id == cudaLaunchAttributeLaunchCompletionEvent) {
    refuse("an event that a launch triggers before it ends");
  }
}

Work kernel_work(const KernelLaunch& launch, const Device& device) {
  const Function& function = function_named(launch.function);
  const ptx::Kernel& kernel = *function.kernel;
  // An empty launch is an error too, but skipping it is what the program meant.
  require(volume(launch.grid) > 0 && volume(launch.block) > 0);
  if (const std::string why = broken_limit(launch, function, device); !why.empty()) {
    reject(launch, why, cudaErrorInvalidValue);
  }
  if (launch.cooperative) {
    const uint64_t room = machine().gpu.multiprocessors *
                          resident_blocks(function, device, static_cast<int>(volume(launch.block)),
                                          launch.shared_bytes);
    require(volume(launch.grid) <= room, cudaErrorCooperativeLaunchTooLarge);
  }
  require(launch.arguments != nullptr || kernel.parameters.empty());

  ptx::LaunchConfig config{.grid = {launch.grid.x, launch.grid.y, launch.grid.z},
                           .block = {launch.block.x, launch.block.y, launch.block.z},
                           .dynamic_shared_bytes = static_cast<uint32_t>(launch.shared_bytes),
                           .cooperative = launch.cooperative,
                           .parameters = std::vector<std::byte>(kernel.parameter_bytes),
                           .variable_addresses = load_variables(*function.binary, device)};
  config.multiprocessors = machine().gpu.multiprocessors;
  for (size_t index = 0; index < kernel.parameters.size(); ++index) {
    const ptx::Parameter& parameter = kernel.parameters[index];
    std::memcpy(&config.parameters[parameter.offset], launch.arguments[index], parameter.size);
  }
  watch_pointers(config.parameters);

  Work work = work_of_call(run_of(kernel, std::move(config)));
  work.name = kernel.name;
  work.activity = Activity::kKernel;
  work.reach = Work::Reach::kAnything;  // Through atomics.
  return work;
}

void launch_kernel(const KernelLaunch& launch, Stream& stream) {
  Work work = kernel_work(launch, stream.device());
  if (&stream.device() != &current_device()) {
    reject(launch,
           fmt::format("{} belongs to device {}, and device {} is current", stream.name(),
                       stream.device().ordinal, current_device().ordinal),
           cudaErrorInvalidResourceHandle);
  }
  const Context* owner = function_named(launch.function).binary->context;
  require(owner == nullptr || owner == &context_of(stream), cudaErrorInvalidResourceHandle);
  if (stream.capture != nullptr) {
    return capture_action(stream, {cudaGraphNodeTypeKernel, std::move(work)}).remember(launch);
  }
  while (stream.pending_kernels() >= kQueueDepth) wait_for(stream.head(), Ordering::kUnordered);
  enqueue(stream, std::move(work));
}

KernelAttributes attributes_of(const Function& function, const Device& device) {
  KernelAttributes attributes;
  attributes.max_threads_per_block = max_threads(function);
  attributes.static_shared_bytes = function.kernel->static_shared_bytes;
  attributes.local_bytes = function.kernel->local_bytes;
  attributes.registers = kRegistersPerThread;
  attributes.ptx_architecture = function.kernel->architecture;
  attributes.binary_architecture = 10 * machine().gpu.major + machine().gpu.minor;
  attributes.max_dynamic_shared_bytes = dynamic_shared_limit(function, device);
  attributes.preferred_carveout = function.preferred_carveout;
  for (const ptx::Variable& variable : function.binary->module->variables()) {
    if (variable.constant) attributes.constant_bytes += variable.size;
  }
  return attributes;
}

void set_attribute(Function& function, const Device& device, cudaFuncAttribute attribute,
                   int value) {
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    const auto fixed = static_cast<int>(function.kernel->static_shared_bytes);
    require(value >= 0 && value <= machine().gpu.shared_bytes_after_opt_in - fixed);
    function.dynamic_shared_limits[device.ordinal] = value;
  } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
    require(value >= -1 && value <= 100);
    function.preferred_carveout = value;
  } else {
    require(attribute >= cudaFuncAttributeClusterDimMustBeSet && attribute < cudaFuncAttributeMax);
    refuse("a kernel attribute for thread block clusters");
  }
}

int resident_blocks(const Function& function, const Device& device, int threads,
                    size_t shared_bytes) {
  require(threads > 0);
  if (threads > max_threads(function) ||
      shared_bytes > static_cast<size_t>(dynamic_shared_limit(function, device))) {
    return 0;
  }
  const GpuProfile& gpu = machine().gpu;
  const uint64_t shared =
      round_up(function.kernel->static_shared_bytes + shared_bytes + gpu.reserved_shared_bytes,
               gpu.shared_bytes_step);
  const uint64_t by_threads = gpu.max_threads_per_multiprocessor / round_up(threads, gpu.warp_size);
  const uint64_t by_shared_memory = gpu.shared_bytes_per_multiprocessor / shared;
  return std::min(gpu.max_blocks_per_multiprocessor,
                  static_cast<int>(std::min(by_threads, by_shared_memory)));
}

size_t available_shared_bytes(const Function& function, const Device& device, int blocks,
                              int threads) {
  require(blocks > 0 && blocks <= resident_blocks(function, device, threads, 0));
  const GpuProfile& gpu = machine().gpu;
  const int steps_per_block = gpu.shared_bytes_per_multiprocessor / blocks / gpu.shared_bytes_step;
  const size_t share = steps_per_block * gpu.shared_bytes_step - gpu.reserved_shared_bytes;
  return std::min<size_t>(dynamic_shared_limit(function, device),
                          share - function.kernel->static_shared_bytes);
}

}  // namespace heddle::sim::device
