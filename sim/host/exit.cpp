#include "sim/host/exit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "sim/core/outcome.hpp"
#include "sim/host/thread.hpp"

namespace heddle::sim::host {
namespace {

struct Handler {
  void (*function)(void*, int);
  void* argument;
  void* module;
  VectorClock registered;  // The object was built before this, perhaps on another thread.
};

constinit std::vector<Handler> handlers;
constinit std::vector<std::function<void()>> end_checks;

void run_handlers(void* module, int status) {
  for (;;) {
    const auto last = std::find_if(handlers.rbegin(), handlers.rend(), [&](const Handler& handler) {
      return module == nullptr || handler.module == module;
    });
    if (last == handlers.rend()) return;
    const Handler handler = std::move(*last);
    handlers.erase(std::next(last).base());
    self().acquire(handler.registered);
    const ProgramScope program;
    handler.function(handler.argument, status);
  }
}

void require_success(int status, SiteId site) {
  if ((status & 0xff) == 0) return;
  report_and_stop({Cause::kExitStatus,
                   fmt::format("The program exited with status {}.", status & 0xff),
                   {{self().name(), "exits", site}}});
}

[[noreturn]] void check_and_end() {
  for (const std::function<void()>& check : std::exchange(end_checks, {})) check();
  end_execution();
}

}  // namespace

void add_exit_handler(void (*function)(void*, int), void* argument, void* module) {
  handlers.push_back({function, argument, module});
  self().release(handlers.back().registered);
}

void at_exit(std::function<void()> handler) {
  const auto call = [](void* function, int /*status*/) {
    const SimulatorScope simulator;
    (*static_cast<std::function<void()>*>(function))();
  };
  handlers.push_back({call, new std::function<void()>(std::move(handler)), nullptr});
}

void at_end(std::function<void()> check) {
  end_checks.push_back(std::move(check));
}

void finalize_module(void* module) {
  run_handlers(module, 0);
}

void exit_process(int status, Address live_frames) {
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
