#include "sim/report/merge.hpp"

#include <gmock/gmock.h>

#include "sim/base/input_error.hpp"
#include "sim/report/json.hpp"

namespace heddle::sim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

NamedReport shard(uint64_t index, uint64_t shards, const std::vector<int>& racing_lines = {}) {
  Report report = {.executions = 10,
                   .seed = "7",
                   .program = {"/node" + std::to_string(index) + "/app", "input"},
                   .campaign = Campaign{shards, {index}}};
  for (const int line : racing_lines) {
    report.verdict = Verdict::kFail;
    report.findings.push_back(
        {.kind = "race", .execution = 9 - index, .sites = {{.file = "app.cu", .line = line}}});
  }
  return {"shard-" + std::to_string(index), report_from_json(to_json(report))};
}

TEST(Merge, AWholeCampaignPasses) {
  const Report report = merge({shard(1, 2), shard(0, 2)});
  EXPECT_TRUE(report.passed());
  EXPECT_EQ(report.executions, 20);
  EXPECT_THAT(report.campaign->covered, ElementsAre(0, 1));
}

TEST(Merge, FoldsDuplicatesAndKeepsTheEarliest) {
  const Report report = merge({shard(0, 2, {5}), shard(1, 2, {5, 6})});
  ASSERT_EQ(report.findings.size(), 2);
  EXPECT_EQ(report.findings[0].occurrences, 2);
  EXPECT_EQ(report.findings[0].execution, 8);
}

TEST(Merge, NamesMissingShardsAndIsNoPass) {
  const Report report = merge({shard(1, 8), shard(3, 8), shard(4, 8)});
  EXPECT_EQ(report.verdict, Verdict::kInconclusive);
  EXPECT_THAT(report.obstacles.at(0).message, HasSubstr("Shards 0, 2, 5-7 of 8 are missing"));
  EXPECT_EQ(report.obstacles.at(0).cause, "missing-shards");
  EXPECT_EQ(merge({shard(0, 2, {5})}).verdict, Verdict::kFail);
}

TEST(Merge, ALateShardCompletesAnEarlierMergeAndNothingCountsTwice) {
  const NamedReport earlier = {"merged", merge({shard(0, 3), shard(1, 3)})};
  const Report report = merge({shard(0, 3), shard(1, 3), shard(2, 3), shard(2, 3), earlier});
  EXPECT_TRUE(report.passed());
  EXPECT_EQ(report.executions, 30);
  EXPECT_THROW(merge({earlier, {"later", merge({shard(1, 3), shard(2, 3)})}}), InputError);
}

TEST(Merge, RefusesShardsOfOtherCampaigns) {
  EXPECT_THAT(
      [] {
        merge({shard(0, 2), shard(1, 3)});
      },
      ThrowsMessage<InputError>(HasSubstr("in 2 shards, and shard-1 of one in 3")));
  NamedReport other = shard(1, 2);
  other.report.program[1] = "other input";
  EXPECT_THAT(
      [&] {
        merge({shard(0, 2), other});
      },
      ThrowsMessage<InputError>(HasSubstr("different programs")));
  other = shard(1, 2);
  other.report.options = {"--ignore", "race"};
  EXPECT_THAT(
      [&] {
        merge({shard(0, 2), other});
      },
      ThrowsMessage<InputError>(HasSubstr("'--ignore race'")));
}

TEST(Merge, ListsEachTestOnceWithItsWorstVerdict) {
  NamedReport first = shard(0, 2);
  NamedReport second = shard(1, 2, {5});
  first.report.tests = {{.name = "A.B", .executions = 1}};
  second.report.tests = {{.name = "A.B", .verdict = Verdict::kFail, .executions = 2}};
  const Report report = merge({first, second});
  ASSERT_EQ(report.tests.size(), 1);
  EXPECT_EQ(report.tests[0].verdict, Verdict::kFail);
  EXPECT_EQ(report.tests[0].executions, 3);
}

TEST(Merge, AReportThatContradictsItselfIsRefused) {
  EXPECT_THAT([] { report_from_json(R"({"format": 1, "verdict": "fail"})"); },
              ThrowsMessage<InputError>(HasSubstr("verdict should be")));
  EXPECT_THAT([] { shard(2, 2); }, ThrowsMessage<InputError>(HasSubstr("campaign.covered")));
}

}  // namespace
}  // namespace heddle::sim
