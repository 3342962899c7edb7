#include "sim/host/exit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <list>

#include "sim/core/outcome.hpp"
#include "sim/host/processes.hpp"
#include "sim/host/thread.hpp"

namespace heddle::sim::host {
namespace {

struct ExitHandler {
  void (*function)(void*, int);
  void* argument;
  void* module;
  order::VectorClock registered;  // The object was built before this, perhaps on another thread.
};

struct Exit {
  std::vector<ExitHandler> handlers;
  std::list<std::function<void()>> own_handlers;  // The simulator's, to which `handlers` point.
  std::vector<QuickExitHandler> quick_handlers;
  std::vector<std::function<void()>> end_checks;
  void (*judge)(int status, SiteId site) = nullptr;
};

// Latest first. A handler may add more.
void run_handlers(void* module, int status) {
  std::vector<ExitHandler>& handlers = state<Exit>().handlers;
  for (;;) {
    const auto last = std::find_if(
        handlers.rbegin(), handlers.rend(),
        [&](const ExitHandler& handler) { return module == nullptr || handler.module == module; });
    if (last == handlers.rend()) return;
    const ExitHandler handler = std::move(*last);
    handlers.erase(std::next(last).base());
    self().acquire(handler.registered);
    const ProgramScope program;
    handler.function(handler.argument, status);
  }
}

void require_success(int status, SiteId site) {
  end_if_child(status);
  if (const auto judge = state<Exit>().judge) judge(status & 0xff, site);
  if ((status & 0xff) == 0) return;
  report_and_stop({Cause::kExitStatus,
                   fmt::format("The program exited with status {}.", status & 0xff),
                   {party(self(), Role::kActs, "exits", site)}});
}

[[noreturn]] void check_and_end() {
  for (const std::function<void()>& check : std::exchange(state<Exit>().end_checks, {})) check();
  end_execution();
}

}  // namespace

void add_exit_handler(void (*function)(void*, int), void* argument, void* module) {
  std::vector<ExitHandler>& handlers = state<Exit>().handlers;
  handlers.push_back({function, argument, module});
  self().release(handlers.back().registered);
}

void at_exit(std::function<void()> handler) {
  const auto call = [](void* function, int /*status*/) {
    const SimulatorScope simulator;
    (*static_cast<std::function<void()>*>(function))();
  };
  Exit& exit = state<Exit>();
  exit.handlers.push_back({call, &exit.own_handlers.emplace_back(std::move(handler)), nullptr});
}

void at_end(std::function<void()> check) {
  state<Exit>().end_checks.push_back(std::move(check));
}

void set_exit_judge(void (*judge)(int status, SiteId site)) {
  state<Exit>().judge = judge;
}

void finalize_module(void* module) {
  run_handlers(module, 0);
}

void add_quick_exit_handler(QuickExitHandler handler) {
  state<Exit>().quick_handlers.push_back(handler);
}

QuickExitHandler take_quick_exit_handler() {
  std::vector<QuickExitHandler>& handlers = state<Exit>().quick_handlers;
  if (handlers.empty()) return nullptr;
  const QuickExitHandler latest = handlers.back();
  handlers.pop_back();
  return latest;
}

void exit_process(int status, Address live_frames) {
  if ((status & 0xff) != 0) end_if_program_gave_up();
  const SiteId site = sites().here();
  self().live_frames = live_frames;
  scheduler().point({"begin to exit", Step::kPrivate});
  run_thread_local_destructors();
  run_handlers(nullptr, status);
  std::fflush(nullptr);
  scheduler().point({"exit"});
  require_success(status, site);
  check_and_end();
}

void exit_at_once(int status) {
  scheduler().point({"exit"});
  require_success(status, sites().here());
  end_execution();
}

void finish_body(Address live_frames) {
  self().live_frames = live_frames;
  scheduler().point({"return from the body"});
  check_and_end();
}

}  // namespace heddle::sim::host
