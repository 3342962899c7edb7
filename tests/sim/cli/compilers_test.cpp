#include "sim/cli/build/compiler_arguments.hpp"

#include <gmock/gmock.h>

#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

using testing::Contains;
using testing::Not;

Words for_nvcc(const Words& words) {
  return sim::nvcc_arguments(words,
                             [] { return "compute_75\ncompute_80\ncompute_86\ncompute_90\n"; })
      .words;
}

Words for_gcc(const Words& words) {
  return sim::host_arguments(words, sim::HostCompiler::kGcc);
}

TEST(Compilers, NvccGetsTheSharedRuntimeAndKeepsPtx) {
  EXPECT_THAT(for_nvcc({"-cudart", "static"}), Contains("-cudart=shared"));
  EXPECT_THAT(for_nvcc({"-arch=native"}), Contains("-arch=sm_90"));
  EXPECT_THAT(for_nvcc({"-gencode", "arch=compute_86,code=sm_86"}),
              Contains("-gencode=arch=compute_86,code=compute_86"));
  EXPECT_THAT(for_nvcc({"-gencode=arch=compute_80,code=[sm_80,compute_80]",
                        "-gencode=arch=compute_90a,code=sm_90a"}),
              testing::AllOf(Contains("-gencode=arch=compute_90a,code=compute_90a"),
                             Not(Contains("-gencode=arch=compute_80,code=compute_80"))));
  EXPECT_THAT(for_nvcc({"-arch=all-major"}), Contains("-gencode=arch=compute_90,code=compute_90"));
  EXPECT_THAT(for_nvcc({"-G"}), Not(Contains("-lineinfo")));
  EXPECT_EQ(sim::nvcc_arguments({"-ccbin", "clang++"}, nullptr).host_compiler, "clang++");
}

TEST(Compilers, WhatWouldHideTheProgramIsDropped) {
  EXPECT_THAT(for_gcc({"/x/libcudart_static.a"}), Contains("/x/libcudart.so"));
  EXPECT_THAT(for_gcc({"-fsanitize=address,undefined"}), Contains("-fsanitize=undefined"));
  EXPECT_EQ(for_gcc({"-flto=auto", "-fsanitize=thread", "-g0"}), for_gcc({}));
}

TEST(Compilers, AResponseFileIsOpenedOnlyToChangeIt) {
  const std::string plain = "@" + write_scratch_file("objects.rsp", "a.o b.o");
  const std::string libraries =
      "@" + write_scratch_file("libs.rsp", "\"my a.o\"\r\n-lcudart_static");
  EXPECT_THAT(for_gcc({plain, libraries}),
              testing::IsSupersetOf(Words{plain, "my a.o", "-lcudart"}));
}

void expect_a_probed_library_to_run_in_both_worlds(const std::string& compiler) {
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
  const auto compile = [&](Words words) {
    words.insert(words.begin(),
                 {"env", "HEDDLE_CC=" + compiler, built("bin/heddle-cc"), "-Werror"});
    return run_command(words).output;
  };
  ASSERT_EQ(compile({"-c", "-fPIC", library, "-o", library + ".o"}), "");
  ASSERT_EQ(compile({"-shared", library + ".o", "-o", library + ".so"}), "");
  ASSERT_EQ(compile({main, library + ".so", "-o", main + ".exe"}), "");
  EXPECT_EQ(run_command({main + ".exe"}).status, 0);
  const Finding race = run_heddle({"check", "--", main + ".exe"}).report.findings.at(0);
  EXPECT_THAT(race.message, testing::HasSubstr("thread 'adder'"));
  EXPECT_EQ(race.sites.at(0).file, library);
}

TEST(Compilers, GccMakesAProbedLibrary) {
  expect_a_probed_library_to_run_in_both_worlds("gcc");
}

TEST(Compilers, ClangMakesAProbedLibrary) {
  if (run_command({"clang", "--version"}).status != 0) GTEST_SKIP() << "there is no clang";
  expect_a_probed_library_to_run_in_both_worlds("clang");
}

TEST(Compilers, DoctorNamesAStaleObjectFile) {
  const std::string stale = write_scratch_file("stale.c", "int total;");
  const std::string fresh =
      write_scratch_file("fresh.c", "extern int total; int main(void) { return total; }");
  ASSERT_EQ(run_command({"gcc", "-c", stale, "-o", stale + ".o"}).output, "");
  ASSERT_EQ(run_command({built("bin/heddle-cc"), fresh, stale + ".o", "-o", fresh + ".exe"}).output,
            "");
  EXPECT_THAT(run_command({built("bin/heddle"), "doctor", fresh + ".exe"}).output,
              testing::HasSubstr("  fresh.c.exe: stale.c\n"));
}

TEST(Compilers, DoctorNamesACudaSourceAsItsAuthorDoes) {
  EXPECT_THAT(run_command({built("bin/heddle"), "doctor", built("bin/heddle-workloads")}).output,
              testing::HasSubstr(" softmax.cu,"));
}

TEST(Compilers, DoctorNamesOnlyTheLibrariesThatTheProgramChose) {
  const std::string source = write_scratch_file("packer.c", "int main(void) {}");
  const auto diagnosis = [&](const std::string& library) {
    EXPECT_EQ(run_command({built("bin/heddle-cc"), source, "-Wl,--no-as-needed", library, "-o",
                           source + ".exe"})
                  .output,
              "");
    return run_command({built("bin/heddle"), "doctor", source + ".exe"}).output;
  };
  for (const char* system : {"-l:libpthread.so.0", "-fopenmp", "-Ofast"}) {
    EXPECT_EQ(diagnosis(system), "Heddle models all that this program and its libraries use.\n");
  }
  // Heddle loads this one too.
  EXPECT_THAT(diagnosis("-lzstd"), testing::HasSubstr("unseen:\n  libzstd.so.1: all of it\n\n"));
}

