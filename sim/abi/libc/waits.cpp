// Condition variables, semaphores and barriers.
#include "sim/host/waits.hpp"

#include <climits>

#include "sim/abi/libc/real.hpp"
#include "sim/abi/libc/sync_calls.hpp"
#include "sim/base/system_call.hpp"
#include "sim/host/clocks.hpp"

using namespace heddle::sim;

namespace {

int as_system_result(int error) {
  return static_cast<int>(with_errno(-error));
}

}  // namespace

HEDDLE_EXPORT int pthread_cond_init(pthread_cond_t* condition,
                                    const pthread_condattr_t* attributes) noexcept {
  SIMULATE(pthread_cond_init, condition, attributes);
  clockid_t clock = CLOCK_REALTIME;
  if (attributes != nullptr) pthread_condattr_getclock(attributes, &clock);
  libc::declare_replacement(condition, CALLER);
  host::initialize(*condition, clock);
  return 0;
}

HEDDLE_EXPORT int pthread_cond_destroy(pthread_cond_t* condition) noexcept {
  SIMULATE(pthread_cond_destroy, condition);
  host::destroy(*condition);
  return 0;
}

HEDDLE_EXPORT int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  const SimulatorScope simulator;
  return host::wait(*condition, *mutex, kNever);
}

HEDDLE_EXPORT int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                         clockid_t clock, const timespec* time) {
  const SimulatorScope simulator;
  if (!libc::is_deadline(clock, *time)) return EINVAL;
  return host::wait(*condition, *mutex, host::deadline_at(clock, *time));
}

HEDDLE_EXPORT int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                         const timespec* time) {
  return pthread_cond_clockwait(condition, mutex, host::clock_of(*condition), time);
}

HEDDLE_EXPORT int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  SIMULATE(pthread_cond_signal, condition);
  host::notify(*condition, false);
  return 0;
}

HEDDLE_EXPORT int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  SIMULATE(pthread_cond_broadcast, condition);
  host::notify(*condition, true);
  return 0;
}

HEDDLE_EXPORT int sem_init(sem_t* semaphore, int /*between_processes*/, unsigned value) noexcept {
  const SimulatorScope simulator;
  if (value > SEM_VALUE_MAX) return as_system_result(EINVAL);
  host::initialize(*semaphore, value);
  return 0;
}

HEDDLE_EXPORT int sem_destroy(sem_t* semaphore) noexcept {
  const SimulatorScope simulator;
  host::destroy(*semaphore);
  libc::declare_replacement(semaphore, CALLER);
  return 0;
}

HEDDLE_EXPORT int sem_wait(sem_t* semaphore) {
  const SimulatorScope simulator;
  return as_system_result(host::wait(*semaphore, kNever));
}

HEDDLE_EXPORT int sem_trywait(sem_t* semaphore) noexcept {
  const SimulatorScope simulator;
  return as_system_result(host::wait(*semaphore, host::kOnlyTry) == 0 ? 0 : EAGAIN);
}

HEDDLE_EXPORT int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* time) {
  const SimulatorScope simulator;
  if (!libc::is_deadline(clock, *time)) return as_system_result(EINVAL);
  return as_system_result(host::wait(*semaphore, host::deadline_at(clock, *time)));
}

HEDDLE_EXPORT int sem_timedwait(sem_t* semaphore, const timespec* time) {
  return sem_clockwait(semaphore, CLOCK_REALTIME, time);
}

HEDDLE_EXPORT int sem_post(sem_t* semaphore) noexcept {
  const SimulatorScope simulator;
  return as_system_result(host::post(*semaphore));
}

HEDDLE_EXPORT int sem_getvalue(sem_t* semaphore, int* value) noexcept {
  const SimulatorScope simulator;
  *value = host::value_of(*semaphore);
  return 0;
}

HEDDLE_EXPORT int pthread_barrier_init(pthread_barrier_t* barrier, const pthread_barrierattr_t*,
                                       unsigned parties) noexcept {
  const SimulatorScope simulator;
  if (parties == 0) return EINVAL;
  host::initialize(*barrier, parties);
  return 0;
}

HEDDLE_EXPORT int pthread_barrier_wait(pthread_barrier_t* barrier) noexcept {
  const SimulatorScope simulator;
  return host::wait(*barrier) ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}

HEDDLE_EXPORT int pthread_barrier_destroy(pthread_barrier_t* barrier) noexcept {
  const SimulatorScope simulator;
  host::destroy(*barrier);
  libc::declare_replacement(barrier, CALLER);
  return 0;
}
