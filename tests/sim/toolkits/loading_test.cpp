// None of NVIDIA's libraries runs, however the program comes to load it. Small libraries with their
// names stand for the real ones.
#include <gmock/gmock.h>

#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string library_named(const std::string& name, const std::string& source,
                          const Words& more = {}) {
  std::string library = scratch_folder() / name;
  Words command = {"gcc",
                   "-shared",
                   "-fPIC",
                   "-Wl,-soname," + name + ",-rpath,$ORIGIN",
                   "-o",
                   library,
                   write_scratch_file(name + ".c", "#include <stdio.h>\n" + source)};
  command.insert(command.end(), more.begin(), more.end());
  EXPECT_EQ(run_command(command).output, "");
  return library;
}

// Loads the library, and calls each function with a pointer to one word.
Result call_in(const std::string& library, const Words& functions, const char* ignored = "leak") {
  const std::string source = write_scratch_file("calls.c", R"(
    #include <dlfcn.h>
    #include <stdio.h>
    int main(int count, char** words) {
      void* library = dlopen(words[1], RTLD_NOW);
      for (int index = 2; index < count; ++index) {
        long word = 0;
        int status = ((int (*)(long*))dlsym(library, words[index]))(&word);
        printf("%d %d\n", status, word < 1000000 ? (int)word : -1);
      }
    })");
  EXPECT_EQ(run_command({"gcc", source, "-o", source + ".exe"}).output, "");
  Words arguments = {"run", "--ignore", ignored, "--", source + ".exe", library};
  arguments.insert(arguments.end(), functions.begin(), functions.end());
  return run_heddle(arguments);
}

void expect_refusal(const Result& result, const std::string& words) {
  EXPECT_EQ(result.status, 3) << result.output;
  EXPECT_THAT(result.report.obstacles.at(0).message, HasSubstr(words));
  EXPECT_THAT(result.output, testing::Not(HasSubstr("the real one ran")));
}

constexpr const char* kRealBody = "(long* word) { *word = 7; return puts(\"the real one ran\"); }";

TEST(NvidiaLibraries, OneWithoutAStandInLoadsAndRefusesItsFirstWork) {
  const std::string library = library_named(
      "libnppif.so.13", std::string("int nppiFilter") + kRealBody +
                            "int nppGetLibVersion(long* word) { *word = 13; return 0; }");
  EXPECT_THAT(call_in(library, {"nppGetLibVersion"}).output, StartsWith("0 13\n"));
  expect_refusal(call_in(library, {"nppiFilter"}), "nppiFilter of libnppif.so.13");
}

TEST(NvidiaLibraries, AHandleIsNoWork) {
  const Result result = call_in("libcusolver.so.11", {"cusolverDnCreate", "cusolverGetVersion"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.output, StartsWith("0 -1\n0 11705\n"));
  expect_refusal(call_in("libcusolver.so.12", {"cusolverDnCreate", "cusolverDnSgetrf"}),
                 "cusolverDnSgetrf");
}

TEST(NvidiaLibraries, EachVersionHasItsOwnFunctions) {
  EXPECT_THAT(call_in("libcudart.so.12", {"cudaRuntimeGetVersion"}).output, StartsWith("0 12"));
  EXPECT_THAT(call_in("libcudart.so.13", {"cudaRuntimeGetVersion"}).output, StartsWith("0 13"));
  const std::string link = scratch_folder() / "libcudart.so";
  std::filesystem::create_symlink(write_scratch_file("libcudart.so.12.4.127", ""), link);
  EXPECT_THAT(call_in(link, {"cudaRuntimeGetVersion"}).output, StartsWith("0 12"));
}

TEST(NvidiaLibraries, EachCudnnHasItsOwnStatuses) {
  // The last call is given a pointer that is no descriptor's.
  const Words calls = {"cudnnCreate", "cudnnBackendFinalize"};
  for (const auto& [library, status] :
       {std::pair("libcudnn.so.8", "3"), {"libcudnn.so.9", "2000"}}) {
    EXPECT_THAT(call_in(library, calls, "api-misuse").output,
                StartsWith(std::string("0 -1\n") + status + " "));
  }
}

TEST(NvidiaLibraries, AWheelsRenamedCopyIsReplaced) {
  const std::string copy = library_named("libcudart-9335f6a2.so.12",
                                         std::string("int cudaRuntimeGetVersion") + kRealBody);
  // The function is looked up in what the plug-in needs, and so not in the stand-in.
  const std::string plugin = library_named("libwheel.so", "", {"-Wl,--no-as-needed", copy});
  EXPECT_THAT(call_in(plugin, {"cudaRuntimeGetVersion"}).output, StartsWith("0 12"));
  EXPECT_THAT(call_in(copy, {"cudaRuntimeGetVersion"}).output, StartsWith("0 12"));
}

TEST(NvidiaLibraries, AnotherVersionIsRefusedByItsNumber) {
  const std::string old =
      library_named("libcudart.so.11.0", std::string("int cudaFree") + kRealBody);
  const std::string plugin = library_named("libold.so", "", {"-Wl,--no-as-needed", old});
  expect_refusal(call_in(old, {}), "libcudart.so.11.0");
  expect_refusal(call_in(plugin, {}), "libcudart.so.11.0");
  std::filesystem::create_directory(scratch_folder() / "old");
  std::filesystem::create_symlink(old, scratch_folder() / "old/libcudart.so");
  expect_refusal(call_in(scratch_folder() / "old/libcudart.so", {}), "libcudart.so.11.0");
  // A program may try several versions, and go on without those that are not installed.
  EXPECT_EQ(call_in("libcudart.so.10.2", {}).status, 0);
}

TEST(NvidiaLibraries, AProgramsOwnWrapperOfACallIsLeftAlone) {
  const std::string library = library_named("libcounts.so", R"(
    #include <dlfcn.h>
    int cudaGetDeviceCount(long* word) { *word = 5; return dlopen("libnothing.so", RTLD_NOW) != 0; })");
  EXPECT_THAT(call_in(library, {"cudaGetDeviceCount"}).output, StartsWith("0 5\n"));
}

}  // namespace
}  // namespace heddle::test
