#include "sim/host/checks/crash.hpp"

#include <cxxabi.h>
#include <fmt/core.h>
#include <ucontext.h>

#include <cstring>
#include <typeinfo>

#include "sim/base/assert.hpp"
#include "sim/base/demangle.hpp"
#include "sim/base/units.hpp"
#include "sim/host/thread.hpp"
#include "sim/process/checkpoint.hpp"
#include "sim/process/heap.hpp"
#include "sim/process/modules.hpp"
#include "sim/process/stacks.hpp"
#include "sim/protocol/signals.hpp"

namespace heddle::sim::checks {
namespace {

constinit bool handling = false;

[[noreturn]] void stop(Cause cause, std::string message, std::string deed) {
  report_and_stop({cause,
                   std::move(message),
                   {{scheduler().current().name(), std::move(deed), sites().always_here()}}});
}

std::string explain_fault(Address address) {
  if (address < 16 * address_map::kPage) {
    return "Segmentation fault: a null or wild pointer was used.";
  }
  if (address_map::kDeviceAddresses.contains(address)) {
    return "Segmentation fault: the host touched device memory. Copy it with cudaMemcpy.";
  }
  return "Segmentation fault: the program touched memory that it does not own.";
}

void on_supervisor_signal(int signal) {
  if (signal == kStalledSignal) {
    stop(
        Cause::kStalled,
        fmt::format(
            "A thread {} with no scheduling point. If it spins on "
            "an atomic, build it with `heddle c++` or `heddle nvcc`; if it waits in a system call, "
            "Heddle does not model that; if it just computes, raise --stall.",
            "ran or blocked for longer than --stall"),
        "is here");
  }
  stop(Cause::kUntypedLimit, "The program took more host memory than --host-memory allows.",
       "is here");
}

void on_signal(int signal, siginfo_t* info, void* context) {
  const auto address = reinterpret_cast<Address>(info->si_addr);
  if (signal == SIGSEGV && Checkpoint::handle_fault(address)) return;
  const bool was_inside = inside_simulator();
  const SimulatorScope simulator;
  const stacks::Fault stack_fault =
      signal == SIGSEGV ? stacks::handle_fault(address) : stacks::Fault::kElsewhere;
  if (stack_fault == stacks::Fault::kRepaired) return;
  const bool from_supervisor = signal == kStalledSignal || signal == kOverweightSignal;
  if (from_supervisor && was_inside) return;  // Our state may be half changed. It will ask again.

  const greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  if (address_map::kControlStack.contains(registers[REG_RSP])) {
    std::signal(signal, SIG_DFL);  // No execution is running that could be ended.
    return;
  }
  if (std::exchange(handling, true)) {
    // The stack is too damaged to walk.
    report_and_stop(
        {Cause::kUntypedCrash,
         "The program crashed with its stack overwritten. Look for an overrun of a local array, "
         "or for a callback or thread that uses a local after its function has returned.",
         {{scheduler().current().name(), "took its last step here",
           scheduler().current().next_site()}}});
  }
  const PersistentScope rolled_back(false);
  if (from_supervisor) on_supervisor_signal(signal);
  if (stack_fault == stacks::Fault::kOverflow) {
    stop(Cause::kUntypedCrash,
         fmt::format("Stack overflow: {} needs more than its {} of stack.", host::self().name(),
                     format_size(host::self().stack.size() / 65536 * 65536)),
         "overflows it");
  }
  // We follow the program's pointers with memcpy, as the real libraries do, and in probes.
  const bool own_fault = signal != SIGSEGV || own_module().contains(registers[REG_RIP]);
  if (was_inside && own_fault && !address_map::kDeviceAddresses.contains(address)) {
    stop(Cause::kUntypedInternal,
         fmt::format("Heddle itself stopped with SIG{} at offset {:#x} of its library. Unless the "
                     "program gave it a wild pointer, this is a bug in Heddle. {}",
                     sigabbrev_np(signal), registers[REG_RIP] - own_module().begin,
                     broken_invariant()),
         "was being served");
  }
  if (signal == SIGSEGV) stop(Cause::kUntypedCrash, explain_fault(address), "faults");
  stop(Cause::kUntypedCrash,
       fmt::format("The program was stopped by SIG{} ({}).", sigabbrev_np(signal),
                   sigdescr_np(signal)),
       "raises it");
}

}  // namespace

void catch_fatal_signals() {
  const stack_t stack = {.ss_sp = reinterpret_cast<void*>(address_map::kSignalStack.begin),
                         .ss_size = address_map::kSignalStack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;  // It seldom returns.
  for (const int signal :
       {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, kStalledSignal, kOverweightSignal}) {
    sigaction(signal, &action, nullptr);
  }
}

void report_crash(std::string message, std::string deed) {
  stop(Cause::kUntypedCrash, std::move(message), std::move(deed));
}

void report_abort() {
  const std::type_info* type = abi::__cxa_current_exception_type();
  if (type == nullptr) report_crash("The program aborted.", "calls abort or std::terminate");
  std::string message =
      "The program aborted on an exception of type " + demangle_type(type->name());
  try {
    throw;
  } catch (const std::exception& error) {
    message += fmt::format(": {}", error.what());
  } catch (...) {
    message += ".";
  }
  report_crash(std::move(message), "lets it escape");
}

}  // namespace heddle::sim::checks
