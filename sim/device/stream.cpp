#include "sim/device/stream.hpp"

#include <fmt/core.h>

#include "sim/base/assert.hpp"
#include "sim/base/demangle.hpp"
#include "sim/core/timeline.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"
#include "sim/host/services.hpp"

namespace heddle::sim::device {
namespace {

// What any piece of work takes at least, so that timed events never coincide.
constexpr Time kLatency = 1'000;
// Names of kernels from template libraries run to thousands of characters.
constexpr size_t kLongestName = 100;

// Polling through a stream takes about as long as this many steps of a bare spin.
constexpr uint32_t kSlicePollWeight = 10;

void account_for(const Work& work) {
  work.polls ? scheduler().polled(kSlicePollWeight) : scheduler().progress();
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
  if (tail_ == nullptr) ++statistics().streams;
  tail_ = std::make_shared<Completion>();
  tail_->stream = this;
  if (work.activity == Activity::kKernel) ++pending_kernels_;
  Entry& entry = queue_.emplace_back(Entry{std::move(work), {}, std::move(after), tail_});
  scheduler().current().release(entry.enqueued);
  if (queue_.size() == 1) prepare_next();
  account_for(entry.work);
  return tail_;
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
  if (!std::exchange(started_, true)) acquire(entry.enqueued);
  if (timeline::is_on()) {
    timeline::on_work(describe_work(entry.work.activity, entry.work.name), entry.work.site);
  }
  const bool dropped = device_.failure != cudaSuccess && !entry.work.survives_faults;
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
  }
}

Progress Stream::hand_work_to(const Agent& thread) {
  delegate_ = thread.id();
  return Progress::kElsewhere;
}

void Stream::finish_work() {
  HEDDLE_ASSERT(started_ && !queue_.front().completion->done);
  scheduler().spend(kLatency);
  Completion& completion = *queue_.front().completion;
  completion.done = true;
  completion.time = scheduler().now();
  completion.epoch = epoch();
  release(completion.clock);
  for (Agent* waiter : std::exchange(completion.waiters, {})) scheduler().wake(*waiter);

  if (queue_.front().work.activity == Activity::kKernel) --pending_kernels_;
  account_for(queue_.front().work);
  queue_.pop_front();
  started_ = false;
  delegate_.reset();
  prepare_next();
}

AccessRecord Stream::access_record(Access access) const {
  const Work& work = queue_.front().work;
  return {epoch(), access, work.activity, {}, work.name, work.serial, work.site};
}

std::optional<Party> Stream::waiting_for() {
  if (queue_.empty()) return std::nullopt;
  const Entry& entry = queue_.front();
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
void wait_for(CompletionPointer completion, Ordering ordering) {
  if (completion == nullptr) return;
  Agent& thread = scheduler().current();
  const std::string_view call = this_thread().call;
  while (!completion->done) {
    completion->waiters.push_back(&thread);
    host::block({call, kDriverObject}, [&] {
      const Stream& stream = *completion->stream;
      return host::Wait(fmt::format("in {} for {}", call, stream.name()), {stream.id()});
    });
  }
  if (ordering == Ordering::kOrdered) thread.acquire(completion->clock);
}

}  // namespace heddle::sim::device
