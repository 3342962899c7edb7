#include "sim/worker/suppressor.hpp"

#include <unistd.h>

#include <map>

#include "sim/core/outcome.hpp"
#include "sim/process/heap.hpp"

namespace heddle::sim {
namespace {

constinit Link* link_for_questions = nullptr;

bool ask_whether_hidden(const RawFinding& finding) {
  const PersistentScope persistent;  // The channel's buffer is.
  RecordedFinding question = {finding};
  locate(question);
  link_for_questions->send({.type = Message::Type::kQuestion, .question = std::move(question)});
  const std::optional<std::string> answer = link_for_questions->channel.wait_for_line();
  if (!answer) _exit(3);
  return *answer == kHideAnswer;
}

// A loop may repeat the mistake a million times.
bool is_hidden(const RawFinding& finding) {
  static auto* const answers = new std::map<std::pair<Kind, std::vector<SiteId>>, bool>();
  std::vector<SiteId> places;
  places.reserve(finding.parties.size());
  for (const Party& party : finding.parties) places.push_back(party.site);
  const auto [answer, is_new] = answers->try_emplace({finding.kind(), std::move(places)});
  if (is_new) answer->second = ask_whether_hidden(finding);
  return answer->second;
}

}  // namespace

void ask_about_findings(Link& link) {
  link_for_questions = &link;
  set_suppressor(is_hidden);
}

}  // namespace heddle::sim
