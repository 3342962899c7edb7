// A property: whatever two streams borrow from the allocator, and in whatever order they run, no
// block is used by both at once.
#include <array>
#include <heddle/property.hpp>
#include <vector>

#include "caching_allocator.hpp"

namespace {

using Loan = std::pair<int, size_t>;  // A stream's number, and bytes.
using Reuse = CachingAllocator::Reuse;

void borrow_and_fill(const std::vector<Loan>& loans, Reuse reuse) {
  std::array<cudaStream_t, 2> streams{};
  for (cudaStream_t& stream : streams) ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
  {
    CachingAllocator allocator(reuse);
    for (const auto& [number, bytes] : loans) {
      void* block = allocator.allocate(bytes, streams[number]);
      EXPECT_EQ(cudaMemsetAsync(block, number, bytes, streams[number]), cudaSuccess);
      allocator.release(block, streams[number]);
    }
  }
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
}

heddle::Outcome<std::vector<Loan>> try_loans(Reuse reuse) {
  const auto loan = rc::gen::pair(rc::gen::element(0, 1), rc::gen::inRange<size_t>(1, 4096));
  return heddle::for_all(rc::gen::container<std::vector<Loan>>(loan), {.inputs = 30},
                         [&](const std::vector<Loan>& loans) { borrow_and_fill(loans, reuse); });
}

TEST(CachingAllocator, NeverSharesABlock) {
  const auto outcome = try_loans(Reuse::kAfterLastUse);
  EXPECT_TRUE(outcome.passed()) << outcome;
}

TEST(CachingAllocator, ReuseWithoutWaitingShrinksToTwoLoans) {
  const auto outcome = try_loans(Reuse::kAtOnce);
  if (outcome.report.skipped()) return;
  ASSERT_TRUE(outcome.report.found("race")) << outcome;
  EXPECT_EQ(outcome.input->size(), 2) << outcome;
}

}  // namespace
