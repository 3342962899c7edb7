// heddle::check, as linked into a test. It defines nothing of pthreads or CUDA, and finds the
// simulator through weak references that are null on a real machine.
#include "heddle/check.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <mutex>

#include "sim/client/arguments.hpp"
#include "sim/protocol/check_hooks.hpp"
#include "sim/protocol/finding.hpp"
#include "sim/protocol/verdict.hpp"
#include "sim/report/json.hpp"

#pragma weak heddle_hook_explore
#pragma weak heddle_hook_fail
#pragma weak heddle_hook_end_body

namespace heddle {
namespace {

// The report of the body that is running outside the simulator. Any of its threads may fail.
std::mutex direct_mutex;
Report* direct_report = nullptr;

bool has_gpu() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  if (driver == nullptr) return false;
  const auto initialize = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  const auto count_devices = reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuDeviceGetCount"));
  int devices = 0;
  return initialize != nullptr && count_devices != nullptr && initialize(0) == 0 &&
         count_devices(&devices) == 0 && devices > 0;
}

void run_body(const void* body) {
  try {
    (*static_cast<const std::function<void()>*>(body))();
  } catch (const std::exception& error) {
    fail(std::string("the body threw an exception: ") + error.what(), "", 0);
  } catch (...) {
    fail("the body threw an exception", "", 0);
  }
}

Report run_directly(const Options& options, const std::function<void()>& body) {
  if (options.needs_gpu && !has_gpu()) {
    return {.verdict = Verdict::kSkipped,
            .notes = {"There is no GPU here. Start this test with `heddle test` to simulate one."}};
  }
  Report report = {.executions = 1};
  const auto start = std::chrono::steady_clock::now();
  direct_report = &report;
  run_body(&body);
  const std::lock_guard lock(direct_mutex);
  direct_report = nullptr;
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  report.verdict = sim::verdict_of(report);
  return report;
}

// Outside the simulator the body goes on, as it does after a failed EXPECT.
void add_direct_finding(sim::Cause cause, const std::string& message, const char* file, int line) {
  const std::lock_guard lock(direct_mutex);
  if (direct_report == nullptr) throw std::logic_error("heddle::fail outside a check: " + message);
  Finding& finding = direct_report->findings.emplace_back(sim::make_finding(cause, message));
  finding.execution = 1;
  finding.sites = {{.who = "the body", .what = "fails", .file = file, .line = line}};
}

// GTEST_SKIP ends its execution by way of a finding. This turns that finding into a note.
void settle_skips(Report& report) {
  const auto is_skip = [](const Finding& finding) {
    return sim::has_cause(finding, sim::Cause::kCheckBodySkipped);
  };
  const auto skip = std::ranges::find_if(report.findings, is_skip);
  if (skip == report.findings.end()) return;
  report.notes.insert(report.notes.begin(), skip->message);
  std::erase_if(report.findings, is_skip);
  report.verdict = sim::verdict_of(report);
  if (report.passed()) report.verdict = Verdict::kSkipped;
}

}  // namespace

void fail(const std::string& message, const char* file, int line) {
  if (heddle_hook_fail != nullptr) heddle_hook_fail(message.c_str(), file, line);
  add_direct_finding(sim::Cause::kCheckBodyFailed, message, file, line);
}

void detail::end_body(const testing::TestPartResult& result) {
  const sim::Cause cause =
      result.skipped() ? sim::Cause::kCheckBodySkipped : sim::Cause::kTestAssertion;
  const std::string message =
      std::string(result.skipped() ? "the body skipped the test: " : "a test assertion failed: ") +
      result.message();
  const char* file = result.file_name() != nullptr ? result.file_name() : "";
  if (heddle_hook_end_body != nullptr) {
    heddle_hook_end_body(sim::name_of(cause).data(), message.c_str(), file, result.line_number());
  }
  add_direct_finding(cause, message, file, result.line_number());
}

bool detail::has_failed_assertion(const Report& report) {
  return std::ranges::any_of(report.findings, [](const Finding& finding) {
    return sim::has_cause(finding, sim::Cause::kTestAssertion);
  });
}

Report detail::explore(const Options& options, const std::function<void()>& body) {
  Report report = heddle_hook_explore == nullptr
                      ? run_directly(options, body)
                      : sim::report_from_json(heddle_hook_explore(
                            sim::client::to_arguments(options).c_str(), run_body, &body));
  settle_skips(report);
  return report;
}

}  // namespace heddle
