#include "sim/device/kernel_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/core/observer.hpp"
#include "sim/core/outcome.hpp"
#include "sim/device/access.hpp"
#include "sim/device/allocators.hpp"
#include "sim/device/dispatch.hpp"
#include "sim/device/footprint.hpp"
#include "sim/device/launch_accesses.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"
#include "sim/device/properties.hpp"
#include "sim/device/textures.hpp"
#include "sim/host/services.hpp"

namespace heddle::sim::device {
namespace {

constexpr uint32_t kKernelOrders = 1U << 16;
// A slice that only polls takes about as long as this many steps of a host thread's spin.
constexpr uint32_t kPollWeight = 200;
// In a block larger than this, a pending fill is carried out only around what a kernel touches.
constexpr uint64_t kLargestEagerWindow = 16 * Contents::kLarge;
// What the heap keeps for itself, at least. Of 8 MiB, an H200 hands out 7,674,032 bytes.
constexpr uint64_t kHeapOverhead = 700'000;

std::string coordinates(uint64_t index, ptx::Dim3 size) {
  if (size.y == 1 && size.z == 1) return std::to_string(index);
  return fmt::format("({},{},{})", index % size.x, index / size.x % size.y,
                     index / size.x / size.y);
}

// A sticky error would hide all that later kernels do wrong. So when every finding is being
// collected, a bad access that has been reported stops only its own launch.
bool spares_device(int error) {
  const Settings& asked = settings();
  return may_go_on_after_findings() &&
         ((error == cudaErrorIllegalAddress && asked.wants(Kind::kOutOfBounds)) ||
          (error == cudaErrorMisalignedAddress && asked.wants(Kind::kMisaligned)));
}

class KernelRun final : public ptx::Environment {
 public:
  KernelRun(Stream& stream, const ptx::Kernel& kernel, ptx::LaunchConfig config)
      : stream_(stream),
        launch_epoch_(stream.epoch()),
        grid_(config.grid),
        block_(config.block),
        accesses_(stream) {
    if (ptx::volume_of(grid_) > 1 ||
        std::cmp_greater(ptx::volume_of(block_), machine().gpu.warp_size)) {
      const bool matters = kernel.sees_order || !settings().wants(Kind::kRace);
      config.order = scheduler().choose(Choice::kKernelOrder, kKernelOrders, matters ? 1 : 0);
    }
    ++statistics().launches;
    observe_launch(kernel.name);
    launch_ = ptx::Launch::start(kernel, std::move(config));
  }

  Progress run_slice(Dispatch& dispatch) {
    if (deferred_) return wait_for_writers();
    ptx::Allowance allowance = dispatch.allowance(stream_);
    allowance.dependency_import = dependency_import_;
    launch_->allow(allowance);
    const ptx::Slice slice = launch_->run(*this);
    scheduler().spend(slice.nanoseconds);
    statistics().device_accesses += accesses_.take_count();
    if (dispatch.account_for(stream_, slice)) {
      dispatch.meet_dependency(stream_);
      dependency_import_ = accesses_.import_of(stream_.clock());
      return Progress::kMore;
    }
    ended_ = slice.end == ptx::SliceEnd::kFinished;
    if (deferred_ && slice.end != ptx::SliceEnd::kFaulted) return Progress::kMore;
    if (slice.end == ptx::SliceEnd::kPaused) return Progress::kMore;
    if (slice.end == ptx::SliceEnd::kPolling) {
      accesses_.commit();
      stream_.set_next_step(stream_.next_step(), accesses_.site_of(slice.origin.source));
      scheduler().polled(kPollWeight);
      return Progress::kPolling;
    }
    accesses_.commit_all();
    if (slice.end == ptx::SliceEnd::kFaulted && !spares_device(slice.cuda_error)) {
      stream_.device().failure = slice.cuda_error != 0 ? static_cast<cudaError_t>(slice.cuda_error)
                                                       : cudaErrorLaunchFailure;
    }
    return Progress::kDone;
  }

