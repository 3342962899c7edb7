#include "sim/cli/run/worker_process.hpp"
#include "sim/base/unlimited_stack.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

#include "sim/cli/installation.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;

// High numbers, so that the program's own descriptors get the numbers that they usually would.
constexpr int kSocketNumber = 800;
constexpr int kStatusNumber = 801;

int checked(long result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return static_cast<int>(result);
}

std::vector<std::string> arguments_for(const WorkerLaunch& launch) {
  std::vector<std::string> words = launch.arguments;
  words.insert(words.end(), launch.query.arguments.begin(), launch.query.arguments.end());
  return words;
}

Variables environment_for(const WorkerLaunch& launch, const Job& job) {
  Variables variables = {
      {kChannelVariable, fmt::format("{},{}", kSocketNumber, kStatusNumber)},
      {"LD_LIBRARY_PATH", with_folder_first("LD_LIBRARY_PATH", library_folder())},
      {"LD_PRELOAD", preloaded_libraries(launch.program.elf().needed)},
      {"LD_BIND_NOW", "1"},  // Otherwise every execution looks its functions up again.
      {"NVTX_INJECTION64_PATH", kSimulatorLibrary},
      {"OPENBLAS_NUM_THREADS", "1"}};
  if (!job.private_folder.empty()) variables.emplace_back("TMPDIR", job.private_folder + "/tmp");
  variables.insert(variables.end(), launch.query.variables.begin(), launch.query.variables.end());
  return variables;
}

void open_as(int number, const std::string& path, int flags) {
  const Descriptor file(open(path.c_str(), flags));
  dup2(file.get(), number);
}

// Until the program reads it, an empty pipe stands in for input that can be read only once.
void give_input(const Program& program) {
  if (!program.has_unrepeatable_input())
    return open_as(STDIN_FILENO, program.input_path(), O_RDONLY);
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "pipe");
  dup2(ends[0], STDIN_FILENO);
}

// gdb itself must not be simulated, so it gives the variables to the program.
[[noreturn]] void start_debugger(const WorkerLaunch& launch, const Job& job) {
  std::vector<std::string> command = {"gdb", "-q"};
  const auto add = [&](const std::string& line) { command.insert(command.end(), {"-ex", line}); };
  std::string wrapper = "set exec-wrapper env";
  for (const auto& [name, value] : environment_for(launch, job)) {
    setenv(("HEDDLE_DEBUG_" + name).c_str(), value.c_str(), 1);
    wrapper += fmt::format(" \"{0}=$HEDDLE_DEBUG_{0}\"", name);
  }
  setenv("SHELL", "/bin/sh", 1);
  add(wrapper);
  add("set follow-fork-mode child");
  add("handle SIGSEGV SIGBUS SIGFPE SIGILL SIGABRT SIGSYS nostop noprint pass");
  add("set print thread-events off");
  add("run");
  add("backtrace");
  command.insert(command.end(), {"--args", launch.program.path()});
  const std::vector<std::string> arguments = arguments_for(launch);
  command.insert(command.end(), arguments.begin() + 1, arguments.end());
  execute(command);
}

[[noreturn]] void become_worker(const WorkerLaunch& launch, const Job& job, int errors) {
  const ProcessIo& io = launch.io;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  hide_unlimited_stack();
  // Globals then have the same addresses in every worker. Containers often forbid this call.
  personality(ADDR_NO_RANDOMIZE);
  // The simulator sees the errors that go with these two, and decides whose they are.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  if (io.debugger) start_debugger(launch, job);
  std::signal(SIGINT, SIG_IGN);  // Ctrl-C is for `heddle`, which writes the reports.
  if (!io.real_input_and_files) give_input(launch.program);
  if (!io.shows_output) {
    open_as(STDOUT_FILENO, "/dev/null", O_WRONLY);
    dup2(errors, STDERR_FILENO);
  }
  for (const auto& [name, value] : environment_for(launch, job))
    setenv(name.c_str(), value.c_str(), 1);
  execute(arguments_for(launch), launch.program.path().c_str());
}

}  // namespace

StatusPage::StatusPage() : file_(checked(memfd_create("status", MFD_CLOEXEC), "memfd_create")) {
  checked(ftruncate(file_.get(), sizeof(Status)), "ftruncate");
  void* memory = mmap(nullptr, sizeof(Status), PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  checked(memory == MAP_FAILED ? -1 : 0, "mmap");
  status_ = new (memory) Status();
}

StatusPage::~StatusPage() {
  munmap(status_, sizeof(Status));
}

WorkerProcess::WorkerProcess(const WorkerLaunch& launch, Job job, const StatusPage& status)
    : errors_(checked(memfd_create("errors", MFD_CLOEXEC), "memfd_create")),
      has_debugger_(launch.io.debugger) {
  if (!launch.io.real_input_and_files) {
    job.private_folder = launch.query.folder;
    if (job.private_folder.empty()) job.private_folder = folder_.emplace().path();
    fs::create_directory(fs::path(job.private_folder) / "tmp");
  }
  job.hides_errors = !launch.io.shows_output;
  library_folder();  // Throws here, not in the child.
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  socket_ = Descriptor(ends[0]);
  Descriptor far_end(ends[1]);
  channel_ = Channel(socket_.get());
  std::fflush(nullptr);
  process_ = checked(fork(), "fork");
  if (process_ == 0) {
    try {
      checked(dup2(far_end.get(), kSocketNumber), "`ulimit -n` must be at least 1024");
      dup2(status.descriptor(), kStatusNumber);
      become_worker(launch, job, errors_.get());
    } catch (const std::exception& error) {
      fmt::print(stderr, "{}\n", error.what());
      _exit(127);
    }
  }
  far_end = Descriptor();
  channel_.send(encode(job));
}

int WorkerProcess::stop() {
  if (process_ == 0) return status_;
  if (!has_debugger_) kill(process_, SIGKILL);
  while (waitpid(process_, &status_, 0) < 0 && errno == EINTR) {
  }
  process_ = 0;
  return status_;
}

std::string WorkerProcess::early_errors() const {
  std::string text(2000, '\0');
  text.resize(std::max<ssize_t>(0, pread(errors_.get(), text.data(), text.size(), 0)));
  text.erase(text.find_last_not_of('\n') + 1);
  return text;
}

}  // namespace heddle::sim
