#include "runtime/engine/growing_pool.hpp"

#include <heddle/annotate.h>

#include "runtime/base/defects.hpp"
#include "runtime/base/error.hpp"

namespace heddle::runtime {

GrowingPool::~GrowingPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void GrowingPool::run(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  const bool bounded = planted(Defect::kWaitOnWorker) && !threads_.empty();
  if (busy_ + tasks_.size() >= threads_.size() && !bounded) {
    threads_.emplace_back([this, index = threads_.size()] { work(index); });
  }
  tasks_.push_back(std::move(task));
  wake_.notify_one();
}

void GrowingPool::work(size_t index) {
  heddle_name_thread(text("user code thread ", index).c_str());
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return stopping_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    ++busy_;
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
    --busy_;
  }
}

}  // namespace heddle::runtime
