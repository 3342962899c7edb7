// dlopen, which must lead to the stand-ins and never to NVIDIA's own libraries; and the
// one call through which the C library unloads a module of its own.
#include <dlfcn.h>
#include <iconv.h>

#include <string_view>

#include "sim/abi/libc/real.hpp"
#include "sim/process/controller.hpp"
#include "sim/protocol/stand_ins.hpp"

using namespace heddle::sim;

// What dlopen goes on with, in rax and rdx.
struct LibraryRequest {
  const char* name;
  void* real_dlopen;
};

// The stand-ins answer to their own names already. This catches the other names of those libraries,
// and their paths.
extern "C" [[gnu::used]] LibraryRequest heddle_choose_library(const char* name) {
  void* real = reinterpret_cast<void*>(REAL(dlopen));
  if (inside_simulator() || name == nullptr) return {name, real};
  const SimulatorScope scope;
  const std::string_view path = name;
  // As on a machine with no driver, whatever this one has.
  if (path.substr(path.rfind('/') + 1).starts_with("libnvidia-")) {
    return {"libnvidia-absent-under-heddle.so", real};
  }
  const StandInMatch match = stand_in_for_file(path);
  if (match.is_other_version()) return {"libcuda-of-another-version-under-heddle.so", real};
  return {match.library != nullptr ? match.soname : name, real};
}

// Closing one converter may unload that of another character set.
HEDDLE_EXPORT int iconv_close(iconv_t converter) {
  if (!inside_simulator()) {
    const SimulatorScope simulator;
    controller::will_change_mappings(false);
  }
  return REAL(iconv_close)(converter);
}

// It must jump, since dlopen searches the run path of whoever its return address lies in.
asm(R"(
  .pushsection .text
  .globl dlopen
  .type dlopen, @function
dlopen:
  .cfi_startproc
  push %rsi
  .cfi_adjust_cfa_offset 8
  call heddle_choose_library
  pop %rsi
  .cfi_adjust_cfa_offset -8
  mov %rax, %rdi
  jmp *%rdx
  .cfi_endproc
  .size dlopen, . - dlopen
  .popsection
)");
