#include "sim/search/suppressor.hpp"

#include <unistd.h>

#include <map>

#include "sim/core/heap.hpp"
#include "sim/core/outcome.hpp"

namespace heddle::sim {
namespace {

constinit Link* link_for_questions = nullptr;

bool ask_whether_hidden(const RawFinding& finding) {
  const LastingScope lasting;  // The channel's buffer is.
  link_for_questions->send({.type = Message::Type::kQuestion, .question = finding_of(finding)});
  const std::optional<std::string> answer = link_for_questions->channel.wait_for_line();
  if (!answer) _exit(3);
  return *answer == kHideAnswer;
}

// A loop may repeat the mistake a million times.
bool is_hidden(const RawFinding& finding) {
  static auto* const answers = new std::map<std::pair<Kind, std::vector<SiteId>>, bool>();
  std::vector<SiteId> places;
  places.reserve(finding.witnesses.size());
  for (const Witness& witness : finding.witnesses) places.push_back(witness.site);
  const auto [answer, is_new] = answers->try_emplace({finding.kind, std::move(places)});
  if (is_new) answer->second = ask_whether_hidden(finding);
  return answer->second;
}

}  // namespace

void ask_about_findings(Link& link) {
  link_for_questions = &link;
  set_suppressor(is_hidden);
}

}  // namespace heddle::sim
