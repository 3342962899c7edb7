// Reads the command line into Options.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <span>

#include "sim/base/units.hpp"
#include "sim/cli/options.hpp"
#include "sim/protocol/status.hpp"

namespace heddle::sim {
namespace {

struct CommandText {
  Command command;
  const char* name;
  const char* summary;
  const char* examples;
};

constexpr std::array<CommandText, 5> kCommands = {{
    {Command::kCheck, "check", "Explore a program's executions; stop at the first finding",
     "  heddle check -- ./app input.bin\n"
     "  heddle check --time 5m --device-memory 14GiB --json report.json -- ./app"},
    {Command::kTest, "test", "The same for each test of a GoogleTest binary",
     "  heddle test -- ./unit_tests\n"
     "  heddle test --runs 200 -- ./unit_tests --gtest_filter='Pool.*'"},
    {Command::kRun, "run", "Run one execution to its end, with its own input, output and files",
     "  heddle run -- ./app\n"
     "  heddle run --seed 7 --device-memory 80GiB -- ./app < input.txt"},
    {Command::kReplay, "replay", "Run again the execution that a seed or a replay file names",
     "  heddle replay --seed s1-9f2c01ab-3.1 -- ./app\n"
     "  heddle replay failure.json --debug"},
    {Command::kFit, "fit", "Find the least device memory on which no explored execution runs out",
     "  heddle fit -- ./app\n"
     "  heddle fit --kernels footprint --runs 100 -- ./train --batch 32"},
}};

constexpr const char* kOverview =
    "  heddle nvcc|c++|cc ARGS...   Compile or link as the compiler would, with probes\n"
    "  heddle cmake ARGS...         Configure a CMake project to build that way\n\n"
    "Example:\n"
    "  heddle nvcc app.cu -o app\n"
    "  heddle check -- ./app\n\n"
    "Exit status: 0 nothing found; 1 a finding; 2 bad usage or input; 3 inconclusive.";

uint64_t in_range(uint64_t value, uint64_t least, uint64_t most) {
  if (value >= least && value <= most) return value;
  throw InputError(fmt::format("{} is out of range. Give {} to {}", value, least, most));
}

uint64_t count_or_zero(const std::string& text) {
  return text == "0" ? 0 : parse_count(text);
}

size_t one_of(const std::string& text, std::span<const std::string_view> words) {
  const auto found = std::ranges::find(words, text);
  if (found != words.end()) return found - words.begin();
  std::string list;
  for (const std::string_view word : words)
    list += fmt::format("{}{}", list.empty() ? "" : ", ", word);
  throw InputError(fmt::format("'{}' is not one of {}", text, list));
}

size_t one_of(const std::string& text, std::initializer_list<std::string_view> words) {
  return one_of(text, std::span(words));
}

// Adds options of one group, whose errors name the option.
struct Group {
  CLI::App& app;
  const char* title;

  CLI::Option* value(const std::string& name, const char* type, const char* help,
                     const std::function<void(const std::string&)>& use) const {
    const auto use_all = [name, use](const std::vector<std::string>& texts) {
      try {
        for (const std::string& text : texts) {
          // As when a shell variable is empty.
          if (text.starts_with("--")) throw InputError("its value is missing before " + text);
          use(text);
        }
      } catch (const InputError& error) {
        throw InputError(name + ": " + error.what());
      }
      return true;
    };
    return app.add_option(name, CLI::callback_t(use_all), help)
        ->take_all()
        ->type_name(type)
        ->group(title);
  }

  void file(const std::string& name, std::string& path, const char* help) const {
    value(name, "FILE", help, [&path](const std::string& text) {
      if (text.empty()) throw InputError("the file's name is empty");
      if (text == "-") throw InputError("name a file. For standard output, that is /dev/stdout");
      path = text;
    });
  }

