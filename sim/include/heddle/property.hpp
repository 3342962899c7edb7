// heddle::for_all: a property over RapidCheck's inputs and Heddle's schedules, shrunk together.
//
//   const auto outcome = heddle::for_all(rc::gen::arbitrary<std::vector<int>>(), {.inputs = 200},
//                                        [](const std::vector<int>& input) { ... });
//   ASSERT_TRUE(outcome.passed()) << outcome;
//
// The body is explored as heddle::check would, once for each input, and fails by a finding or by a
// GoogleTest or RapidCheck assertion. A smaller input counts only if it gives the same kind of
// finding. It gets a search of its own, since the failing schedule of a larger one means nothing to
// it. Started directly, each input runs once on the real GPU.
#pragma once

#include <rapidcheck.h>

#include <algorithm>
#include <iostream>
#include <optional>
#include <type_traits>

#include "heddle/check.hpp"

namespace heddle {

template <typename Input>
struct Search {
  uint64_t inputs = 100;
  uint64_t runs_per_input = 10;
  uint64_t runs_per_shrink = 300;  // At most.
  double seconds = 600;            // Of exploring, after which no new input is tried.
  Options options;  // Its seed, or else that of `heddle test`, also decides the inputs.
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

namespace detail {

template <typename Input, typename Body>
class Searcher {
 public:
  Searcher(const Search<Input>& search, const Body& body, uint64_t seed)
      : search_(search), body_(body), random_(seed) {}

  Outcome<Input> run(const rc::Gen<Input>& generator) {
    Outcome<Input> outcome;
    while (outcome.inputs < search_.inputs && outcome.seconds < search_.seconds) {
      // Small and large inputs alternate from the start, since time may end the search.
      const auto size = static_cast<int>(outcome.inputs++ * 7 % (rc::kNominalSize + 1));
      const rc::Shrinkable<Input> input = generator(rc::Random(random_.next()), size);
      const Attempt attempt{input, search_.runs_per_input, random_.next()};
      outcome.report = explore_input(attempt);
      outcome.executions += outcome.report.executions;
      outcome.seconds += outcome.report.seconds;
      if (outcome.report.skipped()) {
        skip_test(outcome.report.notes.front());
        break;
      }
      if (outcome.report.passed()) continue;
      outcome.input = input.value();
      if (outcome.report.verdict == Verdict::kFail) shrink(attempt, outcome);
      break;
    }
    return outcome;
  }

 private:
  struct Attempt {
    rc::Shrinkable<Input> input;
    uint64_t runs;
    uint64_t seed;
  };

  // Not through `check`, which would fail the test once for every step of shrinking.
  Report explore_input(const Attempt& attempt, const std::string& banner = "") const {
    const Input input = attempt.input.value();
    Options options = search_.options;
    options.runs = attempt.runs;
    options.seed = attempt.seed;
    if (banner.empty()) options.shrink = false;  // Only the last input's schedule is worth it.
    if (search_.prepare) search_.prepare(input, options);
    return explore(options, [&] {
      if (!banner.empty()) std::cout << banner << std::endl;
      const AssertionCatcher catcher;
      try {
        body_(input);
      } catch (const rc::detail::CaseResult& result) {
        if (result.type == rc::detail::CaseResult::Type::Failure) fail(result.description, "", 0);
      }
    });
  }

  void shrink(Attempt smallest, Outcome<Input>& outcome) {
    const std::string kind = outcome.report.findings.front().kind;
    rc::Seq<rc::Shrinkable<Input>> candidates = smallest.input.shrinks();
    while (const auto candidate = candidates.next()) {
      // A failure that was hard to find may be as hard to find again.
      const uint64_t runs =
          std::max(search_.runs_per_input, 10 * outcome.report.findings[0].execution);
      const Attempt attempt{*candidate, std::min(runs, search_.runs_per_shrink), random_.next()};
      Report report = explore_input(attempt);
      if (!report.found(kind)) continue;
      smallest = attempt;
      candidates = smallest.input.shrinks();
      outcome.report = std::move(report);
    }
    outcome.input = smallest.input.value();
    // Once more, to shrink its schedule, and to put the input into the finding's output.
    Report last = explore_input(smallest, "The input:\n" + rc::toString(*outcome.input));
    if (last.found(kind)) outcome.report = std::move(last);
  }

  const Search<Input>& search_;
  const Body& body_;
  rc::Random random_;
};

}  // namespace detail

template <typename Input, typename Body>
[[nodiscard]] Outcome<Input> for_all(const rc::Gen<Input>& generator,
                                     const std::type_identity_t<Search<Input>>& search,
                                     const Body& body) {
  Options once = search.options;
  once.runs = 1;
  const Report probe = check(once, [] {});  // Learns the seed, and whether anything can run.
  if (probe.skipped()) return {.report = probe};
  uint64_t seed = search.options.seed.value_or(0);
  for (const char digit : probe.seed) seed = 31 * seed + static_cast<uint64_t>(digit);
  return detail::Searcher<Input, Body>(search, body, seed).run(generator);
}

}  // namespace heddle
