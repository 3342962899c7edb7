// Turns one function's statements into instructions. The rows of the table of opcodes
// (opcodes.hpp) call it to take a statement's modifiers and operands and to emit operations.
//
// A statement is modelled only if its row takes every modifier that harmless.hpp does not list.
// Anything else, and any operand that makes no sense, becomes an instruction that refuses when it
// is reached.
#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/ptx/decode/code.hpp"
#include "sim/ptx/decode/translator.hpp"

namespace heddle::sim::ptx {

class Decoder {
 public:
  // A memory operand or a symbol: `base` + `offset` in `space`.
  struct Pointer {
    Operand base;
    int64_t offset = 0;
    Space space = Space::kGeneric;
    bool is_slot = false;
  };

  Decoder(Translator& translator, const Symbol& symbol, Function& function);
  void decode();

  // Abandons the statement, which then counts as not modelled.
  [[noreturn]] static void refuse(std::string reason = {});
  static void require(bool condition) {
    if (!condition) refuse();
  }

  // Modifiers. To take one is to say that it is modelled; those named `need` refuse without one.
  bool has(std::string_view modifier) const;
  std::span<const std::string_view> modifiers_left() const { return modifiers_; }
  [[nodiscard]] bool take(std::string_view modifier);
  // The position in `choices` of the one that is there.
  [[nodiscard]] std::optional<uint8_t> take_one(std::initializer_list<std::string_view> choices);
  uint8_t need_one(std::initializer_list<std::string_view> choices);
  Type take_type();
  Type peek_type() const;
  [[nodiscard]] Space take_space();

  // Operands. Getting one may emit instructions, such as a move to a cell of another width.
  size_t term_count() const { return statement_->operands.size(); }
  const Term& term(size_t index) const;
  Operand input(const Term& term, Type type);
  Operand input(size_t index, Type type) { return input(term(index), type); }
  Operand output(const Term& term, Type type);
  Operand output(size_t index, Type type) { return output(term(index), type); }
  Operand constant(uint64_t bits, Type type) { return translator_.constant(bits, type); }
  Operand temporary(Type type);
  // The carry flag of add.cc, addc and the like.
  Operand carry();
  // For `[a+4]` in `space`. The base is 32 bits wide in shared and local memory.
  Pointer address(const Term& term, Space space);
  // The value of `[parameter+4]`, if that names a parameter of the kernel.
  std::optional<Operand> kernel_parameter(const Term& term, uint32_t skip, Type type);
  Slot call_slot(const Term& term);
  const Label& label(std::string_view name) const;
  bool is_register(std::string_view name) const;
  // The storage of the register that `term` names; kNone if it names none.
  Storage storage(const Term& term) const;

  // Instructions. A reference to one is valid until the next is emitted.
  Instruction& emit(const Operation& operation, std::span<const Operand> outputs,
                    std::span<const Operand> inputs, Flow flow = Flow::kCompute);
  Instruction& emit(const Operation& operation, std::initializer_list<Operand> outputs,
                    std::initializer_list<Operand> inputs, Flow flow = Flow::kCompute);
  // For `opcode result, input...;` with operands of just these types.
  void simple(const Operation& operation, Type result, std::initializer_list<Type> inputs,
              Flow flow = Flow::kCompute);
  // Copies between rows of any storage, extending as `type` says.
  void move(Operand to, Operand from, Type type);
  Instruction& branch(const Label& target);
  // For a loop within one statement.
  size_t next_instruction() const { return function_.instructions.size(); }
  Instruction& branch_back(size_t target);

  Translator& translator() { return translator_; }
  const Unit& unit() const { return *symbol_.unit; }
  bool in_kernel() const { return symbol_.definition->is_kernel; }

 private:
  struct Name {
    const Declaration* declaration = nullptr;
    uint32_t offset = 0;  // On the stack, or among the kernel's parameters.
    bool is_kernel_parameter = false;
  };
  // A move of a result to a register that is wider, or narrower, than the statement's type.
  struct Widening {
    Operand to;
    Operand from;
    Type type;
  };
  template <class Value>
  using Scoped = std::map<std::pair<uint32_t, std::string_view>, Value>;

  void declare_names();
  Slot place_on_stack(const Declaration& declaration);
  void place_locals(Declaration& locals);
  void decode_statement(const Statement& statement);
  void apply_guard(size_t first);
  template <class Value>
  const Value* look_up(const Scoped<Value>& table, std::string_view name) const;
  std::pair<const Declaration*, uint32_t> find_register(std::string_view name) const;
  std::optional<Operand> register_named(std::string_view name);
  Pointer symbol_address(const Term& term, Type type);
  Operand resized(Operand operand, Type type);
  const SourceLine* source_line(int location);

  Translator& translator_;
  const Symbol& symbol_;
  Function& function_;
  Body body_;
  Scoped<Name> names_;
  Scoped<const Label*> labels_;
  std::map<std::pair<const Declaration*, uint32_t>, Operand> registers_;
  uint32_t register_count_ = 1;  // Register 0 is the address of the stack.
  std::optional<Operand> carry_;
  std::vector<const SourceLine*> lines_;

  const Statement* statement_ = nullptr;
  std::vector<std::string_view> modifiers_;  // Those not taken yet.
  std::vector<Widening> widenings_;          // These follow the statement's instructions.
};

}  // namespace heddle::sim::ptx
