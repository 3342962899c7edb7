// `heddle doctor` blames only what can be called, and advises only what can help.
#include "tests/sim/command/script.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(DoctorsBlame, SparesWhatNothingCalls) {
  write_scratch_file("SparesWhatNothingCalls/app.c", R"(
    #define _GNU_SOURCE
    #include <mqueue.h>
    #include <sys/shm.h>
    #include <sys/socket.h>
    int unused(void) { return socket(AF_UNIX, SOCK_STREAM, 0); }
    static int by_pointer(void) { return shmget(1, 1, 0); }
    int (*pointer)(void) = by_pointer;
    __attribute__((noinline)) int by_name(void) { return mq_open("/queue", 0); }
    int main(int count, char** arguments) { return count > 5 ? by_name() + pointer() : !arguments; })");
  for (const std::string flags : {"-O0", "-O2 -fno-plt", "-O2 -fno-pie -no-pie"}) {
    const Result result =
        run_in_test_folder("heddle cc " + flags + " app.c -o app && heddle doctor app");
    EXPECT_EQ(result.output,
              "app: calls mq_open\napp: calls shmget\n\n"
              "A check is inconclusive if it reaches any of these.\n")
        << flags;
  }
}

TEST(DoctorsBlame, FollowsOnlyTheUsedFunctionsOfALibrary) {
  const Result result = run_in_test_folder(R"(
    echo 'int shmget(), mq_open(); int used(void) { return shmget(); }
          int unused(void) { return mq_open(); }' > both.c
    echo 'int used(void); int main(void) { return used(); }' > app.c
    heddle cc -shared -fPIC both.c -o libboth.so && heddle cc app.c "$PWD/libboth.so" -o app
    heddle doctor app)");
  EXPECT_THAT(result.output, HasSubstr("libboth.so: calls shmget"));
  EXPECT_THAT(result.output, Not(HasSubstr("mq_open")));
}

TEST(DoctorsBlame, SparesAProgramWithNoKernels) {
  if (run_command({"nvcc", "--version"}).status != 0) GTEST_SKIP() << "nvcc is not on the PATH";
  write_scratch_file("SparesAProgramWithNoKernels/query.cpp", R"(
    #include <cuda_runtime.h>
    int main() { int devices; return cudaGetDeviceCount(&devices); })");
  const Result result = run_in_test_folder("heddle nvcc query.cpp -o query && heddle doctor query");
  EXPECT_EQ(result.status, 0) << result.output;
}

TEST(DoctorsBlame, SparesGoogleTest) {
  const Result result = run_in_test_folder("heddle doctor overlooked_tests");
  EXPECT_EQ(result.output, "Heddle models all that this program and its libraries use.\n");
}

TEST(DoctorsBlame, NamesTheCallOfAClosedLibraryAndAdvisesNoBuild) {
  const Result result = run_in_test_folder(R"(
    echo 'const char* words[] = {"cuGetExportTable", "cudaErrorInsufficientDriver"};
          int nppiFilter(void) { return 0; }' > closed.c
    echo 'int nppiFilter(void); int main(void) { return nppiFilter(); }' > app.c
    gcc -shared -fPIC closed.c -o libnppif.so.13 && heddle cc app.c "$PWD/libnppif.so.13" -o app
    heddle doctor app)");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.output, HasSubstr("app: calls nppiFilter of libnppif.so.13"));
  EXPECT_THAT(result.output, Not(HasSubstr("build it")));
}

}  // namespace
}  // namespace heddle::test