  ptx::Window resolve(Range range, Access access, const ptx::Origin& origin) override {
    MemoryBlock* block = live_block(range);
    if (block == nullptr) block = report_invalid_access(attempt(range, access, origin));
    if (block == nullptr) return {};
    Allocation& allocation = *block->allocation;
    const Range permitted = permitted_range(stream_.device(), allocation, range, access);
    if (permitted.empty()) {
      checks::report_forbidden_access(attempt(range, access, origin), allocation, stream_.device());
      return {};
    }
    // After an ignored finding, the rest of a pool's memory must still be checked.
    Range window = block->parts.empty() ? block->range : range;
    window = {std::max(window.begin, permitted.begin), std::min(window.end, permitted.end)};
    if (window.size() > kLargestEagerWindow && allocation.contents &&
        allocation.contents->has_pending_fills()) {
      window = {std::max(window.begin, range.begin / Contents::kLarge * Contents::kLarge),
                std::min(window.end, round_up(range.end, Contents::kLarge))};
    }
    return {window, allocation.bytes(window), &accesses_.buffer_for(*block), block->range,
            allocation.on_host()};
  }

  bool read(const ptx::Window& window, Range range, const ptx::Origin& origin) override {
    const Contents* contents = accesses_.note(window.owner, range, Access::kRead, origin.source);
    return !(contents ? contents->undefined().overlaps(range) : checks::holds_host_fill(range));
  }

  void write(const ptx::Window& window, Range range, const ptx::Origin& origin) override {
    if (Contents* contents = accesses_.note(window.owner, range, Access::kWrite, origin.source)) {
      contents->set_defined(range, true);
    }
  }

  ptx::Outside& outside() override { return accesses_; }

  bool is_defined(const ptx::Window& window, Range range) override {
    const auto& contents = contents_of(window);
    return !(contents ? contents->undefined().overlaps(range) : checks::holds_host_fill(range));
  }

  void set_defined(const ptx::Window& window, Range range, bool defined) override {
    if (auto& contents = contents_of(window)) contents->set_defined(range, defined);
  }

  std::string describe(Address address) override {
    const MemoryBlock* block = live_block(Range::sized(address, 1));
    if (block == nullptr) block = machine().memory.nearest(address);
    return block != nullptr ? block->describe(address) : "an address outside every allocation";
  }

  bool wants(Kind kind) override { return settings().wants(kind); }
  bool trusts_gpus() override { return !settings().documented_rules; }

  void report(const ptx::Fault& fault) override {
    accesses_.commit_all();  // If the fault comes of a race with another stream, that is the better
                             // report.
    if (fault.kind() != Kind::kUninitialized) report_deferred();
    RawFinding finding{fault.cause, fault.message};
    for (const ptx::Fault::Party& party : fault.parties) finding.parties.push_back(party_of(party));
    if (is_obstacle(fault.kind())) report_and_stop(std::move(finding));
    if (fault.kind() == Kind::kUninitialized && !deferred_ && others_can_move(stream_)) {
      deferred_ = std::move(finding);
      return;
    }
    if (!deferred_ || may_go_on_after_findings()) sim::report(std::move(finding));
  }

  const ptx::Texture* texture(uint64_t handle, const ptx::Origin& origin) override {
    return use_texture(handle, stream_, accesses_.record_at(Access::kRead, origin.source));
  }

  Address allocate(uint64_t bytes, const ptx::Origin& origin) override {
    Device& device = stream_.device();
    const uint64_t size = limit_of(device, cudaLimitMallocHeapSize);
    bytes = std::max<uint64_t>(bytes, 1);
    if (bytes > size - std::min(size / 12, kHeapOverhead) - device.heap_used) return 0;
    const Allocation* allocation = machine().memory.allocate(
        MemoryKind::kDeviceHeap, device.ordinal, bytes, heap_record(Activity::kAllocate, origin));
    if (allocation == nullptr) return 0;
    device.heap_used += bytes;
    return allocation->range.begin;
  }

