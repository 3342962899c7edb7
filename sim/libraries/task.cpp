#include "sim/libraries/task.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sim/device/access.hpp"
#include "sim/device/checks/detectors.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"
#include "sim/host/services.hpp"
#include "sim/process/address_map.hpp"

namespace heddle::sim::libraries {
namespace {

using device::Box;
using device::Stream;

// Programs divide by the time between two events, so it must not be zero.
constexpr Time kNanosecondsOfWork = 5000;

// The block of device memory that holds `address`, as the object of a finding.
Object block_at(Address address) {
  const device::MemoryBlock* block = device::live_block(Range::sized(address, 1));
  return block == nullptr ? Object{} : checks::object_of(*block);
}

void access_host(const void* pointer, Element element, Access access) {
  const Range range = Range::at(pointer, size_of(element));
  if (address_map::kDeviceAddresses.contains(range.begin)) {
    RawFinding finding =
        checks::misuse(Cause::kLibraryScalarOnDevice,
                       "is given a device pointer for a scalar that must be in host memory");
    finding.parties.front().access = access;
    finding.object = block_at(range.begin);
    report_and_stop(std::move(finding));
  }
  host::access(scheduler().current(), range, access, device::this_thread().site);
}

// A misaligned view is a finding, and faults the device.
bool check_alignment(Stream& stream, const View& view, int64_t least, Access access) {
  const int64_t alignment = std::max(least, size_of(view.element));
  if (view.address % alignment == 0 || view.count() == 0) return true;
  const device::AccessRecord record = stream.access_record(access);
  Party runner = party(stream, Role::kActs, fmt::format("runs {}", record.name), record.site);
  runner.access = access;
  report({.cause = Cause::kLibraryMisalignedArray,
          .message = fmt::format(
              "{} is given an array of {}-byte elements at an address that is no multiple "
              "of {}.",
              record.name, size_of(view.element), alignment),
          .parties = {std::move(runner)},
          .object = block_at(view.address)});
  stream.device().failure = cudaErrorMisalignedAddress;
  return false;
}

void read_device(Stream& stream, Address address, std::span<std::byte> to) {
  device::run_operation(
      stream, {{Box{address, to.size()}}},
      [&](std::span<std::byte* const> bytes) { std::memcpy(to.data(), bytes[0], to.size()); });
}

bool lacks_values(Range range) {
  const device::MemoryBlock* block = device::live_block(range);
  if (block == nullptr) return false;
  const auto& contents = block->allocation->contents;
  return contents && contents->undefined().overlaps(range);
}

// Whether a kernel that was not executed may have written there.
bool is_unknown(Range range) {
  return settings().footprint && lacks_values(range);
}

bool is_read(Use use) {
  return use == Use::kRead || use == Use::kReadUnchecked;
}

}  // namespace

bool should_let_others_go(const Stream& stream, const std::vector<View>& inputs) {
  const auto is_unwritten = [](const View& view) {
    const std::vector<Box> boxes = view.boxes();
    return !boxes.empty() && lacks_values(boxes.front().row(0));
  };
  return !settings().footprint && std::ranges::any_of(inputs, is_unwritten) &&
         device::others_can_move(stream);
}

Scalar read_host_scalar(const void* pointer, Element element) {
  access_host(pointer, element, Access::kRead);
  return {load(element, pointer)};
}

void write_host_scalar(void* pointer, Element element, double value) {
  access_host(pointer, element, Access::kWrite);
  store(element, pointer, value);
}

double value_of(Stream& stream, const Scalar& scalar, double unknown) {
  if (scalar.address == 0) return scalar.value;
  alignas(double) std::array<std::byte, sizeof(double)> bytes{};
  read_device(stream, scalar.address, std::span(bytes).first(size_of(scalar.element)));
  return is_unknown(Range::sized(scalar.address, size_of(scalar.element)))
             ? unknown
             : load(scalar.element, bytes.data());
}

Address pointer_at(Stream& stream, Address array, int64_t index) {
  const Address entry = array + index * sizeof(Address);
  if (is_unknown(Range::sized(entry, sizeof(Address)))) {
    refuse(Cause::kLibraryPointersUnknown,
           "a batch whose pointers a kernel wrote, in footprint mode");
  }
  Address pointer = 0;
  read_device(stream, entry, std::as_writable_bytes(std::span(&pointer, 1)));
  return pointer;
}

bool run_now(Stream& stream, const Task& task) {
  const auto works = [&] { return stream.device().failure == cudaSuccess; };
  if (!works()) return false;
  std::vector<device::Operand> boxes;
  std::vector<size_t> first_boxes;
  for (const auto& [view, use, alignment] : task.operands) {
    const Access access = is_read(use) ? Access::kRead : Access::kWrite;
    if (!check_alignment(stream, view, alignment, access)) return false;
    first_boxes.push_back(boxes.size());
    for (const Box& box : view.boxes()) boxes.push_back({box, use});
    if (boxes.size() == first_boxes.back()) boxes.emplace_back();
  }
  const auto compute = [&](std::span<std::byte* const> bytes) {
    std::vector<std::byte*> data;
    data.reserve(first_boxes.size());
    for (const size_t first : first_boxes) {
      const Address address = task.operands[data.size()].view.address;
      data.push_back(bytes[first] == nullptr ? nullptr
                                             : bytes[first] + (address - boxes[first].box.begin));
    }
    task.compute(Arrays(task.operands, std::move(data)));
  };
  device::run_operation(stream, boxes,
                        settings().footprint || !task.compute ? device::Compute() : compute);
  return works();
}

void enqueue_deferred(Stream& stream, std::vector<View> inputs, std::function<void(Stream&)> work) {
  auto step = [inputs = std::move(inputs), work = std::move(work),
               patience = device::kPatienceForWriters](Stream& runner) mutable {
    if (patience-- > 0 && should_let_others_go(runner, inputs)) return device::Progress::kMore;
    scheduler().spend(kNanosecondsOfWork);
    work(runner);
    return device::Progress::kDone;
  };
  device::submit(stream, device::work_of_call(std::move(step)), cudaGraphNodeTypeKernel);
}

void enqueue(Stream& stream, Task task) {
  std::vector<View> inputs;
  for (const Operand& operand : task.operands) {
    if (operand.use == Use::kRead || operand.use == Use::kUpdate) inputs.push_back(operand.view);
  }
  enqueue_deferred(stream, std::move(inputs),
                   [task = std::move(task)](Stream& runner) { run_now(runner, task); });
}

}  // namespace heddle::sim::libraries
