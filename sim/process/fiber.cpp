#include "sim/process/fiber.hpp"

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <sys/auxv.h>

#include <algorithm>
#include <boost/fiber/algo/algorithm.hpp>
#include <boost/fiber/fiber.hpp>
#include <boost/fiber/operations.hpp>
#include <utility>

#include "sim/base/assert.hpp"
#include "sim/base/system_call.hpp"
#include "sim/process/sanitizer.hpp"

namespace heddle::sim {
namespace {

using boost::fibers::context;

// Facts of the process, which outlive worlds.
constinit Fiber native_fiber;
constinit bool can_write_fs = false;
constinit context* newest = nullptr;  // Boost tells only the algorithm of a new fiber's context.

// The scheduler resumes the fiber of its choice directly, so Boost never has one of ours to pick.
// It picks only when a process without the preloaded simulator exits, to end its own dispatcher.
class NoReadyQueue final : public boost::fibers::algo::algorithm {
 public:
  void awakened(context* fiber) noexcept override {
    (fiber->is_context(boost::fibers::type::worker_context) ? newest : boosts_own_) = fiber;
  }
  context* pick_next() noexcept override { return std::exchange(boosts_own_, nullptr); }
  bool has_ready_fibers() const noexcept override { return false; }
  void suspend_until(const std::chrono::steady_clock::time_point& /*time*/) noexcept override {}
  void notify() noexcept override {}

 private:
  context* boosts_own_ = nullptr;
};

// A stack allocator for Boost that hands out one given range.
struct GivenStack {
  Range range;

  boost::context::stack_context allocate() const {
    boost::context::stack_context stack;
    stack.size = range.size();
    stack.sp = reinterpret_cast<void*>(range.end);
    return stack;
  }
  void deallocate(boost::context::stack_context& /*stack*/) const {}
};

void change_thread_pointer(Address from, Address to) {
  if (from == to) return;
  if (can_write_fs) {
    asm volatile("wrfsbase %0" : : "r"(to) : "memory");
  } else {
    system_call(SYS_arch_prctl, ARCH_SET_FS, to);
  }
}

}  // namespace

Address Fiber::library_code() {
  return reinterpret_cast<Address>(&context::active);
}

Fiber& Fiber::native() {
  if (running_ != nullptr) return native_fiber;
  can_write_fs = (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0;
  boost::fibers::use_scheduling_algorithm<NoReadyQueue>();
  native_fiber.context_ = context::active();
  native_fiber.thread_pointer_ = reinterpret_cast<Address>(__builtin_thread_pointer());
  running_ = &native_fiber;
  return native_fiber;
}

void Fiber::start(Range stack, Address thread_pointer, Entry entry, void* argument) {
  HEDDLE_ASSERT(running_ != nullptr && context_ == nullptr);
  thread_pointer_ = thread_pointer != 0 ? thread_pointer : native_fiber.thread_pointer_;
  stack_ = stack;
  stack_pointer_ = stack.end;
  boost::fibers::fiber(std::allocator_arg, GivenStack{stack}, [entry, argument] {
    confirm_switch();
    entry(argument);
    invariant_broken("a fiber's entry never returns", __FILE__, __LINE__);
  }).detach();
  context_ = newest;
}

void Fiber::abandon() {
  HEDDLE_ASSERT(this != running_);
  if (context_ == nullptr) return;
  std::exchange(context_, nullptr)->worker_unlink();  // Boost's list runs through the stacks.
#ifdef HEDDLE_ADDRESS_SANITIZER
  // Frames that never returned have left their red zones behind.
  constexpr uint64_t kFramesOfSwitch = 16 << 10;
  const Address lowest = std::max(stack_.begin, stack_pointer_ - kFramesOfSwitch);
  __asan_unpoison_memory_region(reinterpret_cast<void*>(lowest), stack_.end - lowest);
#endif
}

void Fiber::resume() {
  Fiber& self = *running_;
  __builtin_unwind_init();  // Spills the registers, where the search for leaks can see them.
  asm volatile("mov %%rsp, %0" : "=r"(self.stack_pointer_));
  self.suspended_frame_ = __builtin_frame_address(0);
  running_ = this;
  change_thread_pointer(self.thread_pointer_, thread_pointer_);
  announce_switch_to(*this);
  context_->resume();
  confirm_switch();
  asm volatile("");  // A tail call would give up the frame that is noted above.
}

#ifdef HEDDLE_ADDRESS_SANITIZER

// Locals must stay on the real stack (detect_stack_use_after_return=0): no fake stack is saved.
void Fiber::announce_switch_to(const Fiber& next) {
  __sanitizer_start_switch_fiber(nullptr, reinterpret_cast<void*>(next.stack_.begin),
                                 next.stack_.size());
}

void Fiber::confirm_switch() {
  const void* bottom = nullptr;
  size_t bytes = 0;
  __sanitizer_finish_switch_fiber(nullptr, &bottom, &bytes);
  // The very first switch leaves the process's own stack.
  if (native_fiber.stack_.empty()) native_fiber.stack_ = Range::at(bottom, bytes);
}

#else

inline void Fiber::announce_switch_to(const Fiber& /*next*/) {}
inline void Fiber::confirm_switch() {}

#endif

}  // namespace heddle::sim
