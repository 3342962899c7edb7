// The workers of one lane of one GPU. Private to the engine, whose mutex guards them.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "runtime/engine/engine.hpp"

namespace heddle::runtime {

struct Worker {
  std::unique_ptr<Stream> stream;  // Null on the host lane.
  std::deque<Operation*> queue;
  std::condition_variable wake;
  bool asleep = false;
  bool stopping = false;
  std::thread thread;  // None under the naive engine, which borrows only the stream.
};

struct WorkerGroup {
  WorkerGroup(Engine& owner, Lane served_lane, int served_device);

  // Starts the threads that are not running yet.
  void start();
  // Call without the engine's mutex, when nothing is pending.
  void stop();

  Worker* owner_of(const Stream* stream);
  Worker& next_in_turn() { return *workers[turn++ % workers.size()]; }

  Engine& engine;
  Lane lane;
  int device;
  std::vector<std::unique_ptr<Worker>> workers;
  size_t turn = 0;
  size_t started = 0;

 private:
  void work(Worker& worker, const std::string& name);
};

}  // namespace heddle::runtime
