// The simulator's side of heddle::check.
#include "sim/abi/export.hpp"
#include "sim/host/exit.hpp"
#include "sim/host/heap.hpp"
#include "sim/host/thread.hpp"
#include "sim/protocol/check_hooks.hpp"
#include "sim/worker/worker.hpp"

using namespace heddle::sim;

namespace {

[[noreturn]] void end_body(Cause cause, const char* message, const char* file, int line) {
  const SiteId site = line > 0 ? sites().source(SiteId::kNone, "", file, line) : SiteId::kNone;
  report_and_stop({cause, message, {party(host::self(), Role::kActs, "fails", site)}});
}

}  // namespace

HEDDLE_EXPORT const char* heddle_hook_explore(const char* options, void (*body)(const void*),
                                              const void* context) {
  const SimulatorScope simulator;
  __builtin_unwind_init();  // Puts the caller's registers on the stack, for the leak check.
  if (const char* report = worker::explore_from_here(options)) {
    // Otherwise what a test frees between its checks makes each checkpoint larger than the last.
    host::end_quarantine();
    return report;
  }
  {
    const ProgramScope program;
    body(context);
  }
  Address frames = 0;
  asm volatile("mov %%rsp, %0" : "=r"(frames));
  host::finish_body(frames);
}

HEDDLE_EXPORT void heddle_hook_fail(const char* message, const char* file, int line) {
  const SimulatorScope simulator;
  end_body(Cause::kCheckBodyFailed, message, file, line);
}

HEDDLE_EXPORT void heddle_hook_end_body(const char* cause, const char* message, const char* file,
                                        int line) {
  const SimulatorScope simulator;
  // The test may be linked with a later Heddle::sim, which knows more causes.
  end_body(cause_named(cause).value_or(Cause::kCheckBodyFailed), message, file, line);
}
