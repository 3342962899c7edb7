// The first code to run in a checked process.
//
// The loader initialises this library before all others, so that their constructors are simulated
// too. last_constructor.cpp calls this file, once the simulator's own globals have been built.
#include <dlfcn.h>
#include <execinfo.h>
#include <unistd.h>

#include <array>
#include <istream>
#include <stdexcept>

#include "sim/abi/libc/real.hpp"
#include "sim/abi/libc/rebinding.hpp"
#include "sim/abi/libc/stream_transfers.hpp"
#include "sim/abi/libc/strings.hpp"
#include "sim/abi/libc/system_calls.hpp"
#include "sim/host/checks/crash.hpp"
#include "sim/host/checks/deadlock.hpp"
#include "sim/host/checks/races.hpp"
#include "sim/host/stack_size.hpp"
#include "sim/host/thread.hpp"
#include "sim/process/controller.hpp"
#include "sim/process/modules.hpp"
#include "sim/process/system_call_trap.hpp"
#include "sim/worker/child_process.hpp"
#include "sim/worker/worker.hpp"

namespace heddle::sim {
namespace {

// The unwinder sets itself up on first use, through calls that would be scheduling points. Detailed
// executions unwind sooner than others, and must not differ from them.
void prepare_unwinder() {
  std::array<void*, 2> frames{};
  backtrace(frames.data(), frames.size());
  try {
    throw std::runtime_error("");
  } catch (const std::exception&) {
    own_module();
  }
}

// The standard lets threads share the standard streams, and the C++ library guards its own data.
void excuse_standard_library() {
  const auto excuse = [](std::initializer_list<const char*> symbols, uint64_t bytes) {
    for (const char* symbol : symbols) {
      checks::excuse_races(Range::at(dlsym(RTLD_DEFAULT, symbol), bytes));
    }
  };
  excuse({"_ZSt4cout", "_ZSt4cerr", "_ZSt4clog"}, sizeof(std::ostream));
  excuse({"_ZSt5wcout", "_ZSt5wcerr", "_ZSt5wclog"}, sizeof(std::wostream));
  excuse({"_ZSt3cin"}, sizeof(std::istream));
  excuse({"_ZSt4wcin"}, sizeof(std::wistream));
  for (const LoadedModule& module : loaded_modules()) {
    if (module.path.find("/libstdc++.so") != std::string::npos) checks::excuse_races(module.extent);
  }
}

}  // namespace

extern "C" void heddle_load(int /*count*/, char** /*arguments*/, char** environment) {
  environ = environment;  // The C library has not set it yet.
  worker::require_address_space();
  libc::find_string_functions();
  libc::find_real_functions();
  host::stack_size::settle();
  prepare_unwinder();
  new World(checks::report_stuck, [] {
    worker::end_child_processes();
    controller::request(controller::Request::kEnded);
  });
  host::adopt_main_thread();
  excuse_standard_library();
  checks::catch_fatal_signals();
  worker::connect();
  libc::take_over_stream_transfers();
  libc::rebind_system_libraries();
  system_call_trap::install(libc::serve_system_call);
  detail::on_program_side = true;
}

}  // namespace heddle::sim
