// A stream: an agent that runs its work in order, whenever the scheduler lets it.
//
// Each piece of work is ordered after the one before it, after whatever the thread that enqueued it
// had done by then, and after the completions that it was told to wait for. Nothing else orders it.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string_view>
#include <vector>

#include "sim/core/agent.hpp"
#include "sim/device/access_record.hpp"
#include "sim/device/handles.hpp"

namespace heddle::sim::device {

struct Capture;
struct Context;
struct Device;
struct GraphNode;
class Stream;

// The end of one piece of work. An event is a pointer to one of these.
struct Completion {
  Stream* stream = nullptr;
  bool done = false;
  Epoch epoch;               // The work's last moment.
  order::VectorClock clock;  // All that happens before its end.
  Time time = 0;
  std::vector<Agent*> waiters;
  // For a kernel: the moment from which a programmatic launch may start; see dependent_launch.hpp.
  std::shared_ptr<Completion> trigger;
  // With a trigger that is an earlier kernel's: what the markers since that kernel have waited for.
  std::vector<std::shared_ptr<Completion>> awaited_since_trigger;
};
using CompletionPointer = std::shared_ptr<Completion>;

// The object of every step that reads or changes what CUDA shares among threads.
inline constexpr Address kDriverObject = Address{14} << 40;

// What one step of a piece of work has achieved.
enum class Progress : uint8_t {
  kDone,
  kMore,       // Run it again.
  kPolling,    // Run it again; it changed nothing.
  kElsewhere,  // A thread has taken it over; see `Stream::hand_work_to`.
  kHeld,       // Run it again once other work on the device has made way.
};

// Why a stream's work cannot get on, for the report of a hang.
struct Hindrance {
  std::string what;  // Follows the stream's name: "has no room to start kernel scale".
  std::vector<AgentId> awaited;
};

// What pending work takes of its stream's queue; see hidden_waits.hpp.
struct QueueUse {
  uint32_t entries = 0;
  uint64_t inline_bytes = 0;
  uint32_t staging_buffers = 0;
};

// What a stream is asked to do. A graph runs a fresh copy of it at each launch.
struct Work {
  // Which other steps the work can affect, for strategies that skip orders that cannot matter.
  enum class Reach : uint8_t {
    kOwnStream,  // Its order against other steps can show only through a race.
    kDriver,     // Calls can observe it.
    kAnything,
  };

  std::string_view name;  // A call's, or a kernel's mangled one. It outlives the execution.
  Activity activity = Activity::kCall;
  Reach reach = Reach::kOwnStream;
  bool survives_faults = false;  // Other work is dropped once the device has failed.
  bool polls = false;  // It only looks again at what was looked at before, which is no progress.
  uint32_t serial = 0;
  SiteId site = SiteId::kNone;
  std::function<Progress(Stream&)> run;  // Empty for a mere marker.
  QueueUse queue_use;

  // For dependent_launch.hpp.
  bool programmatic = false;    // A kernel that may start before the kernels that it follows end.
  bool is_transparent = false;  // A marker that does not keep such kernels apart.
  std::vector<CompletionPointer> primaries;  // What its griddepcontrol.wait waits for.
};

class Stream final : public Agent, public Handled {
 public:
  enum class Type : uint8_t { kLegacy, kBlocking, kNonBlocking };

  Stream(std::string name, Device& device, Type type);

  Device& device() const { return device_; }
  Type type() const { return type_; }
  unsigned flags() const {
    return type_ == Type::kNonBlocking ? cudaStreamNonBlocking : cudaStreamDefault;
  }
  // As cudaStreamGetId gives it.
  uint64_t number() const { return index() + 1; }

  // Adds work on behalf of the running thread, to run after `after`. `enqueue` also applies the
  // legacy stream's rules.
  CompletionPointer push(Work work, std::vector<CompletionPointer> after);
  // The end of the last work pushed; null if there was none.
  const CompletionPointer& tail() const { return tail_; }
  const QueueUse& queue_use() const { return queue_use_; }
  // Null if there is none.
  const Work* first_pending_kernel() const;
  // Whether it can get on with its work, without help from any thread.
  bool busy() const { return runnable() && !polling_; }
  bool has_work() const { return !queue_.empty(); }
  // The work that is next to finish, and its end.
  const Work& work() const { return queue_.front().work; }
  const CompletionPointer& head() const { return queue_.front().completion; }
  // Whether that is a kernel or a host function which has begun, and does not give way.
  bool occupies_device() const;

  // An access by the work that is running.
  AccessRecord access_record(Access access) const;
  // For running work that does the jobs of several calls: its next accesses are those of this one.
  void attribute_work_to(std::string_view call, SiteId site);
  // The running work returns this to leave its rest to `thread`, which calls `finish_work`.
  Progress hand_work_to(const Agent& thread);
  void finish_work();
  // Holds until the stream's next step.
  void set_hindrance(Hindrance hindrance) { hindrance_ = std::move(hindrance); }
  bool is_held() const { return hindrance_.has_value(); }
  // The running kernel pauses only to let other streams go first; see kPatienceForWriters. For the
  // rest of its run it keeps none of them waiting.
  void give_way();
  bool gives_way() const { return gives_way_; }
  // The running kernel lets programmatic launches start.
  void trigger_dependents();

  void advance() override;
  std::optional<Party> waiting_for() override;

  bool is_created = false;     // By the program, unlike a default stream or a graph's branch.
  Context* context = nullptr;  // Null for the primary one.
  int priority = 0;

  // While it is being captured: into what, and the nodes that its next work would follow.
  Capture* capture = nullptr;
  std::vector<GraphNode*> captured_tail;
  // For a blocking stream: the last legacy work that it follows, and whether it has work that the
  // legacy stream does not follow yet.
  CompletionPointer followed_legacy_work;
  bool ahead_of_legacy = false;
  // The hidden streams that run its programmatic launches, the least recently used first. Each of
  // those points back.
  std::vector<Stream*> overlap_lanes;
  const Stream* overlapped = nullptr;

 private:
  struct Entry {
    Work work;
    order::VectorClock enqueued;  // What the enqueuing thread had done.
    std::vector<CompletionPointer> after;
    CompletionPointer completion;
  };

  void prepare_next();
  bool ready();
  void hold();

  Device& device_;
  Type type_;
  std::list<Entry> queue_;
  bool started_ = false;             // The first entry has begun to run.
  std::optional<AgentId> delegate_;  // The thread that it was handed to.
  bool polling_ = false;
  bool gives_way_ = false;
  std::optional<Hindrance> hindrance_;
  size_t pending_kernels_ = 0;
  QueueUse queue_use_;
  CompletionPointer tail_;
};

// Whether a wait also orders the thread after the work, or only happens to outlast it.
enum class Ordering : uint8_t { kOrdered, kUnordered };

// Blocks the running thread until `completion`, which may be null. If the call does not promise to
// wait, `reason` says why it does, as for `wait_until_idle`.
void wait_for(CompletionPointer completion, Ordering ordering, std::string_view reason = {});

// Lets the streams that returned Progress::kHeld try again.
void wake_held_streams(Device& device);

// "kernel scale", "cudaMemcpyAsync".
std::string describe_work(Activity activity, std::string_view name);

}  // namespace heddle::sim::device
