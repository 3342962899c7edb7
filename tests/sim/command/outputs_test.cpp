// The files that the command writes, and what it does when it cannot.
#include "tests/sim/command/script.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

TEST(Outputs, LaunchedShardsNeverShareADatedName) {
  EXPECT_EQ(run_in_test_folder(R"(
    for rank in 0 1 2; do
      PMI_RANK=$rank PMI_SIZE=3 check --json 2026-01-02.json --junit job77-$rank.xml -- true
    done >/dev/null
    echo *)")
                .output,
            "2026-01-02.0.json 2026-01-02.1.json 2026-01-02.2.json job77-0.xml job77-1.xml "
            "job77-2.xml\n");
}

TEST(Outputs, AShardLeavesAnotherShardsReportAlone) {
  EXPECT_EQ(run_in_test_folder(R"(
    for shard in 0 1 0; do
      check --shard $shard/2 --json night.json -- true
      check --shard $shard/2 --junit day.xml -- true
    done &>/dev/null
    heddle merge night*.json >/dev/null && echo *)")
                .output,
            "day.1.xml day.xml night.1.json night.json\n");
}

TEST(Outputs, AReportInSharedMemoryIsMadeAndReplaced) {
  const Result result = run_in_test_folder(R"(
    folder=$(mktemp -d -p /dev/shm) && trap 'rm -r $folder' EXIT
    for run in 1 2; do check --json $folder/out.json -- true; done && heddle merge $folder/out.json)");
  EXPECT_EQ(result.status, 0) << result.output;
}

TEST(Outputs, OneThatCannotBeWrittenStopsNoOtherAndHidesNoFinding) {
  const Result result =
      run_in_test_folder("check --json /dev/full --junit out.xml --html out.html -- false");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.output, HasSubstr("cannot write /dev/full"));
  EXPECT_THAT(read_file(test_folder() / "out.xml"), HasSubstr("<failure"));
  EXPECT_THAT(read_file(test_folder() / "out.html"), HasSubstr("crash"));

  const Result pass = run_in_test_folder("check --json /dev/full -- true");
  EXPECT_EQ(pass.status, 2);
  EXPECT_THAT(pass.output, HasSubstr("pass: nothing found"));
}

TEST(Outputs, ABaselineHoldsHundredsOfFindings) {
  const Result result = run_in_test_folder(R"(
    { echo '#include <pthread.h>'
      for i in $(seq 120); do echo "long count$i; void bump$i(void) { ++count$i; }"; done
      echo 'void* all(void* result) {'; printf 'bump%s();\n' $(seq 120); echo 'return result; }'
      echo 'int main(void) { pthread_t t; pthread_create(&t, 0, all, 0); all(0); pthread_join(t, 0); }'
    } > app.c && heddle cc app.c -o app
    check --write-suppressions known.txt -- ./app >/dev/null
    grep -c ^race known.txt && check --suppressions known.txt -- ./app >/dev/null)");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.output, "120\n");
}

}  // namespace
}  // namespace heddle::test
