// The start and the end of the process.
#include <cxxabi.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "sim/abi/libc/real.hpp"
#include "sim/base/assert.hpp"
#include "sim/base/system_call.hpp"
#include "sim/device/process.hpp"
#include "sim/host/checks/crash.hpp"
#include "sim/host/exit.hpp"
#include "sim/host/library_locks.hpp"
#include "sim/host/processes.hpp"
#include "sim/host/thread.hpp"
#include "sim/process/heap.hpp"
#include "sim/process/modules.hpp"
#include "sim/worker/restart.hpp"
#include "sim/worker/worker.hpp"

using namespace heddle::sim;

using Main = int (*)(int, char**, char**);
using Hook = void (*)();

HEDDLE_EXPORT int __libc_start_main(Main main, int count, char** arguments, Hook init, Hook fini,
                                    Hook loader_fini, void* stack_end);

namespace {

// What the executable passed to __libc_start_main, and the state of its libraries then.
struct Start {
  Main main = nullptr;
  int count = 0;
  char** arguments = nullptr;
  Hook init = nullptr;
  void* stack_end = nullptr;
  uint64_t module_generation = 0;
  bool has_destructors = false;
};

// For the arguments and the environment. Programs change them, and the originals are on the
// process's own stack, which is not rolled back.
char** copy_strings(char** strings) {
  size_t count = 0;
  while (strings[count] != nullptr) ++count;
  auto** copy = new char*[count + 1]();
  for (size_t index = 0; index < count; ++index) copy[index] = strdup(strings[index]);
  return copy;
}

char** copy_strings(const std::vector<std::string>& strings) {
  auto** copy = new char*[strings.size() + 1]();
  for (size_t index = 0; index < strings.size(); ++index) {
    copy[index] = strdup(strings[index].c_str());
  }
  return copy;
}

int run_main(int count, char** arguments, char** environment) {
  const SimulatorScope simulator;
  const Start& start = state<Start>();
  int status = 0;
  if (!host::run_to_exit_or_return([&] { status = start.main(count, arguments, environment); })) {
    host::finish_thread();
  }
  host::exit_process(status, host::self().stack.end);
}

void start_program(void* /*unused*/) {
  const auto real_start = REAL(__libc_start_main);
  Start& start = state<Start>();
  worker::begin();
  if (const std::optional<worker::Invocation>& again = worker::invocation_by_exec()) {
    start.count = static_cast<int>(again->arguments.size());
    start.arguments = copy_strings(again->arguments);
    environ = copy_strings(again->environment);
  }
  const ProgramScope program;
  real_start(run_main, start.count, start.arguments, start.init, nullptr, nullptr, start.stack_end);
}

// Runs the modules' destructors, unless there are none.
// The loader writes to a page of every module as it runs their destructors, and each such page must
// be restored after every execution. Most programs have none.
void finish_modules(void* loader_fini, int /*status*/) {
  const Start& start = state<Start>();
  if (const SimulatorScope simulator;
      !start.has_destructors && start.module_generation == module_generation()) {
    return;
  }
  host::wait_for_loader();
  reinterpret_cast<Hook>(loader_fini)();
}

}  // namespace

// Libraries' constructors have run. The executable's own, and main, belong to each execution.
int __libc_start_main(Main main, int count, char** arguments, Hook init, Hook /*fini*/,
                      Hook loader_fini, void* stack_end) {
  const SimulatorScope simulator;
  state<Start>() = {main,
                    count,
                    copy_strings(arguments),
                    init,
                    stack_end,
                    module_generation(),
                    any_module_has_destructors()};
  environ = copy_strings(environ);
  if (loader_fini != nullptr) {
    host::add_exit_handler(finish_modules, reinterpret_cast<void*>(loader_fini), nullptr);
  }
  // err and error call the C library's own exit, which would end the worker.
  REAL(on_exit)([](int status, void* /*unused*/) { exit(status); }, nullptr);
  host::restart_main_thread(start_program, nullptr);
  invariant_broken("the process's own stack is never resumed", __FILE__, __LINE__);
}

HEDDLE_EXPORT void exit(int status) noexcept {
  if (inside_simulator()) _exit(status);
  const SimulatorScope simulator;
  // The callers' frames are live, and so are the registers that they expect us to keep.
  __builtin_unwind_init();
  Address frames = 0;
  asm volatile("mov %%rsp, %0" : "=r"(frames));
  host::exit_process(status, frames);
}

HEDDLE_EXPORT void _exit(int status) {
  while (inside_simulator()) system_call(SYS_exit_group, status);
  const SimulatorScope simulator;
  host::exit_at_once(status);
}

HEDDLE_EXPORT void _Exit(int status) noexcept {
  _exit(status);
}

HEDDLE_EXPORT int __cxa_at_quick_exit(Hook handler, void* /*module*/) noexcept {
  const SimulatorScope simulator;
  host::add_quick_exit_handler(handler);
  return 0;
}

HEDDLE_EXPORT void quick_exit(int status) noexcept {
  while (const Hook handler = host::take_quick_exit_handler()) handler();
  _exit(status);
}

// The simulator's own objects are never destroyed, so what it registers is dropped.
HEDDLE_EXPORT int __cxa_atexit(void (*function)(void*), void* argument, void* module) noexcept {
  if (inside_simulator()) return 0;
  const SimulatorScope simulator;
  void* untyped = reinterpret_cast<void*>(function);
  host::add_exit_handler(reinterpret_cast<void (*)(void*, int)>(untyped), argument, module);
  return 0;
}

HEDDLE_EXPORT int on_exit(void (*function)(int, void*), void* argument) noexcept {
  const SimulatorScope simulator;
  using Pair = std::pair<void (*)(int, void*), void*>;
  const auto call = [](void* pair, int status) {
    static_cast<Pair*>(pair)->first(status, static_cast<Pair*>(pair)->second);
  };
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): our operator new never throws.
  host::add_exit_handler(call, new Pair(function, argument), nullptr);
  return 0;
}

HEDDLE_EXPORT void __cxa_finalize(void* module) {
  if (inside_simulator()) return;
  const SimulatorScope simulator;
  host::finalize_module(module);
}

HEDDLE_EXPORT int __cxa_thread_atexit_impl(void (*function)(void*), void* object,
                                           void* /*module*/) {
  if (inside_simulator()) return 0;
  host::wait_for_loader();
  const SimulatorScope simulator;
  host::self().thread_local_destructors.push_back({function, object});
  return 0;
}

HEDDLE_EXPORT void abort() noexcept {
  if (inside_simulator()) __builtin_trap();
  const SimulatorScope simulator;
  device::let_pending_work_end();
  host::crash_if_child(SIGABRT);
  checks::report_abort();
}

HEDDLE_EXPORT void __assert_fail(const char* condition, const char* file, unsigned line,
                                 const char* function) noexcept {
  if (inside_simulator()) __builtin_trap();
  const SimulatorScope simulator;
  device::let_pending_work_end();
  if (host::is_child_process()) {
    // A death test looks for the C library's words.
    dprintf(STDERR_FILENO, "%s: %s:%u: %s: Assertion `%s' failed.\n", program_invocation_short_name,
            file, line, function, condition);
    host::crash_if_child(SIGABRT);
  }
  checks::report_crash(Cause::kHostAssertion,
                       "Assertion failed: " + std::string(condition) + " (" + file + ":" +
                           std::to_string(line) + ")",
                       "fails the assertion");
}
