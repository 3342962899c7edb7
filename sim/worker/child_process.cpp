#include "sim/worker/child_process.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "sim/base/system_call.hpp"
#include "sim/core/outcome.hpp"
#include "sim/core/timeline.hpp"
#include "sim/host/files.hpp"
#include "sim/host/fill.hpp"
#include "sim/host/memory.hpp"
#include "sim/host/pipes.hpp"
#include "sim/host/processes.hpp"
#include "sim/host/thread.hpp"
#include "sim/process/heap.hpp"
#include "sim/worker/after_fork.hpp"
#include "sim/worker/results.hpp"

namespace heddle::sim::worker {
namespace {

struct Children {
  Link* link = nullptr;
  // Of the child that is running now, if one is.
  pid_t real_id = 0;
  int socket = -1;
};

// Sends a message up the link, and waits for the answer.
std::string ask_upwards(const Message& message) {
  Link& link = *state<Children>().link;
  const PersistentScope persistent;  // The channel's buffer outlives the execution.
  link.send(message);
  const std::optional<std::string> answer = link.channel.wait_for_line();
  if (!answer) _exit(3);
  const PersistentScope rolled_back(false);
  return std::string(*answer);
}

// The child's chooser.
class AskParent final : public Chooser {
 public:
  // The parent knows nothing of these agents, so it picks a number. 0 is the ordinary pick.
  Agent& pick(std::span<Agent* const> candidates, const Agent& last) override {
    const auto ordinary =
        std::ranges::find(candidates, &scheduler().ordinary_pick(candidates, last));
    const uint32_t distance = choose(Choice::kWaiter, candidates.size(), 0);
    return *candidates[(ordinary - candidates.begin() + distance) % candidates.size()];
  }

  uint32_t choose(Choice choice, uint32_t options, Address subject) override {
    // These mean something only together with what the search sees of the same process.
    if (choice == Choice::kRacyAccess || choice == Choice::kFill || choice == Choice::kLongStall) {
      return 0;
    }
    return std::stoul(
        ask_upwards({.type = Message::Type::kChoice,
                     .choice = ChildChoice{static_cast<uint8_t>(choice), options, subject}}));
  }
};

[[noreturn]] void tell_parent_and_exit(std::optional<int> wait_status) {
  ChildEnd end = {
      wait_status,           outcome().findings,    outcome().notes,          scheduler().now(),
      host::changed_files(), host::access_digest(), host::fill_counts().reads};
  for (RecordedFinding& finding : end.findings) locate(finding);
  state<Children>().link->send({.type = Message::Type::kChildEnd, .child_end = std::move(end)});
  _exit(0);
}

void enter_child(int id, int socket) {
  settle_after_fork();
  own_heap::share_persistent(false);
  detach_from_results();
  const Link& link = *state<Children>().link;
  dup2(socket, link.channel.descriptor());
  close(socket);
  link.own->process = getpid();
  host::become_child(id, [](int wait_status) { tell_parent_and_exit(wait_status); });
  prepare_child_world();
}

void stop_child() {
  Children& children = state<Children>();
  if (children.real_id == 0) return;
  const pid_t child = std::exchange(children.real_id, 0);
  kill(child, SIGKILL);
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  close(children.socket);
  children.link->own->process = getpid();
}

// Answers the child until it has ended. Nothing if it was killed from outside.
std::optional<ChildEnd> serve_child() {
  Channel channel(state<Children>().socket);
  while (const std::optional<std::string> line = channel.wait_for_line()) {
    Message message = decode_message(*line);
    if (message.child_end) return std::move(message.child_end);
    if (const std::optional<ChildChoice>& asked = message.choice) {
      channel.send(std::to_string(
          scheduler().choose(static_cast<Choice>(asked->kind), asked->options, asked->subject)));
    } else {
      channel.send(ask_upwards(message));
    }
  }
  return std::nullopt;
}

// The child's finding as one of the parent's execution.
RawFinding adopted(RawFinding finding) {
  for (Party& party : finding.parties) {
    party.who += " of a child process";
    party.agent.reset();
    party.awaited.clear();
  }
  const bool hangs = finding.kind() == Kind::kDeadlock || finding.kind() == Kind::kLivelock;
  if (hangs && finding.cause != Cause::kLockCycle) {
    finding.cause = Cause::kRefusedProcessCall;
    finding.message =
        "Heddle does not model a child process that waits for its parent, so it cannot judge this "
        "program. This child waits for that, or for ever.";
  }
  finding.parties.push_back(party(host::self(), Role::kContext, "started it", sites().here()));
  return finding;
}

void take_over(int id, ChildEnd end) {
  host::adopt_changed_files(end.changed_files);
  host::add_to_access_digest(end.access_digest);
  host::adopt_suspect_reads(end.suspect_reads);
  for (const std::string& text : end.notes) note(text);
  for (RecordedFinding& finding : end.findings) {
    if (!end.wait_status && &finding == &end.findings.back()) {
      report_and_stop(adopted(std::move(finding)));
    }
    report(adopted(std::move(finding)));
  }
  if (!end.wait_status) {
    refuse(Cause::kRefusedProcessCall, "the end of a child process in an ignored finding");
  }
  host::add_ended_child(id, *end.wait_status, end.time);
  host::wake_descriptor_waiters();  // The child may have used their pipes.
}

[[noreturn]] void report_lost(const std::string& what) {
  report_and_stop({Cause::kExecutionLost,
                   fmt::format("A child process {}. The machine may have run out of memory.", what),
                   {party(host::self(), Role::kActs, "starts it", sites().here())}});
}

}  // namespace

void allow_children(Link& link) {
  state<Children>().link = &link;
}

int start_child() {
  scheduler().point({"start a process"});
  if (host::has_shared_mapping()) {
    refuse(Cause::kRefusedProcessCall, "a child process that shares memory with its parent");
  }
  controller::will_do_irreversibly();
  note("Each child process ran to its end before its parent went on. No other order was tried.");
  const int id = host::next_child_id();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) report_lost("could not be started");
  // Untraced, so that a debugger stays with the parent.
  const long child = system_call(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0);
  if (child == 0) {
    close(ends[0]);
    enter_child(id, ends[1]);
    return 0;
  }
  close(ends[1]);
  if (child < 0) report_lost("could not be started");
  state<Children>().real_id = static_cast<pid_t>(child);
  state<Children>().socket = ends[0];
  std::optional<ChildEnd> end = serve_child();
  stop_child();
  if (!end) report_lost("was killed from outside");
  take_over(id, std::move(*end));
  return id;
}

void prepare_child_world() {
  outcome() = {};
  world().settings.ignore(Kind::kCrash);
  timeline::stop();
  controller::announce_remapping(false);
  scheduler().set_chooser(new AskParent());
}

void end_child_processes() {
  stop_child();
  if (host::is_child_process()) tell_parent_and_exit(std::nullopt);
}

}  // namespace heddle::sim::worker
