#include "sim/ptx/footprint.hpp"

#include <gtest/gtest.h>

#include <set>

#include "tests/sim/ptx/bench.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr Address kFirst = 0x1000;
constexpr Address kSecond = 0x2000;
constexpr Address kThird = 0x3000;
using Touches = std::set<std::pair<Address, Access>>;

// An untraced access has the address 0.
Touches touches(const std::string& build, const char* kernel, const std::vector<uint64_t>& words) {
  Bench bench(read_device_code("pointers." + build + ".ptx"));
  const auto bytes = std::as_bytes(std::span(words));
  bench.config.parameters.assign(bytes.begin(), bytes.end());
  const Footprint footprint = footprint_of(*bench.module->prepare(kernel), bench.config,
                                           [](Address value) { return value >= kFirst; });
  Touches result;
  for (const auto* list : {&footprint.touches, &footprint.untraced}) {
    for (const Touch& touch : *list) result.emplace(touch.pointer, touch.access);
  }
  return result;
}

TEST(Footprint, TracesArguments) {
  for (const char* build : {"optimized", "debug"}) {
    EXPECT_EQ(touches(build, "direct", {kFirst, kSecond, kThird, 5}),
              (Touches{{kFirst, Access::kRead}, {kSecond, Access::kWrite}}));
    EXPECT_EQ(touches(build, "through_a_call", {kFirst, kSecond, kThird}),
              (Touches{{kFirst, Access::kRead}, {kSecond, Access::kAtomicWrite}}));
  }
}

TEST(Footprint, TellsFieldsOfStructuresFromLoadedIndices) {
  EXPECT_EQ(touches("optimized", "in_structures", {4, kFirst, 4, kSecond, kThird}),
            (Touches{{kFirst, Access::kRead}, {kSecond, Access::kWrite}, {kThird, Access::kRead}}));
  EXPECT_TRUE(touches("debug", "in_structures", {4, kFirst, 4, kSecond, kThird})
                  .contains({kSecond, Access::kWrite}));
}

TEST(Footprint, AdmitsThatALoadedPointerIsUntraced) {
  for (const char* build : {"optimized", "debug"}) {
    EXPECT_EQ(touches(build, "through_a_table", {kFirst, 5}),
              (Touches{{kFirst, Access::kRead}, {0, Access::kWrite}}));
  }
}

}  // namespace
}  // namespace heddle::sim::ptx
