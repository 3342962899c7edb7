// A weak compare-and-exchange is tried once, and its failure taken to mean that another thread has
// won. It may fail for no reason ([atomics.types.operations]). Modelled on Mir #3280.
// expect: crash
// options:
#include <atomic>
#include <cassert>
#include <string>
#include <thread>

static std::atomic<bool> claimed{false};
static std::atomic<int> shutdowns{0};

static void shut_down_once(bool weak) {
  bool expected = false;
  if (weak ? claimed.compare_exchange_weak(expected, true)
           : claimed.compare_exchange_strong(expected, true))
    ++shutdowns;
}

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::string(argv[1]) == "bug";
  std::thread other(shut_down_once, bug);
  shut_down_once(bug);
  other.join();
  assert(shutdowns == 1);
}
