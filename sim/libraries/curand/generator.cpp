#include "sim/libraries/curand/generator.hpp"

#include <fmt/core.h>

#include "sim/device/capture.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"
#include "sim/host/services.hpp"
#include "sim/libraries/call.hpp"
#include "sim/libraries/task.hpp"

namespace heddle::sim::libraries::curand {
namespace {

// The size of XORWOW's 4,096 states. It stands for those of the other generators too.
constexpr uint64_t kStateBytes = 4096 * 48;

// Writes the first and the last byte as the program, so that a bad pointer is its crash.
void try_host_output(Range range) {
  if (address_map::kDeviceAddresses.contains(range.begin)) {
    report_and_stop(checks::misuse(Cause::kLibraryScalarOnDevice,
                                   "is given a device pointer, and a generator for the host"));
  }
  host::access(scheduler().current(), range, Access::kWrite, device::this_thread().site);
  const ProgramScope scope;
  for (const Address address : {range.begin, range.end - 1}) {
    *reinterpret_cast<volatile char*>(address) = 0;
  }
}

}  // namespace

void Generator::open(Engine engine, bool is_on_host) {
  seeding_.engine = engine;
  host_state_ = host::allocate_driver_block(1, 1, "cuRAND generator");
  if (!is_on_host) device_ = &device::current_device();
}

void Generator::close() {
  host::release_driver_block(host_state_);
  device_state_.free();
}

void Generator::change() {
  host::access(scheduler().current(), Range::at(host_state_, 1), Access::kWrite,
               device::this_thread().site);
}

// In these cases cuRAND's numbers on the device leave the Twister's sequence, and may be zeros.
void Generator::refuse_if_twister(const char* change) const {
  if (seeding_.engine != Engine::kMtgp32 || is_on_host()) return;
  refuse(Cause::kLibraryOption,
         fmt::format("{} of a CURAND_RNG_PSEUDO_MTGP32 generator that is in use", change));
}

void Generator::set_seed(uint64_t seed) {
  change();
  is_seeded_ &= std::exchange(seeding_.seed, seed) == seed;
}

void Generator::set_order(Order order) {
  change();
  if (lanes_ != nullptr && order != seeding_.order) refuse_if_twister("a new ordering");
  is_seeded_ &= std::exchange(seeding_.order, order) == order;
}

void Generator::set_offset(uint64_t offset) {
  change();
  seeding_.offset = position_ = offset;
  is_seeded_ = false;
}

void Generator::set_dimensions(unsigned dimensions) {
  change();
  is_seeded_ &= std::exchange(seeding_.dimensions, dimensions) == dimensions;
}

device::Stream& Generator::stream() const {
  const int current = device::current_device().ordinal;
  if (current != device_->ordinal) {
    checks::report_misuse(
        Cause::kLibraryHandleOfOtherDevice,
        fmt::format("is given a generator of device {}, while the current device is {}",
                    device_->ordinal, current));
  }
  device::Stream& stream = device::stream_named(stream_handle);
  device::require(stream.device().ordinal == current, cudaErrorInvalidResourceHandle);
  return stream;
}

void Generator::allocate_state() {
  try {
    device_state_.allocate(kStateBytes, "cuRAND's state");
  } catch (const device::CudaError&) {
    reject("it cannot allocate its state, as during a capture", &StatusCodes::out_of_memory);
  }
}

// Where cuRAND is seen to wait for the device, though it promises no wait.
void Generator::wait_for_device() const {
  if (is_on_host()) return;
  device::forbid_in_capture(*device_);
  if (const auto wait = device::optional_wait(true)) device::wait_for_device(*device_, *wait);
}

void Generator::generate_seeds() {
  change();
  seed_lanes();
  wait_for_device();
}

void Generator::seed_lanes() {
  if (position_ != 0) refuse_if_twister("a second seeding");
  if (is_on_host() || seeding_.is_quasirandom()) {
    lanes_ = std::make_shared<Lanes>(Lanes{make_sequence(seeding_)});
  } else {
    device::Stream& runner = stream();
    const bool is_first = lanes_ == nullptr;
    if (is_first) {
      allocate_state();
      lanes_ = std::make_shared<Lanes>(Lanes{make_sequence(seeding_)});
    }
    enqueue(runner, {{{device_state_.view(), Use::kScratch}},
                     [lanes = lanes_, seeding = seeding_](const Arrays&) {
                       lanes->sequence = make_sequence(seeding);
                     }});
    if (is_first) wait_for_device();
  }
  // With an offset of zero, Philox stays where it was within its first turn.
  if (seeding_.engine != Engine::kPhilox || seeding_.offset != 0) position_ = seeding_.offset;
  is_seeded_ = true;
}

// The offset of Philox counts the turns that have ended, and the Twister has none.
void Generator::advance(uint64_t positions) {
  if (seeding_.engine == Engine::kPhilox) {
    seeding_.offset += (position_ % kPhiloxTurn + positions) / kPhiloxTurn;
  } else if (seeding_.engine != Engine::kMtgp32) {
    seeding_.offset += positions;
  }
  position_ += positions;
}

void Generator::generate(const Request& request, void* output) {
  change();
  if (!is_seeded_) seed_lanes();
  if (request.count == 0) return;
  const uint64_t step = numbers_per_position(seeding_, request);
  if (is_on_host()) {
    try_host_output(Range::at(output, request.count * request.number_bytes()));
    lanes_->sequence->generate(request, position_, static_cast<std::byte*>(output));
  } else {
    if (stream().capture != nullptr) refuse_if_twister("the capture");
    Task task;
    const View numbers = View::vector(output, request.is_wide ? Element::kInt64 : Element::kInt32,
                                      static_cast<int64_t>(request.count));
    const uint64_t stored_together = seeding_.is_quasirandom() ? 1 : step;
    task.operands = {
        {numbers, Use::kWrite, static_cast<int64_t>(stored_together * request.number_bytes())},
        {device_state_.view(), Use::kScratch}};
    task.compute = [request, lanes = lanes_, position = position_](const Arrays& arrays) {
      lanes->sequence->generate(request, position, arrays.data(0));
    };
    enqueue(stream(), std::move(task));
  }
  advance(request.count / step);
}

}  // namespace heddle::sim::libraries::curand
