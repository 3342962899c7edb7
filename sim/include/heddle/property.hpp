// heddle::for_all: a property over RapidCheck's inputs and Heddle's schedules, shrunk together.
//
//   const auto outcome = heddle::for_all(rc::gen::arbitrary<std::vector<int>>(), {.inputs = 200},
//                                        [](const std::vector<int>& input) { ... });
//   ASSERT_TRUE(outcome.passed()) << outcome;
//
// The body is explored as heddle::check would, once for each input, and fails by a finding or by a
// GoogleTest assertion (not RC_ASSERT). A smaller input counts only if it gives the same kind of
// finding. It gets many more schedules than a new input does, since the failing schedule of a larger
// one means nothing to it. Started directly, each input runs once on the real GPU.
#pragma once

#include <rapidcheck.h>

#include <optional>
#include <ostream>
#include <type_traits>

#include "heddle/check.hpp"

namespace heddle {

template <typename Input>
struct Search {
  uint64_t inputs = 100;
  uint64_t runs_per_input = 10;
  uint64_t runs_per_shrink = 300;
  double seconds = 600;  // Of exploring, after which no new input is tried.
  Options options;       // Its seed, or else that of `heddle test`, also decides the inputs.
  // Called outside the simulation, before an input is explored. It may change the options.
  std::function<void(const Input&, Options&)> prepare;
};

template <typename Input>
struct Outcome {
  std::optional<Input> input;  // The smallest that failed, or the one that was inconclusive.
  Report report;               // Of that input, or of the last.
  // Up to the first failure.
  uint64_t inputs = 0;
  uint64_t executions = 0;
  double seconds = 0;

  bool passed() const { return !input; }
};

template <typename Input>
std::ostream& operator<<(std::ostream& out, const Outcome<Input>& outcome) {
  out << outcome.inputs << " inputs, " << outcome.executions << " executions";
  if (!outcome.input) return out;
  out << ". The smallest input found that does not pass:\n\n";
  rc::show(*outcome.input, out);
  return out << "\n\n" << outcome.report;
}

template <typename Input, typename Body>
[[nodiscard]] Outcome<Input> for_all(const rc::Gen<Input>& generator,
                                     const std::type_identity_t<Search<Input>>& search,
                                     const Body& body) {
  Outcome<Input> outcome;
  Options base = search.options;
  base.runs = 1;
  outcome.report = check(base, [] {});  // Learns the seed, and whether anything can run.
  if (outcome.report.skipped()) return outcome;
  uint64_t seed = search.options.seed.value_or(0);
  for (const char digit : outcome.report.seed) seed = 31 * seed + static_cast<uint64_t>(digit);
  rc::Random random(seed);

  const auto explore = [&](const Input& input, uint64_t runs) {
    Options options = base;
    options.runs = runs;
    options.seed = random.next();
    if (search.prepare) search.prepare(input, options);
    // Not `check`, which would fail the test once for every step of shrinking.
    return detail::explore(options, [&] {
      const detail::AssertionCatcher catcher;
      body(input);
    });
  };

  while (outcome.inputs < search.inputs && outcome.seconds < search.seconds) {
    const auto size = static_cast<int>(outcome.inputs++ * 7 % (rc::kNominalSize + 1));
    rc::Shrinkable<Input> smallest = generator(rc::Random(random.next()), size);
    outcome.report = explore(smallest.value(), search.runs_per_input);
    outcome.executions += outcome.report.executions;
    outcome.seconds += outcome.report.seconds;
    if (outcome.report.passed()) continue;

    const bool failed = outcome.report.verdict == Verdict::kFail;
    const std::string kind = failed ? outcome.report.findings.front().kind : "";
    rc::Seq<rc::Shrinkable<Input>> candidates;
    if (failed) candidates = smallest.shrinks();
    while (const auto candidate = candidates.next()) {
      Report report = explore(candidate->value(), search.runs_per_shrink);
      if (!report.found(kind)) continue;
      smallest = *candidate;
      candidates = smallest.shrinks();
      outcome.report = std::move(report);
    }
    outcome.input = smallest.value();
    break;
  }
  return outcome;
}

}  // namespace heddle
