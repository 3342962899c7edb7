#include "sim/libraries/operation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "sim/base/assert.hpp"
#include "sim/device/access.hpp"
#include "sim/device/capture.hpp"
#include "sim/device/checks/detectors.hpp"
#include "sim/device/library.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"
#include "sim/host/services.hpp"
#include "sim/process/address_map.hpp"

namespace heddle::sim::libraries {
namespace {

using device::Box;
using device::Stream;
using device::Use;

// Programs divide by the time between two events, so it must not be zero.
constexpr Time kNanosecondsOfWork = 5000;

// The operands of one run, and for each view where its first box is among them.
class Operands {
 public:
  void add(const View& view, Use use) {
    views_.push_back({view.address, list_.size()});
    for (const Box& box : view.boxes()) list_.push_back({box, use});
    if (list_.size() == views_.back().first_box) list_.emplace_back();
  }
  void add_scratch(const Box& box) { list_.push_back({box, Use::kScratch}); }

  const std::vector<device::Operand>& list() const { return list_; }
  std::byte* data(size_t view, std::span<std::byte* const> bytes) const {
    const auto [address, first_box] = views_[view];
    return bytes[first_box] + (address - list_[first_box].box.begin);
  }

 private:
  struct Place {
    Address address;
    size_t first_box;
  };
  std::vector<Place> views_;
  std::vector<device::Operand> list_;
};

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
bool check_alignment(Stream& stream, const View& view, Access access) {
  if (view.address % size_of(view.element) == 0 || view.count() == 0) return true;
  const device::AccessRecord record = stream.access_record(access);
  Party runner = party(stream, Role::kActs, fmt::format("runs {}", record.name), record.site);
  runner.access = access;
  report({.cause = Cause::kLibraryMisalignedArray,
          .message = fmt::format(
              "{} is given an array of {}-byte elements at an address that is no multiple "
              "of {}.",
              record.name, size_of(view.element), size_of(view.element)),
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

// The scalar's value. `unknown` stands for one that footprint mode has not computed.
double value_of(Stream& stream, const Scalar& scalar, double unknown) {
  if (scalar.address == 0) return scalar.value;
  alignas(double) std::array<std::byte, sizeof(double)> bytes{};
  read_device(stream, scalar.address, std::span(bytes).first(size_of(scalar.element)));
  return is_unknown(Range::sized(scalar.address, size_of(scalar.element)))
             ? unknown
             : load(scalar.element, bytes.data());
}

template <typename T, typename Function>
void compute(const Operation& operation, const Function& arithmetic, double alpha, double beta,
             const std::function<std::byte*(size_t)>& data) {
  std::vector<T> result(operation.output.count());
  if (operation.reads_inputs(alpha)) {
    std::vector<std::vector<T>> room(operation.inputs.size());
    std::vector<std::span<const T>> inputs;
    for (size_t index = 0; index < room.size(); ++index) {
      inputs.push_back(gather(operation.inputs[index], data(index + 1), room[index]));
    }
    arithmetic(inputs, result);
  }
  blend<T>(operation.output, data(0), result, alpha, beta);
}

bool needs_double(const Operation& operation) {
  const auto is_wide = [](const View& view) { return view.element > Element::kFloat; };
  return is_wide(operation.output) || std::ranges::any_of(operation.inputs, is_wide);
}

// The result goes to `host_result`, if there is one, and not to the output's address.
void run_once(Stream& stream, const Operation& operation, double alpha, double beta,
              std::byte* host_result) {
  if (!check_alignment(stream, operation.output, Access::kWrite)) return;
  for (const View& input : operation.inputs) {
    if (!check_alignment(stream, input, Access::kRead)) return;
  }
  Operands operands;
  operands.add(host_result == nullptr ? operation.output : View{.sizes = {}},
               beta == 0 ? Use::kWrite : Use::kUpdate);
  if (operation.reads_inputs(alpha)) {
    for (const View& input : operation.inputs) operands.add(input, Use::kRead);
  }
  operands.add_scratch(operation.workspace);
  if (settings().footprint) return device::run_operation(stream, operands.list(), nullptr);

  device::run_operation(stream, operands.list(), [&](std::span<std::byte* const> bytes) {
    const auto data = [&](size_t view) {
      return view == 0 && host_result != nullptr ? host_result : operands.data(view, bytes);
    };
    if (needs_double(operation)) {
      compute<double>(operation, operation.arithmetic.in_double, alpha, beta, data);
    } else {
      compute<float>(operation, operation.arithmetic.in_float, alpha, beta, data);
    }
  });
}

void run(Stream& stream, const Operation& operation, std::byte* host_result) {
  const auto works = [&] { return stream.device().failure == cudaSuccess; };
  const double alpha = value_of(stream, operation.alpha, 1);
  const double beta = value_of(stream, operation.beta, 0);
  if (!works()) return;
  if (operation.pointer_count == 0) return run_once(stream, operation, alpha, beta, host_result);

  for (int64_t index = 0; index < operation.pointer_count && works(); ++index) {
    Operation entry = operation;
    const auto follow = [&](View& view) {
      if (is_unknown(Range::sized(view.address + index * sizeof(Address), sizeof(Address)))) {
        refuse(Cause::kLibraryPointersUnknown,
               "a batch whose pointers a kernel wrote, in footprint mode");
      }
      read_device(stream, view.address + index * sizeof(Address),
                  std::as_writable_bytes(std::span(&view.address, 1)));
    };
    follow(entry.output);
    if (operation.reads_inputs(alpha)) std::ranges::for_each(entry.inputs, follow);
    if (works()) run_once(stream, entry, alpha, beta, nullptr);
  }
}

// An input with no values may be one that another agent has yet to write. Letting that agent go
// first reports the race, which is the cause, and not the uninitialised read.
bool should_let_others_go(const Stream& stream, const Operation& operation) {
  const auto is_unwritten = [](const View& view) {
    const std::vector<Box> boxes = view.boxes();
    return !boxes.empty() && lacks_values(boxes.front().row(0));
  };
  return !settings().footprint && std::ranges::any_of(operation.inputs, is_unwritten) &&
         device::others_can_move(stream);
}

void submit(Stream& stream, Operation operation, std::shared_ptr<double> host_result) {
  HEDDLE_ASSERT(operation.arithmetic.in_float && operation.arithmetic.in_double);
  HEDDLE_ASSERT(operation.pointer_count >= 0);
  auto work = [operation = std::move(operation), cell = std::move(host_result),
               patience = device::kPatienceForWriters](Stream& runner) mutable {
    if (patience-- > 0 && should_let_others_go(runner, operation)) return device::Progress::kMore;
    scheduler().spend(kNanosecondsOfWork);
    run(runner, operation, reinterpret_cast<std::byte*>(cell.get()));
    return device::Progress::kDone;
  };
  device::submit(stream, device::work_of_call(std::move(work)), cudaGraphNodeTypeKernel);
}

}  // namespace

Scalar read_host_scalar(const void* pointer, Element element) {
  access_host(pointer, element, Access::kRead);
  return {load(element, pointer)};
}

void write_host_scalar(void* pointer, Element element, double value) {
  access_host(pointer, element, Access::kWrite);
  store(element, pointer, value);
}

Arithmetic identity() {
  return Arithmetic([](auto inputs, auto result) { std::ranges::copy(inputs[0], result.begin()); });
}

void enqueue(Stream& stream, Operation operation) {
  if (operation.output.count() != 0) submit(stream, std::move(operation), nullptr);
}

double evaluate(Stream& stream, Operation operation) {
  HEDDLE_ASSERT(operation.output.count() == 1 && operation.pointer_count == 0);
  device::forbid_in_capture(stream);
  const Element element = operation.output.element;
  operation.output = {.element = element};
  const auto cell = std::make_shared<double>();
  submit(stream, std::move(operation), cell);
  device::synchronize_stream(stream);
  return load(element, cell.get());
}

}  // namespace heddle::sim::libraries
