// Chooses the code that carries out each decoded instruction.
//
// The choice is made once, from the instruction's operation and the storage of its operands. Each
// family of Ops has a file in handlers/, which ends with a switch over them.
#pragma once

#include "sim/ptx/decode/code.hpp"

namespace heddle::sim::ptx {

// Sets Instruction::run throughout `code`. Branches, calls, exits and a block's barriers get no
// handler, since the interpreter's loop sees to them.
void choose_handlers(Code& code);

// Null if the instruction has no handler.
Handler handler_for(const Instruction& instruction);

// Each of these gives null for an Op of another family.
Handler move_handler(const Instruction& instruction);
Handler conversion_handler(const Operation& operation);
Handler integer_handler(const Operation& operation);
Handler video_handler(const Operation& operation);
Handler texture_handler(const Operation& operation);
Handler float_handler(const Operation& operation);
Handler bit_handler(const Operation& operation);
Handler comparison_handler(const Operation& operation);
Handler memory_handler(const Operation& operation);
Handler atomic_handler(const Operation& operation);
Handler copy_handler(const Operation& operation);
Handler mbarrier_handler(const Operation& operation);
Handler warp_handler(const Operation& operation);
Handler matrix_handler(const Operation& operation);
Handler control_handler(const Operation& operation);
Handler builtin_handler(const Operation& operation);

}  // namespace heddle::sim::ptx
