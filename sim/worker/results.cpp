#include "sim/worker/results.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>

#include "sim/core/outcome.hpp"
#include "sim/host/descriptors.hpp"
#include "sim/host/exit.hpp"
#include "sim/host/files.hpp"
#include "sim/host/overlay.hpp"
#include "sim/host/processes.hpp"
#include "sim/host/thread.hpp"
#include "sim/process/heap.hpp"

namespace heddle::sim::worker {
namespace {

// It outlives every execution, in the persistent heap.
struct Collector {
  Link& link;
  ResultSources sources;
  // A file in memory that takes what is streamed. Its text ends at its position, which a checkpoint
  // restores along with the program's copy of the descriptor. So streaming ends no shared start.
  int stream = -1;
  // Most executions leave the same results, and asking costs more than many an execution.
  std::map<std::pair<int, std::vector<std::string>>, std::optional<RecordedFinding>> judgements;
  size_t remembered_bytes = 0;
};

struct Collection {
  Collector* collector = nullptr;
  bool has_opened_stream = false;
};

std::string read_result_file(const std::string& path) {
  const int file =
      open(host::redirect(AT_FDCWD, path.c_str(), host::FileUse::kRead, true).c_str(), O_RDONLY);
  std::string text;
  if (file < 0) return text;
  std::array<char, 4096> buffer;
  for (ssize_t count = 0; (count = read(file, buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), count);
  }
  close(file);
  return text;
}

std::string read_stream(int stream) {
  if (!state<Collection>().has_opened_stream) return "";
  std::string text(std::max<off_t>(0, lseek(stream, 0, SEEK_CUR)), '\0');
  text.resize(std::max<ssize_t>(0, pread(stream, text.data(), text.size(), 0)));
  return text;
}

std::optional<RecordedFinding> judgement_of(int exit_status) {
  Collector& collector = *state<Collection>().collector;
  std::pair<int, std::vector<std::string>> results = {exit_status, {}};
  std::vector<std::string>& texts = results.second;
  for (const std::string& path : collector.sources.files) texts.push_back(read_result_file(path));
  if (collector.stream >= 0) texts.push_back(read_stream(collector.stream));
  if (!collector.judgements.contains(results)) {
    const PersistentScope persistent;
    constexpr size_t kMostRememberedBytes = 1 << 20;
    if (collector.remembered_bytes > kMostRememberedBytes) {
      collector.judgements.clear();
      collector.remembered_bytes = 0;
    }
    collector.link.send({.type = Message::Type::kResults, .results = Results{texts, exit_status}});
    const std::optional<std::string> answer = collector.link.channel.wait_for_line();
    if (!answer) _exit(3);
    collector.judgements[results] = decode_message(*answer).judgement;
    for (const std::string& text : texts) collector.remembered_bytes += text.size();
  }
  return collector.judgements.at(results);
}

void judge_exit(int status, SiteId site) {
  std::optional<RecordedFinding> finding = judgement_of(status);
  if (!finding) return;
  if (is_obstacle(finding->kind())) {
    finding->parties = {party(host::self(), Role::kActs, "exits", site)};
  }
  report_and_stop(std::move(*finding));
}

}  // namespace

void collect_results(Link& link, const ResultSources& sources) {
  const PersistentScope persistent;
  auto* collector = new Collector{link, sources};
  if (!sources.host.empty()) {
    collector->stream = host::move_to_own_number(memfd_create("results", 0));
  }
  state<Collection>().collector = collector;
  host::set_exit_judge(judge_exit);
}

void detach_from_results() {
  const Collector* collector = state<Collection>().collector;
  if (collector == nullptr || collector->sources.files.empty()) return;
  for (const int descriptor : host::open_descriptors()) {
    const std::string place = host::path_of(descriptor);
    if (std::ranges::count(collector->sources.files, host::path_as_known(place)) == 0) continue;
    const int nothing = open("/dev/null", O_WRONLY);
    dup2(nothing, descriptor);
    close(nothing);
  }
}

bool is_result_host(std::string_view name) {
  const Collector* collector = state<Collection>().collector;
  return collector != nullptr && collector->stream >= 0 && name == collector->sources.host;
}

int open_result_stream() {
  controller::will_use_files();
  // A child that has started the program again must not write over its parent's results.
  if (host::is_child_process()) return open("/dev/null", O_WRONLY);
  Collection& collection = state<Collection>();
  const int stream = collection.collector->stream;
  if (!std::exchange(collection.has_opened_stream, true)) lseek(stream, 0, SEEK_SET);
  return dup(stream);
}

}  // namespace heddle::sim::worker
