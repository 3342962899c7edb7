// Parsed units, with the names that they share resolved as a linker would.
#pragma once

#include <deque>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/ptx/load/syntax.hpp"
#include "sim/ptx/module.hpp"

namespace heddle::sim::ptx {

struct Symbol {
  const Unit* unit = nullptr;
  const Declaration* variable = nullptr;   // Null for a function.
  const Definition* definition = nullptr;  // Null for a variable.
  uint32_t index = 0;  // Among the program's functions, or its global and constant variables.
};

class Program {
 public:
  explicit Program(std::vector<std::string> texts);
  Program(const Program&) = delete;

  // What `name` means inside `unit`; null if nothing defines it.
  const Symbol* find(const Unit& unit, std::string_view name) const;
  const Symbol* find_kernel(std::string_view name) const;

  const std::deque<Unit>& units() const { return units_; }
  std::span<const Variable> variables() const { return variables_; }
  std::span<const Symbol> functions() const { return functions_; }

  void initialize(size_t variable, std::span<const Address> addresses,
                  std::span<std::byte> storage) const;

 private:
  using Table = std::unordered_map<std::string_view, Symbol>;

  void add(const Unit& unit);

  std::deque<Unit> units_;
  Table visible_;
  std::unordered_map<const Unit*, Table> internal_;
  std::vector<Variable> variables_;
  std::vector<Symbol> variable_symbols_;
  std::vector<Symbol> functions_;
};

}  // namespace heddle::sim::ptx
