// JUnit, Perfetto and memory snapshots, read back by Python's own parsers.
#include <gmock/gmock.h>

#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

// Runs `heddle ARGUMENTS` with `option`, and gives what `code` prints of the file at `path`.
std::string read_back(const std::string& option, Words arguments, const std::string& code) {
  const std::string path = scratch_folder() / "un résultat";
  arguments.insert(arguments.begin() + 1, {option, path});
  run_heddle(arguments);
  return run_command({"python3", "-c",
                      "import json, pickle, sys, xml.etree.ElementTree as xml\n"
                      "path = sys.argv[1]\n" +
                          code,
                      path})
      .output;
}

Words check_shown(const std::string& scenario) {
  return {"check", "--runs", "20", "--", test_program("shown"), scenario};
}

constexpr const char* kListArrows = R"(
events = json.load(open(path))["traceEvents"]
lanes = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
def name(event):
    [holder] = [e for e in events if e["ph"] == "X" and e["tid"] == event["tid"]
                and e["ts"] <= event["ts"] < e["ts"] + e["dur"]]
    return lanes[holder["tid"]] + " " + holder["name"]
starts = {e["id"]: e for e in events if e["ph"] == "s"}
for end in (e for e in events if e["ph"] == "f"):
    assert starts[end["id"]]["ts"] < end["ts"]
    print(name(starts[end["id"]]), "->", name(end))
for mark in (e for e in events if e["ph"] == "i"):
    print("marked", name(mark))
)";

TEST(Perfetto, HasTheOrderThatHoldsAndNotTheOneThatIsMissing) {
  EXPECT_THAT(read_back("--perfetto", check_shown("three_fills"), kListArrows),
              testing::AllOf(
                  testing::HasSubstr("the main thread cudaMemsetAsync -> stream 1 cudaMemsetAsync"),
                  testing::HasSubstr("stream 1 cudaEventRecord -> stream 2 cudaStreamWaitEvent"),
                  testing::Not(testing::HasSubstr("stream 2 cudaMemsetAsync ->")),
                  testing::Not(testing::HasSubstr("stream 1 cudaMemsetAsync ->")),
                  testing::HasSubstr("marked stream 1 cudaMemsetAsync\nmarked stream 2 "
                                     "cudaMemsetAsync\nmarked the main thread cudaMalloc\n")));
}

TEST(Perfetto, ShowsTheBodyOfACheckAndTheRunThatWasMade) {
  const char* count = R"(print(open(path).read().count('"thread_name"')))";
  EXPECT_EQ(read_back("--perfetto", {"run", "--", test_program("shown"), "two_threads"}, count),
            "2\n");
  EXPECT_EQ(
      read_back("--perfetto",
                {"test", "--", test_program("checked_tests"), "--gtest_filter=Good.Captures*"},
                count),
      "2\n");
}

TEST(MemorySnapshot, HasEveryChangeAndTheStateAtTheEnd) {
  EXPECT_EQ(read_back("--memory-snapshot", check_shown("a_pool"), R"(
snapshot = pickle.load(open(path, "rb"))
[trace], [segment] = snapshot["device_traces"], snapshot["segments"]
for entry in trace:
    print(entry["action"], entry["size"] // 1000, end=", ")
print([(block["state"], block["size"]) for block in segment["blocks"]], trace[0]["frames"][0]["name"])
)"),
            "segment_alloc 4194, segment_alloc 2097, alloc 2097, alloc 1048, alloc 1, "
            "free_requested 2097, free_completed 2097, segment_free 2097, free_requested 1048, "
            "free_completed 1048, oom 1099511627, [('inactive', 2097152), ('active_allocated', "
            "1000), ('inactive', 2096152)] a_pool()\n");
}

constexpr const char* kListCases = R"(
suite = xml.parse(path).find("testsuite")
tags = [part.tag for case in suite.iter("testcase") for part in case]
assert int(suite.get("tests")) == len(suite.findall("testcase"))
for tag, count in [("failure", "failures"), ("error", "errors"), ("skipped", "skipped")]:
    assert tags.count(tag) == int(suite.get(count))
for case in suite.iter("testcase"):
    print(case.get("classname"), case.get("name"), *(f"{p.tag} {p.get('type')}" for p in case))
)";

TEST(Junit, FindingsAreFailuresAndObstaclesErrors) {
  EXPECT_EQ(read_back("--junit", check_shown("two_threads"), kListCases), "heddle shown\n");
  EXPECT_EQ(read_back("--junit", check_shown("three_fills"), kListCases),
            "heddle shown failure race\n");
  EXPECT_EQ(
      read_back("--junit", {"check", "--", test_program("host_scenarios"), "forking"}, kListCases),
      "heddle host_scenarios error not-modelled\n");
  EXPECT_THAT(
      read_back("--junit", {"test", "--runs", "20", "--", test_program("checked_tests")},
                kListCases),
      testing::AllOf(testing::HasSubstr(" failure crash\n"), testing::HasSubstr(" skipped")));
}

TEST(Formats, TheProgramsWordsStayText) {
  const std::string words = R"(</script><img id=injected>]]>&"'\{{script}}\x1b[31m\xff é)";
  EXPECT_THAT(read_back("--junit", check_shown("awkward_words"),
                        "print(xml.parse(path).find('.//failure').text)"),
              testing::HasSubstr("| " + words));
  EXPECT_EQ(read_back("--perfetto", check_shown("awkward_words"),
                      "print(json.load(open(path))['traceEvents'][2]['args']['name'])"),
            "thread '" + words + "'\n");
}

TEST(Formats, TwoReportsMayNotShareAFile) {
  const std::string path = scratch_folder() / "report";
  const Result result = run_heddle({"check", "--html", path, "--junit", path, "--", "true"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.output, testing::HasSubstr("named for two reports"));
}

}  // namespace
}  // namespace heddle::test
