// heddle-workloads: an ordinary CUDA program that replays bug reports on the runtime.
#include <cstdio>

#include "properties/workloads/command_line.hpp"

namespace heddle::workloads {
namespace {

enum Status : uint8_t { kRight = 0, kWrong = 1, kBadUsage = 2, kNoGpu = 3 };

struct FreeOnDevice {
  void operator()(void* block) const { cudaFree(block); }
};

// Makes a large card behave as a small one.
std::unique_ptr<void, FreeOnDevice> take_memory(uint64_t leave) {
  size_t free = 0;
  size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  void* block = nullptr;
  if (free > leave) check_cuda(cudaMalloc(&block, free - leave), "cudaMalloc");
  return std::unique_ptr<void, FreeOnDevice>(block);
}

void show_that_it_still_works(Runtime& runtime, const Settings& settings) {
  try {
    runtime.wait_all();
  } catch (const OutOfMemory&) {
    // More of the abandoned work ran out of memory.
  }
  runtime.empty_cache();
  const std::vector<float> values = (full(runtime, {4}, 20) * 2 + 2).to_vector();
  if (settings.verify) expect_close("20 * 2 + 2", values, std::vector<float>(4, 42));
  say("The runtime still works.");
}

void run(Runtime& runtime, const Command& command) {
  const Settings& settings = command.settings;
  std::unique_ptr<void, FreeOnDevice> taken;
  try {
    if (settings.leave_memory) taken = take_memory(*settings.leave_memory);
    return command.workload->run(runtime, settings);
  } catch (const OutOfMemory& error) {
    say(text("error: ", error.what()));
  }
  try {
    show_that_it_still_works(runtime, settings);
  } catch (const OutOfMemory& error) {
    say(text("Not even four numbers fit: ", error.what()));
  }
}

Status complain(Status status, const std::string& message) {
  std::fprintf(stderr, "heddle-workloads: %s\n", message.c_str());
  return status;
}

Status run_command_line(std::span<char* const> arguments) {
  Command command;
  try {
    command = parse_command(arguments);
  } catch (const InvalidArgument& error) {
    return complain(kBadUsage, text(error.what(), "\nSee heddle-workloads --help."));
  }
  if (command.help) {
    say(usage());
    return kRight;
  }
  try {
    if (command.workload->prepare != nullptr) command.workload->prepare(command.settings);
  } catch (const InvalidArgument& error) {
    return complain(kBadUsage, error.what());
  }
  planted_defect = command.defect;
  Runtime* runtime = nullptr;
  try {
    runtime = &Runtime::until_exit(command.settings.runtime);
  } catch (const DeviceError& error) {
    return complain(kNoGpu, text(error.what(), "\nWithout one, start this program with ",
                                 "`heddle run -- heddle-workloads ...`."));
  }
  try {
    run(*runtime, command);
  } catch (const InvalidArgument& error) {
    return complain(kBadUsage, error.what());
  } catch (const std::exception& error) {
    return complain(kWrong, error.what());
  }
  return kRight;
}

}  // namespace
}  // namespace heddle::workloads

int main(int count, char** arguments) {
  return heddle::workloads::run_command_line({arguments + 1, arguments + count});
}