  void release(Address address, const ptx::Origin& origin) override {
    if (address == 0) return;
    const AccessRecord record = heap_record(Activity::kFree, origin);
    Allocation* allocation = machine().memory.find(address);
    if (allocation == nullptr || allocation->kind != MemoryKind::kDeviceHeap ||
        allocation->range.begin != address) {
      sim::report({Cause::kDeviceHeapInvalidFree,
                   "A kernel frees a pointer that no kernel's malloc returned.",
                   {checks::party_of(record, Role::kActs)}});
      stream_.device().failure = cudaErrorIllegalAddress;
      return;
    }
    if (!allocation->held) return checks::report_double_free(record, *allocation);
    accesses_.commit_all();
    stream_.device().heap_used -= allocation->range.size();
    machine().memory.release(*allocation);
    destroy_allocation(stream_, *allocation, record);
  }

  void print(std::string_view text) override { this_process().printed += text; }
  uint64_t now_nanoseconds() override { return scheduler().now(); }

 private:
  static std::optional<Contents>& contents_of(const ptx::Window& window) {
    return LaunchAccesses::buffer_of(window.owner).block().allocation->contents;
  }

  // Gives way to other streams before it reports an uninitialized read; see kPatienceForWriters.
  Progress wait_for_writers() {
    stream_.give_way();
    if (others_can_move(stream_) && ++steps_waited_ < kPatienceForWriters) return Progress::kMore;
    report_deferred();
    if (ended_) accesses_.commit_all();
    return ended_ ? Progress::kDone : Progress::kMore;
  }

  void report_deferred() {
    if (auto finding = std::exchange(deferred_, std::nullopt)) sim::report(std::move(*finding));
  }

  AccessRecord heap_record(Activity activity, const ptx::Origin& origin) {
    AccessRecord record = accesses_.record_at(Access::kWrite, origin.source);
    record.activity = activity;
    record.name = activity == Activity::kFree ? "a kernel's free" : "a kernel's malloc";
    return record;
  }

  Party party_of(const ptx::Fault::Party& thread) {
    const AccessRecord launch = stream_.access_record(Access::kRead);
    return {
        .who = fmt::format("{} on {}", thread_of(thread.origin), stream_.name()),
        .what = fmt::format("{}, in {}", thread.what, describe_work(launch.activity, launch.name)),
        .site = accesses_.site_of(thread.origin.source),
        .when = launch_epoch_,
        .role = thread.role,
        .agent = stream_.id(),
        .access = thread.access};
  }

  std::string thread_of(const ptx::Origin& origin) const {
    return fmt::format("thread {} of block {}", coordinates(origin.thread, block_),
                       coordinates(origin.block, grid_));
  }

  checks::Attempt attempt(Range range, Access access, const ptx::Origin& origin) {
    accesses_.commit_all();
    report_deferred();
    return {stream_, accesses_.record_at(access, origin.source), range, thread_of(origin)};
  }

  Stream& stream_;
  Epoch launch_epoch_;  // The stream's moment when the kernel began.
  ptx::Dim3 grid_;
  ptx::Dim3 block_;
  LaunchAccesses accesses_;
  uint32_t dependency_import_ = 0;

  bool ended_ = false;
  std::optional<RawFinding> deferred_;  // An uninitialized read that is not reported yet.
  int steps_waited_ = 0;
  std::unique_ptr<ptx::Launch> launch_;
};

}  // namespace

std::function<Progress(Stream&)> run_of(const ptx::Kernel& kernel, ptx::LaunchConfig config,
                                        const Demand& demand) {
  return [&kernel, config = std::move(config), dispatch = Dispatch(demand),
          run = std::shared_ptr<KernelRun>()](Stream& stream) mutable {
    if (settings().footprint) {
      account_for_launch(stream, kernel, config);
      return Progress::kDone;
    }
    if (!dispatch.find_room(stream)) return Progress::kHeld;
    if (run == nullptr) {
      config.stack_limit = stack_limit_for(kernel, stream.device());
      run = std::make_shared<KernelRun>(stream, kernel, std::move(config));
    }
    return run->run_slice(dispatch);
  };
}

}  // namespace heddle::sim::device
