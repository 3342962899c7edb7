// One launch of a kernel, run in slices so that other streams and the host can move in between.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sim/ptx/environment.hpp"
#include "sim/ptx/module.hpp"

namespace heddle::sim::ptx {

struct LaunchConfig {
  Dim3 grid;
  Dim3 block;
  uint32_t dynamic_shared_bytes = 0;
  bool cooperative = false;                 // All blocks are resident together.
  std::vector<std::byte> parameters;        // Laid out as the kernel's `parameters` say.
  std::vector<Address> variable_addresses;  // One for each of the module's variables.
  uint32_t order = 0;  // A choice that decides block and warp order; 0 is ascending order.
  uint32_t multiprocessors = 108;  // For %smid, and for how many blocks can wait for each other.
  uint32_t warps_per_multiprocessor = 64;
  uint32_t stack_limit = UINT32_MAX;  // cudaLimitStackSize
  Dim3 cluster;                       // In blocks. It divides `grid`.
  bool is_explicit_cluster = false;
};

// What the device allows a launch in its next slice.
struct Allowance {
  uint64_t resident_blocks = UINT64_MAX;  // How many blocks it has room for.
  bool dependency_is_met = true;          // griddepcontrol.wait passes.
  bool has_dependents = false;            // It should pause once all its blocks have triggered.
  uint32_t dependency_import = 0;         // What a thread acquires as it passes: see outside.hpp.
};

enum class SliceEnd : uint8_t {
  kFinished,
  kPaused,   // It has done a fair share of work, or signalled at system scope, and has more to do.
  kPolling,  // It changed nothing: every thread that can move waits on memory or on the clock.
  kFaulted,
};

struct Slice {
  SliceEnd end = SliceEnd::kFinished;
  uint64_t nanoseconds = 0;  // Virtual time taken; the kernel's clocks have advanced by as much.
  int cuda_error = 0;        // If it faulted.
  Origin origin;             // If it is polling: one of the threads that do.
  uint64_t unfinished_blocks = 0;
  bool has_triggered = false;      // Each block has ended, or run griddepcontrol.launch_dependents.
  bool awaits_dependency = false;  // A thread is held at griddepcontrol.wait.
  std::string hindrance;           // If it is polling: what it waits for, where that is known.
};

class Launch {
 public:
  static std::unique_ptr<Launch> start(const Kernel& kernel, LaunchConfig config);

  virtual ~Launch() = default;

  virtual void allow(const Allowance& allowance) = 0;
  virtual Slice run(Environment& environment) = 0;
};

}  // namespace heddle::sim::ptx