  void flag(const std::string& name, bool& target, const char* help) const {
    app.add_flag(name, target, help)->group(title);
  }
};

void parse_shard(const std::string& text, Options& options) {
  const size_t slash = text.find('/');
  if (slash == std::string::npos) throw InputError("write it as I/N, such as 0/4");
  options.shards = in_range(parse_count(text.substr(slash + 1)), 1, 1'000'000);
  options.shard = in_range(count_or_zero(text.substr(0, slash)), 0, options.shards - 1);
  options.has_shard = true;
}

void add_search_options(CLI::App& app, Options& options) {
  const Group group = {app, "Search"};
  group.value("--runs", "N", "Most executions (1,000 or 60 s, if no budget is given)",
              [&](auto& text) { options.runs = parse_count(text); });
  group.value("--time", "TIME", "Most real time, such as 90s or 5m",
              [&](auto& text) { options.seconds = parse_seconds(text); });
  group.value("--seed", "SEED", "Root of all randomness (fresh; 0 for run)",
              [&](auto& text) { options.seed = text; });
  group.value("--strategy", "NAME", "auto, random, pct, pos, urw, dfs or dpor (auto)",
              [&](auto& text) {
                one_of(text, {"auto", "random", "pct", "pos", "urw", "dfs", "dpor"});
                options.strategy = text;
              });
  group.value("--preemptions", "N", "For dfs: at most this many in an execution",
              [&](auto& text) { options.preemption_bound = count_or_zero(text); });
  group.value("--jobs", "N", "Worker processes (all cores)", [&](auto& text) {
    options.jobs = in_range(parse_count(text), 1, Status::kMaxWorkers);
  });
  group.value("--shard", "I/N",
              "This machine's share of a campaign, from 0 (as mpirun or Slurm says)",
              [&](auto& text) { parse_shard(text, options); });
  group.flag("--shrink,!--no-shrink", options.shrink, "Cut a failing schedule down (on)");
  group.flag("--fork", options.fork, "Fork for each execution, and never restore memory in place");
}

void add_machine_options(CLI::App& app, Settings& settings) {
  const Group group = {app, "The machine that the program sees"};
  group.value("--device-memory", "SIZE", "Of each device (16GiB)", [&](auto& text) {
    settings.device_memory = parse_size(text);
    if (settings.device_memory == 0 || settings.device_memory > uint64_t{1} << 40) {
      throw InputError(
          fmt::format("'{}' is out of range. Give more than 0, and at most 1TiB", text));
    }
  });
  group.value("--devices", "N", "GPUs (1)", [&](auto& text) {
    settings.devices = static_cast<int>(in_range(count_or_zero(text), 1, 16));
  });
  group.value("--cpus", "N", "Processors (4)", [&](auto& text) {
    settings.cpus = static_cast<int>(in_range(count_or_zero(text), 1, 1024));
  });
  group.flag("--fail-allocations", settings.fail_allocations,
             "Also fail each device allocation in turn; later, several in a row");
  group.value("--kernels", "MODE", "run, or footprint: only account for what they may touch (run)",
              [&](auto& text) {
                settings.footprint = one_of(text, {"run", "footprint"}) == 1;
              });
  group.value("--cuda-rules", "RULES",
              "Block as observed on GPUs, or only as documented (observed)", [&](auto& text) {
                settings.documented_rules = one_of(text, {"observed", "documented"}) == 1;
              });
}

void add_report_options(const Group& group, Outputs& outputs) {
  group.file("--json", outputs.json, "Write the report as JSON");
  group.file("--junit", outputs.junit, "Write it as JUnit XML");
  group.file("--html", outputs.html, "Write it as one HTML page");
}

void add_finding_options(CLI::App& app, Options& options) {
  const Group group = {app, "Findings and reports"};
  group
      .value("--ignore", "KIND", "Do not report this kind; may be repeated",
             [&](auto& text) {
               std::vector<std::string_view> kinds;
               for (const KindRow& row : kKinds) {
                 if (!row.is_obstacle) kinds.push_back(row.name);
               }
               options.settings.ignore(static_cast<Kind>(one_of(text, kinds)));
             })
      ->delimiter(',');
  group.flag("--keep-going", options.settings.keep_going, "Collect every distinct finding");
  group.value("--suppressions", "FILE", "Pass over the findings that it lists; may be repeated",
              [&](auto& text) { options.suppressions.load(text); });
  group.file("--write-suppressions", options.outputs.suppressions,
             "Keep going, and list every finding there");
  add_report_options(group, options.outputs);
  group.file("--perfetto", options.outputs.perfetto, "Write the execution as a Perfetto trace");
  group.file("--memory-snapshot", options.outputs.memory_snapshot,
             "Write its device memory in PyTorch's format");
  group.file("--save-replay", options.outputs.replay, "Write the first finding's replay file here");
}

void add_limit_options(CLI::App& app, Options& options) {
  const Group group = {app, "Limits"};
  group.value("--stall", "TIME", "Longest real time between two steps (30s; 5m for run and replay)",
              [&](auto& text) { options.stall_seconds = parse_seconds(text); });
  group.value("--host-memory", "SIZE", "Most resident memory of a worker (8GiB)", [&](auto& text) {
    options.host_memory = parse_size(text);
    if (options.host_memory < 1 << 20) throw InputError("give a unit, as in 8GiB");
  });
  group.value("--max-steps", "N", "Most steps in an execution (1e9)",
              [&](auto& text) { options.settings.max_steps = parse_count(text); });
  group.value("--max-polls", "N", "Polls with no change that make a livelock (1e7)",
              [&](auto& text) {
                options.settings.max_polls = in_range(parse_count(text), 1000, uint64_t{1} << 50);
              });
}

void add_options(CLI::App& app, Options& options) {
  add_search_options(app, options);
  add_machine_options(app, options.settings);
  add_finding_options(app, options);
  add_limit_options(app, options);
}

void add_running_commands(CLI::App& app, Options& options) {
  for (const CommandText& text : kCommands) {
    CLI::App& command = *app.add_subcommand(text.name, text.summary);
    command.footer(
        std::string("The program and its arguments come last, after --.\n\nExamples:\n") +
        text.examples);
    command.callback([&] { options.command = text.command; });
    command.add_option("FILE", options.files)->group("");
    add_options(command, options);
    if (text.command == Command::kReplay) {
      command.add_flag("--debug", options.debug, "Stop in gdb at the failing step");
    }
  }
}

void add_merge_command(CLI::App& app, Options& options) {
  CLI::App& merge = *app.add_subcommand("merge", "Join the JSON reports of a campaign's shards");
  merge.footer(
      "Examples:\n"
      "  heddle merge shard-*.json\n"
      "  heddle merge shard-*.json --json all.json --junit all.xml");
  merge.callback([&] { options.command = Command::kMerge; });
  merge.add_option("REPORT", options.files);
  add_report_options({merge, "Reports"}, options.outputs);
}

void add_doctor_command(CLI::App& app, Options& options) {
  CLI::App& doctor =
      *app.add_subcommand("doctor", "List all that a program uses and Heddle does not model");
  doctor.footer("Examples:\n  heddle doctor ./app\n  heddle doctor --modelled");
  doctor.callback([&] { options.command = Command::kDoctor; });
  doctor.add_option("PROGRAM", options.files);
  doctor.add_flag("--modelled", options.lists_modelled, "List all that is modelled instead");
}

// A shell splits `--device-memory 16 GiB` into two words.
void join_units(std::vector<std::string>& words) {
  for (size_t index = 0; index + 2 < words.size(); ++index) {
    const bool is_size = words[index] == "--device-memory" || words[index] == "--host-memory";
    if (!is_size || words[index + 2].empty() || words[index + 2].size() > 3) continue;
    try {
      parse_size(words[index + 1] + words[index + 2]);
      if (std::isalpha(words[index + 2][0]) == 0) continue;
      words[index + 1] += words[index + 2];
      words.erase(words.begin() + static_cast<ptrdiff_t>(index) + 2);
    } catch (const InputError&) {
      continue;
    }
  }
}

void parse(CLI::App& app, std::vector<std::string> words) {
  join_units(words);
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) throw InputError(error.what() + std::string(". See --help"));
    app.exit(error);
    throw Finished();
  }
}

