// The outcomes that `dpor` reaches for small programs are exactly those that RC11 allows.
#include <gmock/gmock.h>

#include <cstdlib>
#include <map>
#include <sstream>

#include "sim/base/random.hpp"
#include "sim/host/atomics.hpp"
#include "sim/host/memory.hpp"
#include "sim/host/services.hpp"
#include "tests/sim/search/scripted_runner.hpp"
#include "tests/sim/weak/rc11.hpp"

namespace heddle::sim {
namespace {

using rc11::Instruction;
using Litmus = std::vector<std::vector<Instruction>>;

constexpr size_t kLitmusVariables = 3;

// Threads are separated by '|'. An instruction is its kind (Read, Write, Add, eXchange,
// Compare-and-swap, Fence), its variable (x, y or z), its value, what it expects, and its order:
// "Wx1.rel", "Ry", "Cx20.acq", "F.sc". A swap that fails is relaxed, unless it is seq_cst.
Litmus parse(const std::string& text) {
  const std::map<std::string, MemoryOrder> orders = {{"", MemoryOrder::kRelaxed},
                                                     {".acq", MemoryOrder::kAcquire},
                                                     {".rel", MemoryOrder::kRelease},
                                                     {".both", MemoryOrder::kAcquireRelease},
                                                     {".sc", MemoryOrder::kSequential}};
  Litmus litmus(1);
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (word == "|") {
      litmus.emplace_back();
      continue;
    }
    const size_t dot = std::min(word.find('.'), word.size());
    const MemoryOrder order = orders.at(word.substr(dot));
    litmus.back().push_back(
        {.kind = static_cast<Instruction::Kind>(std::string_view("RWAXCF").find(word[0])),
         .variable = dot > 1 ? word[1] - 'x' : 0,
         .value = dot > 2 ? word[2] - '0' : 0,
         .order = order,
         .expected = dot > 3 ? word[3] - '0' : 0,
         .failure_order = order == MemoryOrder::kSequential ? order : MemoryOrder::kRelaxed});
  }
  return litmus;
}

// Does what a probe does.
int execute(const Instruction& instruction, int& variable) {
  using Kind = order::AtomicAccess::Kind;
  using host::AtomicValue;
  if (instruction.kind == Instruction::Kind::kFence) {
    host::fence(scheduler().current(), instruction.order);
    return 0;
  }
  constexpr std::array kKinds = {Kind::kLoad, Kind::kStore, Kind::kUpdate, Kind::kUpdate,
                                 Kind::kSwap};
  const Kind kind = kKinds.at(static_cast<size_t>(instruction.kind));
  const Range range = Range::at(&variable, sizeof variable);
  host::begin_atomic(range, kind != Kind::kLoad, 1);
  host::AtomicRequest request = {
      .access = {.range = range,
                 .kind = kind,
                 .order = instruction.order,
                 .failure_order = instruction.failure_order,
                 .in_memory = static_cast<AtomicValue>(variable),
                 .expected = static_cast<AtomicValue>(instruction.expected)},
      .change = [](AtomicValue /*old*/, AtomicValue value) { return value; },
      .operand = static_cast<AtomicValue>(instruction.value)};
  if (instruction.kind == Instruction::Kind::kAdd) {
    request.change = [](AtomicValue old, AtomicValue value) { return old + value; };
  }
  const host::AtomicResult result = host::perform_atomic(request);
  variable = static_cast<int>(result.in_memory);
  return kind == Kind::kStore ? 0 : static_cast<int>(result.old);
}

// One outcome for each execution that `dpor` completes.
std::multiset<rc11::Outcome> explore(const Litmus& litmus) {
  std::multiset<rc11::Outcome> reached;
  rc11::Outcome outcome;
  std::array<int, kLitmusVariables> variables{};
  const std::function<void(int)> run_thread = [&](int thread) {
    for (const Instruction& instruction : litmus[thread]) {
      const int result = execute(instruction, variables.at(instruction.variable));
      outcome[thread].push_back(result);
    }
  };
  test::ScriptedRunner runner([&] {
    variables = {};
    outcome.assign(litmus.size(), {});
    test::in_threads(static_cast<int>(litmus.size()), run_thread);
    outcome.emplace_back(variables.begin(), variables.end());
    reached.insert(outcome);
  });
  const test::SearchResult result = test::search(runner, {.strategy = "dpor", .runs = 1'000'000});
  EXPECT_TRUE(result.conclusion.has_value());
  return reached;
}

std::multiset<rc11::Outcome> allowed_for(const Litmus& litmus) {
  const auto next = [&](size_t thread, const std::vector<int>& results) {
    const std::vector<Instruction>& code = litmus[thread];
    return results.size() < code.size() ? std::optional(code[results.size()]) : std::nullopt;
  };
  return rc11::executions_of({litmus.size(), std::vector<int>(kLitmusVariables), next});
}

std::set<rc11::Outcome> distinct(const std::multiset<rc11::Outcome>& outcomes) {
  return {outcomes.begin(), outcomes.end()};
}

struct KnownLitmus {
  const char* name;
  const char* text;
  size_t outcomes;  // Counted by hand, so that the oracle is tested too.
};

std::ostream& operator<<(std::ostream& out, const KnownLitmus& litmus) {
  return out << litmus.name;
}

constexpr std::array<KnownLitmus, 22> kKnownLitmus = {{
    {"StoreBuffering", "Wx1.rel Ry.acq | Wy1.rel Rx.acq", 4},
    {"StoreBufferingSeqCst", "Wx1.sc Ry.sc | Wy1.sc Rx.sc", 3},
    {"StoreBufferingOneWeakLoad", "Wx1.sc Ry.sc | Wy1.sc Rx.acq", 4},
    {"StoreBufferingFences", "Wx1 F.sc Ry | Wy1 F.sc Rx", 3},
    {"StoreBufferingOneFence", "Wx1 F.sc Ry | Wy1 F.both Rx", 4},
    {"StoreBufferingFenceAndSeqCst", "Wx1 F.sc Ry | Wy1.sc Rx.sc", 3},
    {"Message", "Wx1 Wy1 | Ry Rx", 4},
    {"MessageReleased", "Wx1 Wy1.rel | Ry.acq Rx", 3},
    {"MessageFenced", "Wx1 F.rel Wy1 | Ry F.acq Rx", 3},
    {"MessageBetweenSeqCstAccesses", "Wx1.sc Wy1 | Ry Rx.sc", 4},
    {"ReleaseSequence", "Wx1 Wy1.rel Ay1 | Ry.acq Rx", 4},
    {"ReleaseSequenceEnded", "Wx1 Wy1.rel Wy2 | Ry.acq Rx", 5},
    {"LoadBuffering", "Rx Wy1 | Ry Wx1", 3},
    {"CoherentReads", "Wx1 Wx2 | Rx Rx", 6},
    {"TwoAndTwoWrites", "Wx1 Wy2 | Wy1 Wx2", 4},
    {"TwoAndTwoWritesSeqCst", "Wx1.sc Wy2.sc | Wy1.sc Wx2.sc", 3},
    {"UpdateBeforeAnEarlierStore", "Wx1 Wy1 | Ry Ax2", 4},
    {"UpdatesAreAtomic", "Ax1 Wy1 | Ry Ax1", 3},
    {"FailedSwapIsALoad", "Wx1 Wy1 | Ry Cx21", 4},
    {"IndependentReads", "Wx1.rel | Wy1.rel | Rx.acq Ry.acq | Ry.acq Rx.acq", 16},
    {"IndependentReadsFenced", "Wx1 | Wy1 | Rx F.sc Ry | Ry F.sc Rx", 15},
    {"FencesAgainstExecutionOrder", "Wx1 F.sc Wy1 | Ry Wz1 | Rz F.sc Rx", 8},
}};

class Known : public testing::TestWithParam<KnownLitmus> {};

TEST_P(Known, ReachesWhatIsAllowed) {
  const Litmus litmus = parse(GetParam().text);
  const std::set<rc11::Outcome> allowed = distinct(allowed_for(litmus));
  EXPECT_EQ(allowed.size(), GetParam().outcomes);
  EXPECT_EQ(distinct(explore(litmus)), allowed);
}

INSTANTIATE_TEST_SUITE_P(Litmus, Known, testing::ValuesIn(kKnownLitmus),
                         testing::PrintToStringParamName());

TEST(Litmus, SequentiallyConsistentProgramsTakeOneExecutionForEachOutcome) {
  EXPECT_EQ(explore(parse("Wx1.sc Ry.sc | Wy1.sc Rx.sc")).size(), 3);
  EXPECT_EQ(explore(parse("Wx1 F.sc Ry | Wy1 F.sc Rx")).size(), 3);
  EXPECT_EQ(explore(parse("Wx1 Wy1.rel | Ry.acq Rx")).size(), 3);
}

// Each thread begins at the variable with which the one before it ended, so that there are cycles.
std::string random_litmus(Random& random) {
  const auto any = [&](std::initializer_list<const char*> words) -> std::string {
    return words.begin()[random.below(words.size())];
  };
  const uint64_t threads = 2 + random.below(2);
  const uint64_t variables = 2 + random.below(threads - 1);
  const uint64_t strength = random.below(4);
  const auto order = [&](const char* weaker) {
    return random.below(4) < strength ? ".sc" : any({"", weaker});
  };
  std::string text;
  int value = 0;
  for (uint64_t thread = 0; thread < threads; ++thread) {
    const uint64_t accesses = random.below(threads) == 0 ? 3 : 2;
    for (uint64_t access = 0; access < accesses; ++access) {
      if (access > 0 && random.below(2) == 0) text += any({" F.sc", " F.sc", " F.acq", " F.rel"});
      const uint64_t offset = access == 0 ? 0 : access + 1 == accesses ? 1 : random.below(2);
      const std::string kind = any({"R", "R", "R", "W", "W", "W", "A", "X", "C"});
      text += " " + kind + static_cast<char>('x' + (thread + offset) % variables);
      if (kind != "R") text += std::to_string(++value);
      if (kind == "C") text += std::to_string(random.below(3));
      text += order(kind == "R" ? ".acq" : kind == "W" ? ".rel" : ".both");
    }
    if (thread + 1 < threads) text += " |";
  }
  return text;
}

// HEDDLE_FUZZ_ROUNDS makes it run for longer.
TEST(Litmus, RandomProgramsReachWhatIsAllowed) {
  const char* asked = std::getenv("HEDDLE_FUZZ_ROUNDS");
  const uint64_t rounds = asked != nullptr ? std::stoull(asked) : 100;
  Random random(1);
  for (uint64_t round = 0; round < rounds; ++round) {
    const std::string text = random_litmus(random);
    ASSERT_EQ(distinct(explore(parse(text))), distinct(allowed_for(parse(text)))) << text;
  }
}

}  // namespace
}  // namespace heddle::sim
