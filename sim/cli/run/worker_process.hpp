// The checked program, started with the simulator beneath it. It never outlives this object.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "sim/cli/files.hpp"
#include "sim/cli/run/descriptor.hpp"
#include "sim/cli/run/program.hpp"
#include "sim/protocol/channel.hpp"
#include "sim/protocol/messages.hpp"
#include "sim/protocol/status.hpp"

namespace heddle::sim {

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

// What a worker has of the world outside.
struct ProcessIo {
  bool shows_output = false;
  bool real_input_and_files = false;
  bool debugger = false;
};

class WorkerProcess {
 public:
  // `arguments` start with the program's name.
  WorkerProcess(const Program& program, const std::vector<std::string>& arguments, Job job,
                const StatusPage& status, ProcessIo io);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() { stop(); }

  Channel& channel() { return channel_; }

  // Kills it if it is still there, and returns its wait status.
  int stop();
  // What it wrote to standard error before the simulator took over: the loader's complaints.
  std::string early_errors() const;

 private:
  std::unique_ptr<TemporaryFolder> folder_;
  Descriptor socket_;
  Descriptor errors_;
  Channel channel_;
  pid_t process_ = 0;
  int status_ = 0;
  bool has_debugger_;
};

}  // namespace heddle::sim
