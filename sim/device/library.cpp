#include "sim/device/library.hpp"

#include "sim/device/access.hpp"
#include "sim/device/driver.hpp"

namespace heddle::sim::device {
namespace {

template <typename Visit>
void for_each_run(const Box& box, const Visit& visit) {
  if (box.contiguous()) return visit(box.hull());
  for (uint64_t row = 0; row < box.rows(); ++row) visit(box.row(row));
}

// Null if the operation faults on it.
MemoryBlock* open(Stream& stream, const Operand& operand) {
  const Access access = operand.use <= Use::kGlance ? Access::kRead : Access::kWrite;
  MemoryBlock* block = touch(stream, operand.box, access);
  if (block == nullptr || can_reach(stream.device(), *block->allocation)) return block;
  checks::report_foreign_access({stream, stream.deed(access), operand.box.hull()},
                                *block->allocation, stream.device().ordinal);
  return nullptr;
}

void finish(const Operand& operand, Contents& contents, bool computed) {
  const bool defined = computed && operand.use != Use::kScratch;
  for_each_run(operand.box, [&](Range run) { contents.set_defined(run, defined); });
}

}  // namespace

void run_operation(Stream& stream, const std::vector<Operand>& operands, const Compute& compute) {
  std::vector<MemoryBlock*> blocks(operands.size());
  std::vector<std::byte*> bytes(operands.size());
  for (size_t index = 0; index < operands.size(); ++index) {
    const Operand& operand = operands[index];
    if (operand.box.empty()) continue;
    MemoryBlock* block = blocks[index] = open(stream, operand);
    if (block == nullptr) {
      stream.device().failure = cudaErrorIllegalAddress;
      return;
    }
    if (operand.use == Use::kRead || operand.use == Use::kUpdate) {
      for_each_run(operand.box, [&](Range run) {
        checks::check_initialized({stream, stream.deed(Access::kRead), run}, *block);
      });
    }
    if (compute && operand.use != Use::kScratch) {
      bytes[index] = block->allocation->bytes(operand.box.hull());
    }
  }
  if (compute) compute(bytes);
  for (size_t index = 0; index < operands.size(); ++index) {
    if (blocks[index] == nullptr || operands[index].use <= Use::kGlance) continue;
    if (auto& contents = blocks[index]->allocation->contents) {
      finish(operands[index], *contents, compute != nullptr);
    }
  }
}

void enqueue_operation(Stream& stream, std::vector<Operand> operands, Compute compute) {
  submit(
      stream,
      work_of_call([operands = std::move(operands), compute = std::move(compute)](Stream& runner) {
        run_operation(runner, operands, compute);
        return Progress::kDone;
      }),
      cudaGraphNodeTypeKernel);
}

}  // namespace heddle::sim::device
