// One pushing thread of a generated program: turns its instructions into calls on the runtime.
#pragma once

#include "properties/programs/program.hpp"
#include "runtime/runtime.hpp"

namespace heddle::programs {

// What throwing user code throws.
struct UserError : std::runtime_error {
  explicit UserError(int index) : std::runtime_error("user code threw"), instruction(index) {}

  int instruction;
};

using SharedArrays = std::array<runtime::Array, 2>;

class Pusher {
 public:
  explicit Pusher(runtime::Runtime& runtime) : runtime_(runtime) {}

  // Returns what a kRead saw. Throws what a wait throws.
  std::vector<float> run(const Instruction& step, int index, const SharedArrays& shared);

  // Empties the slots. The blocks stay, with whatever they keep.
  void drop_arrays() { slots_ = {}; }

 private:
  runtime::Array get(int slot);
  runtime::Array make(const Instruction& step, int index);
  void change(const Instruction& step);
  void share(const Instruction& step, const SharedArrays& shared);
  runtime::Array gradient(const runtime::Array& at, int number);
  runtime::Array loop(const runtime::Array& data, int number);
  runtime::Block& block(bool static_alloc);

  runtime::Runtime& runtime_;
  std::array<runtime::Array, kSlots> slots_;
  std::array<runtime::BlockPtr, 2> blocks_;
  runtime::BlockPtr loop_;
};

}  // namespace heddle::programs
