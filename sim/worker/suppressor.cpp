#include "sim/worker/suppressor.hpp"

#include <unistd.h>

#include <map>

#include "sim/core/outcome.hpp"
#include "sim/core/world.hpp"
#include "sim/process/heap.hpp"

namespace heddle::sim {
namespace {

struct Questions {
  Link* link = nullptr;
  std::map<std::pair<Kind, std::vector<SiteId>>, bool> answers;
};

bool ask_whether_hidden(const RawFinding& finding) {
  Link& link = *state<Questions>().link;
  const PersistentScope persistent;  // The channel's buffer outlives the execution.
  RecordedFinding question = {finding};
  locate(question);
  link.send({.type = Message::Type::kQuestion, .question = std::move(question)});
  const std::optional<std::string> answer = link.channel.wait_for_line();
  if (!answer) _exit(3);
  return *answer == kHideAnswer;
}

// Answers are remembered, since a loop may repeat the mistake a million times.
bool is_hidden(const RawFinding& finding) {
  std::vector<SiteId> places;
  places.reserve(finding.parties.size());
  for (const Party& party : finding.parties) places.push_back(party.site);
  const auto [answer, is_new] =
      state<Questions>().answers.try_emplace({finding.kind(), std::move(places)});
  if (is_new) answer->second = ask_whether_hidden(finding);
  return answer->second;
}

}  // namespace

void ask_about_findings(Link& link) {
  state<Questions>().link = &link;
  set_suppressor(is_hidden);
}

}  // namespace heddle::sim
