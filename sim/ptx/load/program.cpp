#include "sim/ptx/load/program.hpp"

#include <algorithm>
#include <cstring>

#include "sim/ptx/load/address_windows.hpp"
#include "sim/ptx/load/parser.hpp"

namespace heddle::sim::ptx {

Program::Program(std::vector<std::string> texts) {
  for (std::string& text : texts) {
    Unit& unit = units_.emplace_back();
    unit.text = std::move(text);
    parse_unit(unit);
    add(unit);
  }
}

void Program::add(const Unit& unit) {
  Table& internal = internal_[&unit];
  const auto define = [&](std::string_view name, Linkage linkage, const Symbol& symbol) {
    return (linkage == Linkage::kVisible ? visible_ : internal).try_emplace(name, symbol).second;
  };
  for (const Declaration& variable : unit.variables) {
    const bool is_dynamic_shared = variable.space == Space::kShared && variable.size == 0;
    if (variable.linkage == Linkage::kExternal && !is_dynamic_shared) continue;
    const Symbol symbol{&unit, &variable, nullptr, static_cast<uint32_t>(variables_.size())};
    if (!define(variable.name, variable.linkage, symbol)) continue;
    if (variable.space != Space::kGlobal && variable.space != Space::kConstant) continue;
    variables_.push_back({std::string(variable.name), variable.size, variable.alignment,
                          variable.space == Space::kConstant, variable.managed});
    variable_symbols_.push_back(symbol);
  }
  for (const Definition& definition : unit.definitions) {
    const Symbol symbol{&unit, nullptr, &definition, static_cast<uint32_t>(functions_.size())};
    if (define(definition.name, definition.linkage, symbol)) functions_.push_back(symbol);
  }
  for (const auto& [alias, target] : unit.aliases) {
    if (const Symbol* symbol = find(unit, target)) visible_.try_emplace(alias, *symbol);
  }
}

const Symbol* Program::find(const Unit& unit, std::string_view name) const {
  for (const Table* table : {&internal_.at(&unit), &visible_}) {
    if (const auto entry = table->find(name); entry != table->end()) return &entry->second;
  }
  return nullptr;
}

const Symbol* Program::find_kernel(std::string_view name) const {
  for (const Unit& unit : units_) {
    const Symbol* symbol = find(unit, name);
    if (symbol && symbol->definition && symbol->definition->is_kernel) return symbol;
  }
  return nullptr;
}

void Program::initialize(size_t variable, std::span<const Address> addresses,
                         std::span<std::byte> storage) const {
  const Symbol& symbol = variable_symbols_[variable];
  std::ranges::copy(symbol.variable->initial, storage.begin());
  for (const Relocation& relocation : symbol.variable->relocations) {
    const Symbol* target = find(*symbol.unit, relocation.symbol);
    Address address = 0;
    if (target != nullptr && target->definition != nullptr) {
      address = function_address(target->index);
    } else if (target != nullptr && target->variable->space <= Space::kConstant) {
      address = addresses[target->index];
    }
    address = (address + relocation.addend) >> relocation.shift;
    std::memcpy(&storage[relocation.offset], &address, std::min(relocation.bytes, 8U));
  }
}

}  // namespace heddle::sim::ptx
