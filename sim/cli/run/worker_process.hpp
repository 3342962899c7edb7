// The checked program, started with the simulator beneath it. It never outlives this object.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "sim/cli/files.hpp"
#include "sim/cli/run/descriptor.hpp"
#include "sim/cli/run/program.hpp"
#include "sim/cli/run/query.hpp"
#include "sim/protocol/channel.hpp"
#include "sim/protocol/messages.hpp"
#include "sim/protocol/status.hpp"

namespace heddle::sim {

// The Status that the command shares with its workers.
class StatusPage {
 public:
  StatusPage();
  StatusPage(const StatusPage&) = delete;
  StatusPage& operator=(const StatusPage&) = delete;
  ~StatusPage();

  Status* operator->() const { return status_; }
  int descriptor() const { return file_.get(); }

 private:
  Descriptor file_;
  Status* status_;
};

// How a worker is connected to the user. By default it is not.
struct ProcessIo {
  bool shows_output = false;
  bool real_input_and_files = false;
  bool debugger = false;
};

// How to start a worker.
struct WorkerLaunch {
  const Program& program;
  std::vector<std::string> arguments;  // They begin with the program's name.
  Query query;
  ProcessIo io;
};

class WorkerProcess {
 public:
  WorkerProcess(const WorkerLaunch& launch, Job job, const StatusPage& status);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() { stop(); }

  Channel& channel() { return channel_; }

  // Kills it if it is still there, and returns its wait status.
  int stop();
  // What it wrote to standard error before the simulator took over: the loader's complaints.
  std::string early_errors() const;

 private:
  std::optional<TemporaryFolder> folder_;
  Descriptor socket_;
  Descriptor errors_;
  Channel channel_;
  pid_t process_ = 0;
  int status_ = 0;
  bool has_debugger_;
};

}  // namespace heddle::sim
