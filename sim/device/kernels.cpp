#include "sim/device/kernels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "sim/device/capture.hpp"
#include "sim/device/dependent_launch.hpp"
#include "sim/device/hidden_waits.hpp"
#include "sim/device/kernel_run.hpp"
#include "sim/device/launch_attributes.hpp"
#include "sim/device/limits.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::device {
namespace {

// A launch of one thread stands for the block that `.reqntid` demands.
dim3 block_of(const KernelLaunch& launch, const ptx::Kernel& kernel) {
  const std::optional<ptx::Dim3>& required = kernel.rules.block;
  return required && volume_of(launch.block) == 1 ? dim3(required->x, required->y, required->z)
                                                  : launch.block;
}

// Empty if the launch keeps every limit.
std::string broken_limit(const KernelLaunch& launch, const Function& function,
                         const Device& device) {
  const dim3 grid = launch.grid;
  const dim3 block = block_of(launch, *function.kernel);
  if (std::cmp_greater(std::max(block.x, block.y), GpuProfile::max_threads_per_block) ||
      std::cmp_greater(block.z, GpuProfile::max_block_depth) ||
      std::cmp_greater(volume_of(block), declared_max_threads(function))) {
    return fmt::format("a block of {} x {} x {} threads exceeds the limit of {}, with {} along z",
                       block.x, block.y, block.z, declared_max_threads(function),
                       GpuProfile::max_block_depth);
  }
  if (const std::optional<ptx::Dim3>& required = function.kernel->rules.block;
      required && (block.x != required->x || block.y != required->y || block.z != required->z)) {
    return fmt::format("it requires blocks of {} x {} x {} threads, and not of {} x {} x {}",
                       required->x, required->y, required->z, block.x, block.y, block.z);
  }
  if (std::cmp_greater(grid.x, GpuProfile::max_grid_width) ||
      std::cmp_greater(std::max(grid.y, grid.z), GpuProfile::max_grid_height)) {
    return fmt::format("a grid of {} x {} x {} blocks exceeds the limit of {} x {} x {}", grid.x,
                       grid.y, grid.z, GpuProfile::max_grid_width, GpuProfile::max_grid_height,
                       GpuProfile::max_grid_height);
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

// Fails the call if the launch cannot run.
Demand demand_of(const KernelLaunch& launch, const Function& function, const Device& device) {
  // An empty launch is an error too, but skipping it is what the program meant.
  require(volume_of(launch.grid) > 0 && volume_of(launch.block) > 0);
  if (const std::string why = broken_limit(launch, function, device); !why.empty()) {
    reject(launch, why, cudaErrorInvalidValue);
  }
  if (const std::string why = broken_cluster_rule(launch, function); !why.empty()) {
    reject(launch, why, cudaErrorInvalidClusterSize);
  }
  const auto threads = static_cast<int>(volume_of(block_of(launch, *function.kernel)));
  const Demand demand = {
      .occupancy = occupancy_of(function, device, threads, launch.shared_bytes, launch.carveout),
      .blocks = volume_of(launch.grid),
      .together = launch.cooperative
                      ? volume_of(launch.grid)
                      : std::max<uint64_t>(volume_of(cluster_of(launch, function)), 1)};
  const uint64_t room = uint64_t{1} * machine().gpu.multiprocessors * demand.occupancy.blocks;
  require(!launch.cooperative || demand.blocks <= room, cudaErrorCooperativeLaunchTooLarge);
  if (room == 0) {
    reject(launch,
           threads > max_threads(function)
               ? fmt::format("it takes {} registers a thread, so a block may have {} threads and "
                             "not {}. Use smaller blocks, or __launch_bounds__",
                             function.kernel->resources.registers, max_threads(function), threads)
               : "its shared memory exceeds that of a multiprocessor",
           cudaErrorLaunchOutOfResources);
  }
  return demand;
}

}  // namespace

Work kernel_work(const KernelLaunch& launch, Device& device) {
  if (const Function* known = find_function(launch.function);
      known && lacks_image(*known->binary)) {
    reject(launch, fmt::format("the program has no code for the {}", machine().gpu.title),
           cudaErrorNoKernelImageForDevice);
  }
  const Function& function = function_named(launch.function);
  const ptx::Kernel& kernel = *function.kernel;
  const Demand demand = demand_of(launch, function, device);
  require(launch.arguments != nullptr || kernel.parameters.empty());
  device.loading.prepare(function, device);

  const GpuProfile& gpu = machine().gpu;
  const dim3 block = block_of(launch, kernel);
  ptx::LaunchConfig config{.grid = {launch.grid.x, launch.grid.y, launch.grid.z},
                           .block = {block.x, block.y, block.z},
                           .dynamic_shared_bytes = static_cast<uint32_t>(launch.shared_bytes),
                           .cooperative = launch.cooperative,
                           .parameters = std::vector<std::byte>(kernel.parameter_bytes),
                           .variable_addresses = load_variables(*function.binary, device)};
  if (const dim3 cluster = cluster_of(launch, function); volume_of(cluster) != 0) {
    config.cluster = {cluster.x, cluster.y, cluster.z};
    config.is_explicit_cluster = true;
  }
  config.multiprocessors = gpu.multiprocessors;
  config.warps_per_multiprocessor = gpu.max_threads_per_multiprocessor / GpuProfile::warp_size;
  for (size_t index = 0; index < kernel.parameters.size(); ++index) {
    const ptx::Parameter& parameter = kernel.parameters[index];
    std::memcpy(&config.parameters[parameter.offset], launch.arguments[index], parameter.size);
  }
  watch_pointers(config.parameters);

  Work work = work_of_call(run_of(kernel, std::move(config), demand));
  work.name = kernel.name;
  work.activity = Activity::kKernel;
  work.reach = Work::Reach::kAnything;  // Through atomics.
  work.programmatic = launch.programmatic && allows_overlap();
  return work;
}

void launch_kernel(const KernelLaunch& launch, Stream& stream) {
  Work work = capturable_launch(stream, [&] { return kernel_work(launch, stream.device()); });
  if (&stream.device() != &current_device()) {
    reject(launch,
           fmt::format("{} belongs to device {}, and device {} is current", stream.name(),
                       stream.device().ordinal, current_device().ordinal),
           cudaErrorInvalidResourceHandle);
  }
  const Function& function = function_named(launch.function);
  const Context* owner = function.binary->context;
  require(owner == nullptr || owner == &context_of(stream), cudaErrorInvalidResourceHandle);
  if (stream.capture != nullptr) {
    return capture_action(stream, {cudaGraphNodeTypeKernel, std::move(work)}).remember(launch);
  }
  require(std::ranges::count(launch.attributes, cudaLaunchAttributeDeviceUpdatableKernelNode,
                             &cudaLaunchAttribute::id) == 0,
          cudaErrorNotSupported);
  grow_stack_limit(stream.device(), function.kernel->resources.stack_bytes);
  wait_for_queue(stream, work);
  enqueue(stream, std::move(work));
}

}  // namespace heddle::sim::device
