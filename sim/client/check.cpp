// heddle::check, as linked into a test. It defines nothing of pthreads or CUDA, and finds the
// simulator through weak references that are null on a real machine.
#include "heddle/check.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <mutex>

#include "sim/protocol/check_hooks.hpp"
#include "sim/protocol/verdict.hpp"
#include "sim/report/json.hpp"

#pragma weak heddle_hook_explore
#pragma weak heddle_hook_fail

namespace heddle {
namespace {

std::mutex direct_mutex;
Report* direct_report = nullptr;

// As the options of `heddle check`, one a line, so that one parser judges both.
std::string to_arguments(const Options& options) {
  std::string text;
  const auto add = [&](const char* name, const std::string& value) {
    text += std::string("--") + name + "=" + value + "\n";
  };
  if (options.runs) add("runs", std::to_string(*options.runs));
  if (options.seconds) add("time", std::to_string(*options.seconds));
  if (options.seed) add("seed", std::to_string(*options.seed));
  if (options.strategy) add("strategy", *options.strategy);
  if (options.device_memory) add("device-memory", std::to_string(*options.device_memory));
  if (options.devices) add("devices", std::to_string(*options.devices));
  if (options.fail_allocations)
    add("fail-allocations", *options.fail_allocations ? "true" : "false");
  if (options.keep_going) add("keep-going", *options.keep_going ? "true" : "false");
  if (options.shrink) add("shrink", *options.shrink ? "true" : "false");
  for (const std::string& kind : options.ignore) add("ignore", kind);
  return text;
}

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

// A skip ends its execution as a finding does, and is none.
void settle_skips(Report& report) {
  const auto is_skip = [](const Finding& finding) {
    return finding.message.starts_with(detail::kSkippedItself);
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
  const std::lock_guard lock(direct_mutex);
  if (direct_report == nullptr) throw std::logic_error("heddle::fail outside a check: " + message);
  direct_report->findings.push_back(
      {.kind = "crash",
       .message = message,
       .execution = 1,
       .sites = {{.who = "the body", .what = "fails", .file = file, .line = line}}});
}

Report detail::explore(const Options& options, const std::function<void()>& body) {
  Report report = heddle_hook_explore == nullptr
                      ? run_directly(options, body)
                      : sim::report_from_json(
                            heddle_hook_explore(to_arguments(options).c_str(), run_body, &body));
  settle_skips(report);
  return report;
}

}  // namespace heddle
