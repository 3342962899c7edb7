// The operations of tensor cores, which decode/matrix_plan.hpp describes.
#include <numeric>
#include <utility>

#include "sim/ptx/checks/matrix_operands.hpp"
#include "sim/ptx/checks/undefined_elements.hpp"
#include "sim/ptx/checks/warpgroups.hpp"
#include "sim/ptx/run/fragment_registers.hpp"
#include "sim/ptx/run/handlers.hpp"

namespace heddle::sim::ptx {
namespace {

// Where an operand of wgmma is in shared memory.
class TileDescriptor {
 public:
  explicit TileDescriptor(uint64_t bits)
      : start_(bytes_at(bits, 0)),
        leading_(bytes_at(bits, 16)),
        stride_(bytes_at(bits, 32)),
        phase_(bits >> 49 & 7),
        line_(bits >> 62 == 0 ? kPiece : 256 >> (bits >> 62)) {}

  // Of piece `index` of the core matrix that is so many `down` the rows and `across` k.
  uint32_t address(bool is_transposed, uint32_t down, uint32_t across, uint32_t index) const {
    // Without a swizzle, the two offsets mean the same whichever way the pieces lie.
    if (is_transposed && line_ != kPiece) std::swap(down, across);
    const uint32_t along = across * kPiece;
    const uint32_t plain =
        start_ + down * stride_ + index * line_ + along / line_ * leading_ + along % line_;
    return (plain ^ ((plain / 128 - phase_) * kPiece & (line_ - 1))) & kAddressBits;
  }

 private:
  static constexpr uint32_t kPiece = 16;
  static constexpr uint32_t kAddressBits = 0x3ffff;

  static uint32_t bytes_at(uint64_t bits, int shift) {
    return (bits >> shift) * kPiece & kAddressBits;
  }

