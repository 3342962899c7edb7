// <threads.h>, in terms of the simulated pthreads. glibc's versions call its own pthreads
// internally, which the simulator cannot replace.
#include <pthread.h>
#include <threads.h>

#include <cerrno>
#include <cstdint>

#include "sim/abi/export.hpp"

namespace {

int as_c11_result(int error) {
  if (error == 0) return thrd_success;
  if (error == EBUSY) return thrd_busy;
  return error == ETIMEDOUT ? thrd_timedout : thrd_error;
}

pthread_mutex_t* as_pthread(mtx_t* mutex) {
  return reinterpret_cast<pthread_mutex_t*>(mutex);
}

pthread_cond_t* as_pthread(cnd_t* condition) {
  return reinterpret_cast<pthread_cond_t*>(condition);
}

}  // namespace

HEDDLE_EXPORT int thrd_create(thrd_t* handle, thrd_start_t function, void* argument) {
  // An int comes back in the low half of the register that a pointer does.
  void* untyped = reinterpret_cast<void*>(function);
  return as_c11_result(
      pthread_create(handle, nullptr, reinterpret_cast<void* (*)(void*)>(untyped), argument));
}

HEDDLE_EXPORT int thrd_join(thrd_t handle, int* result) {
  void* word = nullptr;
  const int error = pthread_join(handle, &word);
  if (result != nullptr) *result = static_cast<int>(reinterpret_cast<intptr_t>(word));
  return as_c11_result(error);
}

HEDDLE_EXPORT int thrd_detach(thrd_t handle) {
  return as_c11_result(pthread_detach(handle));
}

HEDDLE_EXPORT void thrd_exit(int result) {
  pthread_exit(reinterpret_cast<void*>(intptr_t{result}));
}

HEDDLE_EXPORT thrd_t thrd_current() {
  return pthread_self();
}

HEDDLE_EXPORT void thrd_yield() {
  sched_yield();
}

HEDDLE_EXPORT int thrd_sleep(const timespec* span, timespec* remaining) {
  constexpr int kFailure = -2;  // -1 would mean that a signal came.
  return clock_nanosleep(CLOCK_REALTIME, 0, span, remaining) == 0 ? 0 : kFailure;
}

HEDDLE_EXPORT int mtx_init(mtx_t* mutex, int type) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  if ((type & mtx_recursive) != 0) pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
  return as_c11_result(pthread_mutex_init(as_pthread(mutex), &attributes));
}

HEDDLE_EXPORT int mtx_lock(mtx_t* mutex) {
  return as_c11_result(pthread_mutex_lock(as_pthread(mutex)));
}

HEDDLE_EXPORT int mtx_trylock(mtx_t* mutex) {
  return as_c11_result(pthread_mutex_trylock(as_pthread(mutex)));
}

HEDDLE_EXPORT int mtx_timedlock(mtx_t* mutex, const timespec* time) {
  return as_c11_result(pthread_mutex_timedlock(as_pthread(mutex), time));
}

HEDDLE_EXPORT int mtx_unlock(mtx_t* mutex) {
  return as_c11_result(pthread_mutex_unlock(as_pthread(mutex)));
}

HEDDLE_EXPORT void mtx_destroy(mtx_t* mutex) {
  pthread_mutex_destroy(as_pthread(mutex));
}

HEDDLE_EXPORT int cnd_init(cnd_t* condition) {
  return as_c11_result(pthread_cond_init(as_pthread(condition), nullptr));
}

HEDDLE_EXPORT int cnd_wait(cnd_t* condition, mtx_t* mutex) {
  return as_c11_result(pthread_cond_wait(as_pthread(condition), as_pthread(mutex)));
}

HEDDLE_EXPORT int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* time) {
  return as_c11_result(pthread_cond_timedwait(as_pthread(condition), as_pthread(mutex), time));
}

HEDDLE_EXPORT int cnd_signal(cnd_t* condition) {
  return as_c11_result(pthread_cond_signal(as_pthread(condition)));
}

HEDDLE_EXPORT int cnd_broadcast(cnd_t* condition) {
  return as_c11_result(pthread_cond_broadcast(as_pthread(condition)));
}

HEDDLE_EXPORT void cnd_destroy(cnd_t* condition) {
  pthread_cond_destroy(as_pthread(condition));
}

HEDDLE_EXPORT void call_once(once_flag* flag, void (*function)()) {
  pthread_once(&flag->__data, function);
}

HEDDLE_EXPORT int tss_create(tss_t* key, tss_dtor_t destructor) {
  return as_c11_result(pthread_key_create(key, destructor));
}

HEDDLE_EXPORT void tss_delete(tss_t key) {
  pthread_key_delete(key);
}
