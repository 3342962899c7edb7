// Programs whose number of inequivalent executions is known, and programs with deep bugs.
// Each takes its size as an argument.
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#define SCENARIO_MAIN
#include "sim/base/random.hpp"
#include "sim/protocol/check_hooks.hpp"
#include "tests/support/scenario.hpp"

#pragma weak heddle_hook_fail

static int size() {
  return std::atoi(scenario_arguments[0]);
}

// Plain pthreads, so that the only steps are the ones written below.
static void in_threads(int count, void (*body)(int)) {
  struct Start {
    void (*body)(int);
    int index;
    pthread_t thread;
  };
  std::vector<Start> starts(count);
  const auto run = [](void* start) -> void* {
    static_cast<Start*>(start)->body(static_cast<Start*>(start)->index);
    return nullptr;
  };
  for (int index = 0; index < count; ++index) {
    starts[index] = {body, index};
    pthread_create(&starts[index].thread, nullptr, run, &starts[index]);
  }
  for (const Start& start : starts) pthread_join(start.thread, nullptr);
}

static std::array<std::atomic<int>, 128> cells;
static std::array<std::mutex, 64> locks;

SCENARIO(readers, "") {
  in_threads(size() + 1, [](int index) { index == 0 ? cells[0].store(1) : (void)cells[0].load(); });
}

SCENARIO(lastzero, "") {
  in_threads(size() + 1, [](int index) {
    if (index > 0) return cells[index].store(cells[index - 1] + 1);
    for (int place = size(); cells[place] != 0;) --place;
  });
}

SCENARIO(ainc, "") {
  in_threads(size(), [](int) { ++cells[0]; });
}

SCENARIO(binc, "") {
  in_threads(size(), [](int) { ++cells[0], ++cells[1]; });
}

SCENARIO(casrot, "") {
  in_threads(size(), [](int index) { cells[0].compare_exchange_strong(index, index + 1); });
}

SCENARIO(indexer, "") {
  in_threads(size(), [](int thread) {
    for (int round = 0; round < 4; ++round) {
      const int word = 11 * round + thread;
      int slot = 7 * word % 128;
      for (int empty = 0; !cells[slot].compare_exchange_strong(empty, word); empty = 0) {
        slot = (slot + 1) % 128;
      }
    }
  });
}

SCENARIO(filesystem, "") {
  static std::array<bool, 26> busy;
  in_threads(size(), [](int thread) {
    const std::lock_guard inode(locks[thread % 32]);
    for (int block = 2 * thread % 26;; block = (block + 1) % 26) {
      const std::lock_guard held(locks[32 + block]);
      if (!std::exchange(busy[block], true)) return;
    }
  });
}

// Many threads set two variables in turn, and one must not see only the first.
SCENARIO(reorder, "") {
  static int first = 0;
  static int second = 0;
  in_threads(size(), [](int index) {
    if (index + 1 < size()) {
      *opaque(&first) = 1;
      *opaque(&second) = 1;
      return;
    }
    const int seen = *opaque(&first);
    REQUIRE(seen <= *opaque(&second));
  });
}

// The same with each variable under its own lock.
SCENARIO(twostage, "") {
  static std::array<int, 2> stages;
  in_threads(size(), [](int index) {
    if (index + 1 < size()) {
      (std::lock_guard(locks[0]), stages[0] = 1);
      (std::lock_guard(locks[1]), stages[1] = 1);
      return;
    }
    const int seen = (std::lock_guard(locks[0]), +stages[0]);
    REQUIRE(seen <= (std::lock_guard(locks[1]), +stages[1]));
  });
}

// Fails only if the two threads take turns this many times.
SCENARIO(turns, "") {
  in_threads(2, [](int index) {
    for (int noise = 0; noise < 3; ++noise) ++cells[2 + index];
    for (int turn = index; turn <= size() + 1; turn += 2) {
      int expected = turn;
      cells[0].compare_exchange_strong(expected, turn + 1);
    }
    for (int noise = 0; noise < 3; ++noise) ++cells[2 + index];
  });
  REQUIRE(cells[0] != size() + 2);
}

// The loop changes nothing but its own stack, and is no spin for all that.
SCENARIO(counting_in_a_local, "") {
  int count = 0;
  const std::jthread watcher([&] {
    const std::lock_guard lock(locks[0]);
    REQUIRE(count != size());
  });
  for (int round = 0; round < size() + 2; ++round) {
    const std::lock_guard lock(locks[0]);
    ++count;
  }
}

