#include "sim/process/fiber.hpp"

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <sys/auxv.h>

#include <boost/fiber/algo/algorithm.hpp>
#include <boost/fiber/fiber.hpp>
#include <boost/fiber/operations.hpp>

#include "sim/base/assert.hpp"
#include "sim/base/system_call.hpp"

namespace heddle::sim {
namespace {

using boost::fibers::context;

constinit context* newest = nullptr;
constinit Address native_thread_pointer = 0;
constinit bool can_write_fs = false;

// The scheduler resumes the fiber of its choice directly, so Boost never has one to pick. Its
// dispatcher, which serves real clocks and other real threads, never runs.
class NoReadyQueue final : public boost::fibers::algo::algorithm {
 public:
  void awakened(context* fiber) noexcept override { newest = fiber; }
  context* pick_next() noexcept override { return nullptr; }
  bool has_ready_fibers() const noexcept override { return false; }
  void suspend_until(const std::chrono::steady_clock::time_point& /*time*/) noexcept override {}
  void notify() noexcept override {}
};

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

void Fiber::adopt_native() {
  can_write_fs = (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0;
  native_thread_pointer = reinterpret_cast<Address>(__builtin_thread_pointer());
  boost::fibers::use_scheduling_algorithm<NoReadyQueue>();
  context_ = context::active();
  thread_pointer_ = native_thread_pointer;
  running_ = this;
}

void Fiber::start(Range stack, Address thread_pointer, Entry entry, void* argument) {
  thread_pointer_ = thread_pointer != 0 ? thread_pointer : native_thread_pointer;
  stack_pointer_ = stack.end;
  boost::fibers::fiber(std::allocator_arg, GivenStack{stack}, [entry, argument] {
    entry(argument);
    HEDDLE_ASSERT(false);
  }).detach();
  context_ = newest;
}

void Fiber::abandon() {
  HEDDLE_ASSERT(this != running_);
  context_->worker_unlink();  // Boost's list of fibers runs through their stacks.
}

void Fiber::resume() {
  Fiber& self = *running_;
  __builtin_unwind_init();  // Spills the registers, where the search for leaks can see them.
  asm volatile("mov %%rsp, %0" : "=r"(self.stack_pointer_));
  running_ = this;
  change_thread_pointer(self.thread_pointer_, thread_pointer_);
  context_->resume();
}

}  // namespace heddle::sim
