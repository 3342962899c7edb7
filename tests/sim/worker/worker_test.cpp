// What executions share, and what each has of its own.
#include <gtest/gtest.h>

#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

constexpr size_t kRuns = 100;

// How often the scenario's start was run, in a check that must pass and leave its file alone.
size_t starts_of(const std::string& scenario, const std::string& options = "") {
  const std::string log = write_scratch_file("starts", "");
  const std::string data = write_scratch_file("data", "abc");
  const std::string script = R"(ulimit -n 1024; "$0" check --seed 1 --jobs 1 --runs )" +
                             std::to_string(kRuns) + " " + options +
                             R"( -- "$1" "$2" "$3" 3>>"$4")";
  const Result result = run_command({"sh", "-c", script, built("bin/heddle"),
                                     test_program("worker_scenarios"), scenario, data, log});
  EXPECT_EQ(result.status, 0) << scenario << "\n" << result.output;
  EXPECT_EQ(read_file(data), "abc");
  return read_file(log).size();
}

// A quick program's first eight executions run whole, twice each, and so does each twin.
TEST(SharedStart, RunsPastReadingAndLoading) {
  for (const char* scenario :
       {"reads_a_file", "reads_on_in_an_open_file", "lists_an_open_folder", "maps_a_file",
        "maps_more_than_a_file_has", "changes_the_flags_of_an_open_file", "converts_text",
        "locks_a_file", "maps_a_file_and_unmaps_it_later", "loads_a_library",
        "loads_a_library_and_closes_it_later"}) {
    EXPECT_LT(starts_of(scenario), kRuns / 2) << scenario;
  }
}

TEST(SharedStart, IsSharedByForkedExecutionsToo) {
  EXPECT_LT(starts_of("reads_on_in_an_open_file", "--fork"), kRuns / 2);
}

TEST(SharedStart, EndsBeforeWhatCannotBeRestored) {
  for (const char* scenario : {"changes_a_file", "fills_a_pipe", "opens_many_files",
                               "reads_a_device", "fills_a_file_with_no_name"}) {
    EXPECT_GE(starts_of(scenario), kRuns) << scenario;
  }
}

TEST(PrivateFiles, AreReachedThroughProcToo) {
  EXPECT_GE(starts_of("changes_a_file_by_way_of_proc"), kRuns);
}

TEST(LoadedLibrary, HasItsThreadLocalsInitialisedInEveryThread) {
  const std::string program = test_program("worker_scenarios");
  ASSERT_EQ(run_command({program, "thread_locals"}).status, 0);
  const Result result = run_heddle({"check", "--runs", "30", "--", program, "thread_locals"});
  EXPECT_EQ(result.status, 0) << result.output;
}

}  // namespace
}  // namespace heddle::test
