// Threads for user code. A task never waits for a thread, because the running tasks may be waiting
// for it: the pool grows instead, up to the number of tasks that ever ran at once.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace heddle::runtime {

class GrowingPool {
 public:
  GrowingPool() = default;
  ~GrowingPool();  // Finishes its tasks.
  GrowingPool(const GrowingPool&) = delete;
  GrowingPool& operator=(const GrowingPool&) = delete;

  // The task must not throw. If this throws, the task was not taken.
  void run(std::function<void()> task);

 private:
  void work(size_t index);

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::thread> threads_;
  size_t busy_ = 0;
  bool stopping_ = false;
};

}  // namespace heddle::runtime
