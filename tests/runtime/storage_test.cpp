#include "tests/runtime/support.hpp"

namespace heddle::runtime {
namespace {

constexpr size_t kPage = 4096;
constexpr int64_t kFloatsInAPage = kPage / sizeof(float);
constexpr size_t kMiB = size_t{1} << 20;

TEST(Pool, RoundsAsStated) {
  EXPECT_EQ(Pool::round_up(PoolKind::kExactSize, 1), kPage);
  EXPECT_EQ(Pool::round_up(PoolKind::kExactSize, 2 * kPage + 1), 3 * kPage);
  EXPECT_EQ(Pool::round_up(PoolKind::kExactSize, 4 * kMiB + 1), 6 * kMiB);
  EXPECT_EQ(Pool::round_up(PoolKind::kPowerOfTwo, 2 * kPage + 1), 4 * kPage);
  EXPECT_EQ(Pool::round_up(PoolKind::kNone, 5), 5);
  EXPECT_EQ(Pool::round_up(PoolKind::kPowerOfTwo, SIZE_MAX), SIZE_MAX);
}

TEST(Pool, ReusesOneBlockAcrossStreams) {
  with_runtime(
      [](Runtime& runtime) {
        for (int round = 0; round < 4; ++round) {
          expect_array(full(runtime, {2}, 3), {2}, {3, 3});
          runtime.wait_all();
        }
        EXPECT_EQ(runtime.memory().peak, kPage);
      },
      20);
}

TEST(Pool, KeepsItsFourAccountsApart) {
  with_runtime([](Runtime& runtime) {
    const Array kept = full(runtime, {2 * kFloatsInAPage}, 1);
    topk(kept.rows(0, 4), 1);
    runtime.wait_all();
    MemoryStatistics memory = runtime.memory();
    EXPECT_EQ(memory.live, 2 * kPage);
    EXPECT_EQ(memory.workspace, kPage);
    EXPECT_EQ(memory.cached, 2 * kPage);
    EXPECT_EQ(memory.waiting, 0);
    runtime.empty_cache();
    memory = runtime.memory();
    EXPECT_EQ(memory.held(), memory.live);
  });
}

TEST(Pool, CountsADroppedArrayAsWaitingUntilItsReaderHasRun) {
  struct Peek final : CustomOperator {
    const char* name() const override { return "peek"; }
    Arrays forward(const Arrays& inputs) const override {
      dropped.wait(false);
      EXPECT_EQ(inputs[0].runtime().memory().waiting, kPage);
      return inputs;
    }
    std::atomic<bool> dropped = false;
  };
  with_runtime([](Runtime& runtime) {
    const auto peek = std::make_shared<Peek>();
    const Array result = call_custom(peek, {full(runtime, {1}, 1)})[0];
    peek->dropped = true;
    peek->dropped.notify_one();
    expect_array(result, {1}, {1});
  });
}

TEST(Pool, GivesUpCacheAndScratchBeforeFailing) {
  with_runtime(
      [](Runtime& runtime) {
        topk(full(runtime, {4}, 1), 1);
        const Array large = full(runtime, {4 * kFloatsInAPage}, 2);
        expect_array(large.rows(0, 1), {1}, {2});
      },
      30, {.pool = {.limit = 4 * kPage}});
}

TEST(Pool, OutOfMemoryGivesTheFiguresAndLeavesTheRuntimeWorking) {
  with_runtime(
      [](Runtime& runtime) {
        const Array kept = full(runtime, {1}, 1);
        const Array too_large = full(runtime, {4 * kFloatsInAPage}, 2);
        expect_text(error_of<OutOfMemory>([&] { (too_large + kept).wait(); }),
                    "requested 16.00 KiB (16384 bytes); live 4.00 KiB, workspace 0 B, waiting to "
                    "be freed 0 B, cached 0 B, free 12.00 KiB");
        expect_array(kept + 1, {1}, {2});
      },
      20, {.pool = {.limit = 4 * kPage}});
}

TEST(Pool, RefusesAnArrayLargerThanAnyDeviceWithoutAHostCopy) {
  with_runtime([](Runtime& runtime) {
    const Array huge = zeros(runtime, {int64_t{1} << 50});
    expect_text(error_of<OutOfMemory>([&] { huge.to_vector(); }), "requested 4.00 PiB");
  });
}

TEST(WorkspaceLayout, PadsPiecesAndChecksForOverflow) {
  WorkspaceLayout layout;
  EXPECT_EQ(layout.add(3, 4), 0);
  EXPECT_EQ(layout.add(int64_t{1} << 29, 8), 256);
  EXPECT_EQ(layout.bytes(), (size_t{1} << 32) + 256);
  expect_rejected([&] { layout.add(int64_t{1} << 61, 8); }, "too large");
}

}  // namespace
}  // namespace heddle::runtime
