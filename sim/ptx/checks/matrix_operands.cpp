#include "sim/ptx/checks/matrix_operands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/ptx/checks/address_space.hpp"
#include "sim/ptx/run/addressing.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr uint32_t kRowAlignment = 16;

bool is_valid_metadata(const ProductPlan& plan, uint64_t positions) {
  const uint64_t first = positions % 4;
  const uint64_t second = positions / 4;
  if (plan.a.element.bits == 32) return first % 2 == 0 && second == first + 1;
  return plan.has_ordered_metadata ? first < second : first != second;
}

}  // namespace

void check_whole_warp(Warp& warp, const Instruction& instruction, Mask lanes) {
  if (lanes == kAllLanes) return;
  const bool have_exited = (warp.live | lanes) == lanes;
  warp.grid.raise(
      warp, instruction,
      {Cause::kIncompleteWarp,
       fmt::format("All 32 lanes of a warp must run the same {}, but those in mask {:#010x} {}.",
                   instruction.opcode, ~lanes,
                   have_exited ? "have exited or were never launched" : "are elsewhere"),
       {{warp.origin(instruction, first_lane(lanes)), "runs it without them"}}});
}

uint64_t agreed_value(Warp& warp, const Instruction& instruction, const Operand& operand,
                      Mask lanes, std::string_view what) {
  const uint64_t value = warp.get(operand, first_lane(lanes));
  for (const uint32_t lane : each(operand.bank == Bank::kConstant ? 0 : lanes)) {
    if (warp.get(operand, lane) == value) continue;
    warp.grid.raise(
        warp, instruction,
        {Cause::kBadMatrixOperand,
         fmt::format("All lanes of a warp must give {} the same {}.", instruction.opcode, what),
         {{warp.origin(instruction, first_lane(lanes)), "gives one"},
          {warp.origin(instruction, lane), "gives another"}}});
    break;
  }
  return value;
}

void check_rows(Warp& warp, const Instruction& instruction, Mask lanes, Address address,
                int64_t stride) {
  const auto& plan = plan_of<RowsPlan>(warp.grid.code, instruction);
  if (plan.space == Space::kLocal || detail::space_of(address) == Space::kLocal) {
    return report_wrong_space(
        warp, instruction, first_lane(lanes),
        "gives a local variable to load_matrix_sync or store_matrix_sync. Those "
        "work in global and shared memory only",
        kInvalidAddressSpace);
  }
  const uint32_t alignment = std::min(kRowAlignment, plan.row_bytes);
  const bool is_stride_aligned = stride * plan.element_bits % (alignment * 8) == 0;
  if (address % alignment == 0 && is_stride_aligned) return;
  const std::string mistake =
      is_stride_aligned
          ? fmt::format("gives an address that is {} past such a multiple", address % alignment)
          : fmt::format("gives a stride of {} elements, which is no multiple of {}", stride,
                        alignment * 8 / plan.element_bits);
  warp.grid.raise(warp, instruction,
                  {Cause::kKernelMisaligned,
                   fmt::format("Each row or column that load_matrix_sync or store_matrix_sync "
                               "touches must begin at a multiple of {} bytes.",
                               alignment),
                   {{warp.origin(instruction, first_lane(lanes)), mistake}},
                   kMisalignedAddress});
}

void check_metadata(Warp& warp, const Instruction& instruction, Mask lanes, const Matrix& metadata,
                    const Matrix& a) {
  const auto& plan = plan_of<ProductPlan>(warp.grid.code, instruction);
  const uint32_t stored = plan.a.size() / plan.metadata.size();
  for (uint32_t chunk = 0; chunk < plan.metadata.size(); ++chunk) {
    const auto elements = std::span(a).subspan(size_t{chunk} * stored, stored);
    if (is_valid_metadata(plan, metadata[chunk]) || std::ranges::max(elements) == 0) continue;
    return warp.grid.raise(
        warp, instruction,
        {Cause::kBadMatrixOperand,
         fmt::format("The metadata of a sparse {} must name two different positions{}.",
                     instruction.opcode,
                     plan.a.element.bits == 32   ? ", as 0b0100 or 0b1110"
                     : plan.has_ordered_metadata ? ", in rising order"
                                                 : ""),
         {{warp.origin(instruction, first_lane(lanes)),
           fmt::format("has {:#06b} for chunk {} of row {}", metadata[chunk],
                       chunk % plan.metadata.columns, chunk / plan.metadata.columns)}}});
  }
}

}  // namespace heddle::sim::ptx
