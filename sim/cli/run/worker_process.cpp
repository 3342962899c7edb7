#include "sim/cli/run/worker_process.hpp"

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

// Out of the way of the program's own, which then get the numbers that they would without us.
constexpr int kSocketNumber = 800;
constexpr int kStatusNumber = 801;

int checked(long result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return static_cast<int>(result);
}

// Bare names, since LD_PRELOAD cannot hold a path with a space. A stand-in that is loaded already
// wins over any run path.
constexpr const char* kPreloaded = "libheddle-sim.so " HEDDLE_STAND_INS;

std::vector<std::pair<std::string, std::string>> environment_for(const Job& job) {
  std::vector<std::pair<std::string, std::string>> variables = {
      {kChannelVariable, fmt::format("{},{}", kSocketNumber, kStatusNumber)},
      {"LD_LIBRARY_PATH", with_folder_first("LD_LIBRARY_PATH", library_folder())},
      {"LD_PRELOAD", kPreloaded},
      {"LD_BIND_NOW", "1"},  // Or every execution would look its functions up again.
      {"NVTX_INJECTION64_PATH", "libheddle-sim.so"},
      {"OPENBLAS_NUM_THREADS", "1"}};
  if (!job.private_folder.empty()) variables.emplace_back("TMPDIR", job.private_folder + "/tmp");
  return variables;
}

void open_as(int number, const std::string& path, int flags) {
  const Descriptor file(open(path.c_str(), flags));
  dup2(file.get(), number);
}

// gdb itself must not be simulated, so it gives the variables to the program.
[[noreturn]] void start_debugger(const Program& program, const std::vector<std::string>& arguments,
                                 const Job& job) {
  std::vector<std::string> command = {"gdb", "-q"};
  const auto add = [&](const std::string& line) { command.insert(command.end(), {"-ex", line}); };
  std::string wrapper = "set exec-wrapper env";
  for (const auto& [name, value] : environment_for(job)) {
    setenv(("HEDDLE_DEBUG_" + name).c_str(), value.c_str(), 1);
    wrapper += fmt::format(" \"{0}=$HEDDLE_DEBUG_{0}\"", name);
  }
  setenv("SHELL", "/bin/sh", 1);
  add(wrapper);
  add("set follow-fork-mode child");
  add("handle SIGSEGV SIGBUS SIGFPE SIGILL SIGABRT nostop noprint pass");
  add("set print thread-events off");
  add("run");
  add("backtrace");
  command.insert(command.end(), {"--args", program.path()});
  command.insert(command.end(), arguments.begin() + 1, arguments.end());
  execute(command);
}

[[noreturn]] void become_worker(const Program& program, const std::vector<std::string>& arguments,
                                const Job& job, ProcessIo io, int errors) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // Globals then lie where they did last time. Containers often forbid this, and we do without.
  personality(ADDR_NO_RANDOMIZE);
  if (io.debugger) start_debugger(program, arguments, job);
  std::signal(SIGINT, SIG_IGN);  // Ctrl-C is for `heddle`, which writes the reports.
  std::signal(SIGPIPE, SIG_IGN);
  if (!io.real_input_and_files) open_as(STDIN_FILENO, program.input_path(), O_RDONLY);
  if (!io.shows_output) {
    open_as(STDOUT_FILENO, "/dev/null", O_WRONLY);
    dup2(errors, STDERR_FILENO);
  }
  for (const auto& [name, value] : environment_for(job)) setenv(name.c_str(), value.c_str(), 1);
  execute(arguments, program.path().c_str());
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

WorkerProcess::WorkerProcess(const Program& program, const std::vector<std::string>& arguments,
                             Job job, const StatusPage& status, ProcessIo io)
    : errors_(checked(memfd_create("errors", MFD_CLOEXEC), "memfd_create")),
      has_debugger_(io.debugger) {
  if (!io.real_input_and_files) {
    folder_ = std::make_unique<TemporaryFolder>();
    fs::create_directory(folder_->path() / "tmp");
    job.private_folder = folder_->path();
  }
  job.hides_errors = !io.shows_output;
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
      become_worker(program, arguments, job, io, errors_.get());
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
