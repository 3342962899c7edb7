#include "sim/cli/outputs.hpp"

#include <fmt/core.h>

#include <set>

#include "sim/base/units.hpp"
#include "sim/cli/files.hpp"
#include "sim/cli/progress.hpp"
#include "sim/report/formats/formats.hpp"
#include "sim/report/json.hpp"
#include "sim/report/text.hpp"

namespace heddle::sim {
namespace {

void print_report(const Report& report, const Options& options) {
  // Under `run`, standard output is the program's, and a pass needs no words.
  const bool is_run = options.command == Command::kRun;
  if (is_run && report.passed() && report.notes.empty()) return;
  std::FILE* stream = is_run ? stderr : stdout;
  const char* no_colour = std::getenv("NO_COLOR");
  // mpirun gives each process a terminal, even if its own output is a log.
  const bool colour = is_terminal(fileno(stream)) && !options.is_launched &&
                      (no_colour == nullptr || *no_colour == '\0');
  std::fputs(to_text(report, {.colour = colour, .excerpts = true}).c_str(), stream);
  std::fflush(stream);
}

}  // namespace

void require_usable_outputs(Options options) {
  namespace fs = std::filesystem;
  std::set<fs::path> taken;
  std::error_code error;
  for (const std::string* path : options.outputs.named()) {
    require_writable(*path);
    if (path->starts_with("/dev/")) continue;
    if (!options.program.empty() && fs::equivalent(*path, options.program[0], error)) {
      throw InputError(fmt::format("a report would overwrite the program, {}", *path));
    }
    if (!taken.insert(fs::weakly_canonical(fs::absolute(*path), error)).second) {
      throw InputError(fmt::format("{} is named for two reports. Give each its own file", *path));
    }
  }
}

void write_report(const Report& report, const Options& options) {
  print_report(report, options);
  const Outputs& outputs = options.outputs;
  if (!outputs.json.empty()) write_file(outputs.json, to_json(report));
  if (!outputs.junit.empty()) write_file(outputs.junit, to_junit(report));
  if (!outputs.suppressions.empty()) {
    std::error_code error;
    const bool exists = std::filesystem::is_regular_file(outputs.suppressions, error);
    const std::string old = exists ? read_text_file(outputs.suppressions) : "";
    write_file(outputs.suppressions, baseline_of(report, options.suppressions, old));
  }
}

void write_views(const Report& report, const Timeline& timeline, const Outputs& outputs) {
  if (!outputs.html.empty()) write_file(outputs.html, to_html(report, timeline));
  if (!outputs.perfetto.empty()) write_file(outputs.perfetto, to_perfetto(timeline));
  if (!outputs.memory_snapshot.empty()) {
    write_file(outputs.memory_snapshot, to_memory_snapshot(timeline));
  }
}

}  // namespace heddle::sim
