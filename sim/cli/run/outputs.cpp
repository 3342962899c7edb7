#include "sim/cli/run/outputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "sim/base/input_error.hpp"
#include "sim/cli/files.hpp"
#include "sim/cli/installation.hpp"
#include "sim/cli/run/progress.hpp"
#include "sim/report/escape.hpp"
#include "sim/report/formats/formats.hpp"
#include "sim/report/json.hpp"
#include "sim/report/text.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;

void print_report(const Report& report, const Options& options) {
  // Under `run`, standard output is the program's, and a pass needs no words.
  const bool is_run = options.command == Command::kRun;
  if (is_run && report.passed() && report.notes.empty()) return;
  std::FILE* stream = is_run ? stderr : stdout;
  // mpirun gives each process a terminal, even if its own output is a log.
  const bool colour = is_terminal(fileno(stream)) && !options.is_launched &&
                      environment_variable("NO_COLOR").empty();
  std::fputs(to_text(report, {.colour = colour, .excerpts = true}).c_str(), stream);
  std::fflush(stream);
}

bool is_one_shard(const std::string& path) {
  try {
    const Report report = report_from_json(read_text_file(path));
    return report.campaign && report.campaign->covered.size() == 1;
  } catch (const InputError&) {
    return false;
  }
}

void require_no_loss(const std::string& output, const Options& options) {
  std::error_code error;
  const auto is_output = [&](const std::string& path) {
    return fs::equivalent(output, path, error);
  };
  const auto refuse = [&](const char* what) {
    throw InputError(
        fmt::format("a report would overwrite {}, {}. Name another file", what, output));
  };
  if (options.command == Command::kMerge) {
    // As in `heddle merge --json shard-*.json`.
    if (is_one_shard(output) && std::ranges::none_of(options.files, is_output)) {
      refuse("a shard that is not among those to merge");
    }
    return;
  }
  if (!options.program.empty() && is_output(options.program[0])) refuse("the program");
  if (std::ranges::any_of(options.files, is_output)) refuse("the replay file");
  if (output != options.outputs.suppressions &&
      std::ranges::any_of(options.suppressions.paths, is_output)) {
    refuse("the suppressions");
  }
}

// True also if the file was not asked for.
bool write_output(const std::string& path, const std::function<std::string()>& contents) {
  try {
    if (!path.empty()) write_file(path, contents());
    return true;
  } catch (const InputError& error) {
    std::fprintf(stderr, "heddle: %s.\n", printable_line(error.what()).c_str());
    return false;
  }
}

}  // namespace

void require_usable_outputs(Options options) {
  std::set<fs::path> taken;
  std::error_code error;
  for (const std::string* path : options.outputs.named()) {
    require_writable(*path);
    if (is_stream(*path)) continue;
    require_no_loss(*path, options);
    if (!taken.insert(fs::weakly_canonical(fs::absolute(*path), error)).second) {
      throw InputError(fmt::format("{} is named for two reports. Give each its own file", *path));
    }
  }
}

bool write_report(const Report& report, const Options& options) {
  print_report(report, options);
  const Outputs& outputs = options.outputs;
  bool is_written = write_output(outputs.json, [&] { return to_json(report); });
  is_written &= write_output(outputs.junit, [&] { return to_junit(report); });
  is_written &= write_output(outputs.suppressions, [&] {
    std::error_code error;
    const bool exists =
        !is_stream(outputs.suppressions) && fs::is_regular_file(outputs.suppressions, error);
    const std::string old = exists ? read_text_file(outputs.suppressions) : "";
    return baseline_of(report, options.suppressions, old);
  });
  return is_written;
}

bool write_views(const Report& report, const Timeline& timeline, const Outputs& outputs) {
  bool is_written = write_output(outputs.html, [&] { return to_html(report, timeline); });
  is_written &= write_output(outputs.perfetto, [&] { return to_perfetto(timeline); });
  is_written &= write_output(outputs.memory_snapshot, [&] { return to_memory_snapshot(timeline); });
  return is_written;
}

}  // namespace heddle::sim
