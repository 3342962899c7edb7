// The HTML page, in headless Chromium.
#include <gmock/gmock.h>

#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

class Page : public testing::Test {
 protected:
  void SetUp() override {
    if (run_command({"chromium", "--version"}).status != 0)
      GTEST_SKIP() << "chromium is not installed";
  }

  // Checks `program`, opens the page, runs the JavaScript `body` there and gives what it returns.
  // The script may call `all(selector)` for elements, and `texts(selector)` for their sorted texts.
  static std::string ask(Words program, const std::string& body) {
    const std::string path = scratch_folder() / "page.html";
    program.insert(program.begin(), {"check", "--html", path, "--"});
    run_heddle(program);
    write_scratch_file("page.html", read_file(path) + R"(<script>
      const all = (selector) => [...document.querySelectorAll(selector)];
      const texts = (selector) => all(selector).map((one) => one.textContent).sort().join("|");
      const answer = "answer " + encodeURIComponent((() => {)" +
                                        body + R"(})()) + " ";
      document.documentElement.replaceChildren(answer);</script>)");
    const std::string dom =
        run_command({"chromium", "--headless", "--no-sandbox", "--disable-gpu",
                     "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                     "--user-data-dir=" + (scratch_folder() / "profile").string(),
                     "--window-size=1200,900", "--dump-dom", "file://" + path})
            .output;
    const size_t start = dom.find(">answer ");
    if (start == std::string::npos) return "the script failed: " + dom.substr(0, 2000);
    std::string answer;
    for (size_t at = start + 8; dom[at] != ' '; at += dom[at] == '%' ? 3 : 1) {
      answer += dom[at] == '%' ? static_cast<char>(std::stoi(dom.substr(at + 1, 2), nullptr, 16))
                               : dom[at];
    }
    return answer;
  }
};

TEST_F(Page, MarksTheRacingPairAndShowsSourceOnAClick) {
  EXPECT_EQ(ask({test_program("shown"), "three_fills"}, R"(
    const before = texts("details[open] .here").replace(/^ *\d+ */, "");
    all("g.event").find((g) => g.textContent.includes("cudaEventRecord")).dispatchEvent(new Event("click"));
    return [texts("#names div"), texts("g.failing title"), all("path.failing").length, before,
            texts("details[open] .here").replace(/^ *\d+ */, "")].join("\n");)"),
            "stream 1|stream 2|the main thread\ncudaMemsetAsync|cudaMemsetAsync\n1\n"
            "cudaMemsetAsync(block, 3, 64, first);\ncudaEventRecord(filled, first);");
}

TEST_F(Page, MarksTheStepsThatHoldAHostRace) {
  EXPECT_EQ(ask({test_program("host_scenarios"), "two_different_mutexes"},
                R"(return texts("g.failing text");)"),
            "lock, then reads it|lock, then wrote it");
}

TEST_F(Page, MarksTheWaitCycle) {
  EXPECT_EQ(ask({test_program("host_scenarios"), "opposite_locks"},
                R"(return texts("g.failing title") + all("path.failing").length;)"),
            "waits for a mutex that thread 1 holds|waits for a mutex that thread 2 holds2");
}

// Threads are numbered as they start, so the bystander has column 1 and the cycle 2, 3 and 4.
TEST_F(Page, DrawsTheTrueCycleOfThreadsThatShareAName) {
  EXPECT_EQ(ask({test_program("shown"), "namesakes_in_a_cycle"}, R"(
    const width = all("#names div")[0].offsetWidth;
    const column = (x) => Math.floor(x / width);
    const ends = (path) => [0, path.getTotalLength()].map(
      (length) => column(path.getPointAtLength(length).x)).join(">");
    return [all("g.failing text").map((text) => column(text.getAttribute("x"))).sort(),
            all("path.failing").map(ends).sort(),
            all("path.party").map(ends).sort()].join(" ");)"),
            "2,3,4 2>4,3>2,4>3 0>4,1>3");
}

TEST_F(Page, MarksTheLaunchAndBothLinesOfARaceInsideAKernel) {
  EXPECT_EQ(ask({test_program("reduction_missing_barrier"), "bug"}, R"(
    const lines = all("details[open] .here").map((line) => line.textContent.replace(/^ *\d+ */, ""));
    return [texts("g.failing title"), all("button.failing").length, ...lines.sort()].join("\n");)"),
            "kernel reduce\n2\n"
            "for (int i = 0; i < kWarp; ++i) sum += partial[i];\n"
            "if (t < stride) partial[t] += partial[t + stride];");
}

TEST_F(Page, TheProgramsWordsStayText) {
  EXPECT_EQ(ask({test_program("shown"), "awkward_words"},
                R"(return all("#injected").length + texts("#names div");)"),
            R"(0thread '</script><img id=injected>]]>&"'\{{script}}\x1b[31m\xff é')");
}

TEST_F(Page, DrawsOnlyTheRowsInViewOfAHundredThousand) {
  EXPECT_EQ(ask({test_program("shown"), "many_rounds", "17000"}, R"(
    const search = document.getElementById("search");
    search.value = "streamcreate";
    search.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"}));
    return [/^1\d\d,\d\d\d events/.test(texts("#extent")), all("g.event").length < 100,
            texts("g.selected title")];)"),
            "true,true,cudaStreamCreate");
}

}  // namespace
}  // namespace heddle::test
