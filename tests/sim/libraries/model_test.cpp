// The table of libraries, the call frame, handles and operations, with no process started.
#include <gmock/gmock.h>

#include <array>
#include <vector>

#include "sim/device/allocators.hpp"
#include "sim/device/process.hpp"
#include "sim/libraries/algorithms.hpp"
#include "sim/libraries/call.hpp"
#include "sim/libraries/context.hpp"
#include "sim/libraries/handles.hpp"
#include "sim/libraries/operation.hpp"
#include "tests/sim/support/test_world.hpp"

namespace heddle::sim::libraries {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const StandIn& kCublas = stand_in_named("cuBLAS");
constexpr const StandIn& kCudnn = stand_in_named("cuDNN");
constexpr HandleType<void*, int> kCounters{"counter"};
constexpr HandleType<void*, Context> kContexts{"context"};

template <typename Body>
int call(const Body& body, const StandIn& library = kCublas, CallType type = CallType::kDevice) {
  return library_call<int>(library, "example", type, body);
}

std::vector<Cause> causes_in(const Execution& execution) {
  std::vector<Cause> causes;
  causes.reserve(execution.findings.size());
  for (const RawFinding& finding : execution.findings) causes.push_back(finding.cause);
  return causes;
}

TEST(StandInTable, KnowsALibraryByAnyOfItsNames) {
  EXPECT_STREQ(stand_in_for_file("libcublas.so").soname, "libcublas.so.13");
  EXPECT_STREQ(stand_in_for_file("/opt/libcublasLt.so.13.1.0.3").soname, "libcublasLt.so.13");
  EXPECT_STREQ(stand_in_for_file("/usr/lib/libcuda.so.580.65.06").soname, "libcuda.so.1");
  EXPECT_TRUE(stand_in_for_file("libcudart.so.11").is_other_version());
  EXPECT_EQ(stand_in_for_file("libcurl.so.4").library, nullptr);
  EXPECT_EQ(stand_in_for_file("/libcuda.so/plugin.so").library, nullptr);
}

TEST(StandInTable, KnowsAFunctionByTheLongestPrefix) {
  EXPECT_EQ(stand_in_for_function("cublasLtMatmul")->name, "cuBLASLt");
  EXPECT_EQ(stand_in_for_function("cublasSgemm_v2"), &kCublas);
  EXPECT_EQ(stand_in_for_function("cuInit")->name, "CUDA driver");
  EXPECT_EQ(stand_in_for_function("malloc"), nullptr);
}

TEST(LibraryCall, GivesEachLibraryItsOwnStatus) {
  std::vector<int> statuses;
  test::run([&] {
    for (const StandIn* library : {&kCublas, &kCudnn}) {
      statuses.push_back(call([] {}, *library));
      statuses.push_back(call([] { reject("it is wrong"); }, *library));
      statuses.push_back(call([] { device::fail(cudaErrorMemoryAllocation); }, *library));
      statuses.push_back(call([] { kCounters.get(nullptr); }, *library));
    }
    EXPECT_EQ(device::this_thread().last_error, cudaSuccess);
  });
  EXPECT_THAT(statuses, ElementsAre(0, 7, 3, 1, 0, 2000, 4004, 2000));
}

TEST(LibraryCall, NotesARejectionUnlessItAnswersAQuery) {
  const Execution execution = test::run([] {
    call([] { reject("it was only asked", kNotSupported); }, kCudnn, CallType::kLocal);
    call([] { reject("it was tried", kNotSupported); }, kCudnn);
  });
  EXPECT_THAT(execution.notes,
              ElementsAre("example returned CUDNN_STATUS_NOT_SUPPORTED, because it was tried."));
}

TEST(LibraryHandles, KeepTheirValuesApartAndBeginAfreshInEachWorld) {
  std::array<void*, 2> first_handles{};
  for (void*& first : first_handles) {
    const Execution execution = test::run([&] {
      first = kCounters.create();
      EXPECT_EQ(kCounters.get(first), 0);
      kCounters.get(first) = 5;
      EXPECT_EQ(kCounters.get(kCounters.create()), 0);
      EXPECT_EQ(kCounters.get(first), 5);
    });
    EXPECT_THAT(causes_in(execution), IsEmpty());
  }
  EXPECT_NE(first_handles[0], nullptr);
  EXPECT_EQ(first_handles[0], first_handles[1]);
}

TEST(LibraryHandles, ADestroyedOneIsAFinding) {
  const Execution execution = test::run([] {
    void* handle = kCounters.create();
    kCounters.destroy(handle);
    call([&] { kCounters.get(handle); });
  });
  EXPECT_THAT(causes_in(execution), ElementsAre(Cause::kDestroyedHandle));
}

TEST(LibraryHandles, OneOfAnotherTypeIsAFinding) {
  const Execution execution = test::run([] {
    call([] {
      kContexts.create();
      kContexts.get(kCounters.create());
    });
  });
  EXPECT_THAT(causes_in(execution), ElementsAre(Cause::kUnknownHandle));
}

TEST(LibraryWorkspace, AQueryIsForgottenWithItsWorld) {
  for (int round = 0; round < 2; ++round) {
    const test::TestWorld world;
    const Problem problem{};
    EXPECT_FALSE(was_workspace_queried(problem, 1));
    remember_workspace_query(problem, 1);
    EXPECT_TRUE(was_workspace_queried(problem, 1));
    EXPECT_FALSE(was_workspace_queried(problem, 2));
  }
}

TEST(LibraryOperation, AMisalignedArrayNamesItsBlock) {
  Address block = 0;
  const Execution execution = test::run([&] {
    call([&] {
      block = reinterpret_cast<Address>(device::allocate(device::MemoryKind::kDevice, 64));
      evaluate(Context().stream(), {.inputs = {View{block + 1}}, .arithmetic = identity()});
    });
  });
  ASSERT_THAT(causes_in(execution), ElementsAre(Cause::kLibraryMisalignedArray));
  EXPECT_EQ(execution.findings[0].object.address, block);
  EXPECT_EQ(execution.findings[0].parties.at(0).access, Access::kRead);
}

TEST(LibraryView, GathersAndBlendsThroughItsStrides) {
  std::array<float, 6> data = {1, 2, 3, 4, 5, 6};
  auto* const bytes = reinterpret_cast<std::byte*>(data.data());
  const View transposed = {.sizes = {1, 1, 2, 2}, .strides = {0, 0, 1, 3}};
  std::vector<double> room;
  gather(transposed, bytes, room);
  EXPECT_THAT(room, ElementsAre(1, 4, 2, 5));
  blend<double>(transposed, bytes, room, 10, 1);
  EXPECT_THAT(data, ElementsAre(11, 22, 3, 44, 55, 6));
}

}  // namespace
}  // namespace heddle::sim::libraries