void validate(const Options& options) {
  if (options.preemption_bound && options.strategy != "dfs") {
    throw InputError("--preemptions bounds only --strategy dfs");
  }
  if (options.command == Command::kFit && options.settings.fail_allocations) {
    throw InputError(
        "`fit` needs allocations to succeed. Give --fail-allocations to `heddle check`");
  }
}

}  // namespace

Options parse_command_line(const std::vector<std::string>& arguments) {
  Options options;
  CLI::App app("Heddle finds deadlocks, races and leaks in CUDA programs, with no GPU.", "heddle");
  app.set_version_flag("--version", "heddle " HEDDLE_VERSION);
  app.footer(kOverview);
  app.require_subcommand(0, 1);
  add_running_commands(app, options);
  add_merge_command(app, options);
  add_doctor_command(app, options);
  const auto is_named = [&](const CLI::App* command) { return command->check_name(arguments[0]); };
  if (!arguments.empty() && !arguments[0].starts_with('-') &&
      app.get_subcommands(is_named).empty()) {
    throw InputError(fmt::format("'{}' is not a command.\n\n{}", arguments[0], app.help()));
  }
  const auto dashes = std::ranges::find(arguments, "--");
  parse(app, {arguments.begin(), dashes});
  if (app.get_subcommands().empty()) throw InputError("name a command.\n\n" + app.help());
  if (dashes != arguments.end()) options.program.assign(dashes + 1, arguments.end());
  const bool takes_files =
      options.command == Command::kReplay || options.command == Command::kMerge;
  if (!takes_files && !options.files.empty()) {
    if (dashes != arguments.end()) {
      throw InputError(
          fmt::format("'{}' is not an option. The program comes after --", options.files[0]));
    }
    options.program = std::exchange(options.files, {});
  }
  if (!options.outputs.suppressions.empty()) options.settings.keep_going = true;
  validate(options);
  return options;
}

Options with_arguments(Options base, const std::vector<std::string>& arguments) {
  CLI::App app;
  add_options(app, base);
  parse(app, arguments);
  if (base.strategy != "dfs") base.preemption_bound.reset();
  return base;
}

}  // namespace heddle::sim
