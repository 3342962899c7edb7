#include "sim/cli/run/interrupts.hpp"

#include <csignal>

#include "sim/protocol/causes.hpp"

namespace heddle::sim {
namespace {

volatile sig_atomic_t has_interrupt = 0;

}  // namespace

void catch_interrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int /*signal*/) { has_interrupt = 1; };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaction(signal, &action, nullptr);
}

bool was_interrupted() {
  return has_interrupt != 0;
}

Finding interruption() {
  return {.kind = std::string(name_of(Kind::kLimit)),
          .message = "The search was interrupted before its budget was spent."};
}

}  // namespace heddle::sim
