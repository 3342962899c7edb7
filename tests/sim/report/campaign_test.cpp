// Shards under mpirun and Slurm, and what becomes of a search whose processes are killed.
#include <gmock/gmock.h>

#include "sim/report/json.hpp"
#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

// Runs a bash script in the scratch folder, with `heddle` and the test programs on PATH.
Result run_script(const std::string& script) {
  return run_command({"bash", "-c", "cd \"$0\" && PATH=$1:$2:$PATH\n" + script, scratch_folder(),
                      built("bin"), test_program("")});
}

Report report_in(const std::string& name) {
  return sim::report_from_json(read_file(scratch_folder() / name));
}

TEST(Campaign, OpenMpiSplitsTheRunsAndMergeJoinsThem) {
  if (run_script("mpirun --version | grep 'Open MPI'").status != 0) GTEST_SKIP() << "no Open MPI";
  const Result result = run_script(R"(
    mpirun --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo -n 3 \
      heddle check --runs 100 --json mpi.json -- shown two_threads &&
    heddle merge mpi.0.json mpi.1.json mpi.2.json --json all.json)");
  ASSERT_EQ(result.status, 0) << result.output;
  EXPECT_EQ(report_in("all.json").executions, 100);
  EXPECT_EQ(report_in("mpi.0.json").seed, report_in("mpi.2.json").seed);
  const Result partial = run_script("heddle merge mpi.0.json mpi.2.json");
  EXPECT_EQ(partial.status, 3);
  EXPECT_THAT(partial.output, testing::HasSubstr("Shard 1 of 3 is missing"));
}

TEST(Campaign, SlurmsVariablesGiveTheShard) {
  const std::string array =
      "SLURM_ARRAY_TASK_COUNT=3 SLURM_ARRAY_TASK_MIN=10 SLURM_ARRAY_TASK_STEP=5 ";
  for (const auto& [variables, expected] : std::vector<std::pair<std::string, std::string>>{
           {"SLURM_PROCID=2 SLURM_NTASKS=4", "shard 2/4\n"},
           {"ENVIRONMENT=BATCH SLURM_PROCID=0 SLURM_NTASKS=4", "in 12 executions"},
           {"SLURM_PTY_PORT=1 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4", "in 12 executions"},
           {array + "SLURM_ARRAY_TASK_ID=15", "shard 1/3\n"},
           {array + "SLURM_ARRAY_TASK_ID=20 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2", "shard 5/6\n"},
           {array + "SLURM_ARRAY_TASK_ID=10 SLURM_ARRAY_TASK_MAX=99", "not evenly numbered"},
           {"PMI_RANK=4 PMI_SIZE=4", "PMI_RANK is not less than PMI_SIZE"}}) {
    EXPECT_THAT(run_script(variables + " heddle check --runs 12 --jobs 1 -- true").output,
                testing::HasSubstr(expected));
  }
}

TEST(Campaign, EachShardGetsFilesOfItsOwn) {
  EXPECT_EQ(run_script(R"(mkdir names && cd names
    export SLURM_PROCID=2 SLURM_NTASKS=40
    heddle check --runs 40 --json 'a{shard}b' --junit mine-002.xml --html run20.html -- true >/dev/null 2>&1
    heddle check --runs 1 --shard 0/1 --json whole.json -- true >/dev/null
    ls -A)")
                .output,
            "a2b\nmine-002.xml\nrun20.2.html\nwhole.json\n");
}

TEST(Campaign, ShardsTogetherFindWhatOneSearchFindsFirst) {
  const Result result = run_script(R"(
    search() { heddle check --seed 5 --strategy random --runs 3000 "$@" -- host_scenarios rare_random_numbers; }
    search --jobs 2 --json whole.json
    for shard in 0 1 2; do search --jobs 1 --shard $shard/3 --json 'part{shard}.json'; done
    heddle merge part?.json --json merged.json)");
  EXPECT_EQ(result.status, 1) << result.output;
  const Report merged = report_in("merged.json");
  ASSERT_EQ(merged.findings.size(), 1);
  EXPECT_EQ(merged.findings[0].execution, report_in("whole.json").findings.at(0).execution);
}

TEST(Campaign, ADamagedReportIsNamedWithThePlace) {
  write_scratch_file("cut.json", "{\"format\": 1,\n \"verdict\": \"pa");
  const Result result = run_script("heddle merge cut.json");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.output, testing::ContainsRegex("cannot merge cut.json.*line 2"));
}

// Starts `heddle check --jobs 2 "$@"` as $search, and waits until $workers names both workers.
const std::string kStartSearch = R"(
  start() {
    TMPDIR=$PWD heddle check --jobs 2 --json killed.json "$@" & search=$!
    until workers=($(cat /proc/$search/task/$search/children)); ((${#workers[@]} == 2)); do sleep 0.01; done
    until grep -qs libheddle-sim /proc/${workers[1]}/maps; do sleep 0.01; done
  }
)";

TEST(Workers, AKilledOneIsReportedAndNoPass) {
  const Result result = run_script(kStartSearch + R"(
    start --time 1h -- shown two_threads
    kill -KILL "${workers[@]}"
    wait $search)");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(report_in("killed.json").obstacles.at(0).message,
              testing::HasSubstr("was killed by signal 9"));
}

TEST(Workers, AKilledOneLosesNoFindingOfTheOthers) {
  const Result result = run_script(kStartSearch + R"(
    start --time 1h -- shown fails_once_told "$PWD/told"
    kill -KILL "${workers[0]}"
    touch told
    wait $search)");
  EXPECT_EQ(result.status, 1) << result.output;
  const Report report = report_in("killed.json");
  EXPECT_TRUE(report.found("crash"));
  EXPECT_THAT(report.obstacles.at(0).message, testing::HasSubstr("Worker 0 was killed"));
}

TEST(Workers, OneThatPrintsWithoutEndIsToldSo) {
  if (!std::filesystem::exists("/proc/self/io")) GTEST_SKIP() << "this kernel counts no output";
  EXPECT_THAT(
      run_script("heddle check --jobs 1 --stall 1s -- host_scenarios printing_without_end").output,
      testing::HasSubstr("limit: A thread printed or wrote"));
}

TEST(Workers, NoneOutlivesHeddleEvenInAnEndlessLoop) {
  const Result result = run_script(kStartSearch + R"(
    start --time 1h -- host_scenarios looping_unseen
    kill -KILL $search
    for worker in "${workers[@]}"; do
      for _ in {1..1000}; do grep -qs '^State:.[^ZX]' /proc/$worker/status || continue 2; sleep 0.01; done
      kill -KILL "${workers[@]}"
      exit 1
    done
    ! test -e killed.json)");
  EXPECT_EQ(result.status, 0) << result.output;
}

}  // namespace
}  // namespace heddle::test
