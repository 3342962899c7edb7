// The model of GPU that a machine has: its version and its limits.
#pragma once

#include <cstdint>
#include <string_view>

namespace heddle::sim::device {

// The defaults are compute capability 9.0 with an H100's limits, but with few multiprocessors:
// programs size their grids by that number, and every simulated thread costs time.
struct GpuProfile {
  std::string_view name = "Heddle virtual GPU";
  int major = 9;
  int minor = 0;
  int multiprocessors = 16;

  // Launch limits
  int warp_size = 32;
  int max_threads_per_block = 1024;
  int max_block_depth = 64;
  int max_grid_width = INT32_MAX;
  int max_grid_height = 65'535;  // Also the limit on a grid's depth.
  int max_threads_per_multiprocessor = 2048;
  int max_blocks_per_multiprocessor = 32;
  int registers_per_multiprocessor = 1 << 16;

  // Shared memory
  int shared_bytes_per_block = 48 << 10;
  int shared_bytes_after_opt_in = 227 << 10;
  int shared_bytes_per_multiprocessor = 228 << 10;
  int reserved_shared_bytes = 1 << 10;  // What the driver takes in each block.
  int shared_bytes_step = 128;          // A block takes a multiple of this.

  // Other memory
  int constant_bytes = 1 << 16;
  int pitch_alignment = 512;
  int l2_cache_bytes = 50 << 20;
  int max_persisting_l2_bytes = 30 << 20;
  int max_access_policy_window_bytes = 128 << 20;
  int memory_bus_bits = 5120;
  int memory_clock_kilohertz = 2'619'000;
  int copy_engines = 3;

  // Stream priorities. A lower number is a greater priority.
  int least_priority = 0;
  int greatest_priority = -5;
};

}  // namespace heddle::sim::device
