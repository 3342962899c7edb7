#include "sim/host/checks/crash.hpp"

#include <cxxabi.h>
#include <fmt/core.h>
#include <ucontext.h>

#include <cstring>
#include <typeinfo>

#include "sim/base/assert.hpp"
#include "sim/base/demangle.hpp"
#include "sim/base/units.hpp"
#include "sim/host/processes.hpp"
#include "sim/host/thread.hpp"
#include "sim/process/checkpoint.hpp"
#include "sim/process/heap.hpp"
#include "sim/process/modules.hpp"
#include "sim/process/stacks.hpp"
#include "sim/protocol/signals.hpp"

namespace heddle::sim::checks {
namespace {

struct Crash {
  bool is_being_reported = false;  // A second signal then comes from walking the stack.
};

[[noreturn]] void report_segmentation_fault(Address address) {
  if (address < 16 * address_map::kPage) {
    report_crash(Cause::kHostNullPointer, "Segmentation fault: a null or wild pointer was used.",
                 "faults");
  }
  if (address_map::kDeviceAddresses.contains(address)) {
    report_crash(Cause::kHostTouchedDeviceMemory,
                 "Segmentation fault: the host touched device memory.", "faults");
  }
  report_crash(Cause::kSegmentationFault,
               "Segmentation fault: the program touched memory that it does not own.", "faults");
}

// The watchdog in the `heddle` command has sent this signal.
[[noreturn]] void report_limit(int signal) {
  if (signal == kStalledSignal) {
    report_crash(
        Cause::kStalled,
        "A thread ran or blocked for longer than --stall with no scheduling point. If it "
        "spins on an atomic, build it with `heddle c++` or `heddle nvcc`; if it waits in a "
        "system call, Heddle does not model that; if it just computes, raise --stall.",
        "is here");
  }
  report_crash(Cause::kHostMemoryLimit,
               "The program took more host memory than --host-memory allows.", "is here");
}

void on_signal(int signal, siginfo_t* info, void* context) {
  const auto address = reinterpret_cast<Address>(info->si_addr);
  if (signal == SIGSEGV && Checkpoint::handle_fault(address)) return;
  const bool was_inside = inside_simulator();
  const SimulatorScope simulator;
  const stacks::Fault stack_fault =
      signal == SIGSEGV ? stacks::handle_fault(address, was_inside) : stacks::Fault::kElsewhere;
  if (stack_fault == stacks::Fault::kRepaired) return;
  const bool from_watchdog = signal == kStalledSignal || signal == kOverweightSignal;
  if (from_watchdog && was_inside) return;  // State may be half changed. It signals again.

  const greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  if (address_map::kControlStack.contains(registers[REG_RSP])) {
    std::signal(signal, SIG_DFL);  // No execution is running that could be ended.
    return;
  }
  if (!from_watchdog && !was_inside) host::crash_if_child(signal);
  if (std::exchange(state<Crash>().is_being_reported, true)) {
    const Agent& agent = scheduler().current();
    report_and_stop({Cause::kHostStackOverwritten,
                     "The program crashed with its stack overwritten.",
                     {party(agent, Role::kActs, "took its last step here", agent.next_site())}});
  }
  const PersistentScope rolled_back(false);
  if (from_watchdog) report_limit(signal);
  if (stack_fault == stacks::Fault::kOverflow) {
    report_crash(Cause::kHostStackOverflow,
                 fmt::format("Stack overflow: {} needs more than its {} of stack.",
                             host::self().name(), format_size(host::self().stack_request.bytes)),
                 "overflows it");
  }
  // A fault in the C library is the program's even inside the simulator, which follows the
  // program's pointers with memcpy as the real libraries do.
  const bool own_fault = signal != SIGSEGV || own_module().contains(registers[REG_RIP]);
  if (was_inside && own_fault && !address_map::kDeviceAddresses.contains(address)) {
    report_crash(
        Cause::kSimulatorFault,
        fmt::format("Heddle itself stopped with SIG{} at offset {:#x} of its library. Unless the "
                    "program gave it a wild pointer, this is a bug in Heddle. {}",
                    sigabbrev_np(signal), registers[REG_RIP] - own_module().begin,
                    broken_invariant()),
        "was being served");
  }
  if (signal == SIGSEGV) report_segmentation_fault(address);
  report_crash(Cause::kFatalSignal,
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
  // SA_NODEFER, because the handler seldom returns to unblock its signal.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  for (const int signal :
       {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, kStalledSignal, kOverweightSignal}) {
    sigaction(signal, &action, nullptr);
  }
}

void report_crash(Cause cause, std::string message, std::string what) {
  report_and_stop(
      {cause,
       std::move(message),
       {party(scheduler().current(), Role::kActs, std::move(what), sites().always_here())}});
}

void report_abort() {
  const std::type_info* type = abi::__cxa_current_exception_type();
  if (type == nullptr) {
    report_crash(Cause::kAbort, "The program aborted.", "calls abort or std::terminate");
  }
  std::string message =
      "The program aborted on an exception of type " + demangle_type(type->name());
  try {
    throw;
  } catch (const std::exception& error) {
    message += fmt::format(": {}", error.what());
  } catch (...) {
    message += ".";
  }
  report_crash(Cause::kUncaughtException, std::move(message), "lets it escape");
}

}  // namespace heddle::sim::checks
