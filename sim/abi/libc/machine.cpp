// What the program learns of its machine.
#include <sched.h>
#include <sys/random.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "sim/abi/libc/real.hpp"
#include "sim/base/system_call.hpp"
#include "sim/host/entropy.hpp"
#include "sim/host/processes.hpp"
#include "sim/host/thread.hpp"

using namespace heddle::sim;

HEDDLE_EXPORT pid_t getpid() noexcept {
  return inside_simulator() ? static_cast<pid_t>(system_call(SYS_getpid)) : host::process_id();
}

HEDDLE_EXPORT pid_t gettid() noexcept {
  SIMULATE(gettid);
  return host::system_id_of(host::self());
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

HEDDLE_EXPORT int getcpu(unsigned* cpu, unsigned* node) noexcept {
  if (cpu != nullptr) *cpu = sched_getcpu();
  if (node != nullptr) *node = 0;
  return 0;
}

HEDDLE_EXPORT ssize_t getrandom(void* buffer, size_t bytes, unsigned flags) {
  SIMULATE(getrandom, buffer, bytes, flags);
  host::draw_entropy({static_cast<std::byte*>(buffer), bytes});
  return static_cast<ssize_t>(bytes);
}

HEDDLE_EXPORT int getentropy(void* buffer, size_t bytes) {
  return getrandom(buffer, bytes, 0) < 0 ? -1 : 0;
}

HEDDLE_EXPORT void arc4random_buf(void* buffer, size_t bytes) noexcept {
  getentropy(buffer, bytes);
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
