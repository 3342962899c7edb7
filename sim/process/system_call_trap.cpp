#include "sim/process/system_call_trap.hpp"

#include <linux/audit.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>

#include "sim/base/system_call.hpp"
#include "sim/process/modules.hpp"
#include "sim/process/side.hpp"

namespace heddle::sim::system_call_trap {
namespace {

// Facts of the process, which outlive worlds.
constinit Handler trap_handler = nullptr;
constinit Range library_code;
constinit Range signal_return_code;  // It is the C library's, and must never be caught.
constinit std::array<Range, 4> system_code;

Range extent_at(Address address) {
  const std::optional<LoadedModule> module = module_at(address);
  return module ? module->extent : Range{};
}

bool catch_all_but(Range code) {
  return system_call(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, code.begin,
                     code.size(), &detail::on_program_side) == 0;
}

}  // namespace

extern "C" {

void heddle_enter_trapped_call();

[[gnu::used]] long heddle_serve_trapped_call(long number, const std::array<long, 6>* words,
                                             Address place) {
  const auto holds_it = [&](Range code) { return code.contains(place); };
  return trap_handler(number, *words, std::ranges::any_of(system_code, holds_it));
}
}

// All threads share the stack of signal handlers, so none may block there. The handler only sends
// the thread here, with the way back in rcx. Like the instruction that it stands for, this keeps
// the flags, the 128 bytes below the stack pointer, and all registers but rax, rcx and r11.
asm(R"(
  .pushsection .text
  .globl heddle_enter_trapped_call
  .hidden heddle_enter_trapped_call
  .type heddle_enter_trapped_call, @function
heddle_enter_trapped_call:
  .cfi_startproc
  .cfi_def_cfa_offset 0
  .cfi_register %rip, %rcx
  lea -128(%rsp), %rsp
  .cfi_def_cfa_offset 128
  push %rcx
  .cfi_def_cfa_offset 136
  .cfi_offset %rip, -136
  push %rbp
  .cfi_def_cfa_offset 144
  .cfi_offset %rbp, -144
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  pushfq
  .irp word, r9, r8, r10, rdx, rsi, rdi
  push %\word
  .endr
  mov %rax, %rdi
  mov %rsp, %rsi
  sub $2688, %rsp          # Room for the vector registers, up to those of AVX-512.
  and $-64, %rsp
  .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
  movq $0, \offset(%rsp)   # Their header.
  .endr
  mov $0xe7, %eax
  xor %edx, %edx
  xsave64 (%rsp)
  mov %rcx, %rdx
  call heddle_serve_trapped_call
  mov %rax, %r11
  mov $0xe7, %eax
  xor %edx, %edx
  xrstor64 (%rsp)
  mov %r11, %rax
  lea -56(%rbp), %rsp
  .irp word, rdi, rsi, rdx, r10, r8, r9
  pop %\word
  .endr
  popfq
  pop %rbp
  .cfi_def_cfa %rsp, 136
  .cfi_restore %rbp
  pop %rcx
  .cfi_def_cfa_offset 128
  .cfi_register %rip, %rcx
  lea 128(%rsp), %rsp
  .cfi_def_cfa_offset 0
  jmp *%rcx
  .cfi_endproc
  .size heddle_enter_trapped_call, . - heddle_enter_trapped_call
  .popsection
)");

namespace {

void on_trapped_call(int /*signal*/, siginfo_t* info, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  if (info->si_code <= 0) return;  // Another process sent it.
  // The calls of 32-bit programs have other numbers.
  registers[REG_RAX] = info->si_arch == AUDIT_ARCH_X86_64 ? info->si_syscall : -1;
  registers[REG_RCX] = registers[REG_RIP];
  registers[REG_RIP] = reinterpret_cast<greg_t>(heddle_enter_trapped_call);
}

}  // namespace

void install(Handler handler) {
  trap_handler = handler;
  struct sigaction action = {};
  action.sa_sigaction = on_trapped_call;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  sigaction(SIGSYS, &action, nullptr);
  sigaction(SIGSYS, nullptr, &action);
  constexpr uint64_t kBytesOfSignalReturn = 16;
  signal_return_code =
      Range::sized(reinterpret_cast<Address>(action.sa_restorer), kBytesOfSignalReturn);
  sigemptyset(&action.sa_mask);
  sigaddset(&action.sa_mask, SIGSYS);
  pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, nullptr);
  library_code = extent_at(signal_return_code.begin);
  system_code = {library_code, own_module(), extent_at(getauxval(AT_BASE)),
                 extent_at(getauxval(AT_SYSINFO_EHDR))};
  arm();
}

void arm() {
  catch_library_calls(false);
}

bool catch_library_calls(bool catches) {
  return trap_handler != nullptr && catch_all_but(catches ? signal_return_code : library_code);
}

}  // namespace heddle::sim::system_call_trap
