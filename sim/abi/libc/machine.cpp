// What the program learns of its machine, and raw system calls.
#include <linux/futex.h>
#include <sched.h>
#include <sys/random.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cstdarg>
#include <cstring>

#include "sim/abi/libc/forward.hpp"
#include "sim/abi/libc/real.hpp"
#include "sim/base/system_call.hpp"
#include "sim/host/clocks.hpp"
#include "sim/host/entropy.hpp"
#include "sim/host/processes.hpp"
#include "sim/host/thread.hpp"
#include "sim/host/waits.hpp"

using namespace heddle::sim;
using libc::Words;

namespace {

// The words are the arguments of futex(2). Returns the result, or the negated error number.
long futex(const Words& words) {
  const auto* word = reinterpret_cast<const uint32_t*>(words[0]);
  const int operation = static_cast<int>(words[1]) & FUTEX_CMD_MASK;
  const auto* time = reinterpret_cast<const timespec*>(words[3]);
  const bool has_bitset = operation == FUTEX_WAIT_BITSET || operation == FUTEX_WAKE_BITSET;
  const uint32_t bitset = has_bitset ? words[5] : FUTEX_BITSET_MATCH_ANY;
  if (operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET) {
    // Linux wakes one even if it is asked for none.
    return host::futex_wake(word, std::max(1, static_cast<int>(words[2])), bitset);
  }
  if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET) {
    refuse("futex operation " + std::to_string(operation));
  }
  Time deadline = kNever;
  if (time != nullptr) {
    if (!host::is_valid(*time) || time->tv_sec < 0) return -EINVAL;
    const clockid_t clock =
        (words[1] & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    deadline = has_bitset ? host::deadline_at(clock, *time) : host::deadline_after(*time);
  }
  return -host::futex_wait(word, words[2], bitset, deadline);
}

long simulate_system_call(long number, const Words& words) {
  switch (number) {
    case SYS_futex:
      return futex(words);
    case SYS_gettid:
      return host::system_id_of(host::self());
    case SYS_getpid:
      return host::process_id();
    case SYS_sched_yield:
      host::yield();
      return 0;
    case SYS_clock_gettime:
      *reinterpret_cast<timespec*>(words[1]) = host::read_clock(static_cast<clockid_t>(words[0]));
      return 0;
    case SYS_getrandom:
      host::draw_entropy({reinterpret_cast<std::byte*>(words[0]), static_cast<size_t>(words[1])});
      return words[1];
    case SYS_write:
      return system_call(number, words[0], words[1], words[2]);
    case SYS_membarrier:  // Programs have a fallback for kernels without these three.
    case SYS_get_mempolicy:
    case SYS_getcpu:
      return -ENOSYS;
    default:
      refuse("system call " + std::to_string(number) + ", made through syscall()");
  }
}

}  // namespace

HEDDLE_EXPORT long syscall(long number, ...) noexcept {
  Words words{};
  va_list arguments;
  va_start(arguments, number);
  for (long& word : words) word = va_arg(arguments, long);
  va_end(arguments);
  if (inside_simulator()) {
    return with_errno(
        system_call(number, words[0], words[1], words[2], words[3], words[4], words[5]));
  }
  const SimulatorScope simulator;
  return with_errno(simulate_system_call(number, words));
}

HEDDLE_EXPORT pid_t getpid() noexcept {
  return static_cast<pid_t>(syscall(SYS_getpid));
}

HEDDLE_EXPORT pid_t gettid() noexcept {
  return static_cast<pid_t>(syscall(SYS_gettid));
}

HEDDLE_EXPORT int get_nprocs() noexcept {
  return inside_simulator() ? 1 : settings().cpus;
}

HEDDLE_EXPORT int get_nprocs_conf() noexcept {
  return get_nprocs();
}

HEDDLE_EXPORT long sysconf(int name) noexcept {
  if (name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF) return get_nprocs();
  const bool asks_for_memory = name == _SC_PHYS_PAGES || name == _SC_AVPHYS_PAGES;
  constexpr long kHostPages = (64L << 30) / 4096;
  return asks_for_memory && !inside_simulator() ? kHostPages : REAL(sysconf)(name);
}

HEDDLE_EXPORT int sched_getaffinity(pid_t /*process*/, size_t size, cpu_set_t* cpus) noexcept {
  CPU_ZERO_S(size, cpus);
  for (int cpu = 0; cpu < get_nprocs(); ++cpu) CPU_SET_S(cpu, size, cpus);
  return 0;
}

HEDDLE_EXPORT int sched_getcpu() noexcept {
  return inside_simulator() ? 0 : static_cast<int>(host::self().slot) % get_nprocs();
}

HEDDLE_EXPORT ssize_t getrandom(void* buffer, size_t bytes, unsigned flags) {
  return syscall(SYS_getrandom, buffer, bytes, flags);
}

HEDDLE_EXPORT int getentropy(void* buffer, size_t bytes) {
  return getrandom(buffer, bytes, 0) < 0 ? -1 : 0;
}

HEDDLE_EXPORT void arc4random_buf(void* buffer, size_t bytes) noexcept {
  syscall(SYS_getrandom, buffer, bytes, 0);
}

HEDDLE_EXPORT uint32_t arc4random() noexcept {
  uint32_t value = 0;
  arc4random_buf(&value, sizeof(value));
  return value;
}

HEDDLE_EXPORT uint32_t arc4random_uniform(uint32_t count) noexcept {
  return uint64_t{arc4random()} * count >> 32;
}

// std::random_device::_M_getval, which would use the processor's own generator.
HEDDLE_EXPORT uint32_t _ZNSt13random_device9_M_getvalEv(void* /*device*/) {
  return arc4random();
}
