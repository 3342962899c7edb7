// The simulator's side of heddle::check.
#include "sim/abi/export.hpp"
#include "sim/host/exit.hpp"
#include "sim/host/heap.hpp"
#include "sim/host/thread.hpp"
#include "sim/protocol/check_hooks.hpp"
#include "sim/worker/worker.hpp"

using namespace heddle::sim;

HEDDLE_EXPORT const char* heddle_hook_explore(const char* options, void (*body)(const void*),
                                              const void* context) {
  const SimulatorScope simulator;
  __builtin_unwind_init();
  if (const char* report = worker::explore_from_here(options)) {
    // Or what a test frees between its checks would make each checkpoint larger than the last.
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
  const SiteId site = line > 0 ? sites().source(SiteId::kNone, "", file, line) : SiteId::kNone;
  report_and_stop({Cause::kUntypedCrash, message, {{host::self().name(), "fails", site}}});
}
