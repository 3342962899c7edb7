// The C library's functions that the simulator refuses outright, each with what to do about it.
#pragma once

namespace heddle::sim::remedy {

inline constexpr const char* kProcesses =
    "It checks one process: name the program itself after `--`, not a script or launcher, and "
    "leave out what starts other processes.";
inline constexpr const char* kSignals =
    "Signals never arrive from outside. Leave timers and signal threads out of the checked build.";
inline constexpr const char* kOutside =
    "Nothing outside the process takes part in an execution. Leave it out of the checked build.";
inline constexpr const char* kOpenMp =
    "Of OpenMP it models parallel regions, loops, sections, single, barriers, critical sections, "
    "atomics and simple locks, as gcc emits them.";

}  // namespace heddle::sim::remedy

// clang-format off
#define HEDDLE_UNMODELLED_CALLS(X)                                                                \
  X(fork, remedy::kProcesses) X(vfork, remedy::kProcesses) X(clone, remedy::kProcesses)           \
  X(daemon, remedy::kProcesses) X(system, remedy::kProcesses) X(popen, remedy::kProcesses)        \
  X(posix_spawn, remedy::kProcesses) X(posix_spawnp, remedy::kProcesses)                          \
  X(execve, remedy::kProcesses) X(execv, remedy::kProcesses) X(execvp, remedy::kProcesses)        \
  X(execvpe, remedy::kProcesses) X(execl, remedy::kProcesses) X(execlp, remedy::kProcesses)       \
  X(execle, remedy::kProcesses) X(fexecve, remedy::kProcesses)                                    \
  X(alarm, remedy::kSignals) X(setitimer, remedy::kSignals) X(timer_create, remedy::kSignals)     \
  X(pause, remedy::kSignals) X(sigsuspend, remedy::kSignals) X(sigwait, remedy::kSignals)         \
  X(sigwaitinfo, remedy::kSignals) X(sigtimedwait, remedy::kSignals) X(signalfd, remedy::kSignals) \
  X(timerfd_create, remedy::kSignals) X(tgkill, remedy::kSignals) X(sigqueue, remedy::kSignals)   \
  X(pthread_sigqueue, remedy::kSignals) X(ualarm, remedy::kSignals)                               \
  X(socket, remedy::kOutside) X(getaddrinfo, remedy::kOutside) X(shm_open, remedy::kOutside)      \
  X(shmget, remedy::kOutside) X(sem_open, remedy::kOutside) X(mq_open, remedy::kOutside)          \
  X(epoll_wait, remedy::kOutside) X(epoll_pwait, remedy::kOutside) X(ppoll, remedy::kOutside)     \
  X(pselect, remedy::kOutside) X(aio_read, remedy::kOutside) X(aio_write, remedy::kOutside)       \
  X(mremap, "Map new memory and copy to it.")                                                     \
  X(GOMP_task, remedy::kOpenMp) X(GOMP_taskloop, remedy::kOpenMp)                                 \
  X(GOMP_taskloop_ull, remedy::kOpenMp) X(GOMP_target_ext, remedy::kOpenMp)                       \
  X(GOMP_teams_reg, remedy::kOpenMp) X(GOMP_parallel_start, remedy::kOpenMp)                      \
  X(GOMP_parallel_reductions, remedy::kOpenMp) X(GOMP_loop_start, remedy::kOpenMp)                \
  X(GOMP_loop_ull_start, remedy::kOpenMp) X(GOMP_sections2_start, remedy::kOpenMp)                \
  X(GOMP_ordered_start, remedy::kOpenMp) X(GOMP_loop_ordered_static_start, remedy::kOpenMp)       \
  X(GOMP_loop_ordered_dynamic_start, remedy::kOpenMp)                                             \
  X(GOMP_loop_ordered_guided_start, remedy::kOpenMp)                                              \
  X(GOMP_loop_ordered_runtime_start, remedy::kOpenMp) X(GOMP_doacross_wait, remedy::kOpenMp)      \
  X(GOMP_single_copy_start, remedy::kOpenMp) X(GOMP_cancel, remedy::kOpenMp)                      \
  X(GOMP_barrier_cancel, remedy::kOpenMp) X(GOMP_loop_end_cancel, remedy::kOpenMp)                \
  X(omp_set_nest_lock, remedy::kOpenMp) X(omp_test_nest_lock, remedy::kOpenMp)                    \
  X(__kmpc_fork_call, remedy::kOpenMp) X(pthread_cancel, "Stop the thread with a flag.")
// clang-format on
