// cp.async.bulk in PTX, since the kernels of kernels/ are built for an older architecture.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/sim/ptx/bench.hpp"

namespace heddle::sim::ptx {
namespace {

// Thread 0 copies eight numbers to shared memory and from there to the next eight, and then
// overwrites the tile. It waits after either copy only if it is told to.
constexpr const char* kRoundTrip = R"(.version 9.0
.target sm_90
.address_size 64
.entry round_trip(.param .u64 memory, .param .u32 waits_in, .param .u32 waits_out) {
  .shared .align 16 .b8 tile[32];
  .shared .b64 full;
  .reg .b64 values;
  .reg .b32 word;
  .reg .pred leads, waits, done;
  ld.param.u64 values, [memory];
  setp.eq.u32 leads, %tid.x, 0;
  @leads mbarrier.init.shared.b64 [full], 1;
  @leads mbarrier.arrive.expect_tx.shared.b64 _, [full], 32;
  @leads cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [tile], [values], 32, [full];
  ld.param.u32 word, [waits_in];
  setp.ne.and.u32 waits, word, 0, leads;
again:
  @waits mbarrier.try_wait.parity.shared.b64 done, [full], 0;
  and.pred waits, waits, !done;
  @waits bra again;
  @leads cp.async.bulk.global.shared::cta.bulk_group [values+32], [tile], 32;
  cp.async.bulk.commit_group;
  ld.param.u32 word, [waits_out];
  setp.ne.u32 waits, word, 0;
  @waits cp.async.bulk.wait_group.read 0;
  @leads st.shared.u32 [tile+28], 0;
})";

std::string findings_of_round_trip(int waits_in, int waits_out) {
  Bench bench(kRoundTrip);
  int* values = bench.array<int>({1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0, 0, 0, 0, 0});
  bench.run("round_trip", 1, 64, values, waits_in, waits_out);
  EXPECT_THAT(std::vector(values + 8, values + 16), testing::ElementsAre(1, 2, 3, 4, 5, 6, 7, 8));
  return bench.findings();
}

TEST(BulkCopy, RunsUnderAGuard) {
  EXPECT_EQ(findings_of_round_trip(1, 1), "");
}

TEST(BulkCopy, MustArriveBeforeItIsRead) {
  EXPECT_THAT(findings_of_round_trip(0, 1), testing::HasSubstr("Wait on the copy's barrier"));
}

TEST(BulkCopy, MustLeaveBeforeItsSourceChanges) {
  EXPECT_THAT(findings_of_round_trip(1, 0), testing::HasSubstr("cp.async.bulk.wait_group"));
}

}  // namespace
}  // namespace heddle::sim::ptx
