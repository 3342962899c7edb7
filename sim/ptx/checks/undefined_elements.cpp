#include "sim/ptx/checks/undefined_elements.hpp"

#include <algorithm>

#include "sim/ptx/run/fragment_registers.hpp"

namespace heddle::sim::ptx {
namespace {

using ElementStates = std::vector<ByteState>;

// Null if all the inputs are defined, and then so are the outputs.
const Taint* first_taint(Warp& warp, const Instruction& instruction, Mask lanes) {
  for (const Operand& input : instruction.inputs()) {
    if (!taint_of(warp, input).is_clean()) return &taint_of(warp, input);
  }
  for (const Operand& output : instruction.outputs()) set_taint(warp, output, lanes, {});
  return nullptr;
}

// The elements of a register that is partly defined get the state `of_partial`.
ElementStates read_states(const Warp& warp, std::span<const Operand> registers,
                          const Fragment& fragment, ByteState of_partial) {
  ElementStates states(fragment.size() + 1);
  for (size_t reg = registers.size(); reg-- > 0;) {
    const Taint& taint = taint_of(warp, registers[reg]);
    for_each_element(fragment, reg, [&](uint32_t lane, uint32_t, uint32_t index) {
      states[index] = (taint.partial & lane_bit(lane)) != 0 ? of_partial : taint.state(lane);
    });
  }
  states.back() = ByteState::kDefined;
  return states;
}

void write_states(Warp& warp, const Instruction& instruction, const Fragment& fragment,
                  const ElementStates& states, Taint taint, Mask lanes) {
  for (size_t reg = 0; reg < instruction.output_count; ++reg) {
    std::array<Mask, 4> having{};  // By state.
    for_each_element(fragment, reg, [&](uint32_t lane, uint32_t, uint32_t index) {
      having[static_cast<size_t>(states[index])] |= lane_bit(lane);
    });
    const auto [defined, undefined, partial, computed] = having;
    taint.undefined = ~(defined | partial);
    taint.computed = computed & taint.undefined;
    taint.partial = (undefined | partial | computed) & ~taint.undefined;
    set_taint(warp, instruction.output(reg), lanes, taint);
    for (const uint32_t lane : each(taint.undefined)) {
      unknowns_of(warp, instruction.output(reg))[lane] = unknown_at(++warp.grid.unknowns);
    }
  }
}

// Whether the only elements that are not defined fill the last rows and the last columns. A tile
// may be all padding, but hardly that of a launch's first warp.
bool has_only_padding(const Warp& warp, const Fragment& tile, const ElementStates& states) {
  const auto is_defined = [&](uint32_t row, uint32_t column) {
    return states[row * tile.columns + column] == ByteState::kDefined;
  };
  for (uint32_t row = 0; row < tile.rows; ++row) {
    for (uint32_t column = 0; column < tile.columns; ++column) {
      if (is_defined(row, 0) && is_defined(0, column) && !is_defined(row, column)) return false;
    }
  }
  return is_defined(0, 0) || warp.block.index != 0 || warp.index != 0;
}

}  // namespace

void leave_undefined(Warp& warp, const Instruction& instruction, Mask lanes) {
  if (!warp.grid.checks_definedness) return;
  const Origin origin = warp.origin(instruction, first_lane(lanes));
  for (const Operand& output : instruction.outputs()) {
    set_taint(warp, output, lanes,
              {.undefined = lanes,
               .load = &instruction,
               .source = origin.source,
               .thread = origin.thread});
  }
}

void follow_rearrangement(Warp& warp, const Instruction& instruction, const RearrangementPlan& plan,
                          Mask lanes) {
  const Taint* taint = first_taint(warp, instruction, lanes);
  if (taint == nullptr) return;
  ElementStates states =
      read_states(warp, instruction.inputs(), plan.from,
                  plan.from.per_register == 1 ? ByteState::kPartial : ByteState::kDefined);
  // Padding is stored as a copy is: it leaves the memory undefined, for whoever may use it.
  if (plan.may_be_padded && has_only_padding(warp, plan.from, states)) {
    std::ranges::replace(states, ByteState::kComputed, ByteState::kUndefined);
  }
  write_states(warp, instruction, plan.to, states, *taint, lanes);
}

void follow_product(Warp& warp, const Instruction& instruction, const ProductRegisters& registers,
                    const ProductOperands& operands, Mask lanes) {
  const Taint* taint = first_taint(warp, instruction, lanes);
  if (taint == nullptr) return;
  const auto& plan = plan_of<ProductPlan>(warp.grid.code, instruction);
  // A zero hides an undefined integer, but not an undefined float, which may be a NaN.
  const bool zero_hides =
      instruction.operation.type.is_integer() && instruction.operation.combine != Combine::kXor;
  const ByteState of_partial = zero_hides ? ByteState::kDefined : ByteState::kUndefined;
  const ElementStates a = read_states(warp, registers.a, plan.a, of_partial);
  const ElementStates b = read_states(warp, registers.b, plan.b, of_partial);
  const ElementStates metadata =
      read_states(warp, registers.metadata, plan.metadata, ByteState::kDefined);
  ElementStates sums = read_states(warp, registers.c, plan.c, ByteState::kDefined);
  std::ranges::replace(sums, ByteState::kUndefined, ByteState::kComputed);
  const uint32_t width = plan.d.columns;
  for (uint32_t of_a = 0; of_a < plan.a.size(); ++of_a) {
    const bool is_a_defined = a[of_a] == ByteState::kDefined;
    if (zero_hides && is_a_defined && operands.a[of_a] == 0) continue;
    const bool is_partner_known =
        metadata[of_a * plan.metadata.size() / plan.a.size()] == ByteState::kDefined;
    ByteState* row = &sums[size_t{of_a / plan.a.columns} * width];
    for (uint32_t column = 0; column < width; ++column) {
      const uint32_t of_b = operands.partners[of_a] * width + column;
      const bool is_b_defined = is_partner_known && b[of_b] == ByteState::kDefined;
      if (is_b_defined && (is_a_defined || (zero_hides && operands.b[of_b] == 0))) continue;
      row[column] = ByteState::kComputed;
    }
  }
  write_states(warp, instruction, plan.d, sums, *taint, lanes);
}

}  // namespace heddle::sim::ptx
