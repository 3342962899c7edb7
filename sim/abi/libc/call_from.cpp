#include "sim/abi/libc/call_from.hpp"

#include <link.h>

#include <algorithm>
#include <span>

#include "sim/process/side.hpp"

// Jumps to `function` with two return addresses on the stack: `ret_instruction`, and then our own.
extern "C" void* heddle_call_through(long first, long second, long third,
                                     heddle::sim::Address function,
                                     heddle::sim::Address ret_instruction);
asm(R"(
  .pushsection .text
  .globl heddle_call_through
  .hidden heddle_call_through
  .type heddle_call_through, @function
heddle_call_through:
  lea 1f(%rip), %rax
  push %rax
  push %r8
  jmp *%rcx
1:
  ret
  .size heddle_call_through, . - heddle_call_through
  .popsection
)");

namespace heddle::sim::libc {
namespace {

struct CodeSearch {
  Address caller;
  Range code;  // Of the caller's module. Failing that, of the executable, as the loader assumes.
};

int look_for_caller(dl_phdr_info* module, size_t /*size*/, void* state) {
  CodeSearch& search = *static_cast<CodeSearch*>(state);
  for (const Elf64_Phdr& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const Range code = Range::sized(module->dlpi_addr + segment.p_vaddr, segment.p_filesz);
    if (search.code.empty() || code.contains(search.caller)) search.code = code;
    if (code.contains(search.caller)) return 1;
  }
  return 0;
}

// The first is the end of the module's _init, where a stack trace finds no unwind table and stops.
Address ret_instruction_beside(Address caller) {
  constexpr uint8_t kRet = 0xc3;
  const SimulatorScope simulator;
  CodeSearch search = {caller};
  dl_iterate_phdr(look_for_caller, &search);
  const std::span code(reinterpret_cast<const uint8_t*>(search.code.begin), search.code.size());
  return search.code.begin + (std::ranges::find(code, kRet) - code.begin());
}

}  // namespace

void* call_with_words_from(Address caller, Address function, long first, long second, long third) {
  return heddle_call_through(first, second, third, function, ret_instruction_beside(caller));
}

}  // namespace heddle::sim::libc
