// The programs of threads.cpp, for Relacy. `threads_relacy NAME EXECUTIONS`.
#include <cstdlib>
#include <sstream>
#include <string_view>

// It redefines keywords, so it comes last.
#include <relacy/relacy.hpp>

namespace {

struct Counter : rl::test_suite<Counter, 3> {
  rl::mutex mutex;
  rl::var<int> total;

  void before() { total($) = 0; }
  void after() { RL_ASSERT(total($) == 30); }

  void thread(unsigned /*index*/) {
    for (int round = 0; round < 10; ++round) {
      mutex.lock($);
      total($) = total($) + 1;
      mutex.unlock($);
    }
  }
};

struct Buffer : rl::test_suite<Buffer, 4> {
  rl::mutex mutex;
  rl::condition_variable emptied;
  rl::condition_variable filled;
  rl::var<int> slot;
  rl::var<int> total;

  void before() {
    slot($) = 0;
    total($) = 0;
  }
  void after() { RL_ASSERT(total($) == 12); }

  void thread(unsigned index) {
    for (int item = 1; item <= 3; ++item) {
      mutex.lock($);
      if (index < 2) {
        while (slot($) != 0) emptied.wait(mutex, $);
        slot($) = item;
        filled.notify_one($);
      } else {
        while (slot($) == 0) filled.wait(mutex, $);
        total($) = total($) + slot($);
        slot($) = 0;
        emptied.notify_one($);
      }
      mutex.unlock($);
    }
  }
};

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  std::ostringstream silence;
  rl::test_params parameters;
  parameters.iteration_count = std::atoi(arguments[2]);
  parameters.output_stream = parameters.progress_stream = &silence;
  const bool is_counter = std::string_view(arguments[1]) == "counter";
  const bool passed =
      is_counter ? rl::simulate<Counter>(parameters) : rl::simulate<Buffer>(parameters);
  return passed ? 0 : 1;
}
