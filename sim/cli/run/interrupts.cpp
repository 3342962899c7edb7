#include "sim/cli/run/interrupts.hpp"

#include <csignal>

#include "sim/protocol/finding.hpp"

namespace heddle::sim {
namespace {

// A signal belongs to the process, and its handler can reach only a global.
volatile sig_atomic_t has_interrupt = 0;

}  // namespace

void catch_interrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int /*signal*/) { has_interrupt = 1; };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaction(signal, &action, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);  // A write beyond `ulimit -f` then fails, and can be explained.
}

bool was_interrupted() {
  return has_interrupt != 0;
}

Finding interruption() {
  return make_finding(Cause::kSearchInterrupted,
                      "The search was interrupted before its budget was spent.");
}

}  // namespace heddle::sim
