// Child processes: fork, exec of the program itself, and waiting. See worker/child_process.hpp.
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "sim/abi/libc/real.hpp"
#include "sim/base/system_call.hpp"
#include "sim/device/process.hpp"
#include "sim/host/processes.hpp"
#include "sim/worker/child_process.hpp"
#include "sim/worker/restart.hpp"

using namespace heddle::sim;

namespace {

using ForkHandler = void (*)();

struct ForkHandlers {
  std::vector<ForkHandler> before;
  std::vector<ForkHandler> in_parent;
  std::vector<ForkHandler> in_child;
};

// A handler may add more, so the list is a copy.
void run_fork_handlers(const std::vector<ForkHandler>& handlers) {
  const ProgramScope program;
  for (const ForkHandler handler : handlers) {
    if (handler != nullptr) handler();
  }
}

pid_t start_child_process() {
  struct sigaction action = {};
  {
    const ProgramScope program;
    sigaction(SIGCHLD, nullptr, &action);
  }
  const SimulatorScope simulator;
  if (action.sa_handler != SIG_DFL || (action.sa_flags & SA_NOCLDWAIT) != 0) {
    refuse(Cause::kRefusedProcessCall, "a child process whose parent handles or ignores SIGCHLD");
  }
  const pid_t child = worker::start_child();
  if (child == 0) device::this_process().is_forked = device::this_process().started;
  return child;
}

std::vector<std::string> strings_of(char* const* list) {
  std::vector<std::string> strings;
  for (; list != nullptr && *list != nullptr; ++list) strings.emplace_back(*list);
  return strings;
}

}  // namespace

// pthread_atfork is linked into its caller, and calls this.
HEDDLE_EXPORT int __register_atfork(ForkHandler before, ForkHandler in_parent, ForkHandler in_child,
                                    void* /*module*/) {
  if (inside_simulator()) return 0;
  const SimulatorScope simulator;
  ForkHandlers& handlers = state<ForkHandlers>();
  handlers.before.insert(handlers.before.begin(), before);
  handlers.in_parent.push_back(in_parent);
  handlers.in_child.push_back(in_child);
  return 0;
}

HEDDLE_EXPORT pid_t fork() noexcept {
  const SimulatorScope simulator;
  const ForkHandlers handlers = state<ForkHandlers>();
  run_fork_handlers(handlers.before);
  const pid_t child = start_child_process();
  run_fork_handlers(child == 0 ? handlers.in_child : handlers.in_parent);
  return child;
}

HEDDLE_EXPORT pid_t _Fork() noexcept {
  return start_child_process();
}

// POSIX lets such a child do nothing that would show whether it shares its parent's memory.
HEDDLE_EXPORT pid_t vfork() noexcept {
  return start_child_process();
}

// The child stays on its caller's stack, since the simulator's frames need more than it may give.
HEDDLE_EXPORT int clone(int (*function)(void*), void* /*stack*/, int flags, void* argument,
                        ...) noexcept {
  if (const SimulatorScope simulator; (flags & ~CLONE_VFORK) != SIGCHLD) {
    refuse(Cause::kRefusedProcessCall, "clone with other flags than SIGCHLD");
  }
  const pid_t child = start_child_process();
  if (child == 0) _exit(function(argument));
  return child;
}

HEDDLE_EXPORT int execve(const char* path, char* const* arguments,
                         char* const* environment) noexcept {
  struct stat wanted = {};
  if (stat(path, &wanted) != 0) return -1;
  const SimulatorScope simulator;
  if (!host::is_child_process()) refuse(Cause::kRefusedProcessCall, "exec outside a child process");
  struct stat own = {};
  if (stat("/proc/self/exe", &own) != 0 || own.st_dev != wanted.st_dev ||
      own.st_ino != wanted.st_ino) {
    refuse(Cause::kRefusedProcessCall, std::string("exec of another program, ") + path);
  }
  worker::exec_own_program({strings_of(arguments), strings_of(environment)});
}

HEDDLE_EXPORT int execv(const char* path, char* const* arguments) noexcept {
  return execve(path, arguments, environ);
}

HEDDLE_EXPORT int execvp(const char* name, char* const* arguments) noexcept {
  if (const SimulatorScope simulator; std::strchr(name, '/') == nullptr) {
    refuse(Cause::kRefusedProcessCall, std::string("exec of a program on the PATH, ") + name);
  }
  return execv(name, arguments);
}

// No child is ever stopped, so only WNOHANG of the options changes anything.
HEDDLE_EXPORT pid_t wait4(pid_t child, int* status, int options, rusage* usage) noexcept {
  SIMULATE(wait4, child, status, options, usage);
  int wait_status = 0;
  const int result = host::wait_for_child(child, wait_status, (options & WNOHANG) == 0);
  if (result > 0 && status != nullptr) *status = wait_status;
  if (result > 0 && usage != nullptr) *usage = {};
  return static_cast<pid_t>(with_errno(result));
}

HEDDLE_EXPORT pid_t wait3(int* status, int options, rusage* usage) noexcept {
  return wait4(-1, status, options, usage);
}

HEDDLE_EXPORT pid_t waitpid(pid_t child, int* status, int options) {
  return wait4(child, status, options, nullptr);
}

HEDDLE_EXPORT pid_t wait(int* status) {
  return wait4(-1, status, 0, nullptr);
}

HEDDLE_EXPORT pid_t getppid() noexcept {
  SIMULATE(getppid);
  return host::parent_process_id();
}
