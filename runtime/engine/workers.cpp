#include "runtime/engine/workers.hpp"

#include <heddle/annotate.h>

#include "runtime/base/error.hpp"

namespace heddle::runtime {
namespace {

int worker_count(const EngineOptions& options, Lane lane) {
  if (options.kind == EngineKind::kNaive) return 1;
  if (lane == Lane::kHost) return options.host_workers;
  return lane == Lane::kCompute ? options.compute_workers : options.copy_workers;
}

std::string worker_name(Lane lane, int device, size_t index) {
  if (lane == Lane::kHost) return text("host worker ", index);
  return text("gpu ", device, lane == Lane::kCompute ? " compute" : " copy", " worker ", index);
}

}  // namespace

WorkerGroup::WorkerGroup(Engine& owner, Lane served_lane, int served_device)
    : engine(owner), lane(served_lane), device(served_device) {
  for (int index = 0; index < worker_count(engine.options_, lane); ++index) {
    workers.push_back(std::make_unique<Worker>());
    if (lane != Lane::kHost) workers.back()->stream = std::make_unique<Stream>(device);
  }
}

void WorkerGroup::start() {
  for (; started < workers.size(); ++started) {
    Worker& worker = *workers[started];
    worker.thread = std::thread(
        [this, &worker, name = worker_name(lane, device, started)] { work(worker, name); });
  }
}

void WorkerGroup::stop() {
  {
    const std::lock_guard lock(engine.mutex_);
    for (const auto& worker : workers) {
      worker->stopping = true;
      worker->wake.notify_one();
    }
  }
  for (size_t index = 0; index < started; ++index) workers[index]->thread.join();
}

Worker* WorkerGroup::owner_of(const Stream* stream) {
  if (stream == nullptr) return nullptr;
  for (const auto& worker : workers) {
    if (worker->stream.get() == stream) return worker.get();
  }
  return nullptr;
}

void WorkerGroup::work(Worker& worker, const std::string& name) {
  heddle_name_thread(name.c_str());
  // The stream was made on this device. Should it have failed since, every body will say so.
  if (worker.stream) cudaSetDevice(device);
  std::unique_lock lock(engine.mutex_);
  while (true) {
    worker.asleep = true;
    worker.wake.wait(lock, [&] { return worker.stopping || !worker.queue.empty(); });
    worker.asleep = false;
    if (worker.queue.empty()) return;
    Operation* operation = worker.queue.front();
    worker.queue.pop_front();
    operation->successors_.start();
    lock.unlock();
    engine.execute(*operation);
    lock.lock();
  }
}

}  // namespace heddle::runtime
