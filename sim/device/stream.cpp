#include "sim/device/stream.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/assert.hpp"
#include "sim/base/demangle.hpp"
#include "sim/core/timeline.hpp"
#include "sim/device/dependent_launch.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"
#include "sim/host/services.hpp"

namespace heddle::sim::device {
namespace {

// What any piece of work takes at least, so that timed events never coincide.
constexpr Time kLatency = 1'000;
// Names of kernels from template libraries run to thousands of characters.
constexpr size_t kLongestName = 100;

// After this many waits, a programmatic launch no longer overlaps the kernel before them.
constexpr size_t kMostAwaitedSinceTrigger = 16;
// Polling through a stream takes about as long as this many steps of a bare spin.
constexpr uint32_t kSlicePollWeight = 10;

void account_for(const Work& work) {
  work.polls ? scheduler().polled(kSlicePollWeight) : scheduler().progress();
}

void complete(Completion& completion) {
  completion.done = true;
  completion.time = scheduler().now();
  for (Agent* waiter : std::exchange(completion.waiters, {})) scheduler().wake(*waiter);
}

// Without its parameters, which the site's source line makes needless.
std::string kernel_name(std::string_view mangled) {
  std::string name = demangle(mangled);
  if (name.starts_with("void ")) name.erase(0, 5);
  for (int depth = 0; !name.empty() && (depth > 0 || name.back() == ')'); name.pop_back()) {
    depth += int{name.back() == ')'} - int{name.back() == '('};
  }
  return name.size() <= kLongestName ? name : name.substr(0, kLongestName) + "...";
}

}  // namespace

std::string describe_work(Activity activity, std::string_view name) {
  return activity == Activity::kKernel ? "kernel " + kernel_name(name) : std::string(name);
}

Stream::Stream(std::string name, Device& device, Type type)
    : Agent(std::move(name)), device_(device), type_(type) {
  scheduler().add(*this);
}

CompletionPointer Stream::push(Work work, std::vector<CompletionPointer> after) {
  if (work.programmatic) return push_dependent(*this, std::move(work), std::move(after), {});
  if (tail_ == nullptr) ++statistics().streams;
  CompletionPointer trigger;
  std::vector<CompletionPointer> awaited;
  if (work.activity == Activity::kKernel) {
    ++pending_kernels_;
    if (allows_overlap()) trigger = std::make_shared<Completion>(Completion{.stream = this});
  } else if (work.is_transparent && tail_ != nullptr && tail_->trigger != nullptr &&
             tail_->awaited_since_trigger.size() < kMostAwaitedSinceTrigger) {
    trigger = tail_->trigger;
    awaited = tail_->awaited_since_trigger;
    awaited.insert(awaited.end(), after.begin(), after.end());
  }
  tail_ = std::make_shared<Completion>(Completion{
      .stream = this, .trigger = std::move(trigger), .awaited_since_trigger = std::move(awaited)});
  queue_use_.entries += work.queue_use.entries;
  queue_use_.inline_bytes += work.queue_use.inline_bytes;
  queue_use_.staging_buffers += work.queue_use.staging_buffers;
  Entry& entry = queue_.emplace_back(Entry{std::move(work), {}, std::move(after), tail_});
  scheduler().current().release(entry.enqueued);
  if (queue_.size() == 1) prepare_next();
  account_for(entry.work);
  return tail_;
}

const Work* Stream::first_pending_kernel() const {
  if (pending_kernels_ == 0) return nullptr;
  return &std::ranges::find(queue_, Activity::kKernel, [](const Entry& entry) {
            return entry.work.activity;
          })->work;
}

void Stream::prepare_next() {
  if (queue_.empty()) return scheduler().suspend(*this);
  const Work& work = queue_.front().work;
  const Address object = work.reach == Work::Reach::kOwnStream ? handle<Address>()
                         : work.reach == Work::Reach::kDriver  ? kDriverObject
                                                               : 0;
  set_next_step({work.activity == Activity::kKernel ? "kernel" : work.name, object}, work.site);
  ready() ? scheduler().wake(*this) : scheduler().suspend(*this);
}

// Whether all that the first entry follows has ended. If not, the stream is woken when more has.
bool Stream::ready() {
  for (auto& after = queue_.front().after; !after.empty(); after.pop_back()) {
    if (!after.back()->done) {
      after.back()->waiters.push_back(this);
      return false;
    }
    acquire(after.back()->clock);
  }
  return true;
}

void Stream::advance() {
  HEDDLE_ASSERT(!queue_.empty() && !delegate_);
  for (Agent* watcher : std::exchange(this_process().step_watchers, {})) scheduler().wake(*watcher);
  if (!ready()) return scheduler().suspend(*this);
  Entry& entry = queue_.front();
  const bool dropped = device_.failure != cudaSuccess && !entry.work.survives_faults;
  hindrance_ = started_ || dropped ? std::nullopt : device_.loading.hindrance_to(*this);
  if (hindrance_) return hold();
  if (!std::exchange(started_, true)) {
    acquire(entry.enqueued);
    if (entry.work.activity == Activity::kKernel && head()->trigger != nullptr) {
      head()->trigger->clock = clock();  // All that the kernel follows, but nothing of its own.
      head()->trigger->clock.set({tick() - 1, id()});
    }
  }
  if (timeline::is_on()) {
    timeline::on_work(describe_work(entry.work.activity, entry.work.name), entry.work.site);
  }
  const Progress progress = entry.work.run && !dropped ? entry.work.run(*this) : Progress::kDone;
  polling_ = progress == Progress::kPolling;
  switch (progress) {
    case Progress::kDone:
      return finish_work();
    case Progress::kMore:
      return scheduler().progress();
    case Progress::kPolling:
      return;
    case Progress::kElsewhere:
      scheduler().progress();
      return scheduler().suspend(*this);
    case Progress::kHeld:
      return hold();
  }
}

void Stream::hold() {
  device_.held_streams.push_back(this);
  scheduler().suspend(*this);
}

void wake_held_streams(Device& device) {
  for (Stream* stream : std::exchange(device.held_streams, {})) scheduler().wake(*stream);
}

bool Stream::occupies_device() const {
  return started_ && !gives_way_ && (work().activity == Activity::kKernel || delegate_);
}

void Stream::give_way() {
  if (std::exchange(gives_way_, true)) return;
  device_.residency.leave(*this);
  wake_held_streams(device_);
}

void Stream::trigger_dependents() {
  if (head()->trigger != nullptr && !head()->trigger->done) complete(*head()->trigger);
}

void Stream::attribute_work_to(std::string_view call, SiteId site) {
  queue_.front().work.name = call;
  queue_.front().work.site = site;
}

Progress Stream::hand_work_to(const Agent& thread) {
  delegate_ = thread.id();
  return Progress::kElsewhere;
}

void Stream::finish_work() {
  HEDDLE_ASSERT(started_ && !queue_.front().completion->done);
  scheduler().spend(kLatency);
  Completion& completion = *queue_.front().completion;
  completion.epoch = epoch();
  release(completion.clock);
  complete(completion);

  if (work().activity == Activity::kKernel) {
    --pending_kernels_;
    trigger_dependents();
    device_.residency.leave(*this);
  }
  wake_held_streams(device_);
  queue_use_.entries -= work().queue_use.entries;
  queue_use_.inline_bytes -= work().queue_use.inline_bytes;
  queue_use_.staging_buffers -= work().queue_use.staging_buffers;
  account_for(work());
  queue_.pop_front();
  started_ = gives_way_ = false;
  delegate_.reset();
  hindrance_.reset();
  prepare_next();
}

AccessRecord Stream::access_record(Access access) const {
  const Work& work = queue_.front().work;
  return {epoch(), access, work.activity, {}, work.name, work.serial, work.site};
}

std::optional<Party> Stream::waiting_for() {
  if (queue_.empty()) return std::nullopt;
  const Entry& entry = queue_.front();
  if (hindrance_) {
    Party held = party(*this, Role::kWaits, hindrance_->what, entry.work.site);
    held.awaited = hindrance_->awaited;
    return held;
  }
  const std::string work = describe_work(entry.work.activity, entry.work.name);
  if (entry.after.empty()) {
    Party unfinished = party(*this, runnable() ? Role::kRuns : Role::kWaits,
                             "has not finished " + work, started_ ? next_site() : entry.work.site);
    if (delegate_) unfinished.awaited = {*delegate_};
    return unfinished;
  }
  const Stream& other = *entry.after.back()->stream;
  Party blocked = party(*this, Role::kWaits,
                        fmt::format("waits for {} before {}", other.name(), work), entry.work.site);
  blocked.awaited = {other.id()};
  return blocked;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the completion must outlive the wait.
void wait_for(CompletionPointer completion, Ordering ordering, std::string_view reason) {
  if (completion == nullptr) return;
  Agent& thread = scheduler().current();
  const std::string_view call = this_thread().call;
  while (!completion->done) {
    completion->waiters.push_back(&thread);
    host::block({call, kDriverObject}, [&] {
      const Stream& stream = *completion->stream;
      return host::Wait(fmt::format("in {} for {}{}{}", call, stream.name(),
                                    reason.empty() ? "" : ", because the driver ", reason),
                        {stream.id()});
    });
  }
  if (ordering == Ordering::kOrdered) thread.acquire(completion->clock);
}

}  // namespace heddle::sim::device
