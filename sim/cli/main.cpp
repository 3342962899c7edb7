// The `heddle` command: it reads the command line, runs one command, and gives the exit status.
#include <fmt/core.h>

#include <csignal>
#include <random>

#include "sim/base/input_error.hpp"
#include "sim/cli/build/cmake_command.hpp"
#include "sim/cli/build/compilers.hpp"
#include "sim/cli/command_line.hpp"
#include "sim/cli/doctor/doctor_command.hpp"
#include "sim/cli/doctor/modelled.hpp"
#include "sim/cli/installation.hpp"
#include "sim/cli/run/advice.hpp"
#include "sim/cli/run/fit_command.hpp"
#include "sim/cli/run/interrupts.hpp"
#include "sim/cli/run/launcher.hpp"
#include "sim/cli/run/outputs.hpp"
#include "sim/cli/run/shard_files.hpp"
#include "sim/cli/run/single_run.hpp"
#include "sim/cli/test/test_command.hpp"
#include "sim/cli/test/test_judge.hpp"
#include "sim/report/escape.hpp"
#include "sim/report/json.hpp"
#include "sim/report/merge.hpp"

namespace heddle::sim {
namespace {

constexpr int kFinding = 1;
constexpr int kBadInput = 2;
constexpr int kInconclusive = 3;

Program program_of(const Options& options) {
  if (options.program.empty())
    throw InputError("name the program after --, as in: heddle check -- ./app");
  Program program(options.program[0]);
  if (options.input) {
    program.add_input(*options.input);
  } else if (options.command != Command::kRun && !options.debug) {
    program.keep_input();
  }
  return program;
}

// A file that was not written changes only the status of a pass.
int status_of(const Report& report, bool is_written) {
  if (report.verdict == Verdict::kFail) return kFinding;
  if (!report.passed()) return kInconclusive;
  return is_written ? 0 : kBadInput;
}

bool write_timeline(const Report& report, const std::optional<Timeline>& timeline,
                    const Outputs& outputs) {
  if (!timeline)
    fmt::print(stderr, "heddle: no execution was recorded, so the timeline is empty.\n");
  return write_views(report, timeline.value_or(Timeline()), outputs);
}

// The verdict is in by now, and must stand even if the program cannot be run once more.
std::optional<Timeline> try_to_record_timeline(const Report& report, const Options& options,
                                               const Program& program) {
  try {
    return record_timeline(report, options, program);
  } catch (const std::exception& error) {
    fmt::print(stderr, "heddle: {}\n", printable_line(error.what()));
    return std::nullopt;
  }
}

bool write_report_of_shard(const Report& report, Options& options) {
  const Descriptor lock = avoid_files_of_other_shards(options);
  return write_report(report, options);
}

Report explore(const Options& options, const Program& program, uint64_t seed) {
  if (options.command == Command::kTest) return explore_tests(options, program, seed);
  if (options.command == Command::kFit) return fit(options, program, seed);
  Symbolizer symbolizer(program.path());
  return Session(options, program, symbolizer).explore(seed);
}

int run_search(Options options) {
  join_campaign(options);
  require_usable_outputs(options);
  const Program program = program_of(options);
  if (options.seed.empty()) options.seed = std::to_string(std::random_device()());
  const Recording recording = parse_recording(options.seed);
  if (recording.script)
    throw InputError("that seed names one execution: give it to `heddle replay`");
  fmt::print("seed {}\n", printable_line(options.seed));
  const Share& share = options.share;
  if (share.count > 1) fmt::print("shard {}/{}\n", share.index, share.count);
  std::fflush(stdout);
  Report report = explore(options, program, recording.root);
  report.program = options.program;
  report.options = spell_options(options, Scope::kMachine);
  add_advice(report, options, program);
  if (share.count > 1) report.campaign = {share.count, {share.index}};
  bool is_written = write_report_of_shard(report, options);
  if (options.outputs.need_timeline()) {
    is_written &=
        write_timeline(report, try_to_record_timeline(report, options, program), options.outputs);
  }
  return status_of(report, is_written);
}

void go_to_directory(Options& options) {
  for (std::string* path : options.outputs.named()) *path = std::filesystem::absolute(*path);
  fmt::print(stderr, "heddle: going to {}, where this was recorded.\n",
             printable_line(options.directory));
  std::filesystem::current_path(options.directory);
}

int run_once(Options options, const std::vector<std::string>& arguments) {
  if (options.debug && !find_on_path("gdb")) throw InputError("--debug needs gdb. Install it");
  const Recording recording = recording_named(options, arguments);
  require_usable_outputs(options);
  if (!options.directory.empty()) go_to_directory(options);
  const Program program = program_of(options);
  if (options.command == Command::kReplay && !test_named_by(options).empty()) {
    framework_of(program).clean_environment();  // As `heddle test` did.
  }
  Symbolizer symbolizer(program.path());
  Session session(options, program, symbolizer);
  Report report =
      session.run_once(recording, {.shows_output = true,
                                   .real_input_and_files = options.command == Command::kRun,
                                   .debugger = options.debug});
  session.save_replays(report);
  report.program = options.program;
  report.options = spell_options(options, Scope::kMachine);
  bool is_written = write_report(report, options);
  if (options.outputs.need_timeline()) {
    is_written &= write_timeline(report, session.take_timeline(), options.outputs);
  }
  return status_of(report, is_written);
}

int run_merge(Options options) {
  options.files.insert(options.files.end(), options.program.begin(), options.program.end());
  require_usable_outputs(options);
  std::vector<NamedReport> parts;
  for (const std::string& file : options.files) {
    const std::string text = read_text_file(file);
    try {
      parts.push_back({file, report_from_json(text)});
    } catch (const InputError& error) {
      throw InputError(fmt::format("cannot merge {}: {}", file, error.what()));
    }
  }
  const Report report = merge(std::move(parts));
  bool is_written = write_report(report, options);
  is_written &= write_views(report, {}, options.outputs);
  return status_of(report, is_written);
}

int run_doctor(const Options& options) {
  if (options.lists_modelled) {
    fmt::print("{}", describe_modelled());
    return 0;
  }
  if (options.program.empty()) throw InputError("name the program, as in: heddle doctor ./app");
  const Diagnosis diagnosis = diagnose(options.program[0]);
  fmt::print("{}", to_text(diagnosis));
  return diagnosis.problems.empty() ? 0 : kInconclusive;
}

// `heddle nvcc` and its kin, whose arguments are another program's. Returns only after help.
int run_wrapper(const std::string& name, const std::vector<std::string>& arguments) {
  if (arguments.size() == 1 && (arguments[0] == "--help" || arguments[0] == "-h")) {
    fmt::print("{}", name == "cmake" ? kCmakeHelp : compiler_help(name));
    return 0;
  }
  if (name == "cmake") run_cmake(arguments);
  run_compiler(name, arguments);
}

int run(std::vector<std::string> arguments) {
  if (!arguments.empty() && arguments[0] == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  if (!arguments.empty() && (is_compiler(arguments[0]) || arguments[0] == "cmake")) {
    return run_wrapper(arguments[0], {arguments.begin() + 1, arguments.end()});
  }
  const Options options = parse_command_line(arguments);
  if (options.command == Command::kDoctor) return run_doctor(options);
  if (options.command == Command::kMerge) return run_merge(options);
  std::signal(SIGPIPE, SIG_IGN);
  if (options.debug) {
    std::signal(SIGINT, [](int /*signal*/) {});
  } else {
    catch_interrupts();
  }
  const bool is_single = options.command == Command::kRun || options.command == Command::kReplay;
  return is_single ? run_once(options, arguments) : run_search(options);
}

}  // namespace
}  // namespace heddle::sim

int main(int count, char** arguments) {
  using namespace heddle::sim;
  try {
    const std::string name = std::filesystem::path(arguments[0]).filename();
    if (const std::string tail = name.substr(name.rfind('-') + 1);
        name.starts_with("heddle-") && is_compiler(tail)) {
      run_compiler(tail, {arguments + 1, arguments + count});
    }
    return run({arguments + 1, arguments + count});
  } catch (const Finished&) {
    return 0;
  } catch (const InputError& error) {
    const std::string message = printable(error.what());
    fmt::print(stderr, "heddle: {}{}", message,
               message.ends_with('\n')  ? ""
               : message.ends_with('.') ? "\n"
                                        : ".\n");
    return kBadInput;
  } catch (const std::exception& error) {
    fmt::print(stderr, "heddle: cannot go on: {}\n", printable(error.what()));
    return kInconclusive;
  }
}
