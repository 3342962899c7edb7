#include "sim/cli/compilers.hpp"

#include <gmock/gmock.h>

#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

using testing::Contains;
using testing::Not;

TEST(Compilers, NvccGetsTheSharedRuntimeAndKeepsPtx) {
  EXPECT_THAT(sim::nvcc_arguments({"-cudart", "static"}), Contains("-cudart=shared"));
  EXPECT_THAT(sim::nvcc_arguments({"-arch=native"}), Contains("-arch=sm_90"));
  EXPECT_THAT(sim::nvcc_arguments({"-gencode", "arch=compute_86,code=sm_86"}),
              Contains("-gencode=arch=compute_86,code=compute_86"));
  EXPECT_THAT(sim::nvcc_arguments({"-G"}), Not(Contains("-lineinfo")));
  EXPECT_THAT(sim::host_arguments({"/x/libcudart_static.a"}), Contains("/x/libcudart.so"));
}

TEST(Compilers, AProbedLibraryAndProgramRunInBothWorlds) {
  const std::string library =
      write_scratch_file("count.c", "int total; void add(void) { ++total; }");
  const std::string main = write_scratch_file("main.c", R"(
    #include <heddle/annotate.h>
    #include <pthread.h>
    void add(void);
    static void* run(void* unused) { heddle_name_thread("adder"); add(); return unused; }
    int main(void) {
      pthread_t thread;
      pthread_create(&thread, 0, run, 0);
      add();
      return pthread_join(thread, 0);
    })");
  const std::string heddle = built("bin/heddle");
  ASSERT_EQ(
      run_command({heddle, "cc", "-Werror", "-shared", "-fPIC", library, "-o", library + ".so"})
          .output,
      "");
  ASSERT_EQ(run_command({heddle, "cc", main, library + ".so", "-o", main + ".exe"}).output, "");
  EXPECT_EQ(run_command({main + ".exe"}).status, 0);
  const Finding race = run_heddle({"check", "--", main + ".exe"}).report.findings.at(0);
  EXPECT_THAT(race.message, testing::HasSubstr("thread 'adder'"));
  EXPECT_EQ(race.sites.at(0).file, library);
}

}  // namespace
}  // namespace heddle::test
