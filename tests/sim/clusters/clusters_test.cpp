// The hazards of thread block clusters and tensor copies.
#include <gtest/gtest.h>

#include "tests/support/scenario_driver.hpp"

namespace heddle::test {
namespace {

class Clusters : public testing::TestWithParam<ListedScenario> {};

// These are found by order and not by timing, so the first execution shows each.
TEST_P(Clusters, GetTheirVerdict) {
  if (GetParam().expected != "pass") expect_verdict(with_bug(GetParam()), {"--runs", "1"});
  expect_verdict(with_fix(GetParam()), {"--runs", "12"});
}

INSTANTIATE_TEST_SUITE_P(All, Clusters, testing::ValuesIn(scenarios_of("cluster_scenarios")),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace heddle::test
