// JUnit's XML: a finding is a failure, and an obstacle an error.
#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "sim/report/escape.hpp"
#include "sim/report/formats/formats.hpp"
#include "sim/report/places.hpp"
#include "sim/report/text.hpp"
#include "sim/report/unseen.hpp"

namespace heddle::sim {
namespace {

constexpr std::string_view kShardProperty = R"(<property name="shard" value=")";

std::string attribute(std::string_view text) {
  return markup_escaped(printable_line(text));
}

// JUnit readers show only one element of a test case, so that element holds all its findings.
std::string element(const char* tag, const std::vector<Finding>& all, const std::string& test) {
  const auto first = std::ranges::find(all, test, &Finding::test);
  if (first == all.end()) return "";
  std::string text;
  for (const Finding& finding : all) {
    if (finding.test == test) text += to_text(finding, {.excerpts = true});
  }
  return fmt::format(
      "      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n", tag, attribute(first->kind),
      attribute(first->message.substr(0, first->message.find('\n'))), markup_escaped(text));
}

class Suite {
 public:
  Suite(const Report& report, std::string name) : report_(report), name_(std::move(name)) {}

  // A test with no name stands for the whole program.
  void add(const TestResult& test) {
    std::string body = element("failure", report_.findings, test.name);
    if (!body.empty()) {
      ++failures_;
    } else if (body = element("error", report_.obstacles, test.name); !body.empty()) {
      ++errors_;
    } else if (test.verdict == Verdict::kSkipped) {
      ++skipped_;
      body = fmt::format("      <skipped message=\"{}\"/>\n", attribute(test.reason));
    }
    // Most readers show the output of a test case, and few show that of a suite.
    if (report_.tests.empty()) body += unseen_output("      ");
    ++tests_;
    const size_t dot = test.name.find('.');
    cases_ += fmt::format(
        "    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">\n{}    </testcase>\n",
        attribute(dot == std::string::npos ? "heddle" : test.name.substr(0, dot)),
        attribute(test.name.empty() ? name_ : test.name.substr(dot + 1)), test.seconds, body);
  }

  std::string text() const {
    const std::string counts = fmt::format(R"(tests="{}" failures="{}" errors="{}" time="{:.3f}")",
                                           tests_, failures_, errors_, report_.seconds);
    return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="heddle" {0}>
  <testsuite name="{1}" {0} skipped="{2}">
    <properties>
      <property name="seed" value="{3}"/>
      <property name="executions" value="{4}"/>
{6}    </properties>
{5}{7}  </testsuite>
</testsuites>
)",
                       counts, attribute(name_), skipped_, attribute(report_.seed),
                       report_.executions, cases_, more_properties(),
                       report_.tests.empty() ? "" : unseen_output("    "));
  }

 private:
  std::string more_properties() const {
    std::string text;
    if (const auto& campaign = report_.campaign; campaign && campaign->covered.size() == 1) {
      text = fmt::format("      {}{}/{}\"/>\n", kShardProperty, campaign->covered[0],
                         campaign->shards);
    }
    for (const std::string& line : describe_unseen(report_)) {
      text += fmt::format("      <property name=\"unseen\" value=\"{}\"/>\n", attribute(line));
    }
    return text;
  }

  std::string unseen_output(const char* indent) const {
    std::string text;
    for (const std::string& line : describe_unseen(report_)) text += "unseen: " + line + "\n";
    if (text.empty()) return "";
    return fmt::format("{}<system-out>{}</system-out>\n", indent, markup_escaped(text));
  }

  const Report& report_;
  std::string name_;
  std::string cases_;
  int tests_ = 0;
  int failures_ = 0;
  int errors_ = 0;
  int skipped_ = 0;
};

}  // namespace

std::string to_junit(const Report& report) {
  Suite suite(report, program_name(report));
  for (const TestResult& test : report.tests) suite.add(test);
  const auto is_of_no_test = [](const Finding& finding) { return finding.test.empty(); };
  if (report.tests.empty() || std::ranges::any_of(report.findings, is_of_no_test) ||
      std::ranges::any_of(report.obstacles, is_of_no_test)) {
    suite.add({.seconds = report.tests.empty() ? report.seconds : 0});
  }
  return suite.text();
}

std::optional<Campaign> campaign_in_junit(const std::string& text) {
  const size_t start = text.find(kShardProperty);
  if (start == std::string::npos) return std::nullopt;
  std::istringstream value(text.substr(start + kShardProperty.size()));
  Campaign campaign = {.covered = {0}};
  char slash = 0;
  if (!(value >> campaign.covered[0] >> slash >> campaign.shards)) return std::nullopt;
  return campaign;
}

}  // namespace heddle::sim
