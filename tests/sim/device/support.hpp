// What the in-process tests of the device share: schedules, and short forms of common CUDA calls.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "sim/base/random.hpp"
#include "sim/device/allocators.hpp"
#include "sim/device/call.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"
#include "sim/device/transfers.hpp"
#include "tests/sim/support/test_world.hpp"

namespace heddle::sim::device {

class RandomChooser final : public Chooser {
 public:
  explicit RandomChooser(uint64_t seed) : random_(seed) {}

  Agent& pick(std::span<Agent* const> candidates, const Agent& /*last*/) override {
    return *candidates[random_.below(candidates.size())];
  }
  uint32_t choose(Choice /*choice*/, uint32_t /*options*/, Address /*subject*/) override {
    return 0;
  }

 private:
  Random random_;
};

// Runs `body` under many schedules, each in a new world, and calls `inspect` after each.
inline void explore(const std::function<void()>& body,
                    const std::function<void(const Execution&)>& inspect) {
  constexpr uint64_t kSchedules = 60;
  for (uint64_t seed = 0; seed < kSchedules; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomChooser chooser(seed);
    inspect(test::run(body, {.chooser = &chooser}));
  }
}

inline std::vector<std::string_view> causes_of(const Execution& execution) {
  std::vector<std::string_view> causes;
  for (const RecordedFinding& finding : execution.findings)
    causes.push_back(name_of(finding.cause));
  return causes;
}

inline void expect_to_pass(const std::function<void()>& body) {
  explore(body, [](const Execution& run) { EXPECT_THAT(causes_of(run), testing::IsEmpty()); });
}

inline void expect_always(Cause cause, const std::function<void()>& body) {
  explore(body, [&](const Execution& run) {
    EXPECT_THAT(causes_of(run), testing::ElementsAre(name_of(cause)));
  });
}

// Every text that `body` leaves in its log, over many schedules. None may have a finding.
inline std::set<std::string> logs_of(const std::function<void(std::string& log)>& body) {
  std::set<std::string> logs;
  std::string log;
  explore([&] { body(log); },
          [&](const Execution& run) {
            EXPECT_THAT(causes_of(run), testing::IsEmpty());
            logs.insert(std::exchange(log, {}));
          });
  return logs;
}

// The rest is for bodies.

// Runs `body` as one CUDA call, and returns its status.
template <typename Body>
cudaError_t status_of(const Body& body) {
  return call("a call", body);
}

// The same for a call that must succeed.
template <typename Body>
void must(const Body& body) {
  EXPECT_EQ(status_of(body), cudaSuccess);
}

inline Stream& new_stream(unsigned flags = cudaStreamNonBlocking) {
  Stream* stream = nullptr;
  must([&] { stream = &create_stream(flags, 0); });
  return *stream;
}

inline Event& new_event() {
  Event* event = nullptr;
  must([&] { event = &create_event(cudaEventDefault); });
  return *event;
}

// Work that adds a letter to the log. Only within a call.
inline Work logging_work(std::string& log, char letter) {
  return work_of_call([&log, letter](Stream& /*stream*/) {
    log += letter;
    return Progress::kDone;
  });
}

inline void log_on(Stream& stream, std::string& log, char letter) {
  must([&] { submit(stream, logging_work(log, letter), cudaGraphNodeTypeKernel); });
}

// Makes `later` wait for the work that `earlier` has now.
inline void order(Stream& earlier, Stream& later) {
  Event& event = new_event();
  must([&] { record_event(event, earlier); });
  must([&] { wait_for_event(later, event); });
}

inline void synchronize(Stream& stream) {
  must([&] { synchronize_stream(stream); });
}

inline void synchronize_all() {
  must([] { synchronize_device(current_device()); });
}

// One word of device memory.
class DeviceWord {
 public:
  DeviceWord() {
    must([&] { pointer_ = allocate(MemoryKind::kDevice, sizeof(int)); });
  }
  DeviceWord(const DeviceWord&) = delete;
  DeviceWord& operator=(const DeviceWord&) = delete;
  ~DeviceWord() {
    must([&] { free_device_memory(pointer_); });
  }

  void* pointer() const { return pointer_; }

  void write_on(Stream& stream, uint32_t value) const {
    must([&] { fill({Box::of(pointer_, sizeof(int)), value, sizeof(int)}, stream, Form::kAsync); });
  }

  int read_on(Stream& stream) const {
    int value = 0;
    must([&] {
      copy(Copy::linear(&value, pointer_, sizeof value, cudaMemcpyDeviceToHost), stream,
           Form::kPlain);
    });
    return value;
  }

 private:
  void* pointer_ = nullptr;
};

}  // namespace heddle::sim::device
