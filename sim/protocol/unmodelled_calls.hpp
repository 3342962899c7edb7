// The functions of the C library and of OpenMP that the simulator refuses outright.
//
// X(function, cause). The cause's row in causes.hpp tells the user what to do about it.
#pragma once

// clang-format off
#define HEDDLE_UNMODELLED_CALLS(X) HEDDLE_NETWORK_CALLS(X) HEDDLE_ALWAYS_REFUSED_CALLS(X)

// abi/libc/result_socket.cpp lets these reach the one host that takes a test's results.
#define HEDDLE_NETWORK_CALLS(X)                                                                    \
  X(socket, kRefusedOutsideCall) X(connect, kRefusedOutsideCall) X(getaddrinfo, kRefusedOutsideCall)

#define HEDDLE_ALWAYS_REFUSED_CALLS(X)                                                             \
  X(daemon, kRefusedProcessCall) X(system, kRefusedProcessCall) X(popen, kRefusedProcessCall)      \
  X(posix_spawn, kRefusedProcessCall) X(posix_spawnp, kRefusedProcessCall)                         \
  X(waitid, kRefusedProcessCall) X(execveat, kRefusedProcessCall) X(forkpty, kRefusedProcessCall)  \
  X(execvpe, kRefusedProcessCall) X(execl, kRefusedProcessCall) X(execlp, kRefusedProcessCall)     \
  X(execle, kRefusedProcessCall) X(fexecve, kRefusedProcessCall)                                   \
  X(alarm, kRefusedSignalCall) X(setitimer, kRefusedSignalCall)                                    \
  X(timer_create, kRefusedSignalCall) X(pause, kRefusedSignalCall)                                 \
  X(sigsuspend, kRefusedSignalCall)                                                                \
  X(signalfd, kRefusedSignalCall) X(timerfd_create, kRefusedSignalCall)                            \
  X(tgkill, kRefusedSignalCall) X(sigqueue, kRefusedSignalCall)                                    \
  X(pthread_sigqueue, kRefusedSignalCall) X(ualarm, kRefusedSignalCall)                            \
  X(shm_open, kRefusedOutsideCall) X(shmget, kRefusedOutsideCall) X(sem_open, kRefusedOutsideCall) \
  X(mq_open, kRefusedOutsideCall) X(aio_read, kRefusedOutsideCall)                                 \
  X(shm_unlink, kRefusedOutsideCall) X(sem_unlink, kRefusedOutsideCall)                            \
  X(mq_unlink, kRefusedOutsideCall) X(msgget, kRefusedOutsideCall) X(semget, kRefusedOutsideCall)  \
  X(inotify_init, kRefusedOutsideCall) X(inotify_init1, kRefusedOutsideCall)                       \
  X(accept, kRefusedOutsideCall) X(accept4, kRefusedOutsideCall) X(dlmopen, kUnmodelledCall)       \
  X(splice, kUnmodelledCall) X(vmsplice, kUnmodelledCall) X(tee, kUnmodelledCall)                  \
  X(sendmmsg, kUnmodelledCall) X(recvmmsg, kUnmodelledCall)                                        \
  X(aio_write, kRefusedOutsideCall)                                                                \
  X(GOMP_task, kRefusedOpenMpCall) X(GOMP_taskloop, kRefusedOpenMpCall)                            \
  X(GOMP_taskloop_ull, kRefusedOpenMpCall) X(GOMP_target_ext, kRefusedOpenMpCall)                  \
  X(GOMP_teams_reg, kRefusedOpenMpCall) X(GOMP_parallel_start, kRefusedOpenMpCall)                 \
  X(GOMP_parallel_reductions, kRefusedOpenMpCall) X(GOMP_loop_start, kRefusedOpenMpCall)           \
  X(GOMP_loop_ull_start, kRefusedOpenMpCall) X(GOMP_sections2_start, kRefusedOpenMpCall)           \
  X(GOMP_ordered_start, kRefusedOpenMpCall) X(GOMP_loop_ordered_static_start, kRefusedOpenMpCall)  \
  X(GOMP_loop_ordered_dynamic_start, kRefusedOpenMpCall)                                           \
  X(GOMP_loop_ordered_guided_start, kRefusedOpenMpCall)                                            \
  X(GOMP_loop_ordered_runtime_start, kRefusedOpenMpCall) X(GOMP_doacross_wait, kRefusedOpenMpCall) \
  X(GOMP_single_copy_start, kRefusedOpenMpCall) X(GOMP_cancel, kRefusedOpenMpCall)                 \
  X(GOMP_barrier_cancel, kRefusedOpenMpCall) X(GOMP_loop_end_cancel, kRefusedOpenMpCall)           \
  X(omp_set_nest_lock, kRefusedOpenMpCall) X(omp_test_nest_lock, kRefusedOpenMpCall)               \
  X(__kmpc_fork_call, kRefusedOpenMpCall)                                                          \
  X(pthread_cancel, kRefusedCancellation)
// clang-format on