// This one is a spin, although it writes its stack too.
SCENARIO(polling_into_a_local, "") {
  bool done = false;
  const std::jthread worker([&] {
    const std::lock_guard lock(locks[0]);
    done = true;
  });
  for (bool seen = false; !seen;) {
    const std::lock_guard lock(locks[0]);
    *opaque(&seen) = done;
  }
}

// Each thread tries the lock so many times, and then goes on without it.
SCENARIO(giving_up, "") {
  in_threads(2, [](int) {
    static int entries = 0;
    bool held = false;
    for (int tries = size(); tries > 0 && !held; --tries) held = locks[0].try_lock();
    ++*opaque(&entries);
    if (held) locks[0].unlock();
  });
}

// Fails if the waiter wakes as often as the size. With 0 it does not count.
SCENARIO(counting_wake_ups, "") {
  static std::condition_variable changed;
  static bool ready = false;
  in_threads(2, [](int index) {
    std::unique_lock lock(locks[0]);
    if (index == 0) {
      const int fatal = size();
      for (int wake_ups = 0; !ready; wake_ups += std::min(fatal, 1)) {
        REQUIRE(fatal == 0 || wake_ups + 1 != fatal);
        changed.wait(lock);
      }
    }
    ready = true;
    changed.notify_one();
  });
}

SCENARIO(drawing_entropy, "") {
  uint64_t drawn = 0;
  getentropy(&drawn, sizeof drawn);
  REQUIRE(drawn != 1);
}

// The sums are Fibonacci's numbers only if the threads alternate in every round.
SCENARIO(alternating_sums, "") {
  cells[0] = cells[1] = 1;
  in_threads(2, [](int index) {
    for (int round = 0; round < size(); ++round) cells[index] = cells[0] + cells[1];
  });
  std::pair<int, int> greatest = {1, 1};
  for (int round = 0; round < 2 * size(); ++round) {
    greatest = {greatest.second, greatest.first + greatest.second};
  }
  REQUIRE(std::max<int>(cells[0], cells[1]) < greatest.second);
}

SCENARIO(alternating_under_a_lock, "") {
  static int last = -1;
  static int hand_overs = 0;
  in_threads(2, [](int index) {
    for (int round = 0; round < size(); ++round) {
      const std::lock_guard lock(locks[0]);
      hand_overs += std::exchange(last, index) != index ? 1 : 0;
    }
  });
  REQUIRE(hand_overs < 2 * size());
}

SCENARIO(polling_each_other, "") {
  in_threads(2, [](int index) {
    while (cells[index] == 0) std::this_thread::yield();
  });
}

// A program drawn from the seed. It ends in an error that spells all that its threads saw, so
// that --keep-going lists the outcomes.
static std::array<std::string, 3> seen;

static void take_drawn_step(heddle::sim::Random& random, std::string& log) {
  static std::array<int, 2> guarded;
  const size_t target = random.below(2);
  int value = static_cast<int>(random.below(2));
  switch (random.below(7)) {
    case 0:
      return cells[target].store(value + 1);
    case 1:
      log += std::to_string(cells[target]);
      return;
    case 2:
      log += cells[target].compare_exchange_strong(value, 3) ? "y" : "n";
      return;
    case 3:
      log += std::to_string((std::lock_guard(locks[target]), guarded[target]++));
      return;
    case 4:
      log += locks[target].try_lock() ? (locks[target].unlock(), "t") : "f";
      return;
    case 5:
      if (cells[target] != 0) log += std::to_string(cells[1 - target]++);
      return;
    default:
      log += std::to_string(cells[target]++);
  }
}

SCENARIO(drawn, "") {
  in_threads(size() % 3 == 0 ? 3 : 2, [](int index) {
    heddle::sim::Random random(size() * 10 + index);
    for (int step = 0; step < (size() % 3 == 0 ? 1 : 3); ++step) {
      take_drawn_step(random, seen[index]);
    }
  });
  const std::string outcome = seen[0] + "," + seen[1] + "," + seen[2] + "," +
                              std::to_string(cells[0]) + "," + std::to_string(cells[1]);
  heddle_hook_fail(outcome.c_str(), "", 0);
}
