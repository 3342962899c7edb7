// The two programs by which model checkers are compared, as plain std::thread code.
// `threads NAME [ROUNDS]` runs one, ROUNDS times over for tools that do not repeat it themselves.
// `threads scaled THREADS INCREMENTS` runs the counter at that size.
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

void counter(int thread_count, int increments) {
  std::mutex mutex;
  int total = 0;
  std::vector<std::thread> threads(thread_count);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int round = 0; round < increments; ++round) {
        const std::lock_guard lock(mutex);
        ++total;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  require(total == thread_count * increments);
}

void buffer() {
  constexpr int kItems = 3;
  std::mutex mutex;
  std::condition_variable emptied;
  std::condition_variable filled;
  int slot = 0;
  int total = 0;
  const auto produce = [&] {
    for (int item = 1; item <= kItems; ++item) {
      std::unique_lock lock(mutex);
      emptied.wait(lock, [&] { return slot == 0; });
      slot = item;
      filled.notify_one();
    }
  };
  const auto consume = [&] {
    for (int item = 1; item <= kItems; ++item) {
      std::unique_lock lock(mutex);
      filled.wait(lock, [&] { return slot != 0; });
      total += slot;
      slot = 0;
      emptied.notify_one();
    }
  };
  std::thread threads[] = {std::thread(produce), std::thread(produce), std::thread(consume),
                           std::thread(consume)};
  for (std::thread& thread : threads) thread.join();
  require(total == kItems * (kItems + 1));
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view name = count > 1 ? arguments[1] : "";
  if (name == "scaled" && count == 4) {
    counter(std::atoi(arguments[2]), std::atoi(arguments[3]));
    return 0;
  }
  if (name != "counter" && name != "buffer") return 2;
  for (int rounds = count > 2 ? std::atoi(arguments[2]) : 1; rounds > 0; --rounds) {
    name == "counter" ? counter(3, 10) : buffer();
  }
}
