// The heddle command.
#include <fmt/core.h>

#include <csignal>
#include <random>

#include "sim/base/units.hpp"
#include "sim/cli/compilers.hpp"
#include "sim/cli/doctor_command.hpp"
#include "sim/cli/fit_command.hpp"
#include "sim/cli/installation.hpp"
#include "sim/cli/progress.hpp"
#include "sim/cli/replay_file.hpp"
#include "sim/cli/session.hpp"
#include "sim/cli/test_command.hpp"
#include "sim/report/escape.hpp"
#include "sim/report/json.hpp"
#include "sim/report/text.hpp"

namespace heddle::sim {
namespace {

constexpr int kFinding = 1;
constexpr int kBadInput = 2;
constexpr int kInconclusive = 3;

Program program_of(const Options& options) {
  if (options.program.empty())
    throw InputError("name the program after --, as in: heddle check -- ./app");
  Program program(options.program[0]);
  if (options.command != Command::kRun && !options.debug) program.keep_input();
  return program;
}

Report search(Options options) {
  const Program program = program_of(options);
  if (options.seed.empty()) options.seed = std::to_string(std::random_device()());
  const Recording recording = parse_recording(options.seed);
  if (recording.script)
    throw InputError("that seed names one execution: give it to `heddle replay`");
  fmt::print("seed {}\n", printable_line(options.seed));
  std::fflush(stdout);
  if (options.command == Command::kTest) return explore_tests(options, program, recording.root);
  if (options.command == Command::kFit) return fit(options, program, recording.root);
  Symbolizer symbolizer(program.path());
  return Session(options, program, symbolizer).explore(recording.root);
}

// The command line goes on top of what the file says, so it can name another build of the program.
Recording load_replay(Options& options, const std::vector<std::string>& arguments) {
  if (options.files.size() > 1 || !options.seed.empty()) {
    throw InputError("give one replay file, or else --seed and the program after --");
  }
  const std::string text = read_text_file(options.files[0]);
  try {
    ReplayFile file = replay_from_json(text);
    with_arguments({}, file.options);  // Only options, and good ones.
    file.options.insert(file.options.begin(), "replay");
    file.options.insert(file.options.end(), arguments.begin() + 1, arguments.end());
    options = parse_command_line(file.options);
    options.seed = file.seed;
    if (options.program.empty()) {
      options.program = file.program;
      std::error_code error;
      const std::filesystem::path there = std::filesystem::path(file.directory) / file.program[0];
      if (!std::filesystem::exists(file.program[0], error) &&
          std::filesystem::exists(there, error)) {
        options.program[0] = there;
      }
    }
    Recording recording = parse_recording(file.seed);
    recording.steps = std::move(file.steps);
    return recording;
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot replay {}: {}", options.files[0], error.what()));
  }
}

Report run_once(Options options, const std::vector<std::string>& arguments) {
  const bool is_replay = options.command == Command::kReplay;
  if (is_replay && options.files.empty() && options.seed.empty()) {
    throw InputError("give --seed or a replay file. Each finding's report has the command");
  }
  if (options.debug && !find_on_path("gdb")) throw InputError("--debug needs gdb. Install it");
  const Recording recording = !options.files.empty()
                                  ? load_replay(options, arguments)
                                  : parse_recording(options.seed.empty() ? "0" : options.seed);
  const Program program = program_of(options);
  Symbolizer symbolizer(program.path());
  return Session(options, program, symbolizer)
      .run_once(
          recording,
          {.shows_output = true, .real_input_and_files = !is_replay, .debugger = options.debug});
}

void print(const Report& report, const Options& options) {
  // Under `run`, standard output is the program's, and a pass needs no words.
  const bool is_run = options.command == Command::kRun;
  if (is_run && report.passed() && report.notes.empty()) return;
  std::FILE* stream = is_run ? stderr : stdout;
  const char* no_colour = std::getenv("NO_COLOR");
  const bool colour = is_terminal(fileno(stream)) && (no_colour == nullptr || *no_colour == '\0');
  std::fputs(to_text(report, {.colour = colour, .excerpts = true}).c_str(), stream);
  std::fflush(stream);
}

int run_doctor(const Options& options) {
  if (options.lists_modelled) return fmt::print("{}", describe_modelled()), 0;
  if (options.program.empty()) throw InputError("name the program, as in: heddle doctor ./app");
  const std::vector<std::string> problems = diagnose(options.program[0]);
  for (const std::string& problem : problems) fmt::print("{}\n", printable_line(problem));
  fmt::print("{}\n", problems.empty() ? "Heddle models all that this program and its libraries use."
                                      : "\nA check is inconclusive if it reaches any of these.");
  return problems.empty() ? 0 : kInconclusive;
}

int run(const std::vector<std::string>& arguments) {
  if (!arguments.empty() && is_compiler(arguments[0])) {
    run_compiler(arguments[0], {arguments.begin() + 1, arguments.end()});
  }
  const Options options = parse_command_line(arguments);
  if (options.command == Command::kDoctor) return run_doctor(options);
  const Outputs& outputs = options.outputs;
  for (const std::string& path : {outputs.json, outputs.junit, outputs.replay}) {
    if (!path.empty()) require_writable(path);
  }
  std::signal(SIGPIPE, SIG_IGN);
  if (options.debug) {
    std::signal(SIGINT, [](int /*signal*/) {});
  } else {
    catch_interrupts();
  }
  const bool is_single = options.command == Command::kRun || options.command == Command::kReplay;
  const Report report = is_single ? run_once(options, arguments) : search(options);
  print(report, options);
  if (!outputs.json.empty()) write_file(outputs.json, to_json(report));
  if (report.verdict == Verdict::kFail) return kFinding;
  return report.passed() ? 0 : kInconclusive;
}

}  // namespace
}  // namespace heddle::sim

int main(int count, char** arguments) {
  using namespace heddle::sim;
  try {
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
