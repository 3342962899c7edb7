// Whichever instruction touches memory, it meets the same checks.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/sim/ptx/bench.hpp"

namespace heddle::sim::ptx {
namespace {

// A kernel in which `address` starts as the generic address of 16 bytes of shared memory.
std::string kernel_around(const std::string& statements) {
  return R"(.version 9.0
.target sm_90
.address_size 64
.extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);
.entry k(.param .u64 memory) {
  .shared .align 16 .b8 tile[16];
  .reg .b64 address, global;
  .reg .b32 word;
  .reg .b16 %h<8>;
  .reg .pred first, second;
  ld.param.u64 global, [memory];
  cvta.shared.u64 address, tile;
  setp.eq.u32 first, %tid.x, 0;
  setp.eq.u32 second, %tid.x, 32;
)" + statements +
         "\n}";
}

struct Reader {
  const char* name;
  const char* statements;  // They read at `address`, and act on what they find.
  Access access;
  bool reads_words = true;
};

class EveryReader : public testing::TestWithParam<Reader> {
 protected:
  // Thread 0 runs `setup`, and then thread 32 reads.
  const std::vector<Fault>& faults_after(const std::string& setup) {
    bench_.emplace(kernel_around(fmt::format(
        "{}\n@!second exit;\nmov.u32 word, 0;\n{}\nsetp.eq.u32 first, word, 1;\n@first exit;",
        setup, GetParam().statements)));
    bench_->run("k", 1, 64, bench_->zeros(4));
    return bench_->faults;
  }

  static constexpr const char* kClear = "@first st.v2.u64 [address], {0, 0};";

 private:
  std::optional<Bench> bench_;
};

INSTANTIATE_TEST_SUITE_P(
    Instructions, EveryReader,
    testing::Values(Reader{"load", "ld.u32 word, [address];", Access::kRead},
                    Reader{"strong_load", "ld.relaxed.cta.u32 word, [address];",
                           Access::kAtomicRead},
                    Reader{"update", "atom.add.u32 word, [address], 2;", Access::kAtomicWrite},
                    Reader{"printf",
                           ".param .b64 format; .param .b64 values; .param .b32 count;"
                           "st.param.b64 [format], address; st.param.b64 [values], 0;"
                           "call (count), vprintf, (format, values);",
                           Access::kRead, false}),
    [](const auto& reader) { return std::string(reader.param.name); });

TEST_P(EveryReader, PassesAfterABarrier) {
  EXPECT_TRUE(faults_after(kClear + std::string("bar.sync 0;")).empty());
}

TEST_P(EveryReader, RacesWithoutOne) {
  EXPECT_EQ(faults_after(kClear).at(0).kind(), Kind::kRace);
}

TEST_P(EveryReader, StaysInBounds) {
  const Fault& fault = faults_after("add.u64 address, address, 16;").at(0);
  EXPECT_EQ(fault.cause, Cause::kSharedOutOfBounds);
  EXPECT_EQ(fault.parties.at(0).access, GetParam().access);
}

TEST_P(EveryReader, NeedsAlignmentForMoreThanAByte) {
  const auto& faults =
      faults_after(kClear + std::string("bar.sync 0; add.u64 address, address, 2;"));
  ASSERT_EQ(faults.size(), GetParam().reads_words ? 1 : 0);
  for (const Fault& fault : faults) EXPECT_EQ(fault.cause, Cause::kKernelMisaligned);
}

TEST_P(EveryReader, NeedsAValue) {
  EXPECT_EQ(faults_after("").at(0).kind(), Kind::kUninitialized);
}

TEST_P(EveryReader, WaitsForACopy) {
  const Fault& fault =
      faults_after("@first cp.async.cg.shared.global [tile], [global], 16; bar.sync 0;").at(0);
  EXPECT_EQ(fault.cause, Cause::kAsyncCopyInFlight);
  EXPECT_EQ(fault.parties.at(0).access, Access::kWrite);
  EXPECT_EQ(fault.parties.at(1).access, GetParam().access);
}

TEST(Update, AddsAVectorOfEightHalves) {
  constexpr uint16_t kOne = 0x3c00;
  constexpr uint16_t kTwo = 0x4000;
  Bench bench(kernel_around(R"(
      mov.b16 %h0, 0x3c00;
      atom.global.add.noftz.v8.f16 {%h0, %h1, %h2, %h3, %h4, %h5, %h6, %h7}, [global],
                                   {%h0, 0, 0, 0, 0, 0, 0x3c00, 0x4000};
      st.global.v8.b16 [global+16], {%h0, %h1, %h2, %h3, %h4, %h5, %h6, %h7};)"));
  uint16_t* halves = bench.array<uint16_t>({kOne, 1, 2, 3, 4, 5, kOne, 0, 0, 0, 0, 0, 0, 0, 0, 9});
  bench.run("k", 1, 1, halves);
  EXPECT_EQ(bench.findings(), "");
  EXPECT_THAT(std::vector(halves, halves + 8),
              testing::ElementsAre(kTwo, 1, 2, 3, 4, 5, kTwo, kTwo));
  EXPECT_THAT(std::vector(halves + 8, halves + 16),
              testing::ElementsAre(kOne, 1, 2, 3, 4, 5, kOne, 0));
}

}  // namespace
}  // namespace heddle::sim::ptx
