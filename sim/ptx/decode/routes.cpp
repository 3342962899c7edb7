#include "sim/ptx/decode/routes.hpp"

#include <algorithm>
#include <bitset>
#include <map>

namespace heddle::sim::ptx {
namespace {

// Where a value may come from: these, or one of the roots, whose bits follow.
enum Source : size_t {
  kLoaded,  // From global memory, or pieced together.
  kMixed,   // The sum of such a value and a root, either of which may be the pointer.
  kStack,
  kShared,
  kArguments,
  kWorkspace,  // Of cooperative groups, whose address comes in two halves.
  kFirstRoot
};
// Roots that do not fit count as loaded.
using Sources = std::bitset<192>;

Sources only(size_t source) {
  return Sources().set(source);
}

bool has_base(const Sources& sources) {
  return (sources >> kStack).any();
}

// Even the forms of these that are not modelled leave global memory alone.
constexpr std::array<std::string_view, 4> kHarmless = {"mma", "ldmatrix", "stmatrix", "movmatrix"};

class RouteTracer {
 public:
  RouteTracer(const Code& code, const Kernel& kernel) : code_(code), kernel_(kernel) {
    for (const Function& function : code.functions) {
      registers_.emplace_back(function.registers)[0] = only(kStack);
    }
  }

  std::vector<Route> trace() {
    // What a sum with a loaded value means depends on the roots, so those are found first.
    for (const bool follows_loads : {false, true}) {
      loaded_ = follows_loads ? only(kLoaded) : Sources();
      do {
        changed_ = false;
        for_each_instruction(&RouteTracer::propagate);
      } while (changed_);
    }
    for_each_instruction(&RouteTracer::add_route);
    return std::move(routes_);
  }

  // After `trace`.
  bool may_be_stack(const Function& function, const Instruction& access) {
    function_ = &function;
    return address_of(access)[kStack];
  }

 private:
  void for_each_instruction(void (RouteTracer::*visit)(const Instruction&)) {
    for (const Function& function : code_.functions) {
      function_ = &function;
      for (const Instruction& instruction : function.instructions) (this->*visit)(instruction);
    }
  }

  void add(Sources& target, const Sources& sources) {
    changed_ = changed_ || (sources & ~target).any();
    target |= sources;
  }

  Sources root(const Preset& preset) {
    const size_t index = std::ranges::find(roots_, preset) - roots_.begin();
    if (kFirstRoot + index == Sources().size()) return loaded_;
    if (index == roots_.size()) roots_.push_back(preset);
    return only(kFirstRoot + index);
  }

  Sources sources_of(const Operand& operand) {
    if (operand.storage != Storage::kWide) return {};
    if (operand.is_register()) return registers_[function_->index][operand.offset];
    const size_t row = operand.offset / sizeof(Row);
    if (operand.bank == Bank::kLaunch) {
      return root(code_.presets[static_cast<size_t>(Bank::kLaunch)][row / 2]);
    }
    if (operand.bank != Bank::kConstant) return {};
    const Address window = Address{code_.constants[row].cells[1]} << 32;
    if (window == kSharedWindow) return only(kShared);
    if (window == kLocalWindow) return only(kStack);
    return window == kParameterWindow ? only(kArguments) : Sources();
  }

  Sources address_of(const Instruction& access) {
    if (access.memory.space == Space::kShared) return only(kShared);
    return access.memory.space == Space::kLocal ? only(kStack) : sources_of(access.input(0));
  }

  // The cell of a parameter, a result or an argument, if that is what `access` names.
  Sources* slot_of(const Instruction& access, size_t element) {
    if (!access.memory.is_slot) return nullptr;
    const uint32_t offset = access.immediate + element * access.operation.type.bytes;
    return &slot(*function_, offset);
  }

  Sources& slot(const Function& function, uint32_t offset) {
    return slots_[{function.index, offset}];
  }

  Sources load(const Instruction& access, size_t element) {
    if (const Sources* cell = slot_of(access, element)) return *cell;
    const Sources address = address_of(access);
    Sources result;
    if (address[kStack]) result |= stack_;
    if (address[kShared]) result |= shared_;
    for (uint32_t offset = 0; address[kArguments] && offset + 8 <= kernel_.parameter_bytes;
         offset += 8) {
      result |= root(Preset::parameter(offset, kU64));
    }
    if (address[kLoaded] || (address >> kWorkspace).any()) result |= loaded_;
    return result;
  }

  void store(const Instruction& access) {
    const Sources address = address_of(access);
    for (size_t element = 0; element + 1 < access.inputs().size(); ++element) {
      Sources value = sources_of(access.input(1 + element));
      if (access.operation.type.is_float()) value = {};
      if (Sources* cell = slot_of(access, element)) {
        // Arguments of different calls share their places.
        if (access.immediate >= function_->arguments_begin) {
          *cell = value;
        } else {
          add(*cell, value);
        }
      }
      if (address[kStack]) add(stack_, value);
      if (address[kShared]) add(shared_, value);
    }
  }

  void call(const Call& call, const Function& callee) {
    for (size_t index = 0; index < std::min(call.arguments.size(), callee.parameters.size());
         ++index) {
      for (uint32_t skip = 0; skip < std::min(call.arguments[index].size, kLargestSlot);
           skip += 8) {
        add(slot(callee, callee.parameters[index].offset + skip),
            slot(*function_, call.arguments[index].offset + skip));
      }
    }
  }

