// The hazards of tensor cores, in the kernels of kernels/tensor_cores.cu. Their results are
// compared with a GPU's in operations_test.cpp.
#include "tests/sim/ptx/buggy_kernels.hpp"

namespace heddle::sim::ptx {
namespace {

struct TensorCores : BuggyKernels {
  TensorCores() : BuggyKernels("tensor_cores") {}
};

INSTANTIATE_TEST_SUITE_P(Builds, TensorCores, testing::Values("optimized", "debug"),
                         [](const auto& build) { return std::string(build.param); });

TEST_P(TensorCores, PaddingCountsOnlyIfItIsUsed) {
  for (const char* kernel :
       {"padding_row_used", "padding_column_used", "padding_of_halves_used",
        "padding_converted_in_pairs", "padding_stored_and_used", "depth_padded_on_one_side",
        "accumulator_never_filled", "padding_row_of_warpgroup_used"}) {
    expect_found(kernel, Cause::kKernelUndefinedResult);
  }
}

TEST_P(TensorCores, TilesMustBeAlignedAndInBounds) {
  expect_found("misaligned_stride", Cause::kKernelMisaligned);
  expect_found("misaligned_tile", Cause::kKernelMisaligned);
  expect_found("misaligned_row", Cause::kKernelMisaligned);
  expect_found("tile_past_shared_rows", Cause::kSharedOutOfBounds);
  expect_found("tile_in_local_memory", Cause::kWrongAddressSpace);
  expect_found("rows_in_global_memory", Cause::kWrongAddressSpace);
  expect_found("operand_past_its_tile", Cause::kSharedOutOfBounds);
}

TEST_P(TensorCores, AllLanesMustTakePartAndAgree) {
  expect_found("lanes_leave_early", Cause::kIncompleteWarp);
  expect_found("warp_skips_product", Cause::kIncompleteWarpgroup);
  expect_found("warp_skips_one_product", Cause::kIncompleteWarpgroup);
  expect_found("tile_for_each_lane", Cause::kBadMatrixOperand);
  expect_found("unordered_metadata", Cause::kBadMatrixOperand);
  threads_ = 64;
  EXPECT_EQ(finding_of("first_fence_missing", false, 0), name_of(Cause::kIncompleteWarpgroup));
}

TEST_P(TensorCores, FragmentsRaceLikeOtherAccesses) {
  expect_found("tiles_of_warps_overlap", Cause::kKernelRace);
  expect_found("rows_loaded_before_barrier", Cause::kKernelRace);
}

TEST_P(TensorCores, AnOperandMustBeReadyForAWgmma) {
  expect_found("operand_filled_without_proxy_fence", Cause::kKernelProxyRace);
  expect_found("operand_used_before_copy_ends", Cause::kAsyncCopyInFlight);
  expect_clean("operand_filled_without_barrier");
  EXPECT_NE(finding_of("operand_filled_without_barrier", true, 0), "");
  EXPECT_EQ(bench_.faults.at(0).kind(), Kind::kRace);
}

TEST_P(TensorCores, AnOperandIsInUseUntilTheWait) {
  expect_found("operand_refilled_before_wait", Cause::kOperandInFlight);
  expect_found("wait_leaves_too_many", Cause::kOperandInFlight);
  threads_ = 256;
  for (const char* kernel :
       {"operand_refilled_by_other_warpgroup", "operand_released_by_one_thread"}) {
    expect_clean(kernel);
    EXPECT_NE(finding_of(kernel, true, 0), "") << kernel;
    EXPECT_EQ(bench_.faults.at(0).kind(), Kind::kRace) << kernel;
  }
}

// Under -G the registers live on the stack, and the assembler waits for each wgmma at once.
TEST_P(TensorCores, RegistersAreInUseUntilTheWait) {
  const auto expect = [&](const char* kernel, Cause cause) {
    GetParam() == std::string("debug") ? expect_clean(kernel) : expect_found(kernel, cause);
  };
  expect("result_used_before_wait", Cause::kAccumulatorInFlight);
  expect("register_refilled_before_wait", Cause::kOperandInFlight);
  expect("later_fence_missing", Cause::kMissingWgmmaFence);
  expect_found("first_fence_missing", Cause::kMissingWgmmaFence);
}

}  // namespace
}  // namespace heddle::sim::ptx
