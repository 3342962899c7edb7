// Anything that the scheduler can choose to move: a host thread, a stream, the clock.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/core/findings.hpp"
#include "sim/order/agent_clock.hpp"

namespace heddle::sim {

class Fiber;

// Virtual nanoseconds since the process began.
using Time = uint64_t;
inline constexpr Time kNever = ~Time{0};
inline constexpr Time kSecond = 1'000'000'000;

// What an agent will do when it is next chosen.
struct Step {
  // For `object`: nothing that another agent can see.
  static constexpr Address kPrivate = 1;

  // The action with which a thread goes on after an unlock. It never shows that the thread spins.
  static constexpr std::string_view kAfterUnlocking = "go on after unlocking";

  // How the step bears on other agents' ability to move.
  enum class Role : uint8_t {
    kPlain,
    kAcquires,  // It can be taken only while the object is free.
    kReleases,  // It frees the object.
  };

  // Static text: "lock", "cudaMalloc", "kernel". The trace hash covers it, so to reword one is to
  // make recorded seeds diverge.
  std::string_view action = "start";
  Address object = 0;  // What it acts on. 0: anything, so its order against any step may matter.
  bool changes_object = true;
  Role role = Role::kPlain;
};

class Agent {
 public:
  explicit Agent(std::string name) : name_(std::move(name)) {}
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;
  virtual ~Agent() = default;

  AgentId id() const { return id_; }
  const std::string& name() const { return name_; }
  void rename(std::string name) { name_ = std::move(name); }

  bool runnable() const { return state_ == State::kRunnable; }
  bool finished() const { return state_ == State::kFinished; }

  bool is_thread() const { return fiber_ != nullptr; }
  bool is_clock() const { return is_clock_; }
  bool is_stream() const { return !is_thread() && !is_clock(); }
  uint64_t steps_taken() const { return steps_taken_; }
  // When it will be woken, or kNever.
  Time alarm() const { return alarm_; }
  // The virtual time for which it has run or spun.
  Time processor_time() const { return processor_time_; }

  // Where in the code it was last seen: threads that do the same thing have the same place.
  Address place() const { return place_; }
  void set_place(Address place) { place_ = place; }

  const Step& next_step() const { return next_step_; }
  SiteId next_site() const { return next_site_; }
  // For agents without a fiber; the scheduler does this for the others.
  void set_next_step(Step step, SiteId site) {
    next_step_ = step;
    next_site_ = site;
  }

  const order::VectorClock& clock() const { return clock_.clock(); }
  Epoch epoch() const { return clock_.epoch(); }
  uint32_t tick() const { return epoch().tick; }
  // All that `from` covers happens before what this agent does next.
  void acquire(const order::VectorClock& from) { clock_.acquire(from); }
  // All that this agent has done happens before whoever acquires `into`.
  void release(order::VectorClock& into) { clock_.release(into); }
  // For atomic accesses and fences.
  order::AgentClock& agent_clock() { return clock_; }

  // An agent without a fiber takes one step here. It runs on the stack of whichever thread last
  // called the scheduler, and must neither block nor call the program.
  virtual void advance() {}

  // A summary of what only this agent can see, such as a thread's locals. If it has changed, a
  // loop whose steps change nothing else is still making progress.
  virtual uint64_t private_state() const { return 0; }

  // For deadlock and livelock reports: what it waits for. Nothing if it is merely idle.
  virtual std::optional<Party> waiting_for() { return std::nullopt; }

 protected:
  void attach(Fiber& fiber) { fiber_ = &fiber; }

 private:
  friend class Scheduler;
  enum class State : uint8_t { kBlocked, kRunnable, kFinished };

  AgentId id_{};
  State state_ = State::kBlocked;
  bool is_clock_ = false;
  Fiber* fiber_ = nullptr;
  uint64_t steps_taken_ = 0;
  Address place_ = 0;
  Step next_step_;
  SiteId next_site_ = SiteId::kNone;
  uint64_t idle_steps_ = 0;  // Steps taken since the change numbered `idle_since_`.
  uint64_t idle_since_ = 0;
  uint64_t spins_ = 0;  // Idle steps since it last blocked or made progress itself.
  uint64_t steps_at_reading_ = UINT64_MAX;  // When it last read the clock.
  bool has_polled_ = false;                 // Since it last read the clock.
  Time alarm_ = kNever;
  Time processor_time_ = 0;
  order::AgentClock clock_;
  std::string name_;
};

}  // namespace heddle::sim
