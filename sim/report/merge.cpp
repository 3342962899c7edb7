#include "sim/report/merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/base/units.hpp"
#include "sim/protocol/finding.hpp"
#include "sim/protocol/verdict.hpp"
#include "sim/report/escape.hpp"
#include "sim/report/fold.hpp"
#include "sim/report/places.hpp"

namespace heddle::sim {
namespace {

// The shards that are not covered, as in "2, 5-7".
std::string list_missing(const std::set<uint64_t>& covered, uint64_t shards) {
  std::string list;
  uint64_t next = 0;
  const auto add_up_to = [&](uint64_t end) {
    if (next < end) list += fmt::format("{}{}", list.empty() ? "" : ", ", next);
    if (next + 1 < end) list += fmt::format("-{}", end - 1);
    next = end + 1;
  };
  std::ranges::for_each(covered, add_up_to);
  add_up_to(shards);
  return list;
}

// Machines may keep the program in different folders.
bool is_same_program(const Report& first, const Report& second) {
  if (first.program.empty() || second.program.empty()) return true;
  return program_name(first) == program_name(second) &&
         std::equal(first.program.begin() + 1, first.program.end(), second.program.begin() + 1,
                    second.program.end());
}

void require_same_campaign(const NamedReport& first, const NamedReport& other) {
  const auto shards = [](const NamedReport& part) {
    return part.report.campaign ? part.report.campaign->shards : 1;
  };
  if (shards(first) != shards(other)) {
    throw InputError(fmt::format("{} is of a search in {}, and {} of one in {}", first.name,
                                 format_count(shards(first), "shard"), other.name, shards(other)));
  }
  if (shards(first) > 1 && !is_same_program(first.report, other.report)) {
    throw InputError(fmt::format("{} and {} are shards of different programs or arguments",
                                 first.name, other.name));
  }
  if (shards(first) > 1 && first.report.options != other.report.options) {
    throw InputError(fmt::format("{} was made with the options '{}', and {} with '{}'", first.name,
                                 shell_command(first.report.options), other.name,
                                 shell_command(other.report.options)));
  }
}

// Every shard lists every test. The worst verdict stands.
std::vector<TestResult> one_for_each_name(const std::vector<TestResult>& tests) {
  constexpr std::array kWorstFirst = {Verdict::kFail, Verdict::kInconclusive, Verdict::kPass,
                                      Verdict::kSkipped};
  std::vector<TestResult> result;
  for (const TestResult& test : tests) {
    const auto known = std::ranges::find(result, test.name, &TestResult::name);
    if (known == result.end()) {
      result.push_back(test);
      continue;
    }
    known->executions += test.executions;
    known->seconds += test.seconds;
    known->verdict = *std::min(std::ranges::find(kWorstFirst, known->verdict),
                               std::ranges::find(kWorstFirst, test.verdict));
  }
  return result;
}

class Merger {
 public:
  explicit Merger(const Report& first)
      : total_{.seed = first.seed, .program = first.program, .options = first.options} {}

  void add(NamedReport part) {
    Report& report = part.report;
    // An earlier merge may have lacked shards that this one has. Release 0.1 wrote no causes.
    std::erase_if(report.obstacles, [](const Finding& old) {
      return kind_named(old.kind) == Kind::kIncomplete && old.test.empty();
    });
    if (is_repeat(part)) {
      fold_into(total_.notes, part.name + " repeats a search that is counted already.");
      report.executions = 0;
      report.seconds = 0;
      for (TestResult& test : report.tests) {
        test.executions = 0;
        test.seconds = 0;
      }
    } else if (report.campaign && report.seed != total_.seed) {
      report.notes.emplace_back(
          "The shards have different seeds, so no one seed repeats the campaign. Give each the "
          "same --seed.");
    }
    if (report.fit_bytes > total_.fit_bytes) {
      total_.fit_bytes = report.fit_bytes;
      total_.peak_allocations = report.peak_allocations;
    }
    fold_into(total_, std::move(report));
  }

  Report finish(const std::optional<Campaign>& campaign) {
    if (campaign) total_.campaign = {campaign->shards, {covered_.begin(), covered_.end()}};
    if (campaign && covered_.size() < campaign->shards) {
      const bool is_one = covered_.size() + 1 == campaign->shards;
      total_.obstacles.push_back(make_finding(
          Cause::kMissingShards,
          fmt::format("{} {} of {} {} missing. Run {} with --shard and merge again.",
                      is_one ? "Shard" : "Shards", list_missing(covered_, campaign->shards),
                      campaign->shards, is_one ? "is" : "are", is_one ? "it" : "them")));
    }
    std::ranges::stable_sort(total_.findings, {}, &Finding::execution);
    total_.tests = one_for_each_name(total_.tests);
    settle_expectations();
    total_.verdict = verdict_of(total_);
    if (!total_.passed()) total_.fit_bytes.reset();
    return std::move(total_);
  }

 private:
  // A suppression can expect a finding. Each shard that did not meet the finding reports a failure,
  // which is dropped here if any other shard did meet it.
  void settle_expectations() {
    std::set<std::string> settled;
    std::erase_if(total_.findings, [&](const Finding& missed) {
      const bool is_met =
          !missed.suppressed_by.empty() &&
          std::ranges::any_of(total_.suppressed, [&](const Finding& hidden) {
            return hidden.suppressed_by == missed.suppressed_by && hidden.test == missed.test;
          });
      if (is_met) settled.insert(missed.test);
      return is_met;
    });
    for (TestResult& test : total_.tests) {
      const auto has_any = [&](const std::vector<Finding>& findings) {
        return std::ranges::count(findings, test.name, &Finding::test) > 0;
      };
      if (!settled.contains(test.name) || has_any(total_.findings)) continue;
      test.verdict = has_any(total_.obstacles) ? Verdict::kInconclusive : Verdict::kPass;
    }
  }

  // Whether `part` covers the same executions as an earlier report, and so must not add to counts.
  bool is_repeat(const NamedReport& part) {
    const Report& report = part.report;
    const std::vector<uint64_t> shards = report.campaign.value_or(Campaign{1, {0}}).covered;
    const auto program = report.campaign ? std::vector<std::string>() : report.program;
    size_t repeats = 0;
    for (const uint64_t shard : shards) {
      covered_.insert(shard);
      repeats += searched_.emplace(report.seed, shard, program).second ? 0 : 1;
    }
    if (repeats != 0 && repeats != shards.size()) {
      throw InputError(part.name + " partly overlaps another merge. Merge the shards' own reports");
    }
    return repeats != 0;
  }

  Report total_;
  std::set<uint64_t> covered_;
  std::set<std::tuple<std::string, uint64_t, std::vector<std::string>>> searched_;
};

}  // namespace

Report merge(std::vector<NamedReport> parts) {
  if (parts.empty()) throw InputError("name the reports, as in: heddle merge shard-*.json");
  for (const NamedReport& part : parts) require_same_campaign(parts[0], part);
  // Earlier merges go first, so that a shard which one of them contains is seen to be a repeat.
  std::ranges::stable_sort(parts, std::greater(), [](const NamedReport& part) {
    return part.report.campaign ? part.report.campaign->covered.size() : 0;
  });
  const std::optional<Campaign> campaign = parts[0].report.campaign;
  Merger merger(parts[0].report);
  for (NamedReport& part : parts) merger.add(std::move(part));
  return merger.finish(campaign);
}

}  // namespace heddle::sim
