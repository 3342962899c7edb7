// Runs the kernels of kernels/memory_model.cu and kernels/operands.cu, as three compilers word
// them, in several orders.
#include <gtest/gtest.h>

#include "tests/sim/ptx/buggy_kernels.hpp"

namespace heddle::sim::ptx {
namespace {

struct MemoryModel : BuggyKernels {
  MemoryModel() : BuggyKernels("memory_model") {}
};

struct Operands : BuggyKernels {
  Operands() : BuggyKernels("operands") {}
};

INSTANTIATE_TEST_SUITE_P(Builds, Operands, testing::Values("optimized", "debug", "newest"),
                         [](const auto& build) { return std::string(build.param); });
INSTANTIATE_TEST_SUITE_P(Builds, MemoryModel, testing::Values("optimized", "debug", "newest"),
                         [](const auto& build) { return std::string(build.param); });

TEST_P(MemoryModel, ScopeCountsAtBothEnds) {
  expect_found("scope_of_release_fence", Cause::kKernelRace);
  expect_found("scope_of_acquire_fence", Cause::kKernelMissingAcquire);
  expect_found("scope_of_read", Cause::kKernelScopeRace);
  expect_found("scope_of_block_through_common_counter", Cause::kKernelRace);
}

TEST_P(MemoryModel, ReleasesAreByLocationAndByThread) {
  for (const char* kernel :
       {"release_of_neighbouring_byte", "release_of_another_location",
        "release_by_one_thread_before_barrier", "release_before_the_store", "release_before_a_vote",
        "release_before_named_barrier", "release_of_loads_by_named_barrier"}) {
    expect_found(kernel, Cause::kKernelRace);
  }
}

TEST_P(MemoryModel, AMissingAcquireIsARaceWhereALineCanBeStale) {
  for (const char* kernel : {"stale_behind_lock", "stale_in_last_block",
                             "stale_unless_cache_is_bypassed", "stale_after_grid_barrier"}) {
    expect_found(kernel, Cause::kKernelMissingAcquire);
  }
}

TEST_P(MemoryModel, AMissingAcquireIsAlwaysARaceByTheDocuments) {
  bench_.follows_documents = true;
  EXPECT_EQ(finding_of("stale_in_last_block", false, 0), name_of(Cause::kKernelMissingAcquire));
  expect_clean("stale_behind_lock");
  expect_clean("stale_after_grid_barrier");
}

TEST_P(MemoryModel, VolatileDataNeedsAnOrder) {
  for (const char* kernel : {"volatile_tile", "volatile_maximum", "volatile_value_is_asserted",
                             "volatile_stores_under_lock", "volatile_read_of_sums",
                             "volatile_stencil_until_it_converges"}) {
    expect_found(kernel, Cause::kKernelVolatileRace);
  }
}

TEST_P(MemoryModel, FlagsNeedNone) {
  for (const char* kernel : {"harmless_value_in_polled_word", "harmless_poll_in_a_function",
                             "harmless_poll_of_a_work_list", "harmless_polled_word_read_again",
                             "harmless_early_exit_flag", "harmless_agreeing_volatile_stores",
                             "harmless_volatile_first_guess", "harmless_turn_that_is_never_tested",
                             "harmless_progress_read_once", "harmless_compaction_in_place"}) {
    expect_clean(kernel);
  }
}

TEST_P(MemoryModel, OnlyALoadThatIsTestedMayMeetASwap) {
  expect_found("swapped_result_read_early", Cause::kKernelRace);
  expect_clean("harmless_swap_of_half_a_word");
}

TEST_P(MemoryModel, TheCollectivesOfAWideTileMayFollowEachOther) {
  expect_clean("harmless_wide_tile");
}

TEST_P(MemoryModel, TheReadOnlyCacheMissesTheLaunchsOwnWrites) {
  expect_found("read_only_after_barrier", Cause::kKernelReadOnlyLoad);
  expect_found("read_only_after_own_store", Cause::kKernelReadOnlyLoad);
}

TEST_P(MemoryModel, ABulkCopyNeedsAProxyFenceAfterAStore) {
  for (const char* kernel :
       {"proxy_fence_of_one_thread", "proxy_fence_of_other_space", "proxy_copy_over_a_fill"}) {
    expect_found(kernel, Cause::kKernelProxyRace);
  }
}

TEST_P(MemoryModel, ACopyHoldsItsGlobalMemoryUntilItsWait) {
  expect_found("copy_target_read_after_partial_wait", Cause::kBulkCopyInFlight);
  expect_found("copy_source_changed_in_flight", Cause::kTrackedCopyInFlight);
  expect_clean("copy_signalled_before_its_wait");
  EXPECT_EQ(finding_of("copy_signalled_before_its_wait", true, 0),
            name_of(Cause::kKernelUnpublishedCopy));
}

TEST_P(Operands, AShuffleFromAnAbsentLaneIsUndefined) {
  expect_found("absent_lane_has_exited", Cause::kKernelAbsentLane);
  expect_found("absent_lane_is_in_another_mask", Cause::kKernelAbsentLane);
  expect_found("absent_lane_steers_a_choice", Cause::kKernelAbsentLane);
}

TEST_P(Operands, UndefinedIntegersThatCancelAreDefined) {
  for (const char* kernel : {"cancelled_item", "cancelled_wide_item", "cancelled_by_zero",
                             "cancelled_only_with_itself"}) {
    expect_found(kernel, Cause::kKernelUndefinedResult);
  }
}

TEST_P(Operands, AnAddressMustBeOfTheRightSpace) {
  for (const char* kernel : {"space_of_atomic", "space_of_read_only_load", "space_of_constant",
                             "space_of_converted_pointer"}) {
    expect_found(kernel, Cause::kWrongAddressSpace);
  }
}

TEST_P(Operands, LocalArraysLieApart) {
  expect_found("local_array_into_next", Cause::kLocalOutOfBounds);
  expect_found("local_array_into_previous", Cause::kLocalOutOfBounds);
}

}  // namespace
}  // namespace heddle::sim::ptx
