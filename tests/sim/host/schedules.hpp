// For tests of the host's models: runs a body under many schedules, and matches its findings.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <vector>

#include "sim/base/random.hpp"
#include "tests/sim/support/test_world.hpp"

namespace heddle::sim {

// Causes print by name in a failed expectation.
inline std::ostream& operator<<(std::ostream& out, Cause cause) {
  return out << name_of(cause);
}

namespace test {

class RandomChooser final : public Chooser {
 public:
  explicit RandomChooser(uint64_t seed) : random_(seed) {}

  Agent& pick(std::span<Agent* const> candidates, const Agent& /*last*/) override {
    return *candidates[random_.below(candidates.size())];
  }
  uint32_t choose(Choice choice, uint32_t options, Address /*subject*/) override {
    if (choice == Choice::kLongStall) return 0;  // Tests sleep for long to let the others block.
    return static_cast<uint32_t>(random_.below(options));
  }

 private:
  Random random_;
};

// The ordinary schedule, and then random ones that are the same in every run.
inline std::vector<Execution> run_schedules(const std::function<void()>& body) {
  constexpr uint64_t kRandomSchedules = 60;
  std::vector<Execution> executions = {run(body)};
  for (uint64_t seed = 1; seed <= kRandomSchedules; ++seed) {
    RandomChooser chooser(seed);
    executions.push_back(run(body, {.chooser = &chooser}));
  }
  return executions;
}

// Starts a thread for each number from 0 to `count` - 1, and joins them all.
inline void run_threads(int count, const std::function<void(int)>& body) {
  std::vector<pthread_t> threads;
  threads.reserve(count);
  for (int number = 0; number < count; ++number) {
    threads.push_back(start_thread([&body, number] { body(number); }));
  }
  for (const pthread_t thread : threads) join(thread);
}

inline std::vector<Cause> causes_of(const Execution& execution) {
  std::vector<Cause> causes;
  causes.reserve(execution.findings.size());
  for (const RecordedFinding& finding : execution.findings) causes.push_back(finding.cause);
  return causes;
}

// Matches an execution whose findings have exactly these causes. With none, it is a pass.
template <typename... Causes>
testing::Matcher<const Execution&> finds(Causes... causes) {
  return testing::ResultOf(causes_of, testing::Eq(std::vector<Cause>{causes...}));
}

// What a party says of who does what. Agents are given by number: the main thread is 0.
struct Part {
  Role role;
  int agent;
  std::vector<int> awaited;

  bool operator==(const Part&) const = default;
};

inline std::ostream& operator<<(std::ostream& out, const Part& part) {
  return out << "agent " << part.agent << " in role " << static_cast<int>(part.role) << " awaits "
             << testing::PrintToString(part.awaited);
}

// Of the execution's first finding.
inline std::vector<Part> parts_of(const Execution& execution) {
  std::vector<Part> parts;
  for (const Party& party : execution.findings.at(0).parties) {
    Part& part = parts.emplace_back(Part{party.role, static_cast<int>(party.agent.value())});
    for (const AgentId awaited : party.awaited) part.awaited.push_back(static_cast<int>(awaited));
  }
  return parts;
}

inline Part waits(int agent, std::vector<int> awaited = {}) {
  return {Role::kWaits, agent, std::move(awaited)};
}

}  // namespace test
}  // namespace heddle::sim
