// The simulator's library and the stand-ins, as they are built.
#include "sim/protocol/stand_ins.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <iterator>
#include <sstream>

#include "sim/cli/elf_file.hpp"
#include "sim/protocol/finding.hpp"
#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

std::string in_library_folder(const std::string& name) {
  return built("lib/heddle/" + name);
}

Words kept_exports(const std::string& soname) {
  const std::string stem = soname.substr(0, soname.find('.'));
  std::istringstream text(read_file(source_file("sim/abi/exports/" + stem + ".txt")));
  return {std::istream_iterator<std::string>(text), {}};
}

// Links a C program with one stand-in, and returns its path.
std::string program_linked_with(const std::string& soname, const std::string& source) {
  const std::string file = write_scratch_file("uses_" + soname + ".c", source);
  const Result result =
      run_command({built("bin/heddle-cc"), file, in_library_folder(soname),
                   "-Wl,-rpath-link," + in_library_folder(""), "-o", file + ".exe"});
  EXPECT_EQ(result.status, 0) << result.output;
  return file + ".exe";
}

TEST(StandInLibraries, EachKeptNameIsEitherModelledOrRefused) {
  const auto modelled = sim::read_elf(in_library_folder("libheddle-sim.so")).value().exports;
  for (const sim::StandIn& library : sim::kStandIns) {
    for (const char* soname : library.versions) {
      const Words kept = kept_exports(soname);
      ASSERT_FALSE(kept.empty()) << soname;
      EXPECT_EQ(std::ranges::adjacent_find(kept, std::greater_equal()), kept.end())
          << soname << " is not sorted, or has a name twice";
      const auto refused = sim::read_elf(in_library_folder(soname)).value().exports;
      for (const std::string& name : kept) {
        if (modelled.contains(name + "_newest")) continue;
        EXPECT_NE(modelled.contains(name), refused.contains(name)) << name;
      }
    }
  }
}

TEST(StandInLibraries, RefuseACallByName) {
  const std::string program = program_linked_with(
      "libcusparse.so.12", "int cusparseSpMV(void); int main(void) { return cusparseSpMV(); }");
  const Result result = run_heddle({"check", "--", program});
  EXPECT_EQ(result.status, 3);
  const Finding& obstacle = result.report.obstacles.at(0);
  EXPECT_TRUE(sim::has_cause(obstacle, sim::Cause::kUnmodelledCall)) << obstacle.cause;
  EXPECT_THAT(obstacle.message, testing::HasSubstr("cusparseSpMV"));
  EXPECT_THAT(run_command({built("bin/heddle"), "doctor", program}).output,
              testing::HasSubstr("calls cusparseSpMV"));
}

TEST(StandInLibraries, TheDriversPrivateTablesHaveTheirOwnCause) {
  const std::string program = program_linked_with(
      "libcuda.so.1", "int cuGetExportTable(void); int main(void) { return cuGetExportTable(); }");
  const Finding obstacle = run_heddle({"check", "--", program}).report.obstacles.at(0);
  EXPECT_TRUE(sim::has_cause(obstacle, sim::Cause::kExportTable)) << obstacle.cause;
  EXPECT_THAT(obstacle.message, testing::HasSubstr("linked in statically"));
}

TEST(StandInLibraries, DoctorNamesAVersionThatIsNotModelled) {
  const std::string library = write_scratch_file("old.c", "int old(void) { return 0; }");
  const std::string main =
      write_scratch_file("uses_old.c", "int old(void); int main(void) { return old(); }");
  const std::string compiler = built("bin/heddle-cc");
  ASSERT_EQ(run_command({compiler, "-shared", "-fPIC", "-Wl,-soname,libcudnn.so.7", library, "-o",
                         library + ".so"})
                .status,
            0);
  ASSERT_EQ(run_command({compiler, main, library + ".so", "-o", main + ".exe"}).status, 0);
  EXPECT_THAT(run_command({built("bin/heddle"), "doctor", main + ".exe"}).output,
              testing::HasSubstr("needs libcudnn.so.7, and Heddle models cuDNN 8 and 9"));
}

// The constructors before it register the types of state that the World is built with.
TEST(SimulatorLibrary, BuildsItsWorldInItsLastConstructor) {
  const std::string simulator = in_library_folder("libheddle-sim.so");
  const std::string constructors = sim::read_section(simulator, ".init_array");
  uint64_t last = 0;
  ASSERT_GE(constructors.size(), sizeof(last));
  std::memcpy(&last, &constructors[constructors.size() - sizeof(last)], sizeof(last));

  const std::string symbols = run_command({"nm", "--portability", simulator}).output;
  const std::string line_start = "\nheddle_last_constructor t ";
  const size_t line = symbols.find(line_start);
  ASSERT_NE(line, std::string::npos);
  EXPECT_EQ(last, std::stoull(symbols.substr(line + line_start.size(), 16), nullptr, 16));
}

}  // namespace
}  // namespace heddle::test
