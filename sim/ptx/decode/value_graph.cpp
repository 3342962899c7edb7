#include "sim/ptx/decode/value_graph.hpp"

#include <algorithm>

#include "sim/ptx/decode/loops.hpp"

namespace heddle::sim::ptx {
namespace {

// Under -G, a failed assertion calls a function that calls the builtin.
constexpr int kDeepestAssertion = 2;
// A tensor core's instruction has too many operands for an edge between each two.
constexpr size_t kMostSeparateOutputs = 8;

bool accumulates(Op op) {
  return op == Op::kAdd || op == Op::kMultiplyAdd || op == Op::kFloatAdd ||
         op == Op::kFusedMultiplyAdd;
}

size_t slot_at(const std::vector<Slot>& slots, int64_t offset) {
  const auto holds = [&](const Slot& slot) { return offset < slot.offset + slot.size; };
  return std::ranges::find_if(slots, holds) - slots.begin();
}

void append(ValueGraph::Nodes& all, const ValueGraph::Nodes& more) {
  all.insert(all.end(), more.begin(), more.end());
}

}  // namespace

ValueGraph::ValueGraph(const Code& code) : code_(code) {
  for (const Function& function : code.functions) {
    first_registers_.push_back(size_);
    size_ += function.registers;
  }
  for (const Function& function : code.functions) add_function(function);
  leaving_.resize(size_);
  entering_.resize(size_);
  for (Edge& edge : edges_) {
    leaving_[edge.from].push_back(&edge);
    entering_[edge.to].push_back(&edge);
  }
}

ValueGraph::NodeSet ValueGraph::reach(Nodes nodes, int edges, bool backward) const {
  NodeSet reached(size_);
  for (const Node node : nodes) reached[node] = true;
  while (!nodes.empty()) {
    const Node node = nodes.back();
    nodes.pop_back();
    for (const Edge* edge : (backward ? entering_ : leaving_)[node]) {
      const Node next = backward ? edge->from : edge->to;
      if (reached[next] || (edge->sort & edges) == 0) continue;
      reached[next] = true;
      nodes.push_back(next);
    }
  }
  return reached;
}

void ValueGraph::mark_sums(const NodeSet& values) {
  for (const Nodes& operands : sums_) {
    const auto is_given = [&](Node node) { return values[node]; };
    if (std::count_if(operands.begin() + 1, operands.end(), is_given) < 2) continue;
    for (Edge* edge : entering_[operands[0]]) {
      if (edge->sort == kCopies) edge->sort = kSums;
    }
  }
}

ValueGraph::Node ValueGraph::cell(Cell kind, uint64_t owner, size_t index) {
  const auto [entry, is_new] = cells_.try_emplace({kind, owner, index}, size_);
  size_ += is_new;
  return entry->second;
}

ValueGraph::Nodes ValueGraph::registers_among(const Function& function,
                                              std::span<const Operand> operands) const {
  Nodes nodes;
  for (const Operand& operand : operands) {
    if (operand.is_register()) nodes.push_back(first_registers_[function.index] + operand.offset);
  }
  return nodes;
}

void ValueGraph::connect(const Nodes& from, const Nodes& to, Edges sort) {
  for (const Node source : from) {
    for (const Node target : to) edges_.push_back({source, target, sort});
  }
}

// The cell of a parameter, a result or an argument. Arguments are stored just before their call,
// and its result, which counts as one more of them, is loaded just after it.
ValueGraph::Node ValueGraph::slot_of(const Function& function, const Instruction& access) {
  if (access.immediate < function.arguments_begin) {
    const size_t index = slot_at(function.parameters, access.immediate);
    return index < function.parameters.size() ? cell(Cell::kParameter, function.index, index)
                                              : cell(Cell::kResult, function.index);
  }
  const bool stores = access.memory.writes;
  const Instruction* call = &access;
  while (call->operation.op != Op::kCall && !is_builtin(call->operation.op)) {
    if (call == (stores ? &function.instructions.back() : &function.instructions.front())) {
      return cell(Cell::kStack);
    }
    call += stores ? 1 : -1;
  }
  const std::vector<Slot>& arguments = code_.calls[call->immediate].arguments;
  return cell(Cell::kArgument, call->immediate,
              stores ? slot_at(arguments, access.immediate) : arguments.size());
}

// The cells that an access may touch. None if it is to global memory. A shared variable whose
// address `is_fixed` has a cell of its own.
ValueGraph::Nodes ValueGraph::cells_of(const Function& function, const Instruction& access,
                                       const ValueNumbering& numbering, bool is_fixed) {
  const MemoryUse& use = access.memory;
  if (use.is_slot) return {slot_of(function, access)};
  if (use.may_be_stack) return {cell(Cell::kStack)};
  if (use.space != Space::kShared && use.space != Space::kGeneric) return {};
  if (is_fixed) {
    const Node own = cell(Cell::kSharedAt, numbering.address_of(access));
    return use.writes ? Nodes{own} : Nodes{own, cell(Cell::kShared)};
  }
  if (use.writes && use.space == Space::kGeneric) return {};
  return {cell(Cell::kShared)};
}

bool ValueGraph::fails_assertion(const Function& function, size_t start, int depth) const {
  return std::ranges::any_of(straight_line(function, start), [&](size_t index) {
    const Instruction& instruction = function.instructions[index];
    if (instruction.operation.op == Op::kFailAssertion) return true;
    if (instruction.control != Control::kCall || depth == kDeepestAssertion) return false;
    const Function* callee = code_.calls[instruction.immediate].callee;
    return callee != nullptr && fails_assertion(*callee, 0, depth + 1);
  });
}

void ValueGraph::add_call(const Instruction& instruction) {
  const Call& call = code_.calls[instruction.immediate];
  std::vector<const Function*> callees = {call.callee};
  if (!instruction.inputs().empty()) callees = code_.by_symbol;
  std::erase(callees, nullptr);
  const auto argument = [&](size_t index) {
    return cell(Cell::kArgument, instruction.immediate, index);
  };
  for (const Function* callee : callees) {
    for (size_t index = 0; index < call.arguments.size(); ++index) {
      connect({argument(index)}, {cell(Cell::kParameter, callee->index, index)});
      // A structure is read through its address.
      if (call.arguments[index].size > 8) connect({argument(index)}, {cell(Cell::kStack)});
    }
    connect({cell(Cell::kResult, callee->index)}, {argument(call.arguments.size())});
  }
}

void ValueGraph::add_branch(Place place) {
  const Function& function = *place.function;
  const Instruction& branch = place.instruction();
  const Nodes guard = registers_among(function, std::span(&branch.guard, 1));
  if (guard.empty()) return;
  branches_.emplace_back(guard[0], place);
  if (branch.control == Control::kBranch &&
      (fails_assertion(function, place.index + 1) ||
       fails_assertion(function, place.index + branch.immediate))) {
    append(data_, guard);
  }
}

// This and the next return the nodes that the instruction writes.
ValueGraph::Nodes ValueGraph::add_access(const Function& function, const Instruction& access,
                                         const Nodes& cells) {
  append(data_, registers_among(function, access.inputs().first(1)));
  const Nodes values = registers_among(function, access.inputs().subspan(1));
  const bool is_tile = access.memory.strong && cells == Nodes{cell(Cell::kShared)};
  if (cells.empty() || is_tile) append(data_, values);
  connect(values, cells);
  if (!access.memory.reads) return cells;
  Nodes outputs = registers_among(function, access.outputs());
  connect(cells, outputs);
  return outputs;
}

ValueGraph::Nodes ValueGraph::add_computation(const Function& function,
                                              const Instruction& instruction) {
  Nodes outputs = registers_among(function, instruction.outputs());
  if (outputs.size() > kMostSeparateOutputs) {
    const Nodes hub = {size_++};
    connect(registers_among(function, instruction.inputs()), hub);
    connect(hub, outputs);
    return outputs;
  }
  for (size_t index = 0; index < outputs.size(); ++index) {
    const bool is_predicate = instruction.output(index).storage == Storage::kPredicate;
    if (is_predicate) predicates_.push_back(outputs[index]);
    for (const Operand& input : instruction.inputs()) {
      connect(registers_among(function, std::span(&input, 1)), {outputs[index]},
              input.storage == Storage::kPredicate && !is_predicate ? kChoices : kCopies);
    }
  }
  if (accumulates(instruction.operation.op)) {
    sums_.push_back(registers_among(function, instruction.operands));
  }
  return outputs;
}

void ValueGraph::add_function(const Function& function) {
  ValueNumbering numbering(code_, function);
  NodeSet varies(function.registers);  // Whether a register is more than one constant.
  NodeSet is_written(function.registers);
  const auto is_fixed = [&](const Operand& operand) {
    return operand.is_register() ? !varies[operand.offset] : operand.bank == Bank::kConstant;
  };
  std::vector<Nodes>& written = written_.emplace_back();
  std::vector<bool>& constants = constants_.emplace_back();
  for (const Instruction& instruction : function.instructions) {
    const Control control = instruction.control;
    if (control == Control::kCall) add_call(instruction);
    if (control == Control::kBranch || control == Control::kExit || control == Control::kReturn) {
      add_branch({&function, written.size()});
    }
    const bool is_access = instruction.memory.elements != 0;
    written.push_back(is_access ? add_access(function, instruction,
                                             cells_of(function, instruction, numbering,
                                                      is_fixed(instruction.input(0))))
                                : add_computation(function, instruction));
    connect(registers_among(function, std::span(&instruction.guard, 1)), written.back(), kChoices);
    constants.push_back(!instruction.memory.reads &&
                        std::ranges::all_of(instruction.inputs().subspan(is_access), is_fixed));
    for (const Operand& output : instruction.outputs()) {
      varies[output.offset] = !constants.back() || is_written[output.offset];
      is_written[output.offset] = true;
    }
    numbering.follow(instruction);
  }
}

}  // namespace heddle::sim::ptx
