// One of cuRAND's generators: its settings, its place in its sequence, and the work that its calls
// become.
//
// A change of a setting takes effect at the next call that generates, which first seeds the lanes
// again. They then begin at the offset, which has moved on with the numbers given so far.
#pragma once

#include <driver_types.h>

#include <memory>

#include "sim/device/stream.hpp"
#include "sim/libraries/curand/sequence.hpp"
#include "sim/libraries/library_memory.hpp"

namespace heddle::sim::libraries::curand {

class Generator {
 public:
  // A generator for the device belongs to the current one.
  void open(Engine engine, bool is_on_host);
  void close();

  bool is_on_host() const { return device_ == nullptr; }
  const Seeding& seeding() const { return seeding_; }
  void set_seed(uint64_t seed);
  void set_order(Order order);
  void set_offset(uint64_t offset);
  void set_dimensions(unsigned dimensions);

  void generate_seeds();
  // `request` must have a count that is a multiple of `numbers_per_position`.
  void generate(const Request& request, void* output);

  cudaStream_t stream_handle = nullptr;

 private:
  // What the lanes' memory on the device stands for. Pending work and graphs share it.
  struct Lanes {
    std::unique_ptr<Sequence> sequence;
  };

  void change();
  void refuse_if_twister(const char* change) const;
  device::Stream& stream() const;
  void allocate_state();
  void wait_for_device() const;
  void seed_lanes();
  void advance(uint64_t positions);

  Seeding seeding_;
  bool is_seeded_ = false;
  uint64_t position_ = 0;
  std::shared_ptr<Lanes> lanes_;  // Null until they are first seeded.
  device::Device* device_ = nullptr;
  LibraryMemory device_state_;
  void* host_state_ = nullptr;  // Each change writes it, so that threads which share it race.
};

}  // namespace heddle::sim::libraries::curand
