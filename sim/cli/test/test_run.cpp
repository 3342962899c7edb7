#include "sim/cli/test/test_run.hpp"

#include <algorithm>

#include "sim/cli/run/session.hpp"
#include "sim/protocol/verdict.hpp"

namespace heddle::sim {

Report explore_test(Options options, const TestFramework& framework, const Program& program,
                    Symbolizer& symbolizer, uint64_t seed) {
  const Stopwatch stopwatch;
  // A shard with no execution would pass a test that it has never run.
  options.runs = std::max(options.runs, options.share.count);
  Session session(options, program, symbolizer);
  Report report;
  try {
    report = session.explore(seed);
  } catch (const BadCheckOption& error) {
    report = {.findings = {make_finding(Cause::kBadCheckOption, error.what())}};
  }
  std::optional<std::string> reason_to_skip = session.test_judge()->reason_to_skip();
  if (reason_to_skip) {
    std::erase_if(report.findings, [](const Finding& finding) {
      return has_cause(finding, Cause::kExpectedFindingMissing);
    });
  }
  for (Finding& finding : report.findings) {
    finding.test = options.test;
    if (!is_test_failure(finding)) continue;
    finding.output = framework.printed_by_test(std::move(finding.output),
                                               finding.sites.empty() ? 0 : finding.sites[0].line);
  }
  for (Finding& obstacle : report.obstacles) obstacle.test = options.test;
  report.verdict = verdict_of(report);
  if (report.verdict != Verdict::kPass) reason_to_skip.reset();
  report.seconds = stopwatch.seconds();
  report.tests = {{.name = options.test,
                   .verdict = reason_to_skip ? Verdict::kSkipped : report.verdict,
                   .reason = reason_to_skip.value_or(""),
                   .executions = report.executions,
                   .seconds = report.seconds}};
  return report;
}

}  // namespace heddle::sim
