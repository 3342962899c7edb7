#include "runtime/engine/stream.hpp"

#include "runtime/base/device.hpp"

namespace heddle::runtime {

bool Mark::reached() const {
  return stream == nullptr || stream->reached_.load() >= position;
}

void Mark::synchronize() const {
  if (!reached()) stream->synchronize();
}

Stream::Stream(int device) : device_(device) {
  const DeviceGuard guard(device);
  check_cuda(cudaStreamCreateWithFlags(&handle_, cudaStreamNonBlocking), "cudaStreamCreate");
}

Stream::~Stream() {
  for (const Link& link : links_) cudaEventDestroy(link.event);
  cudaStreamDestroy(handle_);
}

void Stream::synchronize() {
  // Read first: a mark made during the wait may name work that the wait does not cover.
  const uint64_t covered = marked_.load();
  check_cuda(cudaStreamSynchronize(handle_), "cudaStreamSynchronize");
  uint64_t known = reached_.load();
  while (known < covered && !reached_.compare_exchange_strong(known, covered)) {
  }
}

void Stream::wait_for_other(Mark mark) {
  if (mark.reached()) return;
  const std::lock_guard lock(links_mutex_);
  Link* link = link_to(*mark.stream);
  if (link == nullptr) return mark.synchronize();
  if (link->awaited >= mark.position) return;
  const uint64_t covered = link->other->marked_.load();
  check_cuda(cudaEventRecord(link->event, link->other->handle_), "cudaEventRecord");
  check_cuda(cudaStreamWaitEvent(handle_, link->event), "cudaStreamWaitEvent");
  link->awaited = covered;
}

// Null if there is no memory for its event.
Stream::Link* Stream::link_to(Stream& other) {
  for (Link& link : links_) {
    if (link.other == &other) return &link;
  }
  // An event can be recorded only on a stream of its own device.
  const DeviceGuard guard(other.device_);
  cudaEvent_t event = nullptr;
  const cudaError_t status = cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  if (lacked_memory(status, "cudaEventCreate")) return nullptr;
  return &links_.emplace_back(Link{&other, event, 0});
}

}  // namespace heddle::runtime
