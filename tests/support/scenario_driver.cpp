#include "tests/support/scenario_driver.hpp"

#include <gmock/gmock.h>

#include <sstream>
#include <stdexcept>

namespace heddle::test {
namespace {

std::string outcome_of(const Result& result) {
  if (result.status == 0) return "pass";
  const auto& found = result.status == 1 ? result.report.findings : result.report.obstacles;
  return found.empty() ? "status " + std::to_string(result.status) : found[0].kind;
}

std::string text_of(const Finding& finding) {
  std::string text = finding.message;
  for (const Site& site : finding.sites) text += "\n" + site.who + " " + site.what;
  return text;
}

void expect_to_replay(const Finding& finding) {
  const Result again = replay(finding);
  ASSERT_EQ(again.status, 1) << again.output;
  EXPECT_EQ(again.report.findings.at(0).kind, finding.kind);
  EXPECT_EQ(again.report.findings.at(0).trace_hash, finding.trace_hash);
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const ListedScenario& scenario) {
  return out << scenario.name;
}

std::vector<ListedScenario> scenarios_of(const std::string& program, Start start) {
  const std::string path = test_program(program);
  const Result listing = start == Start::kDirectly ? run_command({path, "--list"})
                                                   : run_heddle({"run", "--", path, "--list"});
  std::vector<ListedScenario> scenarios;
  for (const std::string& line : split(listing.output, '\n')) {
    Words fields = split(line, '\t');
    fields.resize(3);
    const Words head = split(fields[0], ' ');
    if (head.size() != 2) continue;
    scenarios.push_back({head[0], {path, head[0]}, head[1], fields[1], split(fields[2], ' ')});
  }
  if (listing.status != 0 || scenarios.empty()) {
    throw std::runtime_error(program + " lists no scenarios:\n" + listing.output);
  }
  return scenarios;
}

ListedScenario with_bug(ListedScenario scenario) {
  scenario.command.emplace_back("bug");
  return scenario;
}

ListedScenario with_fix(ListedScenario scenario) {
  scenario.command.emplace_back("fixed");
  scenario.expected = "pass";
  return scenario;
}

Result check_scenario(const ListedScenario& scenario, const Words& options) {
  Words arguments = {"check"};
  for (const Words& part : {scenario.options, options, {"--"}, scenario.command}) {
    arguments.insert(arguments.end(), part.begin(), part.end());
  }
  return run_heddle(arguments);
}

Result expect_verdict(const ListedScenario& scenario, const Words& options) {
  Result result = check_scenario(scenario, options);
  SCOPED_TRACE(scenario.name + "\n" + result.output);
  EXPECT_THAT(outcome_of(result), testing::AnyOfArray(split(scenario.expected, '|')));
  if (result.status == 1) {
    const Finding& finding = result.report.findings.at(0);
    EXPECT_THAT(text_of(finding), testing::HasSubstr(scenario.words));
    expect_to_replay(finding);
  }
  return result;
}

Words split(const std::string& text, char separator) {
  Words words;
  std::istringstream in(text);
  for (std::string word; std::getline(in, word, separator);) words.push_back(word);
  return words;
}

}  // namespace heddle::test
