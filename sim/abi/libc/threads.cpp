// pthread calls about threads themselves.
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include <cstring>

#include "sim/abi/libc/real.hpp"
#include "sim/host/clocks.hpp"
#include "sim/host/thread.hpp"
#include "sim/process/stacks.hpp"

using namespace heddle::sim;

namespace {

host::StackRequest stack_asked_by(const pthread_attr_t& attributes) {
  host::StackRequest stack;
  void* bottom = nullptr;
  size_t given_bytes = 0;
  pthread_attr_getstack(&attributes, &bottom, &given_bytes);
  stack.given_top = reinterpret_cast<Address>(bottom) + given_bytes;
  pthread_attr_getstacksize(&attributes, &stack.bytes);
  if (stack.given_top == 0) pthread_attr_getguardsize(&attributes, &stack.guard_bytes);
  return stack;
}

int create_with(const pthread_attr_t& attributes, pthread_t& handle, void* (*function)(void*),
                void* argument) {
  int state = PTHREAD_CREATE_JOINABLE;
  pthread_attr_getdetachstate(&attributes, &state);
  // A thread inherits its creator's mask, so the creator wears the one that was asked for
  // meanwhile.
  sigset_t& mask = host::self().signal_mask;
  const sigset_t own_mask = mask;
  if (sigset_t asked; pthread_attr_getsigmask_np(&attributes, &asked) == 0) mask = asked;
  const int error = host::create_thread(handle, function, argument, stack_asked_by(attributes),
                                        state == PTHREAD_CREATE_DETACHED);
  mask = own_mask;
  return error;
}

}  // namespace

HEDDLE_EXPORT int pthread_create(pthread_t* handle, const pthread_attr_t* attributes,
                                 void* (*function)(void*), void* argument) noexcept {
  SIMULATE(pthread_create, handle, attributes, function, argument);
  if (attributes != nullptr) return create_with(*attributes, *handle, function, argument);
  pthread_attr_t defaults;
  pthread_getattr_default_np(&defaults);
  const int error = create_with(defaults, *handle, function, argument);
  pthread_attr_destroy(&defaults);
  return error;
}

HEDDLE_EXPORT int pthread_join(pthread_t handle, void** result) {
  SIMULATE(pthread_join, handle, result);
  return host::join_thread(handle, result, kNever);
}

HEDDLE_EXPORT int pthread_tryjoin_np(pthread_t handle, void** result) noexcept {
  const SimulatorScope simulator;
  scheduler().polled();
  const int error = host::join_thread(handle, result, host::kOnlyTry);
  return error == ETIMEDOUT ? EBUSY : error;
}

HEDDLE_EXPORT int pthread_clockjoin_np(pthread_t handle, void** result, clockid_t clock,
                                       const timespec* time) {
  const SimulatorScope simulator;
  return host::join_thread(handle, result,
                           time != nullptr ? host::deadline_at(clock, *time) : kNever);
}

HEDDLE_EXPORT int pthread_timedjoin_np(pthread_t handle, void** result, const timespec* time) {
  return pthread_clockjoin_np(handle, result, CLOCK_REALTIME, time);
}

HEDDLE_EXPORT int pthread_detach(pthread_t handle) noexcept {
  SIMULATE(pthread_detach, handle);
  return host::detach_thread(handle);
}

HEDDLE_EXPORT void pthread_exit(void* result) {
  host::self().result = result;
  REAL(pthread_exit)(result);
  __builtin_unreachable();
}

// The main thread's real handle would differ from one process to the next.
HEDDLE_EXPORT pthread_t pthread_self() noexcept {
  return inside_simulator() ? reinterpret_cast<pthread_t>(__builtin_thread_pointer())
                            : host::self().handle;
}

HEDDLE_EXPORT int pthread_key_create(pthread_key_t* key, void (*destructor)(void*)) noexcept {
  SIMULATE(pthread_key_create, key, destructor);
  const int error = REAL(pthread_key_create)(key, nullptr);
  if (error == 0) host::set_key_destructor(*key, destructor);
  return error;
}

