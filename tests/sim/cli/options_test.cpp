// Every row of the table of options must reach all that its scope promises. A new row is tested
// here with no edit, unless its syntax is new too.
#include <gmock/gmock.h>

#include <sstream>

#include "heddle/check.hpp"
#include "sim/cli/command_line.hpp"
#include "sim/cli/files.hpp"
#include "sim/cli/run/single_run.hpp"
#include "sim/cli/test/test_command.hpp"
#include "sim/client/arguments.hpp"

namespace heddle::sim {
namespace {

using Words = std::vector<std::string>;

// The defaults, but with a strategy that takes every search option.
Options base_options() {
  Options options;
  options.strategy = "dfs";
  options.program = {"/proc/self/exe"};
  return options;
}

// Options in which the row's value is neither its default nor that of `base_options`.
Options with_changed(const OptionRow& row) {
  const Options base = base_options();
  Options options = base;
  if (row.switch_in) {
    row.switch_in(options) = !row.switch_in(options);
    return options;
  }
  const std::string last_name = row.range.substr(row.range.rfind(' ') + 1);
  for (const std::string& text : Words{"/dev/null", "3", "2000", "3GiB", "1/2", last_name}) {
    try {
      options = base;
      row.read(text, options);
      if (!row.spell(options).empty() && row.spell(options) != row.spell(base)) return options;
    } catch (const InputError&) {
      continue;
    }
  }
  throw std::logic_error("no sample value suits " + row.flag);
}

// What a worker would know, as Options so that rows can spell it.
Options as_received(const Options& options) {
  const Job job = decode_job(encode(job_for(options, 1)));
  Options received;
  received.settings = job.settings;
#define HEDDLE_COPY(type, member, ...) received.member = job.member;
  HEDDLE_SEARCH_OPTIONS(HEDDLE_COPY)
  HEDDLE_WORKER_OPTIONS(HEDDLE_COPY)
#undef HEDDLE_COPY
  return received;
}

Options as_replayed(const Words& arguments) {
  Options options = parse_command_line(arguments);
  recording_named(options, arguments);
  return options;
}

std::vector<const OptionRow*> rows_of(std::initializer_list<Scope> scopes) {
  std::vector<const OptionRow*> rows;
  for (const OptionRow& row : option_rows()) {
    if (std::ranges::count(scopes, row.scope) > 0) rows.push_back(&row);
  }
  EXPECT_FALSE(rows.empty());
  return rows;
}

TEST(Options, EachIsReadAsItIsSpelledByJustItsCommands) {
  for (const auto& [command, name] : {std::pair{Command::kCheck, "check"},
                                      {Command::kReplay, "replay"},
                                      {Command::kMerge, "merge"},
                                      {Command::kDoctor, "doctor"}}) {
    for (const OptionRow& row : option_rows()) {
      const Words spelled = row.spell(with_changed(row));
      Words arguments = {name};
      if ((only(command) & kRunning) != 0) arguments.emplace_back("--strategy=dfs");
      arguments.insert(arguments.end(), spelled.begin(), spelled.end());
      if (row.is_taken_by(command)) {
        EXPECT_EQ(row.spell(parse_command_line(arguments)), spelled) << name << row.flag;
      } else {
        EXPECT_THROW(parse_command_line(arguments), InputError) << name << row.flag;
      }
    }
  }
}

TEST(Options, ThoseOfAJobReachTheWorker) {
  for (const OptionRow* row : rows_of({Scope::kMachine, Scope::kSearch, Scope::kWorker})) {
    const Options options = with_changed(*row);
    EXPECT_EQ(row->spell(as_received(options)), row->spell(options));
  }
}

TEST(Options, ThoseOfTheMachineReachTheListingOfTests) {
  for (const OptionRow* row : rows_of({Scope::kMachine})) {
    const Options options = with_changed(*row);
    EXPECT_EQ(row->spell(as_received(options_for_listing(options))), row->spell(options));
  }
}

TEST(Options, AReplayGetsTheMachineAndARootSeedAlsoTheSearch) {
  const TemporaryFolder folder;
  setenv("XDG_STATE_HOME", folder.path().c_str(), 1);
  const Program program(base_options().program[0]);
  for (const OptionRow* row : rows_of({Scope::kMachine, Scope::kSearch, Scope::kWorker})) {
    for (const bool is_root : {false, true}) {
      const Options options = with_changed(*row);
      ReplayStore store(options, program);
      Finding finding;
      store.add(finding, is_root ? "7" : "s1-9f2c01ab", {}, true);
      store.save(finding);
      const bool is_kept =
          row->scope == Scope::kMachine || (row->scope == Scope::kSearch && is_root);
      const Words expected = is_kept ? row->spell(options) : Words();
      EXPECT_EQ(row->spell(as_replayed({finding.replay.begin() + 1, finding.replay.end()})),
                expected);
      EXPECT_EQ(row->spell(as_replayed({"replay", finding.replay_file})), expected);
    }
  }
  unsetenv("XDG_STATE_HOME");
}

TEST(Options, AreSpelledAsTheFirstReleaseDid) {
  const Options options = parse_command_line(
      {"check", "--max-polls=2k", "--ignore=leak,race", "--keep-going", "--cuda-rules=documented",
       "--kernels=footprint", "--device-memory", "1.5", "g", "--no-shrink", "--shard=1/4",
       "--time=2m", "--runs=1e3", "--preemptions=0", "--strategy=dfs"});
  EXPECT_EQ(
      spell_options(options, Scope::kMachine),
      (Words{"--device-memory", "1536MiB", "--kernels", "footprint", "--cuda-rules", "documented",
             "--keep-going", "--ignore", "race", "--ignore", "leak", "--max-polls", "2000"}));
  EXPECT_EQ(spell_options(options, Scope::kSearch),
            (Words{"--strategy", "dfs", "--preemptions", "0", "--runs", "1000", "--time", "120s",
                   "--shard", "1/4", "--no-shrink"}));
}

TEST(Options, EveryMemberOfACheckReachesTheCommand) {
  heddle::Options asked;
  // This stops compiling when heddle::Options gains a member.
  auto& [runs, seconds, seed, strategy, device_memory, devices, fail_allocations, keep_going,
         shrink, ignore, needs_gpu] = asked;
  runs = 3;
  seconds = 4;
  seed = 5;
  strategy = "pct";
  device_memory = 6 << 20;
  devices = 7;
  fail_allocations = true;
  keep_going = true;
  shrink = false;
  ignore = {"leak"};
  needs_gpu = false;  // Only for a test that is started directly.
  Words arguments;
  std::istringstream lines(client::to_arguments(asked));
  for (std::string line; std::getline(lines, line);) arguments.push_back(line);
  const Options options = with_arguments({}, arguments);
  EXPECT_EQ(options.seed, "5");
  EXPECT_EQ(spell_options(options, Scope::kMachine),
            (Words{"--device-memory", "6MiB", "--devices", "7", "--fail-allocations",
                   "--keep-going", "--ignore", "leak"}));
  EXPECT_EQ(spell_options(options, Scope::kSearch),
            (Words{"--strategy", "pct", "--runs", "3", "--time", "4s", "--no-shrink"}));
}

}  // namespace
}  // namespace heddle::sim
