// The copies that transfers.hpp declares.
#include <fmt/core.h>

#include <array>
#include <cstring>

#include "sim/device/access.hpp"
#include "sim/device/arguments.hpp"
#include "sim/device/capture.hpp"
#include "sim/device/modules.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"
#include "sim/device/transfers.hpp"
#include "sim/host/services.hpp"

namespace heddle::sim::device {
namespace {

// How much of an upload from pageable memory a real driver takes without waiting.
constexpr uint64_t kStagingBytes = uint64_t{1} << 20;
constexpr uint64_t kBytesPerNanosecond = 32;
constexpr uint64_t kLargestFlag = 64;

enum class Place : uint8_t {
  kPageable,
  kPinned,
  kManaged,
  kDevice,
  kChecked,  // Host memory whose access was checked when the call was made.
};

struct Side {
  Box box;
  Place place = Place::kPageable;

  bool on_host() const { return place == Place::kPageable || place == Place::kPinned; }
};

struct Plan {
  Side to;
  Side from;
  std::shared_ptr<std::vector<std::byte>> staging;
};

// A bad host pointer crashes the caller, as it does with a real driver.
void try_host_pointer(const Box& box) {
  const ProgramScope scope;
  for (const Address address : {box.begin, box.hull().end - 1}) {
    static_cast<void>(*reinterpret_cast<const volatile char*>(address));
  }
}

// `said_host` and `said_device` are what the call's direction says about this side.
Side side_of(const Box& box, Access access, bool said_host, bool said_device) {
  const Allocation* allocation = memory_argument(box, access);
  const Place place = allocation == nullptr     ? Place::kPageable
                      : allocation->is_pinned() ? Place::kPinned
                      : allocation->on_host()   ? Place::kManaged
                                                : Place::kDevice;
  if ((said_host && place == Place::kDevice) || (said_device && place == Place::kPageable)) {
    checks::report_misuse(
        Cause::kCopyWrongDirection,
        fmt::format("is given a direction that contradicts its pointers: the {} is {} memory",
                    writes(access) ? "destination" : "source",
                    said_host ? "device" : "ordinary host"));
    require(said_host);
  }
  if (place == Place::kPageable && host::heap_block_at(box.begin).empty()) try_host_pointer(box);
  return {box, place};
}

bool overlap(const Box& first, const Box& second) {
  if (first.begin == second.begin || !first.hull().overlaps(second.hull())) return false;
  for (uint64_t left = 0, right = 0; left < first.rows() && right < second.rows();) {
    if (first.row(left).overlaps(second.row(right))) return true;
    ++(first.row(left).begin < second.row(right).begin ? left : right);
  }
  return false;
}

// Nothing if there is nothing to copy.
std::optional<Plan> plan(const Copy& copy) {
  const auto kind = static_cast<unsigned>(copy.kind);
  require(kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  if (copy.to.empty()) return std::nullopt;
  const bool stated = kind != cudaMemcpyDefault;
  const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  Plan plan{side_of(copy.to, Access::kWrite, stated && !to_device, to_device),
            side_of(copy.from, Access::kRead, stated && !from_device, from_device)};
  if (copy.to.contiguous() && copy.from.contiguous()) {
    plan.to.box = copy.to.flattened(copy.to.begin);
    plan.from.box = copy.from.flattened(copy.from.begin);
  }
  if (overlap(plan.to.box, plan.from.box)) {
    checks::report_misuse(Cause::kDeviceCopyOverlaps,
                          "is given a source and a destination that overlap");
  }
  return plan;
}

// The block that holds the side: null in ordinary host memory, and nothing if it cannot be touched.
std::optional<MemoryBlock*> open(Stream& stream, const Side& side, Access access) {
  if (side.place == Place::kPageable) {
    if (side.box.rows() > 1) {
      host::check_bounds(stream, side.box.hull(), access, stream.access_record(access).site);
    }
    for (uint64_t row = 0; row < side.box.rows(); ++row) {
      record_access(stream, stream.access_record(access), nullptr, side.box.row(row));
    }
  }
  if (side.place == Place::kPageable || side.place == Place::kChecked) return nullptr;
  MemoryBlock* block = touch(stream, side.box, access);
  return block != nullptr ? std::optional(block) : std::nullopt;
}

Contents* contents_of(MemoryBlock* block) {
  if (block == nullptr) return nullptr;
  std::optional<Contents>& contents = block->allocation->contents;
  return contents ? &*contents : nullptr;
}

void carry_out(Stream& stream, const Plan& plan) {
  const std::optional<MemoryBlock*> from = open(stream, plan.from, Access::kRead);
  const std::optional<MemoryBlock*> to = open(stream, plan.to, Access::kWrite);
  if (!from || !to) return;
  Contents* source = contents_of(*from);
  Contents* target = contents_of(*to);
  for (uint64_t row = 0; row < plan.to.box.rows(); ++row) {
    const Range read = plan.from.box.row(row);
    const Range written = plan.to.box.row(row);
    auto* host_source = reinterpret_cast<std::byte*>(read.begin);
    auto* host_target = reinterpret_cast<std::byte*>(written.begin);
    if (source != nullptr && target != nullptr) {
      target->copy(written, *source, read.begin);
    } else if (target != nullptr) {
      target->store(written, host_source);
      checks::mark_host_fill(*target, written);
    } else if (source != nullptr) {
      source->load(read, host_target);
      if (source->undefined().overlaps(read)) {
        checks::watch_undefined_bytes({stream, stream.access_record(Access::kRead), read}, **from,
                                      written.begin);
      }
    } else {
      std::memmove(host_target, host_source, read.size());
    }
  }
  scheduler().spend(plan.to.box.bytes() / kBytesPerNanosecond);
}

Work work_for(Plan plan) {
  return work_of_call([plan = std::move(plan)](Stream& stream) {
    carry_out(stream, plan);
    return Progress::kDone;
  });
}

void share_pageable_sides(const Plan& plan) {
  for (const Side& side : {plan.to, plan.from}) {
    if (side.place == Place::kPageable) host::share_with_device(side.box.hull());
  }
}

void check_capture_rules(const Stream& stream, Form form) {
  form == Form::kPlain ? forbid_in_capture(stream) : require_capturable(stream);
}

// The source is read before the call returns, and the last of it reaches the device later.
void upload_pageable(Plan plan, Stream& stream, Form form) {
  check_capture_rules(stream, form);
  const std::optional<Ordering> wait = form == Form::kPlain
                                           ? Ordering::kOrdered
                                           : optional_wait(plan.to.box.bytes() > kStagingBytes);
  if (wait) wait_for_all(predecessors(stream), *wait);
  Box& source = plan.from.box;
  const auto check_source = [&] {
    for (uint64_t row = 0; row < source.rows(); ++row) {
      host::access(scheduler().current(), source.row(row), Access::kRead, this_thread().site);
    }
  };
  const auto enqueue_part = [&](Plan part) {
    Work work = work_for(std::move(part));
    if (form == Form::kPlain) work.activity = Activity::kStagedUpload;
    return enqueue(stream, std::move(work));
  };
  if (source.rows() > 1) {
    host::check_bounds(scheduler().current(), source.hull(), Access::kRead, this_thread().site);
  }
  check_source();
  plan.from.place = Place::kChecked;

  if (wait && source.rows() == 1 && source.width > kStagingBytes) {
    Plan head = plan;
    head.to.box.width = head.from.box.width = source.width - kStagingBytes;
    for (Box* box : {&plan.to.box, &source}) *box = {box->begin + head.to.box.width, kStagingBytes};
    wait_for(enqueue_part(head), Ordering::kUnordered);
    check_source();
  }

  plan.staging = std::make_shared<std::vector<std::byte>>(source.bytes());
  for (uint64_t row = 0; row < source.rows(); ++row) {
    std::memcpy(plan.staging->data() + row * source.width,
                reinterpret_cast<const void*>(source.row(row).begin), source.width);
  }
  source = source.packed(reinterpret_cast<Address>(plan.staging->data()));
  enqueue_part(std::move(plan));
}

std::optional<Ordering> wait_after(const Plan& plan, Form form) {
  const bool plain = form == Form::kPlain;
  if (plan.to.on_host() && plan.from.on_host()) return Ordering::kOrdered;
  if (plain && (plan.to.on_host() || plan.from.on_host())) return Ordering::kOrdered;
  const bool managed = plan.to.place == Place::kManaged || plan.from.place == Place::kManaged;
  if (plan.to.place == Place::kPageable || (plain && managed)) return optional_wait(true);
  return std::nullopt;
}

// A host that waits for a flag on the device copies the same few bytes over and over.
bool repeats_small_download(const Plan& plan) {
  if (!plan.to.on_host() || plan.from.box.span() > kLargestFlag) return false;
  return std::exchange(this_thread().last_small_download, plan.from.box.begin) ==
         plan.from.box.begin;
}

void* symbol_address(const void* symbol, size_t offset) {
  return reinterpret_cast<void*>(variable_named(symbol).range.begin + offset);
}

}  // namespace

Copy Copy::planar(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                  size_t height, cudaMemcpyKind kind) {
  require(height == 0 || (width <= to_pitch && width <= from_pitch),
          height > 1 ? cudaErrorInvalidPitchValue : cudaErrorInvalidValue);
  return {Box::of(to, width, height, to_pitch), Box::of(from, width, height, from_pitch), kind};
}

Copy Copy::to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                     cudaMemcpyKind kind) {
  require(kind != cudaMemcpyDeviceToHost && kind != cudaMemcpyHostToHost,
          cudaErrorInvalidMemcpyDirection);
  return linear(symbol_address(symbol, offset), from, bytes, kind);
}

Copy Copy::from_symbol(void* to, const void* symbol, size_t bytes, size_t offset,
                       cudaMemcpyKind kind) {
  require(kind != cudaMemcpyHostToDevice && kind != cudaMemcpyHostToHost,
          cudaErrorInvalidMemcpyDirection);
  return linear(to, symbol_address(symbol, offset), bytes, kind);
}

Work copy_work(const Copy& copy) {
  std::optional<Plan> planned = plan(copy);
  if (!planned) return work_of_call();
  share_pageable_sides(*planned);
  return work_for(std::move(*planned));
}

void copy(const Copy& copy, Stream& stream, Form form) {
  if (stream.capture != nullptr) {
    check_capture_rules(stream, form);
    if (!copy.to.empty()) capture_action(stream, {cudaGraphNodeTypeMemcpy, copy_work(copy)});
    return;
  }
  const std::optional<Plan> planned = plan(copy);
  if (!planned) return;
  const bool upload = planned->from.place == Place::kPageable && !planned->to.on_host();
  if (upload && (planned->to.place == Place::kDevice || form == Form::kAsync)) {
    return upload_pageable(*planned, stream, form);
  }
  const std::optional<Ordering> wait = upload ? Ordering::kOrdered : wait_after(*planned, form);
  if (wait != Ordering::kOrdered) share_pageable_sides(*planned);
  Work work = work_for(*planned);
  work.polls = repeats_small_download(*planned);
  const CompletionPointer completion = enqueue(stream, std::move(work));
  if (!wait) return;
  wait_for(completion, *wait);
  flush_printed();
  require_working(stream.device());
}

void copy_batch(const CopyBatch& batch, cudaStream_t handle) {
  require(batch.to != nullptr && batch.from != nullptr && batch.bytes != nullptr &&
          batch.groups > 0 && batch.groups <= batch.count && required(batch.group_starts) == 0);
  Stream& stream = stream_named(handle);
  require(stream.type() != Stream::Type::kLegacy);
  for (size_t index = 0, group = 0; index < batch.count; ++index) {
    if (group + 1 < batch.groups && batch.group_starts[group + 1] == index) ++group;
    const Copy one =
        Copy::linear(batch.to[index], batch.from[index], batch.bytes[index], cudaMemcpyDefault);
    if (batch.reads_in_stream_order(group)) {
      submit(stream, copy_work(one), cudaGraphNodeTypeMemcpy);
    } else {
      copy(one, stream, Form::kAsync);
    }
  }
}

void copy_between_devices(const Copy& copy, int to_device, int from_device) {
  Stream& stream = legacy_stream(current_device());
  const std::array devices = {&stream.device(), &device_numbered(to_device),
                              &device_numbered(from_device)};
  if (copy.to.empty()) return;
  Work work = copy_work(copy);
  std::vector<CompletionPointer> after;
  for (Device* device : devices) {
    if (device == &stream.device()) continue;
    after.push_back(enqueue(legacy_stream(*device), work_of_call()));
  }
  const CompletionPointer copied = enqueue(stream, std::move(work), std::move(after));
  for (Device* device : devices) {
    if (device != &stream.device()) enqueue(legacy_stream(*device), work_of_call(), {copied});
  }
}

}  // namespace heddle::sim::device
