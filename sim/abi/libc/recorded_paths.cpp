#include "sim/abi/libc/recorded_paths.hpp"

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "sim/host/moved_paths.hpp"
#include "sim/process/side.hpp"

namespace heddle::sim::libc {
namespace {

// Makes the call with a buffer of the simulator's. Empty if it fails.
std::string recorded_answer(Words& words, PathBuffer buffer, const std::function<long()>& call,
                            bool returns_length) {
  const SimulatorScope simulator;
  std::array<char, PATH_MAX> answer{};
  if (buffer.address >= 0) words[buffer.address] = reinterpret_cast<long>(answer.data());
  if (buffer.size >= 0) words[buffer.size] = answer.size() - 1;
  const long result = call();
  if (returns_length ? result < 0 : result == 0) return "";
  // A call with no buffer has allocated one from the simulator's heap, which is rolled back.
  return host::recorded_path(returns_length ? answer.data() : reinterpret_cast<char*>(result));
}

}  // namespace

long giving_recorded_path(Words& words, PathBuffer buffer, const std::function<long()>& call) {
  if (!host::has_moved_paths()) return call();
  void* target = buffer.address >= 0 ? reinterpret_cast<void*>(words[buffer.address]) : nullptr;
  const size_t room = buffer.size >= 0 ? words[buffer.size] : PATH_MAX;
  const std::string path = recorded_answer(words, buffer, call, false);
  if (path.empty()) return 0;
  const size_t bytes = path.size() + 1;
  if (bytes > room && (target != nullptr || room != 0)) {
    errno = ERANGE;
    return 0;
  }
  // These are the very requests that glibc makes, since the heap must come out as it was recorded.
  if (target == nullptr && room == 0) {
    target = std::realloc(std::malloc(PATH_MAX), bytes);
  } else if (target == nullptr) {
    target = std::malloc(buffer.size >= 0 ? room : bytes);
  }
  const SimulatorScope simulator;
  return reinterpret_cast<long>(std::memcpy(target, path.c_str(), bytes));
}

long giving_recorded_link(Words& words, PathBuffer buffer, const std::function<long()>& call) {
  if (!host::has_moved_paths()) return call();
  auto* target = reinterpret_cast<char*>(words[buffer.address]);
  const size_t room = words[buffer.size];
  const std::string path = recorded_answer(words, buffer, call, true);
  const SimulatorScope simulator;
  return path.empty() ? -1 : static_cast<long>(path.copy(target, room));
}

}  // namespace heddle::sim::libc