HEDDLE_EXPORT int pthread_key_delete(pthread_key_t key) noexcept {
  SIMULATE(pthread_key_delete, key);
  const int error = REAL(pthread_key_delete)(key);
  if (error == 0) host::set_key_destructor(key, nullptr);
  return error;
}

HEDDLE_EXPORT int pthread_setname_np(pthread_t handle, const char* name) noexcept {
  const SimulatorScope simulator;
  constexpr size_t kLongestName = 15;
  if (std::strlen(name) > kLongestName) return ERANGE;
  host::Thread* thread = host::thread_with(handle);
  if (thread == nullptr) return ESRCH;
  thread->system_name = name;
  thread->rename("thread '" + thread->system_name + "'");
  return 0;
}

HEDDLE_EXPORT int pthread_getname_np(pthread_t handle, char* name, size_t size) noexcept {
  const SimulatorScope simulator;
  const host::Thread* thread = host::thread_with(handle);
  if (thread == nullptr) return ESRCH;
  if (size <= thread->system_name.size()) return ERANGE;
  std::memcpy(name, thread->system_name.c_str(), thread->system_name.size() + 1);
  return 0;
}

HEDDLE_EXPORT int pthread_getattr_np(pthread_t handle, pthread_attr_t* attributes) noexcept {
  const SimulatorScope simulator;
  const host::Thread* thread = host::thread_with(handle);
  if (thread == nullptr) return ESRCH;
  pthread_attr_init(attributes);
  pthread_attr_setdetachstate(attributes,
                              thread->detached ? PTHREAD_CREATE_DETACHED : PTHREAD_CREATE_JOINABLE);
  const host::StackRequest& stack = thread->stack_request;
  pthread_attr_setguardsize(attributes, round_up(stack.guard_bytes, address_map::kPage));
  const Address top = thread->slot == 0 ? thread->stack.end : stacks::top_of(thread->slot);
  return pthread_attr_setstack(attributes, reinterpret_cast<void*>(top - stack.bytes), stack.bytes);
}

HEDDLE_EXPORT int sched_yield() noexcept {
  SIMULATE(sched_yield);
  host::yield();
  return 0;
}

// Priorities and affinities only bias a real scheduler. Every order is explored whatever they are.

HEDDLE_EXPORT int pthread_setschedparam(pthread_t, int, const sched_param*) noexcept {
  return 0;
}

HEDDLE_EXPORT int pthread_getschedparam(pthread_t, int* policy, sched_param* parameters) noexcept {
  *policy = SCHED_OTHER;
  *parameters = {};
  return 0;
}

HEDDLE_EXPORT int pthread_setschedprio(pthread_t, int) noexcept {
  return 0;
}

HEDDLE_EXPORT int sched_setscheduler(pid_t, int, const sched_param*) noexcept {
  return 0;
}

HEDDLE_EXPORT int setpriority(__priority_which_t, id_t, int) noexcept {
  return 0;
}

HEDDLE_EXPORT int getpriority(__priority_which_t, id_t) noexcept {
  return 0;
}

HEDDLE_EXPORT int pthread_setaffinity_np(pthread_t, size_t, const cpu_set_t*) noexcept {
  return 0;
}

HEDDLE_EXPORT int sched_setaffinity(pid_t, size_t, const cpu_set_t*) noexcept {
  return 0;
}

HEDDLE_EXPORT int pthread_getaffinity_np(pthread_t, size_t size, cpu_set_t* cpus) noexcept {
  return sched_getaffinity(0, size, cpus) == 0 ? 0 : EINVAL;
}

HEDDLE_EXPORT void heddle_hook_name_thread(const char* name) {
  const SimulatorScope simulator;
  if (name != nullptr) host::self().rename("thread '" + std::string(name) + "'");
}