  uint32_t start_;
  uint32_t leading_;
  uint32_t stride_;
  uint32_t phase_;  // The 128 bytes, out of each 1024, at which the swizzle's pattern begins.
  uint32_t line_;   // The bytes within which pieces are swizzled.
};

void locate_rows(Warp& warp, const Instruction& instruction, Mask lanes) {
  const auto& plan = plan_of<RowsPlan>(warp.grid.code, instruction);
  check_whole_warp(warp, instruction, lanes);
  const Address start =
      agreed_value(warp, instruction, instruction.input(0), lanes, "address") + plan.offset;
  const int64_t stride =
      static_cast<int32_t>(agreed_value(warp, instruction, instruction.input(1), lanes, "stride"));
  check_rows(warp, instruction, lanes, start, stride);
  const int64_t stride_bytes = stride * plan.element_bits / 8;
  const int row_shift = std::countr_zero(plan.row_bytes);
  for (uint32_t access = 0; access < instruction.output_count; ++access) {
    for (const uint32_t lane : each(lanes)) {
      const uint32_t byte = (access * kLanes + lane) * plan.piece_bytes;
      warp.set(instruction.output(access), lane,
               start + (byte >> row_shift) * stride_bytes + (byte & (plan.row_bytes - 1)));
    }
  }
}

void locate_tile(Warp& warp, const Instruction& instruction, Mask lanes) {
  const auto& plan = plan_of<TilePlan>(warp.grid.code, instruction);
  const TileDescriptor tile(
      agreed_value(warp, instruction, instruction.input(0), lanes, "descriptor"));
  const uint32_t first = plan.is_own_rows ? warp.index % kWarpgroupWarps * plan.cores_down : 0;
  for (uint32_t load = 0; load < instruction.output_count; ++load) {
    std::array<uint32_t, kLanes> addresses;
    for (uint32_t lane = 0; lane < kLanes; lane += 8) {
      // Lanes that are left over load the last core matrix again.
      const uint32_t core =
          std::min((load * kLanes + lane) / 8, plan.cores_down * plan.cores_across - 1);
      for (uint32_t index = 0; index < 8; ++index) {
        addresses[lane + index] = tile.address(plan.is_transposed, first + core / plan.cores_across,
                                               core % plan.cores_across, index);
      }
    }
    for (const uint32_t lane : each(lanes))
      warp.set(instruction.output(load), lane, addresses[lane]);
    Warpgroups::of(warp.block).note_operands(warp, addresses);
  }
}

void rearrange(Warp& warp, const Instruction& instruction, Mask lanes) {
  const auto& plan = plan_of<RearrangementPlan>(warp.grid.code, instruction);
  check_whole_warp(warp, instruction, lanes);
  if (warp.tainted_rows != 0) follow_rearrangement(warp, instruction, plan, lanes);
  write_fragment(warp, instruction.outputs(), plan.to,
                 read_fragment(warp, instruction.inputs(), plan.from), lanes);
}

std::vector<uint8_t> dense_partners(const ProductPlan& plan) {
  std::vector<uint8_t> partners(plan.a.size());
  for (uint32_t row = 0; row < plan.a.rows; ++row) {
    const auto first = partners.begin() + ptrdiff_t{row} * plan.a.columns;
    std::iota(first, first + plan.a.columns, plan.is_quadruple ? row / 8 * plan.a.columns : 0);
  }
  return partners;
}

// A chunk of a row has four quarters, and its metadata says which two of them are stored.
std::vector<uint8_t> sparse_partners(const ProductPlan& plan, const Matrix& metadata) {
  const uint32_t stored = plan.a.size() / plan.metadata.size();
  std::vector<uint8_t> partners;
  for (uint32_t chunk = 0; chunk < plan.metadata.size(); ++chunk) {
    const uint32_t first = chunk % plan.metadata.columns * 2 * stored;
    for (uint32_t index = 0; index < stored; ++index) {
      const uint32_t quarter = metadata[chunk] >> (index * 2 / stored * 2) & 3;
      partners.push_back(first + (quarter * stored + index * 2 % stored) / 2);
    }
  }
  return partners;
}

void multiply(Warp& warp, const Instruction& instruction, Mask lanes) {
  const auto& plan = plan_of<ProductPlan>(warp.grid.code, instruction);
  check_whole_warp(warp, instruction, lanes);
  if (plan.is_asynchronous) Warpgroups::of(warp.block).begin(warp, instruction, lanes);
  std::span<const Operand> left = instruction.inputs();
  const auto take = [&](const Fragment& fragment) {
    return std::exchange(left, left.subspan(fragment.registers())).first(fragment.registers());
  };
  ProductRegisters registers{take(plan.a), take(plan.b), take(plan.c), take(plan.metadata)};
  if (agreed_value(warp, instruction, left[0], lanes, "scale-d") == 0) registers.c = {};
  ProductOperands operands{read_fragment(warp, registers.a, plan.a),
                           read_fragment(warp, registers.b, plan.b)};
  if (plan.is_sparse()) {
    const Matrix metadata = read_fragment(warp, registers.metadata, plan.metadata);
    check_metadata(warp, instruction, lanes, metadata, operands.a);
    operands.partners = sparse_partners(plan, metadata);
  } else {
    operands.partners = dense_partners(plan);
  }
  if (plan.negates) {
    for (uint64_t& element : operands.a) element ^= uint64_t{1} << (plan.a.element.bits - 1);
  }
  if (warp.tainted_rows != 0) follow_product(warp, instruction, registers, operands, lanes);
  Matrix sums = read_fragment(warp, registers.c, plan.c);
  multiply_matrices(plan, instruction.operation, operands, sums);
  write_fragment(warp, instruction.outputs(), plan.d, sums, lanes);
}

void fence_products(Warp& warp, const Instruction& instruction, Mask lanes) {
  check_whole_warp(warp, instruction, lanes);
  Warpgroups::of(warp.block).fence(warp);
}

void commit_products(Warp& warp, const Instruction& instruction, Mask lanes) {
  check_whole_warp(warp, instruction, lanes);
  Warpgroups::of(warp.block).commit(warp);
}

void await_warpgroup(Warp& warp, const Instruction& instruction, Mask lanes) {
  check_whole_warp(warp, instruction, lanes);
  Warpgroups& groups = Warpgroups::of(warp.block);
  const bool may_go_on =
      instruction.operation.op == Op::kAwaitFence
          ? groups.try_pass_fence(warp, instruction)
          : groups.try_wait(warp, instruction, warp.get(instruction.input(0), 0));
  if (!may_go_on) warp.spin.observe(0);
  warp.set_predicate(instruction.output(0), lanes, may_go_on ? 0 : kAllLanes);
}

}  // namespace

Handler matrix_handler(const Operation& operation) {
  switch (operation.op) {
    case Op::kConverge:
      return [](Warp&, const Instruction&, Mask) {};
    case Op::kLocateRows:
      return locate_rows;
    case Op::kLocateTile:
      return locate_tile;
    case Op::kRearrange:
      return rearrange;
    case Op::kMultiplyMatrices:
      return multiply;
    case Op::kFenceProducts:
      return fence_products;
    case Op::kCommitProducts:
      return commit_products;
    case Op::kAwaitProducts:
    case Op::kAwaitFence:
      return await_warpgroup;
    case Op::kLeaveUndefined:
      return leave_undefined;
    default:
      return nullptr;
  }
}

}  // namespace heddle::sim::ptx
