#include "sim/ptx/decode/translator.hpp"

#include <algorithm>
#include <utility>

#include "sim/ptx/decode/decoder.hpp"
#include "sim/ptx/decode/idioms.hpp"
#include "sim/ptx/decode/registers.hpp"
#include "sim/ptx/decode/routes.hpp"
#include "sim/ptx/decode/unset_accumulators.hpp"

namespace heddle::sim::ptx {
namespace {

// Far beyond any GPU's, so that only damaged PTX meets them.
constexpr uint64_t kMaxSharedBytes = uint64_t{1} << 24;
constexpr uint64_t kMaxParameterBytes = uint64_t{1} << 20;
// Code that relies on more alignment than it declares works on a GPU, for the first variable.
constexpr uint32_t kSharedAlignment = 128;
// The longest pattern of a swizzle, which works on addresses. Static tiles are aligned to it too.
constexpr uint32_t kDynamicSharedAlignment = 1024;
constexpr std::string_view kReservedName = "scratch space of cooperative groups";
constexpr uint32_t kReservedBytes = 288;

void add_site(Code& code, Instruction& access) {
  access.site = code.sites.size();
  code.sites.push_back(&access);
}

// Fills in Call::loads, once the call's registers have their rows.
void add_builtin_loads(Code& code, const Instruction& call) {
  std::vector<Instruction>& loads = code.calls[call.immediate].loads;
  for (const uint8_t bytes : {1, 4, 8}) {
    loads.push_back({.operands = {call.output(bytes == 8 ? 2 : 1), call.output(0)},
                     .output_count = 1,
                     .flow = Flow::kAccess,
                     .operation = {Op::kLoad, {Family::kBits, bytes}},
                     .memory = {.elements = 1, .reads = true},
                     .source = call.source,
                     .opcode = call.opcode});
  }
  for (Instruction& load : loads) add_site(code, load);
}

// On a GPU, dynamic shared memory follows the static variables, aligned only as it is declared.
// Tensor copies and wgmma need more, so for them it is just as far from a multiple of 1,024 here.
uint32_t skew_of_dynamic_shared(const Code& code, const Kernel& kernel, const Program& program) {
  const auto needs_alignment = [](const Function& function) {
    return std::ranges::any_of(function.instructions, [](const Instruction& instruction) {
      return instruction.operation.op == Op::kTensorPiece || instruction.memory.is_operand;
    });
  };
  if (kernel.static_shared_bytes == 0 || std::ranges::none_of(code.functions, needs_alignment)) {
    return 0;
  }
  uint32_t alignment = 16;
  for (const Unit& unit : program.units()) {
    for (const Declaration& variable : unit.variables) {
      const bool is_dynamic = variable.space == Space::kShared && variable.size == 0;
      if (is_dynamic) alignment = std::max(alignment, variable.alignment);
    }
  }
  return round_up(kernel.static_shared_bytes, alignment) % kDynamicSharedAlignment;
}

}  // namespace

Translator::Translator(const Program& program, Kernel& kernel, Code& code)
    : program_(program), kernel_(kernel), code_(code) {
  code_.by_symbol.resize(program.functions().size());
}

void Translator::translate(const Symbol& entry) {
  const Definition& definition = *entry.definition;
  kernel_.name = definition.name;
  kernel_.rules = definition.rules;
  kernel_.architecture = entry.unit->target.architecture;
  kernel_.code = &code_;
  for (const Declaration& parameter : definition.parameters) {
    const uint64_t offset = round_up(kernel_.parameter_bytes, parameter.alignment);
    kernel_.parameter_bytes = std::min(offset + parameter.size, kMaxParameterBytes);
    const uint32_t start = std::min<uint64_t>(offset, kernel_.parameter_bytes);
    kernel_.parameters.push_back({start, kernel_.parameter_bytes - start});
  }
  function(entry);
  for (size_t index = 0; index < symbols_.size(); ++index) {
    Decoder(*this, *symbols_[index], code_.functions[index]).decode();
  }
  code_.dynamic_shared_offset = round_up(shared_end_ + kSharedGap, kDynamicSharedAlignment) +
                                skew_of_dynamic_shared(code_, kernel_, program_);
  code_.routes = trace_routes(code_, kernel_);
  classify_atomics(code_);
  for (Function& function : code_.functions) {
    mark_unset_accumulators(code_, function);
    assign_rows(code_, function);
    for (Instruction& instruction : function.instructions) {
      if (instruction.memory.elements != 0) add_site(code_, instruction);
      if (is_builtin(instruction.operation.op)) add_builtin_loads(code_, instruction);
      const Op op = instruction.operation.op;
      kernel_.sees_order |=
          instruction.memory.strong || op == Op::kAllocate || op == Op::kReadClock;
    }
  }
}

Operand Translator::constant(uint64_t bits, Type type) {
  const Storage storage = storage_of(type);
  const auto [entry, is_new] = constants_.try_emplace({bits, storage});
  if (is_new) {
    const size_t first = code_.constants.size();
    code_.constants.resize(first + (storage == Storage::kWide ? 2 : 1));
    if (storage == Storage::kPredicate && bits != 0) bits = kAllLanes;
    fill_row(&code_.constants[first], storage, bits);
    entry->second = {static_cast<uint32_t>(first * sizeof(Row)), Bank::kConstant, storage};
  }
  return entry->second;
}

Operand Translator::preset(Bank bank, const Preset& preset) {
  std::vector<Preset>& presets = code_.presets[static_cast<size_t>(bank)];
  const size_t index = std::ranges::find(presets, preset) - presets.begin();
  if (index == presets.size()) presets.push_back(preset);
  return {static_cast<uint32_t>(index * 2 * sizeof(Row)), bank, preset.storage};
}

uint32_t Translator::place_shared(std::string_view name, uint64_t size, uint32_t alignment) {
  if (const auto known = shared_offsets_.find(name.data()); known != shared_offsets_.end()) {
    return known->second;
  }
  const uint32_t usual = size >= 2 * kSharedAlignment ? kDynamicSharedAlignment : kSharedAlignment;
  const uint32_t offset = round_up(shared_end_ + kSharedGap, std::max(alignment, usual));
  if (offset + size > kMaxSharedBytes) Decoder::refuse("its shared memory is too big");
  shared_end_ = offset + size;
  code_.shared_variables.push_back(
      {name, offset, static_cast<uint32_t>(size), name == kReservedName});
  return shared_offsets_[name.data()] = offset;
}

Operand Translator::shared_address(const Declaration& variable, Type type) {
  if (variable.size == 0)
    return preset(Bank::kLaunch, {Preset::Source::kDynamicSharedOffset, 0, storage_of(type)});
  const bool is_new = !shared_offsets_.contains(variable.name.data());
  const uint32_t offset = place_shared(variable.name, variable.size, variable.alignment);
  if (is_new) {
    kernel_.static_shared_bytes =
        round_up(kernel_.static_shared_bytes, variable.alignment) + variable.size;
  }
  return constant(offset, type);
}

Operand Translator::reserved_shared_address() {
  return constant(place_shared(kReservedName, kReservedBytes, 1), kU32);
}

const Function* Translator::function(const Symbol& symbol) {
  const Function*& known = code_.by_symbol[symbol.index];
  if (known == nullptr) {
    known = &code_.functions.emplace_back(
        Function{.name = symbol.definition->name, .index = static_cast<uint32_t>(symbols_.size())});
    symbols_.push_back(&symbol);
  }
  return known;
}

void Translator::include_pointer_targets() {
  if (std::exchange(has_pointer_targets_, true)) return;
  for (const Unit& unit : program_.units()) {
    for (const std::string_view name : unit.address_taken) {
      const Symbol* symbol = program_.find(unit, name);
      if (symbol && symbol->definition && !symbol->definition->is_kernel) function(*symbol);
    }
  }
}

}  // namespace heddle::sim::ptx