  void propagate_call(const Instruction& instruction) {
    const Call& site = code_.calls[instruction.immediate];
    std::vector<const Function*> callees = {site.callee};
    if (!instruction.inputs().empty()) callees = code_.by_symbol;
    std::erase(callees, nullptr);
    for (const Function* callee : callees) call(site, *callee);
    for (const Slot& result : site.results) {
      for (uint32_t skip = 0; skip < std::min(result.size, kLargestSlot); skip += 8) {
        Sources value = callees.empty() ? loaded_ : Sources();
        for (const Function* callee : callees) {
          if (!callee->results.empty()) value |= slot(*callee, callee->results[0].offset + skip);
        }
        slot(*function_, result.offset + skip) = value;
      }
    }
  }

  // An Op that is not named here keeps the sources of all its inputs, which errs on the safe side.
  Sources compute(const Instruction& instruction) {
    switch (instruction.operation.op) {
      case Op::kMove:
      case Op::kSelect:
        return sources_of_inputs(instruction);
      case Op::kAdd:
        return sources_of_sum(instruction);
      case Op::kSubtract:
        return sources_of(instruction.input(0));
      case Op::kMultiplyAdd:
        return sources_of(instruction.input(2));
      case Op::kPack:
      case Op::kLocateInSurface:
        return loaded_;
      case Op::kInsertField:
        return code_.uses_workspace ? only(kWorkspace) : loaded_;
      case Op::kFromGeneric:
      case Op::kMultiply:
      case Op::kMultiplyHigh:
      case Op::kDivide:
      case Op::kRemainder:
      case Op::kNegate:
      case Op::kNot:
      case Op::kShiftLeft:
      case Op::kShiftRight:
      case Op::kExtractField:
        return {};
      default:
        return instruction.operation.type.is_float() ? Sources() : sources_of_inputs(instruction);
    }
  }

  Sources sources_of_inputs(const Instruction& instruction) {
    Sources all;
    for (const Operand& input : instruction.inputs()) all |= sources_of(input);
    return all;
  }

  Sources sources_of_sum(const Instruction& instruction) {
    Sources all = sources_of_inputs(instruction);
    if (!all[kLoaded] || !has_base(all)) return all;
    all.reset(kLoaded).set(kMixed);
    // A term that may be either a root or a loaded value keeps both.
    for (const Operand& input : instruction.inputs()) {
      if (has_base(sources_of(input))) all |= sources_of(input);
    }
    return all;
  }

  void propagate(const Instruction& instruction) {
    const Op op = instruction.operation.op;
    if (op == Op::kCall || is_builtin(op)) return propagate_call(instruction);
    if (instruction.memory.writes) store(instruction);
    for (size_t index = 0; index < instruction.output_count; ++index) {
      const Operand& output = instruction.output(index);
      if (output.storage != Storage::kWide) continue;
      add(registers_[function_->index][output.offset],
          instruction.memory.reads ? load(instruction, index) : compute(instruction));
    }
  }

  void add_route(const Instruction& instruction) {
    const MemoryUse& use = instruction.memory;
    Route route{.access = use.access(), .source = instruction.source};
    if (instruction.operation.op == Op::kRefuse &&
        std::ranges::count(kHarmless, instruction.opcode) == 0) {
      route.access = Access::kWrite;
      route.coverage = Coverage::kIncomplete;
    } else if (use.elements != 0) {
      const Sources address = address_of(instruction);
      for (size_t index = 0; index < roots_.size(); ++index) {
        if (address[kFirstRoot + index]) route.roots.push_back(roots_[index]);
      }
      if (address[kMixed] && !route.roots.empty()) route.coverage = Coverage::kIfRootIsPointer;
      if (address[kLoaded] || !has_base(address)) route.coverage = Coverage::kIncomplete;
    }
    const auto is_same = [&](const Route& other) {
      return other.roots == route.roots && other.access == route.access &&
             other.coverage == route.coverage;
    };
    if (route.roots.empty() && route.coverage == Coverage::kComplete) return;
    if (std::ranges::none_of(routes_, is_same)) routes_.push_back(std::move(route));
  }

  static constexpr uint32_t kLargestSlot = 1 << 15;

  const Code& code_;
  const Kernel& kernel_;
  const Function* function_ = nullptr;
  std::vector<std::vector<Sources>> registers_;
  std::map<std::pair<uint32_t, uint32_t>, Sources> slots_;
  Sources stack_;
  Sources shared_;
  Sources loaded_;
  bool changed_ = false;
  std::vector<Preset> roots_;
  std::vector<Route> routes_;
};

}  // namespace

std::vector<Route> trace_routes(Code& code, const Kernel& kernel) {
  RouteTracer tracer(code, kernel);
  std::vector<Route> routes = tracer.trace();
  for (Function& function : code.functions) {
    for (Instruction& access : function.instructions) {
      if (access.memory.elements == 0) continue;
      access.memory.may_be_stack = tracer.may_be_stack(function, access);
    }
  }
  return routes;
}

}  // namespace heddle::sim::ptx
