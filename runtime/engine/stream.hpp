// A CUDA stream, and marks that name a place in it.
//
// Making a mark costs one increment. An event is recorded only when another stream has to wait for
// a mark, so work that stays on one stream pays for none. Such a wait may cover later work too.
// Any thread may call any method.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

namespace heddle::runtime {

class Stream;

// All that was enqueued on a stream when the mark was made. An empty mark names no work.
struct Mark {
  Stream* stream = nullptr;
  uint64_t position = 0;

  // True if some host thread has seen this work finish.
  bool reached() const;
  // Blocks the calling thread until it has.
  void synchronize() const;

  bool operator==(const Mark&) const = default;
};

class Stream {
 public:
  explicit Stream(int device);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  cudaStream_t handle() const { return handle_; }
  int device() const { return device_; }

  Mark mark() { return {this, marked_.fetch_add(1) + 1}; }

  // Orders this stream's later work after the mark. Blocks only if there is no memory for an event.
  void wait_for(Mark mark) {
    if (mark.stream != nullptr && mark.stream != this) wait_for_other(mark);
  }

  void synchronize();

 private:
  friend struct Mark;

  // How far this stream already waits for another.
  struct Link {
    Stream* other;
    cudaEvent_t event;
    uint64_t awaited;
  };

  void wait_for_other(Mark mark);
  Link* link_to(Stream& other);

  int device_;
  cudaStream_t handle_ = nullptr;
  std::atomic<uint64_t> marked_ = 0;
  std::atomic<uint64_t> reached_ = 0;
  std::mutex links_mutex_;
  std::vector<Link> links_;
};

}  // namespace heddle::runtime