// A project that asks for all that would keep Heddle out, in a folder with a space in its name.
TEST(CMakeCommand, BuildsAnUneditedProjectForChecking) {
  const std::filesystem::path source = scratch_folder() / "their project";
  write_scratch_file("their project/CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.24)
    set(CMAKE_CUDA_ARCHITECTURES native)
    project(Theirs CUDA)
    if(NOT FROM_THEIR_TOOLCHAIN)
      message(FATAL_ERROR "The project's toolchain file was not read")
    endif()
    add_compile_options(-Werror=all-warnings -Xcompiler=-Werror,-Wall)
    add_library(fill SHARED fill.cu)
    add_executable(app main.cu)
    set_target_properties(app PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
    target_link_libraries(app fill)
    find_library(static_runtime cudart_static HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES})
    if(static_runtime)
      target_link_libraries(app ${static_runtime})
    endif())");
  write_scratch_file("their project/fill.cu", R"(
    __global__ void kernel(int* values) { values[threadIdx.x] = 1; }
    void fill(int* values) { kernel<<<1, 2>>>(values); })");
  write_scratch_file("their project/main.cu", R"(
    void fill(int* values);
    int main() {
      int* values = nullptr;
      if (cudaMalloc(&values, sizeof(int)) == cudaSuccess) fill(values);
    })");
  const std::string theirs = write_scratch_file("theirs.cmake", "set(FROM_THEIR_TOOLCHAIN ON)");
  const std::string folder = source / "build";
  const std::string nvcc = "-DCMAKE_CUDA_COMPILER=" HEDDLE_NVCC;
  for (const Words& arguments : {Words{"-S", source, "-B", folder, "--toolchain", theirs, nvcc},
                                 Words{folder, nvcc}, Words{"--build", folder}}) {
    Words command = {built("bin/heddle"), "cmake"};
    command.insert(command.end(), arguments.begin(), arguments.end());
    const Result result = run_command(command);
    ASSERT_EQ(result.status, 0) << result.output;
    ASSERT_THAT(result.output, Not(testing::HasSubstr("cache to be deleted")));
  }
  EXPECT_EQ(run_command({folder + "/app"}).status, 0);
  const Result result = run_heddle({"check", "--", folder + "/app"});
  ASSERT_TRUE(result.report.found("out-of-bounds")) << result.output;
  EXPECT_EQ(result.report.findings[0].sites.at(0).file, source / "fill.cu");
  EXPECT_TRUE(result.report.coverage.host_probes);
}

TEST(CMakeFunctions, GoogleTestIsFoundBehindOtherLibraries) {
  write_scratch_file("linked/empty.c", "");
  const std::filesystem::path lists = write_scratch_file("linked/CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.22)
    project(Linked C)
    include(${FUNCTIONS})
    add_library(support STATIC empty.c)
    add_library(logtest STATIC empty.c)
    add_executable(suite empty.c)
    add_executable(plain empty.c)
    target_link_libraries(support PRIVATE logtest gtest_main)
    target_link_libraries(logtest PRIVATE m)
    target_link_libraries(suite PRIVATE support)
    target_link_libraries(plain PRIVATE logtest)
    foreach(target suite plain)
      heddle_look_for_tests(${target})
      get_property(found TARGET ${target} PROPERTY HEDDLE_HAS_TESTS)
      message("${target}=${found}.")
    endforeach())");
  const Result result =
      run_command({"cmake", "-S", lists.parent_path(), "-B", lists.parent_path() / "build",
                   "-DFUNCTIONS=" + source_file("cmake/HeddleFunctions.cmake")});
  EXPECT_THAT(result.output, testing::HasSubstr("suite=ON.\nplain=.\n"));
}

TEST(CMakeCommand, NeverLeavesAProjectWithoutProbesUnsaid) {
  const auto configure = [](const std::string& name, const std::string& lines) {
    write_scratch_file(name + "/theirs.cmake", "");
    const std::filesystem::path lists = write_scratch_file(
        name + "/CMakeLists.txt", "cmake_minimum_required(VERSION 3.24)\n" + lines +
                                      "\nmessage(\"Uses ${CMAKE_C_COMPILER}.\")");
    return run_command({built("bin/heddle"), "cmake", "-S", lists.parent_path(), "-B",
                        lists.parent_path() / "build"});
  };
  EXPECT_THAT(
      configure("early",
                "set(CMAKE_TOOLCHAIN_FILE ${CMAKE_SOURCE_DIR}/theirs.cmake)\nproject(Early C)")
          .output,
      testing::HasSubstr("/heddle-cc."));
  const Result late = configure("late", "project(Late C)\nset(CMAKE_C_COMPILER gcc)");
  EXPECT_NE(late.status, 0);
  EXPECT_THAT(late.output, testing::HasSubstr("sets CMAKE_C_COMPILER after"));
}

TEST(CMakeCommand, RefusesAFolderThatWouldKeepItsCompilers) {
  const std::filesystem::path cache = write_scratch_file("plain/CMakeCache.txt", "A:BOOL=ON\n");
  const Result result = run_command({built("bin/heddle"), "cmake", "-B", cache.parent_path()});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.output, testing::HasSubstr("configured without Heddle"));
}

}  // namespace
}  // namespace heddle::test
