#include "sim/worker/worker.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>

#include "sim/base/assert.hpp"
#include "sim/base/random.hpp"
#include "sim/core/outcome.hpp"
#include "sim/core/timeline.hpp"
#include "sim/core/world.hpp"
#include "sim/host/descriptors.hpp"
#include "sim/host/exit.hpp"
#include "sim/host/fill.hpp"
#include "sim/host/input.hpp"
#include "sim/host/memory.hpp"
#include "sim/host/moved_paths.hpp"
#include "sim/host/processes.hpp"
#include "sim/process/address_map.hpp"
#include "sim/process/controller.hpp"
#include "sim/process/heap.hpp"
#include "sim/process/write_guard.hpp"
#include "sim/worker/child_process.hpp"
#include "sim/worker/exploration.hpp"
#include "sim/worker/observations.hpp"
#include "sim/worker/restart.hpp"
#include "sim/worker/results.hpp"
#include "sim/worker/suppressor.hpp"

namespace heddle::sim::worker {
namespace {

using controller::Request;

constexpr size_t kLongestListing = 16 << 20;  // A printed list of tests must arrive whole.

struct Worker {
  Link link;
  Job job;
  std::string report;  // Of the last heddle::check.
  std::map<std::string, host::KeptInput> inputs;
  std::unique_ptr<OutputRedirect> output;
  std::unique_ptr<Chooser> chooser;
  Execution execution;  // Of a job that has only one.
  Recorder recorder{execution};
};

// The process's one link to `heddle`. It outlives every execution, in the persistent heap.
constinit Worker* worker = nullptr;

// The call of heddle::check that the program is making.
struct CheckCall {
  const char* options = nullptr;
  bool in_body = false;
};

[[noreturn]] void give_up(std::string_view message) {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(3);
}

std::string receive() {
  std::optional<std::string> line = worker->link.channel.wait_for_line();
  if (!line) _exit(3);
  return std::move(*line);
}

const host::KeptInput& ask_for_input(const std::string& source) {
  const PersistentScope persistent;
  if (const auto known = worker->inputs.find(source); known != worker->inputs.end()) {
    return known->second;
  }
  worker->link.send({.type = Message::Type::kInput, .text = source});
  const Message answer = decode_message(receive());
  host::KeptInput& kept = worker->inputs[source];
  (answer.type == Message::Type::kInput ? kept.path : kept.refusal) = answer.text;
  return kept;
}

void serve_check() {
  Link& link = worker->link;
  fflush(stdout);
  link.send({.type = Message::Type::kCheck, .text = state<CheckCall>().options});
  Job job = decode_job(receive());
  ++link.checks_served;
  const auto prepare = [settings = job.settings, debug = job.debug, records = job.timeline,
                        number = link.checks_served] {
    const PersistentScope rolled_back(false);
    world().settings = settings;
    outcome() = {.traps = debug};
    if (!records) timeline::stop();
    // How much the test has computed so far depends on earlier reports, which hold real times.
    scheduler().restart_trace_hash(scramble(number));
    host::restart_access_count();
    begin_observations(worker->link);
    host::set_exit_judge(nullptr);  // The results are the whole test's, and not the body's.
    state<CheckCall>().in_body = true;
  };
  std::make_unique<Exploration>(link, std::move(job), true,
                                ProcessRunner::Hooks{.prepare = prepare})
      ->run();
  worker->report = receive();
}

// Sends the result of an execution that ran with no checkpoint behind it.
void report_only_execution() {
  fflush(stdout);
  Execution& execution = worker->execution;
  execution.collect();
  check_script_held(worker->job, execution);
  const Link& link = worker->link;
  const std::string output = worker->output ? worker->output->tail() : "";
  for (const std::string& note : execution.notes) {
    link.send({.type = Message::Type::kNote, .text = note});
  }
  if (!execution.findings.empty()) {
    for (RecordedFinding& finding : execution.findings) finding.output = output;
    link.send(failure_message(execution, 0, worker->job.single));
  }
  if (execution.timeline) {
    link.send({.type = Message::Type::kTimeline, .timeline = std::move(execution.timeline)});
  }
  if (worker->output) {
    link.send({.type = Message::Type::kOutput, .text = worker->output->tail(kLongestListing)});
  }
  link.own->statistics = execution.statistics;
  link.own->executions = 1;
  link.send({.type = Message::Type::kDone});
}

void control(Request first) {
  const Job& job = worker->job;
  if (first == Request::kPaused && job.may_exec) keep_start();
  if (first == Request::kEnded) {
    report_only_execution();  // It ended in a library's constructor.
  } else if (job.single) {
    worker->chooser = make_single_chooser(job);
    worker->recorder.reset(*worker->chooser,
                           {.log_steps = true, .expected_steps = job.expected_steps});
    scheduler().set_chooser(&worker->recorder);
    if (job.script) host::choose_fill();
    finish_execution(serve_check);
    report_only_execution();
  } else {
    std::make_unique<Exploration>(worker->link, job, false,
                                  ProcessRunner::Hooks{.serve_check = serve_check})
        ->run();
  }
  _exit(0);
}

}  // namespace

void require_address_space() {
  if (address_map::reserve()) return;
  give_up(
      "heddle: the system refuses to reserve 64 TiB of address space, which takes no memory. Lift "
      "`ulimit -v`, and do not set vm.overcommit_memory to 2.\n");
}

void connect() {
  const PersistentScope persistent;
  const char* descriptors = getenv(kChannelVariable);
  if (descriptors == nullptr) give_up("heddle: only the heddle command may load the simulator.\n");
  char* comma = nullptr;
  worker = new Worker{.link = {Channel(static_cast<int>(std::strtol(descriptors, &comma, 10)))}};
  worker->job = decode_job(receive());
  const Job& job = worker->job;
  Link& link = worker->link;
  link.status =
      static_cast<Status*>(mmap(nullptr, sizeof(Status), PROT_READ | PROT_WRITE, MAP_SHARED,
                                static_cast<int>(std::strtol(comma + 1, nullptr, 10)), 0));
  link.own = &link.status->workers[job.worker];
  link.own->process = getpid();
  link.send({.type = Message::Type::kHello});
  if (job.hides_errors) {
    complain_to(fcntl(STDERR_FILENO, F_DUPFD, host::kFirstOwnDescriptor));
    dup2(STDOUT_FILENO, STDERR_FILENO);
  }
  if (job.single && job.capture_output) worker->output = std::make_unique<OutputRedirect>(true);

  const PersistentScope rolled_back(false);
  world().settings = job.settings;
  outcome().traps = job.debug && job.script;
  begin_observations(link);
  host::set_moved_paths(job.moved_paths);
  if (job.has_suppressions) ask_about_findings(link);
  sites().set_detailed(job.single || may_go_on_after_findings());
  if (job.timeline) timeline::start();
  scheduler().set_pulse(&link.own->pulse);
  if (!job.private_folder.empty()) host::keep_files_in(job.private_folder);
  if (!job.result_sources.empty()) collect_results(link, job.result_sources);
  allow_children(link);
  host::set_input_keeper(ask_for_input);
  host::adopt_inherited_descriptors();
  if (!job.private_folder.empty()) forbid_writes_outside(job.private_folder);
  fix_stream_buffers();
  controller::start(control);
}

void begin() {
  if (host::is_child_process()) return;  // A library's constructor has forked.
  controller::request(Request::kPaused);
}

const char* explore_from_here(const char* options) {
  if (state<CheckCall>().in_body) {
    refuse(Cause::kNestedCheck, "heddle::check inside the body of another");
  }
  if (!address_map::kStacks.contains(reinterpret_cast<Address>(&options))) {
    refuse(Cause::kCheckInConstructor, "heddle::check in a library's constructor");
  }
  if (host::is_child_process()) refuse(Cause::kNestedCheck, "heddle::check in a child process");
  state<CheckCall>().options = options;
  controller::request(Request::kNested);
  return state<CheckCall>().in_body ? nullptr : worker->report.c_str();
}

}  // namespace heddle::sim::worker
